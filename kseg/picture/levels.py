"""Data that is not 8-bit colour: which bands become colours, and which values black and white."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from kseg.picture.table import rows_per_span
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import PictureError
from kseg.support.notes import Note, NoteKind
from kseg.support.words import in_words, inflected

Range = tuple[float, float]

_DEPTHS = {2**bits - 1: bits for bits in (8, 10, 12, 14, 16)}
_OVERSHOOT = 0.25  # past black and white, as sharpening and resizing leave in a float photo
_SAMPLE = 1 << 14


class Calibration(NamedTuple):
    """From stored values to the data's own units, as gain x value + offset, for each band."""

    gains: Array
    offsets: Array


@dataclass(frozen=True)
class Levels:
    """The bands that are shown, and the values in each that stand for black and white.

    One band is shown as grey, two as red and green, three as red, green and blue.
    """

    bands: tuple[int, ...]  # counted from 1
    black: tuple[float, ...]  # for each of those bands, in the data's own units
    white: tuple[float, ...]
    count: int  # of all the bands in the files
    as_stored: bool = False  # black and white are before any calibration, as in formats 1 and 2

    def saved(self) -> dict[str, Any] | str:
        """As JSON for a model file."""
        return _EACH_ALONE if self == EACH_ALONE else vars(self)

    @staticmethod
    def restored(saved: Any) -> "Levels":
        """The reverse of `saved`, or a ValueError."""
        if saved == _EACH_ALONE:
            return EACH_ALONE
        bands = checked_bands(saved["bands"], count := saved["count"])
        black, white = (np.array(saved[end], float) for end in ("black", "white"))
        fits = black.shape == white.shape == (len(bands),) and isinstance(count, int)
        if not fits or not (np.isfinite([black, white]).all() and (black <= white).all()):
            raise ValueError("its levels need a black and a white for each band")
        return Levels(
            bands, tuple(black.tolist()), tuple(white.tolist()), count, saved["as_stored"] is True
        )


# What a kseg-model 1 stands for: it has no range, and was fitted on files judged one by one.
EACH_ALONE = Levels((), (), (), 0, as_stored=True)
_EACH_ALONE = "each picture alone"


@dataclass(frozen=True, eq=False)
class Extent:
    """All that must be known of a picture's values to choose levels for it and others."""

    dtype: np.dtype
    is_color: bool  # the first three bands are red, green and blue
    bands: tuple[int, ...] | None  # as the user chose them
    stated: Range | None  # the range that the file gives
    extremes: Array  # 2 x bands: lowest and highest
    bulk: Array  # the same without a few stray values, such as hot pixels
    variance: Array  # for each band
    pattern: Array  # bands x bands: covariance between neighbouring pixels, which noise lacks
    calibration: Calibration | None = None  # already applied to the figures above
    stored: "Extent | None" = None  # the same before that

    def calibrated(self, calibration: Calibration) -> "Extent":
        """The same statistics in the data's own units."""
        gains, offsets = (np.broadcast_to(part, self.count) for part in calibration)
        ends = self.stated or ((0, 255) if self.dtype == np.uint8 else None)
        stated = None if ends is None else np.outer(ends, gains) + offsets
        is_whole = self.dtype.kind in "iu" and not (np.append(gains, offsets) % 1).any()
        return replace(
            self,
            dtype=np.dtype(int if is_whole else float),
            stated=None if stated is None else (float(stated.min()), float(stated.max())),
            extremes=np.sort(self.extremes * gains + offsets, axis=0),
            bulk=np.sort(self.bulk * gains + offsets, axis=0),
            variance=self.variance * gains**2,
            pattern=self.pattern * np.outer(gains, gains),
            calibration=Calibration(gains, offsets),
            stored=self,
        )

    @property
    def count(self) -> int:
        """The number of bands."""
        return len(self.variance)

    @property
    def is_fraction(self) -> bool:
        """Whether the values are floats, or booleans, on a scale from 0 to 1."""
        return self.dtype.kind in "fb" and usual_white(*_ends(self.bulk), is_float=True) == 1


