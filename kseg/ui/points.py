"""The points that a lesson clusters in place of a picture: ready shapes, a drawing, or a table."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import streamlit as st
from PIL import Image

from kseg.lesson.plane import Plane
from kseg.measuring.items import Item
from kseg.output import render
from kseg.reading import plane
from kseg.reading.columns import Columns, read_columns
from kseg.reading.plane import MOST_POINTS, SHAPES, PointSet
from kseg.reading.sheets import MOST_BYTES
from kseg.support.arrays import Array
from kseg.support.checks import Point
from kseg.ui import cache as caches
from kseg.ui import choices, controls, widgets
from kseg.ui.measure.intake import as_chosen
from kseg.ui.workspace import Workspace

# Keys of `Workspace.local_state`.
_STROKES, _IS_DRAWN, _TABLE = "drawn points", "is drawn", "table of points"
_COLUMNS = "Across", "Up"
_SPRAY, _CLICKED, _DRAGGED = 5, 20, 2  # a dab's spread in levels, and its points


class Table(NamedTuple):
    """One that was uploaded."""

    name: str
    key: str
    columns: Columns


class Chosen(NamedTuple):
    """Points, as an item that the cache can fit like any picture."""

    item: Item
    points: PointSet
    source: str  # the argument of `kseg.plane` that gives them, in Python

    @classmethod
    def of(cls, points: PointSet, source: str, owner: str = "") -> "Chosen":
        """A visitor's own have an `owner`."""
        data = render.encode(Image.fromarray(points.picture.pixels))
        key = hashlib.sha256(data + repr(points.axes).encode()).hexdigest()
        return cls(Item("points", data, key, owner=owner), points, source)

    @property
    def canvas(self) -> Plane:
        """To draw its frames on."""
        return caches.STORE.get((self.item.owner, Plane, self.item.key), lambda: Plane(self.points))


@cache
def of_shape(name: str) -> Chosen:
    """One of SHAPES."""
    return Chosen.of(plane.of_shape(name), repr(name))


@caches.STORE.cached
def _of_picture(item: Item, file_name: str) -> Chosen:
    with caches.whole(item) as picture:
        return Chosen.of(plane.of_picture(picture), file_name, item.owner)


def drawn(space: Workspace) -> Array:
    """n x 2 levels: what has been drawn so far."""
    return np.vstack([np.empty((0, 2), np.uint8), *space.local_state.get(_STROKES, ())])


def is_drawing(space: Workspace) -> bool:
    """Whether a drag on the plane adds points."""
    return space[choices.DATA] == choices.DRAWN and not space.local_state.get(_IS_DRAWN)


def spray(space: Workspace, path: Sequence[Point]) -> None:
    """Scatter points along a drag, or around a click."""
    count, random = len(drawn(space)), np.random.default_rng(len(drawn(space)))
    places = np.repeat(
        np.multiply(path, (255, -255)) + (0, 255), _DRAGGED if path[1:] else _CLICKED, 0
    )
    if count + len(places) > MOST_POINTS:
        space.problems.append(f"The plane holds up to {MOST_POINTS:,} points.")
        return
    levels = plane.of_levels(random.normal(places, _SPRAY)).levels
    space.local_state[_STROKES] = *space.local_state.get(_STROKES, ()), levels


def _column_names(space: Workspace, table: Table) -> list[str]:
    defaults = zip(_COLUMNS, table.columns.names, strict=False)
    return [space.local_state.get(f"{axis} {table.key}", name) for axis, name in defaults]


def chosen(space: Workspace, picture_source: str) -> Chosen | None:
    """None while a drawing or a table is still to come. `picture_source` loads the picture."""
    data, owner = choices.DATA.text(space[choices.DATA]), space.store.owner
    if data in SHAPES:
        return of_shape(data)
    if space[choices.DATA] == choices.CHANNELS:
        return _of_picture(space.item, picture_source)
    if space[choices.DATA] == choices.DRAWN:
        levels = drawn(space)
        return Chosen.of(PointSet(levels), repr(levels.tolist()), owner) if len(levels) else None
    if not (table := space.local_state.get(_TABLE)):
        return None
    names = _column_names(space, table)
    return Chosen.of(plane.of_columns(table.columns, names), f"{table.name!r}, {names!r}", owner)


def _choose(space: Workspace, title: str) -> None:
    space[choices.DATA] = title
    if shape := SHAPES.get(choices.DATA.text(title)):
        space.change(k=shape.k)


def take_table(space: Workspace, name: str, data: bytes) -> None:
    """An upload, in place of any earlier one."""
    with space.receiving(name := as_chosen(name)):
        space.local_state[_TABLE] = Table(
            name, hashlib.sha256(data).hexdigest(), read_columns(data)
        )
        space.place((), 1)


def chooser(space: Workspace) -> None:
    """The kind of data, and for a table its file and its two columns."""
    widgets.bound(
        st.selectbox,
        choices.DATA.label,
        choices.DATA.key,
        space[choices.DATA],
        lambda title: _choose(space, title),
        options=list(choices.DATA.options.values()),
        filter_mode=None,
    )
    if space[choices.DATA] != choices.COLUMNS:
        return
    help = "CSV or Excel, up to 5 MB, with a row for each point."
    widgets.uploader(
        "The table",
        "table",
        lambda *file: take_table(space, *file),
        help=help,
        max_upload_size=MOST_BYTES // 10**6,
    )
    if table := space.local_state.get(_TABLE):
        widgets.note(table.name)
        for axis, name in zip(_COLUMNS, _column_names(space, table), strict=True):
            options = list(table.columns.names)
            controls.local_control(st.selectbox, axis, f"{axis} {table.key}", name, options=options)


def finish_drawing(space: Workspace) -> None:
    """Go on to cluster what was drawn."""
    space.local_state[_IS_DRAWN] = True


def drawing_buttons(space: Workspace) -> None:
    """From drawing to clustering and back."""
    change, strokes = space.local_state.update, space.local_state.get(_STROKES, ())
    if not is_drawing(space):
        st.button("Draw more", on_click=change, args=({_IS_DRAWN: False},))
        return
    is_empty = not strokes
    st.button(
        "Cluster them", on_click=finish_drawing, args=(space,), type="primary", disabled=is_empty
    )
    st.button("Undo", on_click=change, args=({_STROKES: strokes[:-1]},), disabled=is_empty)
    st.button("Clear", on_click=change, args=({_STROKES: ()},), disabled=is_empty)
