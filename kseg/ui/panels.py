"""The parts of the Segment page that show one result: its picture, scores and downloads."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from kseg.color.names import color_names
from kseg.measuring.batch import Item
from kseg.output import export, render
from kseg.segmentation.clustered import ClusteredModel
from kseg.segmentation.model_file import model_json
from kseg.segmentation.result import Result
from kseg.segmentation.scores import psnr
from kseg.segmentation.settings import Settings
from kseg.studies import regions
from kseg.studies.experiments import Run
from kseg.ui import cache, components, widgets
from kseg.ui.samples import SAMPLES
from kseg.ui.workspace import Workspace

_SHOWN_DOWNLOADS = 3


def original(space: Workspace) -> None:
    image, picture = cache.original(space.item), cache.picture(space.item)
    if not isinstance(space.settings.background, tuple):
        widgets.tile(image, "Original", "{} × {} pixels".format(*picture.size))
        return
    components.picker(
        image, "Pick the background", lambda at: space.change(background=picture.color_at(*at))
    )
    widgets.note("Click the background in the picture to leave out its colour.")


def caption(result: Result) -> tuple[str, str]:
    settings = result.model.settings
    radii = f"ra = {result.ra:g}, rb = {result.rb:g}" if result.ra else ""
    if radii and (settings.ra, settings.rb) != ("auto", "auto"):
        radii += " (as set under Method details)"
    chosen = ", chosen for you" * (settings.k == "auto")
    return f"{result.k} cluster{'s' * (result.k > 1)}{chosen}", radii


def _scores(run: Run, count: tuple[str, str, str], seconds: float, timed: str) -> None:
    scores = [
        (
            "RMSE",
            f"{run.tally.rmse:.2f}",
            "How far a pixel typically is from its paint, in levels of 255.",
        ),
        (
            "PSNR",
            f"{psnr(run.tally.rmse):.1f} dB".replace("inf dB", "∞"),
            "The same error in decibels. Higher is better.",
        ),
        count,
        ("Time", f"{1000 * seconds:.0f} ms", timed),
    ]
    with st.container(horizontal=True, gap="medium"):
        for title, value, help in scores:
            st.metric(title, value, help=help, width="content")


def _notes(item: Item, run: Run, notes: tuple[str, ...]) -> None:
    credit = [f"Photo: {SAMPLES[item.key].credit}."] if item.key in SAMPLES else []
    counted = widgets.denominator(run.tally, cache.picture(item).size)
    widgets.note(" ".join([counted, *notes, *credit]))


def _offer(item: Item, kind: str, make: Callable[[], bytes], prefix: str = "") -> None:
    title, ending = export.EXPORTS[kind].title, prefix + export.EXPORTS[kind].ending
    help = f"Downloads {ending}, from the full-size picture."
    widgets.download(title, f"{export.stem(item.name)}-{ending}", make, help=help)


def cluster_numbers(item: Item, result: Result[ClusteredModel], with_map_colors: bool) -> None:
    model = result.model
    rounds = "Iterations", str(result.iterations), "Rounds of refinement."
    _scores(result, rounds, model.seconds, "To choose the starts and refine them.")
    map_colors = render.distinct_colors(model.k) if with_map_colors else None
    widgets.palette("Cluster", model.colors, model.names, result.shares, model.ignored, map_colors)
    _notes(item, result, result.notes)
    with st.container(horizontal=True, gap="xsmall"):
        kinds = list(export.EXPORTS)
        for kind in kinds[:_SHOWN_DOWNLOADS]:
            _offer(item, kind, partial(cache.exported, item, model, kind))
        with st.popover("More"):
            for kind in kinds[_SHOWN_DOWNLOADS:]:
                _offer(item, kind, partial(cache.exported, item, model, kind))
            widgets.download("Model, to use again", "kseg-model.json", partial(model_json, model))


def region_numbers(item: Item, settings: Settings, found: regions.Regions) -> None:
    count = "Regions", str(found.k), "Each is painted with its mean colour for the scores."
    _scores(found, count, found.seconds, "To find the regions.")
    widgets.palette("Region", found.centers, color_names(found.centers), found.shares)
    _notes(item, found, cache.picture(item).notes)
    with st.container(horizontal=True, gap="xsmall"):
        for kind, make in regions.FILES.items():
            _offer(item, kind, partial(cache.full_regions, item, settings, make), "regions-")
