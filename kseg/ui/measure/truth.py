"""Measured shares against those in true masks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from kseg.measuring.items import Item
from kseg.picture.picture import Picture, resample, subsample
from kseg.picture.selection import Crop, window
from kseg.reading.decoding import load, pixel_count
from kseg.reading.masks import Mask, load_mask
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.memory import room_for
from kseg.ui import cache

_MAP_SIDE, _FINGERPRINT_SIDE = 96, 48


class ShareError(NamedTuple):
    """How close measured shares are to the true ones."""

    error: float  # mean absolute, in percentage points
    bias: float
    concordance: float | None  # Lin's; None if nothing varies

    @classmethod
    def of(cls, measured: Array, true: Array) -> "ShareError":
        bias = float(np.mean(measured - true))
        spread = measured.var() + true.var() + bias**2
        together = np.mean((measured - measured.mean()) * (true - true.mean()))
        concordance = float(2 * together / spread) if len(true) > 2 and spread else None
        return cls(float(np.abs(measured - true).mean()), bias, concordance)


class TrueMask(NamedTuple):
    """A mask, small enough to keep."""

    reduced: Mask
    sizes: Array  # each value's pixels inside the crop, at full size
    size: tuple[int, int]


@cache.STORE.cached
def _read(item: Item, crop: Crop) -> TrueMask:
    with room_for(pixel_count(item.file)):
        mask = load_mask(item.file)
    inside = mask._replace(labels=mask.labels[window(Picture(mask.labels), crop)])
    reduced = mask._replace(labels=subsample(mask.labels, _MAP_SIDE))
    return TrueMask(reduced, inside.sizes, (mask.labels.shape[1], len(mask.labels)))


def true_mask(item: Item, picture_size: tuple[int, int], crop: Crop) -> TrueMask:
    """It may be a resized copy, since shares do not change, but must have the picture's shape."""
    mask = _read(item, crop)
    (width, height), (picture_width, picture_height) = mask.size, picture_size
    if not math.isclose(width / height, picture_width / picture_height, rel_tol=0.01):
        raise PictureError(
            f"It has another shape than its picture: {width} x {height} pixels for "
            f"{picture_width} x {picture_height}."
        )
    return mask


def likely_classes(maps: Sequence[tuple[Array, Array]], keys: int, classes: int) -> list[int]:
    """For each key, the class most typical of it in pairs of true and found maps; -1 for none."""
    table = np.zeros((keys + 1, classes + 1))
    for true, found in maps:
        np.add.at(table, (resample(true, *found.shape), found), 1)
    # Against each class's size too, so that a rare class that is often missed is still matched.
    best = (table / np.maximum(table.sum(axis=0), 1) * np.sqrt(table))[:-1].argmax(axis=1)
    return [-1 if index == classes else int(index) for index in best]


def true_shares(sizes: Array, classes: Array, count: int) -> Array | None:
    """From each value's pixels and class, each class's percentage. None if all is background."""
    totals = np.bincount(classes + 1, sizes, count + 1)[1:]
    return 100 * totals / totals.sum() if totals.any() else None


def _fingerprint(pixels: Array) -> Array:
    small = Image.fromarray(pixels).resize((_FINGERPRINT_SIDE,) * 2, Image.Resampling.BOX)
    return np.asarray(small, np.float32)


@cache.STORE.cached
def _fingerprints(owner: str, model: TaughtModel) -> list[Array]:
    return [_fingerprint(load(example.picture).pixels) for example in model.packed]


def was_taught_on(owner: str, model: TaughtModel, pixels: Array) -> bool:
    """By content, since names change. A resized or recompressed copy counts as the same."""
    examples = _fingerprints(owner, model)
    seen = _fingerprint(pixels)
    tolerance = 0.5 + 0.06 * seen.std(axis=(0, 1)).mean()
    return any(np.sqrt(np.square(seen - example).mean()) < tolerance for example in examples)
