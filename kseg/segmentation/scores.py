"""Scores: colour error in sRGB levels, and agreement with people's segmentations."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.features.superpixels import SuperpixelTable
from kseg.picture.table import ColorTable, rows_per_span
from kseg.shapes.pieces import label_sums
from kseg.support.arrays import Array, map_spans, run_starts, spans
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property

_DENSE = 1 << 20  # With fewer possible pairs of segments, counting is quicker than sorting.


class Tally(NamedTuple):
    """For each cluster, its pixels and their summed squared error."""

    counts: Array
    errors: Array

    @property
    def rmse(self) -> float:
        """Over all the pixels and three channels, in levels."""
        return math.sqrt(self.errors.sum() / (3 * max(1, self.counts.sum())))


def psnr(rmse: float) -> float:
    """In decibels, from an error in levels."""
    return 20 * math.log10(255 / rmse) if rmse else math.inf


def _sums(rgb: Array, weights: Array, labels: Array, centers: Array) -> Array:
    # Neighbours in a table mostly share a label, so they are summed run by run.
    starts = run_starts(labels[1:] != labels[:-1])
    owners, weights = labels.take(starts).astype(np.intp), weights.astype(float)
    offsets = centers.T.take(owners, axis=1).repeat(np.diff(starts, append=len(labels)), axis=1)
    offsets -= rgb
    errors = np.einsum("cm,cm->m", offsets, offsets) * weights
    runs = (np.add.reduceat(column, starts) for column in (weights, errors))
    return np.array([np.bincount(owners, column, len(centers)) for column in runs])


def _total(parts: list[Array]) -> Tally:
    counts, errors = np.sum(parts, axis=0)
    return Tally(counts.astype(np.int64), errors)


def tally_colors(
    table: ColorTable | SuperpixelTable, labels: Array, centers: Array, ignored: Sequence[int] = ()
) -> Tally:
    """The tally from the label of each entry in a table: as exact as by pixel, and quicker."""

    def add_up(part: slice) -> Array:
        return _sums(table.rgb[:, part], table.counts[part], labels[part], centers)

    tally = _total(map_spans(add_up, len(table), 1 << 14))
    if isinstance(table, SuperpixelTable):
        tally.errors[:] += np.bincount(labels, table.scatter, len(centers))
    tally.counts[list(ignored)] = tally.errors[list(ignored)] = 0
    return tally


def tally_pixels(pixels: Array, labels: Array, centers: Array) -> Tally:
    """The tally from H x W x 3 pixels and their H x W labels."""
    return tally_sums(label_sums(pixels, labels, len(centers)), centers)


def tally_sums(sums: Array, centers: Array) -> Tally:
    """The tally from `label_sums`."""
    crossed = np.einsum("kc,ck->k", centers, sums[0] * centers.T - 2 * sums[1:4])
    return Tally(sums[0].astype(np.int64), np.maximum(sums[4] + crossed, 0))


class Agreement(NamedTuple):
    """How well a segmentation matches people's."""

    pri: float  # probabilistic Rand index, higher is better
    vi: float  # variation of information in bits, lower is better
    covering: float  # of the ground truth by the segmentation, higher is better


def agreement(labels: Array, truths: Sequence[Array] | Array) -> Agreement:
    """Score H x W labels against each person's H x W segments, and give the means.

    `pri` and `covering` run from 0 to 1, and `vi` is in bits. Pixels labelled -1 are not scored.

    >>> kseg.agreement(np.array([[0, 0, 1, 1]]), [np.array([[5, 5, 7, 7]])])
    Agreement(pri=1.0, vi=0.0, covering=1.0)
    """
    return People(truths).agreement(labels)


class People:
    """Their segmentations of one picture, ready to score many label maps."""

    def __init__(self, truths: Sequence[Array] | Array) -> None:
        self._maps = [truths] if isinstance(truths, np.ndarray) and truths.ndim == 2 else truths

    @cached_property
    def _overlay(self) -> tuple[Array, list[Array] | None]:
        """The parts that no person divides, and each one's segment for each person."""
        if len(self._maps) == 1:
            return self._maps[0], None
        import pandas as pd

        parts, segments = np.zeros(self._maps[0].size, np.int64), list[Array]()
        for truth in self._maps:
            width = int(truth.max()) + 2
            parts, pairs = pd.factorize(
                parts * width + (np.maximum(truth.ravel().astype(np.int64), -1) + 1)
            )
            segments = [*(each[pairs // width] for each in segments), pairs % width - 1]
        return parts.reshape(self._maps[0].shape), segments

    def agreement(self, labels: Array) -> Agreement:
        """As `agreement` gives it."""
        for truth in self._maps:
            check_truth_size(truth, labels.shape[::-1])
        parts, segments = self._overlay
        ours, theirs, counts = _overlaps(labels, parts)
        each = [theirs] if segments is None else [segment[theirs] for segment in segments]
        return Agreement(
            *np.mean([_agreement(ours, true, counts) for true in each], axis=0).tolist()
        )


def check_truth_size(truth: Array, size: Sequence[int]) -> None:
    """Raise a PictureError unless the map has this width and height."""
    if truth.shape[::-1] != tuple(size):
        raise PictureError(
            f"The ground truth is the wrong size: {truth.shape[1]} x {truth.shape[0]} pixels, "
            f"but the picture is {size[0]} x {size[1]}."
        )


def _overlaps(labels: Array, parts: Array) -> tuple[Array, Array, Array]:
    """Pairs of a label and a part that are not -1, with their pixels. A pair may come again."""
    width, found = int(parts.max()) + 2, []
    is_dense = (int(labels.max()) + 2) * width < _DENSE
    for rows in spans(len(labels), rows_per_span(labels, 1 << 20)):
        pairs = labels[rows].astype(np.int64) * width
        pairs += parts[rows].astype(np.int64, copy=False) + (width + 1)
        pairs[(labels[rows] < 0) | (parts[rows] < 0)] = 0
        if is_dense:
            counts = np.bincount(pairs.ravel())
            found.append((np.flatnonzero(counts), counts[counts > 0]))
        else:
            found.append(np.unique(pairs, return_counts=True))
    pairs, counts = map(np.concatenate, zip(*found, strict=True))
    ours, theirs = np.divmod(pairs, width)
    is_scored = pairs > 0
    return ours[is_scored] - 1, theirs[is_scored] - 1, counts[is_scored]


def _agreement(ours: Array, theirs: Array, counts: Array) -> Agreement:
    """All three scores, from the sparse contingency table of segments against true segments."""
    if not (is_scored := theirs >= 0).any():
        raise PictureError("The ground truth covers none of the included pixels.")
    width = int(theirs.max()) + 1
    pairs, which = np.unique((ours * width + theirs)[is_scored], return_inverse=True)
    shared = np.bincount(which, counts[is_scored])
    segment, true_segment = (
        np.unique(side, return_inverse=True)[1] for side in np.divmod(pairs, width)
    )
    sizes, true_sizes = np.bincount(segment, shared), np.bincount(true_segment, shared)
    total = shared.sum()
    disagreeing = sizes @ sizes + true_sizes @ true_sizes - 2 * shared @ shared
    best_overlap = np.zeros(len(true_sizes))
    np.maximum.at(
        best_overlap, true_segment, shared / (sizes[segment] + true_sizes[true_segment] - shared)
    )
    return Agreement(
        pri=1 - disagreeing / max(total * (total - 1), 1),
        vi=shared @ np.log2(sizes[segment] * true_sizes[true_segment] / shared**2) / total,
        covering=true_sizes @ best_overlap / total,
    )
