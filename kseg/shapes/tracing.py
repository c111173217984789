"""A label map as layers of smooth outlines, which leave no gaps when they are stacked."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from kseg.picture.picture import subsample
from kseg.shapes.contours import tracer
from kseg.shapes.morphology import dilated
from kseg.support.arrays import Array, checkpoint

# Limits that bound the time and memory for any picture.
_MOST_CELLS, _MOST_IN_ALL = 3_200_000, 30_000_000  # in the grid, and in all labels' grids
_MOST_READ = 200_000_000  # pixels, over all labels
_BLEED = 2  # cells by which a layer reaches under later ones, and past the picture's edge
_SHORT = 24  # points; smoothing would shrink a shorter ring
_TOLERANCE = 0.42  # cells by which a simplified outline may stray


class Rings(NamedTuple):
    """Closed quadratic B-splines, one after another."""

    controls: Array  # x + iy, in cells
    sizes: Array

    def following(self, step: int) -> Array:
        """For each control point, the index of the one `step` further round its ring."""
        firsts, sizes = (np.cumsum(self.sizes) - self.sizes).repeat(self.sizes), self.sizes
        return firsts + (np.arange(len(firsts)) - firsts + step) % sizes.repeat(sizes)


def coverages(labels: Array, order: Sequence[int]) -> list[Image.Image]:
    """How much of each cell each of those labels covers, 0 to 255, on a grid of bounded size."""
    if (excess := labels.size * len(order) / _MOST_READ) > 1:
        labels = subsample(labels, round(max(labels.shape) / excess**0.5))
    factor = math.ceil(
        (
            labels.size
            / min(  # Limits that bound the time and memory for any picture.
                _MOST_CELLS, _MOST_IN_ALL / len(order)
            )
        )
        ** 0.5
    )
    small, covers = labels.astype(np.int8), []
    for label in order:
        has_label = (small == label).view(np.uint8)
        covers.append(Image.fromarray(np.negative(has_label, out=has_label)).reduce(factor))
    # The last cells reach past the picture, so resample to its exact extent.
    box = (0, 0, labels.shape[1] / factor, len(labels) / factor)
    return [cover.resize(cover.size, Image.Resampling.BILINEAR, box) for cover in covers]


def winners(covers: Sequence[Image.Image]) -> Array:
    """For each cell, the index of the cover that is greatest there; the later one in a tie."""
    best = np.zeros(covers[0].size[::-1], np.uint16)
    for index, cover in enumerate(covers):
        np.maximum(best, np.asarray(cover).astype(np.uint16) << 8 | index, out=best)
    return best.astype(np.uint8)


def coarsened(covers: Sequence[Image.Image], factor: float) -> list[Image.Image]:
    """The covers on a grid whose cells are `factor` times as wide."""
    width, height = (max(1, int(length / factor)) for length in covers[0].size)
    return [cover.resize((width, height), Image.Resampling.HAMMING) for cover in covers]


def layers(covers: Sequence[Image.Image]) -> Iterator[Rings]:
    """The outlines of each cover after the first, which stands for unpainted pixels.

    A layer lies where its cover exceeds all earlier ones, and is painted over them.
    """
    winner, before = winners(covers), np.asarray(covers[0])
    for index, cover in enumerate(map(np.asarray, covers[1:]), start=1):
        checkpoint.get()()
        margin = np.where(dilated(winner == index, _BLEED), cover.astype(np.int16) - before, -255)
        if index == 1:  # The bottom layer also fills in under the others, so no crack shows.
            margin = 255 - 2 * before.astype(np.int16)
        before = np.maximum(before, cover)
        margin = np.pad(np.pad(margin, _BLEED, "edge"), 1, constant_values=-255)
        yield _rings(margin, complex(_BLEED + 0.5, _BLEED + 0.5))


def _rings(margin: Array, corner: complex) -> Rings:
    """Splines around the cells where `margin` is not negative, with `corner` as the origin."""
    import shapely

    (points,), (offsets,) = tracer(margin.astype(float), in_one_array=True).lines(-0.5)
    if points is None:
        return Rings(np.empty(0, complex), np.empty(0, int))
    ring_of_point = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    points = _smoothed(points, offsets)
    lines = shapely.simplify(
        shapely.linestrings(points, indices=ring_of_point), _TOLERANCE, preserve_topology=False
    )
    counts = shapely.get_num_coordinates(lines)
    points = shapely.get_coordinates(lines[counts > 3]).view(complex)[:, 0]
    counts = counts[counts > 3]
    return _with_corners(Rings(np.delete(points, counts.cumsum() - 1) - corner, counts - 1))


def _smoothed(points: Array, offsets: Array) -> Array:
    """Closed lines averaged over three points, which removes the grid's staircase."""
    sizes = np.diff(offsets)
    firsts, lasts = offsets[:-1], offsets[1:] - 1
    smoothed = points.copy()
    smoothed[1:-1] = (points[:-2] + points[1:-1] + points[2:]) / 3
    smoothed[firsts] = smoothed[lasts] = (
        points[lasts - 1] + points[firsts] + points[firsts + 1]
    ) / 3
    return np.where((sizes > _SHORT).repeat(sizes)[:, None], smoothed, points)


def _with_corners(rings: Rings) -> Rings:
    """With extra control points beside the corners that a spline would round off too much."""
    points = rings.controls
    if not len(points):
        return rings
    sides = [points[rings.following(step)] - points for step in (-1, 1)]
    lengths = [np.abs(side) + 1e-9 for side in sides]
    bend = np.abs(sides[0] / lengths[0] + sides[1] / lengths[1])
    reach = 8 * _TOLERANCE / (bend + 1e-9)
    before, after = (points + side * reach / n for side, n in zip(sides, lengths, strict=True))
    is_used = np.column_stack([lengths[0] > 2.2 * reach, bend >= 0, lengths[1] > 2.2 * reach])
    sizes = np.add.reduceat(is_used.sum(axis=1), rings.sizes.cumsum() - rings.sizes)
    return Rings(np.column_stack([before, points, after])[is_used], sizes)
