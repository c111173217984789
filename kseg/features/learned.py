"""A picture's learned features: a grid of patches, and their means for superpixels."""

import hashlib
from collections.abc import Callable
from contextvars import ContextVar

import numpy as np
from PIL import Image

from kseg.cluster.points import squared_distances
from kseg.color.spaces import to_lab
from kseg.features import dinov2
from kseg.support.arrays import Array, without_blas_threads
from kseg.support.caching import ByteCache, Key

PATCHES = 640
_COLOR_REACH = 6  # the distance in Lab at which a patch's weight falls to 1/e
# Keyed by the network's input, so each picture is run once, however it comes to be asked for.
RECENT = ByteCache(48_000_000)
# A caller with more pictures than that holds can give a larger cache's `get`.
keeper: ContextVar[Callable[[Key, Callable[[], Array]], Array]] = ContextVar("keeper")


def grid_of(height: int, width: int, count: int) -> tuple[int, int]:
    """Rows and columns, about `count` in all, of patches that are as square as can be."""
    rows = int(np.clip(round((count * height / width) ** 0.5), 2, count // 2))
    return rows, count // rows


def network_input(pixels: Array, count: int = PATCHES) -> Array:
    """The pixels resized to a grid of about `count` whole patches."""
    rows, columns = grid_of(len(pixels), pixels.shape[1], count)
    size = columns * dinov2.PATCH, rows * dinov2.PATCH
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))


def patch_features(pixels: Array, count: int = PATCHES) -> Array:
    """Kept layers x rows x columns x 384 float16, for a picture at working size."""
    resized = network_input(pixels, count)
    key = hashlib.sha256(resized.tobytes()).digest(), resized.shape
    return keeper.get(RECENT.get)(key, lambda: dinov2.forward(resized).astype(np.float16))


@without_blas_threads()
def on_superpixels(
    grids: Array, pixels: Array, x: Array, y: Array, lab: Array, reach: float
) -> Array:
    """Layers x n x 384 unit vectors for superpixels at x and y with the n x 3 colours `lab`.

    Each is a mean of the patches within about `reach` patches, weighted towards those of its own
    colour. So a superpixel at the edge of a thing is not blended with what lies behind.
    """
    _, rows, columns, _ = grids.shape
    patches = np.asarray(Image.fromarray(pixels).resize((columns, rows), Image.Resampling.BOX))
    places = np.indices((rows, columns)).reshape(2, -1) + 0.5

    def squared_gaps(centers: Array, of_patches: Array) -> Array:
        return squared_distances(
            centers, np.vstack([of_patches, np.ones(rows * columns)], dtype="f4")
        )

    remoteness = squared_gaps(np.column_stack([y * rows, x * columns]), places) / (2 * reach**2)
    remoteness += np.sqrt(squared_gaps(lab, to_lab(patches.reshape(-1, 3).T))) / _COLOR_REACH
    shares = np.exp(np.maximum(remoteness.min(axis=1, keepdims=True) - remoteness, -40))
    features = shares @ grids.reshape(len(grids), rows * columns, -1).astype(np.float32)
    return features / np.linalg.norm(features, axis=2, keepdims=True)
