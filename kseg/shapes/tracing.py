"""A label map as layers of smooth outlines, which leave no gaps when they are stacked."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from kseg.picture.picture import subsample
from kseg.shapes.contours import tracer
from kseg.shapes.rims import grown
from kseg.support.arrays import Array, checkpoint

_MOST_CELLS, _MOST_IN_ALL = 3_200_000, 30_000_000  # in the grid, and in all labels' grids
_MOST_READ = 200_000_000  # pixels, over all labels
_BLEED = 2  # cells by which a layer reaches under later ones, and past the picture's edge
_SHORT = 24  # points
_TOLERANCE = 0.42  # cells


class Rings(NamedTuple):
    """Closed quadratic B-splines, one after another."""

    controls: Array  # x + iy, in cells
    sizes: Array

    def following(self, step: int) -> Array:
        """For each control, the index of that `step` further round its ring."""
        firsts, sizes = (np.cumsum(self.sizes) - self.sizes).repeat(self.sizes), self.sizes
        return firsts + (np.arange(len(firsts)) - firsts + step) % sizes.repeat(sizes)


def coverages(labels: Array, order: Sequence[int]) -> list[Image.Image]:
    """How much of each cell each of those labels covers, 0 to 255, on a grid of bounded size."""
    if (excess := labels.size * len(order) / _MOST_READ) > 1:
        labels = subsample(labels, round(max(labels.shape) / excess**0.5))
    factor = math.ceil((labels.size / min(_MOST_CELLS, _MOST_IN_ALL / len(order))) ** 0.5)
    small, covers = labels.astype(np.int8), []
    for label in order:
        own = (small == label).view(np.uint8)
        covers.append(Image.fromarray(np.negative(own, out=own)).reduce(factor))
    # A last cell that is only partly in the picture would stretch the rest.
    box = (0, 0, labels.shape[1] / factor, len(labels) / factor)
    return [one.resize(one.size, Image.Resampling.BILINEAR, box) for one in covers]


def winners(covers: Sequence[Image.Image]) -> Array:
    """For each cell, the place of the label that covers most of it; the later one in a tie."""
    best = np.zeros(covers[0].size[::-1], np.uint16)
    for place, cover in enumerate(covers):
        np.maximum(best, np.asarray(cover).astype(np.uint16) << 8 | place, out=best)
    return best.astype(np.uint8)


def coarsened(covers: Sequence[Image.Image], factor: float) -> list[Image.Image]:
    width, height = (max(1, int(length / factor)) for length in covers[0].size)
    return [one.resize((width, height), Image.Resampling.HAMMING) for one in covers]


def layers(covers: Sequence[Image.Image]) -> Iterator[Rings]:
    """For each label but the first, which is not painted: where it beats all those before it."""
    won, before = winners(covers), np.asarray(covers[0])
    for place, cover in enumerate(map(np.asarray, covers[1:]), start=1):
        checkpoint.get()()
        lead = np.where(grown(won == place, _BLEED), cover.astype(np.int16) - before, -255)
        if place == 1:  # It lies under all the others, so that no crack can show through.
            lead = 255 - 2 * before.astype(np.int16)
        before = np.maximum(before, cover)
        lead = np.pad(np.pad(lead, _BLEED, "edge"), 1, constant_values=-255)
        yield _rings(lead, complex(_BLEED + 0.5, _BLEED + 0.5))


def _rings(lead: Array, corner: complex) -> Rings:
    import shapely

    (points,), (offsets,) = tracer(lead.astype(float), in_one_array=True).lines(-0.5)
    if points is None:
        return Rings(np.empty(0, complex), np.empty(0, int))
    owners = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    points = _eased(points, offsets)
    lines = shapely.simplify(
        shapely.linestrings(points, indices=owners), _TOLERANCE, preserve_topology=False
    )
    counts = shapely.get_num_coordinates(lines)
    points = shapely.get_coordinates(lines[counts > 3]).view(complex)[:, 0]
    counts = counts[counts > 3]
    return _with_corners(Rings(np.delete(points, counts.cumsum() - 1) - corner, counts - 1))


def _eased(points: Array, offsets: Array) -> Array:
    """Closed lines without the grid's staircase. Short ones would shrink, so they stay."""
    sizes = np.diff(offsets)
    firsts, lasts = offsets[:-1], offsets[1:] - 1
    eased = points.copy()
    eased[1:-1] = (points[:-2] + points[1:-1] + points[2:]) / 3
    eased[firsts] = eased[lasts] = (points[lasts - 1] + points[firsts] + points[firsts + 1]) / 3
    return np.where((sizes > _SHORT).repeat(sizes)[:, None], eased, points)


def _with_corners(rings: Rings) -> Rings:
    """A spline cuts a polygon's corners. Controls beside those it would cut far hold it close."""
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
