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
from kseg.studies.experiments import match
from kseg.support.arrays import Array
from kseg.support.words import counted

SEEDS = 20
NEIGHBOURS = 10
_NEARLY = 0.02  # of the points: with no more of them astray, the groups are found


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


def _why(judge: _Judge, settings: Settings, fit: Callable[[Settings], ClusteredModel]) -> Frame:
    """A run can end only where a round changes nothing, so this starts one at the true groups."""
    assert judge.groups is not None
    groups, count = judge.groups, int(judge.groups.max()) + 1
    means = [(*judge.levels[groups == n].mean(axis=0).tolist(), 0) for n in range(count)]
    labels = judge.labels(fit(settings.but(k=count, init=tuple(means))))
    wrong, lead = (
        judge.wrong(labels),
        f"The true groups have an error of {judge.error(groups):.1f}.",
    )
    if settings.k != count:
        sentence = f"With k = {settings.k}, no run can match these groups. Try k = {count}."
    elif wrong <= _NEARLY * len(groups):
        kept = f"all but {counted(wrong, 'point')}" if wrong else "them"
        sentence = (
            f"{lead} Started at their own means, k-means keeps {kept}. So a good start finds them."
        )
    else:
        sentence = (
            f"{lead} Even started at their own means, k-means leaves them, for "
            f"{judge.error(labels):.1f}. So no start can lead it here."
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
        told.append(_why(judge, settings, fit))
    if len(judge.levels) > NEIGHBOURS and k > 1:
        labels = by_neighbours(judge.levels, k)
        sentence = (
            f"Spectral clustering, from scikit-learn, links each point to its {NEIGHBOURS} nearest "
            f"and cuts where links are few. {judge.verdict(labels)}"
        )
        told.append(judge.frame("A method that follows neighbours", sentence, labels))
    else:
        sentence = f"Spectral clustering needs a k of 2 or more, and over {NEIGHBOURS} points."
        told.append(plane.plain("A method that follows neighbours", sentence))
    return told
