"""Teaching classes with a brush."""

from functools import partial

import numpy as np
import streamlit as st
from PIL import Image

from kseg.color.spaces import from_hex
from kseg.features.weights import SAM
from kseg.measuring.items import Item
from kseg.output import render
from kseg.output.tints import CARD_TINT, tints_for, veil
from kseg.picture.picture import Picture, resample
from kseg.picture.selection import window
from kseg.project import actions
from kseg.project.classes import MOST_CLASSES
from kseg.project.project import Project
from kseg.project.strokes import ERASER, Stroke, points_of
from kseg.segmentation.outlining import Prompt
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.words import counted, listed
from kseg.ui import cache, weights, widgets
from kseg.ui.hosting import host
from kseg.ui.measure import parts, step_controls
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.evaluation import TEACHING
from kseg.ui.measure.images import working
from kseg.ui.viewer import Tool, viewer
from kseg.ui.widgets import bound

_ENOUGH = 6
_WANTS_TO_FILL = "wants to fill"  # a key of `Workspace.local_state`


def _tints(project: Project) -> list[str]:
    classes = project.classes
    tints = tints_for([None if painted.is_background else painted.title for painted in classes])
    return [
        CARD_TINT if painted.is_background and painted.title == project.scaling.card else tint
        for painted, tint in zip(classes, tints, strict=True)
    ]


def _fill(context: MeasureContext, item: Item, act: parts.Act) -> None:
    context.space.local_state[_WANTS_TO_FILL] = not weights.are_here(SAM)
    if weights.are_here(SAM):
        mask = cache.outliner(item).mask(Prompt(points_of(act["points"])[:1]))
        if stroke := Stroke.filling(int(act["tool"]), mask):
            context.do(f"Fill a thing in {item.name}", actions.painted, item.key, [stroke])


def _acted(context: MeasureContext, act: parts.Act) -> None:
    item = next((item for item in context.images.items if item.key == act["picture"]), None)
    if item and "paths" in act:
        strokes = [Stroke.of(act["tool"], act["width"], path) for path in act["paths"] if path]
        context.do(f"Paint on {item.name}", actions.painted, item.key, strokes)
    elif item:
        _fill(context, item, act)


def _class_editor(context: MeasureContext) -> None:
    project = context.project
    counting = sum(not painted.is_background for painted in project.classes)
    for place, (painted, tint) in enumerate(zip(project.classes, _tints(project), strict=True)):
        with st.container(horizontal=True, vertical_alignment="center", width=560):
            step_controls.class_fields(
                f"-{painted.id}",
                f"Name of class {place + 1}",
                painted,
                tint,
                context.callback(f"Change {painted.title}", actions.with_class, painted.id),
                painted.title,
                must_count=counting == 1,
            )
            st.button(
                "",
                icon=":material/delete:",
                key=f"remove-{painted.id}",
                help=f"Remove {widgets.plain(painted.title)}, with its strokes",
                type="tertiary",
                on_click=context.do,
                args=(f"Remove {painted.title}", actions.without_class, painted.id),
                disabled=len(project.classes) < 3 or (counting == 1 and not painted.is_background),
            )
    if len(project.classes) < MOST_CLASSES:
        context.button("Add a class", actions.with_new_class, icon=":material/add:")


def _color_switch(context: MeasureContext) -> None:
    bound(
        st.toggle,
        "Use colour alone",
        "color-alone",
        context.project.is_color_only,
        lambda is_on: context.do("Use colour alone", actions.with_changes, is_color_only=is_on),
        help="Quicker, and needs no network, but less accurate: it cannot see what things are.",
    )


def _more_settings(context: MeasureContext) -> None:
    if weights.are_here() or (host().has_networks and not context.project.is_sample):
        _color_switch(context)
    step_controls.picture_settings(context)


def _advice(context: MeasureContext) -> str:
    teacher, item = context.teacher, context.item
    unpainted = widgets.plain(listed(teacher.unpainted_classes))
    if not teacher.model:
        return (
            "**Pick a class above the picture, and paint a few strokes inside it.** Do the same "
            f"for each: {unpainted}."
        )
    if unpainted:
        return (
            f"**Now paint {unpainted}**, here or on another picture. Until then it is never found."
        )
    if not context.project.strokes.get(item.key) and teacher.earlier_marks(item) is None:
        return (
            "**This is kseg's guess.** Paint a stroke of each class, above all where it is wrong."
        )
    if len(teacher.examples) < min(_ENOUGH, len(context.images.readable)):
        return f"**Paint over any mistake.** Then do another: about {_ENOUGH} is usually enough."
    return "**Paint over any mistake.** Then go on to Check."


