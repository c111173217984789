"""Reading ground truth: a Berkeley .mat file, or a PNG of labels or flat colours."""

import io
from typing import IO

import numpy as np

from kseg.picture.table import LEFT_OUT
from kseg.reading.decoding import Source, open_image, opened
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

MAX_SEGMENTS = 10_000
MAX_MATLAB_BYTES = 1_000_000  # It is compressed, and its header does not give the full size.


def load_truth(source: Source) -> list[Array]:
    """One H x W map of segment numbers for each person. Transparent pixels are -1."""
    with opened(source) as file:
        return _from_matlab(file) if file.read(6) == b"MATLAB" else [_from_png(file)]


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


def _from_png(file: IO[bytes]) -> Array:
    with open_image(file) as image:
        if image.format != "PNG":
            raise PictureError(
                "Ground truth must be a PNG or a .mat file: other formats can blur labels."
            )
        # Labels are numbers, not colours to look at: no profile or scaling applies to them.
        is_indexed = len(image.getbands()) == 1
        values = (
            np.asarray(image)
            if is_indexed
            else np.asarray(image.convert("RGBA")).view("<u4")[..., 0]
        )
        labels = _numbered(values)
        if image.has_transparency_data:
            labels[np.asarray(image.convert("RGBA").getchannel("A")) == 0] = LEFT_OUT
    return labels


def _numbered(values: Array) -> Array:
    segments = np.unique(values)
    if len(segments) > MAX_SEGMENTS:
        raise PictureError(
            f"The ground truth has {len(segments):,} different values, past the limit of "
            f"{MAX_SEGMENTS:,}. Each segment must be one flat colour."
        )
    return np.searchsorted(segments, values).astype(np.int16)
