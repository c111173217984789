"""The frames in which the centres are refined, replayed from the engine's trace."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from kseg.cluster.loop import largest_move
from kseg.cluster.methods import REFINEMENTS
from kseg.lesson.canvas import Canvas, Frame, share_text
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.scores import tally_colors
from kseg.support.arrays import Array

_TOLD_IN_FULL = 4  # rounds that get a frame each for "assign" and "move"
_STRENGTHS = 12  # shades between a centre's colour and the mark, for soft memberships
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


def _levels_text(distance: float) -> str:
    return f"{distance:.1f} levels" if distance >= 1 else f"{distance:.2f} levels"


class Replay:
    """One run's rounds as frames. Shares and errors are those of the whole picture."""

    def __init__(
        self, canvas: Canvas, model: ClusteredModel, last_round: int, highest_error: float
    ) -> None:
        assert model.trace is not None
        self.canvas, self.model, self.trace = canvas, model, model.trace
        self._x = canvas.shown.cloud().points.whole.x
        self._memberships = REFINEMENTS[model.settings.refine].memberships
        self._axes = {"right": max(last_round, 1), "top": max(highest_error, 1)}
        self._told = rounds_to_tell(model)
        self._mark = max(
            _MARKS, key=lambda name: np.linalg.norm(model.centers - _MARKS[name], axis=1).min()
        )
        self._errors: list[list[float]] = []

    def _labels(self, index: int) -> tuple[Array, Array]:
        """The clusters of the whole table and of the colours on show, after that many rounds."""
        model = self.model.at_round(index)
        return model.assign(self.canvas.table), model.assign(self.canvas.shown)

    def _error(self, labels: Array, index: int, when: float) -> float:
        """The RMSE with round `index`'s centres. It is also added to the chart, at x = `when`."""
        error = tally_colors(self.canvas.table, labels, self.trace.states[index].centers).rmse
        self._errors.append([when, round(error, 3)])
        return error

    def _frame(
        self,
        title: str,
        sentence: str,
        index: int,
        shown: Array,
        palette: Array | None = None,
        key: str = "Each pixel in its centre's colour",
    ) -> Frame:
        centers = self.trace.states[index].centers
        paths = np.stack([state.centers for state in self.trace.states[: index + 1]], axis=1)
        chart: dict[str, Any] = {
            "title": f"Error (RMSE): {self._errors[-1][1]:.1f}",
            "x": "Round",
            "lines": [{"points": self._errors.copy()}],
        }
        image, cloud = self.canvas.draw(shown, centers if palette is None else palette)
        return Frame(
            title,
            sentence,
            image,
            cloud,
            key,
            centers,
            paths,
            chart=chart | self._axes,
            round=index,
        )

    def _soft_assign(self, title: str, index: int, shown: Array, strength: Array) -> Frame:
        """`strength` is each shown colour's largest membership. Weak ones fade to the mark."""
        weights = self.canvas.cells.weights
        mean_strength = strength[self.canvas.color_of_cell] @ weights / weights.sum()
        fade = np.linspace(0, 1, _STRENGTHS)[:, None, None]
        shades = fade * self.trace.states[index].centers + (1 - fade) * np.array(_MARKS[self._mark])
        shade = np.rint(np.clip(2 * strength - 1, 0, 1) * (_STRENGTHS - 1)).astype(np.int16)
        sentence = (
            f"Every pixel belongs partly to each centre: on average {mean_strength:.0%} to its "
            f"strongest. Those torn between centres turn {self._mark}."
        )
        key = f"{self._mark.capitalize()}: belongs half or less to any centre"
        indices = shade * self.model.k + shown
        return self._frame(title, sentence, index, indices, shades.reshape(-1, 3), key)

    def _assign(self, index: int, shown: Array, before: Array | None, changed: float) -> Frame:
        """`shown` and `before` label the shown colours in this round and the one before."""
        title, state = f"Round {index + 1}: assign", self.trace.states[index]
        # EM's starts have no covariances yet, so its first round is a hard assignment.
        is_em_start = self.model.settings.refine == "em" and state.covariances is None
        if self._memberships and not is_em_start:
            strength = self._memberships(state, self._x, self.model.settings).max(axis=0)
            return self._soft_assign(title, index, shown, strength)
        if before is None:
            sentence = (
                "Each pixel joins its nearest centre and takes its colour. The picture is now "
                f"off by {self._errors[-1][1]:.1f} levels: that is the error."
            )
            return self._frame(title, sentence, index, shown)
        sentence = (
            "The centres have moved, so each pixel looks again for its nearest: "
            f"{share_text(changed)} of them change cluster."
        )
        palette = np.vstack([state.centers, _MARKS[self._mark]])
        return self._frame(
            title,
            sentence,
            index,
            np.where(shown == before, shown, self.model.k),
            palette,
            f"{self._mark.capitalize()}: pixels that changed cluster",
        )

    def _trend(self) -> str:
        before, after = (f"{error:.1f}" for _, error in self._errors[-2:])
        if before == after:
            return f"The error stays near {after}."
        trend = "falls" if float(after) < float(before) else "rises"
        return f"The error {trend} from {before} to {after}."

    def _ending(self) -> Frame:
        trace, tolerance = self.trace, self.model.settings.tolerance
        labels, shown = self._labels(trace.rounds)
        error = self._error(labels, trace.rounds, self._told)
        if trace.stop == "not refined":
            why = "With no refinement, each pixel simply takes its nearest start."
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
        if self._memberships:
            target = "the average of all pixels, weighted by how much they belong"
        else:
            target = "the average of its pixels"
        for first, planned in pairwise(pauses):
            if first >= self._told:
                break
            last = min(planned, self._told)
            moved = _levels_text(largest_move(states[first], states[last]))
            if planned > _TOLD_IN_FULL:
                labels, shown = self._labels(last)
                self._error(labels, last, last)
                title = f"Round {last}" if last == first + 1 else f"Rounds {first + 1} to {last}"
                sentence = f"Assign and move again: the centres shift by up to {moved}."
                yield self._frame(title, f"{sentence} {self._trend()}", last, shown)
                continue
            labels, shown = self._labels(first)
            self._error(labels, first, first + 0.5 if first else 0)
            changed = 0.0
            if earlier_labels is not None:
                changed = counts[labels != earlier_labels].sum() / counts.sum()
            yield self._assign(first, shown, earlier_shown, changed)
            self._error(labels, last, last)
            sentence = f"Each centre moves to {target}, by up to {moved}."
            yield self._frame(f"Round {last}: move", f"{sentence} {self._trend()}", last, shown)
            earlier_labels, earlier_shown = labels, shown
        yield self._ending()
