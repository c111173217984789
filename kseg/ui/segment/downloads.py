"""The files that Segment offers. Each is made from the full-size picture when it is asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from kseg.measuring.items import Item
from kseg.output import export, render
from kseg.output.cutout import CutOut
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.result import Result
from kseg.segmentation.scene import prepare
from kseg.ui import cache, views, widgets

_SHORT_TITLES = {"card": "Card", "svg": "SVG", "csv": "Palette as CSV"}
_IN_VIEW = {
    "card": "Before, after and the swatches in one picture, to share.",
    "image": "The result at full size, as a PNG.",
    "svg": "Vector shapes, with a layer for each colour. For a poster, press Smooth first.",
}
_NUMBERING = "Files count from 0: number 1 here is their label 0."
_PALETTES = ("swatches", "ase", "gpl", "css", "json", "csv")


def _offer(
    item: Item, kind: str, make: Callable[[], bytes], prefix: str = "", **options: Any
) -> None:
    how = export.EXPORTS[kind]
    name = f"{export.stem(item.name)}-{prefix}{how.ending}"
    widgets.download(_SHORT_TITLES.get(kind, how.title), name, make, **options)


def _outlined(result: Result) -> bytes:
    return render.encode(render.outlined(result.picture, result.labels))


def _each_cluster(result: Result) -> bytes:
    return export.zip_bytes(
        (
            f"{index + 1}-{export.safe_name(name)}.png",
            export.cutout_png(replace(result, labels=(result.labels == index) - np.int8(1))),
        )
        for index, name in enumerate(result.model.names)
    )


def _features(result: Result) -> bytes:
    settings = result.model.settings
    return render.encode(views.false_color_image(prepare(result.picture, settings), settings))


# The views that are not flat colours: the ending of each one's file, its maker and its help.
_OTHER_VIEWS = {
    views.OUTLINES: ("outlines.png", _outlined, "The outlines over the photo, at full size."),
    views.EACH: ("clusters.zip", _each_cluster, "A transparent PNG of each cluster, in a zip."),
    views.FEATURES: ("features.png", _features, "The features' colours, at full size."),
}


def _of_view(item: Item, result: Result, view: str) -> None:
    if view in _OTHER_VIEWS:
        ending, draw, help = _OTHER_VIEWS[view]
        make = partial(cache.at_full_size, item, result.model, draw)
        name = f"{export.stem(item.name)}-{ending}"
        widgets.download("Result", name, make, help=help, type="primary")
        return
    model, prefix = result.model, ""
    if view == views.MAP:
        model, prefix = model.described(colors=render.distinct_colors(model.k).round()), "map-"
    for kind, help in _IN_VIEW.items():
        make, is_card = partial(cache.exported, item, model, kind), kind == "card"
        _offer(item, kind, make, prefix, help=help, type="primary" if is_card else "secondary")


def of_clusters(item: Item, result: Result, view: str) -> None:
    """The download buttons for clusters. The pictures are those of the view on show."""

    def offer(kind: str, **options: Any) -> None:
        _offer(item, kind, partial(cache.exported, item, result.model, kind), **options)

    with st.container(horizontal=True, gap="xsmall", key="downloads"):
        _of_view(item, result, view)
        with st.popover("Palette"), st.container(gap=None):
            for kind in _PALETTES:
                offer(kind, type="tertiary")
            widgets.note(_NUMBERING)
        with st.popover("More"), st.container(gap=None):
            offer("labels", type="tertiary")
            offer("masks", type="tertiary")
            if not CutOut(result.picture, result.labels >= 0).problem:
                offer("cutout", type="tertiary")
            save = partial(model_json, result.model)
            widgets.download("Model, to use again", "kseg-model.json", save, type="tertiary")
            widgets.note(_NUMBERING)


def of_regions(item: Item, result: Result) -> None:
    """The download buttons for regions: only the files that can hold thousands of labels."""
    with st.container(horizontal=True, gap="xsmall", key="downloads"):
        for kind, help in {"image": None, "labels": _NUMBERING, "csv": _NUMBERING}.items():
            make = partial(cache.exported, item, result.model, kind)
            _offer(item, kind, make, "regions-", help=help)