@dataclass(frozen=True, eq=False)
class Data:
    """A picture's values as stored, kept so that it can be shown at other pictures' levels."""

    values: Array  # H x W x bands
    extent: Extent
    levels: Levels  # those in use
    is_inverted: bool = False  # the file says that zero is white
    to_srgb: Callable[[Array], Array] | None = None  # applies the file's colour profile

    def pixels(self) -> Array:
        """The values at the levels in use, as H x W x 3 uint8 sRGB."""
        levels, shape = self.levels, self.values.shape[:2]
        pixels = np.zeros((*shape, 1 if len(levels.bands) == 1 else 3), np.uint8)

        def scale(rows: slice) -> None:
            ranges = zip(levels.bands, levels.black, levels.white, strict=True)
            for channel, (band, black, white) in enumerate(ranges):
                with np.errstate(over="ignore", invalid="ignore"):
                    part = self.values[rows, :, band - 1].astype(float)
                    if (calibration := self.extent.calibration) and not levels.as_stored:
                        part = part * calibration.gains[band - 1] + calibration.offsets[band - 1]
                    part = (part - black) * (255 / (white - black or 1))
                part = np.rint(np.fmin(np.fmax(part, 0), 255))  # These two turn NaN into 0.
                pixels[rows, :, channel] = 255 - part if self.is_inverted else part

        map_spans(scale, len(pixels), rows_per_span(pixels))
        return np.broadcast_to(self.to_srgb(pixels) if self.to_srgb else pixels, (*shape, 3))

    def notes(self) -> list[str]:
        """Sentences on which bands and range were used, and on any clipping."""
        levels, notes = self.levels, []
        if levels.bands != tuple(range(1, self.extent.count + 1)) or (
            len(levels.bands) > 1 and not self.extent.is_color
        ):
            shown = ("grey", "red and green", "red, green and blue")[len(levels.bands) - 1]
            notes.append(f"Read {_named(levels.bands)} of {self.extent.count} as {shown}.")
        extent = _as_levels_see(self.extent, levels)
        if extent.dtype == np.uint8:
            return notes
        ranges = list(zip(levels.black, levels.white, strict=True))
        if len(set(ranges)) == 1:
            black, white = ranges[0]
            depth = f" ({_DEPTHS[int(white)]}-bit data)" if not black and white in _DEPTHS else ""
            dark, light = (white, black) if self.is_inverted else (black, white)
            notes.append(f"Read {dark:g} as black and {light:g} as white{depth}.")
        else:
            spans = ", ".join(f"{black:g} to {white:g}" for black, white in ranges)
            notes.append(f"Read the bands from dark to bright as {spans}.")
        low, high = extent.extremes[:, np.subtract(levels.bands, 1)]
        if (low < levels.black).any() or (high > levels.white).any():
            text = f"Clipped values past that: they run from {min(low):g} to {max(high):g}."
            notes.append(Note(text, NoteKind.CLIPPED))
        return notes

    def in_units(self, colors: Array) -> Array:
        """n x 3 levels as n x bands in use, in the data's own units."""
        levels = self.levels
        fractions = np.asarray(colors, float)[:, : len(levels.bands)] / 255
        fractions = 1 - fractions if self.is_inverted else fractions
        values = levels.black + fractions * np.subtract(levels.white, levels.black)
        if (calibration := self.extent.calibration) and levels.as_stored:
            used = np.subtract(levels.bands, 1)
            return values * calibration.gains[used] + calibration.offsets[used]
        return values


def _as_levels_see(extent: Extent, levels: Levels | None) -> Extent:
    """The extent in the units of these levels: before calibration, if they are `as_stored`."""
    return extent.stored if extent.stored and levels and levels.as_stored else extent


def _named(bands: Sequence[int]) -> str:
    return f"{inflected(len(bands), 'band', 'bands')} {in_words(bands)}"


def _ends(extremes: Array) -> Range:
    return float(extremes[0].min()), float(extremes[1].max())


