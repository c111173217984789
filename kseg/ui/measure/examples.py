"""Counting by example on the enlarged picture: its tools, what they do, and its controls."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from kseg.color.spaces import from_hex
from kseg.counting.by_example.counter import Counter
from kseg.counting.by_example.example import MOST_KINDS, Place, checked_place, kinds_of
from kseg.counting.rules import LEAST_ALIKE, MOST_ALIKE, MOST_CORNERS
from kseg.features.weights import SAM
from kseg.measuring.items import Item
from kseg.measuring.objects import Objects
from kseg.output.overlay import KIND_COLORS
from kseg.project import actions
from kseg.project.project import Project
from kseg.shapes.contours import Shape, enclosed
from kseg.support.checks import Point
from kseg.support.words import counted
from kseg.ui import weights, widgets
from kseg.ui.hosting import host
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.evaluation import BY_EXAMPLE
from kseg.ui.viewer import Tool
from kseg.ui.widgets import bound

LIKE = "like "  # begins a tool's name, and the number of its kind ends it
WITHIN = Tool("within", "Area", "loop", "Drag a loop or a box around the part to count in.")
_HINT = "Click one, or drag a box around it. kseg finds all like it."
_NOT_THIS = "#ff3b30"
_LEAST_LOOP = 0.2  # of the box around it
_WAS_TRIED = "tried an example"  # a key of `Workspace.local_state`
_LEAST_DRAG = 0.004  # of the picture's sides; a smaller box or loop is a click that slipped


def tools(project: Project) -> list[Tool]:
    """One for each kind, and one for a further kind."""
    if not host().has_networks:
        return []
    kinds = kinds_of(project.rules.examples)
    labels = [kind or "Example" for kind in kinds or [""]]
    if 0 < len(kinds) < MOST_KINDS:
        labels.append("New kind")
    return [
        Tool(f"{LIKE}{index}", label, "area", _HINT, KIND_COLORS[index])
        for index, label in enumerate(labels)
    ]


def _teach(
    context: MeasureContext, item: Item, counter: Counter, place: Place, kind: str | None
) -> None:
    context.space.local_state[_WAS_TRIED] = True
    if weights.are_here(SAM):
        with context.space.receiving(item.name):
            example = counter.example(place, kind, context.space.store.project.rules.examples)
            title = "Drop" if kind is None else "Add an example"
            context.do(f"{title} in {item.name}", actions.with_example, example)


def give(
    context: MeasureContext, item: Item, counter: Counter, tool: str, points: Sequence[Point]
) -> None:
    """An example, from a click or a drag with one of the `tools`."""
    is_box = np.abs(np.subtract(points[-1], points[0])).min() >= _LEAST_DRAG
    place = checked_place((*points[0], *points[-1])) if is_box else points[0]
    kind = actions.kind_at(context.space.store.project, int(tool.removeprefix(LIKE)))
    _teach(context, item, counter, place, kind)


def reject(context: MeasureContext, item: Item, found: Objects, shape: Shape) -> None:
    """That thing becomes an example of what not to count."""
    (rows, columns), (width, height) = shape.box, found.picture.size
    box = columns.start / width, rows.start / height, columns.stop / width, rows.stop / height
    _teach(context, item, found.counter, box, None)


def mark_area(context: MeasureContext, loop: Sequence[Point]) -> None:
    """For every picture. A drag that encloses next to nothing is a box's diagonal."""
    if (sides := np.ptp(loop, axis=0)).min() < _LEAST_DRAG:
        return
    area: Any = loop[:: 1 + len(loop) // MOST_CORNERS]
    if abs(enclosed(np.array(loop) @ (1, 1j))) < _LEAST_LOOP * sides.prod():
        area = *np.min(loop, axis=0).tolist(), *np.max(loop, axis=0).tolist()
    context.do("Mark the area to count in", actions.with_rules, within=area)


def marks(project: Project, counter: Counter) -> dict[str, Any]:
    """For the viewer: the marked area, and where this picture has things not to count."""
    unwanted = [example for example in project.rules.examples if example.kind is None]
    clicks = [
        {"at": example.point, "tool": "drop", "color": _NOT_THIS}
        for example in unwanted
        if example.picture == counter.fingerprint
    ]
    return {"clicks": clicks, "loop": project.rules.within}


def offer(context: MeasureContext, is_needed: bool) -> None:
    """To download the network, once an example is needed or has been tried."""
    if host().has_networks and (is_needed or context.space.local_state.get(_WAS_TRIED)):
        weights.ready(BY_EXAMPLE, SAM)


def _rename(context: MeasureContext, kind: str, key: str) -> None:
    context.do(f"Rename {kind}", actions.with_kind_named, kind, st.session_state[key])


def _kinds(context: MeasureContext, found: Objects) -> None:
    for index, (kind, count) in enumerate(found.counts.items()):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            st.html(widgets.swatch(from_hex(KIND_COLORS[index])), width="content")
            # Its name is in its key, so that a new field can never be drawn empty.
            st.text_input(
                f"Name of kind {index + 1}",
                kind,
                max_chars=40,
                key=(key := f"kind {index} {kind}"),
                on_change=_rename,
                args=(context, kind, key),
                label_visibility="collapsed",
            )
            st.markdown(f"**{count:,}**", width=60)


def _adopt_alike(context: MeasureContext, percent: int) -> None:
    context.do("Change how alike things must be", actions.with_rules, alike=percent / 100)


def controls(context: MeasureContext, found: Objects | None) -> None:
    """Each kind's name and count, how alike things must be, and the ways back."""
    rules = context.project.rules
    if found:
        _kinds(context, found)
    if rules.examples:
        bound(
            st.slider,
            f"How like the {counted(len(rules.examples), 'example')} a thing must be",
            "alike",
            round(100 * rules.alike),
            partial(_adopt_alike, context),
            min_value=round(100 * LEAST_ALIKE),
            max_value=round(100 * MOST_ALIKE),
            step=5,
            format="%d%%",
        )
    if rules.examples or rules.within:
        with st.container(horizontal=True):
            if rules.examples:
                context.button("Forget the examples", actions.without_examples, type="tertiary")
            if rules.within:
                everywhere = partial(actions.with_rules, within=None)
                context.button("Count everywhere", everywhere, type="tertiary")
