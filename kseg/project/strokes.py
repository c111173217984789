"""Brush strokes, and the marks that they leave on a working copy of their picture."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from kseg.picture.selection import Crop
from kseg.shapes.contours import contours
from kseg.shapes.morphology import eroded
from kseg.support.arrays import Array
from kseg.support.checks import Point

ERASER = -1
_MOST_POINTS = 5000
_RIM = 2  # pixels


class Stroke(NamedTuple):
    """One drag of the brush, or with `rings` a filled outline."""

    label: int  # a class's id, or ERASER
    width: float  # as a fraction of the picture's width
    points: tuple[Point, ...]
    rings: tuple[int, ...] = ()  # how many of the points each closed line takes, holes' too

    @classmethod
    def of(cls, label: Any, width: Any, points: Any, rings: Any = ()) -> "Stroke":
        """From the numbers that a browser or a file gives."""
        stroke = cls(int(label), float(np.clip(width, 1e-5, 1)), points_of(points), tuple(rings))
        if rings and (min(rings) < 3 or sum(rings) != len(stroke.points)):
            raise ValueError("a filled outline does not fit its points")
        return stroke

    @classmethod
    def filling(cls, label: int, mask: Array) -> "Stroke | None":
        """The mask without its rim, where the outline may be off. None if nothing is left."""
        lines = contours(eroded(mask, _RIM))
        step = max(_RIM, -(-sum(map(len, lines)) // (_MOST_POINTS // 2)))
        rings = [line[::step] + (0.5 + 0.5j) for line in lines if len(line) >= 3 * step]
        if not rings:
            return None
        places = np.concatenate(rings)
        points = np.column_stack([places.real / mask.shape[1], places.imag / len(mask)])
        return cls.of(label, 0, points, [len(ring) for ring in rings])


def points_of(given: Any) -> tuple[Point, ...]:
    """Places as a browser or a file gives them, brought inside the picture."""
    inside = np.nan_to_num(np.array(given[:_MOST_POINTS], float)).clip(0, 1).round(4)
    return tuple((x, y) for x, y in inside.tolist())


def marks_of(
    strokes: Iterable[Stroke], places: Mapping[int, int], under: Array, crop: Crop = None
) -> Array:
    """The H x W marks `under`, of the part inside `crop`, with the strokes painted over them.

    `places` gives the mark for each class's id. A fill goes around what was brushed before it, so
    filling a leaf keeps the lesions that were painted on it.
    """
    shape = under.shape
    left, top, right, bottom = crop or (0, 0, 1, 1)
    stretch = np.array([shape[1] / (right - left), shape[0] / (bottom - top)])
    marks, is_brushed = under.astype(np.int8), np.zeros(shape, bool)
    for label, run in groupby(strokes, lambda stroke: stroke.label):
        mark, brush = places.get(label, ERASER), Image.new("1", (shape[1], shape[0]))
        fill = np.zeros(shape, bool)
        pen = ImageDraw.Draw(brush)
        for _, width, points, rings in run:
            path = (np.array(points) - (left, top)) * stretch - 0.5
            if rings:
                fill |= _enclosed(np.split(path, np.cumsum(rings)[:-1]), shape)
                continue
            thickness = max(1, round(width * stretch[0]))
            pen.line(path.ravel().tolist(), 1, thickness)
            for x, y in path.tolist():
                pen.circle((x, y), (thickness - 1) / 2, 1)
                pen.point((x, y), 1)
        brushed = np.asarray(brush)
        marks[brushed | (fill & ~is_brushed)] = mark
        is_brushed[brushed] = label != ERASER
    return marks


def _enclosed(rings: Iterable[Array], shape: tuple[int, ...]) -> Array:
    """True inside an odd number of the rings, so that holes stay open."""
    inside = np.zeros(shape, bool)
    for ring in rings:
        image = Image.new("1", (shape[1], shape[0]))
        ImageDraw.Draw(image).polygon(ring.ravel().tolist(), 1)
        inside ^= np.asarray(image)
    return inside
