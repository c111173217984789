"""One picture, enlarged: its classes, its numbered objects, and its scale."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from kseg.counting.by_example.counter import Counter
from kseg.counting.edits import SPOTS, THINGS, Edit, checked_edits, shape_at
from kseg.counting.rules import Rules
from kseg.measuring.items import Item
from kseg.measuring.jobs import labelled
from kseg.measuring.objects import Objects, counter_for, objects_by
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.tables import share_title, size_title
from kseg.output import render
from kseg.output.tints import veil
from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.project import Method
from kseg.project.report import with_units
from kseg.project.scaling import Way
from kseg.project.strokes import points_of
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.result import Result
from kseg.segmentation.scene import prepare
from kseg.shapes.contours import Shape
from kseg.support.checks import Point
from kseg.support.errors import NeedsExampleError, PictureError
from kseg.support.memory import room_for
from kseg.support.words import counted
from kseg.ui import cache, choices, controls, widgets
from kseg.ui.hosting import host
from kseg.ui.measure import examples, object_controls, parts, scale_controls, step_controls
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.images import ENLARGED, working
from kseg.ui.viewer import Tool, viewer

_EDITING = (
    Tool("choose", "Select", "point", "Click one to find its row."),
    Tool("drop", "Drop", "point", "Click one that should not count."),
    Tool("join", "Join", "line", "Click two that are one."),
    Tool("cut", "Cut", "line", "Draw a line across one that is two."),
)
_ASKING = (
    "**Click one of the things to count,** or drag a box around it. This picture has no plain "
    "background to tell them from."
)
_NO_EXAMPLES = (
    "This picture has no plain background to tell the things from, and this server has counting by "
    "example switched off. Try **Paint examples** under 2 Classes, or a photo on plain paper."
)
_LEVELS = {THINGS: "Whole things", SPOTS: "Their spots"}


@cache.STORE.cached
def _labelled(owner: str, item: Item, spec: MeasureSpec) -> Result:
    with cache.whole(item) as picture:
        result = labelled(prepare(picture.at(spec.levels), spec.settings), spec)
        return replace(result.scored(), picture=replace(result.picture))


def _unscaled(spec: MeasureSpec) -> MeasureSpec:
    """Without the scale and all that the rules say, which change no label."""
    names, ignored, card = spec.legend.names, spec.legend.ignored, spec.legend.card
    card = card and replace(card, area=1, unit="mm")
    rules = spec.objects and Rules()
    return spec.with_legend(Legend(names, ignored=ignored, objects=rules, card=card))


def _counter(owner: str, result: Result) -> Counter:
    return counter_for(result, lambda key, make: cache.STORE.get((owner, *key), make))


@cache.STORE.cached
def _unedited_objects(
    owner: str, item: Item, spec: MeasureSpec, rules: Rules, *, report: Callable[[float], object]
) -> Objects:
    result = _labelled(owner, item, spec)
    with room_for(math.prod(result.picture.size)):
        return objects_by(result, rules, (), _counter(owner, result), report)


def _result(context: MeasureContext, item: Item) -> Result:
    """At full size, and as yet uncorrected."""
    spec = context.spec.with_scale(item.scale)
    result = _labelled(context.owner or item.owner, item, _unscaled(spec))
    if spec.has_classes and not result.model.has_classes:
        return replace(result, model=ForegroundModel.for_empty(spec.settings, spec.legend))
    return replace(result, model=spec.model or result.model.with_legend(spec.legend))


def _objects(context: MeasureContext, item: Item, result: Result) -> Objects | None:
    if not (rules := result.model.legend.objects):
        return None
    owner, spec = context.owner or item.owner, _unscaled(context.spec)
    with context.progress("Looking for things like the examples…") as report:
        found = _unedited_objects(owner, item, spec, rules.finding, report=report)
    return replace(found, result=result).changed(item.edits, **vars(rules))


def _level_of(shown: Objects) -> str:
    return THINGS if shown.rules.of_class is None else SPOTS


def _mistake_at(found: Objects, shown: Objects | None, point: Point) -> Shape | None:
    """What a count by example found there, unless it was cut or joined by hand."""
    if shown is not found or found.whole or not found.rules.examples:
        return None
    shape = shape_at(found.shapes, point, found.picture.size)
    return shape if shape in found.found.shapes else None


def _choose(context: MeasureContext, item: Item, shown: Objects, ids: list[int]) -> None:
    context.space.local_state["objects"] = (item.key, item.edits, shown.rules), ids


def _chosen(context: MeasureContext, item: Item, shown: Objects) -> list[int]:
    """An edit or a new rule numbers the objects afresh."""
    among, ids = context.space.local_state.get("objects", (None, []))
    return ids if among == (item.key, item.edits, shown.rules) else []


def _point_out(context: MeasureContext, item: Item, found: Objects, point: Point) -> None:
    """Where the reference was not recognised, a click is for that picture alone."""
    try:
        reference = found.reference_at(point, 1)
    except ValueError as problem:
        context.space.problems.append(str(problem))
        return
    is_another = bool(found.reference or not found.rules.reference)
    context.do("Choose the reference", actions.pointed_out, item.key, point, reference, is_another)


def _correct(context: MeasureContext, item: Item, found: Objects, edit: Edit) -> None:
    """A click that meets nothing is not kept. Quick clicks build on each other."""
    earlier = context.space.store.project.edits_in_force(item.key)
    before, after = (found.changed(edits) for edits in (earlier, (*earlier, edit)))
    if edit.level == SPOTS and before.spots and after.spots:
        before, after = before.spots, after.spots
    if len(before) != len(after):
        context.do(f"{edit.kind.capitalize()} in {item.name}", actions.edited, item.key, edit)


def _acted(
    context: MeasureContext,
    item: Item,
    result: Result,
    found: Objects | None,
    shown: Objects | None,
    act: parts.Act,
) -> None:
    if act["picture"] != item.key:
        return
    tool, points = act["tool"], points_of(act["points"])
    size = result.picture.size
    if tool.startswith(examples.LIKE):
        examples.give(context, item, _counter(context.owner or item.owner, result), tool, points)
    elif tool == examples.WITHIN.name:
        examples.mark_area(context, points)
    elif tool == "ruler":
        with suppress(ValueError):  # The two may be one point.
            context.do(
                f"Set two points in {item.name}",
                actions.with_scaling,
                lambda scaling: scaling.with_ruler(item.key, points[0], points[1], size),
            )
    elif found and shown and tool == "choose":
        _choose(context, item, shown, list(filter(None, [shown.id_at(points[0])])))
    elif found and tool == "reference":
        _point_out(context, item, found, points[0])
    elif found and tool == "drop" and (mistake := _mistake_at(found, shown, points[0])):
        examples.reject(context, item, found, mistake)
    elif found and shown:
        _correct(context, item, found, *checked_edits([Edit(tool, points, _level_of(shown))]))


def _columns(shown: Objects) -> list[str]:
    """Those of the spreadsheet's that fit beside the picture. The second is the area."""
    scale, first = shown.scale, shown.measurements[0]
    columns = ["id", size_title("area", scale)]
    if shown.whole:
        columns.append("on object")
    elif shown.rules.spots:
        columns += [share_title(shown.rules.spots), "spots", size_title("spots' area", scale)]
    elif len(first.shares) > 1 and shown.result and shown.result.model.legend.names:
        columns += map(share_title, first.shares)
    columns += [size_title(quantity, scale, 1) for quantity in ("length", "width", "perimeter")]
    if not shown.whole:
        columns += ["holes", size_title("area without holes", scale)]
    if shown.counts:
        columns.insert(2, "kind")
    return [*columns, "roundness", "clump", "edge"]


