"""Measure's own components: the Undo bar, the contact sheet, table and histogram."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from kseg.color.spaces import from_hex
from kseg.measuring.objects import Objects
from kseg.output import render
from kseg.output.overlay import REFERENCE_COLOR, color_of
from kseg.output.tints import class_tints
from kseg.support.arrays import Array
from kseg.ui import components, session, widgets

Act = components.Act

_OUTLINE_POINTS = 50_000


def _mount(name: str, key: str, data: Mapping[str, Any], on_act: Callable[[Act], object]) -> None:
    components.mount_with_acts(key, ("measure", name), "measure/parts.css", data, on_act)


def history(undo: str, redo: str, is_unsaved: bool, on_act: Callable[[Act], object]) -> None:
    """Undo and Redo, each with its step's description or "". An act's `kind` is one of the two.

    The keys send theirs even when no step is shown, as one may be on its way. While `is_unsaved`,
    the browser asks before the tab is closed or reloaded, on kseg's other pages too.
    """
    session.workspace().local_state[session.UNSAVED] = is_unsaved
    _mount("history", "history", {"undo": undo, "redo": redo, "isUnsaved": is_unsaved}, on_act)


def outlines(objects: Objects) -> list[dict[str, Any]]:
    """For the viewer to draw sharp at any zoom. Places are in 10,000ths of the picture."""
    width, height = objects.picture.size
    most = int(np.clip(_OUTLINE_POINTS / max(1, len(objects)), 8, 400))

    def placed(points: Array) -> list[int]:
        pairs = np.column_stack([points.real / width, points.imag / height])
        return (10_000 * pairs).round().astype(int).ravel().tolist()

    marks = [
        (
            shape,
            number,
            f"{number}?" if shape.is_clump else "",
            color_of(shape, objects.rules.kinds),
        )
        for number, shape in enumerate(objects.shapes, start=1)
    ]
    likeness = dict(zip(objects.found.shapes, objects.found.likeness or (), strict=False))
    return [
        {
            "id": number,
            "label": label,
            "color": color,
            "isExample": likeness.get(shape) == 1,
            "at": placed(np.array([shape.center])),
            "across": round(shape.area**0.5 / width, 4),
            "lines": [
                placed(line[:: 1 + len(line) // most] + complex(shape.left + 0.5, shape.top + 0.5))
                for line in shape.lines
            ],
        }
        for shape, number, label, color in [*marks, (objects.known_area, 0, "ref", REFERENCE_COLOR)]
        if shape
    ]


class Tile(NamedTuple):
    title: str
    image: bytes | None
    lines: Sequence[tuple[str, str, str]] = ()  # each a colour, a name and a number
    flag: str = ""


def sheet(
    key: str, tiles: Sequence[Tile], on_act: Callable[[Act], object], can_remove: bool = False
) -> None:
    """An act has the `title` of a picture that was clicked, and whether it was to `remove` it."""
    shown = [
        tile._asdict() | {"image": tile.image and render.data_url(tile.image)} for tile in tiles
    ]
    _mount("sheet", key, {"tiles": shown, "canRemove": can_remove}, on_act)


def table(
    key: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    on_act: Callable[[Act], object],
    chosen: Sequence[Any] = (),
    height: int = 480,
) -> None:
    """An act has the `row`'s first cell, by which `chosen` names rows too."""
    data = {"columns": list(columns), "rows": list(rows), "chosen": list(chosen), "height": height}
    _mount("table", key, data, on_act)


def histogram(
    sizes: Array, chosen: Sequence[int], title: str, choose: Callable[[list[int]], object]
) -> None:
    """`sizes` are in the order of the objects' ids. `choose` gets the ids in a clicked bar."""
    count = int(np.clip(2 * len(sizes) ** 0.5, 5, 30))
    edges, ids = np.histogram_bin_edges(sizes, count), np.arange(len(sizes)) + 1
    bars = np.digitize(sizes, edges[1:-1])
    data = {
        "title": title,
        "edges": edges.tolist(),
        "counts": np.bincount(bars, minlength=count).tolist(),
        "chosen": np.bincount(bars[np.isin(ids, chosen)], minlength=count).tolist(),
    }
    _mount("histogram", "sizes", data, lambda act: choose(ids[bars == act["bar"]].tolist()))


def announcer(on_act: Callable[[Act], object], most_files: int, most_bytes: int) -> None:
    """Tells of the `files` chosen for the uploader, or of the `count` and `bytes` it refused."""
    _mount("chunked_upload", "announcer", {"files": most_files, "bytes": most_bytes}, on_act)


def share_lines(shares: Mapping[str, float]) -> list[tuple[str, str, str]]:
    """From each class's percentage."""
    tinted = zip(class_tints(len(shares)), shares.items(), strict=True)
    return [(tint, name, f"{share:.1f}%") for tint, (name, share) in tinted]


def key_line(entries: Sequence[tuple[str, str, str]]) -> None:
    """Which colour is which class, each with a number if it has one."""
    keys = "".join(
        f"<span>{widgets.swatch(from_hex(color))}<i>{escape(name)}</i> <b>{value}</b></span>"
        for color, name, value in entries
    )
    st.html(f'<p class="class-key">{keys}</p>')
