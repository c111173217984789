"""Bringing labels from a working copy to full size, with their borders on the picture's edges.

There is one rule, `Bisector`: a pixel at a border goes to the side whose colour is nearer to its
own. The three entry points differ in how they find each side's colour, and how far a border is off.
"""

from typing import NamedTuple

import numpy as np

from kseg.color.spaces import to_lab
from kseg.picture.picture import resample
from kseg.picture.table import rows_per_span
from kseg.shapes.morphology import dilated, eroded
from kseg.support.arrays import Array, map_spans

# A label changes only for a gain of this many squared levels, so that noise cannot fray a border.
_LEAST_GAIN = 150
_STEP_BACK = 0.8  # working pixels from a border, where a side's colour is no longer a blend

_INWARDS = 2  # working pixels by which a thing's edge may move in, which is a halo's width
_AROUND = 3  # the radius in working pixels over which a side's colour is averaged
_BLEND_WEIGHT = 0.02  # of a thing's edge pixels, so that they count only if it has no others
_LEAST_CONTRAST = 12  # levels; between closer colours, noise would decide
_OUTSIDE, _INSIDE = -1, -2

_SELECTION_REACH = 0.005  # of the longer side: how far a selection's outline may move
_NOISE_BLUR, _OUTLINE_BLUR = 0.8, 1.2  # Gaussian sigmas in working pixels


class Bisector(NamedTuple):
    """For each of n places, the plane in RGB that lies halfway between two sides' colours."""

    planes: Array  # n x 4 float32: the normal, then the offset

    @classmethod
    def between(cls, first: Array, second: Array) -> "Bisector":
        """From two sets of n x 3 colours."""
        planes = np.empty((len(first), 4), np.float32)
        planes[:, :3] = normals = 2 * (second - first)
        planes[:, 3] = np.einsum("nc,nc->n", normals, first + second, dtype=float) / 2
        return cls(planes)

    def at(self, places: Array) -> "Bisector":
        return Bisector(self.planes.take(places, axis=0))

    def gain(self, colors: Array) -> Array:
        """How much nearer n x 3 colours are to the second side than the first: squared levels."""
        terms = self.planes[:, :3] * colors
        return terms[:, 0] + terms[:, 1] + terms[:, 2] - self.planes[:, 3]


def enlarged(labels: Array, small: Array, pixels: Array) -> Array:
    """Any labels of the working copy `small`, at the size of `pixels`.

    The size at most doubles in a step, and after each a border may move by one pixel. So the work
    grows with the length of the borders. Saved taught models depend on the exact result.
    """
    (height, width), guide = pixels.shape[:2], small.astype(np.int16)
    factor = max(height / len(labels), width / labels.shape[1])
    steps = int(np.ceil(np.log2(factor)))
    for step in range(steps - 1, -1, -1):
        shrinking = factor ** (step / steps)
        size = max(1, round(height / shrinking)), max(1, round(width / shrinking))
        labels = _with_borders_moved(resample(labels, *size), guide, pixels)
    return labels


def _with_borders_moved(labels: Array, guide: Array, pixels: Array) -> Array:
    """Each side's colour is read from `guide`, and each border pixel's from `pixels`."""

    def positions(axis: int, array: Array, shift: float = 0) -> Array:
        at = (np.arange(labels.shape[axis]) + 0.5) * array.shape[axis] / labels.shape[axis] + shift
        return at.astype(np.intp).clip(0, array.shape[axis] - 1)

    moved, width = labels.copy(), labels.shape[1]
    old, new, colors = labels.reshape(-1), moved.reshape(-1), guide.reshape(-1, 3)
    pixel_rows, pixel_columns = positions(0, pixels), positions(1, pixels)
    guide_rows, guide_columns = (
        {way: positions(axis, guide, _STEP_BACK * way) for way in (-1, 0, 1)} for axis in (0, 1)
    )

    def side_colors(y: Array, x: Array, down: int, across: int) -> Array:
        return colors.take(guide_rows[down][y] * guide.shape[1] + guide_columns[across][x], 0)

    def move(rows: slice) -> None:
        start, stop = rows.start * width, rows.stop * width
        for down, across in ((0, 1), (1, 0)):
            # Spans overlap by a row in what they read, but each writes only its own pixels.
            offset = down * width + across
            low, high = max(start - offset, 0), min(stop, len(old) - offset)
            # The upper or left pixel of each pair of neighbours whose labels differ.
            first = np.flatnonzero(old[low:high] != old[low + offset : high + offset]) + low
            y, x = np.divmod(first, width)
            if across:
                first, y, x = (part[x < width - 1] for part in (first, y, x))
            bisector = Bisector.between(
                side_colors(y, x, -down, -across), side_colors(y + down, x + across, down, across)
            )
            for side, towards_other in (0, 1), (1, -1):
                rgb = pixels[pixel_rows[y + side * down], pixel_columns[x + side * across]]
                changed = first[towards_other * bisector.gain(rgb) > _LEAST_GAIN] + side * offset
                changed = changed[(changed >= start) & (changed < stop)]
                new[changed] = old[changed + towards_other * offset]

    map_spans(move, len(labels), rows_per_span(labels, 1 << 19), are_long=True)
    return moved


