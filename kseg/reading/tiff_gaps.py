"""The ways in which a TIFF marks pixels that have no data. Each gives H x W, true where it has."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kseg.support.arrays import Array

_LERC = 34887
_HUGE = 1e38  # The extremes of float32 are often written with too few digits to match exactly.


def by_value(values: Array, no_data: float | None, color_bands: int) -> Array | None:
    """From NaN and the no-data value. The first `color_bands` have a gap only all together."""
    is_float = values.dtype.kind == "f"
    has_data: Any = np.isfinite(values).all(axis=2) if is_float else None
    if no_data is None:
        return has_data
    with np.errstate(over="ignore"):
        is_value = (
            np.abs(values) < _HUGE if is_float and abs(no_data) > _HUGE else values != no_data
        )
    # A true colour may well have one channel at 0 or at the top.
    if color_bands and (no_data == 0 or values.dtype.kind == "u"):
        is_value[..., :color_bands] = is_value[..., :color_bands].any(axis=2, keepdims=True)
    return np.asarray(is_value.all(axis=2) & (True if has_data is None else has_data))


def by_segment(
    tiff: Any, pages: Sequence[Any], values: Array, has_no_data_value: bool
) -> Array | None:
    """From tiles that were never written, and LERC's own masks. Both decode as zeros.

    Where LERC has a mask for each band, tifffile shuffles the tile, so this mends `values` too.
    """
    first = pages[0].keyframe
    is_lerc = first.compression == _LERC
    is_sparse = has_no_data_value and not all(all(page.databytecounts) for page in pages)
    if not (is_lerc or is_sparse):
        return None
    from imagecodecs import lerc_decode

    height, width = first.imagelength, first.imagewidth
    down, across = (first.tilelength, first.tilewidth) if first.is_tiled else (0, width)
    down = down or first.rowsperstrip
    columns, rows = math.ceil(width / across), math.ceil(height / down)
    has_data = np.ones((height, width), bool)
    for page in pages:
        for data, index in tiff.filehandle.read_segments(page.dataoffsets, page.databytecounts):
            row, column = divmod(index % (rows * columns), columns)
            box = np.s_[row * down : (row + 1) * down, column * across : (column + 1) * across]
            inside = np.s_[..., : len(has_data[box]), : has_data[box].shape[1]]
            if not data:
                has_data[box] &= not has_no_data_value
            elif is_lerc:
                tile, valid = lerc_decode(data, masks=True)
                if valid is not None and valid.ndim == 3:
                    values[box] = np.moveaxis(tile[inside], 0, 2)
                    has_data[box] &= valid[inside].all(axis=0)
                elif valid is not None:
                    has_data[box] &= valid[inside]
    return has_data
