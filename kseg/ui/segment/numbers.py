"""A result's scores, with the finer figures in a fold."""

import re
from functools import partial
from html import escape

import numpy as np
import streamlit as st

from kseg.measuring.items import Item
from kseg.picture.picture import Picture
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.segmentation.scores import psnr
from kseg.segmentation.settings import DESCRIPTIONS
from kseg.support.words import counted, listed
from kseg.ui import code_button, widgets
from kseg.ui.samples import SAMPLES
from kseg.ui.segment import actions
from kseg.ui.workspace import Workspace

Figure = tuple[str, str, str]  # title, value and help
_IN_SIGHT = "k", "init", "features", "place"


def _figures(*figures: Figure) -> None:
    for title, value, help in figures:
        st.metric(title, value, help=help, width="content")


def credit(item: Item) -> None:
    """Name the photographer, if the picture is a sample."""
    if item.key in SAMPLES:
        st.caption(widgets.plain(f"Photo: {SAMPLES[item.key].credit}."))


def _details(space: Workspace, result: Result) -> None:
    model, are_clusters = result.model, isinstance(result.model, ClusteredModel)
    with st.container(horizontal=True, key="scores"):
        _figures(
            ("RMSE", f"{result.rmse:.2f}", "The error in levels of 255. Paint does not change it."),
            (
                "PSNR",
                f"{psnr(result.rmse):.1f} dB".replace("inf dB", "∞"),
                "The same error in decibels. Higher is better.",
            ),
        )
        work = "choose the starts and refine them" if are_clusters else "find the regions"
        _figures(("Time", f"{1000 * model.seconds:.0f} ms", f"To {work}."))
    if result.ra:
        is_set = (model.settings.ra, model.settings.rb) != ("auto", "auto")
        how = "as set under Method details" if is_set else "found automatically"
        widgets.note(f"Radii: ra = {result.ra:g}, rb = {result.rb:g}, {how}.")
    heading = "Cluster" if are_clusters else "Region"
    widgets.palette(heading, model.colors, model.names, result.shares)
    size = result.picture.size
    widgets.note(
        f"The picture is {size[0]} × {size[1]} pixels. {widgets.denominator(result.tally, size)}"
    )
    code(space)


def code(space: Workspace) -> None:
    """The button that shows the code for the view."""
    code_button.show(partial(actions.code_of, space), [space.item])


def show(space: Workspace, result: Result, caption: str) -> None:
    """The score in a sentence, the fold with the rest, the notes and the credit."""
    rounds = f", found in {counted(result.iterations, 'round')}" if result.iterations else ""
    st.html(
        f'<p class="score"><b>{escape(caption)}</b>{rounds}. The error is '
        f"<b data-rmse>{result.rmse:.2f}</b>: a pixel's typical distance from its "
        "new colour, out of 255.</p>"
    )
    settings = result.model.settings
    folded = [name for name in settings.changed() if name not in _IN_SIGHT and settings.uses(name)]
    if not isinstance(space.settings.init, str):
        folded.insert(0, "init")
    if folded and not actions.is_palette(space):
        labels = [re.split(r",| \(", DESCRIPTIONS[name].label)[0].lower() for name in folded]
        widgets.note(f"Changed in the settings: {listed(labels)}.")
    widgets.fold("Numbers and code", partial(_details, space, result), type="compact")
    if notes := [note for note in result.notes if note not in result.picture.notes]:
        widgets.note(" ".join(notes))
    if result.left_out > 0:
        widgets.note(f"{result.left_out:.1%} of the picture is left out of the shares and scores.")
    credit(space.item)


def reading(picture: Picture) -> None:
    """How its file was read, and what the numbers under its swatches are."""
    notes = list(picture.notes)
    if picture.levels and picture.in_units(np.empty((0, 3))) is not None:
        bands = ", ".join(map(str, picture.levels.bands))
        notes.append(f"Under each swatch is its centre in the data's own units, by band ({bands}).")
    if notes:
        widgets.note(" ".join(notes))
