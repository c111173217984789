"""Classes of lines that are thinner than a working copy's pixels, such as cracks and hairs."""

import numpy as np
from PIL import Image

from kseg.picture.picture import resample
from kseg.shapes.morphology import dilated, eroded
from kseg.support.arrays import Array

LEAST_FACTOR = 1.5  # A picture that is shrunk by less loses no line.
_RARE = 0.15  # of a picture: lines never cover more
_FILLED = 0.7  # Where a thin class is, it fills less of a working pixel than this, on average.
_TOUCHED = 0.15  # of a working pixel
_BROAD = 4  # working pixels: a part with a greater radius is no line, and is right already
_AROUND = 15  # working pixels: the side over which the colour beside a line is averaged


def is_thin(masks: list[Array]) -> bool:
    """Whether most of what these masks hold is lines of at most about five pixels."""
    inner = sum(np.count_nonzero(eroded(mask, 2)) for mask in masks)
    return bool(inner < sum(map(np.count_nonzero, masks)) / 4)


def shrunk_keeping_lines(labels: Array, height: int, width: int) -> Array:
    """The labels at that size, where a class of thin lines has every pixel that it crosses."""
    small = resample(labels, height, width)
    if len(labels) < LEAST_FACTOR * height:
        return small
    shares = np.bincount(small.ravel() + 1)[1:] / small.size
    for label in np.flatnonzero((shares > 0) & (shares < _RARE)):
        image = Image.fromarray((labels == label) * np.uint8(255))
        cover = np.asarray(image.resize((width, height), Image.Resampling.BOX)) / 255
        if np.square(cover).sum() < _FILLED * cover.sum():
            small[cover > _TOUCHED] = label
    return small


def draw_lines(labels: Array, label: int, small_labels: Array, small: Array, pixels: Array) -> None:
    """Redraw one class in full-size `labels`, from the `pixels` near its lines in the small ones.

    A pixel is on a line if it differs from its surroundings, in the way that the lines do, by at
    least half as much as the most different pixels nearby.
    """
    from scipy.ndimage import distance_transform_edt, maximum_filter, uniform_filter

    is_line = small_labels == label
    is_near = dilated(is_line) & ~dilated(eroded(is_line, _BROAD), _BROAD)
    if len(labels) < LEAST_FACTOR * len(small) or not (is_line & is_near).any() or is_line.all():
        return
    is_beside = ~dilated(is_line)
    weights = uniform_filter(is_beside.astype(np.float32), _AROUND)
    sums = uniform_filter(small * is_beside[..., None], (_AROUND, _AROUND, 1), np.float32)
    is_near &= weights > 1 / _AROUND**2 / 2
    around = sums[is_near] / weights[is_near][:, None]
    direction = (small[is_near] - around)[is_line[is_near]].sum(axis=0)
    if not direction.any():
        return
    direction = (direction / np.linalg.norm(direction)).astype(np.float32)

    (height, width), cells = labels.shape, np.full(is_near.shape, -1)
    cells[is_near] = np.arange(len(around))
    y, x = np.nonzero(resample(is_near, height, width))
    rows, columns = (
        resample(np.arange(few)[:, None], many, 1)[:, 0]
        for few, many in zip(is_near.shape, labels.shape, strict=True)
    )
    cell = cells[rows[y], columns[x]]
    # Half the pixel's own and half its neighbours', which calms noise and keeps a line of one.
    offsets = pixels[y, x] @ direction / 2 - (around @ direction)[cell]
    for down, across in (-1, 0), (1, 0), (0, -1), (0, 1):
        offsets += (
            pixels[(y + down).clip(0, height - 1), (x + across).clip(0, width - 1)] @ direction / 8
        )
    np.maximum.at(highest := np.zeros(len(around), np.float32), cell, offsets)
    peaks = np.zeros(is_near.shape, np.float32)
    peaks[is_near] = highest
    limits = maximum_filter(peaks, 5)[is_near] / 2
    nearest = distance_transform_edt(is_line, return_distances=False, return_indices=True)
    others = small_labels[*nearest][is_near]
    labels[y, x] = np.where(offsets > limits[cell], label, others[cell])
