"""Step 4: the spreadsheet, the masks and the model."""

from functools import partial

import streamlit as st

from kseg.output import export
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.ui import cache, choices, controls, widgets
from kseg.ui.measure import accuracy, files
from kseg.ui.measure.bench import Bench
from kseg.ui.measure.intake import counted
from kseg.ui.measure.step_check import cautions
from kseg.ui.measure.survey import object_rows


def _scale_in_force(bench: Bench) -> str:
    rules = bench.sizing.in_force
    if known := rules.reference:
        return f"Scale: a reference of {known.area:g} {known.unit}², found in each picture."
    if rules.scale:
        return f"Scale: {rules.scale.in_unit(rules.unit)}."
    return "No scale is set, so sizes are in pixels unless a file states its own."


def _spreadsheet(bench: Bench) -> None:
    cards, method, missing = bench.cards, bench.method, bench.space.shelf.awaited.missing
    objects = object_rows(cards)
    st.markdown("#### The numbers")
    widgets.note(
        f"A row for each of {counted(len(cards), 'picture')}"
        + f", and for each of {counted(len(objects), 'object')}" * bool(method.objects)
        + f". {_scale_in_force(bench)}"
    )
    with st.container(), st.spinner("Writing the spreadsheet…"):
        book = cache.STORE.get(
            (*bench.key, "workbook", *missing), lambda: files.spreadsheet(cards, method, missing)
        )
    widgets.download("Spreadsheet (Excel)", "kseg-measurements.xlsx", lambda: book, type="primary")
    with st.container(horizontal=True, gap="xsmall"):
        rows = files.all_rows(cards, method, missing)
        widgets.download("CSV", "kseg-measurements.csv", partial(export.csv_bytes, rows))
        if objects:
            widgets.download(
                "Objects as CSV", "kseg-objects.csv", partial(export.csv_bytes, objects)
            )
    st.button(
        "Set a scale",
        on_click=bench.go_to,
        args=(choices.CHECK, choices.ONE),
        type="tertiary",
        icon=":material/straighten:",
    )
    if bench.has_classes:
        help = "Adds the number and size of each class's connected pieces, specks included."
        controls.choice(choices.PIECES, st.toggle, help=help)


def _masks(bench: Bench) -> None:
    st.markdown("#### The masks")
    widgets.note(
        "For each picture, a black and white PNG of each class, at full size. Each row of the "
        "spreadsheet names its files."
    )
    key, place = (*bench.key, "masks"), st.empty()
    made = cache.STORE.get(key, lambda: b"", keep=False)
    if not made and place.button("Make the masks", icon=":material/build:"):
        place.empty()
        with widgets.progress("Making the masks…") as report:
            made = cache.STORE.get(key, lambda: files.masks_zip(bench.album, bench.method, report))
    if made:
        with place:
            widgets.download(
                f"Masks (zip, {len(made) / 1e6:.1f} MB)", "kseg-masks.zip", lambda: made
            )


def _model(bench: Bench) -> None:
    if not (model := bench.method.model):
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


def show(bench: Bench) -> None:
    cautions(bench)
    for part, column in zip(
        (_spreadsheet, _masks, _model), st.columns(3, gap="large"), strict=True
    ):
        with column:
            part(bench)
    if isinstance(bench.model, TaughtModel) and len(bench.album.readable) > 1:
        st.markdown("#### How far to trust it")
        st.markdown(accuracy.verdict(accuracy.held_out_rows(bench)))
        widgets.note(
            "That holds only for pictures like those painted, and strokes miss the edges. True "
            "masks for a few pictures give the error of the shares themselves."
        )
        st.button("See the accuracy", on_click=bench.go_to, args=(choices.CHECK, choices.ACCURACY))
