"""Connected regions: cut finely, then merge the neighbours that people would not part."""

import json
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kseg.features.graph import Graph, first_graph
from kseg.features.mosaic import WORKING_SIDE
from kseg.picture.picture import Picture, as_picture, resample, rim_of
from kseg.picture.table import LEFT_OUT
from kseg.segmentation.settings import checked
from kseg.shapes.background import plain_background
from kseg.shapes.cleaning import absorb_specks
from kseg.shapes.enlarging import enlarged, shown_pixels, shrunk
from kseg.shapes.pieces import find_pieces
from kseg.support.arrays import Array, checkpoint

_DUST = 0.0001
_ON_PAPER = 4.0  # log odds
JUDGES_FILE = Path(__file__).with_name("judges.json")  # written by benchmarks/fit_regions.py


class Judge(NamedTuple):
    """From cues to the log odds that people part two neighbours. One layer is a regression."""

    layers: list[tuple[Array, Array]]  # inputs x outputs, and the outputs' biases
    threshold: float

    def odds(self, cues: Array) -> Array:
        values = cues.T
        for index, (matrix, bias) in enumerate(self.layers):
            values = (np.maximum(values, 0) if index else values) @ matrix + bias
        return values[:, 0]


@cache
def judge_for(features: str) -> Judge:
    stored = json.loads(JUDGES_FILE.read_bytes())[features]
    return Judge([(np.array(w), np.array(b)) for w, b in stored["layers"]], stored["threshold"])


def merge_rounds(graph: Graph, judge: Judge) -> Iterator[Graph]:
    """The graph at first and after each round, until every boundary's odds pass the threshold."""
    yield graph
    while len(graph.a):
        checkpoint.get()()
        odds = judge.odds(graph.cues())
        odds[graph.are_plainly_apart()] = np.inf
        likeliest = np.argsort(odds, kind="stable")[: 1 + len(odds) // 8]
        likeliest = likeliest[odds[likeliest] < judge.threshold]
        if not len(likeliest):
            return
        # A region merges once a round, so that its cues are fresh for each choice.
        target, busy = np.arange(len(graph.sums)), set[int]()
        for a, b in zip(graph.a[likeliest].tolist(), graph.b[likeliest].tolist(), strict=True):
            if a not in busy and b not in busy:
                target[b] = a
                busy.update((a, b))
        graph = graph.merged(target)
        yield graph


def _paper(picture: Picture) -> Array | None:
    """The plain background, if it goes all the way round as paper does and a sky does not."""
    if (found := plain_background(picture)) is None:
        return None
    return found if rim_of(found).mean() > 0.99 else None


def regions(picture: Picture | Array, features: str = "color") -> Array:
    """H x W integers, one number for each connected region; -1 where a pixel is transparent.

    Regions always heed place, so only `features="things"` changes them.
    """
    picture, learns = as_picture(picture), checked("features", features) == "things"
    pixels = shown_pixels(picture)
    small = shrunk(pixels, WORKING_SIDE)
    visible = None if picture.visible is None else resample(picture.visible, *small.shape[:2])
    if visible is not None and not visible.any():
        visible = None
    judge = judge_for("things" if learns else "color")
    if (paper := _paper(Picture(small, visible))) is not None:
        # The background is one region however its light falls, and each thing on it is another.
        visible = ~paper if visible is None else visible & ~paper
        judge = judge._replace(threshold=judge.threshold + _ON_PAPER)
    found = np.zeros(small.shape[:2], np.int32)
    if visible is None or visible.any():
        ids, graph = first_graph(small, visible, learns)
        (graph,) = deque(merge_rounds(graph, judge), 1)
        found = np.append(graph.owner + 1, 0).astype(np.int32)[ids]
    if paper is not None:
        found = absorb_specks(found, _DUST * found.size)
    found = enlarged(find_pieces(found).numbered(), small, pixels)
    if picture.visible is not None:
        found[~picture.visible] = LEFT_OUT
    elif small is pixels:
        return found
    # Transparency may cut a region in two, and finer edges may pinch off a few pixels.
    return find_pieces(absorb_specks(found, _DUST * found.size)).numbered()
