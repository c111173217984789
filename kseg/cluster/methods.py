"""Every start and refinement. A new one is one function and one entry here."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from kseg.cluster import fuzzy, lloyd, mixture, seeding
from kseg.cluster.cells import Cloud
from kseg.cluster.points import Clusters, Points

if TYPE_CHECKING:
    from kseg.segmentation.settings import Settings


class Start(NamedTuple):
    title: str
    pick: Callable[[Cloud, int, Settings], seeding.Seeds]
    uses: tuple[str, ...]  # the settings that it reads, so that only their controls are shown


class Refinement(NamedTuple):
    title: str
    step: Callable[[Points, Clusters, Settings], Clusters] | None
    uses: tuple[str, ...]
    memberships: fuzzy.Memberships | None = None  # for those where a pixel belongs in part


STARTS = {
    "kernel-subtractive": Start(
        "Kernel-subtractive", seeding.subtractive, ("ra", "rb", "kernel", "sigma")
    ),
    "subtractive": Start("Subtractive", seeding.subtractive, ("ra", "rb")),
    "random": Start("Random", seeding.random, ("seed",)),
    "kmeans++": Start("K-means++", seeding.kmeans_plus_plus, ("seed",)),
}

REFINEMENTS = {
    "kmeans": Refinement("K-means", lloyd.step, ("tolerance",)),
    "fcm": Refinement("Fuzzy c-means", fuzzy.step, ("tolerance", "fuzziness"), fuzzy.memberships),
    "ifcm": Refinement(
        "Intuitionistic fuzzy c-means",
        fuzzy.intuitionistic_step,
        ("tolerance", "fuzziness", "hesitation"),
        fuzzy.memberships,
    ),
    "em": Refinement("Gaussian mixture (EM)", mixture.step, ("tolerance",), mixture.memberships),
    "none": Refinement("None", None, ()),
}
