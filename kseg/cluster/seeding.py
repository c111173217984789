"""The starts: each takes a cloud, k and the options, and returns k of its points."""

from dataclasses import dataclass

import numpy as np

from kseg.cluster import radius_search
from kseg.cluster.cells import Cloud
from kseg.cluster.options import Options
from kseg.cluster.points import squared_distances
from kseg.cluster.subtractive import Landscape
from kseg.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Seeds:
    """k x d starts in the order picked. Subtractive starts add their radii and potentials."""

    centers: Array
    ra: float | None = None
    rb: float | None = None
    peaks: Array | None = None

    @property
    def ran_out(self) -> int:
        """How many came from the farthest-colour rule, after the potential was used up."""
        return 0 if self.peaks is None else int(np.count_nonzero(self.peaks <= 0))


def random(cloud: Cloud, k: int, options: Options) -> Seeds:
    """k points drawn in proportion to their weights, never the same one twice."""
    generator = np.random.default_rng(options.seed)
    running, weights = cloud.running_weight, cloud.points.weights
    picked: list[int] = []
    for _ in range(k):
        pixel = int(generator.integers(int(running[-1]) - int(weights[picked].sum())))
        # Step over the pixels of colours already taken; redrawing could take for ever.
        for color in sorted(picked):
            if pixel >= int(running[color]) - int(weights[color]):
                pixel += int(weights[color])
        picked.append(int(np.searchsorted(running, pixel, side="right")))
    return Seeds(cloud.points.values[:, picked].T.astype(float))


def kmeans_plus_plus(cloud: Cloud, k: int, options: Options) -> Seeds:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007): the best of a few draws each turn."""
    generator = np.random.default_rng(options.seed)
    x, weights = cloud.rough.whole
    nearest = np.full(len(weights), np.inf)
    picked: list[int] = []
    for turn in range(k):
        chances = weights * (nearest + 1e-12 if turn else 1)
        chances[picked] = 0
        draws = generator.choice(
            len(chances), 2 + int(np.log(k)) if turn else 1, p=chances / chances.sum()
        )
        outcomes = np.minimum(nearest, squared_distances(x[:-1, draws].T, x))
        best = (outcomes @ weights).argmin()
        picked.append(draws[best])
        nearest = outcomes[best]
    return Seeds(cloud.rough.members[:, picked].T.astype(float))


def landscape_for(cloud: Cloud, k: int, options: Options) -> Landscape:
    """The candidates for k subtractive starts, with their distances under the options' kernel."""
    return Landscape(cloud.candidates(k), options.kernel_in_use, options.sigma)


def subtractive(cloud: Cloud, k: int, options: Options) -> Seeds:
    """Subtractive starts. Radii that are "auto" are searched for."""
    landscape = landscape_for(cloud, k, options)
    ra, rb = radius_search.radius_pairs(landscape.spread, k, options.ra, options.rb)
    picks = landscape.pick(k, ra, rb)
    best = radius_search.best_run(landscape, cloud.rough, picks, options.refine != "none")
    return Seeds(landscape.starts(picks)[best], float(ra[best]), float(rb[best]), picks.peaks[best])
