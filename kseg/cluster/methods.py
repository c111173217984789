"""Every start and refinement. A new one is one function and one entry here."""

from collections.abc import Callable
from typing import NamedTuple

from kseg.cluster import fuzzy, lloyd, mixture, seeding
from kseg.cluster.cells import Cloud
from kseg.cluster.objectives import ERROR, FUZZY_ERROR, SURPRISE, Objective
from kseg.cluster.options import Options
from kseg.cluster.points import Clusters, Points

Step = Callable[[Points, Clusters, Options], Clusters]


class StartMethod(NamedTuple):
    """A way to pick the first centres."""

    title: str
    pick: Callable[[Cloud, int, Options], seeding.Seeds]
    uses: tuple[str, ...]  # the options that it reads, so that only their controls are shown


class Refinement(NamedTuple):
    """A way to improve centres, one round at a time. With no `step`, the starts are kept."""

    title: str
    step: Step | None
    uses: tuple[str, ...]
    memberships: fuzzy.Memberships | None = None  # for soft clustering
    saves: tuple[str, ...] = ()  # what each cluster has besides its centre
    leap: Step | None = None  # an accelerated step, for a method that converges slowly
    objective: Objective = ERROR


STARTS = {
    "kernel-subtractive": StartMethod(
        "Kernel-subtractive", seeding.subtractive, ("ra", "rb", "kernel", "sigma")
    ),
    "subtractive": StartMethod("Subtractive", seeding.subtractive, ("ra", "rb")),
    "random": StartMethod("Random", seeding.random, ("seed",)),
    "kmeans++": StartMethod("K-means++", seeding.kmeans_plus_plus, ("seed",)),
}

REFINEMENTS = {
    "kmeans": Refinement("K-means", lloyd.step, ("tolerance",)),
    "fcm": Refinement(
        "Fuzzy c-means",
        fuzzy.step,
        ("tolerance", "fuzziness"),
        fuzzy.memberships,
        objective=FUZZY_ERROR,
    ),
    "ifcm": Refinement(
        "Intuitionistic fuzzy c-means",
        fuzzy.intuitionistic_step,
        ("tolerance", "fuzziness", "hesitation"),
        fuzzy.memberships,
        objective=FUZZY_ERROR,  # It has none of its own, and its hesitation can raise this.
    ),
    "em": Refinement(
        "Gaussian mixture (EM)",
        mixture.step,
        ("tolerance",),
        mixture.memberships,
        ("covariance", "prior"),
        mixture.leap,
        SURPRISE,
    ),
    "none": Refinement("None", None, ()),
}
