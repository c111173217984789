"""What each refinement makes smaller, round by round. Each is a mean over the points."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kseg.cluster import fuzzy, lloyd, mixture
from kseg.cluster.options import Options
from kseg.cluster.points import Block, Clusters, Points, squared_distances
from kseg.support.arrays import Array


class Objective(NamedTuple):
    """Its `name` in a sentence, its `title` on an axis, and its value for some clusters."""

    name: str
    title: str
    value: Callable[[Points, Clusters, Options], float]


def _root_mean(total: Array, points: Points) -> float:
    """In a plane it is a distance. For colours it is that of one channel, as RMSE is."""
    return math.sqrt(max(total, 0) / points.weights.sum() / (1 if len(points.values) == 2 else 3))


def _error(points: Points, clusters: Clusters, options: Options) -> float:
    return _root_mean(lloyd.squared_error(points, clusters.centers), points)


def _fuzzy_error(points: Points, clusters: Clusters, options: Options) -> float:
    def of_block(block: Block) -> Array:
        weights = fuzzy.memberships(clusters, block.x, options) ** options.fuzziness
        return (weights * squared_distances(clusters.centers, block.x)).sum(axis=0) @ block.w

    return _root_mean(points.total(of_block, len(clusters.centers)), points)


def _surprise(points: Points, clusters: Clusters, options: Options) -> float:
    return float(-mixture.mean_log_likelihood(points, clusters) / np.log(2))


ERROR = Objective("error", "Error (RMSE)", _error)
FUZZY_ERROR = Objective("fuzzy error", "Fuzzy error", _fuzzy_error)
SURPRISE = Objective("surprise", "Surprise (bits)", _surprise)
