"""Dilation, erosion and the edges of a label map. Neighbours are up, down, left and right."""

import numpy as np

from kseg.support.arrays import Array

# Every pair of neighbours: the upper or left pixels, and those below or to the right of them.
_PAIRS = (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])


def dilated(values: Array, steps: int = 1, down_and_right: bool = False) -> Array:
    """The greatest of each H x W value and its neighbours, that many times over.

    With `down_and_right`, values spread only that way, so a line widens by one pixel and not two.
    """
    for _ in range(steps):
        before, values = values, values.copy()
        for first, second in _PAIRS:
            np.maximum(values[second], before[first], out=values[second])
            if not down_and_right:
                np.maximum(values[first], before[second], out=values[first])
    return values


def eroded(mask: Array, steps: int = 1) -> Array:
    """The mask without its outer `steps` pixels. The picture's own edge does not erode it."""
    return ~dilated(~mask, steps)


def label_edges(labels: Array, both_sides: bool = False) -> Array:
    """H x W, true on the upper or left pixel of neighbours whose labels differ, or on both."""
    edges = np.zeros(labels.shape, bool)
    for first, second in _PAIRS:
        differ = labels[first] != labels[second]
        edges[first] |= differ
        if both_sides:
            edges[second] |= differ
    return edges


def border_length(labels: Array) -> int:
    """The number of pairs of neighbours whose labels differ."""
    return sum(int(np.count_nonzero(labels[first] != labels[second])) for first, second in _PAIRS)


def changes_along_rows(labels: Array) -> int:
    """How often the label changes from left to right: a quick measure of speckle."""
    return int(np.count_nonzero(labels[:, 1:] != labels[:, :-1]))
