"""Lifting chosen things out of a picture, with soft edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from kseg.output.render import encode
from kseg.picture.picture import Picture, resample, rim_of, subsample
from kseg.reading.sources import PictureLike, as_picture
from kseg.shapes.pieces import find_pieces
from kseg.shapes.snapping import snapped
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.checks import Point, checked_points
from kseg.support.errors import PictureError

NOTHING_CHOSEN = "Nothing is chosen yet: click the thing to keep."
UNCHANGED = "That keeps the whole picture, so there is nothing to cut out."
_SIDE = 1024
_HOLE = 0.08  # of the kept area: a smaller hole is taken for a marking, and filled
_FEATHER = 1 / 1400  # of the longer side


@dataclass(frozen=True, eq=False)
class CutOut:
    """A picture, and what to keep of it."""

    picture: Picture
    kept: Array  # true on the chosen things; it may be smaller than the picture

    @property
    def problem(self) -> str | None:
        """Why there is no cut-out to offer, or None if there is one."""
        visible = self.picture.visible
        shown = np.ones_like(self.kept) if visible is None else resample(visible, *self.kept.shape)
        if not (self.kept & shown).any():
            return NOTHING_CHOSEN
        return UNCHANGED if self.kept[shown].mean() > 0.998 else None

    def image(self, trim: bool = False) -> Image.Image:
        """RGBA, at the picture's size or trimmed to the thing. What is hidden is blanked too."""
        if self.problem:
            raise PictureError(self.problem)
        pixels = shown_pixels(self.picture)
        small = shrunk(pixels, _SIDE)
        mask = snapped(resample(self.kept, *small.shape[:2]), small, pixels)
        alpha = Image.fromarray(mask * np.uint8(255))
        alpha = alpha.filter(ImageFilter.GaussianBlur(max(0.9, _FEATHER * max(mask.shape))))
        # The fade lies mostly inside the edge, so that no rim of the old background comes along.
        opacity = np.array(alpha.point(lambda level: max(0, round((level - 85) * 1.5))))
        if self.picture.visible is not None:
            opacity *= self.picture.visible
        if trim and (box := Image.fromarray(opacity).getbbox()):
            pixels, opacity = (part[box[1] : box[3], box[0] : box[2]] for part in (pixels, opacity))
        image = Image.new("RGB", opacity.shape[::-1])
        image.paste(Image.fromarray(pixels), mask=Image.fromarray(opacity > 0))
        image.putalpha(Image.fromarray(opacity))
        return image

    def png(self, trim: bool = False) -> bytes:
        """The file of `image`."""
        return encode(self.image(trim))


def _numbered(labels: Array) -> Array:
    return find_pieces(subsample(labels, _SIDE)).numbered()


def _piece_at(numbered: Array, click: Point) -> int:
    (x, y), (height, width) = click, numbered.shape
    return int(numbered[min(int(y * height), height - 1), min(int(x * width), width - 1)])


def cut_out(picture: PictureLike, labels: Array, clicks: Iterable[Point] | None = None) -> CutOut:
    """Lift a mask, or the connected piece under each click, out of the picture with a soft edge.

    `labels` is a boolean mask, as from `outline`, or with `clicks` the labels of a result or of
    `regions`, at any size. Clicks are (x, y), as fractions of the width and height.
    `.image()` is RGBA, `.png()` its file, and `.problem` why there is none.

    >>> kseg.cut_out("leaves/a.jpg", kseg.regions("leaves/a.jpg"), [(0.5, 0.5)]).image().mode
    'RGBA'
    """
    picture, labels = as_picture(picture), np.asarray(labels)
    if labels.ndim != 2 or not labels.size or (clicks is None and labels.dtype != bool):
        raise ValueError("give an H x W boolean mask, or labels with the clicks on them")
    if clicks is None:
        (rows, columns), (height, width) = labels.shape, picture.pixels.shape[:2]
        # Either may be the smaller, with its sides rounded.
        if abs(rows * width - columns * height) > max(rows + columns, height + width):
            raise ValueError(
                f"the mask is {columns} x {rows}, which is not the shape of this picture of "
                f"{width} x {height}"
            )
        return CutOut(picture, subsample(labels, _SIDE))
    numbered = _numbered(labels)
    is_kept = np.zeros(numbered.max() + 2, bool)
    is_kept[[_piece_at(numbered, click) for click in checked_points("clicks", clicks)]] = True
    is_kept[-1] = False  # the entry for pixels that are left out
    # Fill the small holes in what is kept. A gap that reaches the picture's edge is no hole.
    pieces = find_pieces(is_kept[numbered])
    is_hole = pieces.sizes < _HOLE * pieces.sizes[pieces.labels].sum()
    piece_of_pixel = pieces.painted(np.arange(len(is_hole)))
    is_hole[rim_of(piece_of_pixel)] = False
    kept = (pieces.labels | is_hole)[piece_of_pixel] & (numbered >= 0)
    return CutOut(picture, kept)
