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
from kseg.ui.measure import closeup, painting, rows
from kseg.ui.measure.bench import Bench
from kseg.ui.measure.plan import Class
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
            rows.class_fields(
                f"{index}{to_hex(model.centers[index])}",
                f"Name of cluster {index + 1}",
                said,
                to_hex(model.centers[index]),
                partial(change, index),
                model.names[index],
                must_count=len(model.ignored) == model.k - 1,
            )


def _more_settings(bench: Bench) -> None:
    controls.group_by()
    controls.method()
    rows.picture_settings(bench)


def _naming(bench: Bench) -> None:
    plan, settings = bench.plan, bench.space.settings
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        controls.choice(choices.CLASSES, st.selectbox, options=_FITS, width=260, filter_mode=None)
        if bench.source != choices.CURRENT:
            with st.container(width=240):
                controls.clusters()
            rows.background_switch(bench)
            controls.shading_switch()
            widgets.popover("More settings", partial(_more_settings, bench), icon=":material/tune:")
    if not (model := bench.model):
        widgets.note("Each picture gets clusters of its own, so a column differs from row to row.")
    else:
        centers = [tuple(center) for center in model.centers.tolist()]
        if bench.source == choices.CURRENT:
            widgets.note(f"The colours and settings are those of {bench.space.item.name}.")
        widgets.note(
            "Type a name for each colour; those with one name are one class. This is quick where "
            "colours differ clearly. For real leaves, painting is far more accurate."
        )
        _editor(
            model,
            lambda index, change: plan.name_cluster(
                centers[index], change(plan.said_of(centers[index]))
            ),
        )
        if len(model.classes) == 1 and settings.k != 1:
            st.info("Only one class is left to measure, so every share is 100%. Raise k.")
    contact_sheet(bench)


def _saved(bench: Bench) -> None:
    space, shelf = bench.space, bench.space.shelf
    widgets.uploader("Model file", "model-file", space.open_model, help="A kseg-model.json.")
    if not (model := shelf.saved_model):
        widgets.note("Open a model that you saved under Download, to measure in just the same way.")
        return
    widgets.note(f"Using {shelf.saved_name}.")

    def change(index: int, how: Callable[[Class], Class]) -> None:
        latest = shelf.saved_model or model
        names, ignored = list(latest.legend.names), set(latest.ignored) - {index}
        _, names[index], is_background = how(Class(index, names[index], index in latest.ignored))
        shelf.saved_model = latest.described(names, ignored | ({index} if is_background else set()))

    def go_on(taught: TaughtModel) -> None:
        bench.plan.go_on_from(taught)
        bench.plan.sizing = replace(shelf.saved_sizing)
        space[choices.CLASSES] = choices.PAINT
        space.change(**{name: getattr(taught.settings, name) for name in TAKEN})

    if bench.has_classes:
        _editor(model, change)
    if isinstance(model, TaughtModel):
        help = "Keeps the model's strokes, and adds those that you paint on these pictures."
        st.button(
            "Go on teaching it", on_click=go_on, args=(model,), help=help, icon=":material/brush:"
        )
    contact_sheet(bench)


def show(bench: Bench) -> None:
    space, source = bench.space, bench.source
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
        bench.lead_on(choices.CHECK)
    if source == choices.PAINT:
        painting.show(bench)
    elif source == choices.OBJECTS:
        closeup.show(bench)
    elif source == choices.SAVED:
        _saved(bench)
    else:
        _naming(bench)
