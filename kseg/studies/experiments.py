"""Experiments that set methods against each other on one picture."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kseg.picture.picture import Picture, as_picture
from kseg.segmentation.clustered import ClusteredModel
from kseg.segmentation.fitting import fit_table
from kseg.segmentation.regions import regions
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Table, included, prepare
from kseg.segmentation.scores import agreement, psnr, tally_colors, tally_pixels
from kseg.segmentation.settings import Settings
from kseg.shapes.pieces import find_pieces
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
REPEATABLE = ("Kernel-subtractive k-means", "Subtractive + k-means")
TIE = 0.005  # errors within this fraction of each other are a tie


def settings_for(method: str, settings: Settings) -> Settings:
    if method not in METHODS:
        raise ValueError(f"methods must be among {', '.join([*METHODS, REGIONS])}, not {method!r}")
    init, refine = METHODS[method]
    return replace(settings, init=init, refine=refine)


def score_row(method: str, result: Result) -> dict[str, Any]:
    return {
        "method": method,
        "rmse": result.rmse,
        "psnr": result.psnr,
        "iterations": result.iterations,
        "seconds": result.model.seconds,
    }


def run_regions(picture: Picture) -> tuple[Array, Array, dict[str, Any]]:
    """Regions as one more method: its labels, each region's mean colour, and its row of scores."""
    began = time.perf_counter()
    labels = regions(picture)
    seconds = time.perf_counter() - began
    colors = mean_colors(picture.pixels, labels)
    rmse = tally_pixels(picture.pixels, labels, colors).rmse
    return (
        labels,
        colors,
        {"method": REGIONS, "rmse": rmse, "psnr": psnr(rmse), "iterations": 0, "seconds": seconds},
    )


def mean_colors(pixels: Array, labels: Array) -> Array:
    pieces = find_pieces(labels)
    own, sums = pieces.labels + 1, pieces.mean_colors(pixels) * pieces.sizes
    return (
        np.array([np.bincount(own, channel)[1:] for channel in sums]).T
        / np.bincount(own, pieces.sizes)[1:, None]
    )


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
    picture, shared = as_picture(picture), Settings.of(k=k, **settings)
    scene = prepare(picture, shared)
    # Without ground truth or cleaning the scores need no pixels, so a single one is painted.
    canvas = scene if truth is not None or shared.cleans else scene.reduced(1)
    rows = []
    for method in methods:
        if method == REGIONS:
            labels, _, row = run_regions(included(picture, shared))
        else:
            result = label(fit_table(scene.table, settings_for(method, shared)), canvas)
            labels, row = result.labels, score_row(method, result)
        rows.append(row if truth is None else row | agreement(labels, truth)._asdict())
    return pd.DataFrame(rows)


def rmse_of(model: ClusteredModel, table: Table) -> float:
    return tally_colors(table, model.assign(table), model.centers).rmse


def error_by_round(model: ClusteredModel, table: Table) -> dict[int, float]:
    """The whole picture's RMSE after each round; a long run is sampled, more thinly as it goes."""
    last = model.trace.rounds if model.trace else 0
    rounds = (
        range(last + 1) if last <= 12 else np.unique(np.rint(np.geomspace(1, last + 1, 12)) - 1)
    )
    return {int(index): rmse_of(model.at_round(int(index), table), table) for index in rounds}


def match(reference: Array, centers: Array) -> Array:
    """For each centre, the index of its partner in `reference`; those left over get new indices."""
    from scipy.optimize import linear_sum_assignment

    costs = np.zeros((len(centers), max(len(centers), len(reference))))
    costs[:, : len(reference)] = np.square(centers[:, None] - reference).sum(axis=2)
    return linear_sum_assignment(costs)[1]


def matched_labels(reference: Result, result: Result) -> Array:
    return np.append(match(reference.centers, result.centers), -1)[result.labels]


def disagreement(first: ClusteredModel, second: ClusteredModel, table: Table) -> float:
    """The share of the whole picture that two models put in clusters that are not partners."""
    differ = first.assign(table) != match(first.centers, second.centers)[second.assign(table)]
    return float(table.counts[differ].sum() / table.counts.sum())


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


def luck_verdict(errors: Sequence[float], repeatable: float) -> str:
    """How the repeatable start fares against these random ones."""
    worse = sum(beats(repeatable, error) for error in errors)
    better = sum(beats(error, repeatable) for error in errors)
    return (
        f"Of {len(errors)} random starts, {worse} end worse than kernel-subtractive k-means, "
        f"{better} end better, and {len(errors) - worse - better} tie with it (within {TIE:.1%}). "
        f"Their RMSE runs from {min(errors):.2f} to {max(errors):.2f}."
    )
