"""The ways to show a result as a picture."""

from PIL import Image

from kseg.measuring.batch import Item
from kseg.output import render
from kseg.segmentation.result import Result
from kseg.segmentation.settings import Settings
from kseg.studies.experiments import match
from kseg.ui import cache

COLORS, MAP, OUTLINES, EACH, REGIONS = (
    "Colours",
    "Cluster map",
    "Outlines",
    "Each cluster",
    "Regions",
)


def drawn(result: Result, view: str = COLORS, like: Result | None = None) -> bytes:
    """In a cluster map, each cluster takes the colour of its partner in `like`."""
    image: Image.Image
    if view == OUTLINES:
        image = render.outlined(result.picture, result.labels)
    elif view == MAP:
        partners = match(like.centers, result.centers) if like else slice(result.k)
        image = render.painted(result.labels, render.distinct_colors(64)[partners])
    else:
        image = render.painted(result.labels, result.centers)
    return render.for_screen(image)


def one_cluster(result: Result, index: int) -> bytes:
    return render.for_screen(render.masked(result.picture.pixels, result.labels == index))


def regions(item: Item, settings: Settings) -> tuple[bytes, int]:
    labels, colors, _ = cache.regions(item, settings)
    return render.for_screen(render.outlined(cache.picture(item), labels)), len(colors)
