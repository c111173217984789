"""The scale that a file states, where it can be trusted."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from PIL.ExifTags import Base as Tag

from kseg.picture.scale import Scale, millimetres
from kseg.support.notes import Note, NoteKind

_EXPOSURE = (Tag.ExposureTime, Tag.FNumber, Tag.FocalLength, Tag.ISOSpeedRatings, Tag.LensModel)
_SCANNERS = re.compile(r"scan|epson|perfection|\blide|plustek|brother|xerox|mustek", re.I)
# These write whatever resolution the user would like to print at. The last three are phone apps.
_EDITORS = re.compile(
    r"photoshop|lightroom|gimp|paint|affinity|pixelmator|darktable|krita|capture one|luminar"
    r"|camscanner|adobe scan|genius scan",
    re.I,
)
_SCREEN_DPI = 1, 72, 96, 120, 144, 192
_PRINT_DPI = 100, 150, 180, 200, 240, 300, 350
_SCAN_DPI = 400  # Screens and cameras write less.


class StatedScale(NamedTuple):
    """What a file says of its pixels' size: a scale, or why its figure is not used, or nothing."""

    scale: Scale | None = None
    notes: tuple[str, ...] = ()


def untrusted(reason: str) -> StatedScale:
    """No scale, with a note that gives the reason."""
    return StatedScale(
        None, (Note(f"The file gives no real sizes: {reason}.", NoteKind.NO_REAL_SIZES),)
    )


def from_pixel_size(
    width: float, height: float, units: Sequence[str], source: str, report_in: str | None = None
) -> StatedScale:
    """The scale for a pixel's width and height, in their two `units`, if it is square.

    Sizes are reported in `report_in`, or else in a unit that suits them.
    """
    lengths = [millimetres(unit) for unit in units]
    if not lengths[0] or not lengths[1]:
        return untrusted(f"its pixels are measured in {units[0]:.20} by {units[1]:.20}")
    width, height = width * lengths[0], height * lengths[1]
    if not (1e-9 <= width <= 1e9 and 1e-9 <= height <= 1e9):
        return StatedScale()
    if not math.isclose(width, height, rel_tol=0.01):
        return untrusted("its pixels are not square")
    scale = Scale(1 / math.sqrt(width * height), "mm", source)
    return StatedScale(scale.in_unit(report_in) if report_in else scale.in_suitable_unit())


def is_nominal(dpi: float) -> bool:
    """Whether programs write this resolution with no thought of real size."""
    return any(math.isclose(dpi, usual, rel_tol=0.003) for usual in _SCREEN_DPI + _PRINT_DPI)


def from_resolution(dpi: Sequence[Any] | None, tags: Mapping[int, Any]) -> StatedScale:
    """The scale for a file's dpi, only if a scanner seems to have written it. `tags` are EXIF's."""
    if not dpi or not all(0 < float(value) < math.inf for value in dpi):
        return StatedScale()
    # Whole pixels per metre or centimetre come close to a whole dpi.
    across, down = (round(d) if abs(d - round(d)) < 0.05 else d for d in map(float, dpi))
    if across in _SCREEN_DPI or not across * down or any(tag in tags for tag in _EXPOSURE):
        return StatedScale()
    device = f"{tags.get(Tag.Make, '')} {tags.get(Tag.Model, '')}"
    software = str(tags.get(Tag.Software, ""))
    looks_scanned = _SCANNERS.search(software) or across >= _SCAN_DPI
    if _SCANNERS.search(device) or (looks_scanned and not _EDITORS.search(software)):
        source = f"the file's {across:g} dpi"
        return from_pixel_size(1 / across, 1 / down, ("in", "in"), source, "mm")
    if across < min(_PRINT_DPI):
        return StatedScale()
    return untrusted(f"it says {across:g} dpi, but names no scanner. If it is a scan, give its dpi")
