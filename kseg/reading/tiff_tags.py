"""What a TIFF says about its values: their scale, their range and the names of their bands."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from xml.etree import ElementTree

import numpy as np
from PIL.ExifTags import Base as Tag

from kseg.picture.levels import Range
from kseg.reading.scale import MILLIMETRES, from_pixel_size, mapped_scale, scanned_scale

T = TypeVar("T")


def unless_garbled(read: Callable[[Any, Any], T], tiff: Any, page: Any) -> T | None:
    """A damaged tag is no reason to refuse good pixels."""
    with suppress(Exception):
        return read(tiff, page)
    return None


def _ome_pixels(tiff: Any, page: Any) -> ElementTree.Element | None:
    if not tiff.is_ome:
        return None
    images = ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels")
    return next((one for one in images if one.get("SizeX") == str(page.imagewidth)), None)


def scale(tiff: Any, page: Any) -> float | None:
    if (ome := _ome_pixels(tiff, page)) is not None and ome.get("PhysicalSizeX"):
        width, height = (
            float(ome.get(name, ome.attrib["PhysicalSizeX"]))
            * MILLIMETRES[ome.get(f"{name}Unit", "µm").lower()]
            for name in ("PhysicalSizeX", "PhysicalSizeY")
        )
        return from_pixel_size(width, height)
    if page.is_geotiff:
        return mapped_scale(page.geotiff_tags)
    resolution = np.array(page.resolution)
    if unit := (tiff.imagej_metadata or {}).get("unit"):
        return from_pixel_size(*(MILLIMETRES[unit.lower()] / resolution).tolist())
    exif = page.tags.valueof("ExifTag", {})
    tags = {Tag[name].value: value for name, value in exif.items() if name in Tag.__members__}
    tags |= {tag: page.tags.valueof(tag, "") for tag in (Tag.Make, Tag.Model, Tag.Software)}
    tags |= {tag: True for tag in (Tag.ExposureTime, Tag.FNumber) if tag in page.tags}
    per_inch = {2: 1, 3: 2.54, 4: 25.4, 5: 25400}.get(page.resolutionunit, 0)
    return scanned_scale((resolution * per_inch).tolist(), tags)


def stated_range(tiff: Any, page: Any) -> Range | None:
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


def color_bands(tiff: Any, page: Any) -> tuple[int, ...] | None:
    """The numbers of the bands that are named red, green and blue."""
    if (ome := _ome_pixels(tiff, page)) is not None:
        channels = enumerate(ome.iterfind("{*}Channel"))
        names = {one.get("Name", "").lower(): band for band, one in channels}
    else:
        items = ElementTree.fromstring(page.tags.valueof("GDAL_METADATA")).iterfind("Item[@sample]")
        names = {(one.text or "").strip().lower(): int(one.attrib["sample"]) for one in items}
    return tuple(names[color] + 1 for color in ("red", "green", "blue"))


def no_data(tiff: Any, page: Any) -> float:
    return float(page.tags.valueof("GDAL_NODATA").replace(",", "."))
