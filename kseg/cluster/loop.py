"""The one loop that drives every refinement: step, test, record."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kseg.cluster import lloyd
from kseg.cluster.cells import Cloud
from kseg.cluster.methods import REFINEMENTS, Step
from kseg.cluster.options import Options
from kseg.cluster.points import Clusters, Points
from kseg.support.arrays import Array, checkpoint

Stop = Literal["settled", "round limit", "not refined"]

MAX_ROUNDS = 300
# Rounds on cells are cheap, so they use this share of the tolerance and follow a slow drift.
ROUGH_TOLERANCE = 0.2
# EM can move tens of levels in tiny steps, so its accelerated rounds use this share of it.
_LEAP_TOLERANCE = 0.01
# Points x clusters x rounds that a stage may spend, which bounds the time for any picture.
_WORK_LIMIT = 400_000_000


@dataclass(frozen=True, eq=False)
class Trace:
    """The parameters at the start and after each round, and why the rounds ended."""

    states: tuple[Clusters, ...]
    rough_rounds: int  # how many of the first rounds ran on cells
    stop: Stop

    @property
    def rounds(self) -> int:
        """The number of rounds, on cells and on points together."""
        return len(self.states) - 1


def largest_move(before: Clusters, after: Clusters) -> float:
    """The most that any coordinate of any centre changed, in levels."""
    return float(np.abs(after.centers - before.centers).max())


def refine(
    cloud: Cloud, starts: Array, options: Options, work_limit: int | None = _WORK_LIMIT
) -> Trace:
    """Settle on cells where there are many points, then finish on the points themselves.

    A stage ends after `MAX_ROUNDS`, or when points x clusters x rounds reaches `work_limit`.
    """
    method, states = REFINEMENTS[options.refine], [Clusters(starts)]
    if method.step is None:
        return Trace(tuple(states), 0, "not refined")

    def settle(points: Points, step: Step, tolerance: float) -> Stop:
        work_per_round = len(points) * len(starts) * (1 if step is method.step else 2)
        affordable = MAX_ROUNDS if work_limit is None else max(1, work_limit // work_per_round)
        for _ in range(min(MAX_ROUNDS, affordable)):
            checkpoint.get()()
            states.append(step(points, states[-1], options))
            if largest_move(*states[-2:]) < tolerance:
                return "settled"
        return "round limit"

    is_exact = cloud.rough is cloud.points
    if not is_exact or method.leap:
        settle(cloud.rough, method.step, options.tolerance * ROUGH_TOLERANCE)
    if not is_exact and method.leap:
        settle(cloud.rough, method.leap, options.tolerance * ROUGH_TOLERANCE * _LEAP_TOLERANCE)
    rough_rounds = 0 if is_exact else len(states) - 1
    step, strictness = (method.leap, _LEAP_TOLERANCE) if method.leap else (method.step, 1)
    # Single precision is a third faster, and is enough for k-means at a usual tolerance.
    is_single = not is_exact and method.step is lloyd.step and options.tolerance >= 0.1
    stop = settle(
        cloud.points.single if is_single else cloud.points, step, options.tolerance * strictness
    )
    return Trace(tuple(states), rough_rounds, stop)
