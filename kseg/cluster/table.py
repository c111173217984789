"""Any table as weighted points in levels, which is what the starts and refinements work on."""

from typing import NamedTuple

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.points import Points
from kseg.support.arrays import Array
from kseg.support.lazy import cached_property

# Weights become whole counts with this total, which a float64 still holds exactly.
_TOTAL_COUNT = 2.0**52
# Its multiples, modulo 1, cover 0 to 1 more evenly than random numbers do.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Scaling(NamedTuple):
    """Between a table's units and levels. All columns share one factor, so shapes are kept."""

    origin: Array  # d: the table's weighted mean
    level: float  # in the table's units: 1/255 of the widest column's range

    def to_levels(self, rows: Array) -> Array:
        """n x d rows in levels."""
        levels = rows - self.origin
        levels /= self.level
        return levels

    def from_levels(self, rows: Array) -> Array:
        """n x d rows in the table's units."""
        return rows * self.level + self.origin


class SampledCloud(Cloud):
    """A cloud whose coarse versions are weighted samples, in place of an octree's cells.

    An octree sees three directions at 256 steps each, so it would mix up clusters that differ in
    a fourth, or that an outlier squeezes into one step. The points must have a mean of zero.
    """

    @cached_property
    def _in_tie_order(self) -> Points:
        return self.points

    @cached_property
    def _importance(self) -> Array:
        """Half by weight and half by squared error, so that small, far groups are sampled too."""
        values, weights = self.points.values, self.points.weights
        errors = weights * np.einsum("cm,cm->m", values, values)
        return weights / weights.sum() + errors / errors.sum()

    def _coarsened(self, count: int) -> Points:
        """A priority sample: `count` distinct points, reweighted so that sums are unbiased."""
        draws = np.arange(1, len(self.points) + 1) * _GOLDEN_RATIO
        priorities = self._importance / (draws - np.floor(draws))
        threshold = np.partition(priorities, -count - 1)[-count - 1]
        chosen = np.flatnonzero(priorities > threshold)
        weights = self.points.weights[chosen] * np.maximum(threshold / self._importance[chosen], 1)
        values = self.points.values[:, chosen]
        return Points(values, weights, values)


class ExactCloud(Cloud):
    """A cloud on which every round of a refinement sees every point."""

    @property
    def rough(self) -> Points:
        """The points themselves, however many."""
        return self.points


def table_cloud(rows: Array, weights: Array) -> tuple[SampledCloud, Scaling]:
    """The distinct rows of an n x d table that have weight, centred and in levels.

    The result does not depend on the rows' order, or on whether a row is repeated or weighted.
    """
    if not weights.all():
        rows, weights = rows[weights > 0], weights[weights > 0]
    columns, weights = _distinct(rows, weights)
    shares = weights / weights.sum()
    # Measured from the least value, a constant column becomes exactly zero, however large it is.
    lowest = columns.min(axis=1)
    columns -= lowest[:, None]
    mean, level = columns @ shares, float(columns.max()) / 255 or 1.0
    columns -= mean[:, None]
    columns /= level
    counts = np.ceil(shares * _TOTAL_COUNT).astype(np.int64)
    return SampledCloud(Points(columns, counts, columns)), Scaling(lowest + mean, level)


def _distinct(rows: Array, weights: Array) -> tuple[Array, Array]:
    """The distinct rows as a new d x m array, in an order of their own, and their total weights."""
    # Sorting along one oblique direction is many times faster than sorting whole rows.
    direction = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    keys = np.einsum("nc,c->n", rows, direction)
    order = np.argsort(keys)
    tied = np.flatnonzero(np.diff(keys[order]) == 0)
    if (rows[order[tied]] != rows[order[tied + 1]]).any():  # rounding gave two rows one key
        order = np.lexsort(rows.T)
        tied = np.flatnonzero((rows[order[:-1]] == rows[order[1:]]).all(axis=1))
    firsts = np.delete(np.arange(len(rows)), tied + 1)
    return rows.take(order[firsts], axis=0).T.copy(), np.add.reduceat(weights[order], firsts)
