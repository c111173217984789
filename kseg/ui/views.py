"""The ways to show a result as a picture."""

import numpy as np
from PIL import Image

from kseg.features.superpixels import SuperpixelTable
from kseg.measuring.items import Item
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.segmentation.result import Result
from kseg.segmentation.scene import Scene, cloud_of, in_cube
from kseg.segmentation.settings import Settings
from kseg.segmentation.settings.kinds import MAX_K
from kseg.studies.experiments import partners_in
from kseg.ui import cache

COLORS, REGIONS, POSTER, CUT_OUT = "Colours", "Regions", "Poster", "Cut-out"
MAP, OUTLINES, EACH, FEATURES = "Cluster map", "Outlines", "Each cluster", "Features"
OF_CLUSTERS = (MAP, OUTLINES, EACH, FEATURES)  # On Segment they are one view, with a switch.
OF_A_START = (COLORS, MAP, OUTLINES, POSTER)  # those in which starts can be set side by side


def drawn(result: Result, view: str = COLORS, like: Result | None = None) -> bytes:
    """A result in one of the views, as a file for the browser.

    In a cluster map, each cluster takes the colour of its partner in `like`.
    """
    image: Image.Image
    if view == OUTLINES:
        image = render.outlined(result.picture, result.labels)
    elif view == MAP:
        partners = partners_in(like, result) if like else slice(result.k)
        colors = render.distinct_colors(max(result.k, MAX_K))
        image = render.painted(result.labels, colors[partners])
    else:
        image = render.painted(result.labels, result.model.colors)
        if result.model.settings.features == "things":  # Two things can be of one colour.
            image = render.outlined(Picture(np.asarray(image.convert("RGB"))), result.labels)
    return render.for_screen(image)


def one_cluster(result: Result, index: int) -> bytes:
    """The pixels of one cluster on a chequerboard, as a file for the browser."""
    return render.for_screen(render.masked(result.picture.pixels, result.labels == index))


@cache.STORE.cached
def false_color(item: Item, settings: Settings) -> bytes:
    """`false_color_image` as a file for the browser."""
    return render.for_screen(false_color_image(cache.scene(item, settings), settings))


def false_color_image(scene: Scene, settings: Settings) -> Image.Image:
    """For things: the learned features' three main directions as red, green and blue."""
    table = scene.table.finest if isinstance(scene.table, SuperpixelTable) else scene.table
    colors = in_cube(cloud_of(table, settings).points.values.T, settings)
    regions = table.paint(scene.picture.pixels, np.arange(len(colors)))
    return render.painted(regions, colors)
