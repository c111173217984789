"""One object as a small mask, with its outline and measures. Lengths are in pixels."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kseg.support.arrays import Array
from kseg.support.lazy import cached_property

# Rotations by each whole degree of a right angle, as complex factors.
_ROTATIONS = np.exp(-1j * np.radians(np.arange(90)))
_ELONGATED = 1.15  # below this ratio of its axes, a shape has no clear long axis


def tracer(heights: Array, in_one_array: bool = False) -> Any:
    """ContourPy's generator, made directly: its checks cost more than tracing a seed does."""
    from contourpy import FillType, LineType, SerialContourGenerator, ZInterp

    y, x = np.indices(heights.shape, float)
    return SerialContourGenerator(
        x,
        y,
        heights,
        None,  # type: ignore[arg-type]
        corner_mask=False,
        line_type=LineType.ChunkCombinedOffset if in_one_array else LineType.Separate,
        fill_type=FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=ZInterp.Linear,
    )


def contours(mask: Array) -> list[Array]:
    """Closed lines around the true pixels, as x + iy with pixel centres at whole numbers.

    Outer lines have a positive `enclosed` area, and holes a negative one.
    """
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2))
    padded[1:-1, 1:-1] = mask
    # Just under 0.5, so that pixels which meet at a corner stay joined.
    lines = tracer(padded).lines(0.4999)
    return [line.view(complex)[:-1, 0] - (1 + 1j) for line in lines]


def ahead(line: Array, steps: int = 1) -> Array:
    """The closed line's points, starting that many further on."""
    return np.concatenate([line[steps:], line[:steps]])


def enclosed(line: Array) -> float:
    """The signed area inside a closed line, by the shoelace formula."""
    return float(np.vdot(line, ahead(line)).imag / 2)


def smoothed(line: Array) -> Array:
    """The closed line without the pixels' staircase, which would add 5% to a perimeter."""
    return np.convolve(np.concatenate([line[-2:], line, line[:2]]), [1, 4, 6, 4, 1], "valid") / 16


@dataclass(frozen=True, eq=False)
class Shape:
    """An object: its boolean mask, and where that mask's top left corner lies in the picture."""

    top: int
    left: int
    mask: Array
    is_clump: bool = False  # it looks like several things that could not be split
    kind: str = ""  # where several kinds are counted by example

    @property
    def box(self) -> tuple[slice, slice]:
        """The rows and columns of the picture that the mask covers."""
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @cached_property
    def area(self) -> int:
        """In pixels."""
        return int(np.count_nonzero(self.mask))

    @cached_property
    def lines(self) -> list[Array]:
        """Its smooth contours, in the mask's coordinates."""
        return [smoothed(line) for line in contours(self.mask)]

    @cached_property
    def holes(self) -> list[Array]:
        """The contours of its holes."""
        return [line for line in self.lines if enclosed(line) < 0] if self.lines[1:] else []

    @cached_property
    def perimeter(self) -> float:
        """The length of all its contours, including those of holes."""
        return float(sum(np.abs(line - ahead(line)).sum() for line in self.lines))

    @cached_property
    def _moments(self) -> tuple[complex, float, complex]:
        """The centroid, the variance xx + yy, and the anisotropy (xx - yy) + 2i xy."""
        mask = self.mask.astype(np.float32)
        y, x = (np.arange(length, dtype=np.float32) for length in mask.shape)
        down, across = mask.sum(axis=1) / self.area, mask.sum(axis=0) / self.area
        middle_y, middle_x = float(down @ y), float(across @ x)
        y, x = y - middle_y, x - middle_x
        yy, xx, xy = float(down @ (y * y)), float(across @ (x * x)), float(y @ mask @ x) / self.area
        # A square pixel adds a variance of 1/12 along each axis.
        return complex(middle_x, middle_y), xx + yy + 1 / 6, complex(xx - yy, 2 * xy)

    @property
    def center(self) -> complex:
        """The centroid as x + iy, from the picture's top left corner."""
        return self._moments[0] + complex(self.left + 0.5, self.top + 0.5)

    @property
    def axes(self) -> tuple[float, float]:
        """The long and short diameters of the ellipse with the same second moments."""
        _, spread, stretch = self._moments
        return math.sqrt(8 * (spread + abs(stretch))), math.sqrt(8 * (spread - abs(stretch)))

    @property
    def fullness(self) -> float:
        """Area over that of the ellipse with its `axes`.

        It is 1 for any ellipse, 0.95 for a rectangle, and less for what is bent or lobed.
        """
        return self.area / (math.pi / 4 * math.prod(self.axes))

    @cached_property
    def extent(self) -> tuple[float, float]:
        """Length and width: along its long axis, or if it has none, of its tightest rectangle."""
        points, (long, short) = np.concatenate(self.lines), self.axes
        turn = np.exp(-0.5j * np.angle(self._moments[2]))
        if long < _ELONGATED * short:
            turned = _ROTATIONS[:, None] * points[:: 1 + len(points) // 100]
            turn = _ROTATIONS[(np.ptp(turned.real, axis=1) * np.ptp(turned.imag, axis=1)).argmin()]
        points = points * turn
        sides = [max(1.0, float(along.max() - along.min())) for along in (points.real, points.imag)]
        return max(sides), min(sides)

    @property
    def roundness(self) -> float:
        """Circularity, 4 pi area / perimeter^2: 1 for a circle."""
        return min(1.0, 4 * math.pi * self.area / self.perimeter**2)

    def parts(self, numbered: Array) -> list["Shape"]:
        """A shape for each number from 1 in an array that lies on the mask."""
        parts = shapes_in(numbered, self.top, self.left)
        return [replace(part, kind=self.kind) for part in parts] if self.kind else parts


def shapes_in(numbered: Array, top: int = 0, left: int = 0) -> list[Shape]:
    """A shape for each number from 1 that occurs. `top` and `left` place the array."""
    from scipy.ndimage import find_objects

    return [
        Shape(top + box[0].start, left + box[1].start, numbered[box] == number)
        for number, box in enumerate(find_objects(numbered), start=1)
        if box
    ]


def joined(shapes: list[Shape]) -> Shape:
    """The union of the shapes, of the largest one's kind."""
    top, left = min(shape.top for shape in shapes), min(shape.left for shape in shapes)
    bottom, right = (max(shape.box[axis].stop for shape in shapes) for axis in (0, 1))
    mask = np.zeros((bottom - top, right - left), bool)
    for shape in shapes:
        mask[shape.top - top :, shape.left - left :][: len(shape.mask), : shape.mask.shape[1]] |= (
            shape.mask
        )
    return Shape(top, left, mask, kind=max(shapes, key=lambda shape: shape.area).kind)
