"""A picture made ready for models: which pixels count, and the weighted points for them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

from kseg.cluster.cells import Cloud
from kseg.color.spaces import from_working
from kseg.features.fringes import unblended_colors
from kseg.features.principal_axes import Axes
from kseg.features.superpixels import SuperpixelTable, pool_superpixels, superpixel_table
from kseg.picture.picture import Picture
from kseg.picture.selection import cropped, cropped_table, restricted, without_color
from kseg.picture.table import ColorTable, pool
from kseg.segmentation.settings import Settings
from kseg.shapes.background import without_plain_background
from kseg.support.arrays import Array

Table = ColorTable | SuperpixelTable


class Scene:
    """A picture with the table of its colours or superpixels.

    Making the table is the slow step. It holds for all settings that agree `through` Stage.SCENE.
    One that is known not to be empty may be put off, as some models never ask for it.
    """

    def __init__(self, picture: Picture, table: Table | Callable[[], Table]) -> None:
        self.picture = picture  # perhaps a reduced copy
        self._table = table

    @property
    def table(self) -> Table:
        """Always of the whole picture's included pixels."""
        table = self._table
        if callable(table):
            table = self._table = table()
        return table

    @property
    def is_empty(self) -> bool:
        """Whether no pixel counts."""
        return not callable(self._table) and not len(self._table)

    def reduced(self, side: int) -> "Scene":
        """With a picture of at most `side` a side. Only labels shrink, not the fit or scores."""
        table = self.table.reduced(side) if isinstance(self.table, SuperpixelTable) else self.table
        return Scene(self.picture.reduced(side), table)

    def for_k(self, k: int | str) -> "Scene":
        """For things, with as many regions as k clusters need. It is quick."""
        table = self.table
        return Scene(self.picture, table.for_k(k)) if isinstance(table, SuperpixelTable) else self


def prepare(picture: Picture, settings: Settings) -> Scene:
    """Leave out what does not count, and count the colours or describe the superpixels."""
    shown = picture
    if settings.background == "auto":
        shown = without_plain_background(picture, settings.crop)
    if settings.features == "color":
        visible = cropped(shown, settings.crop).visible
        has_pixels = visible is None or visible.any()
        if has_pixels and settings.k != "auto" and not isinstance(settings.background, tuple):
            return Scene(shown, partial(_included_colors, shown, settings))
        table = _included_colors(shown, settings)
        if settings.k == "auto" and len(table):
            counted = restricted(shown, table, settings.crop) if settings.background else shown
            pure = unblended_colors(cropped(counted, settings.crop))
            table = ColorTable(table.codes, table.counts, pure)
        return Scene(shown, table)
    if isinstance(settings.background, tuple):
        shown = restricted(shown, _included_colors(shown, settings), settings.crop)
    parts = superpixel_table(picture, shown.visible, settings.crop, settings.features == "things")
    return Scene(shown, parts).for_k(settings.k)


def _included_colors(picture: Picture, settings: Settings) -> ColorTable:
    table = cropped_table(picture, settings.crop)
    if isinstance(settings.background, tuple):
        return without_color(table, settings.background, settings.reach)
    return table


def included(picture: Picture, settings: Settings) -> Picture:
    """The picture with every pixel that does not count made transparent."""
    if settings.background is None and settings.crop is None:
        return picture
    scene = prepare(picture, settings.but(features="color", k=1))
    return restricted(scene.picture, cast(ColorTable, scene.table), settings.crop)


def pooled(tables: Iterable[Table], settings: Settings) -> Table:
    """One table for many pictures, in memory that does not grow with their number."""
    if settings.features == "color":
        return pool(cast(Iterable[ColorTable], tables))
    return pool_superpixels(cast(Iterable[SuperpixelTable], tables), settings.k)


def cloud_of(table: Table, settings: Settings, axes: Axes | None = None) -> Cloud:
    """The table's entries as points. Things lie along the table's own axes, unless given some."""
    if isinstance(table, ColorTable):
        return table.cloud(settings.space, settings.lightness)
    if settings.features == "place":
        return table.place_cloud(settings.space, settings.lightness, settings.place)
    return table.things_cloud(axes)


def in_cube(points: Array, settings: Settings) -> Array:
    """n x d working points as n x 3 levels: sRGB, or for things their three main directions."""
    space = "rgb" if settings.features == "things" else settings.space
    return from_working(points.T[:3], space, settings.lightness).T
