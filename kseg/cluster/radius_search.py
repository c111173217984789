"""Choosing the radii: many pairs race on coarse cells, and the slower ones drop out in heats."""

import numpy as np

from kseg.cluster import lloyd
from kseg.cluster.points import Points
from kseg.cluster.subtractive import Landscape, Picks
from kseg.support.arrays import Array, spans

# ra in units of spread / sqrt(k), and rb in units of ra.
RA_SCALES = np.geomspace(0.3, 3, 6)
RB_RATIOS = np.geomspace(0.7, 6, 12)
# Rounds of k-means on the candidates' own cells, and how many runs go on afterwards.
HEATS = ((3, 12), (6, 4))
FINAL_ROUNDS = 12
_HANDICAP = 0.0005


def typeable(radii: Array) -> Array:
    """Three significant figures and at most four decimals, so the radii shown are those used."""
    radii = np.clip(radii, 0.001, 100)
    steps = 10.0 ** np.minimum(2 - np.floor(np.log10(radii)), 4)
    return np.rint(radii * steps) / steps


def radius_pairs(spread: float, k: int, ra: float | str, rb: float | str) -> tuple[Array, Array]:
    """The pairs to try, the most usual first. A radius given as a number stays that number."""
    unit = spread / np.sqrt(k)
    if not isinstance(ra, str):
        widths = typeable(ra * np.geomspace(0.3, 6, 24)) if isinstance(rb, str) else np.array([rb])
        return np.full(len(widths), ra), widths
    if not isinstance(rb, str):
        return typeable(unit * np.geomspace(0.2, 5, 16)), np.full(16, rb)
    scales, ratios = (grid.ravel() for grid in np.meshgrid(RA_SCALES, RB_RATIOS))
    order = np.argsort(np.hypot(np.log(scales / 1.3), np.log(ratios / 1.5)))
    reaches = typeable(unit * scales[order])
    return reaches, typeable(reaches * ratios[order])


def advance(points: Points, centers: Array, rounds: int) -> tuple[Array, Array]:
    """Runs x k x d centres after some rounds of k-means, and each run's squared error."""
    centers = centers.astype(np.float32)
    errors = np.empty(len(centers))
    for part in spans(len(centers), max(1, 150_000 // (centers.shape[1] * len(points)))):
        for _ in range(rounds):
            centers[part] = lloyd.move(points.single, centers[part])
        errors[part] = lloyd.squared_error(points.single, centers[part])
    return centers, errors


def best_run(landscape: Landscape, rough: Points, picks: Picks, refined: bool) -> int:
    """Which row of picks leads to the least error, after k-means if `refined`."""
    # Many pairs all but tie. Then the one to report is a usual one, whose potential lasted.
    handicap = 1 + _HANDICAP * ((picks.peaks[:, -1] <= 0) + np.linspace(0, 0.5, len(picks.peaks)))
    sets = np.sort(picks.indices)
    first_of_each = {sets[run].tobytes(): run for run in np.argsort(handicap, kind="stable")[::-1]}
    runs = np.array(sorted(first_of_each.values(), key=handicap.__getitem__))
    centers = landscape.starts(picks)[runs]
    for rounds, kept in HEATS if refined else ():
        if len(runs) > 1:
            centers, errors = advance(landscape.points, centers, rounds)
            # Runs that have met in one place would only crowd out different ones.
            ahead = np.unique(errors.astype(np.float32), return_index=True)[1]
            ahead = np.sort(ahead[np.argsort((errors * handicap[runs])[ahead])[:kept]])
            runs, centers = runs[ahead], centers[ahead]
    if len(runs) == 1:
        return int(runs[0])
    # From the starts again, as the real run goes: on coarse cells a centre can slip into a
    # better place that it never reaches on finer ones.
    errors = advance(rough, landscape.starts(picks)[runs], FINAL_ROUNDS if refined else 0)[1]
    return int(runs[(errors * handicap[runs]).argmin()])
