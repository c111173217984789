"""The files that Segment offers. Each is made from the full-size picture when it is asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from kseg.measuring.batch import Item
from kseg.output import export
from kseg.output.cutout import CutOut
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.result import Result
from kseg.segmentation.settings import Settings
from kseg.studies import regions
from kseg.ui import cache, widgets

_SHORT_TITLES = {"card": "Card", "svg": "SVG", "csv": "Palette as CSV"}
_IN_VIEW = {
    "card": "Before, after and the swatches in one picture, to share.",
    "image": "The result at full size, as a PNG.",
    "svg": "Vector shapes, with a layer for each colour. For a poster, press Smooth first.",
}
_PALETTES = ("swatches", "ase", "gpl", "css", "json", "csv")


def _offer(
    item: Item, kind: str, make: Callable[[], bytes], prefix: str = "", **options: Any
) -> None:
    how = export.EXPORTS[kind]
    name = f"{export.stem(item.name)}-{prefix}{how.ending}"
    widgets.download(_SHORT_TITLES.get(kind, how.title), name, make, **options)


def of_clusters(item: Item, result: Result) -> None:
    def offer(kind: str, **options: Any) -> None:
        _offer(item, kind, partial(cache.exported, item, result.model, kind), **options)

    with st.container(horizontal=True, gap="xsmall", key="downloads"):
        for kind, help in _IN_VIEW.items():
            offer(kind, help=help, type="primary" if kind == "card" else "secondary")
        with st.popover("Palette"), st.container(gap=None):
            for kind in _PALETTES:
                offer(kind, type="tertiary")
        with st.popover("More"), st.container(gap=None):
            offer("labels", type="tertiary")
            offer("masks", type="tertiary")
            if not CutOut(result.picture, result.labels >= 0).problem:
                offer("cutout", type="tertiary")
            save = partial(model_json, result.model)
            widgets.download("Model, to use again", "kseg-model.json", save, type="tertiary")


def of_regions(item: Item, settings: Settings) -> None:
    with st.container(horizontal=True, gap="xsmall", key="downloads"):
        for kind, make in regions.FILES.items():
            _offer(item, kind, partial(cache.full_regions, item, settings, make), "regions-")


def of_cut_out(item: Item, lifted: CutOut) -> None:
    def make() -> bytes:
        with cache.whole(item) as picture:
            return CutOut(picture, lifted.kept).png()

    name = f"{export.stem(item.name)}-{export.EXPORTS['cutout'].ending}"
    widgets.download("Download the cut-out", name, make, type="primary")
