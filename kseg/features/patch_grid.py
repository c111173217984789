"""Bilinear interpolation in a network's output, which has a value for each square patch."""

import numpy as np

from kseg.support.arrays import Array


def _neighbours(positions: Array, length: int) -> tuple[Array, Array]:
    """2 x n indices of the patches around each position, and their 2 x n float32 shares.

    Positions are in patches from the grid's edge. Beyond the outer centres, values stay flat.
    """
    positions = np.clip(positions - 0.5, 0, length - 1)
    first = np.minimum(positions.astype(np.intp), max(length - 2, 0))
    shares = np.array([first + 1 - positions, positions - first], np.float32)
    return np.array([first, np.minimum(first + 1, length - 1)]), shares


def at_places(grid: Array, x: Array, y: Array) -> Array:
    """n x c float32: a rows x columns x c grid, read at fractions of its width and height."""
    from scipy.sparse import coo_array

    height, width, depth = grid.shape
    (rows, down), (columns, across) = _neighbours(y * height, height), _neighbours(x * width, width)
    # A sparse n x patches matrix, with the shares of the four patches around each point.
    patches, shares = (rows[:, None] * width + columns).ravel(), (down[:, None] * across).ravel()
    blend = coo_array((shares, (np.tile(np.arange(len(x)), 4), patches)), (len(x), height * width))
    return blend.tocsr() @ grid.reshape(-1, depth).astype(np.float32)


def upsampling_matrix(pixels: int, patches: int) -> Array:
    """Pixels x patches float32: reads one axis of a grid at the centre of every pixel."""
    indices, shares = _neighbours((np.arange(pixels) + 0.5) * patches / pixels, patches)
    matrix = np.zeros((pixels, patches), np.float32)
    np.add.at(matrix, (np.arange(pixels), indices), shares)
    return matrix
