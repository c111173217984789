"""Pixels per millimetre, where a file truly states them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from PIL.ExifTags import Base as Tag

_MICRONS = ("um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer", "micrometre")
MILLIMETRES = {
    **dict.fromkeys(_MICRONS, 1e-3),
    **dict.fromkeys(("inch", "inches", "in"), 25.4),
    **dict.fromkeys(("m", "meter", "metre"), 1e3),
    **{"pm": 1e-9, "å": 1e-7, "nm": 1e-6, "mm": 1, "cm": 10, "km": 1e6},
}
_GEO_UNITS = {9001: 1000, 9002: 304.8, 9003: 1_200_000 / 3937, 9036: 1e6}
_WEB_MERCATOR = 3857  # Its metres are true only at the equator.
_EXPOSURE = (Tag.ExposureTime, Tag.FNumber, Tag.FocalLength, Tag.ISOSpeedRatings, Tag.LensModel)
_SCANNERS = re.compile(r"scan|epson|perfection|lide|plustek|brother|xerox|mustek", re.IGNORECASE)


def from_pixel_size(width: float, height: float) -> float | None:
    """Both in mm. Pixels that are not square have no one scale."""
    is_square = 0 < width < math.inf and math.isclose(width, height, rel_tol=0.01)
    return 1 / math.sqrt(width * height) if is_square else None


def scanned_scale(dpi: Sequence[Any] | None, tags: Mapping[int, Any]) -> float | None:
    """Screens and cameras write a nominal resolution below 400 dpi, which measures nothing."""
    if not dpi or not all(0 < float(one) < math.inf for one in dpi):
        return None
    # Whole pixels per metre or centimetre come close to a whole dpi.
    across, down = (round(one) if abs(one - round(one)) < 0.05 else one for one in map(float, dpi))
    device = " ".join(str(tags.get(tag, "")) for tag in (Tag.Make, Tag.Model)).strip()
    if _SCANNERS.search(f"{device} {tags.get(Tag.Software, '')}"):
        is_true = across not in (72, 96)
    elif any(tag in tags for tag in _EXPOSURE):
        is_true = False
    else:
        is_true = across >= 400 or (across in (150, 200, 300) and not device)
    return from_pixel_size(25.4 / across, 25.4 / down) if is_true and across and down else None


def mapped_scale(geo: Mapping[str, Any]) -> float | None:
    """From a GeoTIFF's keys. Degrees are no length."""
    unit = _GEO_UNITS.get(geo.get("ProjLinearUnitsGeoKey", 9001))
    is_projected = geo.get("GTModelTypeGeoKey") == 1
    if not unit or not is_projected or geo.get("ProjectedCSTypeGeoKey") == _WEB_MERCATOR:
        return None
    if matrix := geo.get("ModelTransformation"):
        width, height = (math.hypot(matrix[0][axis], matrix[1][axis]) for axis in (0, 1))
    else:
        width, height = geo.get("ModelPixelScale", (0, 0))[:2]
    return from_pixel_size(abs(width) * unit, abs(height) * unit)
