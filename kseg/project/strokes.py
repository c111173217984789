"""Brush strokes, and the marks that they leave on a working copy of their picture."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from kseg.picture.selection import Crop
from kseg.support.arrays import Array
from kseg.support.checks import Point

ERASER = -1
_MOST_POINTS = 5000


class Stroke(NamedTuple):
    """One drag of the brush."""

    label: int  # a class's id, or ERASER
    width: float  # as a fraction of the picture's width
    points: tuple[Point, ...]

    @classmethod
    def of(cls, label: Any, width: Any, points: Any) -> "Stroke":
        """From the numbers that a browser or a file gives."""
        return cls(int(label), float(np.clip(width, 1e-5, 1)), points_of(points))


def points_of(given: Any) -> tuple[Point, ...]:
    """Places as a browser or a file gives them, brought inside the picture."""
    inside = np.nan_to_num(np.array(given[:_MOST_POINTS], float)).clip(0, 1).round(4)
    return tuple((x, y) for x, y in inside.tolist())


def marks_of(
    strokes: Iterable[Stroke], places: Mapping[int, int], under: Array, crop: Crop = None
) -> Array:
    """The H x W marks `under`, of the part inside `crop`, with the strokes painted over them.

    `places` gives the mark for each class's id.
    """
    shape = under.shape
    left, top, right, bottom = crop or (0, 0, 1, 1)
    stretch = np.array([shape[1] / (right - left), shape[0] / (bottom - top)])
    image = Image.fromarray((under + 1).astype(np.uint8)).copy()
    pen = ImageDraw.Draw(image)
    for label, width, points in strokes:
        ink, thickness = places.get(label, ERASER) + 1, max(1, round(width * stretch[0]))
        path = (np.array(points) - (left, top)) * stretch - 0.5
        pen.line(path.ravel().tolist(), ink, thickness)
        for x, y in path.tolist():
            pen.circle((x, y), (thickness - 1) / 2, ink)
            pen.point((x, y), ink)
    return np.asarray(image).astype(np.int8) - 1
