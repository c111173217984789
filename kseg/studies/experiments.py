"""Experiments that set methods against each other on one picture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kseg.picture.picture import Picture, as_picture
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Scene, Table, included, prepare
from kseg.segmentation.scores import Agreement, agreement, psnr, tally_colors
from kseg.segmentation.settings import FEATURES, Settings
from kseg.studies.regions import Regions, find_regions
from kseg.support.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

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

Run = Result[ClusteredModel] | Regions


def settings_for(method: str, settings: Settings) -> Settings:
    if method in GROUPINGS:
        return settings.but(features=GROUPINGS[method])
    if method not in METHODS:
        known = ", ".join([*METHODS, REGIONS, *GROUPINGS])
        raise ValueError(f"methods must be among {known}, not {method!r}")
    init, refine = METHODS[method]
    return settings.but(init=init, refine=refine)


def score_row(method: str, run: Run) -> dict[str, Any]:
    iterations, seconds = (
        (run.iterations, run.model.seconds) if isinstance(run, Result) else (0, run.seconds)
    )
    rmse = run.tally.rmse
    scores = {"rmse": rmse, "psnr": psnr(rmse), "iterations": iterations, "seconds": seconds}
    return {"method": method, **scores}


def run_methods(
    methods: Iterable[str],
    settings: Settings,
    segment: Callable[[Settings], Result[ClusteredModel]],
    regions: Callable[[Settings], Regions],
    against_people: Callable[[Run], Agreement | None],
) -> Iterator[tuple[Run, dict[str, Any]]]:
    """Each method's run, with its row of scores. The callables do the work, or recall it."""
    for method in methods:
        run = regions(settings) if method == REGIONS else segment(settings_for(method, settings))
        scores = against_people(run)
        yield run, score_row(method, run) | (scores._asdict() if scores else {})


def compare(
    picture: Picture | Array,
    k: int | str = 3,
    methods: Iterable[str] = SIX,
    truth: Sequence[Array] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """A row per method: method, rmse, psnr, iterations, seconds; with `truth`, pri, vi, covering.

    `seconds` is the time to fit. Counting colours and painting pixels are the same for all.
    """
    import pandas as pd

    if settings.keys() & {"init", "refine"}:
        raise ValueError("init and refine are set by each method; choose with methods instead")
    whole, shared = as_picture(picture), Settings.of(k=k, **settings)
    scenes: dict[str, Scene] = {}

    def segment(own: Settings) -> Result[ClusteredModel]:
        if own.features not in scenes:
            # Without ground truth or cleaning the scores need no pixels, so one is painted.
            scene, needs_pixels = prepare(whole, own), truth is not None or own.cleans
            scenes[own.features] = scene if needs_pixels else scene.reduced(1)
        return label(fit_scene(scenes[own.features], own), scenes[own.features])

    runs = run_methods(
        methods,
        shared,
        segment,
        lambda own: find_regions(included(whole, own), own.features),
        lambda run: None if truth is None else agreement(run.labels, truth),
    )
    return pd.DataFrame([row for _, row in runs])


def rmse_of(model: ClusteredModel, table: Table) -> float:
    return tally_colors(table, model.assign(table), model.centers).rmse


def error_by_round(model: ClusteredModel, table: Table) -> dict[int, float]:
    """The whole picture's RMSE after each round; a long run is sampled, more thinly as it goes."""
    last = model.trace.rounds if model.trace else 0
    rounds = (
        range(last + 1) if last <= 12 else np.unique(np.rint(np.geomspace(1, last + 1, 12)) - 1)
    )
    return {int(index): rmse_of(model.at_round(int(index), table), table) for index in rounds}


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
    return match(reference.labels, result.labels, result.k)


def disagreement(
    first: ClusteredModel, second: ClusteredModel, table: Table
) -> tuple[Array, float]:
    """The second's partners in the first, and the share of the picture that is not in partners."""
    one, other = first.assign(table), second.assign(table)
    partners = match(one, other, second.k, table.counts)
    return partners, float(table.counts[one != partners[other]].sum() / table.counts.sum())


def beats(error: float, rival: float) -> bool:
    """Whether an RMSE is lower by more than a tie."""
    return error * (1 + TIE) < rival


def in_words(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def verdict(errors: Mapping[str, float]) -> str:
    """One sentence on who has the lowest RMSE."""
    best = min(errors.values())
    leaders = [name for name, error in errors.items() if not beats(best, error)]
    if len(leaders) > 1:
        return (
            f"{in_words(leaders)} tie for the lowest error: RMSE {best:.2f}, within {TIE:.1%} of "
            "each other."
        )
    others = sorted((error, name) for name, error in errors.items() if name != leaders[0])
    if not others:
        return f"{leaders[0]} has an RMSE of {best:.2f}."
    return (
        f"{leaders[0]} has the lowest error: RMSE {best:.2f}, against {others[0][0]:.2f} for "
        f"{others[0][1]}."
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
