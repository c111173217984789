"""Whatever a caller may pass as a picture: an array, a Pillow image, a file, or a picture."""

import io
import os
from collections.abc import Iterable

import numpy as np
from PIL import ExifTags, Image

from kseg.picture.picture import Picture, from_array
from kseg.reading.decoding import Source, load
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

PictureLike = Picture | Array | Image.Image | Source

_PATHS_AND_BYTES = str, os.PathLike, bytes, bytearray, memoryview
_MOST_TABLE_COLUMNS = 64


def as_picture(source: PictureLike) -> Picture:
    """The source as a picture. It is never changed."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, Image.Image):
        return load(_as_file(source))
    if hasattr(source, "columns") or (isinstance(source, np.ndarray) and _is_table(source)):
        raise PictureError(
            f"This looks like a table of {' x '.join(map(str, np.shape(source)))}, not a picture. "  # type: ignore[arg-type]
            "To cluster its rows, use kseg.Clusterer. If it is a picture, pass it as H x W x 1."
        )
    if isinstance(source, np.ndarray):
        return from_array(source)
    if not (isinstance(source, _PATHS_AND_BYTES) or hasattr(source, "read")):
        kind = type(source).__name__
        raise PictureError(f"Expected an array of numbers, a path or a Pillow image, not {kind}.")
    return load(source)


def as_sequence(sources: Iterable[PictureLike] | PictureLike) -> Iterable[PictureLike]:
    """Many pictures, from one or many."""
    is_array = isinstance(sources, np.ndarray) and sources.ndim < 4
    is_file = isinstance(sources, _PATHS_AND_BYTES) or hasattr(sources, "read")
    return [sources] if is_array or is_file or not isinstance(sources, Iterable) else sources  # type: ignore[list-item, return-value]


def _as_file(image: Image.Image) -> bytes:
    """The image as a file, so that its profile, rotation and transparency are read as usual."""
    kind = "PNG" if image.has_transparency_data and image.mode != "RGBA" else "TIFF"
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    try:
        image.copy().save(
            file := io.BytesIO(), kind, exif=exif, compression="raw", compress_level=0
        )
    except OSError as problem:
        raise PictureError(f"The image cannot be read: {problem}.") from None
    return file.getvalue()


def _is_table(array: Array) -> bool:
    """Whether an array is long and narrow. Bytes are often pixels, so those must be narrower."""
    widest = 4 if array.dtype in (bool, np.uint8, np.uint16) else _MOST_TABLE_COLUMNS
    return array.ndim == 2 and 0 < array.shape[1] <= min(widest, len(array) / 8)
