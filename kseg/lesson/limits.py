"""The lesson on shapes that k-means cannot find, from whatever start."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kseg.cluster.methods import STARTS
from kseg.color.spaces import to_bytes
from kseg.lesson.canvas import Frame
from kseg.lesson.plane import Plane
from kseg.picture.table import color_codes
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.settings import Settings
from kseg.studies.experiments import beats, match
from kseg.support.arrays import Array
from kseg.support.words import counted

SEEDS = 20
NEIGHBOURS = 10


def by_neighbours(levels: Array, k: int) -> Array:
    """Labels for n x 2 points, by scikit-learn's spectral clustering."""
    from sklearn.cluster import SpectralClustering

    method = SpectralClustering(
        k, affinity="nearest_neighbors", n_neighbors=NEIGHBOURS, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # that the groups are not linked to each other
        return method.fit_predict(levels.astype(float))


class _Judge:
    """Sets labels for the plane's points against the groups that they were drawn in, if any."""

    def __init__(self, plane: Plane) -> None:
        self.plane, self.levels, self.groups = plane, plane.points.levels, plane.points.groups
        codes = color_codes(plane.points.picture.pixels, np.uint32)
        self.entries = plane.table.codes.searchsorted(codes)

    def labels(self, model: ClusteredModel) -> Array:
        return model.assign(self.plane.table)[self.entries]

    def error(self, labels: Array) -> float:
        """The RMS distance of a point from the mean of its group."""
        groups = (self.levels[labels == label] for label in np.unique(labels))
        return float(np.sqrt(sum(len(g) * g.var(axis=0).sum() for g in groups) / len(labels)))

    def wrong(self, labels: Array) -> int:
        assert self.groups is not None
        partners = match(self.groups, labels, int(labels.max()) + 1)
        return int(np.count_nonzero(partners[labels] != self.groups))

    def verdict(self, labels: Array) -> str:
        error = f"Its error is {self.error(labels):.1f}"
        if self.groups is None:
            return f"{error}."
        wrong = self.wrong(labels)
        where = f"{wrong:,} of the {len(labels):,} points land" if wrong != 1 else "one point lands"
        return f"{error}, and {where if wrong else 'no point lands'} in the wrong group."

    def frame(
        self, title: str, sentence: str, labels: Array, centers: Array | None = None
    ) -> Frame:
        inks, of_entry = (
            self.plane.inks(np.arange(labels.max() + 1)),
            np.zeros(len(self.plane.table), int),
        )
        of_entry[self.entries] = labels
        frame = self.plane.plain(
            title, sentence, centers, ground="bare" if centers is None else "cells"
        )
        return replace(frame, cloud=to_bytes(inks)[of_entry])

    def run(self, title: str, lead: str, model: ClusteredModel) -> Frame:
        labels = self.labels(model)
        return self.frame(title, f"{lead} {self.verdict(labels)}", labels, model.centers)


def _why(judge: _Judge, best: ClusteredModel) -> Frame:
    assert judge.groups is not None
    groups, labels = judge.groups, judge.labels(best)
    ours, theirs = judge.error(labels), judge.error(groups)
    if beats(ours, theirs):
        sentence = (
            f"The true groups have an error of {theirs:.1f}, which is more than {ours:.1f}. "
            "K-means only seeks the least error, so no start can lead it here."
        )
    else:
        sentence = (
            f"The true groups have an error of {theirs:.1f}, against {ours:.1f} for the best run. "
            "So here the least error is what we want, and only the start can spoil it."
        )
    return judge.frame("What we wanted", sentence, groups)


def frames(
    plane: Plane, settings: Settings, fit: Callable[[Settings], ClusteredModel]
) -> list[Frame]:
    """Several starts, what is wrong with all of them, and a method that goes by neighbours."""
    judge, k = _Judge(plane), int(settings.k)
    settings = settings.but(refine="kmeans")
    kernel = fit(settings.but(init="kernel-subtractive"))
    random = [fit(settings.but(init="random", seed=seed)) for seed in range(SEEDS)]
    best = min([*random, kernel], key=lambda model: judge.error(judge.labels(model)))
    luckiest = min(random, key=lambda model: judge.error(judge.labels(model)))
    told = [
        plane.plain(
            "Which groups do you see?",
            " ".join([f"We ask for {counted(k, 'cluster')}.", *plane.notes]),
        ),
        judge.run(
            f"The luckiest of {SEEDS} random starts",
            "Each point joins its nearest centre, so every border is straight.",
            luckiest,
        ),
        judge.run(
            f"The {STARTS['kernel-subtractive'].title.lower()} start",
            "The kernel only picks where to start. The rounds still use plain distance.",
            kernel,
        ),
    ]
    if judge.groups is not None:
        told.append(_why(judge, best))
    if len(judge.levels) > NEIGHBOURS >= k > 1:
        labels = by_neighbours(judge.levels, k)
        sentence = (
            f"Spectral clustering, from scikit-learn, links each point to its {NEIGHBOURS} nearest "
            f"and cuts where links are few. {judge.verdict(labels)}"
        )
        told.append(judge.frame("A method that follows neighbours", sentence, labels))
    return told
