"""How objects are found and sized. The rules hold for every picture, and save with a model."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypedDict

from kseg.counting.by_example.example import Example, check_kinds, checked_place, kinds_of
from kseg.picture.scale import Scale, conversion
from kseg.support.checks import Point, check_number, check_text, checked_points

USUALLY_ALIKE, LEAST_ALIKE, MOST_ALIKE = 0.5, 0.05, 0.95
MOST_CORNERS = 1000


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
    With `examples`, which `kseg.objects` makes from clicks, the objects are the things that are at
    least `alike` to them. Only those whose centres lie `within` a box or a polygon count.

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
    examples: tuple[Example, ...] = ()
    alike: float = USUALLY_ALIKE
    within: tuple[Point, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "examples", tuple(self.examples))
        if not all(isinstance(example, Example) for example in self.examples):
            raise ValueError("examples come from found.rules; give new ones as like= and unlike=")
        check_kinds([example.kind for example in self.examples])
        check_number("alike", self.alike, LEAST_ALIKE, MOST_ALIKE)
        if self.within is not None:
            object.__setattr__(self, "within", _polygon(self.within))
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
        sizing: dict[str, Any] = dict.fromkeys(("reference", "scale", "unit"))
        return replace(self, drop_edge=False, alike=USUALLY_ALIKE, within=None, **sizing)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the kinds that are counted apart. There are none for one unnamed kind."""
        return tuple(filter(None, kinds_of(self.examples)))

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
        values["examples"] = [Example(**example) for example in saved.get("examples", ())]
        return cls(**values)


def _polygon(area: Any) -> tuple[Point, ...]:
    """The corners of a box, or a polygon's own."""
    if len(area) == 4 and not hasattr(area[0], "__len__"):
        left, top, right, bottom = checked_place(area)
        return (left, top), (right, top), (right, bottom), (left, bottom)
    if not 3 <= len(area) <= MOST_CORNERS:
        raise ValueError(
            f"within is a box (left, top, right, bottom), or 3 to {MOST_CORNERS:,} corners (x, y)"
        )
    return checked_points("within", area)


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
    examples: tuple[Example, ...]
    alike: float
    within: Any  # a box, or a polygon's corners
