"""The Cut-out view: click a thing, and take it away with a soft edge."""

from functools import partial

import numpy as np
import streamlit as st

from kseg.features.weights import SAM
from kseg.measuring.items import Item
from kseg.output import export, render
from kseg.output.cutout import CutOut
from kseg.picture.picture import Picture
from kseg.picture.selection import Crop, cropped, window
from kseg.segmentation.outlining import MOST_CLICKS, Prompt
from kseg.shapes.morphology import label_edges
from kseg.support.arrays import Array
from kseg.ui import cache, components, weights, widgets
from kseg.ui.segment import actions, numbers
from kseg.ui.viewer import Tool, viewer
from kseg.ui.workspace import Workspace

_TOOLS = (
    Tool("add", "Add", "area", "Click a thing, or drag a box around it.", "#1fbf5f"),
    Tool("remove", "Take away", "point", "Click what should not be part of it.", "#ff3b30"),
)
_SHOWN = 1800  # pixels: the side of the photo, which can be zoomed
_PREVIEW = 700
_SMALL = 0.1  # of the picture
_LEAST_BOX = 0.005
_EARLIER = "earlier cut-outs"  # in `Workspace.local_state`: by picture, the prompts to undo to
_OUTSIDE = (
    "That is outside the crop. Click inside it, or change it under “Background and cleaning”."
)
_VEIL, _CLEAR, _LINE = (0, 0, 0, 140), (0, 0, 0, 0), (255, 255, 255, 255)


def _earlier(space: Workspace) -> tuple[Prompt, ...]:
    prompts: tuple[Prompt, ...] = space.local_state.get(f"{_EARLIER} {space.chosen}", ())
    return prompts


def _adopt(space: Workspace, prompt: Prompt, earlier: tuple[Prompt, ...]) -> None:
    space.local_state[f"{_EARLIER} {space.chosen}"] = earlier
    actions.make(space, keep=prompt.on, drop=prompt.off, box=prompt.box, reading=prompt.reading)


def _change(space: Workspace, prompt: Prompt) -> None:
    if len(prompt.on + prompt.off) > MOST_CLICKS:
        space.problems.append(f"A cut-out takes at most {MOST_CLICKS} clicks. Start again.")
    elif prompt != (old := space.own.making.prompt):
        _adopt(space, prompt, (*_earlier(space), old))


def _undo(space: Workspace) -> None:
    if earlier := _earlier(space):
        _adopt(space, earlier[-1], earlier[:-1])


def _step(space: Workspace, count: int) -> None:
    prompt = space.own.making.prompt
    _change(space, prompt._replace(reading=(prompt.reading + 1) % count))


def _acted(space: Workspace, act: components.Act) -> None:
    if act["picture"] != space.chosen:
        return
    prompt, crop = space.own.making.prompt, space.settings.crop or (0, 0, 1, 1)
    places = np.array(list(map(components.point_of, act["points"]))).round(4).clip(0, 0.9999)
    x, y = places[0].tolist()
    if len(places) > 1:  # A box begins afresh, as earlier clicks may lie outside it.
        (left, top), (right, bottom) = np.sort(places[:2], axis=0).tolist()
        if min(right - left, bottom - top) >= _LEAST_BOX:
            _change(space, Prompt(box=(left, top, right, bottom)))
    elif not (crop[0] <= x <= crop[2] and crop[1] <= y <= crop[3]):
        space.problems.append(_OUTSIDE)
    elif act["tool"] == "add" or not (prompt.on or prompt.box):
        _change(space, prompt._replace(on=(*prompt.on, (x, y))))
    else:
        _change(space, prompt._replace(off=(*prompt.off, (x, y))))


def _kept(item: Item, prompt: Prompt, crop: Crop) -> Array:
    """What is cropped away may be private, so it is never part of the cut-out."""
    mask = cache.outliner(item).mask(prompt)
    kept, inside = np.zeros_like(mask), window(Picture(mask), crop)
    kept[inside] = mask[inside]
    return kept


