"""TIFF, as scanners, microscopes and drones write it, through tifffile."""

import logging
import math
from collections.abc import Callable
from typing import IO, Any, TypeVar

import numpy as np

from kseg.picture.picture import Raster, check_size
from kseg.reading import profiles, tiff_gaps, tiff_tags
from kseg.reading.orientation import TURNED, turns, upright
from kseg.reading.photos import frame_note
from kseg.reading.refusals import damaged, raw_data, unsupported
from kseg.reading.scale import StatedScale
from kseg.reading.tiff_tags import unless_garbled
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

T = TypeVar("T")

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MAX_BANDS = 1000

# Photometric interpretations, and the kinds of extra sample.
_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 1, 2, 3, 5, 6, 8
_MODES = {_WHITE_IS_ZERO: "L", _GREY: "L", _RGB: "RGB", _PALETTE: "RGB", _CMYK: "CMYK"}
_MODES |= {_YCBCR: "YCbCr", _LAB: "LAB"}
_RAW = (32803, 34892)
_PREMULTIPLIED, _ALPHA = 1, 2
_JPEG = (6, 7, 33007, 34892)
_AXES = {"Z": "depth", "T": "time"}

# A file's problem is reported once, in plain words.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _area(series: Any) -> int:
    return int(series.keyframe.imagewidth * series.keyframe.imagelength)


def _sizes(series: Any, of_bands: bool) -> list[tuple[str, int]]:
    """The axes that count bands, or else those that count planes."""
    axes = zip(series.axes, series.shape, strict=True)
    return [(axis, size) for axis, size in axes if axis not in "YX" and (axis in "CSE") == of_bands]


def _count(series: Any, of_bands: bool) -> int:
    return math.prod(size for _, size in _sizes(series, of_bands))


