"""A picture's own colours, as a designer would pick them.

K-means gives averages, weighted by area. Here area counts by its square root and vivid
colours for more, so an accent gets a cluster. Each then gives a colour that is really there.
"""

from typing import Any

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.loop import refine
from kseg.cluster.points import Points
from kseg.cluster.seeding import kmeans_plus_plus
from kseg.color.spaces import luma, to_oklab
from kseg.features.fringes import unblended_colors
from kseg.picture.picture import Picture
from kseg.picture.selection import nothing_left, restricted
from kseg.picture.table import ColorTable
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.models.fitting import wanted_k
from kseg.segmentation.scene import Scene
from kseg.segmentation.settings import Settings, checked
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.arrays import Array

_CELL = 16  # levels
_NEAR = 14  # levels: how far noise spreads an ink
_VIVID = 0.09  # chroma in Oklab
_LIGHTNESS = 0.55  # its weight, against hue and chroma
_APART = 28  # a cell nearer than this to an earlier pick loses appeal
_FLAT = 0.25  # an exact colour with more than this share of the pixels near it is a flat ink
_SAMPLE_SIDE = 500
_RARE = 0.0002  # a cell with a smaller share of the picture gets little weight
_TRIES = 10


def palette_table(picture: Picture) -> ColorTable:
    """A small table to pick from: a sample of the colours, and one without fringes or specks."""
    table = picture.reduced(_SAMPLE_SIDE).table
    table = table if len(table) > MAX_K else picture.table
    pure = unblended_colors(picture, without_specks=True)
    if not pure:
        return table
    codes = np.union1d(table.codes, pure.codes)  # Each sample misses some colours.
    counts = np.ones(len(codes), np.uint32)
    counts[codes.searchsorted(table.codes)] = table.counts
    return ColorTable(codes, counts, pure)