def _lifted(picture: Picture, kept: Array, crop: Crop) -> CutOut:
    """From the crop alone, so that its straight sides are not moved to edges in the picture."""
    return CutOut(cropped(picture, crop), kept[window(Picture(kept), crop)])


def _overlay(kept: Array) -> bytes:
    kept = render.magnified(kept)
    colors = np.array([_VEIL, _CLEAR, _LINE], np.uint8)
    shades = np.where(label_edges(kept.view(np.uint8), both_sides=True), np.uint8(2), kept)
    return render.encode(render.indexed(shades, colors[:, :3]), transparency=colors[:, 3].tobytes())


@cache.STORE.cached
def _preview(item: Item, prompt: Prompt, crop: Crop, *, kept: Array) -> bytes:
    """Of what that prompt and crop have `kept`. A small thing is taken from a sharper copy."""
    side = cache.SHARP if kept.mean() < _SMALL else cache.SCREEN
    image = _lifted(cache.picture(item, side), kept, crop).image(trim=True)
    image.thumbnail((_PREVIEW, _PREVIEW))
    return render.encode(image)


def _file(item: Item, kept: Array, crop: Crop) -> bytes:
    with cache.whole(item) as picture:
        return _lifted(picture, kept, crop).png(trim=True)


def _buttons(space: Workspace, kept: Array | None) -> None:
    item, prompt = space.item, space.own.making.prompt
    count = len(cache.outliner(item).readings(prompt)) if prompt.on else 1
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if kept is not None:
            name = f"{export.stem(item.name)}-{export.EXPORTS['cutout'].ending}"
            widgets.download(
                "Download the cut-out",
                name,
                partial(_file, item, kept, space.settings.crop),
                type="primary",
            )
        st.button(
            "Part or whole",
            on_click=_step,
            args=(space, count),
            disabled=count < 2,
            icon=":material/unfold_more:",
            help="One click can mean a part or the whole thing. This steps between them.",
        )
        st.button(
            "Undo",
            on_click=_undo,
            args=(space,),
            disabled=not _earlier(space),
            icon=":material/undo:",
            shortcut="Mod+Z",
        )
        if prompt != Prompt():
            st.button("Start again", on_click=_change, args=(space, Prompt()), type="tertiary")


def show(space: Workspace) -> None:
    """The picture to click in, beside the cut-out so far."""
    item, prompt, crop = space.item, space.own.making.prompt, space.settings.crop
    if not weights.ready("Lifting a whole thing with one click", SAM):
        return
    left, right = st.container(key="studio").columns([63, 37], gap="medium")
    kept = _kept(item, prompt, crop) if prompt.on or prompt.box else None
    with left, st.container(key="cutting"):
        viewer(
            "cutter",
            item.key,
            cache.original(item, _SHOWN),
            partial(_acted, space),
            _TOOLS,
            None if kept is None else _overlay(kept),
            crop,
            wanted="add" if kept is None else None,
            box=prompt.box,
            clicks=[
                {"at": at, "tool": tool.name}
                for tool, points in zip(_TOOLS, (prompt.on, prompt.off), strict=True)
                for at in points
            ],
        )
    with right:
        problem: str | None = "Your cut-out appears here."
        if kept is not None:
            problem = _lifted(cache.picture(item), kept, crop).problem
            if crop and not kept.any():
                problem = _OUTSIDE
        _buttons(space, None if problem else kept)
        with st.container(key="lifted"):
            if problem:
                widgets.note(problem)
            elif kept is not None:
                preview = _preview(item, prompt, crop, kept=kept)
                st.image(preview, width="stretch", output_format="PNG", alt="The cut-out")
        numbers.code(space)
        numbers.credit(item)
    cache.outliner(item)  # while the visitor is still choosing where to click
