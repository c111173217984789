"""Segment's own components: the picture that wipes and zooms, and the palette beneath it."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from kseg.color.spaces import to_hex
from kseg.output import render
from kseg.output.inks import INKS
from kseg.support.arrays import Array
from kseg.support.checks import Point
from kseg.ui import cache, components, internals, views
from kseg.ui.components import Act
from kseg.ui.segment import actions
from kseg.ui.segment.making import CENTERS, OWN_COLORS
from kseg.ui.workspace import Workspace

_MOST_SWATCHES = 64
_ZOOMED = "zoomed picture"


class Swatches(NamedTuple):
    colors: Array
    names: Sequence[str]
    shares: Array
    values: Array | None  # the centres in the data's own units, shown in place of hex codes

    @property
    def tags(self) -> list[str]:
        pairs = enumerate(zip(self.names, self.shares, strict=True), start=1)
        return [f"{number}. {name}, {share:.1%}" for number, (name, share) in pairs]


def _mount(name: str, data: dict[str, Any], on_act: Callable[[Act], object]) -> None:
    components.mount_with_acts(name, ("segment", name), "segment/parts.css", data, on_act)


def _image(name: str, data: bytes) -> str:
    return internals.served(name, data, f"image/{render.screen_format(data).lower()}")


def is_narrow() -> bool:
    """Whether the sidebar is out of sight, as on a phone. Until the browser says so, it is not."""
    state = st.session_state

    def reported(act: Act) -> None:
        state.update({"is_narrow": bool(act["isNarrow"]), internals.UNPROMPTED: True})

    with st.container(key="unseen"):
        _mount("width", {"isNarrow": state.setdefault("is_narrow", False)}, reported)
    return bool(state["is_narrow"])


def side_of(space: Workspace) -> int:
    """A sharper copy is sent only while the visitor is zoomed in."""
    is_large = max(cache.picture(space.item).size) > cache.SCREEN
    return (
        cache.SHARP if is_large and space.local_state.get(_ZOOMED) == space.chosen else cache.SCREEN
    )


def stage(
    space: Workspace,
    labels: Array,
    *,
    caption: str,
    title: str,
    colors: Array | None = None,
    image: bytes | None = None,
    legend: Swatches | None = None,
    is_outlined: bool = False,
    hint: str = "",
    on_pick: Callable[[Point], object] | None = None,
) -> None:
    """The original against the labels in `colors`, or an `image`, or else the original outlined.

    Without `on_pick`, a click lights up.
    """

    def acted(act: Act) -> None:
        if act["kind"] == "zoom":
            space.local_state[_ZOOMED] = act["isIn"] and space.chosen
        elif on_pick:
            on_pick(components.point_of(act["at"]))

    def packed(name: str, values: Array) -> dict[str, Any]:
        numbers = (values + 1).astype("u1" if values.max() < 255 else "<u4")
        # Labels come in runs, so looking only for those is faster, and smaller too.
        packer = zlib.compressobj(4, strategy=zlib.Z_RLE if numbers.itemsize == 1 else 0)
        data = packer.compress(numbers.tobytes()) + packer.flush()
        url = internals.served(name, data, "application/zlib")
        return {"url": url, "width": values.shape[1], "height": values.shape[0]}

    side = side_of(space)
    data = {
        "picture": space.chosen,
        "isSharp": space.local_state.get(_ZOOMED) == space.chosen,
        "original": _image("original", cache.original(space.item, side)),
        "labels": packed("labels", render.magnified(labels) if is_outlined else labels),
        "image": image and _image("image", image),
        "colors": None if colors is None else list(map(to_hex, colors)),
        "isOutlined": is_outlined,
        "canPick": on_pick is not None,
        "tags": legend.tags if legend else [],
        "shades": list(map(to_hex, legend.colors if colors is None else colors)) if legend else [],
        "title": title,
        "caption": caption,
        "hint": hint,
    }
    _mount("stage", data, acted)


def palette(space: Workspace, legend: Swatches, map_colors: Array | None = None) -> None:
    """The swatches. On the poster they can be recoloured, and have the paints beneath."""
    colors, names, shares, values = legend

    def acted(act: Act) -> None:
        if act["kind"] == "paint":
            actions.choose_paint(space, act["paint"])
        elif act["kind"] == "smooth":
            actions.smooth(space, bool(act["isOn"]))
        elif act["kind"] == "restore":
            actions.make(space, swatches=(), recolorings=())
        else:
            actions.recolor(space, act["index"], act["color"])

    swatches = [
        {
            "index": index,
            "color": to_hex(colors[index]),
            "name": names[index],
            "share": f"{shares[index]:.1%}",
            "values": None
            if values is None
            else "\n".join(f"{value:,.5g}" for value in values[index]),
            "mapColor": None if map_colors is None else to_hex(map_colors[index]),
        }
        for index in sorted(np.argsort(-shares, kind="stable")[:_MOST_SWATCHES].tolist())
    ]
    paints = [
        {"name": CENTERS, "title": "Centres", "help": "Each cluster's average colour"},
        {"name": OWN_COLORS, "title": "Own colours", "help": "Real colours, with the accents"},
        *({"name": name, "title": name.capitalize(), "inks": inks} for name, inks in INKS.items()),
    ]
    data = {
        "swatches": swatches,
        "paints": paints if actions.view_of(space) == views.POSTER else [],
        "paint": actions.paint_of(space),
        "isSmooth": space.settings.cleans,
        "isRecolored": bool(space.own.making.recolorings),
    }
    _mount("palette", data, acted)
