"""A result's scores, with the finer figures in a fold."""

from html import escape

import numpy as np
import streamlit as st

from kseg.color.names import color_names
from kseg.measuring.batch import Item
from kseg.picture.picture import Picture
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.segmentation.scores import Tally, psnr
from kseg.studies.regions import Regions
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


def _time(seconds: float, help: str) -> Figure:
    return "Time", f"{1000 * seconds:.0f} ms", help


def credit(item: Item) -> None:
    if item.key in SAMPLES:
        st.caption(widgets.plain(f"Photo: {SAMPLES[item.key].credit}."))


def of_clusters(item: Item, result: Result[ClusteredModel], caption: str) -> None:
    model = result.model
    _scores(item, result.tally, caption)
    with st.expander("Radii, iterations and time", type="compact"):
        with st.container(horizontal=True, gap="medium"):
            _figures(
                ("Iterations", str(result.iterations), "Rounds of refinement."),
                _time(model.seconds, "To choose the starts and refine them."),
            )
        if result.ra:
            is_set = (model.settings.ra, model.settings.rb) != ("auto", "auto")
            how = "as set under Method details" if is_set else "found automatically"
            widgets.note(f"Radii: ra = {result.ra:g}, rb = {result.rb:g}, {how}.")
        widgets.palette("Cluster", model.colors, model.names, result.shares)
        widgets.note(widgets.denominator(result.tally, result.picture.size))
    if notes := [note for note in result.notes if note not in result.picture.notes]:
        widgets.note(" ".join(notes))
    _left_out(result.tally, result.picture)
    credit(item)


def of_regions(item: Item, found: Regions, caption: str) -> None:
    picture = cache.picture(item)
    _scores(item, found.tally, caption)
    with st.expander("Time, and every region", type="compact"):
        _figures(_time(found.seconds, "To find the regions."))
        widgets.palette("Region", found.centers, color_names(found.centers), found.shares)
        widgets.note(widgets.denominator(found.tally, picture.size))
    _left_out(found.tally, picture)
    credit(item)


def _left_out(tally: Tally, picture: Picture) -> None:
    if (share := 1 - tally.counts.sum() / (picture.size[0] * picture.size[1])) > 0:
        widgets.note(f"{share:.1%} of the picture is left out of the shares and scores.")


def reading(picture: Picture) -> None:
    """How its file was read, and what the numbers under its swatches are."""
    said = list(picture.notes)
    if picture.levels and picture.in_units(np.empty((0, 3))) is not None:
        bands = ", ".join(map(str, picture.levels.bands))
        said.append(f"Under each swatch is its centre in the data's own units, by band ({bands}).")
    if said:
        widgets.note(" ".join(said))
