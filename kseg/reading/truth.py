"""Reading ground truth: a Berkeley .mat file, or a PNG of labels or flat colours."""

import io
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags

from kseg.picture.table import LEFT_OUT
from kseg.reading.decoding import Source, header_of, opened
from kseg.reading.orientation import upright
from kseg.reading.photos import PhotoFile
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

MAX_SEGMENTS = 10_000
_MOST_CLUSTERS = 64
MAX_MATLAB_BYTES = 1_000_000  # It is compressed, and its header does not give the full size.


def load_truth(source: Source) -> list[Array]:
    """One H x W map of segment numbers for each person. Transparent pixels are -1."""
    with opened(source) as file:
        return _from_matlab(file) if file.read(6) == b"MATLAB" else [flat_png(file).labels]


def _from_matlab(file: IO[bytes]) -> list[Array]:
    from scipy.io import loadmat

    if file.seek(0, io.SEEK_END) > MAX_MATLAB_BYTES:
        raise PictureError(
            "The .mat file is past the limit of 1 MB. Use a PNG for a large picture."
        )
    try:
        people = loadmat(file, variable_names=["groundTruth"])["groundTruth"].ravel()
        maps = [np.asarray(person["Segmentation"][0, 0]) for person in people]
    except Exception:  # SciPy raises many kinds of error for a damaged file.
        maps = []
    if not maps or any(
        one.ndim != 2 or not one.size or one.dtype.kind not in "uif" for one in maps
    ):
        raise PictureError("The .mat file is damaged, or has no Berkeley groundTruth in it.")
    return [_numbered(one) for one in maps]


class FlatPng(NamedTuple):
    """A PNG's distinct values, and which of them each pixel has."""

    labels: Array  # H x W int16; -1 where transparent
    sizes: Array
    colors: Array  # n x 3
    numbers: Array  # each value's palette index or grey level; -1 for a plain colour


def flat_png(file: IO[bytes]) -> FlatPng:
    with header_of(file) as header:
        if not isinstance(header, PhotoFile) or header.image.format != "PNG":
            raise PictureError(
                "Ground truth must be a PNG or a .mat file: other formats can blur labels."
            )
        values, is_scored = _png_values(header)
        shown, is_numbered = np.asarray(header.image.convert("RGB")), header.image.mode[:3] != "RGB"
        tag = header.tags().get(ExifTags.Base.Orientation)
    if not is_scored.any():
        raise PictureError("The ground truth is fully transparent: it has no pixel to score.")
    labels = np.full(values.shape, LEFT_OUT, np.int16)
    labels[is_scored] = _numbered(values[is_scored])
    sizes, somewhere = np.bincount(labels[is_scored]), np.zeros(labels.max() + 2, np.intp)
    somewhere[labels.ravel()] = np.arange(labels.size, dtype=np.int32)
    colors = shown.reshape(-1, 3)[somewhere[:-1]].astype(int)
    numbers = np.where(np.ptp(colors, axis=1) == 0, colors[:, 0], -1)
    if is_numbered and values.dtype != "<u4":
        numbers = values.ravel()[somewhere[:-1]].astype(int)
    return FlatPng(upright(labels, tag), sizes, colors, numbers)


def _png_values(header: PhotoFile) -> tuple[Array, Array]:
    """Labels are numbers, not colours to look at: no profile or scaling applies to them."""
    image = header.image
    if header.has_data:
        channels, alpha = header.sixteen_bits()
        values = channels @ (1 << 16 * np.arange(channels.shape[2], dtype=np.int64))
        return values, np.ones(values.shape, bool) if alpha is None else alpha > 0
    colors = np.asarray(image.convert("RGBA"))
    values = np.asarray(image) if len(image.getbands()) == 1 else colors.view("<u4")[..., 0]
    is_scored = colors[..., 3] > 0
    # In kseg's label maps 255 is left out. Their palette is white past the clusters' colours.
    if set((image.getpalette() or [])[3 * _MOST_CLUSTERS :]) == {255}:
        is_scored &= values != 255
    return values, is_scored


def _numbered(values: Array) -> Array:
    segments = np.unique(values)
    if len(segments) > MAX_SEGMENTS:
        raise PictureError(
            f"The ground truth has {len(segments):,} different values, past the limit of "
            f"{MAX_SEGMENTS:,}. Each segment must be one flat colour."
        )
    return np.searchsorted(segments, values).astype(np.int16)
