"""From the workspace to the result that Segment shows, and from a visitor's acts back to it."""

from dataclasses import replace
from typing import Any

from kseg.cluster.methods import STARTS
from kseg.color.spaces import to_hex
from kseg.lesson import code
from kseg.measuring.items import Item
from kseg.picture.table import count_colors
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.regional import RegionModel
from kseg.segmentation.outlining import Prompt
from kseg.segmentation.palette import in_own_colors, palette_of
from kseg.segmentation.result import Result
from kseg.segmentation.settings import CLEANING, Settings
from kseg.support.words import counted
from kseg.ui import cache, choices, views
from kseg.ui.code_button import as_file
from kseg.ui.segment.making import CENTERS, OWN_COLORS, PARSERS
from kseg.ui.workspace import Workspace

THREE = ("random", "subtractive", "kernel-subtractive")


def view_of(space: Workspace) -> str:
    """The chosen view. Only things have features to show."""
    view: str = space[choices.VIEW]
    return views.MAP if view == views.FEATURES and space.settings.features != "things" else view


def shows_three(space: Workspace) -> bool:
    """Whether three starts are set side by side."""
    return bool(space[choices.THREE_STARTS]) and view_of(space) in views.OF_A_START


def shows_clusters(space: Workspace) -> bool:
    """Whether the view is made from clusters, and not from regions."""
    return view_of(space) not in (views.REGIONS, views.CUT_OUT)


def paint_of(space: Workspace) -> str:
    """The paint in force. Three starts side by side show their centres, not own colours."""
    return CENTERS if space.paint == OWN_COLORS and shows_three(space) else space.paint


def is_palette(space: Workspace) -> bool:
    """Whether the picture's own colours replace the start and refinement.

    They do when grouping by colour. Otherwise they only paint the clusters.
    """
    return paint_of(space) == OWN_COLORS and space.settings.features == "color"


def settings_of(space: Workspace, **changes: Any) -> Settings:
    """The settings that Segment fits with, including any palette of own colours."""
    settings = space.settings.but(**changes)
    if is_palette(space):
        return in_own_colors(settings, cache.palette(space.item, settings))
    return settings


def _uncleaned(space: Workspace, settings: Settings) -> Result[ClusteredModel]:
    return cache.segmented(space.item, settings.uncleaned)


@cache.STORE.cached
def _real_colors(item: Item, settings: Settings) -> list[str]:
    """For each cluster, a colour that occurs in it."""
    result = cache.segmented(item, settings)
    tables = (count_colors(result.picture.pixels, result.labels == n) for n in range(result.k))
    return [to_hex(palette_of(table, 1)[0]) if len(table) else "" for table in tables]


def result_of(space: Workspace, **changes: Any) -> Result[ClusteredModel]:
    """What Segment shows, or would show with those changes to the settings."""
    settings, making = settings_of(space, **changes), space.own.making
    model = cache.model(space.item, settings)
    if view_of(space) != views.POSTER:
        return cache.result(space.item, model)
    if making.swatches:
        making = making.on(_uncleaned(space, settings))
        if not changes:
            space.keep(making=making)
    are_real = paint_of(space) == OWN_COLORS and not is_palette(space)
    inks = _real_colors(space.item, settings.uncleaned) if are_real else ()
    return cache.result(space.item, making.painted(model, inks))


def three_starts(space: Workspace) -> list[tuple[bytes, str, str]]:
    """Each start's picture in the view on show, its title, and its score in words."""
    chosen, tiles = result_of(space), []
    for start in THREE:
        result = result_of(space, init=start)
        score = f"error {result.rmse:.2f}, in {counted(result.iterations, 'round')}"
        tiles.append((views.drawn(result, view_of(space), like=chosen), STARTS[start].title, score))
    return tiles


def code_of(space: Workspace) -> code.Code:
    """That makes the view on show."""
    item, view, prompt = as_file(space.item), view_of(space), space.own.making.prompt
    if view == views.REGIONS:
        return code.regions(item, RegionModel.reads(space.settings))
    if view == views.CUT_OUT:
        return code.outlining(item, prompt if prompt.on or prompt.box else Prompt(((0.5, 0.5),)))
    if shows_three(space):
        return code.trying(code.loading(item), space.settings, [{"init": start} for start in THREE])
    model = result_of(space).model
    inks = list(map(to_hex, model.colors)) if model.legend.colors else []
    return code.segmenting(item, model.settings, inks)


def make(space: Workspace, **changes: Any) -> None:
    """Change fields of the picture's `Making`: its paint, swatches or kept pieces."""
    space.keep(making=replace(space.own.making, **changes))


def choose_paint(space: Workspace, paint: str) -> None:
    """Paint in the centres, own colours or a set of inks."""
    make(space, paint=PARSERS["paint"](paint))
    if paint == OWN_COLORS:
        space[choices.THREE_STARTS] = False


def recolor(space: Workspace, index: int, color: str) -> None:
    """Give cluster `index` a colour in hex."""
    result = _uncleaned(space, settings_of(space))
    if index in range(result.k):
        space.keep(making=space.own.making.recolored(result, index, color))


def smooth(space: Workspace, is_on: bool) -> None:
    """Turn light cleaning on, or all cleaning off."""
    space.change(**CLEANING["light" if is_on else "off"])