def _numbers(context: MeasureContext, item: Item, shown: Objects) -> None:
    rows, columns = list(map(with_units, shown.rows)), _columns(shown)
    chosen, choose = _chosen(context, item, shown), partial(_choose, context, item, shown)
    cells = [[row[name] for name in columns] for row in rows]
    parts.table("objects", columns, cells, lambda act: choose([act["row"]]), chosen, height=230)
    areas = np.array([row[columns[1]] for row in rows], float)
    parts.histogram(areas, chosen, columns[1].capitalize(), choose)


def _picture(
    context: MeasureContext,
    item: Item,
    result: Result,
    found: Objects | None,
    shown: Objects | None,
) -> None:
    scaling = context.project.scaling
    tools, more = [], dict[str, Any]()
    if found and shown:
        chosen = _chosen(context, item, shown)
        pointed = [edit.points[0] for edit in item.edits if edit.kind == "reference"]
        if pointed and not found.reference and shown is found:  # Its area is still to be typed.
            chosen = [*chosen, *filter(None, [found.id_at(pointed[-1])])]
        tools, more = list(_EDITING), {"outlines": parts.outlines(shown), "chosen": chosen}
    rules, first_tool = result.model.legend.objects, "choose"
    if rules and not rules.of_class and shown is found:
        tools = [*examples.tools(context.project), *tools, examples.WITHIN]
        more |= examples.marks(context.project, found.counter if found else counter_for(result))
        if context.project.method == Method.PLAIN or not found:
            first_tool = tools[0].name
    wanted = scale_controls.TOOLS.get(scaling.way)
    if wanted and (found or scaling.way == Way.RULER):
        tools.append(wanted)
    ruler = scaling.rulers.get(item.key)
    is_set = item.scale if scaling.way == Way.RULER else scaling.known_reference
    small = result.reduced(ENLARGED)
    viewer(
        "closeup",
        item.key,
        working(item, result.picture.levels).photo,
        partial(_acted, context, item, result, found, shown),
        tools,
        render.encode(veil(small.labels, result.model)) if result.model.has_classes else None,
        result.model.settings.crop,
        wanted=wanted.name if wanted and not is_set else first_tool,
        line=ruler and ruler[:2],
        **more,
    )


