"""How the error on one picture depends on k, the radii and the kernel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kseg.cluster.choosing_k import Suggestion
from kseg.cluster.loop import ROUGH_TOLERANCE, refine
from kseg.cluster.radius_search import typeable
from kseg.cluster.seeding import landscape_for
from kseg.color.spaces import to_bytes
from kseg.picture.table import ColorTable, color_codes
from kseg.segmentation.models.fitting import fit_table
from kseg.segmentation.scene import Table, cloud_of
from kseg.segmentation.settings import Settings
from kseg.studies import published
from kseg.studies.experiments import rmse_of, verdict
from kseg.support.arrays import Array

SIGMAS = (0.1, 0.25, 0.5, 1.0, 2.0)
_STEPS = 11


def with_radii(settings: Settings) -> Settings:
    """The settings, with the default start if theirs has no radii."""
    return settings if settings.uses("ra") else settings.but(init="kernel-subtractive")


@dataclass(frozen=True)
class RadiusMap:
    """The error over a grid of subtractive radii, with the published, current and best pairs."""

    ra: list[float]
    rb: list[float]
    rmse: Array  # rb x ra, estimated on cells
    ran_out: Array  # rb x ra: how many starts came after the potential was used up
    marks: dict[str, tuple[float, float, float]]  # ra, rb and the whole picture's RMSE
    settings: Settings

    @property
    def marked_cells(self) -> dict[str, list[tuple[int, int]]]:
        """For each mark, its cells as (column, row)."""
        cells = {
            name: [(self.ra.index(ra), self.rb.index(rb))]
            for name, (ra, rb, _) in self.marks.items()
        }
        return cells | {"Potential runs out": list(map(tuple, np.argwhere(self.ran_out.T)))}

    def changes(self, ra: float, rb: float) -> dict[str, Any]:
        """The settings to change to get those radii, and to keep them."""
        return {"init": self.settings.init, "ra": ra, "rb": rb}


def _cell_table(table: Table) -> Table:
    """A small table with one colour for each coarse cell. Superpixels are few already."""
    if not isinstance(table, ColorTable):
        return table
    cells = table.cloud().rough
    codes, which = np.unique(color_codes(to_bytes(cells.values.T), np.uint32), return_inverse=True)
    return ColorTable(codes, np.bincount(which, cells.weights).astype(np.int64))


def _axis(steps: Array, marked: list[float]) -> list[float]:
    """The marked radii, and those steps that are not almost the same."""
    apart = [
        step
        for step in typeable(steps).tolist()
        if all(abs(step / mark - 1) > 0.12 for mark in marked)
    ]
    return sorted({*apart, *marked})


def radius_map(table: Table, settings: Settings, report: Callable[[float], object]) -> RadiusMap:
    """Estimate the RMSE for a grid of radii on coarse cells, then score the best few exactly.

    `settings` must have a start with radii. `report` is called with the fraction done.
    """
    current = fit_table(table, settings)
    assert current.seeds.ra is not None and current.seeds.rb is not None
    named = {
        "Published": (float(published.SETTINGS.ra), float(published.SETTINGS.rb)),
        "Current": (current.seeds.ra, current.seeds.rb),
    }
    cells = _cell_table(table)
    landscape = landscape_for(cloud_of(table, settings), current.k, settings)
    unit = landscape.spread / np.sqrt(current.k)
    ra, rb = (
        _axis(unit * np.geomspace(*span, _STEPS), [pair[axis] for pair in named.values()])
        for axis, span in enumerate([(0.2, 4), (0.3, 12)])
    )
    ra_grid, rb_grid = (grid.ravel() for grid in np.meshgrid(ra, rb))
    picks = landscape.pick(current.k, ra_grid, rb_grid)
    # Cells hide the squared error within them. It hardly depends on the radii, so add it back.
    current_rmse = rmse_of(current, table)
    within_cells = current_rmse**2 - rmse_of(current, cells) ** 2
    rough = replace(settings, tolerance=max(settings.tolerance * ROUGH_TOLERANCE, 0.05))

    def estimate(starts: Array) -> float:
        trace = refine(cloud_of(cells, settings), starts, rough)
        on_cells = rmse_of(current.with_clusters(trace.states[-1], cells), cells)
        return max(on_cells**2 + within_cells, 0) ** 0.5

    by_starts: dict[bytes, float] = {}  # Many pairs of radii pick the same starts.
    estimates = []
    for indices, starts in zip(np.sort(picks.indices), landscape.starts(picks), strict=True):
        if (key := indices.tobytes()) not in by_starts:
            by_starts[key] = estimate(starts)
        estimates.append(by_starts[key])
        if len(estimates) % len(ra) == 0:
            report(len(estimates) / len(ra_grid))

    def exact(pair: tuple[float, float]) -> tuple[float, float, float]:
        return *pair, rmse_of(fit_table(table, replace(settings, ra=pair[0], rb=pair[1])), table)

    marks = {"Published": exact(named["Published"]), "Current": (*named["Current"], current_rmse)}
    finalists = [
        exact((float(ra_grid[i]), float(rb_grid[i])))
        for i in np.unique(estimates, return_index=True)[1][:3]
    ]
    marks["Best"] = min(
        [marks["Current"], marks["Published"], *finalists], key=lambda mark: round(mark[2], 3)
    )
    shape = len(rb), len(ra)
    ran_out = (picks.peaks <= 0).sum(axis=1).reshape(shape)
    return RadiusMap(ra, rb, np.reshape(estimates, shape), ran_out, marks, settings)


def radii_verdict(grid: RadiusMap) -> str:
    """One sentence on which of the marked pairs has the lowest RMSE."""
    return verdict({f"“{name}”": mark[2] for name, mark in grid.marks.items()})


def why(advice: Suggestion) -> str:
    """The reason for its k."""
    if advice.silhouette:
        return "It is the most clusters that all stand clearly apart (by their silhouettes)."
    return "It is the knee of the error's curve, after which each further cluster gains less."


def reasons(advice: Suggestion) -> str:
    """Why that k, and what the other rules say."""
    other = "the silhouettes find no clearly separate groups"
    if advice.silhouette:
        other = f"the knee of this curve is at {advice.knee}"
    return f"{why(advice)} Second opinions: {other}, and Chiu's rule says {advice.chiu}."
