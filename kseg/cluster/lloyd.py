"""K-means (Lloyd, 1982). Centres are k x d, or runs x k x d to advance several runs at once."""

import numpy as np

from kseg.cluster.options import Options
from kseg.cluster.points import (
    Block,
    Clusters,
    Points,
    center_costs,
    first_true,
    squared_distances,
    weighted_means,
    weighted_sums,
)
from kseg.support.arrays import Array


def ownership(centers: Array, x: Array) -> Array:
    """1 where a centre is a point's nearest (ties to the lower index), else 0: ... x k x m."""
    costs = center_costs(centers, x)
    least = costs.min(axis=-2, keepdims=True)
    is_nearest = costs == least
    if np.count_nonzero(is_nearest) != least.size:  # there are ties
        first = first_true(is_nearest)[..., None, :]
        is_nearest = first == np.arange(costs.shape[-2], dtype=first.dtype)[:, None]
    costs[...] = is_nearest
    return costs


def move(points: Points, centers: Array) -> Array:
    """One round: each centre goes to the mean of the points nearest to it."""
    sums = points.total(
        lambda block: weighted_sums(ownership(centers, block.x), block), centers.shape[-2]
    )
    moved = weighted_means(sums, centers)
    if not sums[..., -1].all():
        for run in np.ndindex(centers.shape[:-2]):
            _restart_empty(points, centers[run], moved[run], np.flatnonzero(sums[run][:, -1] == 0))
    return moved


def step(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """One round of k-means."""
    return Clusters(move(points, clusters.centers).astype(float))


def _contributions(centers: Array, block: Block) -> Array:
    """Each point's weighted squared distance to its nearest centre."""
    least = center_costs(centers, block.x).min(axis=-2)
    return (least + np.square(block.x[:-1]).sum(axis=0)) * block.w


def squared_error(points: Points, centers: Array) -> Array:
    """The weighted sum of squared distances to the nearest centre, for each run."""
    return points.total(
        lambda block: _contributions(centers, block).sum(axis=-1, dtype=float), centers.shape[-2]
    )


def _restart_empty(points: Points, centers: Array, moved: Array, empty: Array) -> None:
    """Put each `empty` centre of `moved` on the point that adds most error, in place."""
    if len(empty):
        errors = np.concatenate(
            points.map(lambda b: squared_distances(centers, b.x).min(axis=0) * b.w, len(centers))
        )
        for index in empty:
            worst = errors.argmax()
            moved[index] = points.values[:, worst]
            errors[worst] = -1
