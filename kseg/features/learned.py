"""A picture's learned features: a grid of patches, and their values at any place."""

import hashlib
from collections.abc import Callable
from contextvars import ContextVar

import numpy as np
from PIL import Image

from kseg.cluster.points import squared_distances
from kseg.color.spaces import to_lab
from kseg.features import dinov2
from kseg.support.arrays import Array, without_blas_threads
from kseg.support.memory import ByteCache, Key

PATCHES = 640
_COLOR_REACH = 6  # in Lab
# Keyed by the network's input, so each picture is run once, however it comes to be asked for.
RECENT = ByteCache(48_000_000)
# A caller with more pictures than that holds can give a larger cache's `get`.
keeper: ContextVar[Callable[[Key, Callable[[], Array]], Array]] = ContextVar("keeper")


def grid_of(height: int, width: int, count: int) -> tuple[int, int]:
    """Rows and columns, about `count` in all, of patches that are as square as can be."""
    rows = int(np.clip(round((count * height / width) ** 0.5), 2, count // 2))
    return rows, count // rows


def network_input(pixels: Array, count: int = PATCHES) -> Array:
    rows, columns = grid_of(len(pixels), pixels.shape[1], count)
    size = columns * dinov2.PATCH, rows * dinov2.PATCH
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))


def patch_features(pixels: Array, count: int = PATCHES) -> Array:
    """Kept layers x rows x columns x 384 float16, for a picture at working size."""
    seen = network_input(pixels, count)
    key = hashlib.sha256(seen.tobytes()).digest(), seen.shape
    return keeper.get(RECENT.get)(key, lambda: dinov2.forward(seen).astype(np.float16))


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


@without_blas_threads()
def on_superpixels(
    grids: Array, pixels: Array, x: Array, y: Array, lab: Array, reach: float
) -> Array:
    """Layers x n x 384 unit vectors for pieces at x and y whose colours are the n x 3 `lab`.

    A piece takes after the patches within about `reach` that have its colour. So one at the edge
    of a thing gets that thing's features, not a blend with whatever lies behind it.
    """
    _, rows, columns, _ = grids.shape
    patches = np.asarray(Image.fromarray(pixels).resize((columns, rows), Image.Resampling.BOX))
    places = np.indices((rows, columns)).reshape(2, -1) + 0.5

    def apart(own: Array, theirs: Array) -> Array:
        return squared_distances(own, np.vstack([theirs, np.ones(rows * columns)], dtype="f4"))

    remoteness = apart(np.column_stack([y * rows, x * columns]), places) / (2 * reach**2)
    remoteness += np.sqrt(apart(lab, to_lab(patches.reshape(-1, 3).T))) / _COLOR_REACH
    shares = np.exp(np.maximum(remoteness.min(axis=1, keepdims=True) - remoteness, -40))
    features = shares @ grids.reshape(len(grids), rows * columns, -1).astype(np.float32)
    return features / np.linalg.norm(features, axis=2, keepdims=True)
