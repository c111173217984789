"""From results to Plotly figures. They suit a light page and a dark one."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kseg.output.records import Row
from kseg.studies.experiments import GROUPINGS, METHODS, REGIONS
from kseg.support.arrays import Array

ACCENT = "#c8501e"
GREY = "#8a8f98"
RMSE_AXIS = "RMSE (levels)"
SCORE_GROUPS = {
    "RMSE and PSNR": ["rmse", "psnr"],
    "Iterations and time": ["iterations", "seconds"],
    "Agreement with people": ["pri", "vi", "covering"],
}
SCORES = {
    "rmse": "RMSE (levels), lower is better",
    "psnr": "PSNR (dB), higher is better",
    "iterations": "Iterations",
    "seconds": "Time to fit (seconds)",
    "pri": "PRI, higher is better",
    "vi": "Variation of information (bits), lower is better",
    "covering": "Covering, higher is better",
}
_SERIES = (
    "#2f7fc1",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#8a8f98",
    "#c8501e",
    "#56b4e9",
    "#8e6bd8",
    "#8c8a1f",
)
_SYMBOLS = ("circle", "square", "diamond", "cross", "x", "star", "triangle-up", "triangle-down")
_PATTERNS = ("", "/", ".", "x", "\\", "-", "|", "+")


def as_text(value: str) -> str:
    """Escape users' text for a label, in which Plotly would read tags."""
    return html.escape(value, quote=False)


def short(name: str) -> str:
    """A name as a tick label. A long one keeps its end, where file names differ."""
    return as_text(name if len(name) < 30 else "…" + name[-28:])


def method_style(method: str) -> tuple[str, str]:
    """A method's colour and marker, the same in every chart."""
    index = [*(GROUPINGS if method in GROUPINGS else METHODS), REGIONS].index(method)
    return _SERIES[index], _SYMBOLS[index % len(_SYMBOLS)]


def new_figure(traces: Sequence[Row], x: str = "", y: str = "", **layout: Any) -> go.Figure:
    """A figure in kseg's style, with axis titles `x` and `y`. `layout` overrides the style."""
    base: Row = {
        "template": "none",
        "height": 360,
        "font": {"size": 14},
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "y": 1.0, "yanchor": "bottom", "x": 0},
    }
    axis = {"automargin": True, "fixedrange": True}
    for name, title in (("xaxis", x), ("yaxis", y)):
        layout[name] = axis | {"title": {"text": title}} | layout.get(name, {})
    return go.Figure(traces, base | layout)


def score_bars(rows: Sequence[Row], score: str) -> go.Figure:
    """A bar for each method and picture."""
    pictures = list(dict.fromkeys(row["picture"] for row in rows))
    traces = []
    for index, picture in enumerate(pictures):
        picture_rows = [row for row in rows if row["picture"] == picture and score in row]
        values = [row[score] for row in picture_rows]
        digits = {"iterations": 0, "seconds": 3, "pri": 3, "covering": 3}.get(score, 2)
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": as_text(picture),
                "y": [
                    row["method"].replace("subtractive k", "subtractive<br>k")
                    for row in picture_rows
                ],
                "x": [value if np.isfinite(value) else 0 for value in values],
                "text": [f"{value:.{digits}f}".replace("inf", "infinite") for value in values],
                "textposition": "outside",
                "cliponaxis": False,
                "marker": {
                    "color": _SERIES[index % len(_SERIES)],
                    "pattern": {
                        "shape": _PATTERNS[index % len(_PATTERNS)],
                        "fillmode": "overlay",
                        "solidity": 0.15,
                    },
                },
            }
        )
    return new_figure(
        traces,
        SCORES[score],
        xaxis={"rangemode": "tozero"},
        yaxis={"autorange": "reversed"},
        showlegend=len(pictures) > 1,
        height=110 + len(rows) * (42 if len(pictures) == 1 else 21),
        margin={"l": 10, "r": 45, "t": 10, "b": 10},
    )


def error_lines(errors: Mapping[str, Mapping[int, float]], title: str) -> go.Figure:
    """A line for each method, from what it makes smaller by round."""
    traces = []
    for method, by_round in errors.items():
        color, symbol = method_style(method)
        marker = {"color": color, "symbol": symbol, "size": 9}
        traces.append(
            {
                "name": method,
                "x": list(by_round),
                "y": list(by_round.values()),
                "mode": "lines+markers",
                "marker": marker,
            }
        )
    return new_figure(traces, "Iteration (0 is the start)", title, height=340, showlegend=True)


def luck(errors: Sequence[float], marks: Mapping[str, float]) -> go.Figure:
    """Every seed's error from best to worst, with the repeatable starts as level lines."""
    order = np.argsort(errors, kind="stable")
    traces: list[Row] = [
        {
            "name": "Random starts",
            "x": np.arange(1, len(order) + 1),
            "y": np.array(errors)[order],
            "customdata": order,
            "mode": "markers",
            "marker": {"color": _SERIES[0], "size": 8},
            "hovertemplate": "Seed %{customdata}: %{y:.2f}<extra></extra>",
        }
    ]
    for (method, error), dash in zip(marks.items(), ("solid", "dash"), strict=False):
        line = {"color": method_style(method)[0], "dash": dash, "width": 3}
        traces.append(
            {
                "name": f"{method}: {error:.2f}",
                "x": [0, len(order) + 1],
                "y": [error, error],
                "mode": "lines",
                "line": line,
            }
        )
    low, high = min(*errors, *marks.values()), max(*errors, *marks.values())
    pad = max(0.08 * (high - low), 0.01 * high)  # so that a trifling spread looks trifling
    return new_figure(
        traces,
        "Seeds, from luckiest to unluckiest",
        RMSE_AXIS,
        yaxis={"range": [low - pad, high + pad]},
    )


def stacked_shares(
    names: Sequence[str], series: Mapping[str, tuple[Sequence[float], str]]
) -> go.Figure:
    """A bar for each picture. `series` gives each class's percentages and colour."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": as_text(name),
            "y": list(range(len(names))),
            "x": shares,
            "texttemplate": "%{x:.1f}",
            "textposition": "inside",
            "textangle": 0,
            "textfont": {"size": 13},
            "hovertemplate": "%{x:.2f}%",
            "marker": {"color": color, "line": {"color": GREY, "width": 1}},
        }
        for name, (shares, color) in series.items()
    ]
    ticks = list(map(short, names))
    yaxis = {
        "tickvals": list(range(len(names))),
        "ticktext": ticks,
        "range": [len(names) - 0.5, -0.5],
    }
    figure = new_figure(
        traces,
        "Share of the pixels counted (%)",
        barmode="stack",
        xaxis={"range": [0, 100]},
        yaxis=yaxis,
        showlegend=True,
    )
    return figure.update_layout(height=120 + 26 * len(names), legend_traceorder="normal")


def curves(x: Array, lines: Mapping[str, Array], x_title: str, y_title: str) -> go.Figure:
    """A line for each named series of y values, over the same x."""
    traces = [
        {
            "name": name,
            "x": x,
            "y": y,
            "mode": "lines",
            "line": {"color": _SERIES[i], "width": 3, "dash": ("solid", "dash", "dot")[i % 3]},
        }
        for i, (name, y) in enumerate(lines.items())
    ]
    return new_figure(traces, x_title, y_title, height=260, yaxis={"rangemode": "tozero"})
