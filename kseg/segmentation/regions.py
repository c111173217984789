"""Connected regions: cut finely, then merge the neighbours that people would not part."""

import json
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kseg.features.oversegmentation import WORKING_SIDE
from kseg.features.region_graph import RegionGraph, initial_graph
from kseg.picture.picture import Picture, resample, rim_of
from kseg.picture.table import LEFT_OUT
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.settings import checked
from kseg.shapes.background import plain_background
from kseg.shapes.cleaning import absorb_specks
from kseg.shapes.pieces import find_pieces
from kseg.shapes.snapping import enlarged
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array, checkpoint

_DUST = 0.0001  # of the picture; a smaller region joins a neighbour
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
    return background if rim_of(background).mean() > 0.99 else None


def regions(picture: PictureLike, features: str = "color") -> Array:
    """Divide a picture into connected regions, much as a person would.

    Gives H x W integers from 0, and -1 where a pixel is transparent. Regions always heed place, so
    only `features="things"` changes them.

    >>> kseg.regions("leaves/a.jpg").shape
    (225, 300)
    """
    picture, learns = as_picture(picture), checked("features", features) == "things"
    pixels = shown_pixels(picture)
    small = shrunk(pixels, WORKING_SIDE)
    visible = None if picture.visible is None else resample(picture.visible, *small.shape[:2])
    if visible is not None and not visible.any():
        visible = None
    classifier = classifier_for("things" if learns else "color")
    if (paper := _paper(Picture(small, visible))) is not None:
        # The background is one region however its light falls, and each thing on it is another.
        visible = ~paper if visible is None else visible & ~paper
        classifier = classifier._replace(threshold=classifier.threshold + _ON_PAPER)
    labels = np.zeros(small.shape[:2], np.int32)
    if visible is None or visible.any():
        ids, graph = initial_graph(small, visible, learns)
        graph = deque(merge_rounds(graph, classifier), maxlen=1).pop()  # the last round's
        labels = np.append(graph.owner + 1, 0).astype(np.int32)[ids]
    if paper is not None:
        labels = absorb_specks(labels, _DUST * labels.size)
    labels = enlarged(find_pieces(labels).numbered(), small, pixels)
    if picture.visible is not None:
        labels[~picture.visible] = LEFT_OUT
    elif small is pixels:
        return labels
    # Transparency may cut a region in two, and finer edges may pinch off a few pixels.
    return find_pieces(absorb_specks(labels, _DUST * labels.size)).numbered()
