"""A picture in memory, and turning arrays of any depth into one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kseg.picture.table import ColorTable, count_colors, rows_per_span
from kseg.support.arrays import Array, spans
from kseg.support.errors import PictureError

MAX_PIXELS = 150_000_000
MAX_SIDE = 65_535
_DEPTHS = {255: "8-bit", 4095: "12-bit", 65535: "16-bit"}


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Array  # H x W x 3 uint8, sRGB, upright
    visible: Array | None = None  # H x W, false where transparent; None if no pixel is
    notes: tuple[str, ...] = ()  # the choices made in reading it
    reduced_from: tuple[int, int] | None = None  # for a reduced copy, the original's size

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the whole picture, also when this is a reduced copy."""
        return self.reduced_from or (self.pixels.shape[1], self.pixels.shape[0])

    @property
    def nbytes(self) -> int:
        return int(self.pixels.nbytes + (0 if self.visible is None else self.visible.nbytes))

    @cached_property
    def table(self) -> ColorTable:
        return count_colors(self.pixels, self.visible)

    def color_at(self, x: float, y: float) -> tuple[int, ...]:
        """At fractions, below 1, of the width and height."""
        height, width = self.pixels.shape[:2]
        return tuple(self.pixels[int(y * height), int(x * width)].tolist())

    def reduced(self, side: int) -> "Picture":
        """A subset of the pixels, never a blend, so that its labels are the whole picture's."""
        visible = None if self.visible is None else subsample(self.visible, side)
        return Picture(subsample(self.pixels, side), visible, self.notes, self.size)


def resample(array: Array, height: int, width: int) -> Array:
    """Nearest-neighbour resizing, which invents no colours or labels."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(np.intp)
        for new, old in zip((height, width), array.shape, strict=False)
    )
    return array[rows].take(columns, axis=1)


def subsample(array: Array, side: int) -> Array:
    """The array with no side longer than `side`."""
    factor = min(1, side / max(array.shape[:2]))
    height, width = (max(1, round(length * factor)) for length in array.shape[:2])
    return resample(array, height, width)


def too_large(pixels: int) -> PictureError:
    return PictureError(
        f"The picture is too large: {math.ceil(pixels / 1e6)} megapixels is past the limit of "
        f"{MAX_PIXELS // 10**6}. Save a smaller copy."
    )


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_large(width * height)
    if max(width, height) > MAX_SIDE:
        raise PictureError(
            f"A side of {max(width, height):,} pixels is past the limit of {MAX_SIDE:,}."
        )
    if width * height == 0:
        raise PictureError("The picture is empty: it has no pixels.")


def value_range(values: Array) -> tuple[float, float]:
    finite = np.isfinite(values) if values.dtype.kind == "f" else True
    if not np.any(finite):
        return 0, 0
    first = values.flat[np.argmax(finite)]
    return float(values.min(where=finite, initial=first)), float(
        values.max(where=finite, initial=first)
    )


def white_level(values: Array) -> float | None:
    """The value that stands for white, or None if the data fits no usual scale.

    Cameras put 12-bit data in 16-bit files without saying so; only the values tell.
    """
    low, high = value_range(values)
    is_float = values.dtype.kind == "f"
    overshoot = 0.25 if is_float else 0  # as sharpening and resizing leave behind
    if is_float and 1 + overshoot < high < 16 and low >= -overshoot:
        return high  # brighter than white, not nearly black
    for white in (1, *_DEPTHS) if is_float or values.dtype == bool else _DEPTHS:
        if -overshoot * white <= low and high <= (1 + overshoot) * white:
            return white
    return None


def to_levels(values: Array, black: float, white: float) -> tuple[Array, str]:
    """The values as uint8, and a note of the scale that was taken."""
    levels = np.empty(values.shape, np.uint8)
    for rows in spans(len(values), rows_per_span(values)):
        scaled = (values[rows].astype(float) - black) * (255 / (white - black or 1))
        levels[rows] = np.rint(np.clip(np.nan_to_num(scaled), 0, 255))
    depth = f" ({_DEPTHS[int(white)]} data)" if black == 0 and white in _DEPTHS else ""
    return levels, f"Read {black:g} as black and {white:g} as white{depth}."


def assemble(pixels: Array, opacity: Array | None, notes: list[str]) -> Picture:
    """A pixel counts if it is at least half as opaque as the most opaque one."""
    visible = None
    if opacity is not None:
        most = opacity.max()
        if not most > 0:
            raise PictureError("The picture is fully transparent: it has no visible pixel.")
        if not (shown := opacity >= most / 2).all():
            visible = shown
            notes = [*notes, f"Left out transparent pixels ({1 - shown.mean():.1%})."]
    return Picture(pixels, visible, tuple(notes))


def as_picture(source: Picture | Array) -> Picture:
    """A picture from H x W, H x W x 3 or H x W x 4 numbers. The array is never changed."""
    if isinstance(source, Picture):
        return source
    if not isinstance(source, np.ndarray) or source.dtype.kind not in "buif":
        kind = getattr(source, "dtype", type(source).__name__)
        raise PictureError(f"Expected an array of numbers or a picture from kseg.load, not {kind}.")
    array = np.asarray(source[..., None] if source.ndim == 2 else source)
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise PictureError(f"An array must be H x W, H x W x 3 or H x W x 4, not {source.shape}.")
    check_size(array.shape[1], array.shape[0])
    has_alpha = array.shape[2] in (2, 4)
    colors, opacity = (array[..., :-1], array[..., -1]) if has_alpha else (array, None)
    if np.ma.is_masked(source):
        is_masked = np.atleast_3d(np.ma.getmaskarray(source)).any(axis=2)
        opacity = np.where(is_masked, 0, 1 if opacity is None else opacity)
    notes = []
    if array.dtype != np.uint8:
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise PictureError("The array holds NaN or infinite values.")
        if (white := white_level(colors)) is None:
            low, high = value_range(colors)
            raise PictureError(
                f"The array's values run from {low:g} to {high:g}; scale them to 0-255."
            )
        colors, note = to_levels(colors, 0, white)
        notes.append(note)
    return assemble(np.broadcast_to(colors, (*array.shape[:2], 3)), opacity, notes)
