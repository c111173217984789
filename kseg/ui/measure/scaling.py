"""The controls that set a scale, and the words for the one in force."""

from functools import partial
from typing import Any

import streamlit as st

from kseg.picture.scale import UNITS, Scale, millimetres
from kseg.ui.measure import parts, sizing
from kseg.ui.measure.context import MeasureContext
from kseg.ui.widgets import bound

_SUITABLE = "a unit that suits"
TOOLS = {
    sizing.KNOWN_AREA: parts.Tool(
        "reference", "Reference", "point", "Click the object of known area."
    ),
    sizing.KNOWN_LENGTH: parts.Tool("ruler", "Ruler", "line", "Click the two points."),
}


def fields(context: MeasureContext) -> None:
    own = context.sizing

    def choose(way: str) -> None:
        own.choose_way(way)
        context.annotations.forget_references()

    bound(
        st.selectbox,
        "Scale",
        "scale-way",
        own.way,
        choose,
        options=[*([sizing.OF_MODEL] if own.opened else []), *sizing.WAYS],
        format_func=lambda way: f"Scale: {way[0].lower()}{way[1:]}",
        label_visibility="collapsed",
        filter_mode=None,
        width=300,
    )
    asked = {
        sizing.KNOWN_AREA: "Its area",
        sizing.KNOWN_LENGTH: "Their distance",
        sizing.DPI: "dpi",
        sizing.PIXELS: "Pixels",
    }.get(own.way)
    bare: dict[str, Any] = {"label_visibility": "collapsed"}
    if asked:
        keep = partial(setattr, own, "amount")
        bound(st.text_input, asked, "scale", own.amount, keep, placeholder=asked, width=130, **bare)
    known = own.rules.reference or own.rules.scale
    if own.way in (sizing.NO_SCALE, sizing.DPI, sizing.OF_MODEL):
        bound(
            st.selectbox,
            "Unit",
            "unit of sizes",
            own.rules.unit or _SUITABLE,
            lambda unit: own.change(unit=None if unit == _SUITABLE else unit),
            options=list(dict.fromkeys([_SUITABLE, *UNITS, own.rules.unit or _SUITABLE])),
            format_func=lambda unit: f"Sizes in {'inches' if unit == 'in' else unit}",
            disabled=bool(known and not millimetres(known.unit)),
            filter_mode=None,
            width=230,
            **bare,
        )
    else:
        form = {sizing.KNOWN_AREA: "{}²", sizing.PIXELS: "per {}"}.get(own.way, "{}")
        bound(
            st.selectbox,
            "Unit",
            f"unit {own.way}",
            own.unit,
            partial(setattr, own, "unit"),
            options=UNITS,
            format_func=form.format,
            filter_mode=None,
            width=110,
            **bare,
        )


def note(context: MeasureContext, scale: Scale | None) -> str:
    own = context.sizing
    has_pointed = own.rules.reference if own.way == sizing.KNOWN_AREA else own.ruler
    if own.way in TOOLS and not has_pointed:
        return TOOLS[own.way].hint
    if own.way not in (sizing.NO_SCALE, sizing.OF_MODEL) and not own.number:
        return own.problem or "Type the number above."
    if own.in_force.reference and not scale:
        return "The reference was not found here. If it is in view, click it with Reference."
    return f"Scale: {scale}." if scale else "No scale, so sizes are in pixels."
