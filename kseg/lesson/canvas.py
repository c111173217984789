"""What a frame holds, and the picture and colour cloud on which frames are drawn."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from kseg.cluster.points import Points
from kseg.color.spaces import to_bytes
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.picture.selection import Crop, restricted
from kseg.picture.table import ColorTable, color_codes, count_colors
from kseg.reading.plane import Axis
from kseg.support.arrays import Array

SIDE = 560
LARGEST_K = 8
_SHADES = 48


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
    other_cells: Points | None = None  # of colours, where the canvas is a plane
    ellipsoids: Array | None = None  # k x 3 x 3, from `mixture.ellipsoid_axes`
    # For a plane, what lies under its points. None is a picture beside its cube.
    ground: Literal["bare", "cells", "shared cells", "shading", "heat"] | None = None


class Words(NamedTuple):
    """What a lesson calls the things that it clusters, where they lie, and the unit of distance."""

    point: str
    place: str
    units: str


def rgb_text(color: Array) -> str:
    """A colour as in "(24, 64, 186)", or a place as in "(24, 64)"."""
    return f"({', '.join(map(str, to_bytes(color)))})"


def share_text(share: float) -> str:
    """A fraction as a percentage, in which a tiny share does not read as none."""
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


class Canvas:
    """A reduced picture and its colour cloud, ready to be painted for each frame.

    `table` is the whole picture's and gives the lesson's numbers. The rest is only for drawing.
    """

    dimensions: ClassVar[int] = 3
    words: ClassVar[Words] = Words("pixel", "colour", "levels")
    axes: tuple[Axis, ...] = ()  # of a plane
    notes: tuple[str, ...] = ()  # on how its points were read

    def __init__(self, picture: Picture, table: ColorTable, crop: Crop) -> None:
        self.table = table
        self._show(restricted(picture.reduced(SIDE), table, crop), table.cloud().for_display)

    def _show(self, picture: Picture, drawn: Points) -> None:
        self.picture, self.cells = picture, drawn
        self.included = True if self.picture.visible is None else self.picture.visible
        pixels, cells = self.picture.pixels, to_bytes(self.cells.values.T)
        colors = np.vstack([pixels.reshape(-1, 3), cells])
        self.shown = count_colors(colors[None])  # the colours of the picture and of the cloud
        entries = np.searchsorted(self.shown.codes, color_codes(colors, np.uint32))
        self.color_of_pixel = entries[: pixels.size // 3].reshape(pixels.shape[:2])
        self.color_of_cell = entries[pixels.size // 3 :]
        self.original = render.for_screen(render.original(self.picture))

    @property
    def is_plane(self) -> bool:
        """Whether it shows points in a plane, and no picture or cube."""
        return self.dimensions == 2

    def color_at(self, at: tuple[float, float]) -> tuple[int, ...]:
        """At those fractions of the width and height."""
        return self.picture.color_at(*at)

    def text(self, color: Array) -> str:
        """Its coordinates."""
        return rgb_text(color[: self.dimensions])

    def error(self, rmse: float) -> float:
        """The error as the lesson gives it. In a plane that is a distance."""
        return rmse * 3**0.5 if self.is_plane else rmse

    def inks(self, centers: Array) -> Array:
        """The colours in which clusters with those centres are drawn."""
        return centers

    def counts(self, at: tuple[float, float]) -> bool:
        """Whether the pixel at those fractions of the width and height is included."""
        height, width = self.picture.pixels.shape[:2]
        visible = self.picture.visible
        return visible is None or bool(visible[int(at[1] * height), int(at[0] * width)])

    def draw(self, indices: Array, palette: Array) -> tuple[bytes, Array]:
        """The picture's file and the cloud's n x 3 colours, repainted.

        Colour i of `shown` is painted in `palette[indices[i]]`.
        """
        labels = np.where(self.included, indices[self.color_of_pixel], -1)
        image = render.for_screen(render.painted(labels, palette))
        return image, to_bytes(palette)[indices[self.color_of_cell]]

    def draw_heat(self, heights: Array) -> tuple[bytes, Array]:
        """As `draw`, from a height of 0 to 1 for each colour of `shown`."""
        # The square root keeps the lower peaks visible beside the first.
        shades = np.rint(np.sqrt(heights.clip(0, 1)) * (_SHADES - 1)).astype(np.int16)
        return self.draw(shades, render.heat_colors(np.linspace(0, 1, _SHADES)))

    def locate(self, color: Array) -> tuple[float, float]:
        """Where the picture has a patch most like that colour, as fractions of its size."""
        from scipy.ndimage import uniform_filter

        offsets = np.sqrt(np.square(self.shown.rgb.T - color).sum(axis=1), dtype=np.float32)
        distances = np.where(self.included, offsets[self.color_of_pixel], 500)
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
