"""A picture's learned features: a grid of patches, and their values at any place."""

import hashlib

import numpy as np
from PIL import Image

from kseg.features import network
from kseg.support.arrays import Array
from kseg.support.memory import ByteCache

PATCHES = 640
# Keyed by the network's input, so each picture is run once, however it comes to be asked for.
RECENT = ByteCache(48_000_000)


def grid_of(height: int, width: int, count: int) -> tuple[int, int]:
    """Rows and columns, about `count` in all, of patches that are as square as can be."""
    rows = int(np.clip(round((count * height / width) ** 0.5), 2, count // 2))
    return rows, count // rows


def patch_features(pixels: Array, count: int = PATCHES) -> Array:
    """Kept layers x rows x columns x 384 float16, for a picture at working size."""
    rows, columns = grid_of(len(pixels), pixels.shape[1], count)
    size = columns * network.PATCH, rows * network.PATCH
    seen = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    key = hashlib.sha256(seen.tobytes()).digest(), size
    return RECENT.get(key, lambda: network.forward(seen).astype(np.float16))


def at_places(grid: Array, x: Array, y: Array) -> Array:
    """n x c float32: a rows x columns x c grid, read at fractions of its width and height."""
    from scipy.sparse import coo_array

    def neighbours(fraction: Array, length: int) -> tuple[Array, Array]:
        place = np.clip(fraction * length - 0.5, 0, length - 1)
        first = np.minimum(place.astype(np.intp), length - 2)
        return np.array([first, first + 1]), np.array([first + 1 - place, place - first], "f4")

    height, width, depth = grid.shape
    (rows, down), (columns, across) = neighbours(y, height), neighbours(x, width)
    patches, shares = (rows[:, None] * width + columns).ravel(), (down[:, None] * across).ravel()
    blend = coo_array((shares, (np.tile(np.arange(len(x)), 4), patches)), (len(x), height * width))
    return blend.tocsr() @ grid.reshape(-1, depth).astype(np.float32)
