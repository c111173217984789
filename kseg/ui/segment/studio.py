"""From the workspace to the result that Segment shows, and from a visitor's acts back to it."""

from dataclasses import replace
from typing import Any

from kseg.measuring.batch import Item
from kseg.output.cutout import toggled
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.palette import painted_in
from kseg.segmentation.result import Result
from kseg.segmentation.settings import CLEANING, Settings
from kseg.support.arrays import Array
from kseg.support.checks import Point
from kseg.ui import cache, choices, views
from kseg.ui.segment.making import CENTERS, MOST_KEPT, OWN_COLORS, PARSERS
from kseg.ui.workspace import Workspace


def view_of(space: Workspace) -> str:
    view: str = space[choices.VIEW]
    return view if view in views_of(space) else views.COLORS


def views_of(space: Workspace) -> list[str]:
    has_features = space.settings.features == "things"
    return [one for one in choices.VIEW.options.values() if one != views.FEATURES or has_features]


def shows_three(space: Workspace) -> bool:
    return bool(space[choices.THREE_STARTS]) and view_of(space) in views.OF_A_START


def shows_clusters(space: Workspace) -> bool:
    if view_of(space) == views.CUT_OUT:
        return bool(space[choices.CUT_ALONG] == choices.CLUSTERS)
    return view_of(space) != views.REGIONS


def paint_of(space: Workspace) -> str:
    """Own colours take the place of a start, and know nothing of place or things."""
    paint = space.own.making.paint
    is_ruled_out = space.settings.features != "color" or shows_three(space)
    return CENTERS if paint == OWN_COLORS and is_ruled_out else paint


def _in_own_colors(item: Item, settings: Settings) -> Settings:
    k = cache.suggestion(item, settings).k if isinstance(settings.k, str) else settings.k
    shading = {} if settings.space == "rgb" else {"lightness": settings.lightness}
    return settings.but(**painted_in(cache.palette(item, settings, k)) | shading)


def result_of(space: Workspace, **changes: Any) -> Result[ClusteredModel]:
    item, settings = space.item, space.settings.but(**changes)
    if paint_of(space) == OWN_COLORS:
        settings = _in_own_colors(item, settings)
    return cache.result(item, space.own.making.painted(cache.model(item, settings)))


def make(space: Workspace, **changes: Any) -> None:
    space.keep(making=replace(space.own.making, **changes))


def _show_colors(space: Workspace) -> None:
    if view_of(space) != views.EACH:
        space[choices.VIEW] = views.COLORS


def choose_paint(space: Workspace, paint: str) -> None:
    make(space, paint=PARSERS["paint"](paint), swatches=())
    _show_colors(space)
    if paint == OWN_COLORS:
        space.change(features="color")
        space[choices.THREE_STARTS] = False


def recolor(space: Workspace, k: int, index: int, color: str) -> None:
    space.keep(making=space.own.making.recolored(k, index, color))
    _show_colors(space)


def smooth(space: Workspace, is_on: bool) -> None:
    space.change(**CLEANING["light" if is_on else "off"])


def keep_or_drop(space: Workspace, labels: Array, at: Point) -> None:
    x, y = (min(round(number, 4), 0.9999) for number in at)
    keep = toggled(labels, space.own.making.keep, (x, y))
    if len(keep) > MOST_KEPT:
        space.problems.append(f"At most {MOST_KEPT} pieces can be kept. Smooth the result first.")
    else:
        make(space, keep=keep)
