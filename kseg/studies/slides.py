"""A chart as a figure for a slide. Plotly needs a browser to make files, so it is redrawn."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kseg.output.plotting import plotted

_INCHES = 6.4, 3.6  # so that type of 10 points is large on a slide
_MARKERS = {"square": "s", "diamond": "D", "diamond-open": "D", "cross": "P", "x": "X", "star": "*"}
_MARKERS |= {"triangle-up": "^", "triangle-down": "v"}
_DASHES = {"dash": "--", "dot": ":"}
_ROWS = 14  # bars or labels that fit a slide; more make it taller


def _text(label: Any) -> str:
    words = html.unescape(str(label or "").replace("<br>", " "))
    return "".join(filter(str.isprintable, words))


def _scatter(axes: Any, trace: Any) -> Any:
    return axes.plot(
        trace.x,
        trace.y,
        color=trace.line.color or trace.marker.color,
        linestyle=_DASHES.get(trace.line.dash, "-") if "lines" in trace.mode else "none",
        marker=_MARKERS.get(trace.marker.symbol, "o") if "markers" in trace.mode else None,
        markersize=4,
        markevery=np.array(trace.marker.size, bool).tolist()
        if np.ndim(trace.marker.size)
        else None,
        fillstyle="none" if "open" in (trace.marker.symbol or "") else "full",
    )[0]


def _bars(axes: Any, traces: Any, is_stacked: bool) -> list[Any]:
    """Lying ones, as all of kseg's are."""
    rows = list(dict.fromkeys(row for trace in traces for row in trace.y))
    ends, drawn = np.zeros(len(rows)), []
    height = 0.8 if is_stacked else 0.8 / len(traces)
    for index, trace in enumerate(traces):
        places = np.array([rows.index(row) for row in trace.y], int)
        shift = 0 if is_stacked else (index + 0.5) * height - 0.4
        bars = axes.barh(places + shift, trace.x, height, ends[places], color=trace.marker.color)
        axes.bar_label(bars, trace.text or [""] * len(places), padding=2, fontsize=8)
        ends[places] += np.multiply(trace.x, is_stacked)
        drawn.append(bars)
    axes.set_yticks(range(len(rows)), list(map(_text, rows)))
    axes.margins(x=0.12)
    return drawn


def _heatmap(axes: Any, trace: Any) -> None:
    cells = axes.imshow(trace.z, aspect="auto", cmap=trace.meta or "viridis")
    axes.figure.colorbar(cells, ax=axes, label=_text(trace.colorbar.title.text))


def _lay_out(axis: Any, wanted: Any, set_limits: Any) -> None:
    axis.set_label_text(_text(wanted.title.text))
    if wanted.tickvals is not None:
        axis.set_ticks(wanted.tickvals, list(map(_text, wanted.ticktext or wanted.tickvals)))
    if wanted.showticklabels is False:
        axis.set_ticks([])
    if wanted.range:
        set_limits(*wanted.range)
    elif wanted.rangemode == "tozero":
        set_limits(min(0, axis.get_view_interval()[0]))
    axis.set_inverted(axis.get_inverted() or wanted.autorange == "reversed")


def chart_file(chart: go.Figure, kind: str) -> bytes:
    """As "svg" or "png", in dark ink on white."""
    layout, bars = chart.layout, [trace for trace in chart.data if trace.type == "bar"]
    names = sorted({trace.xaxis or "x" for trace in chart.data})
    sideways = [layout[name.replace("x", "xaxis")] for name in names]

    def draw(figure: Any) -> None:
        widths = [np.ptp(axis.domain or (0, 1)) for axis in sideways]
        panels = figure.subplots(1, len(names), sharey=True, squeeze=False, width_ratios=widths)[0]
        drawn = _bars(panels[0], bars, layout.barmode == "stack") if bars else []
        for trace in chart.data:
            axes = panels[names.index(trace.xaxis or "x")]
            if trace.type == "heatmap":
                _heatmap(axes, trace)
            elif trace.type == "scatter":
                drawn.append(_scatter(axes, trace))
        for axes, wanted in zip(panels, sideways, strict=True):
            _lay_out(axes.xaxis, wanted, axes.set_xlim)
        _lay_out(panels[0].yaxis, layout.yaxis, panels[0].set_ylim)
        if layout.showlegend or (layout.showlegend is None and len(drawn) > 1):
            labels = [_text(trace.name) for trace in chart.data]
            figure.legend(drawn, labels, loc="outside upper center", ncols=2, frameon=False)

    rows = len(layout.yaxis.tickvals or ()) or sum(len(trace.y) for trace in bars)
    return plotted(draw, (_INCHES[0], _INCHES[1] * min(max(1, rows / _ROWS), 5)), kind)
