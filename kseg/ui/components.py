"""What Streamlit lacks: a picture that reports clicks, the lesson's player, and the colour cube.

Streamlit rebuilds a Plotly chart whenever its data changes. For a 3D one, that loses the camera
and holds up the whole page, so the cube is drawn on a canvas.
"""

import hashlib
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from kseg.cluster.points import Points
from kseg.color.spaces import to_bytes, to_hex
from kseg.lesson.stage import Frame, Stage
from kseg.output import render
from kseg.picture.table import ColorTable
from kseg.segmentation.clustered import ClusteredModel
from kseg.studies.charts import method_style
from kseg.studies.report import Grid
from kseg.support.arrays import Array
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


def _scatter(table: ColorTable, caption: str, **marks: Any) -> None:
    empty: dict[str, Any] = {"centers": [], "paths": [], "methods": []}
    data = empty | _cloud(table.cloud().for_display) | marks
    _mount("scatter", ("cube",), data | {"caption": f"{caption} Drag to turn."})


def run_cube(table: ColorTable, model: ClusteredModel) -> None:
    """The picture's colours, with the starts, the final centres and the paths between them."""
    caption = (
        "Dots are colours, larger if commoner. Small rings are the starts, and lines lead to "
        "their numbered centres."
    )
    colors = list(map(to_hex, model.centers))
    _scatter(
        table,
        caption,
        centers=model.centers.round(1).tolist(),
        colors=colors,
        paths=model.paths.round(1).tolist(),
    )


def regions_cube(table: ColorTable, centers: Array) -> None:
    caption = "Dots are colours, larger if commoner. The numbers are the regions' mean colours."
    _scatter(table, caption, centers=centers.round(1).tolist(), colors=list(map(to_hex, centers)))


def methods_cube(table: ColorTable, models: Mapping[str, ClusteredModel]) -> None:
    methods = [
        {"name": name, "color": method_style(name)[0], "centers": model.centers.round(1).tolist()}
        for name, model in models.items()
    ]
    _scatter(table, "Dots: the picture's colours.", methods=methods)


def _frame_data(frame: Frame, images: dict[bytes, int]) -> dict[str, Any]:
    return {
        "title": frame.title,
        "sentence": f"{frame.sentence} {frame.on_the_cube}".strip(),
        "key": frame.key,
        "image": images.setdefault(frame.image, len(images)),
        "cloud": frame.cloud.tobytes().hex(),
        "centers": frame.centers.round(1).tolist(),
        "colors": list(map(to_hex, frame.centers)),
        "paths": frame.paths.round(1).tolist(),
        "spots": frame.spots,
        "ring": frame.ring,
        "chart": frame.chart,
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
        "probe": probe,
        "presenting": presenting,
    }
    _mount("player", ("cube", "chart"), data, on_pick)
