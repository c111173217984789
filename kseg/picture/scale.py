"""Real sizes: units of length, and the scale that turns pixels into them."""

import math
from dataclasses import dataclass
from typing import Self

from kseg.support.checks import Point, check_number, check_text

UNITS = "nm", "µm", "mm", "cm", "m", "in"  # those that kseg offers
_SPELLINGS = {
    1e-9: ("pm",),
    1e-7: ("å", "angstrom"),
    1e-6: ("nm", "nanometer", "nanometre"),
    1e-3: ("µm", "μm", "um", "micron", "micrometer", "micrometre"),
    1: ("mm", "millimeter", "millimetre"),
    10: ("cm", "centimeter", "centimetre"),
    25.4: ("in", "inch", "inches"),
    304.8: ("ft", "foot", "feet"),
    1e3: ("m", "meter", "metre"),
    1e6: ("km", "kilometer", "kilometre"),
}
_MILLIMETRES = {name: length for length, names in _SPELLINGS.items() for name in names}
_MILLIMETRES |= {f"{name}s": length for name, length in _MILLIMETRES.items() if len(name) > 5}
# Each unit suits pixels up to this many millimetres wide.
_WIDEST_PIXEL = {"nm": 1e-5, "µm": 0.02, "mm": 20, "m": math.inf}


def millimetres(unit: str) -> float | None:
    """The length of a unit, in any usual spelling. None if it is not a length that kseg knows."""
    return _MILLIMETRES.get(unit.strip().lower())


def conversion(old: str, new: str) -> float:
    """How many of the `old` unit make one of the `new`. A ValueError if either is unknown."""
    if old == new:
        return 1
    old_length, new_length = millimetres(old), millimetres(new)
    if not old_length or not new_length:
        raise ValueError(f"cannot convert {old} to {new}; the units are {', '.join(UNITS)}")
    return new_length / old_length


@dataclass(frozen=True)
class Scale:
    """The pixels in one unit of length, and where that figure came from.

    >>> print(kseg.Scale.of_dpi(254).in_unit("cm"))
    100 pixels per cm (254 dpi)
    """

    pixels: float
    unit: str = "mm"
    source: str = "typed in"

    def __post_init__(self) -> None:
        check_number("the scale", self.pixels, 1e-15, 1e15)
        check_text("the unit", self.unit)
        check_text("the scale's source", self.source)

    def __str__(self) -> str:
        return f"{self.pixels:.6g} pixels per {self.unit} ({self.source})"

    @classmethod
    def of_dpi(cls, dpi: float) -> Self:
        """The scale, in pixels per mm, of a scan at that resolution."""
        check_number("dpi", dpi)
        return cls(dpi / 25.4, "mm", f"{dpi:g} dpi")

    @classmethod
    def between(
        cls, a: Point, b: Point, size: tuple[int, int], distance: float, unit: str = "mm"
    ) -> Self:
        """From two points of a picture of that width and height, and their real distance."""
        check_number("the distance", distance)
        if (pixels := math.hypot((a[0] - b[0]) * size[0], (a[1] - b[1]) * size[1])) < 1:
            raise ValueError("the two points must be apart")
        return cls(pixels / distance, unit, "two points")

    def in_unit(self, unit: str | None) -> "Scale":
        """The same scale, for sizes in another unit. None changes nothing."""
        if unit is None:
            return self
        return Scale(self.pixels * conversion(self.unit, unit), unit, self.source)

    def in_suitable_unit(self) -> "Scale":
        """In nm, µm, mm or m, so that sizes are neither tiny nor huge numbers."""
        pixel_width = 1 / self.in_unit("mm").pixels
        return self.in_unit(next(unit for unit, top in _WIDEST_PIXEL.items() if pixel_width < top))
