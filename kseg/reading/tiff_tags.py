"""What a TIFF says about its values: their scale, range, calibration and the names of the bands.

Each reader takes tifffile's file and page, and may raise anything if its tags are missing.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from xml.etree import ElementTree

import numpy as np
from PIL.ExifTags import Base as Tag

from kseg.picture.levels import Calibration, Range
from kseg.picture.scale import millimetres
from kseg.reading.maps import ground_scale
from kseg.reading.scale import (
    StatedScale,
    from_pixel_size,
    from_resolution,
    is_nominal,
    untrusted,
)

T = TypeVar("T")

_MICROSCOPE = "the microscope's pixel size, in the file"
_STRAIGHT_LINE = 0  # among ImageJ's calibration functions


def unless_garbled(read: Callable[[Any, Any], T], tiff: Any, page: Any) -> T | None:
    """What `read` gives, or None: a damaged tag is no reason to refuse good pixels."""
    with suppress(Exception):
        return read(tiff, page)
    return None


def _ome_pixels(tiff: Any, page: Any) -> ElementTree.Element | None:
    """The description of the image that this page begins. A file may hold several."""
    if not tiff.is_ome:
        return None
    images = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Pixels[{*}TiffData]")
    pairs = zip(tiff.series, images, strict=True)
    return next(pixels for series, pixels in pairs if series.keyframe is page)


def _gdal_items(page: Any) -> list[ElementTree.Element]:
    """What GDAL says of single bands."""
    return ElementTree.fromstring(page.tags.valueof("GDAL_METADATA")).findall("Item[@sample]")


def scale(tiff: Any, page: Any) -> StatedScale:
    """The pixel size, from an instrument's own tags if any, and otherwise from the resolution."""
    if (ome := _ome_pixels(tiff, page)) is not None and ome.get("PhysicalSizeX"):
        axes = "PhysicalSizeX", "PhysicalSizeY" if ome.get("PhysicalSizeY") else "PhysicalSizeX"
        width, height = (float(ome.attrib[axis]) for axis in axes)
        units = [ome.get(f"{axis}Unit", "µm") for axis in axes]
        return from_pixel_size(width, height, units, "the file's OME pixel size")
    if page.is_geotiff:
        return ground_scale(page.geotiff_tags, (page.imagewidth, page.imagelength))
    if tiff.is_fei:
        return _fei_scale(tiff.fei_metadata, page)
    if tiff.is_sem:
        return _zeiss_scale(tiff.sem_metadata, page)
    imagej, resolution = tiff.imagej_metadata or {}, np.array(page.resolution)
    if unit := imagej.get("unit"):
        # ImageJ writes µ and Å as escapes.
        names = unit, imagej.get("yunit", unit)
        units = [name.encode("raw_unicode_escape").decode("raw_unicode_escape") for name in names]
        if unit.lower() in ("pixel", "pixels"):
            return StatedScale()
        # It also keeps the nominal resolution of a photo that it opens, in inches or cm.
        length = millimetres(unit)
        if length in (10, 25.4) and is_nominal((dpi := resolution * 25.4 / length)[0]):
            return from_resolution(dpi.tolist(), {})
        width, height = (1 / resolution).tolist()
        return from_pixel_size(width, height, units, "the file's ImageJ calibration")
    exif = page.tags.valueof("ExifTag", {})
    tags = {Tag[name].value: value for name, value in exif.items() if name in Tag.__members__}
    tags |= {tag: page.tags.valueof(tag, "") for tag in (Tag.Make, Tag.Model, Tag.Software)}
    tags |= {tag: True for tag in (Tag.ExposureTime, Tag.FNumber) if tag in page.tags}
    per_inch = {2: 1, 3: 2.54, 4: 25.4, 5: 25400}.get(page.resolutionunit, 0)
    return from_resolution((resolution * per_inch).tolist(), tags)


def _fei_scale(metadata: dict[str, Any], page: Any) -> StatedScale:
    if metadata.get("Image", {}).get("ResolutionX", page.imagewidth) != page.imagewidth:
        return untrusted("it was resized after the microscope saved it")
    width = metadata["Scan"]["PixelWidth"]
    height = metadata["Scan"].get("PixelHeight", width)
    return from_pixel_size(width, height, ("m", "m"), _MICROSCOPE)


