"""What Streamlit lacks: the lesson's player, the colour cube, and a way to mount others.

Streamlit rebuilds a Plotly chart whenever its data changes. For a 3D one, that loses the camera
and holds up the whole page, so the cube is drawn on a canvas.
"""

import hashlib
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from kseg.cluster.mixture import ellipsoid_axes
from kseg.cluster.points import Points
from kseg.color.spaces import to_bytes, to_hex, to_working
from kseg.lesson.canvas import Canvas, Frame
from kseg.measuring.items import Item
from kseg.output import render
from kseg.picture.table import ColorTable
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.scene import Table, cloud_of, in_cube
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.studies.charts import method_style
from kseg.studies.report import Grid
from kseg.support.arrays import Array
from kseg.ui import cache, internals, session
from kseg.ui.workspace import Point

Act = Mapping[str, Any]

_HANDLERS = "act handlers"


def point_of(sent: Sequence[float]) -> Point:
    """A point that a browser sent, as fractions that lie inside the picture."""
    x, y = np.clip(np.nan_to_num(np.array(sent[:2], float)), 0, 0.999999)
    return float(x), float(y)


def mount_with_acts(
    key: str,
    name: Sequence[str],
    css: str,
    data: Mapping[str, Any],
    on_act: Callable[[Act], object],
) -> None:
    """Messages can be merged or lost, so a browser repeats its acts until they are confirmed.

    The parts of `name`, such as ("measure", "viewer"), give its entry in web/main.js.
    """
    st.session_state.setdefault(_HANDLERS, {})[key] = on_act
    space = session.workspace()
    data = {**data, "done": space.local_state.get(f"{key}-done", {}), "owner": space.store.owner}
    internals.mount("_".join(name), key, data, css, on_acts_change=_handle_acts)


def _handle_acts() -> None:
    """Streamlit calls back in no set order, so the first call takes every component's acts."""
    # In the workspace, so that a new session does not repeat what the last one did.
    state, local_state = st.session_state, session.workspace().local_state
    handlers = state[_HANDLERS] = {
        key: handler for key, handler in state[_HANDLERS].items() if key in state
    }
    received = [
        (key, sent["sender"], act)
        for key in handlers
        if (sent := state[key].get("acts"))
        for act in sent["acts"]
    ]
    for key, sender, act in sorted(received, key=lambda entry: entry[2]["number"]):
        if act["number"] > local_state.get(f"{key}-done", {}).get(sender, 0):
            local_state[f"{key}-done"] = {sender: act["number"]}
            # After a restart, the browser still holds its acts on work that is now gone.
            if act.get("owner") == session.workspace().store.owner:
                handlers[key](act)


def grid_download(
    label: str, file_name: str, make: Callable[[], Grid], tile: int = 360, **button: Any
) -> None:
    """The browser draws the PNG, as it has fonts for the names of the visitor's files."""
    data: dict[str, Any] = {}
    if st.button(label, icon=":material/download:", **button):
        rows = [
            {
                "name": name,
                "tiles": [
                    {"title": title, "source": render.data_url(image)}
                    for title, image in tiles.items()
                ],
            }
            for name, tiles in make().items()
        ]
        data = {"rows": rows, "tile": tile, "name": file_name, "request": secrets.token_hex(4)}
    internals.mount("grid", "grid", data)


def _cloud(cells: Points) -> dict[str, Any]:
    sizes = np.sqrt(cells.weights / cells.weights.max(initial=1e-9))
    return {
        "points": to_bytes(cells.values.T).tobytes().hex(),
        "sizes": to_bytes(99 * sizes).tolist(),
    }


def _listed(values: Array | None) -> Any:
    return None if values is None else values.round(1).tolist()


def _scatter(
    table: Table,
    settings: Settings,
    caption: str,
    model: ClusteredModel | None = None,
    **marks: Any,
) -> None:
    """Things are drawn along their three main directions, and all else in RGB."""
    empty: dict[str, Any] = {"centers": [], "paths": [], "methods": []}
    if isinstance(table, ColorTable):
        cells = table.cloud().for_display
        working = to_working(cells.values, settings.space, settings.lightness)
    else:
        cells = cloud_of(table, settings, model.axes if model else None).for_display
        working = cells.values
        cells = replace(cells, values=in_cube(cells.values.T, settings).T)
    if model:
        marks["owners"] = model.nearest(replace(cells, values=working)).tolist()
    dots = "Each dot is a colour in the picture, larger if commoner."
    if are_directions := settings.features == "things":
        dots = "Dots are parts of the picture, along the learned features' three main directions."
    data = empty | _cloud(cells) | marks | {"areDirections": are_directions}
    data["caption"] = f"{dots} {caption}".strip()
    data["hasButtons"] = session.workspace().page != "segment"  # which has them in its menu
    internals.mount("scatter", "scatter", data, "components.css")


