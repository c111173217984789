"""One picture, enlarged: its classes, its numbered objects, and its scale."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from kseg.counting.edits import Edit, checked_edits
from kseg.counting.rules import Rules
from kseg.measuring.items import Item
from kseg.measuring.objects import Objects, objects
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.tables import share_title, size_title
from kseg.output import render
from kseg.output.tints import veil
from kseg.picture.scale import Scale
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import prepare
from kseg.segmentation.settings import Settings
from kseg.support.checks import Point
from kseg.support.errors import PictureError
from kseg.support.words import counted
from kseg.ui import cache, choices, widgets
from kseg.ui.measure import parts, scaling, sizing, step_controls
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.images import ENLARGED, working
from kseg.ui.measure.strokes import points_of
from kseg.ui.widgets import bound

_WHOLE = "Whole objects"
_EDITING = (
    parts.Tool("choose", "Select", "point", "Click an object to find its row."),
    parts.Tool("drop", "Drop", "point", "Click an object that should not count."),
    parts.Tool("join", "Join", "line", "Click two objects that are one."),
    parts.Tool("cut", "Cut", "line", "Draw a line across an object that is two."),
)


@cache.STORE.cached
def _labelled(owner: str, item: Item, classes: Model | Settings) -> Result:
    with cache.whole(item) as picture:
        if isinstance(classes, Model):
            result = label(classes, prepare(picture.at(classes.levels), classes.scene_settings))
        else:
            scene = prepare(picture, classes)
            result = label(fit_scene(scene, classes), scene)
        return replace(result.scored(), picture=replace(result.picture))


def _unscaled(spec: MeasureSpec) -> Model | Settings:
    """The classes without the scale and rules, which change no label."""
    if not (model := spec.model):
        return spec.settings
    return model.with_legend(Legend(names=model.legend.names, ignored=model.ignored))


def _result(owner: str, item: Item, spec: MeasureSpec) -> Result:
    """At full size."""
    result = _labelled(owner, item, _unscaled(spec))
    return replace(result, model=spec.model or result.model.with_legend(spec.legend))


@cache.STORE.cached
def _unedited_objects(owner: str, item: Item, classes: Model | Settings, rules: Rules) -> Objects:
    return objects(_labelled(owner, item, classes), rules)


def _objects(owner: str, item: Item, spec: MeasureSpec, rules: Rules) -> Objects:
    finding = Rules(rules.of_class, rules.split, rules.smallest)
    found = _unedited_objects(owner, item, _unscaled(spec), finding)
    return replace(found, result=_result(owner, item, spec)).changed(item.edits, **vars(rules))


def _choose(context: MeasureContext, item: Item, ids: list[int]) -> None:
    context.space.local_state["objects"] = item.key, item.edits, ids


def _chosen(context: MeasureContext, item: Item) -> list[int]:
    """An edit numbers the objects afresh."""
    key, edits, ids = context.space.local_state.get("objects", ("", (), []))
    return ids if (key, edits) == (item.key, item.edits) else []


def _point_out(context: MeasureContext, found: Objects, item: Item, point: Point) -> None:
    """Where the reference was not recognised, a click is for that picture alone."""
    try:
        described = found.reference_at(point, 1)
    except ValueError as problem:
        context.space.problems.append(str(problem))
        return
    if context.sizing.way == sizing.KNOWN_AREA and (found.reference or not found.rules.reference):
        context.annotations.forget_references()
        context.sizing.change(reference=described)
    context.annotations.edit(item.key, Edit("reference", (point,)))


def _acted(
    context: MeasureContext,
    item: Item,
    size: tuple[int, int],
    found: Objects | None,
    act: parts.Act,
) -> None:
    if act["picture"] != item.key:
        return
    if (tool := act["tool"]) == "undo":
        context.annotations.undo_edit(item.key)
        return
    points = points_of(act["points"])
    if tool == "ruler":
        with suppress(ValueError):
            Scale.between(points[0], points[1], size, 1)  # They may be one point.
            context.sizing.ruler = points[0], points[1], size
    elif found and tool == "choose":
        _choose(context, item, list(filter(None, [found.id_at(points[0])])))
    elif found and tool == "reference":
        _point_out(context, found, item, points[0])
    else:
        context.annotations.edit(item.key, *checked_edits([Edit(tool, points)]))


def _rule_fields(context: MeasureContext) -> None:
    own, rules, model = context.sizing, context.sizing.rules, context.model
    if context.has_classes and model:
        kinds = {_WHOLE: None} | {f"Pieces of {name}": name for name in model.classes}
        bound(
            st.selectbox,
            "The objects are",
            "of-class",
            next((title for title, name in kinds.items() if name == rules.of_class), _WHOLE),
            lambda title: own.change(of_class=kinds[title]),
            options=list(kinds),
            filter_mode=None,
        )
    for name, title in (
        ("split", "Split objects that touch"),
        ("drop_edge", "Leave out what the picture's edge cuts"),
    ):
        adopt = partial(lambda name, is_on: own.change(**{name: is_on}), name)
        bound(st.toggle, title, name, getattr(rules, name), adopt)
    bound(
        st.number_input,
        "Smallest object (pixels)",
        "smallest",
        None if rules.smallest is None else round(rules.smallest),
        lambda least: own.change(smallest=least),
        value=None,
        min_value=0,
        max_value=10**9,
        placeholder="Automatic",
    )
    if context.source == choices.OBJECTS:
        step_controls.picture_settings(context)


def _columns(found: Objects) -> dict[str, str]:
    """The spreadsheet's columns that fit beside the picture, each with its title here."""
    sizes = {}
    for quantity, power in ("area", 2), ("length", 1), ("width", 1), ("perimeter", 1):
        title = size_title(quantity, found.scale, power)
        sizes[title if found.scale else quantity] = title
    area, *lengths = sizes
    shares = [] if found.whole else list(map(share_title, found.measurements[0].shares))
    columns = ["id", area, *shares, *lengths, *(["on object"] if found.whole else [])]
    return {name: sizes.get(name, name) for name in (*columns, "roundness", "clump", "edge")}


