"""Weighted points, and the parameters that a refinement fits to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from kseg.support.arrays import Array, map_spans
from kseg.support.lazy import cached_property

T = TypeVar("T")

# Entries in a clusters x points matrix: it stays in cache, and below the size where BLAS forks.
BLOCK_ENTRIES = 128_000
_KEPT_READY = 4096  # up to this many points are one block, which is built only once
_THIN = 6  # a block with up to this many rows is multiplied a row at a time
# The variance of rounding to whole levels: no 8-bit colour is known more finely than this.
VARIANCE_FLOOR = 1 / 12


class Block(NamedTuple):
    """Some points, ready for matrix products."""

    x: Array  # (d + 1) x m: the coordinates, then a row of ones
    w: Array  # m


@dataclass(frozen=True, eq=False)
class Points:
    """Points of any dimension d, in levels, or cells that each stand for a group of them."""

    values: Array  # d x n
    weights: Array  # n
    members: Array  # d x n: a real point from each cell; `values` itself for points
    precision: type = np.float64
    variance_floor: float | Array = VARIANCE_FLOOR  # what EM adds to each coordinate's variance

    def __len__(self) -> int:
        return len(self.weights)

    def block(self, part: slice) -> Block:
        """Those points, in the form and precision for matrix products."""
        weights: Array = self.weights[part].astype(self.precision)
        x: Array = np.empty((len(self.values) + 1, len(weights)), self.precision)
        x[:-1] = self.values[:, part]
        x[-1] = 1
        return Block(x, weights)

    @cached_property
    def whole(self) -> Block:
        """All the points as one block."""
        return self.block(slice(None))

    @cached_property
    def single(self) -> "Points":
        """The same points in single precision, which is enough for ranking candidates."""
        return replace(self, precision=np.float32)

    def map(self, work: Callable[[Block], T], clusters: int) -> list[T]:
        """`work` on the points a block at a time, sized for that many clusters."""
        if len(self) <= _KEPT_READY:
            return [work(self.whole)]
        size = max(1, BLOCK_ENTRIES // max(clusters, len(self.values) + 1))
        return map_spans(lambda part: work(self.block(part)), len(self), size)

    def total(self, work: Callable[[Block], Array], clusters: int) -> Array:
        """The sum of `work` over the blocks."""
        first, *rest = self.map(work, clusters)
        return sum(rest, first)


@dataclass(frozen=True, eq=False)
class Clusters:
    """k x d centres. A Gaussian mixture adds k x d x d covariances and k priors."""

    centers: Array
    covariances: Array | None = None
    priors: Array | None = None

    def check(self) -> None:
        """Raise a ValueError unless a mixture read from a file is valid."""
        if self.covariances is not None and self.priors is not None:
            is_symmetric = np.allclose(self.covariances, self.covariances.transpose(0, 2, 1))
            least = np.linalg.eigvalsh(self.covariances).min()
            if not is_symmetric or least < 1e-6 or self.priors.min() <= 0:
                raise ValueError("its covariances and priors must be positive")

    def reordered(self, order: Array) -> "Clusters":
        """The clusters at those indices."""
        if self.covariances is None or self.priors is None:
            return Clusters(self.centers[order])
        return Clusters(self.centers[order], self.covariances[order], self.priors[order])


def center_costs(centers: Array, x: Array) -> Array:
    """Squared distances minus |x|^2, which is the same for every centre: ... x k x m."""
    rows = np.empty((*centers.shape[:-1], len(x)), x.dtype)
    rows[..., :-1] = -2 * centers
    rows[..., -1] = np.einsum("...c,...c->...", centers, centers)
    return (rows.reshape(-1, len(x)) @ x).reshape(*rows.shape[:-1], -1)  # one product for all runs


def squared_distances(centers: Array, x: Array) -> Array:
    """From ... x k x d centres to a block's (d + 1) x m points: ... x k x m."""
    distances = center_costs(centers, x)
    distances += np.einsum("cm,cm->m", x[:-1], x[:-1])
    return distances.clip(0, np.inf, out=distances)


def nearest_to(values: Array, targets: Array) -> list[int]:
    """For each of k x d targets, the index of the nearest of d x n values."""
    return [np.square(values.T - target).sum(axis=1).argmin() for target in targets]


def first_true(flags: Array) -> Array:
    """The first row that is true in each column: `argmax`, several times faster."""
    k = flags.shape[-2]
    countdown: Array = np.arange(k, 0, -1, dtype=np.int8 if k < 128 else np.int16)[:, None]
    return k - (flags.view(np.int8) * countdown).max(axis=-2)


def cheapest(costs: Array) -> Array:
    """The row of least cost in each column, ties to the lower."""
    return first_true(costs == costs.min(axis=-2, keepdims=True))


def weighted_sums(shares: Array, block: Block) -> Array:
    """Rows of (sum w x, sum w), for ... x k x m shares in a block's points."""
    rows, weighted = shares.reshape(-1, len(block.w)), block.x * block.w
    # BLAS would spend most of a thin matrix product on repacking its operands.
    is_thin = len(weighted) <= _THIN
    sums = (rows @ weighted[:, :, None])[..., 0].T if is_thin else rows @ weighted.T
    return sums.reshape(*shares.shape[:-1], -1)


def weighted_means(sums: Array, fallback: Array) -> Array:
    """Rows of (sum w x, sum w) as means; a row without weight keeps its `fallback`."""
    mass = sums[..., -1:]
    return np.divide(sums[..., :-1], mass, out=fallback.astype(sums.dtype), where=mass > 0)


def main_directions(values: Array, weights: Array, count: int) -> Array:
    """Up to `count` x d principal directions of d x n weighted values, as unit vectors."""
    shares = (weights / weights.sum()).astype(values.dtype)
    offsets = (values - (values @ shares)[:, None]) * np.sqrt(shares)
    directions = np.linalg.eigh(offsets @ offsets.T)[1].T[::-1][:count].astype(float)
    # The solver may give a direction or its opposite, so take the one with positive skew.
    return directions * np.where(((directions @ offsets) ** 3).sum(axis=1) < 0, -1, 1)[:, None]
