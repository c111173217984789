"""Measure's charts."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kseg.measuring.likeness import Likeness
from kseg.studies.charts import ACCENT, GREY, as_text, new_figure, short
from kseg.support.arrays import Array

_MOST_LABELS = 60


def against_truth(
    name: str, titles: Sequence[str], true: Array, measured: Array, painted: Container[str]
) -> go.Figure:
    top = 1.05 * max(1.0, true.max(), measured.max())
    line = {"x": [0, top], "y": [0, top], "mode": "lines", "line": {"color": GREY, "width": 1}}
    traces: list[dict[str, Any]] = [line | {"name": "Exactly right", "hoverinfo": "skip"}]
    is_painted = np.array([title in painted for title in titles])
    for label, own, symbol in (
        ("Not painted", ~is_painted, "circle"),
        ("Painted", is_painted, "diamond-open"),
    ):
        traces.append(
            {
                "name": label,
                "x": true[own],
                "y": measured[own],
                "text": [as_text(titles[index]) for index in np.flatnonzero(own).tolist()],
                "mode": "markers",
                "marker": {"color": ACCENT, "size": 9, "symbol": symbol},
                "hovertemplate": "%{text}<br>true %{x:.1f}%, measured %{y:.1f}%<extra></extra>",
            }
        )
    axis = {"range": [-0.02 * top, top]}
    return new_figure(
        traces, f"True {short(name)} (%)", f"Measured {short(name)} (%)", xaxis=axis, yaxis=axis
    )


def likeness_chart(titles: Sequence[str], alike: Likeness) -> go.Figure:
    """The tree at the left of the matrix, with a row for each picture."""
    order, count = alike.order, len(titles)
    gaps = np.full((len(alike.branches), 1, 2), np.nan)
    places, heights = np.concatenate([alike.branches, gaps], axis=1).reshape(-1, 2).T
    names = [short(titles[index]) for index in order]
    tree = {"x": 100 * (1 - heights), "y": places, "mode": "lines", "hoverinfo": "skip"}
    matrix: dict[str, Any] = {
        "type": "heatmap",
        "z": (100 * alike.matrix[np.ix_(order, order)]).astype(np.float32),
        "xaxis": "x2",
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": "Alike (%)"}, "thickness": 12}
        | {"orientation": "h", "y": 1, "yanchor": "bottom", "ypad": 2, "len": 0.6, "x": 0.65},
        "hovertemplate": "%{z:.1f}% alike<extra></extra>",
    }
    labels: dict[str, Any] = {"showticklabels": False}
    if count <= _MOST_LABELS:
        labels = {"tickvals": list(range(count)), "ticktext": names}
        matrix["text"] = [[f"{one} and {other}" for other in names] for one in names]
        matrix["hovertemplate"] = "%{text}: " + matrix["hovertemplate"]
    bare = {"showgrid": False, "zeroline": False}
    return new_figure(
        [tree | {"line": {"color": ACCENT, "width": 2}}, matrix],
        "Alike (%)",
        height=int(np.clip(170 + 15 * count, 420, 1100)),
        showlegend=False,
        xaxis={"domain": [0, 0.28]} | bare,
        xaxis2={"domain": [0.3, 1], "showticklabels": False, "fixedrange": True} | bare,
        yaxis={"range": [count - 0.5, -0.5], "side": "right", "anchor": "x2"} | labels | bare,
    )
