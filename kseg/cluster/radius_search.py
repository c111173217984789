"""Choosing the radii: try many pairs on coarse cells, and drop the worse ones in stages."""

import numpy as np

from kseg.cluster import lloyd
from kseg.cluster.points import BLOCK_ENTRIES, Points
from kseg.cluster.subtractive import Landscape, Picks
from kseg.support.arrays import Array, spans

# ra in units of spread / sqrt(k), and rb in units of ra.
RA_SCALES = np.geomspace(0.3, 3, 6)
RB_RATIOS = np.geomspace(0.7, 6, 12)
# For each stage: the rounds of k-means on the candidates, and how many runs are kept after it.
STAGES = ((3, 12), (6, 4))
FINAL_ROUNDS = 12
_USUAL_SCALE, _USUAL_RATIO = 1.3, 1.5  # pairs nearest to these win ties
_TIE_PENALTY = 0.0005  # relative error


def typeable(radii: Array) -> Array:
    """Radii rounded to three figures and four decimals, so typing those shown repeats a run."""
    radii = np.clip(radii, 0.001, 100)
    steps = 10.0 ** np.minimum(2 - np.floor(np.log10(radii)), 4)
    return np.rint(radii * steps) / steps


def radius_pairs(spread: float, k: int, ra: float | str, rb: float | str) -> tuple[Array, Array]:
    """The pairs to try, the most usual first. A radius given as a number stays that number."""
    unit = spread / np.sqrt(k)
    if not isinstance(ra, str):
        rb_values = (
            typeable(ra * np.geomspace(0.3, 6, 24)) if isinstance(rb, str) else np.array([rb])
        )
        return np.full(len(rb_values), ra), rb_values
    if not isinstance(rb, str):
        return typeable(unit * np.geomspace(0.2, 5, 16)), np.full(16, rb)
    scales, ratios = (grid.ravel() for grid in np.meshgrid(RA_SCALES, RB_RATIOS))
    order = np.argsort(np.hypot(np.log(scales / _USUAL_SCALE), np.log(ratios / _USUAL_RATIO)))
    ra_values = typeable(unit * scales[order])
    return ra_values, typeable(ra_values * ratios[order])


def advance(points: Points, centers: Array, rounds: int) -> tuple[Array, Array]:
    """Runs x k x d centres after some rounds of k-means, and each run's squared error."""
    centers = centers.astype(np.float32)
    errors = np.empty(len(centers))
    for part in spans(len(centers), max(1, BLOCK_ENTRIES // (centers.shape[1] * len(points)))):
        for _ in range(rounds):
            centers[part] = lloyd.move(points.single, centers[part])
        errors[part] = lloyd.squared_error(points.single, centers[part])
    return centers, errors


def best_run(landscape: Landscape, rough: Points, picks: Picks, refined: bool) -> int:
    """Which row of picks leads to the least error, after k-means if `refined`."""
    # Among near ties, prefer a usual pair of radii whose potential did not run out.
    penalty = 1 + _TIE_PENALTY * ((picks.peaks[:, -1] <= 0) + np.linspace(0, 0.5, len(picks.peaks)))
    sets = np.sort(picks.indices)
    first_of_each = {sets[run].tobytes(): run for run in np.argsort(penalty, kind="stable")[::-1]}
    runs = np.array(sorted(first_of_each.values(), key=penalty.__getitem__))
    centers = landscape.starts(picks)[runs]
    for rounds, kept in STAGES if refined else ():
        if len(runs) > 1:
            centers, errors = advance(landscape.points, centers, rounds)
            # Runs that converged to the same centres count once, to leave room for others.
            leaders = np.unique(errors.astype(np.float32), return_index=True)[1]
            leaders = np.sort(leaders[np.argsort((errors * penalty[runs])[leaders])[:kept]])
            runs, centers = runs[leaders], centers[leaders]
    if len(runs) == 1:
        return int(runs[0])
    # Rank the finalists from their starts, as the real run will go. On coarse cells a run can
    # reach a better optimum than it does on finer ones.
    errors = advance(rough, landscape.starts(picks)[runs], FINAL_ROUNDS if refined else 0)[1]
    return int(runs[(errors * penalty[runs]).argmin()])