def _shares(context: MeasureContext, labels: Array) -> None:
    if model := context.teacher.model:
        sizes = np.bincount(labels.ravel() + 1, minlength=model.k + 1)[1:]
        pixels = {name: sizes[members].sum() for name, members in model.classes.items()}
        total = max(1, sum(pixels.values()))
        parts.key_line(parts.share_lines({name: 100 * n / total for name, n in pixels.items()}))


def _suggest(context: MeasureContext) -> None:
    with widgets.progress("Looking through the pictures…") as report:
        doubtful = context.teacher.most_in_doubt(context.item, report)
    if doubtful:
        context.turn_to(doubtful.name)
        st.rerun()
    widgets.note("kseg has been taught on all the others.")


def _overlay(context: MeasureContext, item: Item, labels: Array) -> bytes | None:
    """The result, under any marks that the saved model has for this picture."""
    if not (model := context.teacher.model):
        return None
    image = veil(labels, model)
    if (marks := context.teacher.earlier_marks(item)) is not None:
        pixels = np.array(image.convert("RGBA"))
        inside = pixels[window(Picture(labels), context.project.settings.crop)]
        marks = resample(marks, *inside.shape[:2])
        inks = np.array([(*from_hex(tint), 255) for tint in _tints(context.project)], np.uint8)
        inside[marks >= 0] = inks[marks[marks >= 0]]
        image = Image.fromarray(pixels)
    return render.encode(image)


def _canvas(context: MeasureContext) -> Array | None:
    project, teacher, item = context.project, context.teacher, context.item
    photo = working(item, teacher.levels).photo
    teacher.get_ready(item)
    labels = teacher.preview(item)
    tools = [
        Tool(str(painted.id), painted.title, "brush", f"Drag to paint {painted.title}.", tint)
        for painted, tint in zip(project.classes, _tints(project), strict=True)
    ]
    viewer(
        "painter",
        item.key,
        photo,
        partial(_acted, context),
        [*tools, Tool(str(ERASER), "Eraser", "brush", "Drag to rub out strokes.")],
        None if labels is None else _overlay(context, item, labels),
        project.settings.crop,
        canFill=host().has_networks,
        strokes=[
            {"tool": str(label), "width": width, "points": points, "rings": rings}
            for label, width, points, rings in project.strokes.get(item.key, ())
        ],
    )
    return labels


def _taught_by(context: MeasureContext) -> None:
    project = context.project
    if names := [file.name for file in project.painted if file not in project.retired]:
        widgets.note(f"Painted {len(names)} of {len(project.pictures):,}: {listed(names, 8)}.")
    others = []
    if project.earlier:
        others.append(f"the saved model's {counted(len(project.earlier.packed), 'picture')}")
    if project.retired:
        others.append(counted(len(project.retired), "removed picture"))
    if others:
        widgets.note(f"Also taught by {' and '.join(others)}.")
        context.button(
            "Teach from these pictures alone",
            actions.taught_afresh,
            type="tertiary",
            icon=":material/restart_alt:",
        )


def show(context: MeasureContext) -> None:
    """The picture to paint on, with advice and the classes beside it."""
    item = context.item
    if not context.project.is_color_only and not weights.ready(TEACHING):
        _color_switch(context)
        return
    left, right = st.columns([72, 28], gap="medium")
    with right:
        step_controls.picture_chooser(context)
    with left:
        try:
            labels = _canvas(context)
        except PictureError as problem:
            st.warning(widgets.plain(f"{item.name}: {problem}"))
            return
    with right:
        with st.container():
            if context.space.local_state.get(_WANTS_TO_FILL):
                weights.ready("Filling a whole thing", SAM)
        st.markdown(_advice(context))
        with st.container():
            if labels is not None:
                _shares(context, labels)
        done = {item.key, *(painted.key for painted in context.teacher.painted)}
        is_asked = st.button(
            "Which should I paint next?",
            icon=":material/lightbulb:",
            width="stretch",
            help="Opens the picture of which kseg is least sure.",
            disabled=labels is None or all(other.key in done for other in context.images.readable),
        )
        with st.container():
            if is_asked:
                _suggest(context)
        for label, draw, icon in (
            ("Rename or add classes", partial(_class_editor, context), ":material/edit:"),
            ("More settings", partial(_more_settings, context), ":material/tune:"),
        ):
            widgets.popover(label, draw, width="stretch", icon=icon)
        _taught_by(context)
