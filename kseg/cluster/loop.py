"""The one loop that drives every refinement: step, test, record."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.methods import REFINEMENTS
from kseg.cluster.options import Options
from kseg.cluster.points import Clusters
from kseg.support.arrays import Array, checkpoint

Stop = Literal["settled", "round limit", "not refined"]

MAX_ROUNDS = 300
# Rounds on cells cost little, so they go on until a slow drift cannot be taken for the end.
ROUGH_TOLERANCE = 0.2
# Colours x clusters x rounds that the last stage may spend; this bounds any run's time.
_WORK_LIMIT = 400_000_000


@dataclass(frozen=True, eq=False)
class Trace:
    """The parameters at the start and after each round, and why the rounds ended."""

    states: tuple[Clusters, ...]
    rough_rounds: int  # how many of the first rounds ran on cells
    stop: Stop

    @property
    def rounds(self) -> int:
        return len(self.states) - 1


def largest_move(before: Clusters, after: Clusters) -> float:
    return float(np.abs(after.centers - before.centers).max())


def refine(cloud: Cloud, starts: Array, options: Options) -> Trace:
    """Settle on cells where there are many colours, then finish on the colours themselves."""
    step, states = REFINEMENTS[options.refine].step, [Clusters(starts)]
    if step is None:
        return Trace(tuple(states), 0, "not refined")
    affordable = max(1, _WORK_LIMIT // (len(cloud.points) * len(starts)))
    stages = [(cloud.points, options.tolerance, min(MAX_ROUNDS, affordable))]
    if cloud.rough is not cloud.points:
        stages.insert(0, (cloud.rough, options.tolerance * ROUGH_TOLERANCE, MAX_ROUNDS))
    for points, tolerance, limit in stages:
        earlier_rounds = len(states) - 1
        stop: Stop = "round limit"
        for _ in range(limit):
            checkpoint.get()()
            states.append(step(points, states[-1], options))
            if largest_move(*states[-2:]) < tolerance:
                stop = "settled"
                break
    return Trace(tuple(states), earlier_rounds, stop)
