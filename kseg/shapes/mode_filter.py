"""The commonest label in a wide square around each pixel, at a cost that ignores its width.

Every pixel's vote is counted into a cell. The squares are summed at the cells' corners, and the
votes are interpolated for each pixel of a cell whose corners disagree.
"""

import numpy as np

from kseg.support.arrays import Array, map_spans

_FEW_LABELS = 10  # up to this many, a pass for each label is faster than a histogram
_BAND = 1 << 19  # pixels


def _counts(labels: Array, k: int, side: int) -> Array:
    """Each label's pixels in each cell: k x rows x columns. Edge pixels pad the last cells."""
    rows, columns = (-(-length // side) for length in labels.shape)
    counts = np.empty((k, rows, columns), np.min_scalar_type(side**2))
    starts = np.arange(columns * side) // side * (k + 1) + 1

    def count(part: slice) -> None:
        band = labels[part.start * side : part.stop * side].astype(np.int8)
        band = np.pad(band, [(0, -length % side) for length in band.shape], "edge")
        band = band.reshape(-1, side, columns * side)
        if k > _FEW_LABELS:
            for row, cell_row in enumerate(band, part.start):
                histogram = np.bincount((cell_row + starts).ravel(), minlength=columns * (k + 1))
                counts[:, row] = histogram.reshape(columns, -1).T[1:]
            return
        for label in range(k):
            down = (band == label).view(np.uint8).sum(axis=1, dtype=counts.dtype)
            counts[label, part] = sum(down[:, shift::side] for shift in range(side))

    map_spans(count, rows, max(1, _BAND // (columns * side**2)))
    return counts


def commonest(labels: Array, k: int, radius: int) -> Array:
    """The mode of H x W int16 labels within `radius` pixels. -1 has no vote, and never changes."""
    width = 2 * radius + 1
    # The square is an even number of cells across: whichever comes nearest to its width.
    choices = (6, 8) if radius > 22 else (4, 6)
    across = min(choices, key=lambda cells: abs(round(width / cells) * cells - width))
    side = round(width / across)
    counts, smoothed = _counts(labels, k, side), np.empty_like(labels)
    rows, columns = counts.shape[1:]
    beside = np.arange(-across // 2, columns + across // 2).clip(0, columns - 1)
    steps = (np.arange(side, dtype=np.float32) + 0.5) / side
    blend = np.kron(*[np.array([1 - steps, steps])] * 2)  # 4 corners x pixels of a cell
    label_bits = np.arange(k, dtype=np.uint32)[:, None, None]

    def vote(part: slice) -> None:
        near = np.arange(part.start - across // 2, part.stop + across // 2).clip(0, rows - 1)
        cells = (
            counts[:, near].take(beside, axis=2).astype(np.min_scalar_type((side * across) ** 2))
        )
        height = part.stop - part.start
        down: Array = sum(cells[:, n : n + height + 1] for n in range(across))  # type: ignore[assignment]
        votes: Array = sum(down[..., n : n + columns + 1] for n in range(across))  # type: ignore[assignment]
        # The votes go in the high bits and the label in the low, so one maximum finds both.
        winners = ((votes.astype(np.uint32) << 7 | label_bits).max(axis=0) & 127).astype(np.int8)
        first = winners[:-1, :-1]
        y, x = np.nonzero(
            (first != winners[1:, :-1]) | (first != winners[:-1, 1:]) | (first != winners[1:, 1:])
        )
        corners = (y * (columns + 1) + x)[:, None] + [0, 1, columns + 1, columns + 2]
        rivals = winners.take(corners)
        tallies = votes.take(rivals.T[..., None].astype(np.intp) * winners.size + corners).astype(
            "f4"
        )
        best, most = rivals[:, :1].repeat(side**2, axis=1), tallies[0] @ blend
        for rival, tally in zip(rivals.T[1:], tallies[1:], strict=True):
            interpolated = tally @ blend
            best += (rival[:, None] - best) * (interpolated > most)
            np.maximum(most, interpolated, out=most)
        band = first.repeat(side, axis=1).repeat(side, axis=0)
        band.reshape(height, side, columns, side)[y, :, x] = best.reshape(-1, side, side)
        pixels = slice(part.start * side, part.stop * side)
        original = labels[pixels]
        # Shifted, an int16 -1 stays -1 and any other label is 0, so left-out pixels stay out.
        np.bitwise_or(
            band[: len(original), : original.shape[1]], original >> 15, out=smoothed[pixels]
        )

    map_spans(vote, rows, max(across, _BAND // (columns * side**2)))
    return smoothed
