"""Cutting a picture at working size into many small parts, each of much the same colour."""

import numpy as np

from kseg.cluster.loop import refine
from kseg.cluster.options import Options
from kseg.cluster.points import center_costs, cheapest
from kseg.cluster.seeding import kmeans_plus_plus
from kseg.picture.table import LEFT_OUT, count_colors
from kseg.support.arrays import Array

WORKING_SIDE = 481  # the Berkeley pictures' long side, at which everything was tuned
PALETTE = 24  # colours
_SUPERPIXELS = 3000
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


def tiled(colors: Array, side: int) -> Array:
    """Labels that also differ from tile to tile, so that their pieces are small; -1 stays -1.

    Tiles cut the thin bridges along which one colour leaks from one thing into the next.
    """
    rows, columns = np.ogrid[: len(colors), : colors.shape[1]]
    tiles = rows // side % 2 * 2 + columns // side % 2
    return np.where(colors < 0, LEFT_OUT, colors + tiles * PALETTE)


def slic_labels(pixels: Array) -> Array:
    """H x W numbers from 0 of a few thousand superpixels, by SLIC (Achanta and others, 2012)."""
    from skimage.segmentation import slic

    # Forcing them to be connected would hand stray pixels to neighbours of another colour.
    ids = slic(pixels, _SUPERPIXELS, 8, 3, sigma=0.6, enforce_connectivity=False, start_label=0)
    return (np.cumsum(np.bincount(ids.ravel()) > 0) - 1)[ids]


def centroids(ids: Array) -> tuple[Array, Array]:
    """The x and y of each number from 0 in `ids`, as fractions of the width and height."""
    bins = ids.ravel() + 1
    y, x = (
        (np.bincount(bins, along.ravel())[1:] / np.bincount(bins)[1:] + 0.5) / length
        for along, length in zip(np.indices(ids.shape), ids.shape, strict=True)
    )
    return x, y


def basins(edges: Array, spacing: int) -> Array:
    """H x W numbers from 0: cells about `spacing` wide, whose borders lie on the strongest edges.

    They do the work of tiles, but leave no straight lines in a region's outline.
    """
    from skimage.segmentation import watershed

    seeds = np.zeros(edges.shape, np.int32)
    for number, top in enumerate(range(min(spacing, len(edges)) // 2, len(edges), spacing)):
        first = min(spacing * (1 + 2 * (number % 2)) // 4, edges.shape[1] // 2)
        seeds[top, first::spacing] = 1
    seeds[seeds > 0] = np.arange(1, np.count_nonzero(seeds) + 1)
    return watershed(edges, seeds) - 1
