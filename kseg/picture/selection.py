"""Which pixels count: those that are visible, inside the crop, and not background."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kseg.color.spaces import to_working
from kseg.picture.picture import Picture, rim_of
from kseg.picture.table import LEFT_OUT, ColorTable, count_colors, rows_per_span
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import PictureError

Crop = tuple[float, float, float, float] | None


def window(picture: Picture, crop: Crop) -> tuple[slice, slice]:
    """The rows and columns inside the crop: always at least one of each."""

    def between(low: float, high: float, length: int) -> slice:
        start = min(round(low * length), length - 1)
        return slice(start, max(round(high * length), start + 1))

    left, top, right, bottom = crop or (0, 0, 1, 1)
    height, width = picture.pixels.shape[:2]
    return between(top, bottom, height), between(left, right, width)


def cropped(picture: Picture, crop: Crop) -> Picture:
    """A view of the part inside the crop."""
    if crop is None:
        return picture
    inside = window(picture, crop)
    return Picture(
        picture.pixels[inside], None if picture.visible is None else picture.visible[inside]
    )


def uncropped(labels: Array, picture: Picture, crop: Crop) -> Array:
    """Labels of the part inside the crop, at the picture's size, with the rest left out."""
    if crop is None:
        return labels
    whole = np.full(picture.pixels.shape[:2], LEFT_OUT, np.int16)
    whole[window(picture, crop)] = labels
    return whole


def cropped_table(picture: Picture, crop: Crop) -> ColorTable:
    """The colour table of the visible pixels inside the crop."""
    if crop is None:
        return picture.table
    part = cropped(picture, crop)
    return count_colors(part.pixels, part.visible)


def without_color(table: ColorTable, color: Sequence[float], reach: float) -> ColorTable:
    """The table without the colours within `reach` of an sRGB colour.

    Reach is a distance in Lab with lightness halved, so a shadow on paper stays paper.
    """
    if not len(table):
        return table
    background = to_working(np.array(color)[:, None], "lab", 0.5)

    def is_beyond_reach(part: slice) -> Array:
        offset = to_working(table.rgb[:, part], "lab", 0.5) - background
        return np.square(offset).sum(axis=0) > (2.55 * reach) ** 2 + 1e-6

    return table.subset(np.concatenate(map_spans(is_beyond_reach, len(table), 1 << 13)))


def border_color(picture: Picture) -> tuple[float, ...]:
    """The median sRGB levels along the picture's four edges: a first guess at its background."""
    pixels = picture.pixels
    return tuple(np.median(rim_of(pixels), axis=0).round())


def nothing_left() -> PictureError:
    """The error for a selection that leaves no pixel."""
    return PictureError("No pixel is left to measure: the crop and the background take them all.")


def leave_out(labels: Array, picture: Picture, crop: Crop) -> None:
    """In place, set the labels outside the crop or not visible to LEFT_OUT."""
    rows, columns = window(picture, crop)
    labels[: rows.start] = labels[rows.stop :] = LEFT_OUT
    labels[:, : columns.start] = labels[:, columns.stop :] = LEFT_OUT
    if (visible := picture.visible) is not None:
        map_spans(
            lambda part: np.putmask(labels[part], ~visible[part], LEFT_OUT),
            len(labels),
            rows_per_span(labels),
        )


def restricted(picture: Picture, table: ColorTable, crop: Crop) -> Picture:
    """The picture with every pixel that does not count made transparent."""
    if not len(table):
        raise nothing_left()
    labels = table.paint(picture.pixels, np.zeros(len(table), np.int8))
    leave_out(labels, picture, crop)
    return replace(picture, visible=None if labels.min() >= 0 else labels >= 0)
