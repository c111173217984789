"""The canvas for points in a plane. Its picture is the plane, with a pixel for each place."""

from typing import Any

import numpy as np
from PIL import Image

from kseg.cluster.points import Points
from kseg.color.spaces import from_hex, to_bytes
from kseg.lesson.canvas import Canvas, Frame, Words
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.picture.table import ColorTable
from kseg.reading.plane import PointSet
from kseg.support.arrays import Array

_GRID = 64  # places along a side
_SMOOTH, _BANDS = 448, 16  # the potential is drawn so many pixels wide, in so many contours
_GREY = 138, 143, 152
# They show on a light page and on a dark one.
_INKS = "2f7fc1", "e69f00", "009e73", "cc79a7", "8e6bd8", "c8501e", "56b4e9", "8c8a1f"


class Plane(Canvas):
    """The player draws its points and the cells' borders, and under them any shading."""

    dimensions = 2
    words = Words("point", "place", "units")

    def __init__(self, points: PointSet) -> None:
        nothing = ColorTable(np.empty(0, np.uint32), np.empty(0, np.int64))
        self.points, self.table = points, points.picture.table if len(points.levels) else nothing
        self.axes, self.notes = points.axes, points.notes
        steps = to_bytes(np.linspace(0, 255, 2 * _GRID + 1)[1::2])
        places = np.stack(np.broadcast_arrays(steps, steps[::-1, None], np.uint8(0)), axis=2)
        values = self.table.rgb.astype(float)
        self._show(Picture(places), Points(values, self.table.counts.astype(float), values))

    def color_at(self, at: tuple[float, float]) -> tuple[int, ...]:
        """The x and y at those fractions of the width and height, and a blue of 0."""
        return round(255 * at[0]), round(255 * (1 - at[1])), 0

    def locate(self, color: Array) -> tuple[float, float]:
        """The reverse of `color_at`."""
        return min(float(color[0]) / 255, 0.999), min(1 - float(color[1]) / 255, 0.999)

    def inks(self, centers: Array) -> Array:
        """One for each cluster, as a place has no colour of its own."""
        return np.array([from_hex(ink) for ink in _INKS[: len(centers)]], float).reshape(-1, 3)

    def draw(self, indices: Array, palette: Array) -> tuple[bytes, Array]:
        """The shading's file and the points' n x 3 colours."""
        colors = to_bytes(palette)[indices]
        return render.encode(Image.fromarray(colors[self.color_of_pixel])), colors[
            self.color_of_cell
        ]

    def draw_heat(self, heights: Array) -> tuple[bytes, Array]:
        """As a map with contours, under white points."""
        image = Image.fromarray(heights[self.color_of_pixel].astype(np.float32))
        smooth = np.asarray(image.resize((_SMOOTH, _SMOOTH), Image.Resampling.BICUBIC))
        bands = np.rint(np.sqrt(smooth.clip(0, 1)) * (_BANDS - 1))
        palette = to_bytes(render.heat_colors(np.linspace(0, 1, _BANDS)))
        white = np.full((len(self.cells), 3), 255, np.uint8)
        return render.encode(render.indexed(bands, palette)), white

    def plain(self, title: str, sentence: str, centers: Array | None = None, **more: Any) -> Frame:
        """Grey points, with any centres among them."""
        centers = np.empty((0, 3)) if centers is None else centers
        more.setdefault("colors", self.inks(centers))
        more.setdefault("ground", "bare")
        cloud = np.full((len(self.cells), 3), _GREY, np.uint8)
        return Frame(title, sentence, self.original, cloud, "", centers, **more)