class TiffFile:
    """A TIFF with only its header read until `read` is called. Previews are not planes."""

    def __init__(self, file: IO[bytes]) -> None:
        import tifffile

        # An OME header may name other files, which are not ours to open.
        self._tiff: Any = tifffile.TiffFile(file, name="picture.tif", _multifile=False)
        all_series = self._tiff.series
        if any(series.keyframe.photometric in _RAW for series in all_series):
            raise raw_data()
        all_series = [series for series in all_series if not series.keyframe.is_mask]
        full = [series for series in all_series if not series.keyframe.is_reduced] or all_series
        # Previews and slide labels are not always marked as such.
        largest = max(map(_area, full))
        self._stacks = [series for series in full if 4 * _area(series) > largest]
        self._has_preview = all_series[0] is not self._stacks[0]
        self.planes = sum(_count(series, of_bands=False) for series in self._stacks)
        self.pixel_count, self.has_data = 0, False
        for series in self._stacks:
            page, bands = series.keyframe, _count(series, of_bands=True)
            alphas = sum(kind in (_PREMULTIPLIED, _ALPHA) for kind in page.extrasamples)
            # Alpha and CMYK's fourth ink do not count towards the limit on size.
            counted = bands - min(alphas, 1) - int(page.photometric == _CMYK)
            check_size(page.imagewidth, page.imagelength, counted * self.planes)
            if page.is_tiled:
                check_size(page.tilewidth, page.tilelength, counted * page.tiledepth)
            if bands > MAX_BANDS:
                raise PictureError(f"{bands:,} bands are past the limit of {MAX_BANDS:,}.")
            self.pixel_count = max(self.pixel_count, _area(series) * max(3, counted) // 3)
            is_plain = counted == (
                1 if page.photometric in (_WHITE_IS_ZERO, _GREY, _PALETTE) else 3
            )
            is_calibrated = unless_garbled(tiff_tags.calibration, self._tiff, page) is not None
            may_hide_band = bool(alphas and page.is_geotiff)
            self.has_data |= (
                page.dtype != np.uint8 or not is_plain or is_calibrated or may_hide_band
            )

    def _check(self, page: Any) -> None:
        from tifffile import COMPRESSION, PHOTOMETRIC, TIFF

        # A number that no standard knows raises ValueError, and is damage.
        if page.compression not in TIFF.DECOMPRESSORS:
            raise unsupported(f"a TIFF with {COMPRESSION(page.compression).name} compression")
        if page.photometric not in _MODES:
            raise unsupported(f"a TIFF with {PHOTOMETRIC(page.photometric).name} colours")
        if page.dtype is None or page.dtype.kind not in "buif":
            kind = "complex" if page.sampleformat in (5, 6) else f"{page.bitspersample}-bit"
            raise unsupported(f"a TIFF of {kind} numbers")

    def _values(self, series: Any, place: tuple[int, ...]) -> tuple[Array, list[Any]]:
        """H x W x bands at one place along the axes that count planes, and the pages read."""
        places = iter(place)
        index = [slice(None) if axis in "YXCSE" else next(places) for axis in series.axes]
        pages = [series[number] for number in range(len(series))]
        if any(page is None for page in pages):
            raise PictureError("Some of this TIFF's planes are missing, or are in other files.")
        for page in pages:
            ends = np.add(page.dataoffsets, page.databytecounts, dtype=float)
            if ends.max() > self._tiff.filehandle.size:
                raise damaged()
        # The leading axes run over pages, so only the plane's own pages need decoding.
        leading = [n for n in range(series.ndim) if math.prod(series.shape[:n]) == len(pages)]
        try:
            if leading and not set(series.axes[: leading[0]]) & set("YX"):
                outer, inner = series.shape[: leading[0]], series.shape[leading[0] :]
                numbers = np.arange(len(pages)).reshape(outer)[tuple(index[: len(outer)])]
                values = series.asarray(key=np.ravel(numbers).tolist())
                pages = [pages[number] for number in np.ravel(numbers)]
                index[: len(outer)] = [slice(None)] * np.ndim(numbers)
                values = values.reshape(*np.shape(numbers), *inner)[tuple(index)]
            else:
                values = series.asarray()[tuple(index)]
        except NotImplementedError:
            raise unsupported("the way in which this TIFF packs its samples") from None
        axes = [axis for axis in series.axes if axis in "YXCSE"]
        values = np.moveaxis(values, [axes.index(a) for a in "YX" if a in axes], [0, 1])
        return values.reshape(series.keyframe.imagelength, series.keyframe.imagewidth, -1), pages

    def _mask(self, page: Any) -> Array | None:
        """GDAL keeps transparency in a page of its own."""
        for series in self._tiff.series:
            if series.keyframe.is_mask and series.shape == (page.imagelength, page.imagewidth):
                return series.asarray()
        return None

    def first_plane(self) -> tuple[Array, Array | None, Array | None]:
        """For label maps: the upright H x W x bands as stored, any alpha, and any n x 3 palette."""
        series = self._stacks[0]
        self._check(page := series.keyframe)
        values = self._values(series, (0,) * series.ndim)[0]
        values, alpha = _without_alpha(upright(values, page.tags.valueof("Orientation")), page)
        if page.photometric == _PALETTE:
            return values, alpha, _palette(page)
        if page.photometric == _WHITE_IS_ZERO and page.bitspersample <= 8:
            shades = np.linspace(255, 0, 2**page.bitspersample).round().astype(np.uint8)
            return values, alpha, shades[:, None].repeat(3, axis=1)
        if page.photometric not in (_GREY, _RGB):
            values = _colors(values, page)[0]
        return values, alpha, None

    def read(self, plane: int, bands: tuple[int, ...] | None = None) -> Raster:
        """Decode one plane, counted from 0. If `bands` name the alpha band, it is read as data."""
        notes = ["Passed over the preview for the full picture."] if self._has_preview else []
        within = plane
        for series in self._stacks:
            if within < _count(series, of_bands=False):
                break
            within -= _count(series, of_bands=False)
        page, axes = series.keyframe, _sizes(series, of_bands=False)
        place = tuple(map(int, np.unravel_index(within, [size for _, size in axes] or 1)))
        if self.planes > 1:
            steps = zip(axes, place, strict=False)
            named = [f"{_AXES[a]} {at + 1} of {size}" for (a, size), at in steps if a in _AXES]
            where = f"Used plane {plane + 1} of {self.planes} ({', '.join(named)})."
            notes.append(where if named else frame_note(plane, self.planes))
        self._check(page)

        def tagged(read: Callable[[Any, Any], T]) -> T | None:
            return unless_garbled(read, self._tiff, page)

        if tagged(tiff_tags.is_mask_file):
            raise PictureError("This is GDAL's mask for the picture beside it, not a picture.")
        tag, no_data = page.tags.valueof("Orientation"), tagged(tiff_tags.no_data)
        if turns(tag):
            notes.append(TURNED)
        values, pages = self._values(series, place)
        written = tiff_gaps.by_segment(self._tiff, pages, values, no_data is not None)
        values, opacity = upright(values, tag), None
        if not _alpha_is_data(values, page, bands, notes):
            values, opacity = _without_alpha(values, page)
        if opacity is None and (mask := self._mask(page)) is not None:
            opacity = upright(mask, tag)
        is_color = page.photometric != _GREY or (values.shape[2] == 3 and no_data == 0)
        color_bands = 3 if is_color else 0
        if values.dtype == np.uint8:
            color_bands = values.shape[2]
        has_data = tiff_gaps.by_value(values, no_data, color_bands)
        if written is not None:
            has_data = upright(written, tag) & (True if has_data is None else has_data)
        values, mode = _colors(values, page)
        icc = page.tags.valueof("InterColorProfile")
        is_picture = mode != "L" or values.shape[2] == 1
        profile = profiles.Profile(icc) if isinstance(icc, bytes) and is_picture else None
        to_srgb = profiles.converter(profile, mode, notes)
        if to_srgb and mode not in ("RGB", "L"):
            values, to_srgb = to_srgb(values), None
        named_bands = tagged(tiff_tags.color_bands)
        if max(named_bands or [0]) > values.shape[2] or (mode, named_bands) == ("RGB", (1, 2, 3)):
            named_bands = None
        if tagged(tiff_tags.has_curved_calibration):
            notes.append("Values are as stored: kseg does not follow ImageJ's calibration curve.")
        stated = tagged(tiff_tags.scale) or StatedScale()
        return Raster(
            values,
            is_color=mode != "L",
            opacity=opacity,
            has_data=has_data,
            picture_rows=tagged(tiff_tags.scanned_rows),
            notes=(*notes, *stated.notes),
            scale=stated.scale,
            stated=tagged(tiff_tags.stated_range),
            calibration=None if page.photometric == _PALETTE else tagged(tiff_tags.calibration),
            is_inverted=page.photometric == _WHITE_IS_ZERO and values.dtype != np.uint8,
            to_srgb=to_srgb,
            named_bands=named_bands,
            planes=self.planes,
        )


def _alpha_band(page: Any) -> tuple[int, int] | None:
    """The alpha band's index and kind, if there is one."""
    extras = list(page.extrasamples)
    if not extras and page.photometric == _RGB and page.samplesperpixel == 4:
        extras = [_ALPHA]  # as old programs leave unsaid
    kind = next((kind for kind in extras if kind in (_PREMULTIPLIED, _ALPHA)), None)
    return None if kind is None else (page.samplesperpixel - len(extras) + extras.index(kind), kind)


def _alpha_is_data(
    values: Array, page: Any, bands: tuple[int, ...] | None, notes: list[str]
) -> bool:
    """Whether the alpha band really holds data. Any doubt is added to `notes`.

    GDAL marks a fourth band as alpha unless told otherwise, even when it is infrared.
    """
    band, kind = _alpha_band(page) or (0, None)
    if kind != _ALPHA or page.photometric not in (_GREY, _RGB):
        return False
    if bands and band + 1 in bands:
        return True
    # Real transparency is all or nothing, but for edges.
    sample = values[::3, ::3, band]
    is_opaque = np.isin(sample, (1, 255) if sample.dtype.kind == "f" else (255, 65535))
    if np.count_nonzero((sample > 0) & ~is_opaque) <= np.count_nonzero(is_opaque) / 4:
        return False
    how = f"choose it among the bands, as with --bands {band + 1},1,2" if band > 1 else "choose it"
    if page.is_geotiff:
        notes.append(
            f"Band {band + 1} is marked as transparency, but holds data. To use it, {how}."
        )
    else:
        notes.append(f"Read band {band + 1} as transparency. If it holds data, {how}.")
    return bool(page.is_geotiff)


def _without_alpha(values: Array, page: Any) -> tuple[Array, Array | None]:
    if not (alpha_band := _alpha_band(page)):
        return values, None
    band, kind = alpha_band
    colors, alpha = np.delete(values, band, axis=2), values[..., band]
    if kind == _PREMULTIPLIED:
        is_whole = values.dtype.kind != "f"
        opaque = 2**page.bitspersample - 1 if is_whole else 1
        partly = (alpha > 0) & (alpha < opaque)
        restored = colors[partly] * (opaque / alpha[partly, None].astype(float))
        colors[partly] = np.rint(restored).clip(max=opaque) if is_whole else restored
    return colors, alpha


def _palette(page: Any) -> Array:
    """The page's colour map as n x 3 uint8."""
    return (page.colormap >> 8 if page.colormap.max() > 255 else page.colormap).T.astype(np.uint8)


def _colors(values: Array, page: Any) -> tuple[Array, str]:
    """The values in one of Pillow's modes, where "L" and "RGB" may be deep, or have more bands."""
    mode, top = _MODES[page.photometric], 2 ** int(np.max(page.bitspersample)) - 1
    if page.photometric == _PALETTE:
        if values.shape[2] > 1:  # ImageJ's channels, each with a table to show it by
            return values, "L"
        return _palette(page).take(values[..., 0], axis=0), mode
    if mode == "YCbCr" and page.compression in _JPEG:
        mode = "RGB"  # The decoder has converted it.
    if mode not in ("RGB", "L"):
        values = values[..., : 4 if mode == "CMYK" else 3]
        if values.dtype.kind == "f":
            values = np.rint(np.clip(np.nan_to_num(values), 0, 1) * 255)
        else:
            values = values >> max(0, page.bitspersample - 8)
        return values.astype(np.uint8), mode
    if top < 255:
        values = (values.astype(np.uint16) * 255 // top).astype(np.uint8)
    if page.photometric == _WHITE_IS_ZERO and values.dtype == np.uint8:
        values = 255 - values
    return values, mode if values.shape[2] >= 3 else "L"
