"""Matplotlib figures as files, in one style."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import Any

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, to edit later.
    "svg.hashsalt": "kseg",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "date.converter": "concise",
}
_styling = threading.Lock()  # Matplotlib's settings are global.


def plotted(draw: Callable[[Any], object], inches: tuple[float, float], kind: str) -> bytes:
    """What `draw` puts on a figure of that size, as "svg", or as "png" at 300 dpi."""
    import matplotlib
    from matplotlib.figure import Figure

    with _styling, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # In an SVG, the viewer's fonts draw it.
        draw(figure := Figure(inches, layout="constrained"))
        undated = {"Date": None} if kind == "svg" else {}
        figure.savefig(file := io.BytesIO(), format=kind, dpi=300, metadata=undated)
    return file.getvalue()