def _object_numbers(context: MeasureContext, item: Item, found: Objects) -> None:
    table, chosen = found.rows, _chosen(context, item)
    columns, titles = map(list, zip(*_columns(found).items(), strict=True))
    sizes = np.array([row[columns[1]] for row in table], float)
    parts.table(
        "objects",
        titles,
        [[row[name] for name in columns] for row in table],
        lambda act: _choose(context, item, [act["row"]]),
        chosen,
        height=260,
    )
    parts.histogram(sizes, chosen, titles[1].capitalize(), partial(_choose, context, item))


def _picture(context: MeasureContext, item: Item, result: Result, found: Objects | None) -> None:
    own = context.sizing
    tools, more = [], dict[str, Any]()
    if found:
        # Until its area is typed, the object that was clicked is only lit up.
        clicked = [found.id_at(one.points[0]) for one in item.edits if one.kind == "reference"]
        chosen = [*_chosen(context, item), *filter(None, clicked[-1:] * (not found.reference))]
        tools = list(_EDITING)
        more = {"outlines": parts.outlines(found), "chosen": chosen, "can_undo": bool(item.edits)}
    wanted = scaling.TOOLS.get(sizing.KNOWN_AREA if own.rules.reference else own.way)
    if wanted and (found or wanted.name == "ruler"):
        tools.append(wanted)
    is_set = bool(own.number and (own.ruler or own.rules.reference)) or own.way not in scaling.TOOLS
    small = result.reduced(ENLARGED)
    parts.viewer(
        "closeup",
        item.key,
        working(item, result.picture.levels).photo,
        partial(_acted, context, item, result.picture.size, found),
        tools,
        render.encode(veil(small.labels, result.model)) if context.has_classes else None,
        wanted=wanted.name if wanted and not is_set else "choose",
        line=own.ruler and own.ruler[:2],
        **more,
    )


def show(context: MeasureContext) -> None:
    item, spec = context.item, context.spec
    with st.container(horizontal=True, vertical_alignment="center"):
        step_controls.picture_chooser(context)
        if context.has_classes:
            is_needed = context.sizing.way == sizing.KNOWN_AREA or bool(
                context.sizing.rules.reference
            )
            keep = partial(setattr, context.sizing, "counts_objects")
            help = "Numbers each leaf, seed or lesion, and gives it a row in the spreadsheet."
            bound(
                st.toggle,
                "Objects",
                "counts",
                context.counts_objects,
                keep,
                help=help,
                disabled=is_needed,
            )
        scaling.fields(context)
        if spec.objects:
            widgets.popover("Options", partial(_rule_fields, context), icon=":material/tune:")
    found = None
    with st.container(), st.spinner("Measuring…"):
        try:
            result = _result(context.owner, item, spec)
            if spec.objects:
                found = _objects(context.owner, item, spec, spec.objects)
                result = found.counted(result)
        except PictureError as problem:
            st.warning(widgets.plain(str(problem)))
            if not found:
                return
    left, right = st.columns([62, 38] if found else [75, 25], gap="medium")
    with left:
        _picture(context, item, result, found)
    with right:
        scale = result.scale
        count = f"**{counted(len(found), 'object')}.** " if found else ""
        st.markdown(count + widgets.plain(scaling.note(context, scale)))
        with st.container():
            if context.has_classes:
                shares = {name: 100 * share for name, share in result.class_shares.items()}
                parts.key_line(parts.share_lines(shares))
            if result.notes:
                widgets.note(" ".join(result.notes))
        if found and len(found):
            _object_numbers(context, item, found)
        elif context.source == choices.PAINT:
            st.button(
                "Paint this picture",
                on_click=context.go_to,
                args=(choices.CLASS_STEP,),
                icon=":material/brush:",
            )
