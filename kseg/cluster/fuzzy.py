"""Fuzzy c-means (Bezdek, 1981) and its intuitionistic form (Chaira, 2011)."""

from collections.abc import Callable

import numpy as np

from kseg.cluster.options import Options
from kseg.cluster.points import (
    Block,
    Clusters,
    Points,
    squared_distances,
    weighted_means,
    weighted_sums,
)
from kseg.support.arrays import Array

Memberships = Callable[[Clusters, Array, Options], Array]

# From a membership u to u + h, where h is the hesitation. That equals 1 - non-membership.
HESITATIONS: dict[str, Callable[[Array, Options], Array]] = {
    "yager": lambda u, options: 1 - (1 - u**options.yager) ** (1 / options.yager),
    "sugeno": lambda u, options: 1 - (1 - u) / (1 + options.sugeno * u),
}


def memberships(clusters: Clusters, x: Array, options: Options) -> Array:
    """k x m, each column summing to 1. A point on a centre belongs to it alone."""
    distances = squared_distances(clusters.centers, x)
    distances += 1e-30
    # Ratios to the nearest centre lie in 0..1, so no power of them can overflow.
    closeness = np.divide(distances.min(axis=0), distances, out=distances)
    if options.fuzziness != 2:
        closeness **= 1 / (options.fuzziness - 1)
    closeness /= closeness.sum(axis=0)
    return closeness


def _hesitant_memberships(clusters: Clusters, x: Array, options: Options) -> Array:
    return HESITATIONS[options.hesitation](memberships(clusters, x, options), options)


def _step(
    points: Points, clusters: Clusters, options: Options, memberships_of: Memberships
) -> Clusters:
    def of_block(block: Block) -> Array:
        return weighted_sums(memberships_of(clusters, block.x, options) ** options.fuzziness, block)

    sums = points.total(of_block, len(clusters.centers))
    return Clusters(weighted_means(sums, clusters.centers))


def step(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """One round of fuzzy c-means: each centre goes to the mean weighted by membership^m."""
    return _step(points, clusters, options, memberships)


def intuitionistic_step(points: Points, clusters: Clusters, options: Options) -> Clusters:
    """One round of fuzzy c-means, with the hesitation added to each membership."""
    return _step(points, clusters, options, _hesitant_memberships)
