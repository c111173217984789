"""Ground truth: people's segmentations, from a Berkeley .mat file or a mask."""

import io
from typing import IO

import numpy as np

from kseg.reading.decoding import Source, opened
from kseg.reading.masks import numbered, read_mask
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

MAX_MATLAB_BYTES = 1_000_000  # It is compressed, and its header does not give the full size.


def load_truth(source: Source) -> list[Array]:
    """People's segmentations of a picture, from a Berkeley .mat file or a picture of labels.

    Gives one H x W map of segment numbers for each person. Transparent pixels are -1.

    >>> [segments.shape for segments in kseg.load_truth("painted/a_mask.png")]
    [(48, 80)]
    """
    with opened(source) as file:
        return _from_matlab(file) if file.read(6) == b"MATLAB" else [read_mask(file).labels]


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
    if not maps or any(m.ndim != 2 or not m.size or m.dtype.kind not in "uif" for m in maps):
        raise PictureError("The .mat file is damaged, or has no Berkeley groundTruth in it.")
    return [numbered(segments[..., None], None)[0] for segments in maps]
