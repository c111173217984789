"""From the network's coarse outline to the picture's own pixels."""

import numpy as np
from PIL import Image

from kseg.counting.by_example.candidates import Candidate
from kseg.counting.by_example.view import View
from kseg.features.sam.encoder import FINE_CELL
from kseg.shapes.contours import Shape, shapes_in
from kseg.shapes.snapping import enlarged
from kseg.shapes.working_copy import shrunk
from kseg.support.arrays import Array

_SIDE = 600  # pixels. A larger thing is settled on a working copy, and then enlarged.
_MARGIN = 2  # fine cells around an outline, in which its surroundings are seen
_LEAST_BAND = 2.5  # pixels by which an edge may move, if a fine cell is smaller
_MOST_BAND = 0.6  # of the thing's inner radius, so that a core is left
_NOISE = 2.0  # levels that any photo has, so that no colour is trusted without limit
_TRUST = 2.0  # A colour this many deviations past halfway outweighs the network's outline.
_SURE = 2  # No vote counts for more.
_SMOOTHING = 0.25  # of the band past its least, so that texture does not fray a large thing's edge


def _nearby(colors: Array, weights: Array, side: int, at: Array) -> tuple[Array, Array]:
    """The weighted mean colour around the pixels `at`, and the variance around that mean."""
    from scipy.ndimage import uniform_filter

    squares = np.einsum("cyx,cyx->yx", colors, colors)
    moments = np.concatenate([np.ones_like(squares)[None], squares[None], colors]) * weights
    overall = moments.mean(axis=(1, 2))[:, None]
    # Where none is near, the whole thing's or the whole surroundings' colour stands in.
    sums = uniform_filter(moments, (1, side, side))[:, at] + 0.01 * overall
    square, *mean = sums[1:] / np.maximum(sums[0], 1e-9)
    return np.array(mean), np.maximum(square - np.square(mean).sum(axis=0), 0)


def _moved(rough: Array, others: Array, pixels: Array, cell: float) -> Array:
    """The mask with its edge where a pixel is half thing, as far as the colours can be trusted."""
    from scipy.ndimage import binary_propagation, distance_transform_edt, gaussian_filter

    if rough.all():
        return rough
    depth = np.where(
        rough, distance_transform_edt(rough) - 0.5, 0.5 - distance_transform_edt(~rough)
    )
    band = min(max(_LEAST_BAND, cell), _MOST_BAND * depth.max())
    is_open = (np.abs(depth) < max(band, 1)) & (rough | ~others)
    core, around = depth >= band, (depth <= -band) & ~others
    if not around.any():
        return rough
    colors, side = pixels.transpose(2, 0, 1).astype(np.float32), int(5 * band) | 3
    inside, inside_variance = _nearby(colors, core, side, is_open)
    outside, outside_variance = _nearby(colors, around, side, is_open)
    contrast = inside - outside
    past_halfway = ((colors[:, is_open] - (inside + outside) / 2) * contrast).sum(axis=0)
    past_halfway /= np.linalg.norm(contrast, axis=0) + 1e-6
    deviation = np.sqrt((inside_variance + outside_variance) / 2 + _NOISE**2)
    votes = np.where(rough, np.float32(_SURE), np.float32(-_SURE))
    votes[is_open] = past_halfway / (_TRUST * deviation) + depth[is_open] / max(band, 1)
    mask = gaussian_filter(votes.clip(-_SURE, _SURE), _SMOOTHING * max(0, band - _LEAST_BAND)) > 0
    return binary_propagation(core & mask, np.ones((3, 3)), mask)


def settled(candidate: Candidate, view: View, pixels: Array, others: Array | None) -> Shape | None:
    """Its shape in the picture. `others` is true on the fine grid where any thing lies."""
    # In the picture's pixels: the box that is worked on, in whole fine cells and a margin.
    rows, columns = candidate.box
    grid = np.array(view.lab.shape[1::-1])
    first = np.maximum(np.array([columns.start, rows.start]) - _MARGIN, 0)
    last = np.minimum(np.array([columns.stop, rows.stop]) + _MARGIN, grid)
    start, stop = (view.unplaced(FINE_CELL * corner) for corner in (first, last))
    (left, top), (right, bottom) = np.ceil(start - 1e-6).astype(int), (stop + 1e-6).astype(int)
    if right <= left or bottom <= top:
        return None
    whole = pixels[top:bottom, left:right]
    small = shrunk(whole, _SIDE)
    cells = np.s_[first[1] : last[1], first[0] : last[0]]
    frame = view.placed(np.array([[left, top], [right, bottom]])) / FINE_CELL - first
    box = tuple(frame.clip(0, last - first).ravel().tolist())

    def spread(values: Array) -> Array:
        image = Image.fromarray(values.astype(np.float32))
        return np.asarray(image.resize(small.shape[1::-1], Image.Resampling.BICUBIC, box))

    before = rows.start - first[1], columns.start - first[0]
    padding = list(zip(before, (last[1] - rows.stop, last[0] - columns.stop), strict=True))
    logits = np.pad(candidate.logits, padding, constant_values=candidate.logits.min())
    if not (rough := spread(logits) > 0).any():
        return None
    beside = np.zeros_like(rough) if others is None else spread(others[cells] & (logits <= 0)) > 0.5
    cell = len(small) / (frame[1, 1] - frame[0, 1])
    mask = _moved(rough, beside, small, cell)
    if small is not whole:
        mask = enlarged(mask, small, whole)
    return next(iter(shapes_in(mask.view(np.uint8), int(top), int(left))), None)
