"""Step 2: telling kseg the classes, by painting, by naming colours, or with a saved model."""

from dataclasses import replace
from functools import partial

import streamlit as st

from kseg.color.spaces import to_hex
from kseg.project import actions
from kseg.project.classes import PaintedClass, Question
from kseg.project.project import Method
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.ui import cache, choices, controls, weights, widgets
from kseg.ui.measure import closeup, painting, step_controls, step_pictures
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.step_check import contact_sheet
from kseg.ui.widgets import bound

_METHODS = {
    Method.PLAIN: "Count or click examples",
    Method.PAINT: "Paint examples",
    Method.SHARED: "Name colours",
    Method.SAVED: "Use a saved model",
}
_FITS = {Method.SHARED: "All the pictures together", Method.OWN: "Each picture on its own"}


def _choose(context: MeasureContext, method: Method) -> None:
    context.do("Change how classes are found", actions.with_method, method)


def _editor(context: MeasureContext, model: Model) -> None:
    for label, slot in enumerate(widgets.slots(model.k, 3 if model.k == 3 else 4)):
        name = model.legend.names[label] if model.legend.names else ""
        with slot.container(border=True, gap="xsmall"):
            step_controls.class_fields(
                f"{label}{to_hex(model.centers[label])}",
                f"Name of cluster {label + 1}",
                PaintedClass(label, name, label in model.ignored),
                to_hex(model.centers[label]),
                context.callback(f"Change cluster {label + 1}", actions.relabelled, model, label),
                model.names[label],
                must_count=len(model.ignored) == model.k - 1,
            )


def _more_settings(context: MeasureContext) -> None:
    controls.group_by()
    controls.method()
    step_controls.picture_settings(context)


def _copy_from_segment(context: MeasureContext) -> None:
    space = context.space
    item, settings = space.item, space.settings_of(space.chosen)
    if settings.features == "things" and not weights.are_here():
        space.problems.append("Segment groups by things, and has not yet downloaded the network.")
        return
    with space.receiving(item.name):
        # The crop and cleaning were chosen for another picture and another purpose.
        model = replace(cache.model(item, settings), settings=settings.uncleaned.but(crop=None))
        source = f"a copy of Segment's colours for {item.name}"
        context.do("Copy Segment's colours", actions.with_model, model, source)


def _naming(context: MeasureContext) -> None:
    project = context.project
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        bound(
            st.selectbox,
            "Colours from",
            "colors-from",
            project.method,
            partial(_choose, context),
            options=list(_FITS),
            format_func=_FITS.get,
            width=240,
            filter_mode=None,
        )
        with st.container(width=220):
            controls.clusters()
        step_controls.background_switch(context)
        controls.shading_switch()
        widgets.popover("More settings", partial(_more_settings, context), icon=":material/tune:")
    if not (model := context.model):
        widgets.note("Each picture gets clusters of its own, so a column differs from row to row.")
    else:
        widgets.note(
            "Type a name for each colour; those with one name are one class. This is quick where "
            "colours differ clearly. For real leaves, painting is far more accurate."
        )
        _editor(context, model)
        if len(model.classes) == 1 and model.k > 1 and project.question != Question.COUNT:
            st.info("Only one class is left to measure, so every share is 100%. Raise k.")
    with st.container(horizontal=True):
        st.button(
            "Copy Segment's colours",
            on_click=_copy_from_segment,
            args=(context,),
            type="tertiary",
            icon=":material/content_copy:",
            help="Copies them once, without its crop or cleaning. Later changes there stay there.",
        )
        if model and project.given_model:
            help = "Named colours stay as they are when pictures come and go. This forgets them."
            context.button(
                "Find the colours again",
                actions.unpinned,
                type="tertiary",
                icon=":material/restart_alt:",
                help=help,
            )
    contact_sheet(context)


def _saved(context: MeasureContext) -> None:
    project = context.project
    widgets.uploader(
        "Model file", "model-file", context.space.open_model, help="A kseg-model.json."
    )
    if not (model := project.opened):
        widgets.note("Open a model that you saved under Download, to measure in just the same way.")
        return
    widgets.note(f"Using {project.model_name}.")
    if model.has_classes:
        _editor(context, model)
    if isinstance(model, TaughtModel) and model.packed:
        help = "Keeps the model's strokes, and adds those that you paint on these pictures."
        context.button("Go on teaching it", actions.going_on, help=help, icon=":material/brush:")
    contact_sheet(context)


def show(context: MeasureContext) -> None:
    """The methods that suit the question, and the chosen one's controls."""
    project = context.project
    if not project.question:
        step_pictures.question(context)
        return
    is_count = project.question == Question.COUNT
    with st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    ):
        bound(
            st.pills,
            "How to tell kseg what to measure",
            "measure-way",
            Method.SHARED if project.method == Method.OWN else project.method,
            partial(_choose, context),
            options=[method for method in _METHODS if is_count or method != Method.PLAIN],
            format_func=_METHODS.get,
            required=True,
            label_visibility="collapsed",
            wrap=True,
        )
        context.next_button(choices.CHECK)
    views = {Method.PAINT: painting.show, Method.PLAIN: closeup.show, Method.SAVED: _saved}
    views.get(project.method, _naming)(context)
