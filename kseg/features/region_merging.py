"""Merging the neighbouring regions that people would not part."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kseg.features.region_graph import RegionGraph, initial_graph
from kseg.picture.picture import Picture, rim_of
from kseg.shapes.background import plain_background
from kseg.support.arrays import Array, checkpoint

_ON_PAPER = 4.0  # added to the threshold on a plain background, so each thing stays whole
# Written by benchmarks/fit_regions.py.
CLASSIFIERS_FILE = Path(__file__).with_name("boundary_classifiers.json")


class BoundaryClassifier(NamedTuple):
    """Whether people would draw a boundary between two regions: a regression, or a small MLP."""

    layers: list[tuple[Array, Array]]  # inputs x outputs, and the outputs' biases
    threshold: float

    def logits(self, features: Array) -> Array:
        """For features x pairs, each pair's logit. Pairs below `threshold` are merged."""
        values = features.T
        for index, (matrix, bias) in enumerate(self.layers):
            values = (np.maximum(values, 0) if index else values) @ matrix + bias
        return values[:, 0]


@cache
def classifier_for(features: str) -> BoundaryClassifier:
    """The fitted classifier for "color" or "things"."""
    stored = json.loads(CLASSIFIERS_FILE.read_bytes())[features]
    return BoundaryClassifier(
        [(np.array(w), np.array(b)) for w, b in stored["layers"]], stored["threshold"]
    )


def merge_rounds(graph: RegionGraph, classifier: BoundaryClassifier) -> Iterator[RegionGraph]:
    """The graph at first and after each round, until every boundary's logits pass the threshold."""
    yield graph
    while len(graph.a):
        checkpoint.get()()
        logits = classifier.logits(graph.features())
        logits[graph.are_plainly_apart()] = np.inf
        weakest = np.argsort(logits, kind="stable")[: 1 + len(logits) // 8]
        weakest = weakest[logits[weakest] < classifier.threshold]
        if not len(weakest):
            return
        # A region merges once a round, so that its features are fresh for each choice.
        target, merging = np.arange(len(graph.sums)), set[int]()
        for a, b in zip(graph.a[weakest].tolist(), graph.b[weakest].tolist(), strict=True):
            if a not in merging and b not in merging:
                target[b] = a
                merging.update((a, b))
        graph = graph.merged(target)
        yield graph


def _paper(picture: Picture) -> Array | None:
    """The plain background, if it goes all the way round as paper does and a sky does not."""
    if (background := plain_background(picture)) is None:
        return None
    return background.mask if rim_of(background.mask).mean() > 0.99 else None


class Merging(NamedTuple):
    """A picture's small pieces, and the ever fewer regions that they were merged into."""

    pieces: Array  # H x W from 0. All of a plain background is one piece, and so is what is unseen.
    rounds: list[Array]  # for each round, each piece's region from 0
    is_on_paper: bool


def merging_of(small: Array, visible: Array | None, learns: bool) -> Merging:
    """For a picture at working size. With `learns`, the network has a say."""
    if visible is not None and not visible.any():
        visible = None
    classifier = classifier_for("things" if learns else "color")
    if (paper := _paper(Picture(small, visible))) is not None:
        # The background is one region however its light falls, and each thing on it is another.
        visible = ~paper if visible is None else visible & ~paper
        classifier = classifier._replace(threshold=classifier.threshold + _ON_PAPER)
    if visible is not None and not visible.any():
        return Merging(np.zeros(small.shape[:2], np.int32), [np.zeros(1, np.intp)], True)
    pieces, graph = initial_graph(small, visible, learns)
    rounds = [merged.owner for merged in merge_rounds(graph, classifier)]
    if pieces.min() < 0:
        pieces, rounds = pieces + 1, [np.append(0, regions + 1) for regions in rounds]
    return Merging(pieces, rounds, paper is not None)
