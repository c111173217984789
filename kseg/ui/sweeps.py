"""What the Tune page shows, gathered from the cache, and what a click on it adopts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kseg.cluster.choosing_k import LARGEST_K
from kseg.lesson import code
from kseg.measuring.items import Item
from kseg.segmentation.result import Result
from kseg.segmentation.settings import DESCRIPTIONS, Settings
from kseg.studies import compression, experiments, tuning
from kseg.studies.compression import Saved
from kseg.support.arrays import Array
from kseg.ui import cache, choices, widgets
from kseg.ui.code_button import as_file
from kseg.ui.segment import actions
from kseg.ui.workspace import Workspace

_THUMBNAIL = 240


def by_k(space: Workspace) -> dict[int, Result]:
    """A small result for each k, as Segment would give it before cleaning."""
    item = space.item
    ks = range(1, min(LARGEST_K, len(cache.scene(item, space.settings).table)) + 1)
    return {
        k: cache.segmented(item, actions.settings_of(space, k=k).uncleaned, _THUMBNAIL)
        for k in widgets.each(ks, "Trying each k…")
    }


@cache.STORE.cached
def _radius_map(
    item: Item, settings: Settings, *, report: Callable[[float], object]
) -> tuning.RadiusMap:
    return tuning.radius_map(cache.scene(item, settings).table, settings, report)


def by_radii(item: Item, settings: Settings) -> tuning.RadiusMap:
    """The error for each pair of radii."""
    with widgets.progress("Trying pairs of radii…") as report:
        return _radius_map(item, tuning.with_radii(settings), report=report)


def _differ(errors: Array) -> bool:
    return experiments.beats(errors.min(), errors.max())


@dataclass(frozen=True)
class KernelMap:
    """The error for each kernel (rows) and sigma (columns)."""

    kernels: list[str]
    sigmas: list[float]
    rmse: Array  # kernels x sigmas
    start_rmse: Array  # the same, before any refinement

    @property
    def shown(self) -> Array | None:
        """The first errors that tell the kernels apart: those at the end, or at the start."""
        return next((errors for errors in (self.rmse, self.start_rmse) if _differ(errors)), None)

    @property
    def verdict(self) -> str:
        """In Markdown: which kernel is best, or that they tie."""
        if _differ(self.rmse):
            best = zip(self.kernels, self.rmse.min(axis=1), strict=True)
            titles = DESCRIPTIONS["kernel"].choices
            errors = {titles[kernel]: error for kernel, error in best}
            return f"Each at its best sigma: {experiments.verdict(errors)}"
        tie = (
            f"**The kernel makes no difference here:** all {self.rmse.size} end at an RMSE of "
            f"{self.rmse.min():.2f}, within {experiments.TIE:.1%}."
        )
        if self.shown is None:
            return f"{tie} Their starts tie too."
        return f"{tie} So the map shows where they do differ: the error of the starts, unrefined."

    def cells_of(self, settings: Settings) -> list[tuple[int, int]]:
        """The column and row that are in use, if any."""
        if not settings.uses("kernel") or settings.kernel not in self.kernels:
            return []
        return [(self.sigmas.index(settings.sigma), self.kernels.index(settings.kernel))]

    def changes(self, column: int, row: int) -> dict[str, Any]:
        """The settings to change to use that cell's kernel and sigma."""
        kernel, sigma = self.kernels[row], self.sigmas[column]
        return {"init": "kernel-subtractive", "kernel": kernel, "sigma": sigma}


@cache.STORE.cached
def _start_rmse(item: Item, settings: Settings) -> float:
    starts = cache.model(item, settings).at_round(0)
    return experiments.rmse_of(starts, cache.scene(item, settings).table)


def _kernels_and_sigmas(settings: Settings) -> tuple[list[str], list[float]]:
    return list(DESCRIPTIONS["kernel"].choices), sorted({*tuning.SIGMAS, settings.sigma})


def by_kernel(item: Item, settings: Settings) -> KernelMap:
    """The error for each kernel and sigma."""
    kernels, sigmas = _kernels_and_sigmas(settings)
    shape = len(kernels), len(sigmas)
    grid = KernelMap(kernels, sigmas, np.empty(shape), np.empty(shape))
    for row, column in widgets.each(list(np.ndindex(shape)), "Trying kernels…"):
        tried = settings.but(**grid.changes(column, row))
        grid.rmse[row, column] = cache.rmse(item, tried)
        grid.start_rmse[row, column] = _start_rmse(item, tried)
    return grid


@cache.STORE.cached
def _file_sizes(item: Item, settings: Settings) -> tuple[list[Saved], list[Saved]]:
    pixels, ks = (
        cache.picture(item).pixels,
        widgets.each(compression.ks_with(int(settings.k)), "Saving each k…"),
    )
    return compression.in_colors(pixels, settings, ks), compression.as_jpegs(pixels)


def _for_files(item: Item, settings: Settings) -> Settings:
    return compression.whole_picture(settings).but(k=cache.wanted_k(item, settings))


def by_file_size(item: Item, settings: Settings) -> tuple[list[Saved], list[Saved]]:
    """The screen's copy of the picture in k colours, and as JPEGs."""
    return _file_sizes(item, _for_files(item, settings))


def code_of(space: Workspace) -> code.Code:
    """That gives the numbers of the tab on show."""
    item, settings = as_file(space.item), space.settings.uncleaned
    tab, picture = choices.TUNE_TAB.text(space[choices.TUNE_TAB]), code.loading(item)
    if tab == "file-size":
        return code.compressing(item, _for_files(space.item, settings), cache.SCREEN)
    if actions.is_palette(space):
        changes = [{"k": k, "init": each.model.settings.init} for k, each in by_k(space).items()]
        return code.trying(picture, actions.settings_of(space).uncleaned, changes)
    if tab == "radii":
        grid = by_radii(space.item, settings)
        return code.trying(
            picture, settings, [grid.changes(*mark[:2]) for mark in grid.marks.values()]
        )
    if tab == "kernel":
        kernels, sigmas = _kernels_and_sigmas(settings)
        each = "{'init': 'kernel-subtractive', 'kernel': kernel, 'sigma': sigma}"
        return code.trying(
            picture,
            settings,
            f"[\n    {each}\n    for kernel in {kernels}\n    for sigma in {sigmas}\n]",
        )
    each = f"[{{'k': k}} for k in range(1, {max(by_k(space)) + 1})] + [{{'k': 'auto'}}]"
    return code.trying(picture, settings.but(init=space.shared.init), each)
