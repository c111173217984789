"""The files that Segment offers. Each is made from the full-size picture when it is asked for."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from kseg.measuring.items import Item
from kseg.output import export, render
from kseg.output.cutout import CutOut
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.result import Result
from kseg.segmentation.scene import prepare
from kseg.studies.report import Grid
from kseg.ui import cache, components, views, widgets
from kseg.ui.segment import actions
from kseg.ui.workspace import Workspace

_TITLES = {
    "image": "Picture as PNG",
    "svg": "Vector shapes as SVG",
    "card": "Card to share: before and after",
    "csv": "Palette as CSV",
}
_PALETTES = ("swatches", "ase", "gpl", "css", "json", "csv")
# The browser draws these, as only it knows how the cube is turned: see web/charts/scatter.js.
_CUBE = "".join(
    f'<button class="menu-item" data-save-cube="{kind}">Colour cube as {kind.upper()}</button>'
    for kind in ("svg", "png")
)


def _offer(item: Item, model: Model, *kinds: str, prefix: str = "", title: str = "") -> None:
    for kind in kinds:
        how = export.EXPORTS[kind]
        name = f"{export.stem(item.name)}-{prefix}{how.ending}"
        make = partial(cache.exported, item, model, kind)
        widgets.download(title or _TITLES.get(kind, how.title), name, make, type="tertiary")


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


# The views that are not flat colours: each one's title, the ending of its file, and its maker.
_OTHER_VIEWS = {
    views.OUTLINES: (_TITLES["image"], "outlines.png", _outlined),
    views.EACH: ("A PNG of each cluster, zipped", "clusters.zip", _each_cluster),
    views.FEATURES: (_TITLES["image"], "features.png", _features),
}


def _on_screen(item: Item, model: Model, view: str) -> None:
    if view in _OTHER_VIEWS:
        title, ending, draw = _OTHER_VIEWS[view]
        make = partial(cache.at_full_size, item, model, draw)
        widgets.download(title, f"{export.stem(item.name)}-{ending}", make, type="tertiary")
    elif view == views.MAP:
        as_map = model.described(colors=render.distinct_colors(model.k).round())
        _offer(item, as_map, "image", "svg", "card", prefix="map-")
    elif view == views.POSTER:
        _offer(item, model, "image", "svg", "card")
    else:
        _offer(item, model, "image")
        widgets.note("The Poster view has SVG, and a card to share.")


def _three_starts(space: Workspace) -> Grid:
    tiles = actions.three_starts(space)
    return {space.item.name: {f"{title}: {score}": image for image, title, score in tiles}}


def _of_clusters(space: Workspace) -> None:
    item, result = space.item, actions.result_of(space)
    if actions.shows_three(space):
        name, make = f"{export.stem(item.name)}-three-starts.png", partial(_three_starts, space)
        components.grid_download(
            "All three starts as PNG", name, make, cache.SCREEN, type="tertiary"
        )
    _on_screen(item, result.model, actions.view_of(space))
    if not CutOut(result.picture, result.labels >= 0).problem:
        _offer(item, result.model, "cutout")
    st.html(f"{_CUBE}<hr>")
    _offer(item, result.model, *_PALETTES)
    st.html("<hr>")
    _offer(item, result.model, "labels", "masks")
    save = partial(model_json, result.model)
    widgets.download("Model, to use again", "kseg-model.json", save, type="tertiary")


def _of_regions(space: Workspace) -> None:
    """Only the files that can hold thousands of labels."""
    model = cache.regions(space.item, space.settings).model
    _on_screen(space.item, model, views.OUTLINES)
    _offer(space.item, model, "image", prefix="regions-", title="In their mean colours, as PNG")
    st.html(f"{_CUBE}<hr>")
    _offer(space.item, model, "labels", "csv", prefix="regions-")


def menu(space: Workspace) -> None:
    """Every file of the view on show, with its picture first."""

    def draw() -> None:
        with st.container(gap=None, key="menu"):
            (_of_clusters if actions.shows_clusters(space) else _of_regions)(space)
            widgets.note("Files count from 0: number 1 here is their label 0.")

    widgets.popover("Download", draw, icon=":material/download:")
