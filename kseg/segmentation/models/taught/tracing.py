"""Strokes along a line thinner than the brush: they mean the line, not what is beside it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kseg.shapes.morphology import dilated, eroded
from kseg.shapes.thin import is_thin
from kseg.support.arrays import Array

_SHORTEST, _WIDEST = 30, 20  # pixels: a traced stroke's length, and its radius
_FOLLOWED = 0.5  # of the stroke: how much of it must be within reach of the line
_RARER_BESIDE = 3  # times. A texture goes on beside the stroke, and a line does not.


class Trace(NamedTuple):
    """A line under a stroke."""

    spill: tuple[Array, Array]  # the rows and columns that were painted beside it
    beside: Array  # the colour there, in Lab
    contrast: float
    is_thin: bool


class Stroke(NamedTuple):
    """A connected part of one class's marks."""

    label: int
    color: Array  # its median, in Lab
    trace: Trace | None


def _trace(lab: Array, stroke: Array, corner: tuple[int, int]) -> Trace | None:
    area = np.count_nonzero(stroke)
    width = 2 * area / np.count_nonzero(stroke & ~eroded(stroke, 1))
    if area / width < max(_SHORTEST, 3 * width) or width > 2 * _WIDEST:
        return None
    reach = int(np.ceil(0.75 * width))
    ring = dilated(stroke, reach + 2) & ~dilated(stroke, 2)
    if not ring.any():
        return None
    beside = np.median(lab[:, ring], axis=1)
    offsets = lab[:, stroke].T - beside
    most = max(1, int(area / width))  # as many as a line of one pixel has
    line = np.median(offsets[np.argsort(np.square(offsets).sum(axis=1))[-most:]], axis=0)
    is_line = np.zeros_like(stroke)
    is_line[stroke] = offsets @ line > line @ line / 2
    share_beside = ((lab[:, ring].T - beside) @ line > line @ line / 2).mean()
    if (
        _RARER_BESIDE * share_beside >= is_line[stroke].mean()
        or dilated(is_line, reach)[stroke].mean() < _FOLLOWED
    ):
        return None
    rows, columns = np.nonzero(stroke & ~is_line)
    spill = rows + corner[0], columns + corner[1]
    return Trace(spill, beside, float(np.linalg.norm(line)), is_thin([is_line]))


def strokes_in(lab: Array, marks: Array) -> Iterator[Stroke]:
    """Those of one picture, from its 3 x H x W colours."""
    from scipy import ndimage

    margin = 2 * _WIDEST
    for label in np.flatnonzero(np.bincount(marks[marks >= 0])):
        numbers, _ = ndimage.label(marks == label, np.ones((3, 3)))
        for number, box in enumerate(ndimage.find_objects(numbers), 1):
            if max(side.stop - side.start for side in box) < _SHORTEST / 2:
                continue
            top, left = (max(0, side.start - margin) for side in box)
            near = np.s_[top : box[0].stop + margin, left : box[1].stop + margin]
            colors, stroke = lab[:, *near], numbers[near] == number
            color = np.median(colors[:, stroke], axis=1)
            yield Stroke(int(label), color, _trace(colors, stroke, (top, left)))


def without_spill(
    marks: Array, strokes: Sequence[Stroke], all_strokes: Sequence[Stroke]
) -> tuple[Array, set[int]]:
    """One picture's marks without the sides of its traced strokes, and the classes of thin lines.

    The sides must look like another class. A stroke down a leaf's midrib means the leaf.
    """
    marks, thin = marks.copy() if strokes else marks, set()
    plain = [each for each in all_strokes if not each.trace]
    for label, _, trace in strokes:
        if not (trace and plain):
            continue
        gaps = np.linalg.norm([each.color - trace.beside for each in plain], axis=1)
        if plain[gaps.argmin()].label != label and gaps.min() < trace.contrast:
            marks[trace.spill] = -1
            thin |= {label} if trace.is_thin else set()
    return marks, thin
