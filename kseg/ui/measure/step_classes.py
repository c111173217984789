"""Step 2: saying what to measure, by painting, by naming colours, or with a saved model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from kseg.color.spaces import to_hex
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import TAKEN
from kseg.ui import choices, controls, widgets
from kseg.ui.measure import closeup, painting, step_controls
from kseg.ui.measure.annotations import Class
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.step_check import contact_sheet
from kseg.ui.widgets import bound

_NAMING = "Name colours"
_FITS = choices.SHARED, choices.CURRENT, choices.OWN
_WAYS = {
    choices.PAINT: choices.PAINT,
    _NAMING: choices.SHARED,
    choices.OBJECTS: choices.OBJECTS,
    choices.SAVED: choices.SAVED,
}


def _editor(model: Model, change: Callable[[int, Callable[[Class], Class]], object]) -> None:
    for index, slot in enumerate(widgets.slots(model.k, 3 if model.k == 3 else 4)):
        said = Class(index, model.legend.names[index], index in model.ignored)
        with slot.container(border=True, gap="xsmall"):
            step_controls.class_fields(
                f"{index}{to_hex(model.centers[index])}",
                f"Name of cluster {index + 1}",
                said,
                to_hex(model.centers[index]),
                partial(change, index),
                model.names[index],
                must_count=len(model.ignored) == model.k - 1,
            )


def _more_settings(context: MeasureContext) -> None:
    controls.group_by()
    controls.method()
    step_controls.picture_settings(context)


def _naming(context: MeasureContext) -> None:
    annotations, settings = context.annotations, context.space.settings
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        controls.choice(choices.CLASSES, st.selectbox, options=_FITS, width=260, filter_mode=None)
        if context.source != choices.CURRENT:
            with st.container(width=240):
                controls.clusters()
            step_controls.background_switch(context)
            controls.shading_switch()
            widgets.popover(
                "More settings", partial(_more_settings, context), icon=":material/tune:"
            )
    if not (model := context.model):
        widgets.note("Each picture gets clusters of its own, so a column differs from row to row.")
    else:
        centers = [tuple(center) for center in model.centers.tolist()]
        if context.source == choices.CURRENT:
            widgets.note(f"The colours and settings are those of {context.space.item.name}.")
        widgets.note(
            "Type a name for each colour; those with one name are one class. This is quick where "
            "colours differ clearly. For real leaves, painting is far more accurate."
        )
        _editor(
            model,
            lambda index, change: annotations.name_cluster(
                centers[index], change(annotations.said_of(centers[index]))
            ),
        )
        if len(model.classes) == 1 and settings.k != 1:
            st.info("Only one class is left to measure, so every share is 100%. Raise k.")
    contact_sheet(context)


def _saved(context: MeasureContext) -> None:
    space, store = context.space, context.space.store
    widgets.uploader("Model file", "model-file", space.open_model, help="A kseg-model.json.")
    if not (model := store.saved_model):
        widgets.note("Open a model that you saved under Download, to measure in just the same way.")
        return
    widgets.note(f"Using {store.saved_name}.")

    def change(index: int, how: Callable[[Class], Class]) -> None:
        latest = store.saved_model or model
        names, ignored = list(latest.legend.names), set(latest.ignored) - {index}
        _, names[index], is_background = how(Class(index, names[index], index in latest.ignored))
        store.saved_model = latest.described(names, ignored | ({index} if is_background else set()))

    def go_on(taught: TaughtModel) -> None:
        context.annotations.go_on_from(taught)
        context.annotations.sizing = replace(store.saved_sizing)
        space[choices.CLASSES] = choices.PAINT
        space.change(**{name: getattr(taught.settings, name) for name in TAKEN})

    if context.has_classes:
        _editor(model, change)
    if isinstance(model, TaughtModel):
        help = "Keeps the model's strokes, and adds those that you paint on these pictures."
        st.button(
            "Go on teaching it", on_click=go_on, args=(model,), help=help, icon=":material/brush:"
        )
    contact_sheet(context)


def show(context: MeasureContext) -> None:
    space, source = context.space, context.source
    with st.container(
        horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
    ):
        bound(
            st.pills,
            "How to tell kseg what to measure",
            "measure-way",
            _NAMING if source in _FITS else source,
            lambda way: space.__setitem__(choices.CLASSES, _WAYS[way]),
            options=list(_WAYS),
            required=True,
            label_visibility="collapsed",
            wrap=True,
        )
        context.lead_on(choices.CHECK)
    if source == choices.PAINT:
        painting.show(context)
    elif source == choices.OBJECTS:
        closeup.show(context)
    elif source == choices.SAVED:
        _saved(context)
    else:
        _naming(context)
