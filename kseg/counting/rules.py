"""How objects are found and sized. The rules hold for every picture, and save with a model."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypedDict

from kseg.picture.scale import Scale, conversion
from kseg.support.checks import Point, check_number, check_text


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
            check_number(f"the reference's {name}", getattr(self, name))
        check_text("the unit", self.unit)
        for name, count, high in (("color", 3, 255), ("place", 2, 1)):
            object.__setattr__(self, name, values := tuple(getattr(self, name)))
            if len(values) != count:
                raise ValueError(f"the reference's {name} must be {count} numbers")
            for value in values:
                check_number(f"the reference's {name}", value, 0, high)


@dataclass(frozen=True)
class Card:
    """A label whose pixels are a card or a coin of known area. It is never counted."""

    label: int
    area: float  # in the unit, squared
    unit: str

    def __post_init__(self) -> None:
        check_number("the card's area", self.area)
        check_text("the unit", self.unit)


@dataclass(frozen=True)
class Rules:
    """How objects are found and sized. `smallest` is an area in pixels.

    `of_class` counts the pieces of a class, `split` parts things that touch, and `drop_edge` leaves
    out what the picture's edge cuts. A `reference` or a `scale` gives real sizes, in `unit`.
    `spots` names a class whose pieces are counted on each object, from `smallest_spot` pixels.

    >>> rules = kseg.Rules(smallest=50, scale=kseg.Scale.of_dpi(300))
    >>> len(kseg.objects("leaves/a.jpg", rules))
    1
    """

    of_class: str | None = None  # the objects are this class's patches, not all included pixels
    split: bool = True
    smallest: float | None = None  # in pixels; None tells dust from objects by their sizes
    drop_edge: bool = False  # leave out what the picture's edge cuts
    reference: Reference | None = None
    scale: Scale | None = None  # in force where there is no reference
    unit: str | None = None  # in which sizes are given; None is the scale's own
    spots: str | None = None
    smallest_spot: float | None = None

    def __post_init__(self) -> None:
        for name in self.of_class, self.spots:
            if name is not None:
                check_text("the class", name)
        for area in self.smallest, self.smallest_spot:
            if area is not None:
                check_number("the smallest area", area, 0)
        if self.of_class and self.spots:
            raise ValueError("spots lie on whole objects, so leave out of_class")
        if not (isinstance(self.split, bool) and isinstance(self.drop_edge, bool)):
            raise ValueError("split and drop_edge must be true or false")
        if not isinstance(self.scale, Scale | None):
            raise ValueError("scale must be a kseg.Scale")
        if not isinstance(self.reference, Reference | None):
            raise ValueError("reference must come from the objects' reference_at")
        if self.unit is not None:
            check_text("the unit", self.unit)
            known = self.reference or self.scale
            conversion(known.unit if known else "mm", self.unit)

    @property
    def finding(self) -> "Rules":
        """Only those that decide what is found. The others are quick to change."""
        return replace(self, drop_edge=False, reference=None, scale=None, unit=None)

    def saved(self) -> dict[str, Any]:
        """Without the scale and the unit, which a model keeps in its legend."""
        return {
            name: value for name, value in asdict(self).items() if name not in ("scale", "unit")
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """The reverse of `saved`."""
        reference = saved["reference"] and Reference(**saved["reference"])
        values: dict[str, Any] = saved | {"reference": reference}
        return cls(**values)


class RuleKeywords(TypedDict, total=False):
    """The same as keywords, for editors and type checkers."""

    of_class: str | None
    split: bool
    smallest: float | None
    drop_edge: bool
    reference: Reference | None
    scale: Scale | None
    unit: str | None
    spots: str | None
    smallest_spot: float | None