def enlarged_on_background(things: Array, small: Array, plain: Array, pixels: Array) -> Array:
    """A mask of `small` at the size of `pixels`, given the background as 3 x h x w levels.

    Knowing the background gives purer colours for both sides than `enlarged` has. So the edge lands
    where a pixel is half thing, which drops halos and opens narrow gaps, even at the same size.
    """
    outwards = int(small.shape != pixels.shape)
    places = np.flatnonzero(dilated(things, outwards) & ~eroded(things, _INWARDS))
    planes = small.transpose(2, 0, 1).astype(np.float32, order="C")
    background = plain.reshape(3, -1)[:, places]
    weights = things * np.float32(_BLEND_WEIGHT) + eroded(things)
    weights *= np.square(planes - plain).sum(axis=0)
    inside = _nearby_color(planes, weights, places, background)
    outside = _nearby_color(planes, ~dilated(things), places, background)
    bisector = Bisector.between(outside.T, inside.T)
    # Each working pixel is settled, or holds the index of the plane that decides its full pixels.
    codes = np.where(things, np.int32(_INSIDE), np.int32(_OUTSIDE))
    is_clear = np.square(inside - outside).sum(axis=0) > _LEAST_CONTRAST**2
    codes.put(places[is_clear], np.flatnonzero(is_clear))

    mask = np.empty(pixels.shape[:2], bool)
    wide_codes = resample(codes, len(codes), pixels.shape[1])
    working_row = resample(np.arange(len(codes))[:, None], len(mask), 1)[:, 0]

    def decide(rows: slice) -> None:
        band = wide_codes[working_row[rows]].ravel()
        is_inside, unsure = band == _INSIDE, np.flatnonzero(band >= 0)
        rgb = pixels[rows].reshape(-1, 3).take(unsure, axis=0)
        is_inside[unsure] = bisector.at(band[unsure]).gain(rgb) > 0
        mask[rows] = is_inside.reshape(-1, pixels.shape[1])

    map_spans(decide, len(mask), rows_per_span(mask))
    return mask


def _nearby_color(planes: Array, weights: Array, places: Array, fallback: Array) -> Array:
    """3 x places: the weighted mean colour around each, or its `fallback` where none has weight."""
    (height, width), side = weights.shape, 2 * _AROUND + 1
    padded = np.zeros((height + side - 1, width + side - 1), np.float32)
    inner, sums = padded[_AROUND:-_AROUND, _AROUND:-_AROUND], []
    starts = places + places // width * (side - 1)
    for plane in (1, *planes):
        np.multiply(weights, plane, out=inner)
        down = padded[:height].copy()
        for shift in range(1, side):
            down += padded[shift : shift + height]
        sums.append(sum(down.ravel()[shift:].take(starts) for shift in range(side)))
    return (np.array(sums[1:]) + 1e-3 * fallback) / (sums[0] + 1e-3)


def snapped(mask: Array, small: Array, pixels: Array) -> Array:
    """A rough selection in `small`, at the size of `pixels`.

    Its outline may be several pixels off, so it first moves to the strongest edge nearby.
    """
    from scipy.ndimage import gaussian_filter

    reach = round(_SELECTION_REACH * max(mask.shape))
    if reach and min(mask.shape) > 1:
        lab = to_lab(small.reshape(-1, 3).T).astype(np.float32).reshape(3, *mask.shape)
        edges = squared_gradient(gaussian_filter(lab, (0, _NOISE_BLUR, _NOISE_BLUR)))
        mask = up_to_strongest_edge(_core(mask, reach), _core(~mask, reach), edges)
        mask = gaussian_filter(mask, _OUTLINE_BLUR, output=np.float32) > 0.5
    return enlarged(mask, small, pixels)


def _core(mask: Array, reach: int) -> Array:
    """The mask eroded by `reach`, except that parts too thin for that are eroded by one pixel."""
    inside = eroded(mask, reach)
    return inside | (eroded(mask) & ~dilated(inside, 2 * reach))


def squared_gradient(planes: Array) -> Array:
    """H x W edge strength, summed over c x H x W planes."""
    # A plane at a time, which stays in the processor's cache.
    down, across = (
        sum(np.square(np.gradient(plane, axis=axis)) for plane in planes) for axis in (0, 1)
    )
    return np.add(down, across)


def up_to_strongest_edge(inside: Array, outside: Array, edges: Array) -> Array:
    """The mask `inside`, grown by watershed until it meets `outside` where `edges` is highest."""
    from skimage.segmentation import watershed

    markers = outside + 2 * inside.astype(np.int8)
    return inside | (watershed(edges, markers, mask=dilated(markers == 0)) == 2)
