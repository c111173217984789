"""Pieces: the connected components of a label map, and which of them touch."""

from typing import NamedTuple

import numpy as np

from kseg.picture.table import rows_per_span
from kseg.support.arrays import Array, map_spans, spans


class Pieces(NamedTuple):
    """A label map as runs along its rows, grouped into pieces that connect up, down or sideways."""

    shape: tuple[int, ...]
    run_starts: Array
    run_lengths: Array
    piece_of_run: Array
    labels: Array  # of each piece
    sizes: Array  # of each piece, in pixels
    contacts: tuple[Array, Array, Array]  # pieces a and b, and a length of border; pairs repeat
    contact_starts: tuple[Array, Array]  # first pixels: of horizontal borders, of vertical ones

    def painted(self, values: Array) -> Array:
        """H x W: each pixel with its piece's entry in `values`."""
        return values[self.piece_of_run].repeat(self.run_lengths).reshape(self.shape)

    def relabeled(self, labels: Array) -> "Pieces":
        """With a new label for each piece. Neighbours whose labels now agree become one piece."""
        (a, b, lengths), (below, beside) = self.contacts, self.contact_starts
        apart = labels[a] != labels[b]
        new = components(a[~apart], b[~apart], len(labels))
        merged_labels = np.empty(new.max() + 1, labels.dtype)
        merged_labels[new] = labels
        return self._replace(
            piece_of_run=new[self.piece_of_run],
            labels=merged_labels,
            sizes=np.bincount(new, self.sizes).astype(np.int64),
            contacts=(new[a[apart]], new[b[apart]], lengths[apart]),
            contact_starts=(below[apart[: len(below)]], beside[apart[len(below) :]]),
        )

    @property
    def numbers(self) -> Array:
        """The pieces numbered from 0, except that those labelled -1 are -1."""
        is_kept = self.labels >= 0
        return np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, -1)

    def numbered(self) -> Array:
        """H x W: each pixel's entry in `numbers`."""
        return self.painted(self.numbers)

    def along_contacts(self, maps: Array) -> Array:
        """For n x H x W maps, n x contacts: the mean of a border's two sides, summed along it."""
        flat, width = maps.reshape(len(maps), -1), self.shape[1]
        above, left = self.contact_starts
        lengths = self.contacts[2][: len(above)]
        firsts = np.cumsum(lengths) - lengths
        each = (above - firsts).repeat(lengths) + np.arange(lengths.sum())
        below = flat[:, each] + flat[:, each + width]
        if len(each):
            below = np.add.reduceat(below, firsts, axis=1)
        return np.hstack([below, flat[:, left] + flat[:, left + 1]]) / 2

    def mean_colors(self, pixels: Array) -> Array:
        """3 x pieces: each piece's mean of the H x W x 3 pixels."""
        width, sums = self.shape[1], []
        for rows in spans(len(pixels), rows_per_span(pixels)):
            first, last = np.searchsorted(
                self.run_starts, np.array([rows.start, rows.stop], np.int32) * width
            )
            starts = self.run_starts[first:last] - rows.start * width
            sums.append(np.add.reduceat(pixels[rows].reshape(-1, 3), starts, dtype=np.uint32))
        totals = [np.bincount(self.piece_of_run, channel) for channel in np.concatenate(sums).T]
        return np.array(totals) / self.sizes


def label_sums(pixels: Array, labels: Array, count: int) -> Array:
    """5 x count: each label's pixels, and their summed red, green, blue and squares."""

    def add_up(rows: slice) -> Array:
        flat = labels[rows].reshape(-1)
        begins = np.ones(len(flat), bool)
        np.not_equal(flat[1:], flat[:-1], out=begins[1:])
        begins[:: 1 << 14] = True  # so that no run's squares pass 32 bits
        starts = np.flatnonzero(begins)
        terms = np.empty((4, len(flat)), np.uint32)
        terms[:3] = pixels[rows].reshape(-1, 3).T
        np.einsum("cm,cm->m", terms[:3], terms[:3], out=terms[3])
        runs = np.diff(starts, append=len(flat)), *np.add.reduceat(terms, starts, 1, np.uint32)
        owners = flat[starts].astype(np.intp) + 1
        return np.array([np.bincount(owners, row, count + 1)[1:] for row in runs])

    return sum(map_spans(add_up, len(labels), rows_per_span(labels)), np.zeros((5, count)))


def components(a: Array, b: Array, count: int) -> Array:
    """A group number for each of `count` nodes, where each a[i] is joined to b[i]."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(a), bool), (a, b)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def find_pieces(labels: Array) -> Pieces:
    """The 4-connected components of an H x W label map, including those labelled -1.

    Working on runs makes this one pass over the pixels, whatever the number of labels.
    """
    width = labels.shape[1]
    begins = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins).astype(np.int32)
    run_labels = labels.reshape(-1)[starts]
    # Two runs in neighbouring rows first meet where one of them begins.
    meetings = np.flatnonzero(begins[:-1] | begins[1:]).astype(np.int32)
    above = np.cumsum(begins.reshape(-1)[meetings], dtype=np.int32) - 1
    below = np.cumsum(begins.reshape(-1)[meetings + width], dtype=np.int32) + np.int32(
        begins[0].sum() - 1
    )
    same = run_labels[above] == run_labels[below]
    piece = components(above[same], below[same], len(starts))
    lengths = np.diff(starts, append=np.int32(labels.size))
    piece_labels = np.empty(piece.max() + 1, labels.dtype)
    piece_labels[piece] = run_labels
    beside = np.flatnonzero(starts % width)
    overlaps = np.diff(meetings, append=np.int32(labels.size - width))[~same]
    contacts = (
        np.concatenate([piece[above[~same]], piece[beside - 1]]),
        np.concatenate([piece[below[~same]], piece[beside]]),
        np.concatenate([overlaps, np.ones(len(beside), np.int32)]),
    )
    sizes = np.bincount(piece, lengths).astype(np.int64)
    places = meetings[~same], starts[beside] - 1
    return Pieces(labels.shape, starts, lengths, piece, piece_labels, sizes, contacts, places)


def sum_by_pair(a: Array, b: Array, values: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs (a, b), and for each of the rows of `values` its sum over each pair."""
    pairs, which = np.unique(a.astype(np.int64) << 32 | b, return_inverse=True)
    return (
        pairs >> 32,
        pairs & 0xFFFFFFFF,
        np.array([np.bincount(which, row, len(pairs)) for row in values]),
    )
