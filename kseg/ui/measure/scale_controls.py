"""The controls that set a scale, and the words for the one in force."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from kseg.picture.scale import UNITS, Scale, millimetres
from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.project import Method
from kseg.project.scaling import Way, number_of
from kseg.ui.measure.context import MeasureContext
from kseg.ui.viewer import Tool
from kseg.ui.widgets import bound

WAY_TITLES = {
    Way.MODEL: "the model's",
    Way.FILE: "the file's own, if any",
    Way.REFERENCE: "an object of known area",
    Way.CARD: "a class of known area",
    Way.RULER: "two points of known distance",
    Way.DPI: "a scanner's dpi",
    Way.PIXELS: "pixels per unit",
}
TOOLS = {
    Way.REFERENCE: Tool("reference", "Reference", "point", "Click the object of known area."),
    Way.RULER: Tool("ruler", "Ruler", "line", "Click the two points."),
}
_AMOUNTS = {
    Way.REFERENCE: "Its area",
    Way.CARD: "Its area",
    Way.RULER: "Their distance",
    Way.DPI: "dpi",
    Way.PIXELS: "Pixels",
}
_UNIT_FORMS = {Way.REFERENCE: "{}²", Way.CARD: "{}²", Way.RULER: "{}", Way.PIXELS: "per {}"}
_SUITABLE = "a unit that suits"
_BARE: dict[str, Any] = {"label_visibility": "collapsed"}


def _change(context: MeasureContext, **changes: Any) -> None:
    context.do("Change the scale", actions.with_scaling, partial(replace, **changes))


def _ways(context: MeasureContext) -> list[Way]:
    project, model = context.project, context.model
    is_offered = {
        Way.MODEL: bool(project.scaling.of_model),
        Way.REFERENCE: project.question != Question.COVER,
        Way.CARD: bool(model and model.has_classes),
    }
    return [way for way in WAY_TITLES if is_offered.get(way, True) or way == project.scaling.way]


def _unit(context: MeasureContext) -> None:
    scaling = context.project.scaling
    if form := _UNIT_FORMS.get(scaling.way):
        bound(
            st.selectbox,
            "Unit",
            f"unit {scaling.way}",
            scaling.unit,
            lambda unit: _change(context, unit=unit, shown_unit=None),
            options=list(dict.fromkeys([*UNITS, scaling.unit])),
            format_func=form.format,
            filter_mode=None,
            width=110,
            **_BARE,
        )
        return
    shown, known = scaling.shown_unit or _SUITABLE, scaling.of_model
    bound(
        st.selectbox,
        "Unit",
        "unit of sizes",
        shown,
        lambda unit: _change(context, shown_unit=None if unit == _SUITABLE else unit),
        options=list(dict.fromkeys([_SUITABLE, *UNITS, shown])),
        format_func=lambda unit: f"Sizes in {'inches' if unit == 'in' else unit}",
        disabled=bool(scaling.way == Way.MODEL and known and not millimetres(known.unit)),
        filter_mode=None,
        width=230,
        **_BARE,
    )


def fields(context: MeasureContext) -> None:
    """The way, and whatever it asks for."""
    scaling, key = context.project.scaling, context.item.key
    bound(
        st.selectbox,
        "Scale",
        "scale-way",
        scaling.way,
        context.callback("Change the scale", actions.scaled_by),
        options=_ways(context),
        format_func=lambda way: f"Scale: {WAY_TITLES[way]}",
        filter_mode=None,
        width=290,
        **_BARE,
    )
    if scaling.way == Way.CARD and context.model:
        names = list(dict.fromkeys(context.model.names))
        bound(
            st.selectbox,
            "The card's class",
            "card",
            scaling.card if scaling.card in names else None,
            lambda name: _change(context, card=name or ""),
            options=names,
            placeholder="Which?",
            filter_mode=None,
            width=140,
            **_BARE,
        )
    if asked := _AMOUNTS.get(scaling.way):
        bound(
            st.text_input,
            asked,
            "scale",
            scaling.amount_for(key),
            lambda text: context.do(
                "Change the scale", actions.with_scaling, lambda latest: latest.typed(key, text)
            ),
            placeholder=asked,
            max_chars=30,
            width=130,
            **_BARE,
        )
    _unit(context)


def ruler_sharing(context: MeasureContext) -> None:
    """Two points scale their own photo, and others only when the user says so."""
    scaling, key = context.project.scaling, context.item.key
    if key in scaling.rulers and len(context.project.pictures) > 1:
        bound(
            st.checkbox,
            "Use it for the other pictures of this size",
            "shared-ruler",
            scaling.shared_ruler == key,
            lambda is_on: _change(context, shared_ruler=key if is_on else ""),
            help="Only if they were taken from the same distance, with the same zoom.",
        )


def note(context: MeasureContext, scale: Scale | None) -> str:
    """The scale of the picture on show, or what is still needed for one."""
    project, key = context.project, context.item.key
    scaling, way = project.scaling, project.scaling.way
    if way in _AMOUNTS and (amount := scaling.amount_for(key).strip()):
        try:
            number_of(amount)
        except ValueError as problem:
            return str(problem)
    if way == Way.RULER and key not in scaling.rulers:
        return f"Scale: {scale}." if scale else "No scale for this picture. Click the two points."
    if way == Way.REFERENCE and not scaling.reference:
        return TOOLS[way].hint
    is_painted_card = way == Way.CARD and project.method == Method.PAINT
    if is_painted_card and scaling.card in context.teacher.unpainted_classes:
        return f"Paint a few strokes of “{scaling.card}” under Classes."
    if way in _AMOUNTS and not amount:
        return "Type the number above."
    if way == Way.REFERENCE and not scale:
        return "The reference was not found here. If it is in view, click it with Reference."
    return f"Scale: {scale}." if scale else "No scale, so sizes are in pixels."