def run_cube(table: Table, model: ClusteredModel) -> None:
    """The scene's points, with the starts, the final centres and the paths between them."""
    has_moved = model.paths.shape[1] > 1
    # From any other space, an ellipsoid would come into the cube bent.
    is_rgb = model.settings.features == "color" and model.settings.space == "rgb"
    ellipsoids = _listed(ellipsoid_axes(model.clusters)) if is_rgb else None
    caption = "Lines lead from the starts (small rings) to where they end." if has_moved else ""
    _scatter(
        table,
        model.settings,
        f"{caption} Ellipsoids reach two standard deviations." if ellipsoids else caption,
        model,
        ellipsoids=ellipsoids,
        centers=model.paths[:, -1].round(1).tolist(),
        colors=list(map(to_hex, model.colors)),
        paths=model.paths.round(1).tolist() if has_moved else [],
    )


def regions_cube(table: ColorTable, centers: Array) -> None:
    marks = {"centers": centers.round(1).tolist(), "colors": list(map(to_hex, centers))}
    _scatter(table, DEFAULTS, "The numbers are the regions' mean colours.", **marks)


def methods_cube(item: Item, models: Mapping[str, ClusteredModel]) -> None:
    """Models that describe pixels differently have only their mean colours in common."""
    settings = next(iter(models.values())).settings
    is_one_space = all(model.settings.features == settings.features for model in models.values())
    if not is_one_space:
        settings = settings.but(features="color")
    methods = [
        {
            "name": name,
            "color": method_style(name)[0],
            "centers": (model.paths[:, -1] if is_one_space else model.centers).round(1).tolist(),
        }
        for name, model in models.items()
    ]
    _scatter(cache.scene(item, settings).table, settings, "", methods=methods)


def _frame_data(frame: Frame, images: dict[bytes, int]) -> dict[str, Any]:
    other = frame.directions or frame.other_cells
    return {
        "title": frame.title,
        "sentence": f"{frame.sentence} {frame.on_the_cube}".strip(),
        "key": frame.key,
        "image": images.setdefault(frame.image, len(images)),
        "cloud": frame.cloud.tobytes().hex(),
        "centers": frame.centers.round(1).tolist(),
        "colors": list(map(to_hex, frame.centers if frame.colors is None else frame.colors)),
        "paths": frame.paths.round(1).tolist(),
        "spots": frame.spots,
        "ring": frame.ring,
        "chart": frame.chart,
        "otherCloud": other and _cloud(other) | {"areDirections": other is frame.directions},
        "ellipsoids": _listed(frame.ellipsoids),
        "ground": frame.ground,
    }


def _axes(canvas: Canvas) -> list[dict[str, Any]]:
    return [axis._asdict() for axis in canvas.axes]


def still(key: str, canvas: Canvas, frame: Frame, caption: str) -> None:
    """One frame of points in a plane."""
    data = {
        "frame": _frame_data(frame, {}),
        "image": render.data_url(frame.image),
        "caption": caption,
    }
    internals.mount(
        "still", key, data | _cloud(canvas.cells) | {"axes": _axes(canvas)}, "components.css"
    )


def player(
    canvas: Canvas,
    lanes: Mapping[str, Sequence[Frame]],
    state: Mapping[str, Any],
    on_act: Callable[[Act], object],
) -> None:
    """Plays the frames. `state` is the rest of the PlayerData in web/lesson/lane.js."""
    images: dict[bytes, int] = {}
    frames = [[_frame_data(frame, images) for frame in lane] for lane in lanes.values()]
    story = repr([(frame.title, frame.sentence) for lane in lanes.values() for frame in lane])
    data = {
        "story": hashlib.sha256(story.encode()).hexdigest(),  # the same story keeps its place
        "names": list(lanes),
        "lanes": frames,
        "images": list(map(render.data_url, images)),
        **_cloud(canvas.cells),
        "axes": _axes(canvas),
        "isPair": (canvas.is_plane or len(frames[0]) > 1)
        and not any(frame["chart"] for frame in frames[0]),
        **state,
    }
    mount_with_acts("player", ("player",), "components.css", data, on_act)
