"""Teaching classes with a brush."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from kseg.output import render
from kseg.output.tints import tints_for, veil
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.words import counted, listed
from kseg.ui import weights, widgets
from kseg.ui.measure import parts, step_controls
from kseg.ui.measure.annotations import MOST_CLASSES, Annotations, Class
from kseg.ui.measure.context import TEACHING, MeasureContext
from kseg.ui.measure.images import working
from kseg.ui.measure.strokes import ERASER, Stroke
from kseg.ui.widgets import bound

_ENOUGH = 6


def _tints(annotations: Annotations) -> list[str]:
    return tints_for([None if one.is_background else one.title for one in annotations.classes])


def _acted(context: MeasureContext, act: parts.Act) -> None:
    if act["picture"] not in {item.key for item in context.images.items}:
        return
    if act["tool"] == "undo":
        context.annotations.undo(act["picture"])
    else:
        context.annotations.paint(
            act["picture"], Stroke.of(act["tool"], act["width"], act["points"])
        )


def _class_editor(annotations: Annotations) -> None:
    def change(id: int, how: Callable[[Class], Class]) -> None:
        for one in annotations.classes:
            annotations.put_class(how(one) if one.id == id else one)

    counting = sum(not one.is_background for one in annotations.classes)
    for place, (one, tint) in enumerate(
        zip(annotations.classes, _tints(annotations), strict=True), start=1
    ):
        with st.container(horizontal=True, vertical_alignment="center", width=560):
            label, own = f"Name of class {place}", partial(change, one.id)
            step_controls.class_fields(
                f"-{one.id}", label, one, tint, own, one.title, counting == 1
            )
            st.button(
                "",
                icon=":material/delete:",
                key=f"remove-{one.id}",
                help=f"Remove {widgets.plain(one.title)}, with its strokes",
                type="tertiary",
                on_click=annotations.remove_class,
                args=(one.id,),
                disabled=len(annotations.classes) < 3 or (counting == 1 and not one.is_background),
            )
    if len(annotations.classes) < MOST_CLASSES:
        st.button("Add a class", on_click=annotations.add_class, icon=":material/add:")


def _color_switch(context: MeasureContext) -> None:
    bound(
        st.toggle,
        "Use colour alone",
        "color-alone",
        not context.learns,
        partial(setattr, context.annotations, "is_color_only"),
        help="Quicker, and needs no network, but less accurate: it cannot see texture or shape.",
    )


def _more_settings(context: MeasureContext) -> None:
    if weights.are_here() or not context.is_sample:
        _color_switch(context)
    step_controls.picture_settings(context)


def _advice(context: MeasureContext) -> str:
    teacher, item = context.teacher, context.item
    if not teacher.model:
        return (
            "**Pick a class above the picture, and paint a few strokes inside it.** Do the same "
            f"for each: {widgets.plain(listed(teacher.unpainted_classes))}."
        )
    if teacher.unpainted_classes:
        return (
            f"**Now paint {widgets.plain(listed(teacher.unpainted_classes))}**, here or on "
            "another picture. Until then it is never found."
        )
    if not context.annotations.strokes.get(item.key):
        return (
            "**This is kseg's guess.** Paint a stroke of each class, above all where it is wrong."
        )
    more = len(teacher.examples) < _ENOUGH and len(teacher.painted) < len(context.images.readable)
    return "**Paint over any mistake.** " + (
        f"Then do another picture: about {_ENOUGH} is usually enough."
        if more
        else "Then go on to Check."
    )


def _shares(context: MeasureContext, labels: Array) -> None:
    if model := context.teacher.model:
        sizes = np.bincount(labels.ravel() + 1, minlength=model.k + 1)[1:]
        own = {name: sizes[places].sum() for name, places in model.classes.items()}
        parts.key_line(
            parts.share_lines({n: 100 * s / max(1, sum(own.values())) for n, s in own.items()})
        )


def _suggest(context: MeasureContext) -> None:
    with widgets.progress("Looking through the pictures…") as report:
        found = context.teacher.most_in_doubt(context.item, report)
    if found:
        context.turn_to(found.name)
        st.rerun()


def _canvas(context: MeasureContext) -> Array | None:
    annotations, teacher, item = context.annotations, context.teacher, context.item
    photo = working(item, teacher.levels).photo
    teacher.get_ready(item)
    labels, model, strokes = (
        teacher.preview(item),
        teacher.model,
        annotations.strokes.get(item.key, ()),
    )
    tools = [
        parts.Tool(str(one.id), one.title, "brush", f"Drag to paint {one.title}.", tint)
        for one, tint in zip(annotations.classes, _tints(annotations), strict=True)
    ]
    parts.viewer(
        "painter",
        item.key,
        photo,
        partial(_acted, context),
        [*tools, parts.Tool(str(ERASER), "Eraser", "brush", "Drag to rub out strokes.")],
        None if labels is None or not model else render.encode(veil(labels, model)),
        strokes=[
            {"tool": str(one.label), "width": one.width, "points": one.points} for one in strokes
        ],
        can_undo=bool(strokes),
    )
    return labels


def show(context: MeasureContext) -> None:
    annotations, item = context.annotations, context.item
    if context.learns and not weights.ready(TEACHING):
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
    teacher = context.teacher
    with right:
        st.markdown(_advice(context))
        with st.container():
            if labels is not None:
                _shares(context, labels)
        painted = {one.key for one in teacher.painted} | {item.key}
        is_asked = st.button(
            "Which should I paint next?",
            icon=":material/lightbulb:",
            width="stretch",
            help="Opens the picture of which kseg is least sure.",
            disabled=not teacher.model
            or all(one.key in painted for one in context.images.readable),
        )
        with st.container():
            if is_asked:
                _suggest(context)
        for label, draw, icon in (
            ("Rename or add classes", partial(_class_editor, annotations), ":material/edit:"),
            ("More settings", partial(_more_settings, context), ":material/tune:"),
        ):
            widgets.popover(label, draw, width="stretch", icon=icon)
        names = [one.name for one in teacher.painted]
        if names:
            widgets.note(
                f"Painted {len(names)} of {len(context.images.readable):,}: {listed(names, 8)}."
            )
        settings = context.space.settings
        extras = {"cleaning": settings.cleans, "a crop": settings.crop}
        extras["a background rule"] = settings.background is not None
        if on := [name for name, is_on in extras.items() if is_on]:
            widgets.note(f"In force, under More settings: {listed(on)}.")
        if annotations.earlier:
            widgets.note(
                f"With {counted(len(annotations.earlier.packed), 'picture')} from the saved model."
            )
