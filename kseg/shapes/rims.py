"""Putting a rough mask's edge where the picture is half thing and half background."""

import numpy as np

from kseg.picture.picture import resample
from kseg.picture.table import rows_per_span
from kseg.shapes.morphology import dilated
from kseg.support.arrays import Array, map_spans

_INWARDS = 2  # how many of the small copy's pixels an edge may move
_AROUND = 3
_LEAST_CONTRAST = 12  # levels
_OUTSIDE, _INSIDE = -1, -2


def _nearby_color(planes: Array, weights: Array, places: Array, fallback: Array) -> Array:
    """3 x places: the weighted mean colour around each."""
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


def sharpened(things: Array, small: Array, plain: Array, pixels: Array) -> Array:
    """The mask of `small` at the size of `pixels`. `plain` is the background: 3 x h x w levels.

    Near an edge each pixel goes to the side whose colour it has, which drops halos and opens gaps.
    """
    near = dilated(things, int(small.shape != pixels.shape))
    places = np.flatnonzero(near & dilated(~things, _INWARDS))
    planes = small.transpose(2, 0, 1).astype(np.float32, order="C")
    usual = plain.reshape(3, -1)[:, places]
    # Blends with the background say little of a thing's colour, unless the thing is all edge.
    weights = things * np.float32(0.02) + ~dilated(~things)
    weights *= np.square(planes - plain).sum(axis=0)
    own = _nearby_color(planes, weights, places, usual)
    other = _nearby_color(planes, ~dilated(things), places, usual)
    gaps = own - other
    middles = (gaps * (own + other)).sum(axis=0) / 2
    codes = np.where(things, np.int32(_INSIDE), np.int32(_OUTSIDE))
    is_clear = np.square(gaps).sum(axis=0) > _LEAST_CONTRAST**2
    codes.put(places[is_clear], np.flatnonzero(is_clear))
    tests = np.vstack([gaps, middles]).T.astype(np.float32, order="C")

    mask = np.empty(pixels.shape[:2], bool)
    wide = resample(codes, len(codes), pixels.shape[1])
    down = resample(np.arange(len(codes))[:, None], len(mask), 1)[:, 0]

    def settle(rows: slice) -> None:
        found = wide[down[rows]].ravel()
        settled, unsure = found == _INSIDE, np.flatnonzero(found >= 0)
        test = tests.take(found[unsure], axis=0)
        lean = test[:, :3] * pixels[rows].reshape(-1, 3).take(unsure, axis=0)
        settled[unsure] = lean[:, 0] + lean[:, 1] + lean[:, 2] > test[:, 3]
        mask[rows] = settled.reshape(-1, pixels.shape[1])

    map_spans(settle, len(mask), rows_per_span(mask))
    return mask
