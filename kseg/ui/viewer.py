"""The picture to zoom, paint and point at, which Measure and the cut-out share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kseg.output import render
from kseg.ui import components, internals


class Tool(NamedTuple):
    """One of the buttons above the picture."""

    name: str
    label: str
    kind: str  # "brush", "point", "line", "loop", or "area", which takes a click or a dragged box
    hint: str = ""
    color: str = ""


def viewer(
    key: str,
    picture: str,
    photo: bytes,
    on_act: Callable[[components.Act], object],
    tools: Sequence[Tool] = (),
    overlay: bytes | None = None,
    crop: Sequence[float] | None = None,
    **more: Any,
) -> None:
    """An act has the `picture`, the `tool`, and its `points`, or a brush's `paths` and `width`.

    `crop` is left, top, right and bottom, as fractions. `more` may give `strokes`, whether a brush
    `canFill` with a click, `outlines` with the ids `chosen`, a `line`, a `box`, a `loop`, `clicks`,
    and the tool that is `wanted`.
    """
    data = {
        "picture": picture,
        "photo": internals.served(key, photo, f"image/{render.screen_format(photo).lower()}"),
        "overlay": overlay and render.data_url(overlay),
        "tools": [tool._asdict() for tool in tools],
        "crop": None if crop is None else list(crop),
    }
    components.mount_with_acts(key, ("measure", "viewer"), "measure/parts.css", data | more, on_act)
