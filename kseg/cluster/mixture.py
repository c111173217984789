"""A mixture of Gaussians with full covariances, fitted by EM (Dempster, Laird and Rubin, 1977)."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from kseg.cluster.lloyd import move, ownership
from kseg.cluster.options import Options
from kseg.cluster.points import Block, Clusters, Points, center_costs, weighted_means
from kseg.support.arrays import Array

# The variance of rounding to whole levels: no 8-bit colour is known more finely than this.
VARIANCE_FLOOR = 1 / 12


@lru_cache
def _pairs(dimension: int) -> tuple[Array, ...]:
    return np.triu_indices(dimension)


def _quadratic_terms(x: Array) -> Array:
    """x, 1 and the products of pairs: a log density is linear in these, as are the moments."""
    rows, columns = _pairs(len(x) - 1)
    terms = np.empty((len(x) + len(rows), x.shape[1]))
    terms[: len(x)] = x
    for term, row, column in zip(terms[len(x) :], rows, columns, strict=True):
        np.multiply(x[row], x[column], out=term)
    return terms


@lru_cache(maxsize=16)
def _coefficients(clusters: Clusters) -> Array:
    """k x terms: minus the log of prior x density, less a constant, over the quadratic terms."""
    assert clusters.covariances is not None and clusters.priors is not None
    precisions = np.linalg.inv(clusters.covariances)
    pulled = np.einsum("kab,kb->ka", precisions, clusters.centers)
    constant = (pulled * clusters.centers).sum(axis=1) + np.linalg.slogdet(clusters.covariances)[1]
    rows, columns = _pairs(clusters.centers.shape[1])
    products = precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1)
    return np.column_stack([-pulled, constant / 2 - np.log(clusters.priors), products])


def costs(clusters: Clusters, x: Array) -> Array:
    """k x m, least for the cluster that takes the point: the most probable, or else the nearest."""
    if clusters.covariances is None:
        return center_costs(clusters.centers, x)
    return _coefficients(clusters) @ _quadratic_terms(x)


def memberships(clusters: Clusters, x: Array, options: Options) -> Array:
    """k x m: each component's probability given the point."""
    if clusters.covariances is None:
        return ownership(clusters.centers, x)
    odds = costs(clusters, x)
    np.subtract(odds.min(axis=0), odds, out=odds)
    # Below this, exp turns to slow subnormal numbers.
    np.exp(np.maximum(odds, -200, out=odds), out=odds)
    odds /= odds.sum(axis=0)
    return odds


def _maximise(points: Points, centers: Array, belong: Callable[[Array], Array]) -> Clusters:
    def moments(block: Block) -> Array:
        return (belong(block.x) * block.w) @ _quadratic_terms(block.x).T

    k, d = centers.shape
    rows, columns = _pairs(d)
    sums = points.total(moments, max(k, d + 1 + len(rows)))
    # A component that owns nothing stays where it is, as one tight and very unlikely point.
    unused = sums[:, d] < 1e-9
    sums[unused] = 1e-9 * _quadratic_terms(np.vstack([centers.T, np.ones(k)])).T[unused]
    mass = sums[:, d]
    means = weighted_means(sums[:, : d + 1], centers)
    covariances = np.empty((k, d, d))
    covariances[:, rows, columns] = covariances[:, columns, rows] = sums[:, d + 1 :] / mass[:, None]
    covariances += VARIANCE_FLOOR * np.eye(d) - means[:, :, None] * means[:, None, :]
    return Clusters(means, covariances, mass / mass.sum())


def step(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """One round. Bare centres first take their shapes from the points nearest to them."""

    def improved(current: Clusters) -> Clusters:
        return _maximise(points, current.centers, lambda x: memberships(current, x, options))

    if clusters.covariances is None:
        shaped = improved(clusters)
        if shaped.priors is not None and shaped.priors.min() * points.weights.sum() < 0.5:
            shaped = improved(Clusters(move(points, clusters.centers)))  # restarts the empty ones
        clusters = shaped
    return improved(clusters)
