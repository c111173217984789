from functools import partial

import pandas as pd
import streamlit as st

from kseg.measuring.batch import is_clutter
from kseg.output import export
from kseg.segmentation.model import Model
from kseg.segmentation.model_file import model_json
from kseg.segmentation.settings import Settings
from kseg.studies import charts
from kseg.ui import cache, choices, classes, controls, shell, survey, widgets
from kseg.ui.choices import CURRENT, OWN, SAVED, SHARED
from kseg.ui.shelf import SAMPLE_ITEMS

PER_SHEET = 48

space = shell.begin(__file__)
shelf = space.shelf


def add_file(name: str, data: bytes) -> None:
    if not (space.jottings.get("folder") and is_clutter(name)):
        space.upload_to_batch(name, data)


with st.sidebar:
    help = "One set of classes gives every row of the spreadsheet the same columns."
    source = controls.choice(choices.CLASSES, st.radio, help=help)
    if source == SAVED:
        widgets.uploader(
            "Model file",
            "model-file",
            space.open_model,
            help="A kseg-model.json saved from this page or from Segment.",
        )
        if shelf.saved_model:
            widgets.note(f"Using a model with the classes {', '.join(shelf.saved_model.classes)}.")
    elif source != CURRENT:
        controls.clusters()
        controls.method()
        controls.leave_out(next(iter(shelf.batch), None))
        controls.cleaning()
    with st.expander("Areas and pieces"):
        if source != OWN:
            classes.scale()
        with_pieces = controls.choice(
            choices.BATCH_PIECES,
            st.toggle,
            help=(
                "Adds the number and size of each class's connected patches. Clean the regions "
                "first, or every speck counts."
            ),
        )
    controls.reset()

widgets.heading("Batch", "What are the numbers for all my pictures?")
controls.problems()
left, right = st.columns([3, 1], vertical_alignment="center")
with right:
    is_folder = controls.jotted(st.toggle, "A whole folder", "folder", False)
    if shelf.batch:
        st.button(
            f"Remove all {len(shelf.batch)}",
            on_click=shelf.clear_batch,
            icon=":material/delete:",
            type="tertiary",
        )
with left:
    widgets.uploader(
        "Add pictures",
        "batch-files",
        add_file,
        accept_multiple_files="directory" if is_folder else True,
        label_visibility="collapsed",
    )
if not shelf.batch:
    st.markdown(
        "1. **Add your pictures** above. kseg finds the colours that they share.\n"
        "2. **Leave out the background, and name the colours**, such as healthy and diseased.\n"
        "3. **Check the contact sheet**, then download the spreadsheet.\n"
        "4. **Save the model**, to measure the next set in just the same way."
    )
    st.button(
        "Try it on the samples",
        on_click=shelf.batch.extend,
        args=(SAMPLE_ITEMS.values(),),
    )
    st.stop()

pictures = survey.Survey(list(shelf.batch), shelf.owner)
how: Model | Settings = space.settings
if source in (SHARED, OWN):
    with st.container(horizontal=True, gap="medium"):
        controls.background_switch(
            "These are on a plain background: leave it out", "plain", shelf.batch[0]
        )
        controls.shading_switch()
if source != OWN:
    if source == SHARED:
        how = pictures.fit(space.settings)
    elif source == CURRENT:
        how = cache.model(space.item, space.settings)
        widgets.note(f"The classes and settings are those of {space.item.name}.")
    elif shelf.saved_model:
        how = shelf.saved_model
    else:
        st.info("Open a saved model in the sidebar.")
        st.stop()
    how = space.describe(how)
    classes.editor(how, across=3 if how.k == 3 else 4)
    if len(how.ignored) == how.k - 1:
        st.info(
            "Only one colour is left to measure, so every share is 100%. Raise k, or leave out "
            "the plain background above, to find the others."
        )

cards = pictures.cards(how, with_pieces)
good, rows = [card for card in cards if card.image], [card.row for card in cards]
with st.container(horizontal=True, vertical_alignment="center"):
    widgets.download(
        "Spreadsheet (CSV)",
        "kseg-measurements.csv",
        partial(export.csv_bytes, rows),
        type="primary",
    )
    widgets.download("Masks (zip)", "kseg-masks.zip", partial(pictures.masks_zip, how))
    if isinstance(how, Model):
        widgets.download("Save the model", "kseg-model.json", partial(model_json, how))
    widgets.note(
        f"Measured {len(good)} of {len(cards)}. Shares are of the pixels that are not left out."
    )
if failed := [card for card in cards if not card.image]:
    listed = "  \n".join(
        f"Not measured: {widgets.plain(card.name)}. {widgets.plain(card.row['problem'])}"
        for card in failed[:5]
    )
    st.warning(listed + f"  \nThe spreadsheet lists {len(failed) - 5} more." * (len(failed) > 5))
if source != OWN and (misfits := survey.misfits(good)):
    st.warning(
        "The classes fit these much worse than the rest, so check them: "
        f"{widgets.plain(', '.join(misfits[:10]))}"
    )

sheet, chart, numbers = controls.tabs(choices.BATCH_TAB)
if sheet.open:
    with sheet:
        widgets.note(
            "Each picture is beside what was measured; a chequerboard is left out. If two things "
            "share a colour, raise k. If shadow splits one, give both parts the same name."
        )
        starts = range(0, len(good), PER_SHEET)
        first = (
            st.selectbox("Pictures", starts, format_func=lambda n: f"From {n + 1}", width=200)
            if len(starts) > 1
            else 0
        )
        shown = good[first : first + PER_SHEET]
        for card, slot in zip(shown, widgets.slots(len(shown), 3), strict=True):
            with slot:
                widgets.tile(
                    card.image or b"",
                    card.name,
                    ", ".join(f"{name} {share:.1f}%" for name, (share, _) in card.shares.items()),
                )
if chart.open and good:
    with chart:
        bars = charts.stacked_shares(
            [card.name for card in good], survey.chart_series(good, source != OWN)
        )
        widgets.chart(bars, "shares", "Each picture's shares, stacked")
if numbers.open:
    with numbers:
        table = pd.DataFrame(rows, columns=export.columns_of(rows))
        widgets.data_table(table)