def _summary(context: MeasureContext, result: Result, found: Objects | None) -> None:
    counts = [counted(len(found), "object")] if found else []
    if found and found.spots:
        counts.append(counted(len(found.spots), "spot"))
    lead = f"**{' with '.join(counts)}.** " if counts else ""
    st.markdown(lead + widgets.plain(scale_controls.note(context, result.scale)))
    with st.container():
        scale_controls.ruler_sharing(context)
        if len(result.model.classes) > 1 or context.project.question != Question.COUNT:
            shares = {name: 100 * share for name, share in result.class_shares.items()}
            parts.key_line(parts.share_lines(shares))
        if result.notes:
            widgets.note(" ".join(result.notes))


def show(context: MeasureContext) -> None:
    """The picture with its tools, and its numbers beside it."""
    item, rules = context.item, context.spec.objects
    with st.container(horizontal=True, vertical_alignment="center"):
        step_controls.picture_chooser(context)
        scale_controls.fields(context)
        if rules:
            options = partial(object_controls.rule_fields, context)
            widgets.popover("Options", options, icon=":material/tune:")
    found, problem = None, None
    left, right = st.columns([60, 40] if rules else [72, 28], gap="medium")
    # Beside the picture, which must not move under a quick second click.
    with right, st.container(key="measuring"), st.spinner("Measuring…"):
        try:
            result = _result(context, item)
        except PictureError as refusal:
            st.warning(widgets.plain(str(refusal)))
            return
        try:
            found = _objects(context, item, result)
            result = found.counted(result) if found else result
        except PictureError as refusal:
            found, problem = None, refusal
    shown = found
    with right:
        with st.container():
            if isinstance(problem, NeedsExampleError):
                st.info(_ASKING if host().has_networks else _NO_EXAMPLES)
            elif problem:
                st.warning(widgets.plain(str(problem)))
            else:
                _summary(context, result, found)
        with st.container():
            if rules:
                examples.offer(context, is_needed=isinstance(problem, NeedsExampleError))
                examples.controls(context, found)
        with st.container():
            if found and found.spots:
                level = controls.local_control(
                    st.segmented_control,
                    "Number and correct",
                    "level",
                    THINGS,
                    options=list(_LEVELS),
                    format_func=_LEVELS.get,
                    required=True,
                    label_visibility="collapsed",
                )
                shown = found.spots if level == SPOTS else found
        if shown and len(shown):
            _numbers(context, item, shown)
        if context.project.method == Method.PAINT:
            st.button(
                "Paint this picture",
                on_click=context.go_to,
                args=(choices.CLASS_STEP,),
                icon=":material/brush:",
                type="tertiary",
            )
    with left:
        _picture(context, item, result, found, shown)
