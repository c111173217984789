"""What the Tune page shows, gathered from the cache, and what a click on it adopts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kseg.cluster.choosing_k import LARGEST_K
from kseg.measuring.batch import Item
from kseg.segmentation.result import Result
from kseg.segmentation.settings import SPECS, Settings
from kseg.studies import experiments, tuning
from kseg.support.arrays import Array
from kseg.ui import cache, widgets

_THUMBNAIL = 240


def by_k(item: Item, settings: Settings) -> dict[int, Result]:
    ks = range(1, min(LARGEST_K, len(cache.scene(item, settings).table)) + 1)
    return {
        k: cache.segmented(item, settings.but(k=k), _THUMBNAIL)
        for k in widgets.each(ks, "Trying each k…")
    }


def by_radii(item: Item, settings: Settings) -> tuning.RadiusMap:
    base, table = tuning.with_radii(settings), cache.scene(item, settings).table
    with widgets.progress("Trying pairs of radii…") as report:
        return cache.remembered(
            item, ("radii", base), lambda: tuning.radius_map(table, base, report)
        )


@dataclass(frozen=True)
class KernelMap:
    kernels: list[str]
    sigmas: list[float]
    rmse: Array  # kernels x sigmas

    @property
    def verdict(self) -> str:
        best = zip(self.kernels, self.rmse.min(axis=1), strict=True)
        titles = SPECS["kernel"].choices
        return experiments.verdict({titles[kernel]: error for kernel, error in best})

    def cells_of(self, settings: Settings) -> list[tuple[int, int]]:
        """The column and row that are in use, if any."""
        if not settings.uses("kernel") or settings.kernel not in self.kernels:
            return []
        return [(self.sigmas.index(settings.sigma), self.kernels.index(settings.kernel))]

    def changes(self, column: int, row: int) -> dict[str, Any]:
        kernel, sigma = self.kernels[row], self.sigmas[column]
        return {"init": "kernel-subtractive", "kernel": kernel, "sigma": sigma}


def by_kernel(item: Item, settings: Settings) -> KernelMap:
    kernels, sigmas = list(SPECS["kernel"].choices), sorted({*tuning.SIGMAS, settings.sigma})
    found = KernelMap(kernels, sigmas, np.empty((len(kernels), len(sigmas))))
    for row, column in widgets.each(list(np.ndindex(found.rmse.shape)), "Trying kernels…"):
        found.rmse[row, column] = cache.rmse(item, settings.but(**found.changes(column, row)))
    return found
