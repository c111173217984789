"""From hundreds of learned features to the few directions along which they are clustered."""

from typing import NamedTuple

import numpy as np

from kseg.cluster.points import main_directions
from kseg.support.arrays import Array, without_blas_threads

DIRECTIONS = 16
# The points' RMS distance from their mean. A photo's colours spread about as far, so radii, sigma
# and the tolerance keep their meaning, and the first three directions fill the cube.
_SPREAD = 100


class Axes(NamedTuple):
    """A projection of learned features onto their principal directions, scaled to levels."""

    directions: Array  # d x features
    offsets: Array  # d

    @without_blas_threads()
    def project(self, features: Array) -> Array:
        """Features x n as d x n levels. The first three are centred in the cube."""
        return self.directions @ features + self.offsets[:, None]


@without_blas_threads()
def axes_of(features: Array, weights: Array) -> Axes:
    """The principal axes of features x n weighted vectors, rounded as a model file keeps them."""
    directions, shares = main_directions(features, weights, DIRECTIONS), weights / weights.sum()
    along = directions @ features
    spread = np.sqrt(np.square(along - (along @ shares)[:, None]).sum(axis=0) @ shares)
    directions = (directions * (_SPREAD / max(spread, 1e-3))).round(4)
    middle = np.where(np.arange(DIRECTIONS) < 3, 127.5, 0)
    return Axes(directions, (middle - directions @ (features @ shares)).round(4))
