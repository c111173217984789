"""Step 4: the spreadsheet, the masks and the model."""

from functools import partial

import streamlit as st

from kseg.measuring import tables
from kseg.output import export
from kseg.output.records import Row
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.support.words import counted
from kseg.ui import cache, choices, controls, widgets
from kseg.ui.measure import accuracy, files
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.step_check import cautions


def _scale_in_force(context: MeasureContext) -> str:
    rules = context.sizing.in_force
    if known := rules.reference:
        return f"Scale: a reference of {known.area:g} {known.unit}², found in each picture."
    if rules.scale:
        return f"Scale: {rules.scale.in_unit(rules.unit)}."
    return "No scale is set, so sizes are in pixels unless a file states its own."


@cache.STORE.cached
def _workbook(
    context: MeasureContext, missing: tuple[str, ...], *, rows: list[Row], objects: list[Row]
) -> bytes:
    return tables.spreadsheet(rows, objects, context.spec.model)


def _spreadsheet(context: MeasureContext) -> None:
    measured, missing = context.measurements, tuple(context.space.store.awaited.missing)
    rows, objects = files.picture_rows(measured, missing), files.object_rows(measured)
    st.markdown("#### The numbers")
    what = f"A row for each of {counted(len(measured), 'picture')}"
    if context.spec.objects:
        what += f", and for each of {counted(len(objects), 'object')}"
    widgets.note(f"{what}. {_scale_in_force(context)}")
    with st.container(), st.spinner("Writing the spreadsheet…"):
        book = _workbook(context, missing, rows=rows, objects=objects)
    widgets.download("Spreadsheet (Excel)", "kseg-measurements.xlsx", lambda: book, type="primary")
    with st.container(horizontal=True, gap="xsmall"):
        widgets.download("CSV", "kseg-measurements.csv", partial(export.csv_bytes, rows))
        if objects:
            widgets.download(
                "Objects as CSV", "kseg-objects.csv", partial(export.csv_bytes, objects)
            )
    st.button(
        "Set a scale",
        on_click=context.go_to,
        args=(choices.CHECK, choices.ONE),
        type="tertiary",
        icon=":material/straighten:",
    )
    if context.has_classes:
        help = "Adds the number and size of each class's connected pieces, specks included."
        controls.choice(choices.PIECES, st.toggle, help=help)


def _masks(context: MeasureContext) -> None:
    st.markdown("#### The masks")
    widgets.note(
        "For each picture, a black and white PNG of each class, at full size. Each row of the "
        "spreadsheet names its files."
    )
    key, place = (context.owner, files.masks_zip, context.cache_key), st.empty()
    made = cache.STORE.peek(key)
    if not made and place.button("Make the masks", icon=":material/build:"):
        place.empty()
        with widgets.progress("Making the masks…") as report:
            made = cache.STORE.get(
                key, lambda: files.masks_zip(context.images, context.spec, report)
            )
    if made:
        with place:
            widgets.download(
                f"Masks (zip, {len(made) / 1e6:.1f} MB)", "kseg-masks.zip", lambda: made
            )


def _model(context: MeasureContext) -> None:
    if not (model := context.spec.model):
        return
    st.markdown("#### The model")
    text = "Next time, open it under Classes to measure new pictures in just the same way."
    if isinstance(model, TaughtModel):
        text += (
            f" It holds small copies of the {counted(len(model.packed), 'picture')} that you "
            "painted, so share it only if you would share those."
        )
    widgets.note(text)
    widgets.download("Save the model", "kseg-model.json", partial(model_json, model))


def show(context: MeasureContext) -> None:
    cautions(context)
    for part, column in zip(
        (_spreadsheet, _masks, _model), st.columns(3, gap="large"), strict=True
    ):
        with column:
            part(context)
    if isinstance(context.model, TaughtModel) and len(context.images.readable) > 1:
        st.markdown("#### How far to trust it")
        st.markdown(accuracy.verdict(accuracy.held_out_rows(context)))
        widgets.note(
            "That holds only for pictures like those painted, and strokes miss the edges. True "
            "masks for a few pictures give the error of the shares themselves."
        )
        st.button(
            "See the accuracy", on_click=context.go_to, args=(choices.CHECK, choices.ACCURACY)
        )
