"""The commonest label in a wide square around each pixel, at a cost that ignores its width.

Every pixel's vote is counted into a cell. The squares are summed at the cells' corners, and the
votes are interpolated for each pixel of a cell whose corners disagree.
"""

import numpy as np

from kseg.support.arrays import Array, map_spans

_FEW_LABELS = 10
_BAND = 1 << 19  # pixels


def _counts(labels: Array, k: int, side: int) -> Array:
    """k x rows x columns of cells. Those at the far edges are filled out with their last pixels."""
    rows, columns = (-(-length // side) for length in labels.shape)
    counts = np.empty((k, rows, columns), np.min_scalar_type(side**2))
    starts = np.arange(columns * side) // side * (k + 1) + 1

    def count(part: slice) -> None:
        band = labels[part.start * side : part.stop * side].astype(np.int8)
        band = np.pad(band, [(0, -length % side) for length in band.shape], "edge")
        band = band.reshape(-1, side, columns * side)
        if k > _FEW_LABELS:
            for row, own in enumerate(band, part.start):
                found = np.bincount((own + starts).ravel(), minlength=columns * (k + 1))
                counts[:, row] = found.reshape(columns, -1).T[1:]
            return
        for label in range(k):
            down = (band == label).view(np.uint8).sum(axis=1, dtype=counts.dtype)
            counts[label, part] = sum(down[:, shift::side] for shift in range(side))

    map_spans(count, rows, max(1, _BAND // (columns * side**2)))
    return counts


def commonest(labels: Array, k: int, radius: int) -> Array:
    """-1 has no vote, and never changes."""
    width = 2 * radius + 1
    choices = (6, 8) if radius > 22 else (4, 6)
    across = min(choices, key=lambda cells: abs(round(width / cells) * cells - width))
    side = round(width / across)
    counts, smoothed = _counts(labels, k, side), np.empty_like(labels)
    rows, columns = counts.shape[1:]
    beside = np.arange(-across // 2, columns + across // 2).clip(0, columns - 1)
    steps = (np.arange(side, dtype=np.float32) + 0.5) / side
    blend = np.kron(*[np.array([1 - steps, steps])] * 2)  # 4 corners x pixels of a cell
    names = np.arange(k, dtype=np.uint32)[:, None, None]

    def vote(part: slice) -> None:
        near = np.arange(part.start - across // 2, part.stop + across // 2).clip(0, rows - 1)
        cells = (
            counts[:, near].take(beside, axis=2).astype(np.min_scalar_type((side * across) ** 2))
        )
        height = part.stop - part.start
        down: Array = sum(cells[:, n : n + height + 1] for n in range(across))  # type: ignore[assignment]
        votes: Array = sum(down[..., n : n + columns + 1] for n in range(across))  # type: ignore[assignment]
        won = ((votes.astype(np.uint32) << 7 | names).max(axis=0) & 127).astype(np.int8)
        first = won[:-1, :-1]
        y, x = np.nonzero(
            (first != won[1:, :-1]) | (first != won[:-1, 1:]) | (first != won[1:, 1:])
        )
        corners = (y * (columns + 1) + x)[:, None] + [0, 1, columns + 1, columns + 2]
        rivals = won.take(corners)
        tallies = votes.take(rivals.T[..., None].astype(np.intp) * won.size + corners).astype("f4")
        best, most = rivals[:, :1].repeat(side**2, axis=1), tallies[0] @ blend
        for rival, tally in zip(rivals.T[1:], tallies[1:], strict=True):
            own = tally @ blend
            best += (rival[:, None] - best) * (own > most)
            np.maximum(most, own, out=most)
        band = first.repeat(side, axis=1).repeat(side, axis=0)
        band.reshape(height, side, columns, side)[y, :, x] = best.reshape(-1, side, side)
        pixels = slice(part.start * side, part.stop * side)
        own = labels[pixels]
        np.bitwise_or(band[: len(own), : own.shape[1]], own >> 15, out=smoothed[pixels])

    map_spans(vote, rows, max(across, _BAND // (columns * side**2)))
    return smoothed
