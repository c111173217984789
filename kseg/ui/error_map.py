"""Tune's charts of the error, drawn as buttons: Plotly takes a first tap for a hover."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kseg.color.spaces import to_hex
from kseg.studies import tuning_charts
from kseg.support.arrays import Array
from kseg.ui import components, widgets

_SHADES = {0: (253, 244, 208), 0.25: (169, 216, 184), 1: (91, 159, 212)}  # from best to worst
_MOST_NUMBERED = 7  # columns in which a phone has room for the errors


class Axis(NamedTuple):
    """One side of an error map, with a tick for each column or row."""

    title: str
    ticks: Sequence[str | float]


def error_map(
    key: str,
    across: Axis,
    down: Axis,
    rmse: Array,
    marks: Mapping[str, Sequence[tuple[int, int]]],
    adopt: Callable[[int, int], object],
) -> None:
    """A heat map of the RMSE, in which a click calls `adopt` with the cell's column and row.

    `rmse` has a row for each tick of `down`. `marks` give their cells as (column, row).
    """
    best = rmse.min()
    worst = max(rmse.max(), 1.03 * best, 0.01)  # so that a trifling spread looks trifling
    levels = np.transpose(list(_SHADES.values()))
    shades = np.dstack(
        [np.interp((rmse - best) / (worst - best), list(_SHADES), channel) for channel in levels]
    )
    data = {
        "axes": [
            {"title": axis.title, "ticks": list(map(str, axis.ticks))} for axis in (across, down)
        ],
        "errors": [[f"{error:.2f}" for error in row] for row in rmse],
        "shades": [list(map(to_hex, row)) for row in shades],
        "isNumbered": len(across.ticks) <= _MOST_NUMBERED,
        "marks": {name: np.array(cells).tolist() for name, cells in marks.items() if cells},
        "scale": [f"{best:.2f}", f"{worst:.2f}"],
        "stops": [f"{to_hex(color)} {at:.0%}" for at, color in _SHADES.items()],
    }

    def acted(act: components.Act) -> None:
        # By their values, since a map that was just redrawn may have other ticks.
        pairs = list(zip((across, down), act["ticks"], strict=True))
        if all(tick in map(str, axis.ticks) for axis, tick in pairs):
            adopt(*(list(map(str, axis.ticks)).index(tick) for axis, tick in pairs))

    components.mount_with_acts(key, ("errors",), "errors.css", data, acted)
    widgets.save_buttons(tuning_charts.error_grid(rmse, (across, down)), key)


def error_curve(
    errors: Mapping[int, float], suggested: int, current: int, adopt: Callable[[int], object]
) -> None:
    """The RMSE against k, in which a click calls `adopt` with that k."""
    data = {
        "ks": list(errors),
        "errors": list(errors.values()),
        "suggested": suggested,
        "current": current,
    }
    components.mount_with_acts("by-k", ("curve",), "errors.css", data, lambda act: adopt(act["k"]))
    widgets.save_buttons(tuning_charts.error_by_k(errors), "by-k")
