"""The colour table: count each distinct colour once, and paint pixels through a lookup."""

import threading
from collections import deque
from collections.abc import Iterable

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.points import Points
from kseg.color.spaces import to_working
from kseg.support.arrays import Array, map_spans, share_out, spans
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property

PackedTable = tuple[Array, ...]

LEFT_OUT = -1
_ALL_COLORS = 1 << 24
_SPAN = 1 << 17
# Below this many pixels, sorting them beats clearing and scanning a count for every colour.
_SORTED_BELOW = 6_000_000


class ColorTable:
    """Distinct colours as rising uint32 codes (red in the low byte), with their pixel counts."""

    def __init__(self, codes: Array, counts: Array, pure: "ColorTable | None" = None) -> None:
        self.codes = codes
        self.counts = counts
        self.pure = pure  # a sample without the blends along edges, for choosing k
        self._latest_cloud: tuple[tuple[str, float], Cloud] | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def nbytes(self) -> int:
        """For caches, with its cloud in RGB. A cloud in another space adds two thirds."""
        return 17 * len(self) + min(200 * len(self), 500_000)

    @cached_property
    def rgb(self) -> Array:
        """3 x n uint8."""
        rgb = np.empty((3, len(self)), np.uint8)
        for channel, row in enumerate(rgb):
            np.right_shift(self.codes, 8 * channel, out=row, casting="unsafe")
        return rgb

    def subset(self, keep: Array) -> "ColorTable":
        """The entries that `keep` selects."""
        return ColorTable(self.codes[keep], self.counts[keep])

    def cloud(self, space: str = "rgb", lightness: float = 1) -> Cloud:
        """The colours as weighted points in a working space."""
        key, latest = (space, 1 if space == "rgb" else lightness), self._latest_cloud
        if latest is None or latest[0] != key:
            values = self.rgb if space == "rgb" else np.empty(self.rgb.shape, np.float32)

            def convert(part: slice) -> None:
                values[:, part] = to_working(self.rgb[:, part], space, lightness)

            if space != "rgb":
                map_spans(convert, len(self), 1 << 13)
            pure = self.pure.cloud(space, lightness) if self.pure else None
            cloud = Cloud(Points(values, self.counts, values), self.rgb, pure)
            latest = self._latest_cloud = key, cloud
        return latest[1]

    def paint(self, pixels: Array, values: Array) -> Array:
        """Each pixel's entry in `values` (0 to 126, or LEFT_OUT) as H x W int16.

        A colour that is not in the table is LEFT_OUT.
        """
        # Shifted by one, so that untouched pages of zeros cost nothing and mean "left out".
        lookup = np.zeros(_ALL_COLORS, np.int8)
        for part in spans(len(self), _SPAN):
            lookup[self.codes[part].astype(np.intp)] = values[part] + 1
        painted = np.empty(pixels.shape[:2], np.int16)

        def paint_rows(rows: slice) -> None:
            shifted = lookup.take(color_codes(pixels[rows], np.intp), mode="wrap")
            np.subtract(shifted, 1, out=painted[rows].reshape(-1))

        map_spans(paint_rows, len(pixels), rows_per_span(pixels))
        return painted


