"""A mixture of Gaussians with full covariances, fitted by EM (Dempster, Laird and Rubin, 1977)."""

from dataclasses import astuple
from functools import lru_cache

import numpy as np

from kseg.cluster.lloyd import move, ownership
from kseg.cluster.options import Options
from kseg.cluster.points import Block, Clusters, Points, center_costs, weighted_means
from kseg.support.arrays import Array, map_spans

_LONGEST_LEAP = 60.0  # in rounds
_SHORTEST_LEAP = 1.5  # a leap of 1 is just the two plain rounds
# Up to this many dimensions, one product with the quadratic terms serves every component. Past
# it, the d^2 / 2 terms of each point would fill memory, so components are taken one at a time.
_FEW_DIMENSIONS = 20
_FEW_ROWS = 4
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
    linear = np.einsum("kab,kb->ka", precisions, clusters.centers)
    constant = (linear * clusters.centers).sum(axis=1) + np.linalg.slogdet(clusters.covariances)[1]
    rows, columns = _pairs(clusters.centers.shape[1])
    products = precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1)
    return np.column_stack([-linear, constant / 2 - np.log(clusters.priors), products])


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


def _probabilities(values: Array) -> Array:
    """Turn k x m costs into probabilities in place (softmax); return each point's log density."""
    least = values.min(axis=0)
    np.subtract(least, values, out=values)
    # Below this, exp turns to slow subnormal numbers.
    np.exp(np.maximum(values, -200, out=values), out=values)
    total = values.sum(axis=0)
    values /= total
    return np.log(total) - least


def memberships(clusters: Clusters, x: Array, options: Options) -> Array:
    """k x m: each component's probability given the point."""
    if clusters.covariances is None:
        return ownership(clusters.centers, x)
    _probabilities(probabilities := costs(clusters, x))
    return probabilities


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
        if terms is not None:  # For a few rows, BLAS takes each alone faster than all together.
            is_few = k <= _FEW_ROWS
            return np.array(
                [terms @ row for row in shares]
            ) if is_few else shares @ terms.T, likelihood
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
    # An empty component keeps its centre, with the least variance and a negligible prior.
    if (unused := sums[:, d] < 1e-9).any():
        sums[unused] = 1e-9 * _quadratic_terms(np.vstack([centers.T, np.ones(k)])).T[unused]
    mass = sums[:, d]
    means = weighted_means(sums[:, : d + 1], centers)
    covariances = np.empty((k, d, d))
    covariances[:, rows, columns] = covariances[:, columns, rows] = sums[:, d + 1 :] / mass[:, None]
    covariances += points.variance_floor * np.eye(d) - means[:, :, None] * means[:, None, :]
    return Clusters(means, covariances, mass / mass.sum()), likelihood


def mean_log_likelihood(points: Points, clusters: Clusters) -> float:
    """Bare starts are first given the shapes of the points nearest to them, as in `step`."""
    if clusters.covariances is None:
        clusters = _improved(points, clusters)[0]
    total = points.total(
        lambda block: _probabilities(costs(clusters, block.x)) @ block.w, 4 * len(clusters.centers)
    )
    return float(total / points.weights.sum() - len(points.values) * np.log(2 * np.pi) / 2)


def ellipsoid_axes(clusters: Clusters) -> Array | None:
    """k x d x d: each component's main axes as rows, two standard deviations long."""
    if clusters.covariances is None:
        return None
    variances, directions = np.linalg.eigh(clusters.covariances)
    return 2 * np.sqrt(variances)[..., None] * directions.swapaxes(1, 2)


def step(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """One round of EM. The first covariances come from the points nearest to each start."""
    if clusters.covariances is None:
        shaped = _improved(points, clusters)[0]
        if shaped.priors is not None and shaped.priors.min() * points.weights.sum() < 0.5:
            restarted = Clusters(move(points, clusters.centers))
            shaped = _improved(points, restarted)[0]
        clusters = shaped
    return _improved(points, clusters)[0]


def leap(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """SQUAREM (Varadhan and Roland, 2008): two rounds, extrapolated if the likelihood rises."""
    first = _improved(points, clusters)[0]
    second, likelihood = _improved(points, first)
    paths = [
        (before, after_one - before, after_two - 2 * after_one + before)
        for before, after_one, after_two in zip(
            *map(astuple, (clusters, first, second)), strict=True
        )
    ]
    _, velocity, acceleration = paths[0]
    length = min(
        float(np.linalg.norm(velocity) / (np.linalg.norm(acceleration) + 1e-12)), _LONGEST_LEAP
    )
    floor = np.sqrt(np.outer(points.variance_floor, points.variance_floor))
    while length > _SHORTEST_LEAP:
        centers, covariances, priors = (at + 2 * length * r + length**2 * v for at, r, v in paths)
        if priors.min() > 0 and np.linalg.eigvalsh(covariances / floor).min() > 0.5:
            leapt, landed_likelihood = _improved(points, Clusters(centers, covariances, priors))
            if landed_likelihood >= likelihood:
                return _improved(points, leapt)[0]
        length /= 3
    return second
