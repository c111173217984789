"""The frames in which the centres are refined, replayed from the engine's trace."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from kseg.cluster.loop import largest_move
from kseg.cluster.methods import REFINEMENTS
from kseg.cluster.mixture import ellipsoid_axes
from kseg.cluster.points import Clusters, Points
from kseg.lesson.canvas import Canvas, Frame, share_text
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.scores import tally_colors
from kseg.support.arrays import Array

_TOLD_IN_FULL = 4  # rounds that get a frame each for "assign" and "move"
_STRENGTHS = 12  # shades between a centre's colour and the mark, for soft memberships
_GREY, _TORN = (150, 150, 150), "Grey: belongs half or less to any centre"
# Pixels are marked in whichever of these is least like the picture.
_MARKS = {"pink": (255, 0, 200), "cyan": (0, 230, 255), "yellow": (255, 240, 0)}


def schedule(rounds: int) -> list[int]:
    """The rounds after which the lesson pauses: each of the first few, then in longer strides."""
    if rounds <= _TOLD_IN_FULL:
        return list(range(rounds + 1))
    return [
        *range(_TOLD_IN_FULL),
        *sorted({round(r) for r in np.geomspace(_TOLD_IN_FULL, rounds, 4)}),
    ]


def rounds_to_tell(model: ClusteredModel) -> int:
    """How many rounds the lesson shows: up to the first from which all moves are small.

    A move is small if it is under the tolerance. Later rounds only confirm the result.
    """
    assert model.trace is not None
    moves = [largest_move(*pair) for pair in pairwise(model.trace.states)]
    large = [
        number for number, move in enumerate(moves, start=1) if move >= model.settings.tolerance
    ]
    return min(max(large, default=0) + 1, len(moves))


def _flat(points: Points, clusters: Clusters, dimensions: int) -> tuple[Points, Clusters]:
    """With only their first so many coordinates."""
    values, kept = points.values[:dimensions], slice(dimensions)
    shapes = None if clusters.covariances is None else clusters.covariances[:, kept, kept]
    flat = Clusters(clusters.centers[:, kept], shapes, clusters.priors)
    return Points(values, points.weights, values), flat


class Replay:
    """One run's rounds as frames. Shares and errors are those of the whole picture."""

    def __init__(self, canvas: Canvas, model: ClusteredModel) -> None:
        assert model.trace is not None
        self.canvas, self.model, self.trace = canvas, model, model.trace
        self._x = canvas.shown.cloud().points.whole.x
        self._method = REFINEMENTS[model.settings.refine]
        self._told = rounds_to_tell(model)
        inks = canvas.inks(model.centers)
        self._mark = max(_MARKS, key=lambda name: np.linalg.norm(inks - _MARKS[name], axis=1).min())
        self._values: list[list[float]] = []  # of the method's objective, as a chart's points

    def _labels(self, index: int) -> tuple[Array, Array]:
        """The clusters of the whole table and of the colours on show, after that many rounds."""
        model = self.model.at_round(index)
        return model.assign(self.canvas.table), model.assign(self.canvas.shown)

    def _error(self, labels: Array, index: int) -> float:
        """With those labels, and round `index`'s centres."""
        centers = self.trace.states[index].centers
        return self.canvas.error(tally_colors(self.canvas.table, labels, centers).rmse)

    def _plot(self, labels: Array, index: int, when: float) -> None:
        """Add round `index` to the chart at x = `when`. Soft methods have no half rounds."""
        if not self._method.memberships:
            self._values.append([when, round(self._error(labels, index), 3)])
        elif when % 1 == 0:
            points, state = self.canvas.table.cloud().points, self.trace.states[index]
            value = self._method.objective.value(
                *_flat(points, state, self.canvas.dimensions), self.model.settings
            )
            self._values.append([when, round(value, 3)])

    def _last(self, count: int = 1) -> list[str]:
        digits = 2 if self._method.memberships else 1
        return [f"{value:.{digits}f}" for _, value in self._values[-count:]]

    def _frame(
        self,
        title: str,
        sentence: str,
        index: int,
        shown: Array,
        palette: Array | None = None,
        key: str = "",
    ) -> Frame:
        state, canvas = self.trace.states[index], self.canvas
        paths = np.stack([state.centers for state in self.trace.states[: index + 1]], axis=1)
        chart: dict[str, Any] = {
            "title": f"{self._method.objective.title}: {self._last()[0]}",
            "x": "Round",
            "lines": [{"points": self._values.copy()}],
        }
        inks = canvas.inks(state.centers)
        if palette is None and canvas.is_plane and (strength := self._strength(index)) is not None:
            shown, palette = self._shaded(index, self._labels(index)[1], strength)
            key = _TORN
        ground: Any = None
        if canvas.is_plane:
            ground = "shared cells" if key == _TORN else "cells"
            ground = ground if state.covariances is None else "shading"
        elif not key:
            key = "Each pixel in its centre's colour"
        return Frame(
            title,
            sentence,
            *canvas.draw(shown, inks if palette is None else palette),
            key,
            state.centers,
            paths,
            chart=chart,
            round=index,
            colors=inks,
            ellipsoids=ellipsoid_axes(state),
            ground=ground,
        )

    def _strength(self, index: int) -> Array | None:
        """Each shown colour's largest membership. None where a round assigns wholly."""
        state, settings = self.trace.states[index], self.model.settings
        # EM's starts have no covariances yet, so its first round is a hard assignment.
        if not self._method.memberships or settings.refine == "em" and state.covariances is None:
            return None
        return self._method.memberships(state, self._x, settings).max(axis=0)

    def _shaded(self, index: int, shown: Array, strength: Array) -> tuple[Array, Array]:
        """Indices and their palette, in which weak memberships fade to the mark, or to grey."""
        fade = np.linspace(0, 1, _STRENGTHS)[:, None, None]
        torn = np.array(_GREY if self.canvas.is_plane else _MARKS[self._mark])
        shades = fade * self.canvas.inks(self.trace.states[index].centers) + (1 - fade) * torn
        shade = np.rint(np.clip(2 * strength - 1, 0, 1) * (_STRENGTHS - 1)).astype(np.int16)
        return shade * self.model.k + shown, shades.reshape(-1, 3)

    def _assign(self, index: int, shown: Array, before: Array | None, changed: float) -> Frame:
        """`shown` and `before` label the shown colours in this round and the one before."""
        title, canvas, point = f"Round {index + 1}: assign", self.canvas, self.canvas.words.point
        if (strength := self._strength(index)) is not None:
            mean = np.average(strength[canvas.color_of_cell], weights=canvas.cells.weights)
            torn = "grey" if canvas.is_plane else self._mark
            sentence = (
                f"Every {point} belongs partly to each centre: on average {mean:.0%} to its "
                f"strongest. Those torn between centres turn {torn}."
            )
            key = _TORN.replace("Grey", torn.capitalize())
            return self._frame(title, sentence, index, *self._shaded(index, shown, strength), key)
        if before is None:
            if self._method.memberships:
                outcome = "That gives each cluster a first shape."
            elif canvas.is_plane:
                outcome = f"It is typically {self._last()[0]} units from it: that is the error."
            else:
                outcome = f"The picture is now off by {self._last()[0]} levels: that is the error."
            sentence = f"Each {point} joins its nearest centre and takes its colour. {outcome}"
            return self._frame(title, sentence, index, shown)
        sentence = (
            f"The centres have moved, so each {point} looks again for its nearest: "
            f"{share_text(changed)} of them change cluster."
        )
        palette = np.vstack([canvas.inks(self.trace.states[index].centers), _MARKS[self._mark]])
        return self._frame(
            title,
            sentence,
            index,
            np.where(shown == before, shown, self.model.k),
            palette,
            f"{self._mark.capitalize()}: {point}s that changed cluster",
        )

    def _trend(self) -> str:
        name, (before, after) = self._method.objective.name, self._last(2)
        if before == after:
            return f"The {name} stays near {after}."
        if float(after) < float(before):
            return f"The {name} falls from {before} to {after}."
        is_rough = self.trace.rough_rounds and self.model.settings.refine != "ifcm"
        why = ", as early rounds work on rounded values" if is_rough else ""
        return f"The {name} rises from {before} to {after}{why}."

    def _distance_text(self, distance: float) -> str:
        return f"{distance:.{1 if distance >= 1 else 2}f} {self.canvas.words.units}"

    def _ending(self) -> Frame:
        trace, tolerance = self.trace, self.model.settings.tolerance
        labels, shown = self._labels(trace.rounds)
        self._plot(labels, trace.rounds, self._told)
        error = self._error(labels, trace.rounds)
        if trace.stop == "not refined":
            point = self.canvas.words.point
            why = f"With no refinement, each {point} simply takes its nearest start."
        elif trace.stop == "round limit":
            why = f"It stops at the limit of {trace.rounds} rounds, with the centres still moving."
        else:
            more = trace.rounds - self._told
            end = f"After {more} more to make sure, it stops." if more else "So it stops."
            why = (
                f"In round {self._told} no centre moved as far as the tolerance, {tolerance:g}. "
                f"{end}"
            )
        return self._frame(
            "Finished", f"{why} The final error is {error:.2f}.", trace.rounds, shown
        )

    def frames(self, pauses: list[int]) -> Iterator[Frame]:
        """Two frames for each early round, one for each later pause, and the ending.

        `pauses` come from `schedule`. In a race they are the longer run's, to keep both in step.
        """
        counts, states = self.canvas.table.counts, self.trace.states
        earlier_labels = earlier_shown = None
        target = f"the average of its {self.canvas.words.point}s"
        if self._method.memberships:
            target = (
                f"the average of all {self.canvas.words.point}s, weighted by how much they belong"
            )
        for first, planned in pairwise(pauses):
            if first >= self._told:
                break
            last = min(planned, self._told)
            moved = self._distance_text(largest_move(states[first], states[last]))
            if planned > _TOLD_IN_FULL:
                labels, shown = self._labels(last)
                self._plot(labels, last, last)
                title = f"Round {last}" if last == first + 1 else f"Rounds {first + 1} to {last}"
                sentence = f"Assign and move again: the centres shift by up to {moved}."
                yield self._frame(title, f"{sentence} {self._trend()}", last, shown)
                continue
            labels, shown = self._labels(first)
            self._plot(labels, first, first + 0.5 if first else 0)
            changed = 0.0
            if earlier_labels is not None:
                changed = counts[labels != earlier_labels].sum() / counts.sum()
            yield self._assign(first, shown, earlier_shown, changed)
            self._plot(labels, last, last)
            sentence = f"Each centre moves to {target}, by up to {moved}."
            yield self._frame(f"Round {last}: move", f"{sentence} {self._trend()}", last, shown)
            earlier_labels, earlier_shown = labels, shown
        yield self._ending()
