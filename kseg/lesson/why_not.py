"""The lesson "Why doesn't it find the objects?": one algorithm, three descriptions of a pixel."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from kseg.cluster.points import nearest_to
from kseg.cluster.seeding import landscape_for
from kseg.cluster.subtractive import kernel_distances
from kseg.color.spaces import to_bytes
from kseg.features.superpixels import SuperpixelTable
from kseg.lesson.canvas import SIDE, Canvas, Frame, share_text
from kseg.lesson.rounds import rounds_to_tell, schedule
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.picture.table import LEFT_OUT
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Scene, cloud_of, in_cube, prepare
from kseg.segmentation.settings import Settings
from kseg.shapes.pieces import find_pieces
from kseg.support.arrays import Array
from kseg.support.words import counted, inflected

_PLACE_WEIGHTS = (1.0, 5.0)


def _pieces_sentence(result: Result) -> str:
    pieces = int(np.count_nonzero(find_pieces(result.labels).labels >= 0))
    subject = inflected(result.k, "The one cluster lies", f"The {result.k} clusters lie")
    return f"{subject} in {counted(pieces, 'piece')}."


def _clustered(canvas: Canvas, result: Result[ClusteredModel], title: str, sentence: str) -> Frame:
    image = render.for_screen(render.painted(result.labels, result.centers))
    cloud, key = to_bytes(canvas.cells.values.T), "Each pixel in its cluster's colour"
    return Frame(title, sentence, image, cloud, key, result.centers)


def by_color_and_place(canvas: Canvas, settings: Settings) -> Iterator[Frame]:
    """The frames on colour, shuffled pixels and place. Each shows a real run, at the size shown."""
    picture = Picture(canvas.picture.pixels, canvas.picture.visible)
    settings = settings.but(crop=None, background=None)

    def run(subject: Picture, **changes: Any) -> Result[ClusteredModel]:
        changed = settings.but(**changes)
        scene = prepare(subject, changed)
        return label(fit_scene(scene, changed), scene)

    yield canvas.plain(
        "You see things",
        "Point at the things in this picture. Will k-means find them?",
        on_the_cube="All that it is given is the cube.",
    )
    plain = run(picture)
    yield _clustered(
        canvas,
        plain,
        "It finds colours",
        f"{_pieces_sentence(plain)} Clusters follow light and shade, not things.",
    )
    pixels, included = picture.pixels.copy(), plain.labels >= 0
    pixels[included] = np.random.default_rng(0).permutation(pixels[included])
    shuffled = replace(picture, pixels=pixels)
    yield replace(
        canvas.plain(
            "Shuffle the pixels",
            "Every pixel has moved, and the things are gone.",
            on_the_cube="But the cube has not changed at all.",
        ),
        image=render.for_screen(render.original(shuffled)),
        key="The same pixels, shuffled",
    )
    again = run(shuffled)
    moved = np.abs(again.centers - plain.centers).max()
    yield _clustered(
        canvas,
        again,
        "The clusters stay the same",
        f"The centres differ from before by {counted(round(moved), 'level')}. K-means never knew "
        "where any pixel was.",
    )
    gentle, strong = (run(picture, features="place", place=weight) for weight in _PLACE_WEIGHTS)
    yield _clustered(
        canvas,
        gentle,
        "Add place, and they gather",
        f"Now a pixel is five numbers: its colour, and where it is. {_pieces_sentence(gentle)}",
    )
    yield _clustered(
        canvas,
        strong,
        "Too much place",
        "If place counts five times as much, the picture is just cut up like a cake. Nearness "
        "is not what makes a thing either.",
    )


class ThingsReplay:
    """A run on learned features, told as the runs on colour are."""

    def __init__(self, scene: Scene, model: ClusteredModel) -> None:
        assert isinstance(scene.table, SuperpixelTable) and model.trace is not None
        self._picture, self._table, self._model = scene.picture.reduced(SIDE), scene.table, model
        self._states, self._settings = model.trace.states, model.settings
        self._cloud = cloud_of(self._table, self._settings)
        self._values, self._cells = self._cloud.points.values, self._cloud.for_display
        self._region_of_cell = nearest_to(self._values, self._cells.members.T)
        self._ids = self._table.paint(self._picture.pixels, np.arange(len(self._table)))
        self._palette = render.distinct_colors(model.k)

    def _frame(self, title: str, sentence: str, key: str, paints: Array, **more: Any) -> Frame:
        """`paints` has a colour for each region."""
        image = render.for_screen(render.painted(self._ids, paints))
        cloud = to_bytes(paints[self._region_of_cell])
        cells = replace(self._cells, values=in_cube(self._cells.values.T, self._settings).T)
        return Frame(title, sentence, image, cloud, key, directions=cells, **more)

    def _marked(self, centers: Array) -> dict[str, Any]:
        return {
            "centers": in_cube(centers, self._settings),
            "colors": self._palette[: len(centers)],
        }

    def _spot(self, region: int) -> tuple[float, float]:
        places = np.argwhere(self._ids == region)
        y, x = (places.mean(axis=0) + 0.5) / self._ids.shape if len(places) else (0.5, 0.5)
        return float(x), float(y)

    def _starts(self) -> Iterator[Frame]:
        seeds, settings = self._model.seeds, self._settings
        false_color = in_cube(self._values.T, settings)
        yield self._frame(
            "Switch to things",
            "A network that has looked at millions of photos gives each patch 384 numbers for "
            "what is there. Neighbours that are alike join into regions.",
            "Its three main directions, as red, green and blue",
            false_color,
            on_the_cube="Parts of one thing now sit together in the cube.",
        )
        spots = list(map(self._spot, nearest_to(self._values, seeds.centers)))
        if seeds.peaks is None or seeds.ra is None or seeds.rb is None:
            sentence = "Each start is chosen just as it was for colour."
            marks = self._marked(seeds.centers)
            yield self._frame("The same starts", sentence, "", false_color, spots=spots, **marks)
            return
        landscape = landscape_for(self._cloud, len(spots), settings)
        picks = landscape.pick(len(spots), np.array([seeds.ra]), np.array([seeds.rb])).indices[0]
        distances = kernel_distances(self._values, landscape.points.values, "linear", 1)
        cell_of_region = distances.argmin(axis=1)
        potential = landscape.potential(seeds.ra)
        for number, pick in enumerate(picks, start=1):
            if number == 1:
                sentence = (
                    "The same rule as for colour: the most crowded spot has the highest potential, "
                    "and becomes the first start."
                )
            elif seeds.peaks[number - 1] > 0:
                sentence = (
                    "Around the last start it is flattened, and the highest peak left is next."
                )
            else:
                sentence = "The potential has run out, so the farthest crowd is taken."
            heights = np.clip(potential[cell_of_region] / seeds.peaks[0], 0, 1)
            yield self._frame(
                f"Start {number}",
                sentence,
                "Bright: high potential. Dark: none",
                render.heat_colors(np.sqrt(heights)),
                spots=spots[:number],
                **self._marked(seeds.centers[:number]),
            )
            potential = landscape.flattened(potential[None], pick[None], np.array([seeds.rb]))[0]

    def frames(self) -> Iterator[Frame]:
        """The features, each start, the rounds, and last the clusters' outlines."""
        yield from self._starts()
        pauses = schedule(rounds_to_tell(self._model))
        clusters = {index: self._model.at_round(index).assign(self._table) for index in pauses}
        shares = self._table.counts / self._table.counts.sum()
        sentences = [
            "The same rounds, too. First each region of the picture joins its nearest centre."
        ]
        sentences += [
            f"The centres move to the middle of their regions, and {share_text(changed)} of the "
            "picture changes cluster."
            for changed in (shares[clusters[a] != clusters[b]].sum() for a, b in pairwise(pauses))
        ]
        for index, sentence in zip(pauses, sentences, strict=True):
            paths = [in_cube(state.centers, self._settings) for state in self._states[: index + 1]]
            last = self._frame(
                f"After round {index}" if index else "Assign",
                sentence,
                "Each cluster in a colour of its own",
                self._palette[clusters[index]],
                paths=np.stack(paths, axis=1),
                **self._marked(self._states[index].centers),
            )
            yield last
        labels = np.concatenate([clusters[pauses[-1]], [LEFT_OUT]])[self._ids]
        yield replace(
            last,
            title="Now it finds things",
            sentence=(
                "K-means never changed, only the points that it is given. It still finds exactly "
                f"{self._model.k}, so it may split one thing or join two."
            ),
            image=render.for_screen(render.outlined(self._picture, labels)),
            key="The clusters' outlines",
        )
