"""Working on a small copy, and bringing its labels back with the picture's own edges."""

import numpy as np

from kseg.picture.picture import resample
from kseg.picture.table import rows_per_span
from kseg.support.arrays import Array, map_spans

# In squared levels. A smaller difference is noise, and must not fray an edge.
_MARGIN = 150


def enlarged(labels: Array, small: Array, pixels: Array) -> Array:
    """The labels of `small` at the size of `pixels`.

    The size at most doubles in a step. After each, a pixel at a border goes to the side whose
    colour it has, so the work grows with the length of the borders.
    """
    (height, width), guide = pixels.shape[:2], small.astype(np.int16)
    factor = max(height / len(labels), width / labels.shape[1])
    steps = int(np.ceil(np.log2(factor)))
    for step in range(steps - 1, -1, -1):
        shrinking = factor ** (step / steps)
        size = max(1, round(height / shrinking)), max(1, round(width / shrinking))
        labels = _doubled(labels, size, guide, pixels)
    return labels


def _doubled(labels: Array, size: tuple[int, int], guide: Array, pixels: Array) -> Array:
    def places(axis: int, array: Array, shift: float = 0) -> Array:
        at = (np.arange(size[axis]) + 0.5) * array.shape[axis] / size[axis] + shift
        return at.astype(np.intp).clip(0, array.shape[axis] - 1)

    larger = resample(labels, *size)
    settled, width = larger.copy(), size[1]
    old, new, colors = larger.reshape(-1), settled.reshape(-1), guide.reshape(-1, 3)
    pixel_rows, pixel_columns = places(0, pixels), places(1, pixels)
    # Where in the guide each side's colour is taken: a little way back from the border.
    guide_rows, guide_columns = ({s: places(a, guide, 0.8 * s) for s in (-1, 0, 1)} for a in (0, 1))

    def snap(rows: slice) -> None:
        start, stop = rows.start * width, rows.stop * width
        for down, across in ((0, 1), (1, 0)):
            # Spans overlap by a row in what they read, but each writes only its own pixels.
            offset = down * width + across
            low, high = max(start - offset, 0), min(stop, len(old) - offset)
            first = np.flatnonzero(old[low:high] != old[low + offset : high + offset]) + low
            y, x = np.divmod(first, width)
            if across:
                first, y, x = (part[x < width - 1] for part in (first, y, x))
            before, after = (
                colors.take(guide_rows[dy][row] * guide.shape[1] + guide_columns[dx][column], 0)
                for dy, dx, row, column in (
                    (-down, -across, y, x),
                    (down, across, y + down, x + across),
                )
            )
            gap, middle = (after - before).astype(np.float32), before + after
            for side in (0, 1):
                own = pixels[pixel_rows[y + side * down], pixel_columns[x + side * across]]
                # How much nearer the pixel's colour is to `after` than to `before`.
                lean = np.einsum("nc,nc->n", gap, (2 * own.astype(np.int16) - middle).astype("f4"))
                moved = first[lean < -_MARGIN] + offset if side else first[lean > _MARGIN]
                moved = moved[(moved >= start) & (moved < stop)]
                new[moved] = old[moved - offset if side else moved + offset]

    map_spans(snap, size[0], rows_per_span(larger, 1 << 19), are_long=True)
    return settled
