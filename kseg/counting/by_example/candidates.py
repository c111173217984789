"""What the network outlines at given places of a view, and how each outline looks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.counting.by_example.example import Looks
from kseg.counting.by_example.view import GRID_CELLS, View
from kseg.features.sam.decoder import Mark, stability
from kseg.features.sam.encoder import CELL, FINE_CELL, Embedding
from kseg.features.sam.network import network
from kseg.support.arrays import Array, map_spans, without_blas_threads

_CELLS_AT_ONCE = 2048  # coarse cells in one call of the decoder, which then stays in cache
_LEAST_CELLS = 2
_SPECK = 0.1  # of a mask's largest piece
_LEAKING = 0.6  # how far from the colour around a thing to its own a cell must be, to be like it
_WIDTHS, _LENGTHS, _LEAST_WINDOW = 4, 2, 6  # A window is so many of the thing's, or so many cells.
_SAME = 0.85  # the IoU above which two masks of one prompt are one candidate
_RING = 0.3  # of the width of what is sought: how far around it its surroundings reach
_OUTSIDE = -4.0  # the logit given to pieces of a mask that are dropped

CLICK = (Mark.ON,)
BOX = (Mark.TOP_LEFT, Mark.BOTTOM_RIGHT)


class Candidate(NamedTuple):
    """One outline, on the view's fine grid."""

    top: int
    left: int
    logits: Array  # positive inside, with a margin of one cell where there is room
    score: float  # the IoU that the network expects
    stability: float
    leak: float  # the share of the cells just outside it that have its colour
    is_boxed: bool  # Its prompt suggested a size, so the network is too sure of it.
    is_cut_off: bool  # by the picture's edge
    looks: Looks

    @property
    def box(self) -> tuple[slice, slice]:
        """The cells of the fine grid that its logits cover."""
        rows, columns = self.logits.shape
        return slice(self.top, self.top + rows), slice(self.left, self.left + columns)

    def holds(self, place: Array) -> bool:
        """Whether a place in the view's pixels lies on it, or in a cell beside it."""
        column, row = (place // FINE_CELL).astype(int) - (self.left, self.top)
        around = self.logits[
            max(0, row - 1) : max(0, row + 2), max(0, column - 1) : max(0, column + 2)
        ]
        return bool((around > 0).any())

    @property
    def corners(self) -> Array:
        """2 x 2: the top left and bottom right of its tight box, as x and y in the view."""
        cells = np.argwhere(self.logits > 0)[:, ::-1] + (self.left, self.top)
        return FINE_CELL * np.array([cells.min(axis=0), cells.max(axis=0) + 1.0])


def _windows(grid: Array, corners: Array, sides: Array, factor: int) -> Array:
    """n x rows x columns x channels, from n corners and two sides, as x and y in coarse cells."""
    across, down = sides * factor
    parts = [grid[y : y + down, x : x + across] for x, y in corners * factor]
    return np.array(parts, np.float32)


def _main_pieces(masks: Array) -> Array:
    """Each of n masks without its specks."""
    from scipy.ndimage import label

    within_each = np.zeros((3, 3, 3))
    within_each[1] = 1
    pieces, count = label(masks, within_each)
    sizes = np.bincount(pieces[masks], minlength=count + 1)
    return masks & (sizes[pieces] >= _SPECK * sizes[pieces].max(axis=(1, 2), keepdims=True))


def _moments(masks: Array) -> tuple[Array, Array]:
    """The elongation and fullness of n masks, from the ellipse with their second moments."""
    y, x = np.indices(masks.shape[1:], float).reshape(2, -1)
    flat = masks.reshape(len(masks), -1)
    areas = flat.sum(axis=1)
    mean_y, mean_x, yy, xx, xy = (flat @ np.stack([y, x, y * y, x * x, x * y], 1)).T / areas
    yy, xx, xy = yy - mean_y**2, xx - mean_x**2, xy - mean_x * mean_y
    spread, stretch = xx + yy + 1 / 6, np.hypot(xx - yy, 2 * xy)  # as in `Shape`
    long, short = np.sqrt(8 * (spread + stretch)), np.sqrt(8 * (spread - stretch))
    return long / short, areas / (np.pi / 4 * long * short)


def _means(masks: Array, grid: Array) -> Array:
    """n x m x channels: each of n grids' mean under each of its m masks, which may be finer."""
    count, rows, columns, channels = grid.shape
    factor = masks.shape[2] // rows
    weights = masks.reshape(count, -1, rows, factor, columns, factor).sum(axis=(3, 5), dtype="f4")
    weights = np.square(weights).reshape(count, -1, rows * columns)  # Mixed cells count for little.
    totals = np.maximum(weights.sum(axis=2, keepdims=True), 1)
    return weights @ grid.reshape(count, -1, channels) / totals


def _leaks(rims: Array, lab: Array, around: Array, contrasts: Array) -> Array:
    """n x m, from the cells just outside n x m masks, n windows' colours, and the masks' own."""
    count, masks = rims.shape[:2]
    towards = contrasts / (np.square(contrasts).sum(axis=2, keepdims=True) + 1)
    way = towards @ lab.reshape(count, -1, 3).swapaxes(1, 2)
    way -= (towards * around).sum(axis=2, keepdims=True)
    rims = rims.reshape(count, masks, -1)
    return (rims & (way > _LEAKING)).sum(axis=2) / np.maximum(rims.sum(axis=2), 1)


def _decoded(
    view: View, places: Array, marks: Sequence[Mark], window: int
) -> list[list[Candidate]]:
    from scipy.ndimage import maximum_filter

    limits = np.array(view.size) // CELL
    sides = np.minimum(window, limits)
    corners = np.clip(np.rint(places.mean(axis=1) / CELL - sides / 2), 0, limits - sides).astype(
        int
    )
    grids = [
        _windows(grid, corners, sides, CELL // cell)
        for grid, cell in zip(view.embedding(), GRID_CELLS, strict=True)
    ]
    logits, scores = network().decode(Embedding(*grids), places - CELL * corners[:, None], marks)
    whole = logits > 0
    masks = _main_pieces(whole.reshape(-1, *whole.shape[2:])).reshape(whole.shape)
    areas, steadiness = masks.sum(axis=(2, 3)), stability(logits)

    # Left, top, right and bottom. A window may cut a mask only where the picture ends.
    rims = masks[..., 0], masks[:, :, 0], masks[..., -1], masks[:, :, -1]
    touches = np.stack([rim.any(axis=2) for rim in rims], axis=2)
    is_at_edge = (np.hstack([corners == 0, corners + sides == limits]) & view.edges)[:, None]
    is_kept = (areas >= _LEAST_CELLS) & ~(touches & ~is_at_edge).any(axis=2)
    flat = masks.reshape(*areas.shape, -1).astype(np.float32)
    shared, merits = flat @ flat.swapaxes(1, 2), is_kept * (scores + steadiness)
    are_same = shared > _SAME * (areas[:, None] + areas[..., None] - shared)
    is_kept &= ~(are_same & (merits[:, None] > merits[..., None])).any(axis=2)

    reach = 2 + round(_RING * sides.min() * CELL / FINE_CELL / _WIDTHS)
    near, far = (maximum_filter(masks, (1, 1, 2 * n + 1, 2 * n + 1)) for n in (1, reach))
    lab = _windows(view.lab, corners, sides, CELL // FINE_CELL)
    features, colors, around = _means(masks, grids[0]), _means(masks, lab), _means(far & ~near, lab)
    leaks = _leaks(near & ~masks, lab, around, contrasts := colors - around)
    across = 2 * FINE_CELL * np.sqrt(areas / np.pi / view.zooms.prod())
    found: list[list[Candidate]] = [[] for _ in places]
    if not is_kept.any():
        return found
    shapes = zip(*_moments(masks[is_kept]), strict=True)
    for (prompt, n), shape in zip(np.argwhere(is_kept), shapes, strict=True):
        rows, columns = (np.flatnonzero(near[prompt, n].any(axis=axis)) for axis in (1, 0))
        box = prompt, n, slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        left, top = corners[prompt] * (CELL // FINE_CELL) + (columns[0], rows[0])
        at = prompt, n
        looks = Looks(features[at].copy(), colors[at], contrasts[at], across[at], *shape)
        own = np.where(whole[box] & ~masks[box], np.float32(_OUTSIDE), logits[box])
        measures = float(scores[at]), float(steadiness[at]), float(leaks[at])
        is_cut_off = bool(touches[at].any())
        found[prompt].append(
            Candidate(int(top), int(left), own, *measures, len(marks) > 2, is_cut_off, looks)
        )
    return found


def window_for(across: float, length: float) -> int:
    """In coarse cells, for things so wide and at most so long in the view's pixels."""
    return max(_LEAST_WINDOW, round(max(_WIDTHS * across, _LENGTHS * length) / CELL))


@without_blas_threads()
def candidates_at(
    view: View, places: Array, marks: Sequence[Mark], window: int
) -> list[list[Candidate]]:
    """For each of n prompts, up to four outlines. `places` are n x marks x 2, in the view's pixels.

    A prompt sees only a square of `window` coarse cells a side, which makes it cheap.
    """
    view.embedding()
    parts = map_spans(
        lambda span: _decoded(view, places[span], marks, window),
        len(places),
        max(1, min(16, _CELLS_AT_ONCE // window**2)),
        are_long=True,
    )
    return [each for part in parts for each in part]


def in_box(view: View, corners: Array) -> Candidate | None:
    """The thing that a box fits. `corners` are 2 x 2, in the view's pixels."""
    sides = corners[1] - corners[0]
    window = window_for(float(np.sqrt(sides.prod())), float(sides.max()))
    [candidates] = candidates_at(view, corners[None], BOX, window)
    return max(candidates, key=lambda candidate: candidate.score, default=None)