def _cells(table: ColorTable, side: int) -> tuple[Array, Array]:
    """3 x n mean colours of the occupied cubes of that side, and their shares."""
    keys = np.ravel_multi_index(tuple(table.rgb // side), (256 // side,) * 3)
    which, counts = np.unique(keys, return_inverse=True)[1], table.counts.astype(float)
    totals = np.bincount(which, counts)
    means = np.array([np.bincount(which, row * counts) for row in table.rgb]) / totals
    return means, totals / totals.sum()


def _perceptual(rgb: Array) -> tuple[Array, Array]:
    """Coordinates in which hue matters more than how strong it is, and the chroma."""
    lightness, a, b = to_oklab(rgb)
    chroma = np.hypot(a, b) + 1e-9
    squeeze = 1.6 * _VIVID * np.tanh(chroma / _VIVID) / chroma
    return 255 * np.array([_LIGHTNESS * lightness, a * squeeze, b * squeeze]), chroma


def _groups(values: Array, weights: Array, k: int) -> tuple[Array, Array]:
    """The best of a few k-means: each point's cluster, and its squared distance to the centre."""
    cloud = Cloud(Points(values, np.ceil(1e6 * weights / weights.max()).astype(np.int64), values))
    tries = []
    for seed in range(_TRIES):
        options = Settings.of(k=k, init="kmeans++", seed=seed)
        trace = refine(cloud, kmeans_plus_plus(cloud, k, options).centers, options)
        gaps = np.square(values.T[:, None] - trace.states[-1].centers).sum(axis=2)
        tries.append((gaps.argmin(axis=1), gaps.min(axis=1)))
    return min(tries, key=lambda attempt: attempt[1] @ weights)


def _choices(table: ColorTable, k: int) -> Array:
    """k x 3 colours: from each cluster, a cell that is common, vivid, central and distinct."""
    side = _CELL
    while len((cells := _cells(table, side))[1]) < k:
        side //= 2
    means, shares = cells
    values, chroma = _perceptual(means)
    vividness = 1 + 3 * np.minimum(chroma / _VIVID, 1.5) ** 2
    groups, gaps = _groups(values, shares / np.sqrt(shares + _RARE) * vividness, k)
    totals = np.bincount(groups, shares, k)
    spreads = np.bincount(groups, gaps * shares, k) / (totals + 1e-12)
    boldness = np.linalg.norm(values.T - values @ shares, axis=1) + 255 * 2 * chroma + 10
    appeal = np.sqrt(shares) * boldness**2 / (1 + gaps / (2 * spreads[groups] + 30))
    appeal[shares > 0.5 * totals[groups]] *= 100  # A cell that is most of its cluster must win.
    picks = []
    for group in np.argsort(-totals, kind="stable"):
        picks.append(best := (appeal * np.where(groups == group, 1, 1e-12)).argmax())
        apart = np.square(values.T - values[:, best]).sum(axis=1)
        appeal *= np.minimum(apart / _APART**2, 1) ** 2
    return means.T[picks]


def _real_color(table: ColorTable, start: Array, rivals: Array) -> Array:
    """The table's colour at the density peak near `start`, found by two steps of mean shift.

    Colours that are nearer to one of the `rivals`, the other swatches' starts, do not count.
    """
    around = np.flatnonzero((np.abs(table.rgb.T - start.astype("f4")) < 4 * _NEAR).all(axis=1))
    colors, counts, at = table.rgb.T[around].astype(float), table.counts[around], start
    leads = colors @ (start - rivals).T - (start @ start - np.square(rivals).sum(axis=1)) / 2
    counts = counts * (leads.min(axis=1, initial=1) > 0) + 1e-9
    # The first step is wide, to take in both sides of the ripple that resizing puts on an ink.
    for reach in (2.5 * _NEAR, _NEAR):
        gaps = np.linalg.norm(colors - at, axis=1)
        weights = counts * (gaps <= max(reach, gaps.min()))
        if weights.max() > _FLAT * weights.sum():
            return colors[weights.argmax()]
        at = np.average(colors, axis=0, weights=weights)
    return colors[(np.square(colors - at).sum(axis=1) + 1e6 * (counts < 1)).argmin()]


def palette_of(table: ColorTable, k: int = 5) -> Array:
    """At most k x 3 sRGB levels, dark to light, from `palette_table` or any colour table."""
    if isinstance(k := checked("k", k), str):
        raise ValueError("a palette needs a number for k")
    if not len(table):
        raise nothing_left()
    k = min(k, len(table))
    starts = _choices(table.pure if table.pure and len(table.pure) >= k else table, k)
    colors = np.array([_real_color(table, starts[i], np.delete(starts, i, 0)) for i in range(k)])
    return colors[np.lexsort((*colors.T[::-1], luma(colors)))]


def palette(picture: PictureLike, k: int = 5) -> Array:
    """The picture's own colours, with its accents, as a designer would pick them.

    Gives k x 3 sRGB levels, dark to light, that all occur in the picture; fewer if it has fewer.

    >>> kseg.palette("photo.jpg", k=5).shape
    (5, 3)
    """
    return palette_of(palette_table(as_picture(picture)), k)


def in_own_colors(settings: Settings, colors: Array) -> Settings:
    """The settings, changed to paint in a palette of k x 3 sRGB levels. Shading stays ignored."""
    shading = {"lightness": settings.lightness} if settings.uses("lightness") else {}
    return settings.but(**painted_in(colors) | shading)


def palette_settings(scene: Scene, settings: Settings) -> Settings:
    """The settings that paint a scene, given at full size, in its own palette."""
    shown = scene.picture
    if isinstance(scene.table, ColorTable) and (settings.crop or settings.background):
        shown = restricted(shown, scene.table, settings.crop)
    colors = palette_of(palette_table(shown), wanted_k(scene.table, settings))
    return in_own_colors(settings, colors)


def painted_in(colors: Array) -> dict[str, Any]:
    """Keywords for `segment` that give each pixel the nearest of these k x 3 sRGB levels.

    >>> result = kseg.segment("photo.jpg", **kseg.painted_in([[0, 0, 0], [255, 255, 255]]))
    >>> np.unique(result.image).tolist()
    [0, 255]
    """
    start = {"init": np.asarray(colors).tolist(), "k": len(colors), "refine": "none"}
    return start | {"features": "color", "space": "oklab", "lightness": 1}
