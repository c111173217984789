"""Experiments that set methods against each other on one picture."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kseg.cluster.methods import REFINEMENTS
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.segmentation.scene import Table, cloud_of
from kseg.segmentation.scores import Agreement, tally_colors
from kseg.segmentation.settings import Settings
from kseg.segmentation.settings.groups import FEATURES
from kseg.support.arrays import Array
from kseg.support.words import in_words

# Each is a start and a refinement. The first six make up the published comparison.
METHODS = {
    "K-means": ("random", "kmeans"),
    "FCM": ("random", "fcm"),
    "IFCM": ("random", "ifcm"),
    "EM": ("random", "em"),
    "Subtractive": ("subtractive", "none"),
    "Kernel-subtractive k-means": ("kernel-subtractive", "kmeans"),
    "Subtractive + k-means": ("subtractive", "kmeans"),
    "K-means++": ("kmeans++", "kmeans"),
}
SIX = tuple(METHODS)[:6]
REGIONS = "Regions"
# One method under each description of a pixel.
GROUPINGS = {title: name for name, title in FEATURES.items()}
REPEATABLE = ("Kernel-subtractive k-means", "Subtractive + k-means")
TIE = 0.005  # errors within this fraction of each other are a tie
_ROUNDS_SCORED = 12  # of a long run, since each takes a pass over the whole table


def settings_for(method: str, settings: Settings) -> Settings:
    """The settings, changed to run one of METHODS or GROUPINGS."""
    if method in GROUPINGS:
        return settings.but(features=GROUPINGS[method])
    if method not in METHODS:
        known = ", ".join([*METHODS, REGIONS, *GROUPINGS])
        raise ValueError(f"methods must be among {known}, not {method!r}")
    init, refine = METHODS[method]
    return settings.but(init=init, refine=refine)


def score_row(
    method: str, result: Result, against_people: Agreement | None = None
) -> dict[str, Any]:
    """A row of the table that `compare` gives."""
    return {
        "method": method,
        "rmse": result.rmse,
        "psnr": result.psnr,
        "iterations": result.iterations,
        "seconds": result.model.seconds,
        **(against_people._asdict() if against_people else {}),
    }


def rmse_of(model: ClusteredModel, table: Table) -> float:
    """The RMSE, in sRGB levels, of painting the table's pixels in the model's centres."""
    return tally_colors(table, model.assign(table), model.centers).rmse


def aim_of(settings: Settings) -> str:
    """The title of what a run makes smaller. Only runs with one title can share a chart."""
    objective = REFINEMENTS[settings.refine].objective
    if settings.features == "color" and settings.space == "rgb":
        return objective.title
    where = (
        FEATURES[settings.features] if settings.features != "color" else settings.space.capitalize()
    )
    return f"{objective.name.capitalize()}, by {where.lower()}"


def aim_by_round(model: ClusteredModel, table: Table) -> dict[int, float]:
    """Its value after each round. A long run is sampled, more thinly as it goes."""
    last = model.trace.rounds if model.trace else 0
    rounds = list(range(last + 1))
    if last > _ROUNDS_SCORED:
        rounds = sorted({round(step) - 1 for step in np.geomspace(1, last + 1, _ROUNDS_SCORED)})
    objective, settings = REFINEMENTS[model.settings.refine].objective, model.settings
    points = cloud_of(table, settings, model.axes).points
    return {n: objective.value(points, model.at_round(n, table).clusters, settings) for n in rounds}


def match(reference: Array, labels: Array, k: int, weights: Array | None = None) -> Array:
    """For each of k labels, its partner in `reference`, so that partners share the most pixels.

    Both label the same things, with -1 for left out. Those left over get new numbers.
    """
    from scipy.optimize import linear_sum_assignment

    size = max(k, int(reference.max()) + 1)
    counted = (reference >= 0) & (labels >= 0)
    pairs = labels[counted].astype(np.intp) * size + reference[counted]
    shared = np.bincount(pairs, None if weights is None else weights[counted], k * size)
    return linear_sum_assignment(shared.reshape(k, size), maximize=True)[1]


def partners_in(reference: Result, result: Result) -> Array:
    """For each cluster of `result`, the cluster of `reference` that `match` pairs it with."""
    return match(reference.labels, result.labels, result.k)


def disagreement(
    first: ClusteredModel, second: ClusteredModel, table: Table
) -> tuple[Array, float]:
    """Pair two models' clusters by overlap.

    Gives each of the second's partner in the first, and the share of pixels on which they differ.
    """
    first_labels, second_labels = first.assign(table), second.assign(table)
    partners = match(first_labels, second_labels, second.k, table.counts)
    return partners, float(
        table.counts[first_labels != partners[second_labels]].sum() / table.counts.sum()
    )


def beats(error: float, rival: float) -> bool:
    """Whether an RMSE is lower by more than a tie."""
    return error * (1 + TIE) < rival


def verdict(errors: Mapping[str, float]) -> str:
    """One sentence on who has the lowest RMSE."""
    best = min(errors.values())
    leaders = [name for name, error in errors.items() if not beats(best, error)]
    if len(leaders) > 1:
        return (
            f"{in_words(leaders)} tie for the lowest error: RMSE {best:.2f}, within {TIE:.1%} of "
            "each other."
        )
    rivals = [(error, name) for name, error in errors.items() if name != leaders[0]]
    if not rivals:
        return f"{leaders[0]} has an RMSE of {best:.2f}."
    next_error, runner_up = min(rivals)
    return (
        f"{leaders[0]} has the lowest error: RMSE {best:.2f}, against {next_error:.2f} for "
        f"{runner_up}."
    )


def agreement_verdict(coverings: Mapping[str, float], scored: Sequence[str], pictures: int) -> str:
    """One sentence on mean covering. `scored` names those of the pictures that have truth."""
    where = f" over the {pictures} pictures" if pictures > 1 else ""
    if len(scored) < pictures:
        where = f" on {in_words(scored)} alone ({len(scored)} of the {pictures} pictures)"
    ranked = sorted(coverings, key=coverings.__getitem__, reverse=True)
    listed = in_words([f"{coverings[name]:.2f} for {name}" for name in ranked])
    return f"Covering of the ground truth{where}, best first: {listed}."


def luck_verdict(errors: Sequence[float], repeatable: float) -> str:
    """How the repeatable start fares against these random ones."""
    worse = sum(beats(repeatable, error) for error in errors)
    better = sum(beats(error, repeatable) for error in errors)
    return (
        f"Of {len(errors)} random starts, {worse} end worse than kernel-subtractive k-means, "
        f"{better} end better, and {len(errors) - worse - better} tie with it (within {TIE:.1%}). "
        f"Their RMSE runs from {min(errors):.2f} to {max(errors):.2f}."
    )
