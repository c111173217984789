"""Subtractive clustering (Chiu, 1994), with distance measured in a kernel's feature space.

Radii and sigma are in units where a channel runs from 0 to 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kseg.cluster.points import Points
from kseg.support.arrays import Array

# Each takes squared distances, dot products and sigma. The linear one gives plain distance.
KERNELS: dict[str, Callable[[Array, Array, float], Array]] = {
    "gaussian": lambda squared, dot, sigma: np.exp(squared * (-0.5 / sigma**2)),
    "laplacian": lambda squared, dot, sigma: np.exp(np.sqrt(squared) / -sigma),
    "cauchy": lambda squared, dot, sigma: 1 / (1 + squared / sigma**2),
    "polynomial": lambda squared, dot, sigma: (1 + dot / sigma**2) ** 2,
    "linear": lambda squared, dot, sigma: dot,
}


def kernel_distances(a: Array, b: Array, kernel: str, sigma: float) -> Array:
    """D = K(a, a) - 2 K(a, b) + K(b, b) between d x m and d x n points in levels: m x n."""
    return _plain_and_kernel_distances(a, b, kernel, sigma)[1]


def _plain_and_kernel_distances(
    a: Array, b: Array, kernel: str, sigma: float
) -> tuple[Array, Array]:
    a, b, similarity = a / 255, b / 255, KERNELS[kernel]
    a_norm, b_norm = np.square(a).sum(axis=0)[:, None], np.square(b).sum(axis=0)
    dot = a.T @ b
    squared = a_norm + b_norm - 2 * dot
    same = squared < 1e-13
    squared[same] = 0
    self_similarity = similarity(0 * a_norm, a_norm, sigma) + similarity(0 * b_norm, b_norm, sigma)
    distances = (self_similarity - 2 * similarity(squared, dot, sigma)).astype(np.float32)
    distances[same] = 0
    return squared.astype(np.float32), distances


def influence(distances: Array, radius: float | Array) -> Array:
    """exp(-4 D / radius^2), kept clear of slow subnormal numbers."""
    exponent = distances * (-4 / np.square(radius)).astype(np.float32)
    return np.exp(exponent.clip(-60, np.inf, out=exponent), out=exponent)  # `maximum` is slower


class Picks(NamedTuple):
    """What each pair of radii picked: pairs x k."""

    indices: Array
    peaks: Array  # the potential at each pick; 0 where it had run out


class Landscape:
    """The candidates' pairwise distances, computed once for any number of radii."""

    def __init__(self, points: Points, kernel: str, sigma: float) -> None:
        self.points, self._kernel = points, (kernel, sigma)
        self._squared, self.distances = _plain_and_kernel_distances(
            points.values, points.values, kernel, sigma
        )
        self.shares = (points.weights / points.weights.sum()).astype(np.float32)

    @property
    def spread(self) -> float:
        """The points' RMS distance from their mean, in the kernel's feature space."""
        return float(np.sqrt(max(self.shares @ self.distances @ self.shares / 2, 0)))

    def potential(self, ra: float) -> Array:
        """How crowded each point's neighbourhood is, as a share of all the weight."""
        return influence(self.distances, ra) @ self.shares

    def flattened(self, potential: Array, pick: Array, rb: Array) -> Array:
        """Each row of `potential`, less its `pick`'s peak times that pick's influence within rb."""
        peak = np.maximum(potential[np.arange(len(pick)), pick], 0)
        taken = influence(self.distances.take(pick, axis=0), rb[:, None])
        return potential - peak[:, None] * taken

    def pick(self, k: int, ra: Array, rb: Array) -> Picks:
        """k starts for every pair ra[i], rb[i] at once."""
        radii, which = np.unique(ra, return_inverse=True)
        potential = np.array([self.potential(radius) for radius in radii])[which]
        pairs, nearest = np.arange(len(ra)), np.full_like(potential, np.inf)
        picks = Picks(np.empty((len(ra), k), np.intp), np.empty((len(ra), k)))
        for turn in range(k):
            pick = _first_highest(potential)
            peak = potential[pairs, pick]
            if (run_out := peak <= 0).any():
                pick[run_out] = _first_highest(nearest[run_out] * self.shares)
            picks.indices[:, turn], picks.peaks[:, turn] = pick, np.maximum(peak, 0)
            if turn + 1 < k:
                potential = self.flattened(potential, pick, rb)
                np.minimum(nearest, self._squared.take(pick, axis=0), out=nearest)
        return picks

    def heights_at(self, places: Array, ra: float, rb: float, k: int) -> Array:
        """k x m: the potential at any d x m places, as it stands before each of k picks."""
        distances = kernel_distances(self.points.values, places, *self._kernel)
        [indices], [peaks] = self.pick(k, np.array([ra]), np.array([rb]))
        taken = peaks[:-1, None] * influence(distances[indices[:-1]], rb)
        return np.cumsum([self.shares @ influence(distances, ra), *-taken], axis=0)

    def starts(self, picks: Picks) -> Array:
        """The picked points: pairs x k x d."""
        return self.points.members.T[picks.indices]


def _first_highest(values: Array) -> Array:
    """The first of each row's highest values, counting those equal up to rounding as tied."""
    top = values[np.arange(len(values)), values.argmax(axis=1), None]  # quicker than `max`
    return (values >= top - np.abs(top) * 1e-6).argmax(axis=1)
