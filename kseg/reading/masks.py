"""The one reader of masks and ground truth: a file of flat colours or numbers becomes a map."""

from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags

from kseg.picture.table import LEFT_OUT
from kseg.reading.decoding import Source, header_of, opened
from kseg.reading.orientation import upright
from kseg.reading.photos import PhotoFile
from kseg.reading.soft_edges import LEAST_CONTRAST, hardened
from kseg.reading.tiff import TiffFile
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

MAX_SEGMENTS = 10_000
_MOST_CLUSTERS = 64


class Mask(NamedTuple):
    """A mask's n distinct values, and which of them each pixel has."""

    labels: Array  # H x W int16; -1 where transparent
    colors: Array  # n x 3 levels, as the values are shown
    numbers: Array  # n grey levels or palette indices; -1 for a plain colour
    has_palette: bool = False
    was_soft: bool = False  # Its colours are then right only to within a few levels.

    @property
    def sizes(self) -> Array:
        """How many pixels have each value."""
        return np.bincount(self.labels.ravel() + 1, minlength=len(self.colors) + 1)[1:]


def load_mask(source: Source) -> Mask:
    """Read a picture of flat colours or numbers. Soft edges and JPEG's blur are made hard."""
    with opened(source) as file:
        return read_mask(file)


def _stored(header: PhotoFile | TiffFile) -> tuple[Array, Array | None, Array | None]:
    """H x W x bands values, any alpha, and any palette. No profile or scaling applies to labels."""
    if isinstance(header, TiffFile):
        return header.first_plane()
    image, palette = header.image, None
    if header.has_data:
        values, alpha = header.sixteen_bits()
    else:
        alpha = np.asarray(image.convert("RGBA"))[..., 3] if image.has_transparency_data else None
        mode = image.mode if image.mode in ("1", "L", "P") else "RGB"
        values = np.atleast_3d(np.asarray(image.convert(mode)))
        if mode == "P":
            palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
    tag = header.tags().get(ExifTags.Base.Orientation)
    return upright(values, tag), None if alpha is None else upright(alpha, tag), palette


def read_mask(file: IO[bytes]) -> Mask:
    """`load_mask`, for a file that is open."""
    with header_of(file) as header:
        values, alpha, palette = _stored(header)
        is_jpeg = isinstance(header, PhotoFile) and header.image.format == "JPEG"
    if is_jpeg and 0 < np.ptp(values) < LEAST_CONTRAST:
        raise PictureError("JPEG blurs numbers that are this close. Save the mask as PNG or TIFF.")
    if values.dtype == bool:
        values = values.astype(np.uint8)
        palette = np.array([[0] * 3, [255] * 3], np.uint8) if palette is None else palette
    if values.shape[2] not in (1, 3):
        raise PictureError(f"A mask has one band or three colours, not {values.shape[2]} bands.")
    is_painted = np.ones(values.shape[:2], bool) if alpha is None else alpha > alpha.max() / 2
    if values.dtype.kind == "f":
        is_painted &= np.isfinite(values).all(axis=2)
        if (values[is_painted] % 1).any():
            raise PictureError(
                "It holds fractions, where a mask has a whole number for each class."
            )
    if palette is not None:
        # In kseg's label maps 255 is left out. Their palette is white past the clusters' colours.
        if len(palette) == 256 and (palette[_MOST_CLUSTERS:] == 255).all():
            is_painted &= values[..., 0] != 255
        palette = np.pad(palette, ((0, max(0, int(values.max()) + 1 - len(palette))), (0, 0)))
    if not is_painted.any():
        raise PictureError("The mask is fully transparent: it marks no pixel.")
    if values.dtype == np.uint8:
        shown = values if palette is None else palette[values[..., 0]]
        if hard := hardened(np.broadcast_to(shown, (*shown.shape[:2], 3)), is_painted):
            labels, colors = hard
            greys = np.where(np.ptp(colors, axis=1) <= 8, np.median(colors, axis=1), -1)
            return Mask(labels, colors, greys.astype(int), was_soft=True)
    labels, distinct = numbered(values, is_painted)
    numbers = np.where(np.ptp(distinct, axis=1) == 0, distinct[:, 0], -1)
    if palette is not None:
        return Mask(labels, palette[numbers].astype(int), numbers, has_palette=True)
    shades = distinct // 257 if values.dtype == np.uint16 and distinct.max() > 255 else distinct
    return Mask(labels, np.broadcast_to(shades.clip(0, 255), (len(shades), 3)), numbers)


def numbered(values: Array, is_painted: Array | None) -> tuple[Array, Array]:
    """H x W x bands as H x W numbers from 0, and the n x bands values that those stand for."""
    import pandas as pd

    rows = values.reshape(-1, values.shape[2]) if is_painted is None else values[is_painted]
    codes = rows[:, 0].astype(np.int64)
    for band in range(1, values.shape[2]):
        codes += rows[:, band].astype(np.int64) << 16 * band
    numbers, distinct = pd.factorize(codes, sort=True)  # by hashing, where NumPy would sort
    if len(distinct) > MAX_SEGMENTS:
        raise PictureError(
            f"It has {len(distinct):,} different values, past the limit of {MAX_SEGMENTS:,}. "
            "Each segment must be one flat colour."
        )
    labels = np.full(values.shape[:2], LEFT_OUT, np.int16)
    if is_painted is None:
        labels[:] = numbers.reshape(labels.shape)
    else:
        labels[is_painted] = numbers
    if values.shape[2] == 1:
        return labels, distinct[:, None]
    return labels, (distinct[:, None] >> [0, 16, 32]) & 0xFFFF
