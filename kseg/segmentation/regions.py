"""Connected regions: cluster finely, then merge the neighbours that people would not part."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from kseg.color.spaces import to_lab
from kseg.features.mosaic import PALETTE, WORKING_SIDE, mosaic, palette_labels
from kseg.picture.picture import Picture, as_picture, resample, subsample
from kseg.picture.table import LEFT_OUT
from kseg.shapes.pieces import find_pieces, sum_by_pair
from kseg.support.arrays import Array

_TILE = 40
_SMALLEST = 24
# Log odds that people part two neighbours, per cue. `benchmarks/fit_regions.py` prints these.
WEIGHTS = np.array([
    1.188, -1.093, 0.31, -0.163, 0.618, 0.807, 0.206, 0.508, -0.334, 0.039,
    -0.176, -0.263, 6.106, 2.108, 0.186, 0.007, 0.077, -0.412, 0.386, -4.9,
    0.21, 0.113, 0.083, -0.066, 0.172, 0.037, -0.115, -0.091, -0.241, 0.031,
    -0.161, -0.562, 4.865, 0.638, 0.127, 0.286, 0.045, -0.097, 0.295, -0.163,
    0.038,
])  # fmt: skip
THRESHOLD = 0.0


@dataclass(frozen=True)
class Graph:
    """Regions and their borders. Everything is a sum, so merging is adding."""

    owner: Array  # the region that each first piece is now in
    sums: (
        Array  # regions x (pixels, Lab, Lab squared, texture, colour histogram, texture histogram)
    )
    a: Array
    b: Array
    borders: Array  # (length, then each edge strength) x pairs

    def merged(self, target: Array) -> "Graph":
        _, group = np.unique(target, return_inverse=True)
        order = np.argsort(group, kind="stable")
        sums = np.add.reduceat(self.sums[order], np.flatnonzero(np.diff(group[order], prepend=-1)))
        return Graph(group[self.owner], sums, *_borders(group[self.a], group[self.b], self.borders))

    def are_plainly_apart(self) -> Array:
        """Sizeable flat patches of clearly different colours, which photos seldom show the odds."""
        size = self.sums[:, 0]
        lab, squares = self.sums[:, 1:4] / size[:, None], self.sums[:, 4:7] / size[:, None]
        spread = np.sqrt(np.maximum(squares - lab**2, 0).sum(axis=1))
        gap = np.linalg.norm(lab[self.a] - lab[self.b], axis=1)
        is_sizeable = np.minimum(size[self.a], size[self.b]) > 0.001 * size.sum()
        return is_sizeable & (gap > 8 + 6 * (spread[self.a] + spread[self.b]))

    def cues(self) -> Array:
        """Cues x pairs: what speaks for or against a boundary between two neighbours."""
        a, b, length = self.a, self.b, self.borders[0]
        size = self.sums[:, 0]
        means = self.sums / size[:, None]
        lab, texture = means[:, 1:4], np.log(means[:, 7] + 0.3)
        variance = np.maximum(means[:, 4:7] - lab**2, 0) + 2
        gap = np.abs(lab[a] - lab[b])
        roots = np.sqrt(means[:, 8:]).astype(np.float32)
        overlap = roots[a] * roots[b]
        perimeter = np.bincount(a, length, len(size)) + np.bincount(b, length, len(size))
        contrast = np.array(
            [
                *np.log(self.borders[1:] / length + 0.3),
                *np.log(gap.T + 1),
                np.log((gap**2 / (variance[a] + variance[b])).sum(axis=1) + 0.1),
                np.sqrt(np.maximum(1 - overlap[:, :PALETTE].sum(axis=1), 0)),
                np.sqrt(np.maximum(1 - overlap[:, PALETTE:].sum(axis=1), 0)),
                np.minimum(texture[a], texture[b]),
                np.maximum(texture[a], texture[b]),
                np.log(length / np.minimum(perimeter[a], perimeter[b])),
                np.log(length),
                np.log(np.maximum(size[a], size[b]) / size.sum()),
                np.ones(len(a)),
            ]
        )
        # Small pieces are told apart by their edge, large regions by what they hold.
        smaller = np.log(np.minimum(size[a], size[b]) / size.sum()) / 4 + 1
        return np.vstack([contrast, contrast * smaller, smaller**2])


def _borders(a: Array, b: Array, values: Array) -> tuple[Array, Array, Array]:
    apart = np.flatnonzero((a != b) & (a >= 0) & (b >= 0))
    a, b = a[apart], b[apart]
    return sum_by_pair(np.minimum(a, b), np.maximum(a, b), values[:, apart])


def _edge_maps(lab: Array) -> tuple[Array, Array]:
    """Edge strengths at several scales, and each pixel's kind of texture (0 to 15)."""
    from scipy.ndimage import gaussian_filter, uniform_filter

    def slopes(planes: Array, sigma: float) -> tuple[Array, Array]:
        soft = np.pad(
            gaussian_filter(planes, (0, sigma, sigma), truncate=2.5),
            ((0, 0), (1, 1), (1, 1)),
            "edge",
        )
        return (soft[:, 2:, 1:-1] - soft[:, :-2, 1:-1]) * sigma, (
            soft[:, 1:-1, 2:] - soft[:, 1:-1, :-2]
        ) * sigma

    def strength(planes: Array, sigma: float) -> Array:
        down, across = slopes(planes, sigma)
        return np.sqrt((down**2 + across**2).sum(axis=0))

    down, across = (slope[0] for slope in slopes(lab[:1], 0.7))
    fine = np.hypot(down, across)
    busy = uniform_filter(fine, 15)
    middle = strength(lab[:1], 1.8)
    maps = [
        fine,
        middle,
        strength(lab[:1], 4.5),
        strength(lab[1:], 1.5),
        strength(lab[1:], 4.5),
        5 * middle / (uniform_filter(middle, 25) + 1),
        10 * strength(np.log(uniform_filter(fine, 3) + 0.5)[None], 4.5),
        busy,
    ]
    direction = np.rint(np.arctan2(down, across) * (4 / np.pi)).astype(np.intp) % 4
    return np.array(maps), 4 * np.digitize(fine, [0.7, 2, 6]) + direction


