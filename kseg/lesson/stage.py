"""What a frame holds, and the picture and colour cloud on which frames are drawn."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kseg.color.spaces import to_bytes
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.picture.selection import Crop, restricted
from kseg.picture.table import ColorTable, color_codes, count_colors
from kseg.support.arrays import Array

SIDE = 560
LARGEST_K = 8


@dataclass(frozen=True)
class Frame:
    title: str
    sentence: str
    image: bytes
    cloud: Array  # n x 3: the colour in which each of the stage's cells is drawn
    key: str = ""  # how to read the picture
    centers: Array = field(default_factory=lambda: np.empty((0, 3)))
    paths: Array = field(default_factory=lambda: np.empty((0, 0, 3)))  # centres x points x 3
    spots: list[tuple[float, float]] = field(default_factory=list)  # of the centres, on the picture
    ring: dict[str, Any] | None = None
    chart: dict[str, Any] | None = None
    round: int | None = None  # which of the trace's states the centres are


def rgb_text(color: Array) -> str:
    return "({}, {}, {})".format(*to_bytes(color))


def share_text(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


class Stage:
    """`table` is the whole picture's and gives the numbers; the rest is only for drawing."""

    def __init__(self, picture: Picture, table: ColorTable, crop: Crop) -> None:
        self.picture = restricted(picture.reduced(SIDE), table, crop)
        self.table = table
        self.cells = table.cloud().for_display
        self.included = True if self.picture.visible is None else self.picture.visible
        self._shown = count_colors(self.picture.pixels)
        codes = color_codes(self.picture.pixels, np.uint32).reshape(self.picture.pixels.shape[:2])
        self._color_of_pixel = np.searchsorted(self._shown.codes, codes)
        self.original = render.for_screen(render.original(self.picture))

    @property
    def colors(self) -> Array:
        """3 x n: the colours on show in the picture, then the cells of the cloud."""
        return np.hstack([self._shown.rgb, self.cells.values])

    def draw(self, indices: Array, palette: Array) -> tuple[bytes, Array]:
        """The picture and the cloud, with each of `colors` replaced by its entry in the palette."""
        labels = np.where(self.included, indices[self._color_of_pixel], -1)
        return render.for_screen(render.painted(labels, palette)), to_bytes(palette)[
            indices[len(self._shown) :]
        ]

    def locate(self, color: Array) -> tuple[float, float]:
        """Where the picture has a patch most like that colour, as fractions of its size."""
        from scipy.ndimage import uniform_filter

        offsets = np.sqrt(np.square(self._shown.rgb.T - color).sum(axis=1), dtype=np.float32)
        unlike = np.where(self.included, offsets[self._color_of_pixel], 500)
        row, column = np.unravel_index(
            (unlike + uniform_filter(unlike, 21, mode="constant", cval=200)).argmin(), unlike.shape
        )
        return float(column + 0.5) / unlike.shape[1], float(row + 0.5) / unlike.shape[0]

    def plain(self, title: str, sentence: str, centers: Array | None = None, **more: Any) -> Frame:
        """The picture and the cloud in their own colours, with any centres marked on both."""
        centers = np.empty((0, 3)) if centers is None else centers
        spots = [self.locate(center) for center in centers]
        return Frame(
            title,
            sentence,
            self.original,
            to_bytes(self.cells.values.T),
            "The picture",
            centers,
            spots=spots,
            **more,
        )
