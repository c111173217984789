"""Charts of a study of many pictures. Each point's `customdata` is its picture's number."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from kseg.output.records import Row
from kseg.studies.charts import ACCENT, GREY, RMSE_AXIS, SCORES, method_style, new_figure, short
from kseg.studies.summary import by_picture


def _points(method: str, x: pd.Series, y: object) -> Row:
    color, symbol = method_style(method)
    return {
        "name": method,
        "x": x.tolist(),
        "y": np.asarray(y).tolist(),
        "mode": "markers",
        "marker": {"color": color, "symbol": symbol, "size": 7, "opacity": 0.7},
        "unselected": {"marker": {"opacity": 0.7}},
        "customdata": list(range(len(x))),
        "text": [short(name) for name in x.index],
        "hovertemplate": f"%{{text}}<br>{method}<extra></extra>",
    }


def differences(scores: pd.DataFrame, summary: pd.DataFrame, score: str) -> go.Figure:
    """A point for each picture, and under each method's points their mean with its interval."""
    table, rows = by_picture(scores, score), summary[summary["score"] == score]
    against, rows = rows["against"].iloc[0], rows[rows["method"] != rows["against"]]
    jitter = (np.arange(len(table)) * 0.618 % 1 - 0.75) * 0.45
    bare: Row = {"mode": "lines", "hoverinfo": "skip"}
    traces: list[Row] = [
        bare | {"x": [0, 0], "y": [-1, len(rows)], "line": {"color": GREY, "width": 1}}
    ]
    for place, row in enumerate(rows.itertuples()):
        traces.append(_points(row.method, table[row.method] - table[against], place + jitter))
        mean = {"x": [row.low, row.difference, row.high], "y": [place + 0.3] * 3}
        look = {
            "line": {"color": ACCENT, "width": 3},
            "marker": {"color": ACCENT, "size": [0, 9, 0]},
        }
        traces.append(bare | mean | look | {"mode": "lines+markers"})
    names = [name.replace("subtractive k", "subtractive<br>k") for name in rows["method"]]
    yaxis = {
        "tickvals": list(range(len(rows))),
        "ticktext": names,
        "range": [len(rows) - 0.4, -0.6],
    }
    title = f"{SCORES[score].split(',')[0]}, minus that of {against}"
    return new_figure(
        traces, title, yaxis=yaxis | {"zeroline": False}, showlegend=False, height=420
    )


def error_against_agreement(scores: pd.DataFrame) -> go.Figure:
    """A point for each picture and method."""
    errors, coverings = by_picture(scores, "rmse"), by_picture(scores, "covering")
    traces = [_points(method, errors[method], coverings[method]) for method in errors]
    return new_figure(traces, RMSE_AXIS, "Covering of the ground truth", height=420)


def most_different(scores: pd.DataFrame, count: int = 4) -> list[str]:
    """The pictures on which the methods' RMSEs lie farthest apart."""
    errors = by_picture(scores, "rmse")
    return list((errors.max(axis=1) - errors.min(axis=1)).nlargest(count).index)
