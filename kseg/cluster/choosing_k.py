"""Three estimates of the number of clusters, all made on coarse cells."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from kseg.cluster import radius_search
from kseg.cluster.cells import Cloud
from kseg.cluster.lloyd import ownership
from kseg.cluster.points import Points, squared_distances
from kseg.cluster.subtractive import Landscape
from kseg.support.arrays import Array

LARGEST_K = 12
CHIU_RADII = (0.5, 0.75)
# Chiu's ratios to the first peak: a peak above one is accepted, and below the other rejected.
_CHIU_ACCEPT, _CHIU_REJECT = 0.5, 0.15
# Spread that is only noise, in levels: error below it gives no reason for another cluster.
_NOISE = 3.0
# A bend is sharp when one step cuts the log error this many times more than any later step.
_SHARP_BEND = 2.5
_LARGE_GAIN = 0.45  # the least fall in log error that counts as a bend
# A cluster stands apart at this mean silhouette width. Smaller shares are JPEG fringes.
CLEAR_WIDTH = 0.58
_SMALLEST_SHARE = 0.015
_SMALLEST_GAP = 30.0  # levels between centres
# Above this RMSE in levels, separate clusters are only a photo's light and dark parts.
_LOOSE = 18.0


@dataclass(frozen=True)
class Suggestion:
    """The k given by the error curve's knee, by silhouettes and by Chiu's rule."""

    knee: int
    silhouette: int | None  # the largest k at which every cluster stands apart, if any
    chiu: int
    widths: tuple[tuple[float, ...], ...] = ()  # for each k from 2, each cluster's silhouette

    @property
    def k(self) -> int:
        """Where colours fall into clear groups, their number; most photos have only a knee."""
        return self.silhouette or self.knee


_known: WeakKeyDictionary[Cloud, Suggestion] = WeakKeyDictionary()


def suggest(cloud: Cloud) -> Suggestion:
    """Estimates of k for the cloud, from 1 to `LARGEST_K`. They are cached while it lives."""
    if cloud not in _known:
        advice = _suggest(cloud, _SMALLEST_SHARE)
        # Blended edge colours hide the gaps between clusters, so look without them first.
        unblended = cloud.pure if len(cloud.points) > LARGEST_K else None
        if unblended and (pure := _suggest(unblended, _SMALLEST_SHARE / 2)).silhouette:
            advice = replace(advice, silhouette=pure.silhouette, widths=pure.widths)
        _known[cloud] = advice
    return _known[cloud]


def _suggest(cloud: Cloud, smallest_share: float) -> Suggestion:
    points = cloud.candidates(LARGEST_K)
    landscape = Landscape(points, "linear", 1)
    solutions, errors = [], []
    for k in range(1, min(LARGEST_K + 1, len(points)) + 1):
        picks = landscape.pick(k, *radius_search.radius_pairs(landscape.spread, k, "auto", "auto"))
        best = radius_search.best_run(landscape, cloud.rough, picks, refined=True)
        centers, error = radius_search.advance(cloud.rough, landscape.starts(picks)[best, None], 10)
        solutions.append(centers[0].astype(float))
        errors.append(max(error[0], 0) / (3 * points.weights.sum()))
    curve = np.minimum.accumulate(np.pad(errors, (0, LARGEST_K + 1 - len(errors)), "edge"))
    gains = -np.diff(np.log(curve + _NOISE**2))
    distances, bend, clear = np.sqrt(landscape.distances), knee(curve, gains), None
    all_widths = []
    for k, centers in enumerate(solutions[1:LARGEST_K], start=2):
        shares, widths = silhouettes(points, distances, centers)
        all_widths.append(tuple(widths.tolist()))
        gaps = np.linalg.norm(centers[:, None] - centers, axis=2)[np.triu_indices(k, 1)]
        is_flat_artwork = k == len(cloud.points)  # where even a rare colour is meant
        is_backed_by_knee = k == bend and gains[k - 2] > _LARGE_GAIN
        if (
            gaps.min() > _SMALLEST_GAP
            and (shares.min() > smallest_share or is_flat_artwork)
            and widths.min() > CLEAR_WIDTH / (2 if is_backed_by_knee else 1)
            and (curve[k - 1] < _LOOSE**2 or k >= bend)
        ):
            clear = k
    return Suggestion(bend, clear, chiu(landscape), tuple(all_widths))


def knee(errors: Array, gains: Array) -> int:
    """The k at the error curve's last sharp bend, or else farthest below its chord.

    `errors` are mean squared errors for k = 1, 2, ..., and `gains` each step's fall in their
    logarithm.
    """
    later = np.maximum.accumulate(gains[::-1])[::-1]
    sharp = np.flatnonzero((gains[:-1] > _SHARP_BEND * later[1:]) & (gains[:-1] > _LARGE_GAIN))
    if len(sharp):
        return int(sharp[-1]) + 2
    if errors[0] < _LOOSE**2 and gains[0] < _LARGE_GAIN:
        return 1
    rmse = np.sqrt(errors[:LARGEST_K])
    return int(np.argmax(np.linspace(rmse[0], rmse[-1], len(rmse)) - rmse)) + 1


def silhouettes(points: Points, distances: Array, centers: Array) -> tuple[Array, Array]:
    """Each cluster's share and mean silhouette width (Rousseeuw, 1987), with weighted points."""
    x, weights = points.whole
    is_member = ownership(centers, x)
    mass, totals = np.maximum(is_member @ weights, 1e-9), (is_member * weights) @ distances
    within = (totals * is_member).sum(axis=0) / (np.maximum(mass - 1, 1) @ is_member)
    between = np.where(is_member > 0, 1e9, totals / mass[:, None]).min(axis=0)
    widths = (between - within) / np.maximum(np.maximum(within, between), 1e-12)
    return mass / weights.sum(), is_member @ (widths * weights) / mass


def chiu(landscape: Landscape, ra: float = CHIU_RADII[0], rb: float = CHIU_RADII[1]) -> int:
    """Take peaks until they are too low, or too near a centre for their height (Chiu, 1994)."""
    potential, x = landscape.potential(ra), landscape.points.whole.x
    first = potential.max()
    taken: list[int] = []
    while (height := potential.max() / first) > _CHIU_REJECT:
        pick = int(potential.argmax())
        if (
            height > _CHIU_ACCEPT
            or height + np.sqrt(squared_distances(x[:-1, taken].T, x[:, [pick]]).min()) / 255 / ra
            >= 1
        ):
            taken.append(pick)
            potential = landscape.flattened(potential[None], np.array([pick]), np.array([rb]))[0]
        potential[pick] = 0
    return len(taken)
