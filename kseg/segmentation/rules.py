"""How objects are found and sized. The rules hold for every picture, and save with a model."""

import math
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

MAX_NAME = 100
Point = tuple[float, float]  # fractions of the picture's width and height


def _check_number(name: str, value: Any, low: float = 1e-9, high: float = 1e9) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}")


def checked_point(point: Point) -> Point:
    x, y = point
    for fraction in (x, y):
        _check_number("a point's place, as a fraction of the picture,", fraction, 0, 1)
    return float(x), float(y)


def _check_text(name: str, value: Any) -> None:
    if not (isinstance(value, str) and len(value) <= MAX_NAME and value.isprintable()):
        raise ValueError(f"{name} must be one line of at most {MAX_NAME} characters")


@dataclass(frozen=True)
class Scale:
    pixels: float  # in one unit of length
    unit: str = "mm"
    source: str = "typed in"  # in words, to show which scale is in force

    def __post_init__(self) -> None:
        _check_number("the scale", self.pixels)
        _check_text("the unit", self.unit)
        _check_text("the scale's source", self.source)

    def __str__(self) -> str:
        return f"{self.pixels:.5g} pixels per {self.unit} ({self.source})"

    @classmethod
    def of_dpi(cls, dpi: float) -> Self:
        _check_number("dpi", dpi)
        return cls(dpi / 25.4, "mm", f"{dpi:g} dpi")

    @classmethod
    def between(
        cls, a: Point, b: Point, size: tuple[int, int], distance: float, unit: str = "mm"
    ) -> Self:
        """From two points of a picture of that width and height, and their real distance."""
        _check_number("the distance", distance)
        if (pixels := math.hypot((a[0] - b[0]) * size[0], (a[1] - b[1]) * size[1])) < 1:
            raise ValueError("the two points must be apart")
        return cls(pixels / distance, unit, "two points")


@dataclass(frozen=True)
class Reference:
    """An object of known area, and what it looks like, by which it is found in other photos."""

    area: float  # in the unit, squared
    unit: str
    color: tuple[float, ...]  # its mean, in sRGB levels
    elongation: float  # length over width
    fill: float  # its share of the rectangle around it: 1 for a card, 0.785 for a coin
    share: float  # of the picture
    place: Point

    def __post_init__(self) -> None:
        for name in ("area", "elongation", "fill", "share"):
            _check_number(f"the reference's {name}", getattr(self, name))
        _check_text("the unit", self.unit)
        for name, count, high in (("color", 3, 255), ("place", 2, 1)):
            object.__setattr__(self, name, values := tuple(getattr(self, name)))
            if len(values) != count:
                raise ValueError(f"the reference's {name} must be {count} numbers")
            for value in values:
                _check_number(f"the reference's {name}", value, 0, high)


@dataclass(frozen=True)
class Rules:
    of_class: str | None = None  # the objects are this class's patches, not all included pixels
    split: bool = True
    smallest: float | None = None  # in pixels; None tells dust from objects by their sizes
    drop_edge: bool = False  # leave out what the picture's edge cuts
    reference: Reference | None = None
    scale: Scale | None = None  # in force where there is no reference

    def __post_init__(self) -> None:
        if self.of_class is not None:
            _check_text("the class", self.of_class)
        if self.smallest is not None:
            _check_number("the smallest area", self.smallest, 0)
        if not (isinstance(self.split, bool) and isinstance(self.drop_edge, bool)):
            raise ValueError("split and drop_edge must be true or false")
        if not isinstance(self.scale, Scale | None):
            raise ValueError("scale must be a kseg.Scale")
        if not isinstance(self.reference, Reference | None):
            raise ValueError("reference must come from the objects' reference_at")

    def saved(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        reference, scale = saved["reference"], saved["scale"]
        parts: dict[str, Any] = {
            "reference": reference and Reference(**reference),
            "scale": scale and Scale(**scale),
        }
        return cls(**saved | parts)
