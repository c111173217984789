"""A result's scores, with the finer figures in a fold."""

from html import escape

import numpy as np
import streamlit as st

from kseg.measuring.items import Item
from kseg.picture.picture import Picture
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.segmentation.scores import Tally, psnr
from kseg.ui import cache, widgets
from kseg.ui.samples import SAMPLES

Figure = tuple[str, str, str]  # title, value and help


def _figures(*figures: Figure) -> None:
    for title, value, help in figures:
        st.metric(title, value, help=help, width="content")


def _scores(item: Item, tally: Tally, caption: str) -> None:
    size = "{} × {} pixels".format(*cache.picture(item).size)
    with st.container(horizontal=True, key="scores"):
        st.html(f'<p class="tile"><b>{escape(caption)}</b> <span>{size}</span></p>')
        _figures(
            (
                "RMSE",
                f"{tally.rmse:.2f}",
                "How far a pixel typically is from its cluster's centre, in levels of 255. "
                "Recolouring does not change it.",
            ),
            (
                "PSNR",
                f"{psnr(tally.rmse):.1f} dB".replace("inf dB", "∞"),
                "The same error in decibels. Higher is better.",
            ),
        )


def credit(item: Item) -> None:
    """Name the photographer, if the picture is a sample."""
    if item.key in SAMPLES:
        st.caption(widgets.plain(f"Photo: {SAMPLES[item.key].credit}."))


def _of_the_fit(result: Result) -> None:
    model, are_clusters = result.model, isinstance(result.model, ClusteredModel)
    title = "Radii, iterations and time" if are_clusters else "Time, and every region"
    with st.expander(title, type="compact"):
        with st.container(horizontal=True, gap="medium"):
            if are_clusters:
                _figures(("Iterations", str(result.iterations), "Rounds of refinement."))
            work = "choose the starts and refine them" if are_clusters else "find the regions"
            _figures(("Time", f"{1000 * model.seconds:.0f} ms", f"To {work}."))
        if result.ra:
            is_set = (model.settings.ra, model.settings.rb) != ("auto", "auto")
            how = "as set under Method details" if is_set else "found automatically"
            widgets.note(f"Radii: ra = {result.ra:g}, rb = {result.rb:g}, {how}.")
        heading = "Cluster" if are_clusters else "Region"
        widgets.palette(heading, model.colors, model.names, result.shares)
        widgets.note(widgets.denominator(result.tally, result.picture.size))


def show(item: Item, result: Result, caption: str) -> None:
    """The scores, the fold with the details, the notes and the credit, under the colour cube."""
    _scores(item, result.tally, caption)
    _of_the_fit(result)
    if notes := [note for note in result.notes if note not in result.picture.notes]:
        widgets.note(" ".join(notes))
    if result.left_out > 0:
        widgets.note(f"{result.left_out:.1%} of the picture is left out of the shares and scores.")
    credit(item)


def reading(picture: Picture) -> None:
    """How its file was read, and what the numbers under its swatches are."""
    notes = list(picture.notes)
    if picture.levels and picture.in_units(np.empty((0, 3))) is not None:
        bands = ", ".join(map(str, picture.levels.bands))
        notes.append(f"Under each swatch is its centre in the data's own units, by band ({bands}).")
    if notes:
        widgets.note(" ".join(notes))