def first_pieces(picture: Picture) -> tuple[Array, Graph]:
    """Small pieces of one colour at working size (-1 if left out), and their graph."""
    height, width = subsample(picture.pixels[..., 0], WORKING_SIDE).shape
    image = Image.fromarray(picture.pixels)
    if picture.visible is not None:  # Hidden colours must not make edges.
        image.paste((128, 128, 128), Image.fromarray(~picture.visible))
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BOX))
    visible = None if picture.visible is None else resample(picture.visible, height, width)
    small = Picture(pixels, visible if visible is None or visible.any() else None)
    colors = palette_labels(pixels)
    if small.visible is not None:
        colors[~small.visible] = LEFT_OUT
    ids = mosaic(colors, _TILE, _SMALLEST * colors.size / (481 * 321))

    lab = to_lab(pixels.reshape(-1, 3).T).astype(np.float32)
    edges, textures = _edge_maps(lab.reshape(3, height, width))
    inside, count = ids.ravel() >= 0, int(ids.max()) + 1
    own = ids.ravel()[inside]
    moments = [
        np.bincount(own, row[inside])
        for row in (np.ones(ids.size), *lab, *lab**2, edges[0].ravel())
    ]
    histograms = [
        np.bincount(own * bins + kinds.ravel()[inside], minlength=count * bins).reshape(count, bins)
        for kinds, bins in ((colors, PALETTE), (textures, 16))
    ]
    place = np.arange(ids.size).reshape(ids.shape)
    across, down = place[:, 1:][ids[:, 1:] != ids[:, :-1]], place[1:][ids[1:] != ids[:-1]]
    here, there = np.concatenate([across, down]), np.concatenate([across - 1, down - width])
    edges = edges.reshape(len(edges), -1)
    values = np.vstack([np.ones(len(here)), (edges[:, here] + edges[:, there]) / 2])
    borders = _borders(ids.ravel()[here], ids.ravel()[there], values)
    return ids, Graph(np.arange(count), np.column_stack([*moments, *histograms]), *borders)


def merge_rounds(graph: Graph, weights: Array, threshold: float) -> Iterator[Graph]:
    """The graph at first and after each round, until every boundary's odds pass the threshold."""
    yield graph
    while len(graph.a):
        odds = weights @ graph.cues()
        odds[graph.are_plainly_apart()] = np.inf
        likeliest = np.argsort(odds, kind="stable")[: 1 + len(odds) // 8]
        likeliest = likeliest[odds[likeliest] < threshold]
        if not len(likeliest):
            return
        # A region merges once a round, so that its cues are fresh for each choice.
        target, busy = np.arange(len(graph.sums)), set[int]()
        for a, b in zip(graph.a[likeliest].tolist(), graph.b[likeliest].tolist(), strict=True):
            if a not in busy and b not in busy:
                target[b] = a
                busy.update((a, b))
        graph = graph.merged(target)
        yield graph


def regions(picture: Picture | Array) -> Array:
    """H x W integers, one number for each connected region; -1 where a pixel is transparent."""
    picture = as_picture(picture)
    ids, graph = first_pieces(picture)
    for merged in merge_rounds(graph, WEIGHTS, THRESHOLD):
        graph = merged
    found = np.append(graph.owner, len(graph.sums)).astype(np.int32)[ids]
    found = resample(found, *picture.pixels.shape[:2])
    if picture.visible is None:
        return found
    # At full size, transparency may cut a region in two.
    return find_pieces(np.where(picture.visible, found, LEFT_OUT)).numbered()
