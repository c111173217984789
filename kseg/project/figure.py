"""The figure by treatment: each picture as a point, with each group's mean and interval."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from textwrap import fill
from typing import Any

import numpy as np

from kseg.output.plotting import plotted
from kseg.project.groups import Summary
from kseg.support.errors import ProjectError

MOST_TREATMENTS = 24
CAPTION = "Each point is a picture. Bars show the mean and its 95% confidence interval."
# Okabe and Ito's colours, which stay apart for colour-blind readers. The markers differ too.
_COLORS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_MARKERS = "osD^vPX*"
_MOST_TICKS = 8


def _label(text: str, width: int) -> str:
    printable = "".join(filter(str.isprintable, text))
    return fill(printable, width, max_lines=3, placeholder="…")


def _spread(count: int, width: float) -> Any:
    """Offsets that keep equal points apart, and are the same each time."""
    return ((np.arange(count) * 0.618 + 0.5) % 1 - 0.5) * width


def _draw(axes: Any, group: Summary, place: float, width: float, style: int) -> None:
    color, marker = _COLORS[style % len(_COLORS)], _MARKERS[style % len(_MARKERS)]
    places = place + _spread(len(group.values), width)
    axes.scatter(places, group.values, 24, color, marker=marker, alpha=0.45, lw=0, clip_on=False)
    margin = group.interval[1] - group.mean if group.interval else None
    axes.errorbar(place, group.mean, margin, color=color, marker="_", ms=20, mew=2, capsize=4)


def _by_treatment(axes: Any, groups: Sequence[Summary]) -> None:
    for place, group in enumerate(groups):
        _draw(axes, group, place, 0.35, place)
    width = max(8, 60 // len(groups))
    labels = [f"{_label(group.treatment, width)}\nn = {len(group.values)}" for group in groups]
    axes.set_xticks(range(len(groups)), labels)
    axes.set(xlim=(-0.6, len(groups) - 0.4), xlabel="Treatment")


def _over_time(axes: Any, series: dict[str, list[Summary]]) -> None:
    from matplotlib.dates import date2num

    times = sorted({group.when for groups in series.values() for group in groups})  # type: ignore[type-var]
    are_dates = isinstance(times[0], date)
    places = dict(zip(times, date2num(times) if are_dates else times, strict=True))
    gaps = np.diff(list(places.values()))
    step = min(0.05 * gaps.sum(), 0.6 * gaps.min() / len(series))  # between treatments
    lines, labels = [], []
    for style, (treatment, groups) in enumerate(series.items()):
        shift = (style - (len(series) - 1) / 2) * step
        for group in groups:
            _draw(axes, group, places[group.when] + shift, 0.6 * step, style)
        lines += axes.plot(
            [places[group.when] + shift for group in groups],
            [group.mean for group in groups],
            color=_COLORS[style % len(_COLORS)],
            marker=_MARKERS[style % len(_MARKERS)],
        )
        counts = sorted({len(group.values) for group in groups})
        count = f"{counts[0]} to {counts[-1]}" if counts[1:] else counts[0]
        labels.append(f"{_label(treatment, 24)}\nn = {count} each time")
    if are_dates:
        axes.xaxis_date()
    if len(times) <= _MOST_TICKS and gaps.min() > 0.14 * gaps.sum():
        axes.set_xticks(list(places.values()), [str(t) if are_dates else f"{t:g}" for t in times])
    axes.set_xlabel("Date" if are_dates else "Time")
    axes.legend(lines, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _limit_axis(axes: Any, groups: Sequence[Summary], most: float) -> bool:
    """From zero, and not so far that the points flatten. True if that cuts an interval."""
    values = [value for group in groups for value in group.values]
    ends = [end for group in groups for end in group.interval or ()]
    low, high = min(0, *values), max(0, *values)
    top = min(max([high, *ends]), high + 0.5 * (high - low), most)
    axes.set_ylim(1.05 * low, 1.05 * top or 1)
    return any(not 1.05 * low <= end <= 1.05 * top for end in ends)


def figure_bytes(groups: Sequence[Summary], quantity: str, kind: str) -> bytes:
    """As "svg", or as "png" at 300 dpi. With several dates it is a time course."""
    series = defaultdict(list)
    for group in groups:
        series[group.treatment].append(group)
    if not 0 < len(series) <= MOST_TREATMENTS:
        raise ProjectError(
            f"A figure shows 1 to {MOST_TREATMENTS} treatments, and there are {len(series):,}."
        )
    is_course = len({group.when for group in groups}) > 1
    inches = (7, max(4, 0.45 * len(series))) if is_course else (max(7, 0.8 * len(series)), 4)

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        if is_course:
            _over_time(axes, series)
        else:
            _by_treatment(axes, groups)
        axes.set_ylabel(_label(quantity, 45))
        is_clipped = _limit_axis(axes, groups, 100 if quantity.endswith("(%)") else np.inf)
        caption = f"{CAPTION} Some run off the axis." if is_clipped else CAPTION
        figure.supxlabel(caption, fontsize=8, color="#444444")

    return plotted(draw, inches, kind)
