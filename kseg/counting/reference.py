"""Knowing an object of known area again, in another photo."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from kseg.color.spaces import to_working
from kseg.counting.rules import Reference
from kseg.shapes.contours import Shape
from kseg.support.arrays import Array

# How far each may differ between photos: with the camera's tilt, its distance, and the light.
_ELONGATION, _FILL, _SHARE, _COLOR = math.log(1.25), 0.08, math.log(8), 55
_CLEAR_LEAD = 0.6


def describe(
    shape: Shape, color: Array, size: tuple[int, int], area: float, unit: str
) -> Reference:
    length, width = shape.extent
    return Reference(
        area,
        unit,
        tuple(color.round(1).tolist()),
        length / width,
        shape.area / (length * width),
        shape.area / math.prod(size),
        (shape.center.real / size[0], shape.center.imag / size[1]),
    )


def recognize(
    wanted: Reference,
    shapes: Sequence[Shape],
    color_of: Callable[[Shape], Array],
    size: tuple[int, int],
) -> Shape | None:
    """The one shape that looks like it. If several do about equally, none can be trusted."""
    matches = []
    for shape in shapes:
        seen = describe(shape, color_of(shape), size, wanted.area, wanted.unit)
        colors = to_working(np.array([seen.color, wanted.color]).T, "lab", 0.5)
        gaps = (
            math.log(seen.elongation / wanted.elongation) / _ELONGATION,
            (seen.fill - wanted.fill) / (_FILL + 1 / shape.extent[1]),
            math.log(seen.share / wanted.share) / _SHARE,
            math.dist(*colors.T) / _COLOR,
        )
        if (gap := math.hypot(*gaps)) < 1:
            matches.append((gap + 0.05 * math.dist(seen.place, wanted.place), shape))
    matches.sort(key=lambda match: match[0])
    if not matches or (matches[1:] and matches[0][0] > _CLEAR_LEAD * matches[1][0]):
        return None
    return matches[0][1]
