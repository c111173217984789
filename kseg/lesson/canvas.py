"""What a frame holds, and the picture and colour cloud on which frames are drawn."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kseg.cluster.points import Points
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
    """One step of a lesson: its words, its picture, and what is drawn in the colour cube."""

    title: str
    sentence: str
    image: bytes
    cloud: Array  # n x 3: the colour in which each of the canvas's cells is drawn
    key: str = ""  # how to read the picture
    centers: Array = field(default_factory=lambda: np.empty((0, 3)))
    paths: Array = field(default_factory=lambda: np.empty((0, 0, 3)))  # centres x points x 3
    spots: list[tuple[float, float]] = field(default_factory=list)  # of the centres, on the picture
    ring: dict[str, Any] | None = None
    chart: dict[str, Any] | None = None
    round: int | None = None  # which of the trace's states the centres are
    on_the_cube: str = ""  # more of the sentence, for where the cube is shown
    colors: Array | None = None  # of the centres' marks, if not their own
    directions: Points | None = None  # cells of learned features, drawn in place of the canvas's


def rgb_text(color: Array) -> str:
    """A colour as in "(24, 64, 186)"."""
    return "({}, {}, {})".format(*to_bytes(color))


def share_text(share: float) -> str:
    """A fraction as a percentage, in which a tiny share does not read as none."""
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


class Canvas:
    """A reduced picture and its colour cloud, ready to be painted for each frame.

    `table` is the whole picture's and gives the lesson's numbers. The rest is only for drawing.
    """

    def __init__(self, picture: Picture, table: ColorTable, crop: Crop) -> None:
        self.picture = restricted(picture.reduced(SIDE), table, crop)
        self.table = table
        self.cells = table.cloud().for_display
        self.included = True if self.picture.visible is None else self.picture.visible
        pixels, cells = self.picture.pixels, to_bytes(self.cells.values.T)
        colors = np.vstack([pixels.reshape(-1, 3), cells])
        self.shown = count_colors(colors[None])  # the colours of the picture and of the cloud
        entries = np.searchsorted(self.shown.codes, color_codes(colors, np.uint32))
        self._color_of_pixel = entries[: -len(cells)].reshape(pixels.shape[:2])
        self.color_of_cell = entries[-len(cells) :]
        self.original = render.for_screen(render.original(self.picture))

    def counts(self, at: tuple[float, float]) -> bool:
        """Whether the pixel at those fractions of the width and height is included."""
        height, width = self.picture.pixels.shape[:2]
        visible = self.picture.visible
        return visible is None or bool(visible[int(at[1] * height), int(at[0] * width)])

    def draw(self, indices: Array, palette: Array) -> tuple[bytes, Array]:
        """The picture's file and the cloud's n x 3 colours, repainted.

        Colour i of `shown` is painted in `palette[indices[i]]`.
        """
        labels = np.where(self.included, indices[self._color_of_pixel], -1)
        image = render.for_screen(render.painted(labels, palette))
        return image, to_bytes(palette)[indices[self.color_of_cell]]

    def locate(self, color: Array) -> tuple[float, float]:
        """Where the picture has a patch most like that colour, as fractions of its size."""
        from scipy.ndimage import uniform_filter

        offsets = np.sqrt(np.square(self.shown.rgb.T - color).sum(axis=1), dtype=np.float32)
        distances = np.where(self.included, offsets[self._color_of_pixel], 500)
        # Adding the local mean favours the middle of a patch over a lone pixel or the border.
        costs = distances + uniform_filter(distances, 21, mode="constant", cval=200)
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        return float(column + 0.5) / costs.shape[1], float(row + 0.5) / costs.shape[0]

    def plain(self, title: str, sentence: str, centers: Array | None = None, **more: Any) -> Frame:
        """The picture and the cloud in their own colours, with any centres marked on both."""
        centers = np.empty((0, 3)) if centers is None else centers
        if "spots" not in more:
            more["spots"] = [self.locate(center) for center in centers]
        return Frame(
            title,
            sentence,
            self.original,
            to_bytes(self.cells.values.T),
            "The picture",
            centers,
            **more,
        )
