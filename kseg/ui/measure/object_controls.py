"""The controls for the rules by which objects and their spots are found."""

from functools import partial
from typing import Any

import streamlit as st

from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.project import Method
from kseg.ui.measure import step_controls
from kseg.ui.measure.context import MeasureContext
from kseg.ui.widgets import bound

_SWITCHES = {
    "split": "Split objects that touch",
    "drop_edge": "Leave out what the picture's edge cuts",
}


def _adopt(context: MeasureContext, rule: str, value: Any) -> None:
    context.do("Change the rules for objects", actions.with_rules, **{rule: value})


def _least_area(context: MeasureContext, rule: str, label: str) -> None:
    area = getattr(context.project.rules, rule)
    bound(
        st.number_input,
        label,
        rule,
        None if area is None else round(area),
        partial(_adopt, context, rule),
        value=None,
        min_value=0,
        max_value=10**9,
        placeholder="Automatic",
    )


def rule_fields(context: MeasureContext) -> None:
    """Those that apply to the project's question."""
    project, model, rules = context.project, context.spec.model, context.spec.objects
    names = list(model.classes) if model and model.has_classes else []
    if rules and rules.spots:
        bound(
            st.selectbox,
            "The spots are pieces of",
            "spots",
            rules.spots,
            lambda name: context.do("Choose the spots", actions.with_changes, target=name),
            options=names,
            filter_mode=None,
        )
    elif rules and names and project.question == Question.COUNT:
        bound(
            st.selectbox,
            "The objects are",
            "of-class",
            rules.of_class or "",
            lambda name: _adopt(context, "of_class", name or None),
            options=["", *names],
            format_func=lambda name: f"Pieces of {name}" if name else "Whole objects",
            filter_mode=None,
        )
    for rule, label in _SWITCHES.items():
        if rule == "split" and rules and rules.examples and not (rules.spots or rules.of_class):
            continue  # Each thing is outlined on its own.
        bound(st.toggle, label, rule, getattr(project.rules, rule), partial(_adopt, context, rule))
    _least_area(context, "smallest", "Smallest object (pixels)")
    if rules and rules.spots:
        _least_area(context, "smallest_spot", "Smallest spot (pixels)")
    if project.method == Method.PLAIN:
        step_controls.picture_settings(context)
