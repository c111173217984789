"""Cleaning a label map: smooth it, merge similar neighbours, absorb specks. -1 never changes."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter

from kseg.color.spaces import to_lab
from kseg.shapes.mode_filter import commonest
from kseg.shapes.morphology import changes_along_rows
from kseg.shapes.pieces import Pieces, find_pieces, sum_by_pair
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import PictureError

# Work on pieces takes about 100 bytes for each change of label along a row.
MAX_CHANGES = 8_000_000
_PASSES = 8  # of absorbing specks; a speck that joins another may still be too small
_WIDE = 6  # pixels; from this radius on, `commonest` is faster


def clean(
    labels: Array, pixels: Array, k: int, radius: float, merge: float, smallest: float
) -> Array:
    """The H x W labels smoothed, then with similar neighbours merged, then without specks.

    `radius` is in per cent of the picture's side and `smallest` of its area, so one setting suits
    any resolution. `merge` is a distance in Lab. A step whose value is 0 is skipped.
    """
    if radius:
        labels = smooth(labels, k, max(1, round(radius / 100 * labels.size**0.5)))
    if not merge and not smallest:
        return labels
    pieces = limited_pieces(labels)
    if merge:
        lab = to_lab(pieces.mean_colors(pixels)).T.astype(np.float32)
        pieces = _join_larger(pieces, lambda a, b: np.linalg.norm(lab[a] - lab[b], axis=1) < merge)
    pieces = _without_specks(pieces, smallest / 100 * labels.size)
    return pieces.painted(pieces.labels)


def limited_pieces(labels: Array) -> Pieces:
    """`find_pieces`, or a PictureError if there are so many that memory would run short."""
    if changes_along_rows(labels) > MAX_CHANGES:
        raise PictureError(
            "The result is too speckled to work on its pieces. Smooth it more, or lower k."
        )
    return find_pieces(labels)


def smooth(labels: Array, k: int, radius: int) -> Array:
    """Each pixel takes the commonest label in the square around it; a tie keeps its own."""
    if radius >= _WIDE:
        return commonest(labels, k, radius)
    smoothed = labels.copy()

    def vote(rows: slice) -> None:
        top = max(rows.start - radius, 0)
        band, inner = labels[top : rows.stop + radius], slice(rows.start - top, rows.stop - top)
        # Bits from high to low: the votes, whether the pixel has this label now, and the label.
        # So one maximum picks the winner and breaks ties.
        best = np.zeros(band[inner].shape, np.uint16)
        for index in range(k):
            if (has_label := band == index).any():
                mask = Image.fromarray(has_label.view(np.uint8) * np.uint8(255))
                votes = np.asarray(mask.filter(ImageFilter.BoxBlur(radius)))[inner].astype(
                    np.uint16
                )
                np.maximum(
                    best,
                    votes << 8 | (has_label[inner].view(np.uint8) << 7 | np.uint8(index)),
                    out=best,
                )
        np.copyto(smoothed[rows], (best & 127).view(np.int16), where=band[inner] >= 0)

    map_spans(vote, len(labels), max(128, 6 * radius))
    return smoothed


def absorb_specks(labels: Array, smallest: float) -> Array:
    """Pieces under `smallest` pixels join a neighbour, in up to eight passes."""
    pieces = _without_specks(limited_pieces(labels), smallest)
    return pieces.painted(pieces.labels)


def _without_specks(pieces: Pieces, smallest: float) -> Pieces:
    for _ in range(_PASSES):
        joined = _join_larger(pieces, lambda a, b, sizes=pieces.sizes: sizes[a] < smallest)  # type: ignore[misc]
        if joined is pieces:
            break
        pieces = joined
    return pieces


def _join_larger(pieces: Pieces, may_join: Callable[[Array, Array], Array]) -> Pieces:
    """Each piece joins the allowed, larger neighbour with which it shares most border."""
    a, b, lengths = pieces.contacts
    rank = np.argsort(np.argsort(pieces.sizes, kind="stable")).astype(np.int32)
    a_is_smaller = rank[a] < rank[b]
    small, large = np.where(a_is_smaller, a, b), np.where(a_is_smaller, b, a)
    allowed = (pieces.labels[small] >= 0) & (pieces.labels[large] >= 0) & may_join(small, large)
    if not allowed.any():
        return pieces
    small, large, (border,) = sum_by_pair(small[allowed], large[allowed], lengths[None, allowed])
    longest = np.zeros(len(rank))
    np.maximum.at(longest, small, border)
    chosen = border == longest[small]
    target = np.arange(len(rank))
    target[small[chosen]] = large[chosen]
    # Follow each chain of joins to its end.
    while not np.array_equal(further := target[target], target):
        target = further
    return pieces.relabeled(pieces.labels[target])
