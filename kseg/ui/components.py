"""What Streamlit lacks: a picture that reports clicks, the lesson's player, and the colour cube.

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

from kseg.cluster.points import Points
from kseg.color.spaces import to_bytes, to_hex
from kseg.lesson.stage import Frame, Stage
from kseg.measuring.batch import Item
from kseg.output import render
from kseg.picture.table import ColorTable
from kseg.segmentation.clustered import ClusteredModel
from kseg.segmentation.scene import Table, cloud_of, in_cube
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.studies.charts import method_style
from kseg.studies.report import Grid
from kseg.support.arrays import Array
from kseg.ui import cache
from kseg.ui.samples import web_file
from kseg.ui.workspace import Point


def _mount(
    name: str,
    scripts: Sequence[str],
    data: Mapping[str, Any],
    on_pick: Callable[[Point], object] = lambda at: None,
) -> None:
    js = "\n".join(web_file(f"{script}.js") for script in ("pointer", *scripts, name))
    component = st.components.v2.component(f"kseg_{name}", css=web_file("components.css"), js=js)

    def picked() -> None:
        if point := st.session_state[name].get("pick"):
            x, y = np.clip(np.nan_to_num(np.array(point[:2], float)), 0, 0.999999)
            on_pick((float(x), float(y)))

    component(key=name, data=data, on_pick_change=picked)


def picker(image: bytes, label: str, on_pick: Callable[[Point], object]) -> None:
    """`on_pick` gets the place as fractions of the width and height."""
    _mount("picker", (), {"image": render.data_url(image), "label": label}, on_pick)


def grid_download(label: str, file_name: str, grid: Grid) -> None:
    """The browser draws the PNG, as it has fonts for the names of the visitor's files."""
    data: dict[str, Any] = {}
    if st.button(label, icon=":material/download:"):
        rows = [
            {
                "name": name,
                "tiles": [
                    {"title": title, "source": render.data_url(image)}
                    for title, image in tiles.items()
                ],
            }
            for name, tiles in grid.items()
        ]
        data = {"rows": rows, "name": file_name, "request": secrets.token_hex(4)}
    _mount("grid", (), data)


def _cloud(cells: Points) -> dict[str, Any]:
    sizes = np.sqrt(cells.weights / cells.weights.max())
    return {
        "points": to_bytes(cells.values.T).tobytes().hex(),
        "sizes": to_bytes(99 * sizes).tolist(),
    }


def _scatter(table: Table, settings: Settings, caption: str, **marks: Any) -> None:
    """Things are drawn along their three main directions, and all else in RGB."""
    empty: dict[str, Any] = {"centers": [], "paths": [], "methods": []}
    if isinstance(table, ColorTable):
        cells = table.cloud().for_display
    else:
        cells = cloud_of(table, settings).for_display
        cells = replace(cells, values=in_cube(cells.values.T, settings).T)
    dots = "Dots are colours, larger if commoner."
    if are_directions := settings.features == "things":
        dots = "Dots are parts of the picture, along the learned features' three main directions."
    data = empty | _cloud(cells) | marks | {"areDirections": are_directions}
    caption = f"{dots} {caption}"
    _mount("scatter", ("cube",), data | {"caption": f"{caption} Drag to turn."})


def run_cube(table: Table, model: ClusteredModel) -> None:
    """The scene's points, with the starts, the final centres and the paths between them."""
    _scatter(
        table,
        model.settings,
        "Small rings are the starts, and lines lead to their numbered centres.",
        centers=model.paths[:, -1].round(1).tolist(),
        colors=list(map(to_hex, model.colors)),
        paths=model.paths.round(1).tolist(),
    )


def regions_cube(table: ColorTable, centers: Array) -> None:
    marks = {"centers": centers.round(1).tolist(), "colors": list(map(to_hex, centers))}
    _scatter(table, DEFAULTS, "The numbers are the regions' mean colours.", **marks)


def methods_cube(item: Item, models: Mapping[str, ClusteredModel]) -> None:
    """Models that describe pixels differently have only their mean colours in common."""
    settings = next(iter(models.values())).settings
    if not (
        is_one_space := all(one.settings.features == settings.features for one in models.values())
    ):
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
        "own": frame.directions and _cloud(frame.directions) | {"areDirections": True},
    }


def player(
    stage: Stage,
    lanes: Mapping[str, Sequence[Frame]],
    probe: Mapping[str, Any] | None,
    presenting: bool,
    on_pick: Callable[[Point], object],
) -> None:
    images: dict[bytes, int] = {}
    frames = [[_frame_data(frame, images) for frame in lane] for lane in lanes.values()]
    story = repr([(frame.title, frame.sentence) for lane in lanes.values() for frame in lane])
    data = {
        "story": hashlib.sha256(story.encode()).hexdigest(),  # the same story keeps its place
        "names": list(lanes),
        "lanes": frames,
        "images": list(map(render.data_url, images)),
        **_cloud(stage.cells),
        "isPair": len(frames[0]) > 1 and not any(frame["chart"] for frame in frames[0]),
        "probe": probe,
        "presenting": presenting,
    }
    _mount("player", ("cube", "chart"), data, on_pick)