def rows_per_span(pixels: Array, size: int = _SPAN) -> int:
    """How many of the picture's rows hold about `size` pixels."""
    return max(1, size // int(pixels.shape[1]))


def color_codes(pixels: Array, dtype: type) -> Array:
    """Pixels as a flat array of 24-bit codes, with red in the low byte."""
    packed = np.ascontiguousarray(pixels).reshape(-1)
    codes: Array = np.empty(len(packed) // 3, dtype)
    # Read four bytes at every third byte, then mask off the next pixel's red.
    codes[:-1] = np.ndarray(len(codes) - 1, "<u4", packed, strides=(3,))
    codes[-1] = int.from_bytes(packed[-3:].tobytes(), "little")
    codes &= _ALL_COLORS - 1
    return codes


def count_colors(pixels: Array, visible: Array | None = None) -> ColorTable:
    """The table of H x W x 3 uint8 pixels, or of those where `visible` is true."""

    def codes_in(rows: slice, dtype: type) -> Array:
        codes = color_codes(pixels[rows], dtype)
        return codes if visible is None else codes[visible[rows].reshape(-1)]

    if pixels.size < 3 * _SORTED_BELOW:
        return _count_by_sorting(codes_in(slice(None), np.uint32))
    counts, adding = np.zeros(_ALL_COLORS, np.uint32), threading.Lock()
    queue, step = deque(spans(len(pixels), rows_per_span(pixels, 4 * _SPAN))), rows_per_span(pixels)

    def add_directly(band: slice) -> None:
        for top in range(band.start, band.stop, step):
            codes = codes_in(slice(top, min(top + step, band.stop)), np.intp)
            with adding:
                np.add.at(counts, codes, np.uint32(1))

    # Adding holds the interpreter's lock and sorting does not, so the other cores sort.
    def sort_then_add(band: slice) -> None:
        band_table = _count_by_sorting(codes_in(band, np.uint32))
        codes = band_table.codes.astype(np.intp)
        with adding:
            np.add.at(counts, codes, band_table.counts)

    share_out(queue, add_directly, sort_then_add)
    return _occupied(counts)


def _count_by_sorting(codes: Array) -> ColorTable:
    if not len(codes):
        return ColorTable(codes, codes)
    if len(codes) < 8 * _SPAN:
        codes.sort()
    else:  # Once the lower half comes first, two cores can sort a half each.
        codes.partition(half := -(-len(codes) // 2))
        map_spans(lambda part: codes[part].sort(), len(codes), half, are_long=True)

    def run_ends(part: slice) -> tuple[Array, Array]:
        is_last = np.ones(part.stop - part.start, bool)
        following = codes[part.start + 1 : part.stop + 1]
        np.not_equal(codes[part][: len(following)], following, out=is_last[: len(following)])
        ends = np.flatnonzero(is_last)
        return codes[part].take(ends), ends.astype(np.uint32) + np.uint32(part.start + 1)

    distinct, ends = _joined(map_spans(run_ends, len(codes), 2 * _SPAN))
    return ColorTable(distinct, np.diff(ends, prepend=np.uint32(0)))


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    codes, numbers = zip(*parts, strict=True)
    return np.concatenate(codes), np.concatenate(numbers)


def pack(table: ColorTable) -> PackedTable:
    """The table in about a quarter of the bytes: most gaps between codes and counts fit in one."""
    numbers = np.concatenate([np.diff(table.codes, prepend=np.uint32(0)), table.counts])
    pure = pack(table.pure) if table.pure else ()
    return np.minimum(numbers, 255).astype(np.uint8), numbers[numbers >= 255], *pure


def unpack(packed: PackedTable) -> ColorTable:
    """The reverse of `pack`."""
    small, large, *pure = packed
    numbers = small.astype(np.uint32)
    numbers[small == 255] = large
    gaps, counts = numbers.reshape(2, -1)
    return ColorTable(gaps.cumsum(dtype=np.uint32), counts, unpack(tuple(pure)) if pure else None)


def pool(tables: Iterable[ColorTable]) -> ColorTable:
    """One table for all the pixels of many, holding only one of them at a time."""
    counts, pure = np.zeros((2, _ALL_COLORS), np.int64)  # Untouched pages cost nothing.
    has_pure = False
    for table in tables:
        np.add.at(counts, table.codes.astype(np.intp), table.counts.astype(np.int64))
        if sample := table.pure:
            has_pure = True
            # Scale each sample up, so that a picture weighs as much as its pixels.
            weight = int(max(1, table.counts.sum() // sample.counts.sum()))
            np.add.at(pure, sample.codes.astype(np.intp), sample.counts.astype(np.int64) * weight)
    if not len(pooled := _occupied(counts)):
        raise no_pictures()
    pooled.pure = _occupied(pure) if has_pure else None
    return pooled


def no_pictures() -> PictureError:
    """The error for a set of pictures with no pixel that counts."""
    return PictureError("None of the pictures has a pixel to measure.")


def _occupied(counts: Array) -> ColorTable:
    def scan(part: slice) -> tuple[Array, Array]:
        occupied = np.flatnonzero(counts[part] != 0)
        return occupied.astype(np.uint32) + np.uint32(part.start), counts[part].take(occupied)

    return ColorTable(*_joined(map_spans(scan, len(counts), 1 << 19)))
