"""Fuzzy c-means (Bezdek, 1981) and its intuitionistic form (Chaira, 2011)."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from kseg.cluster.points import Block, Clusters, Points, squared_distances, weighted_means
from kseg.support.arrays import Array

if TYPE_CHECKING:
    from kseg.segmentation.settings import Settings

Memberships = Callable[[Clusters, Array, "Settings"], Array]

# Membership plus hesitation, u + h, which is one minus the form's non-membership.
HESITATIONS: dict[str, Callable[[Array, Settings], Array]] = {
    "yager": lambda u, settings: 1 - (1 - u**settings.yager) ** (1 / settings.yager),
    "sugeno": lambda u, settings: 1 - (1 - u) / (1 + settings.sugeno * u),
}


def memberships(clusters: Clusters, x: Array, settings: Settings) -> Array:
    """k x m, each column summing to 1. A point on a centre belongs to it alone."""
    distances = squared_distances(clusters.centers, x)
    distances += 1e-30
    # Ratios to the nearest centre lie in 0..1, so no power of them can overflow.
    closeness = np.divide(distances.min(axis=0), distances, out=distances)
    if settings.fuzziness != 2:
        closeness **= 1 / (settings.fuzziness - 1)
    closeness /= closeness.sum(axis=0)
    return closeness


def _hesitant_memberships(clusters: Clusters, x: Array, settings: Settings) -> Array:
    return HESITATIONS[settings.hesitation](memberships(clusters, x, settings), settings)


def _step(points: Points, clusters: Clusters, settings: Settings, belong: Memberships) -> Clusters:
    def pull(block: Block) -> Array:
        return belong(clusters, block.x, settings) ** settings.fuzziness @ (block.x * block.w).T

    return Clusters(weighted_means(points.total(pull, len(clusters.centers)), clusters.centers))


def step(points: Points, clusters: Clusters, settings: Settings) -> Clusters:
    return _step(points, clusters, settings, memberships)


def intuitionistic_step(points: Points, clusters: Clusters, settings: Settings) -> Clusters:
    return _step(points, clusters, settings, _hesitant_memberships)
