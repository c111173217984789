"""The charts of Tune."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from kseg.cluster.choosing_k import CLEAR_WIDTH, Suggestion
from kseg.output.records import Row
from kseg.studies.charts import ACCENT, GREY, RMSE_AXIS, new_figure
from kseg.studies.compression import Saved
from kseg.support.arrays import Array

_BLUE = "#2f7fc1"


def _line(
    name: str, x: Sequence[float], y: Sequence[float], color: str, dash: str = "solid"
) -> Row:
    line = {"color": color, "dash": dash, "width": 3}
    return {"name": name, "x": list(x), "y": list(y), "mode": "lines+markers", "line": line}


def error_by_k(errors: Mapping[int, float]) -> go.Figure:
    """The curve whose knee suggests k."""
    curve = _line("RMSE", list(errors), list(errors.values()), _BLUE)
    axes = {"xaxis": {"tickvals": list(errors)}, "yaxis": {"rangemode": "tozero"}}
    return new_figure([curve], "Number of clusters, k", RMSE_AXIS, height=280, **axes)


def error_grid(rmse: Array, axes: Sequence[tuple[str, Sequence[str | float]]]) -> go.Figure:
    """A heat map, from the title and ticks of the axis across and of the one down."""
    cells = {
        "type": "heatmap",
        "z": rmse,
        "meta": "GnBu",
        "colorbar": {"title": {"text": RMSE_AXIS}},
    }
    across, down = (
        {"tickvals": list(range(len(ticks))), "ticktext": list(map(str, ticks))}
        for _, ticks in axes
    )
    return new_figure([cells], axes[0][0], axes[1][0], xaxis=across, yaxis=down)


def silhouettes(advice: Suggestion) -> go.Figure:
    """Each cluster's mean silhouette at each k. The lowest decides."""
    ks = list(range(2, len(advice.widths) + 2))
    each = {
        "name": "Each cluster",
        "x": [k for k, widths in zip(ks, advice.widths, strict=True) for _ in widths],
        "y": [width for widths in advice.widths for width in widths],
        "mode": "markers",
        "marker": {"color": GREY},
    }
    clear = _line("Clearly apart", [1.5, len(ks) + 1.5], [CLEAR_WIDTH] * 2, ACCENT, "dash")
    traces = [
        each,
        _line("The lowest", ks, list(map(min, advice.widths)), _BLUE),
        clear | {"mode": "lines"},
    ]
    axes = {"xaxis": {"tickvals": ks}, "yaxis": {"rangemode": "tozero"}}
    return new_figure(traces, "Number of clusters, k", "Mean silhouette", height=300, **axes)


def file_sizes(colors: Sequence[Saved], jpegs: Sequence[Saved]) -> go.Figure:
    """PSNR against bits a pixel. A file with no loss has no PSNR to plot."""
    colors, jpegs = ([file for file in files if file.psnr < np.inf] for files in (colors, jpegs))
    psnrs = [file.psnr for file in colors]
    traces = [
        _line("k colours, log₂ k", [np.log2(file.k or 1) for file in colors], psnrs, GREY, "dot"),
        _line("k colours, as PNG", [file.bits for file in colors], psnrs, _BLUE),
        _line("JPEG", [file.bits for file in jpegs], [file.psnr for file in jpegs], ACCENT, "dash"),
    ]
    return new_figure(traces, "Bits a pixel", "PSNR (dB)", xaxis={"rangemode": "tozero"})
