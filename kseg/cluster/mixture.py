"""A mixture of Gaussians with full covariances, fitted by EM (Dempster, Laird and Rubin, 1977)."""

from dataclasses import astuple
from functools import lru_cache

import numpy as np

from kseg.cluster.lloyd import move, ownership
from kseg.cluster.options import Options
from kseg.cluster.points import Block, Clusters, Points, center_costs, weighted_means
from kseg.support.arrays import Array, map_spans

_LONGEST_LEAP = 60.0  # in rounds
# Up to this many dimensions, one product with the quadratic terms serves every component. Past
# it, the d^2 / 2 terms of each point would fill memory, so components are taken one at a time.
_FEW_DIMENSIONS = 20
_WIDE_BLOCK = 4096  # points; enough to outweigh the k x d x d sums that each block returns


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


@lru_cache(maxsize=2)
def _whitening(clusters: Clusters) -> tuple[Array, Array]:
    """k x d x d inverse Cholesky factors, and each component's cost at its own centre."""
    assert clusters.covariances is not None and clusters.priors is not None
    factors = np.linalg.cholesky(clusters.covariances)
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return np.linalg.inv(factors), log_volumes - np.log(clusters.priors)


def costs(clusters: Clusters, x: Array) -> Array:
    """k x m, least for the cluster that takes the point: the most probable, or else the nearest."""
    if clusters.covariances is None:
        return center_costs(clusters.centers, x)
    if clusters.centers.shape[1] <= _FEW_DIMENSIONS:
        return _coefficients(clusters) @ _quadratic_terms(x)
    return np.array(
        [
            np.square(whiten @ (x[:-1] - center[:, None])).sum(axis=0) / 2 + least
            for center, whiten, least in zip(clusters.centers, *_whitening(clusters), strict=True)
        ]
    )


def _probabilities(odds: Array) -> Array:
    """Turns k x m costs into each component's probability, and returns each point's log density."""
    least = odds.min(axis=0)
    np.subtract(least, odds, out=odds)
    # Below this, exp turns to slow subnormal numbers.
    np.exp(np.maximum(odds, -200, out=odds), out=odds)
    total = odds.sum(axis=0)
    odds /= total
    return np.log(total) - least


def memberships(clusters: Clusters, x: Array, options: Options) -> Array:
    """k x m: each component's probability given the point."""
    if clusters.covariances is None:
        return ownership(clusters.centers, x)
    _probabilities(odds := costs(clusters, x))
    return odds


def _moments(points: Points, clusters: Clusters) -> tuple[Array, float]:
    """The E step: each component's weighted sums of the quadratic terms, and the log likelihood."""
    k, d = clusters.centers.shape
    rows, columns = _pairs(d)

    def of_block(block: Block) -> tuple[Array, float]:
        terms = _quadratic_terms(block.x) if d <= _FEW_DIMENSIONS else None
        if clusters.covariances is None:
            shares, likelihood = ownership(clusters.centers, block.x), 0.0
        else:
            shares = costs(clusters, block.x) if terms is None else _coefficients(clusters) @ terms
            likelihood = float(_probabilities(shares) @ block.w)
        shares *= block.w
        if terms is not None:
            return shares @ terms.T, likelihood
        products = [((block.x * share) @ block.x.T)[rows, columns] for share in shares]
        return np.hstack([shares @ block.x.T, products]), likelihood

    if d <= _FEW_DIMENSIONS:
        blocks = points.map(of_block, max(k, d + 1 + len(rows)))
    else:
        blocks = map_spans(lambda part: of_block(points.block(part)), len(points), _WIDE_BLOCK)
    sums, likelihoods = zip(*blocks, strict=True)
    return np.sum(sums, axis=0), sum(likelihoods)


def _improved(points: Points, clusters: Clusters) -> tuple[Clusters, float]:
    """The next parameters, and the log likelihood of the given ones, less a constant."""
    centers, (k, d) = clusters.centers, clusters.centers.shape
    rows, columns = _pairs(d)
    sums, likelihood = _moments(points, clusters)
    # A component that owns nothing stays where it is, as one tight and very unlikely point.
    if (unused := sums[:, d] < 1e-9).any():
        sums[unused] = 1e-9 * _quadratic_terms(np.vstack([centers.T, np.ones(k)])).T[unused]
    mass = sums[:, d]
    means = weighted_means(sums[:, : d + 1], centers)
    covariances = np.empty((k, d, d))
    covariances[:, rows, columns] = covariances[:, columns, rows] = sums[:, d + 1 :] / mass[:, None]
    covariances += points.variance_floor * np.eye(d) - means[:, :, None] * means[:, None, :]
    return Clusters(means, covariances, mass / mass.sum()), likelihood


def step(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """One round. Bare centres first take their shapes from the points nearest to them."""
    if clusters.covariances is None:
        shaped = _improved(points, clusters)[0]
        if shaped.priors is not None and shaped.priors.min() * points.weights.sum() < 0.5:
            restarted = Clusters(move(points, clusters.centers))
            shaped = _improved(points, restarted)[0]
        clusters = shaped
    return _improved(points, clusters)[0]


def leap(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """Two rounds, then on along their path while that is likelier (Varadhan and Roland, 2008)."""
    first = _improved(points, clusters)[0]
    second, likelihood = _improved(points, first)
    paths = [
        (start, one - start, two - 2 * one + start)
        for start, one, two in zip(*map(astuple, (clusters, first, second)), strict=True)
    ]
    _, speed, bend = paths[0]
    reach = min(float(np.linalg.norm(speed) / (np.linalg.norm(bend) + 1e-12)), _LONGEST_LEAP)
    floor = np.sqrt(np.outer(points.variance_floor, points.variance_floor))
    while reach > 1.5:
        centers, covariances, priors = (at + 2 * reach * r + reach**2 * v for at, r, v in paths)
        if priors.min() > 0 and np.linalg.eigvalsh(covariances / floor).min() > 0.5:
            landed, there = _improved(points, Clusters(centers, covariances, priors))
            if there >= likelihood:
                return _improved(points, landed)[0]
        reach /= 3
    return second