def _zeiss_scale(metadata: dict[str, Any], page: Any) -> StatedScale:
    """Never from `ap_pixel_size`, which is that of the microscope's monitor."""
    for key, pixels in (("ap_image_pixel_size", 1), ("ap_width", page.imagewidth)):
        if key in metadata:
            _, length, unit = metadata[key]
            return from_pixel_size(length / pixels, length / pixels, (unit, unit), _MICROSCOPE)
    return untrusted("the microscope saved no pixel size")


def scanned_rows(tiff: Any, page: Any) -> int:
    """How many of an FEI electron microscope's rows are picture. A bar of text lies below."""
    image = tiff.fei_metadata["Image"]
    factor = page.imagewidth / image.get("ResolutionX", page.imagewidth)
    return round(image["ResolutionY"] * factor)


def stated_range(tiff: Any, page: Any) -> Range | None:
    """The stored values that stand for black and white."""
    for low, high in (("SMinSampleValue", "SMaxSampleValue"), ("MinSampleValue", "MaxSampleValue")):
        if high in page.tags:
            ends = np.min(page.tags.valueof(low, 0)), np.max(page.tags.valueof(high))
            return float(ends[0]), float(ends[1])
    ome = _ome_pixels(tiff, page)
    bits = int(ome.get("SignificantBits", 0)) if ome is not None else 0
    bits = min(bits or page.bitspersample, page.bitspersample)
    if page.dtype.kind == "u" and bits < 8 * page.dtype.itemsize:
        return 0, 2**bits - 1
    imagej = tiff.imagej_metadata or {}
    ends = imagej.get("Ranges") or (imagej["min"], imagej["max"])
    return float(min(ends)), float(max(ends))


def calibration(tiff: Any, page: Any) -> Calibration | None:
    """ImageJ's straight line, which also marks signed data, or GDAL's scale and offset."""
    imagej = tiff.imagej_metadata or {}
    if imagej.get("cf") == _STRAIGHT_LINE:
        gains, offsets = np.array([[imagej["c1"]], [imagej["c0"]]], float)
    else:
        gains, offsets = np.ones(page.samplesperpixel), np.zeros(page.samplesperpixel)
        for item in _gdal_items(page):
            target = {"scale": gains, "offset": offsets}.get(item.get("role", ""))
            if target is not None:
                target[int(item.attrib["sample"])] = float(item.text or "")
    is_sound = np.isfinite([gains, offsets]).all() and gains.all()
    return Calibration(gains, offsets) if is_sound and (offsets.any() or any(gains != 1)) else None


def has_curved_calibration(tiff: Any, page: Any) -> bool:
    """Whether ImageJ maps the stored values to a unit by a curve, which kseg does not follow."""
    return bool(tiff.imagej_metadata["cf"] != _STRAIGHT_LINE)


def color_bands(tiff: Any, page: Any) -> tuple[int, ...] | None:
    """The numbers of the bands that are named red, green and blue."""
    if (ome := _ome_pixels(tiff, page)) is not None:
        channels = enumerate(ome.iterfind("{*}Channel"))
        names = {channel.get("Name", "").lower(): band for band, channel in channels}
    else:
        # GDAL calls the first three bands red, green and blue unasked, so descriptions come last.
        items = sorted(_gdal_items(page), key=lambda item: item.get("name") == "DESCRIPTION")
        names = {(item.text or "").strip().lower(): int(item.attrib["sample"]) for item in items}
    return tuple(names[color] + 1 for color in ("red", "green", "blue"))


def no_data(tiff: Any, page: Any) -> float:
    """The value by which GDAL marks a gap."""
    return float(page.tags.valueof("GDAL_NODATA").replace(",", "."))


def is_mask_file(tiff: Any, page: Any) -> bool:
    """Whether it is the .msk that GDAL keeps beside a picture."""
    return "INTERNAL_MASK_FLAGS" in page.tags.valueof("GDAL_METADATA")