def checked_bands(bands: Iterable[int], count: int) -> tuple[int, ...]:
    """One to three band numbers from 1 to `count`, as a tuple, or a PictureError."""
    chosen = tuple(bands) if isinstance(bands, Iterable) else (bands,)
    if not 1 <= len(chosen) <= 3 or not all(isinstance(b, Integral) and b > 0 for b in chosen):
        raise PictureError("Choose one, two or three bands, by their numbers from 1.")
    if max(chosen) > count:
        raise PictureError(f"Cannot read {_named(chosen)}: the picture has only {count}.")
    return tuple(map(int, chosen))


def extent_of(
    values: Array,
    visible: Array | None,
    is_color: bool,
    bands: Iterable[int] | None = None,
    stated: Range | None = None,
) -> Extent:
    """The statistics of H x W x bands values, over the pixels that are visible."""
    height, width, count = values.shape

    def over_spans(work: Callable[[Array], Array]) -> Array:
        def of_rows(rows: slice) -> Array | None:
            part = values[rows].reshape(-1, count)
            part = part if visible is None else part[visible[rows].reshape(-1)]
            return work(np.ascontiguousarray(part.T)) if len(part) else None

        parts = map_spans(of_rows, height, rows_per_span(values, (1 << 19) // count))
        return np.array([part for part in parts if part is not None], float)

    ends = over_spans(lambda part: np.array([part.min(axis=1), part.max(axis=1)]))
    extremes = np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])
    # Sample pairs of neighbouring pixels, for the variance and the neighbour covariance.
    places = np.random.default_rng(0).integers(height * width, size=_SAMPLE)
    y, x = np.divmod(places, width)
    beside = np.where(x, x - 1, min(1, width - 1))
    kept = slice(None) if visible is None else visible[y, x] & visible[y, beside]
    here, there = (values[y, column][kept].astype(float) for column in (x, beside))
    bulk, variance, pattern = extremes, np.zeros(count), np.zeros((count, count))
    if len(here):
        # Leave far outliers out of the bulk, if they are so few that they must be faulty pixels.
        low, high = np.quantile(here, [0.002, 0.998], axis=0)
        has_outliers = (high > low) & (np.ptp(extremes, axis=0) > 16 * (high - low))
        if has_outliers.any():
            fence = np.array([2 * low - high, 2 * high - low])[..., None]
            strays = over_spans(lambda part: ((part < fence[0]) | (part > fence[1])).sum(axis=1))
            has_outliers &= strays.sum(axis=0) <= max(3, height * width // 20_000)
            bulk = np.where(has_outliers, [low, high], extremes)
        here, there = (np.clip(sample, *bulk) for sample in (here, there))
        here, there = here - here.mean(axis=0), there - there.mean(axis=0)
        variance, pattern = here.var(axis=0), (here.T @ there + there.T @ here) / (2 * len(here))
    chosen = None if bands is None else checked_bands(bands, count)
    return Extent(values.dtype, is_color, chosen, stated, extremes, bulk, variance, pattern)


def usual_white(
    low: float, high: float, is_float: bool, whites: Iterable[int] = (255, 4095, 65535)
) -> float | None:
    """The value that stands for white in a photo, or None if the values fit no usual scale."""
    overshoot = _OVERSHOOT if is_float else 0
    if is_float and 1 + overshoot < high < 16 and low >= -overshoot:
        return high  # brighter than white, not nearly black
    for white in (1, *whites) if is_float else whites:
        if -overshoot * white <= low and high <= (1 + overshoot) * white:
            return white
    return None


def _range(low: float, high: float, extents: Sequence[Extent]) -> Range:
    """Black and white for values from `low` to `high`: the file's, a usual depth's, or those.

    Cameras put 10- to 14-bit data in 16-bit files without saying so, and only the values tell.
    """
    is_color = all(extent.is_color for extent in extents)
    is_flat = low == high
    if all(stated := [extent.stated for extent in extents]):
        black, top = _ends(np.array(stated).T)
        if black <= low <= high <= top and (is_color or is_flat or high - low > (top - black) / 32):
            return black, top
    white = usual_white(low, high, any(extent.dtype.kind in "fb" for extent in extents), _DEPTHS)
    if white is None:
        return low, high
    # Heights, temperatures and indices use a sliver of their scale, or run below its zero.
    fills = high - low >= white / 5 and low >= -white / 50 and high <= white * 1.02
    return (0, white) if is_color or is_flat or fills else (low, high)


def _informative_bands(pattern: Array) -> tuple[int, ...]:
    """Three, each the one that varies most in ways that those before it do not."""
    chosen: list[int] = []
    for _ in range(3):
        left = pattern.diagonal().copy()
        left[chosen] = -np.inf
        chosen.append(best := int(left.argmax()))
        if left[best] > 0:
            pattern = pattern - np.outer(pattern[best], pattern[best]) / left[best]
    return tuple(band + 1 for band in sorted(chosen))


def shared_levels(extents: Sequence[Extent]) -> Levels | None:
    """One choice of bands and ranges for all these pictures; None if there are none."""
    if not extents:
        return None
    counts = Counter(extent.count for extent in extents)
    count = max(counts, key=lambda count: (counts[count], count))
    alike = [extent for extent in extents if extent.count == count]
    pattern = np.sum([extent.pattern for extent in alike], axis=0)
    bands = next((extent.bands for extent in alike if extent.bands), None)
    is_color = all(extent.is_color for extent in alike)
    if bands is None:
        is_plain = is_color or count <= 3
        bands = tuple(range(1, min(count, 3) + 1)) if is_plain else _informative_bands(pattern)
    # Bytes, and fractions among whole numbers, have a scale of their own: see `levels_for`.
    deep = [extent for extent in extents if extent.dtype != np.uint8]
    if any(extent.dtype.kind in "iu" for extent in deep):
        deep = [extent for extent in deep if not extent.is_fraction]
    if not deep:
        return Levels(bands, (0.0,) * len(bands), (255.0,) * len(bands), count)
    used = np.subtract(bands, 1)
    bulks = [extent.bulk[:, used] if extent.count == count else extent.bulk for extent in deep]
    ranges = [_range(*_ends(np.hstack(bulks)), deep)] * len(bands)
    if not is_color and len(counts) == 1:
        # A dim channel gets a range of its own, unless that would only magnify its noise.
        has_pattern = pattern.diagonal() > np.sum([extent.variance for extent in alike], axis=0) / 2
        for place in np.flatnonzero(has_pattern[used]):
            ranges[place] = _range(*_ends(np.array(bulks)[..., place].T), deep)
    black, white = (tuple(map(float, ends)) for ends in zip(*ranges, strict=True))
    return Levels(bands, black, white, count)


def levels_for(extent: Extent, shared: Levels | None = None) -> Levels:
    """The shared levels as they apply to this picture, or its own if there are none."""
    in_same_units = _as_levels_see(extent, shared)
    return replace(_levels_for(in_same_units, shared), as_stored=in_same_units is not extent)


def _levels_for(extent: Extent, shared: Levels | None) -> Levels:
    if shared == EACH_ALONE:
        bands = extent.bands or ((1, 2, 3) if extent.is_color else (1,))
        low, high = _ends(extent.extremes[:, np.subtract(bands, 1)])
        top = usual_white(low, high, extent.dtype.kind in "fb")
        if top == 65535 and extent.is_color and extent.dtype == np.uint16:
            return _even(bands, (127.5, 127.5 + 255 * 256), extent.count)  # the high bytes
        return _even(bands, (0, top) if top else (low, high), extent.count)
    alone = shared_levels([extent])
    assert alone
    if shared is None:
        return alone
    span = min(shared.black), max(shared.white)
    if shared.count != extent.count:
        if shared.count <= 3 and shared.bands == tuple(range(1, shared.count + 1)):
            shared = _even(alone.bands, span, extent.count)
        checked_bands(shared.bands, extent.count)
    has_own_scale = (
        extent.dtype == np.uint8
        or (extent.is_fraction and span[0] == 0 and span[1] in _DEPTHS)
        or (extent.dtype.kind in "iu" and span == (0, 1))
    )
    if has_own_scale:
        return _even(shared.bands, (min(alone.black), max(alone.white)), extent.count)
    return shared


def _even(bands: tuple[int, ...], ends: Range, count: int) -> Levels:
    """Levels with the same black and white in every band."""
    return Levels(bands, (float(ends[0]),) * len(bands), (float(ends[1]),) * len(bands), count)
