"""Cutting a picture at working size into small connected pieces of one colour each."""

import numpy as np

from kseg.cluster.loop import refine
from kseg.cluster.options import Options
from kseg.cluster.points import center_costs, cheapest
from kseg.cluster.seeding import kmeans_plus_plus
from kseg.picture.table import LEFT_OUT, count_colors
from kseg.shapes.cleaning import absorb_specks, smooth
from kseg.shapes.pieces import find_pieces
from kseg.support.arrays import Array

WORKING_SIDE = 481  # the Berkeley pictures' long side, at which everything was tuned
PALETTE = 24
_QUICK_KMEANS = Options(
    **dict.fromkeys(("ra", "rb", "kernel", "sigma", "fuzziness", "hesitation", "yager", "sugeno")),  # type: ignore[arg-type]
    init="kmeans++",
    refine="kmeans",
    seed=0,
    tolerance=5,
)


def palette_labels(pixels: Array) -> Array:
    """H x W: each pixel's cluster among PALETTE or fewer, in Lab."""
    table = count_colors(pixels)
    cloud = table.cloud("lab", 0.7)
    starts = kmeans_plus_plus(cloud, min(PALETTE, len(table)), _QUICK_KMEANS).centers
    centers = refine(cloud, starts, _QUICK_KMEANS).states[-1].centers
    nearest = cloud.points.map(lambda block: cheapest(center_costs(centers, block.x)), PALETTE)
    return table.paint(pixels, np.concatenate(nearest))


def mosaic(colors: Array, tile: int, smallest: float) -> Array:
    """H x W piece numbers from palette labels; -1 stays -1.

    Tiles cut the thin bridges along which one colour leaks from one thing into the next.
    """
    rows, columns = np.ogrid[: len(colors), : colors.shape[1]]
    tiles = (rows // tile % 2 * 2 + columns // tile % 2) * PALETTE
    tiled = np.where(colors < 0, LEFT_OUT, smooth(colors, PALETTE, 1) + tiles)
    return find_pieces(absorb_specks(tiled, smallest)).numbered()
