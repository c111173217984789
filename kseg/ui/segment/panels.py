"""Segment's screens of clusters and of connected regions."""

from typing import Any

import streamlit as st

from kseg.output import render
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.segmentation.settings.kinds import Stage
from kseg.support.words import counted
from kseg.ui import cache, components, session, views, widgets
from kseg.ui.segment import actions, numbers, parts
from kseg.ui.segment.making import OWN_COLORS
from kseg.ui.workspace import Workspace


def _columns() -> Any:
    return st.container(key="studio").columns([63, 37], gap="medium")


def _picking(space: Workspace) -> dict[str, Any]:
    """While a colour is left out, a click in the picture chooses it."""
    if not isinstance(space.settings.background, tuple):
        return {}
    picture = cache.picture(space.item)
    return {
        "hint": "Click the background",
        "on_pick": lambda at: space.change(background=picture.color_at(*at)),
    }


def _legend(result: Result) -> parts.Swatches:
    return parts.Swatches(result.model.colors, result.model.names, result.shares, result.values)


def _three_starts(space: Workspace) -> None:
    for tile, slot in zip(actions.three_starts(space), st.columns(3), strict=True):
        with slot:
            widgets.tile(*tile)


def _each_cluster(space: Workspace, result: Result) -> None:
    small = cache.result(space.item, result.model, cache.THUMBNAIL)
    across = 3 if result.k < 10 else 4
    if result.k in (1, 2, 4):
        across = 2
    with st.container(key="thumbnails"):
        for index, slot in enumerate(widgets.slots(result.k, across)):
            with slot:
                title = f"{index + 1}. {result.model.names[index]}"
                widgets.tile(views.one_cluster(small, index), title, f"{result.shares[index]:.1%}")


def _stage(space: Workspace, result: Result[ClusteredModel], view: str, caption: str) -> None:
    model = result.model
    look: dict[str, Any] = {}
    if view == views.FEATURES:
        look["image"] = views.false_color(space.item, model.settings.through(Stage.POINTS))
    elif view != views.OUTLINES:
        look["colors"] = render.distinct_colors(model.k) if view == views.MAP else model.colors
    # Two things can have one mean colour, so they get outlines and numbers, unless repainted.
    is_result = view in (views.COLORS, views.POSTER)
    is_repainted = bool(model.legend.colors) and actions.paint_of(space) != OWN_COLORS
    are_things = model.settings.features == "things" and not is_repainted
    parts.stage(
        space,
        cache.result(space.item, model, parts.side_of(space)).labels,
        caption=caption,
        title="Result" if is_result else view,
        legend=_legend(result),
        is_outlined=view == views.OUTLINES or (are_things and is_result),
        **look | _picking(space),
    )


def clusters(space: Workspace) -> None:
    """The clusters and their palette, beside the colour cube and the scores."""
    view, is_palette = actions.view_of(space), actions.is_palette(space)
    with st.container(key="above"):
        with st.spinner("Segmenting…"):
            result = actions.result_of(space)
        session.show_address()  # A recolouring may now be another cluster's.
        numbers.reading(result.picture)
        if actions.shows_three(space):
            _three_starts(space)
    model, caption = result.model, counted(result.k, "own colour" if is_palette else "cluster")
    left, right = _columns()
    with left:
        if view == views.EACH:
            _each_cluster(space, result)
        elif not actions.shows_three(space):
            _stage(space, result, view, caption)
        map_colors = render.distinct_colors(model.k) if view == views.MAP else None
        parts.palette(space, _legend(result), map_colors)
    with right:
        components.run_cube(cache.scene(space.item, model.settings).table, model)
    if space.settings.k == "auto":
        caption += ", chosen for you"
    with left if actions.shows_three(space) else right:
        numbers.show(space, result, caption)


def regions(space: Workspace) -> None:
    """The connected regions in outline, beside their colour cube and scores."""
    item, settings = space.item, space.settings
    with st.container(key="above"), st.spinner("Finding regions…"):
        result = cache.regions(item, settings)
        numbers.reading(result.picture)
    legend, caption = _legend(result), counted(result.k, "connected region")
    left, right = _columns()
    with left:
        parts.stage(
            space,
            result.labels,
            caption=caption,
            title=views.REGIONS,
            legend=legend,
            is_outlined=True,
            **_picking(space),
        )
        parts.palette(space, legend)
        widgets.note("Connected areas, parted at clear edges. The start and k do not apply.")
    with right:
        components.regions_cube(cache.table(item, settings), result.centers)
        numbers.show(space, result, caption)
