"""How a project's pictures get their real sizes."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from kseg.counting.rules import Card, Reference
from kseg.picture.scale import Scale
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.legend import Legend
from kseg.support.checks import Point


class Way(StrEnum):
    """Where the scale comes from."""

    FILE = "file"
    REFERENCE = "reference"  # an object, found again by its looks
    CARD = "card"  # a class
    RULER = "ruler"
    DPI = "dpi"
    PIXELS = "pixels"
    MODEL = "model"


def number_of(text: str) -> float:
    """With a decimal point or a decimal comma. What could be read both ways is refused."""
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"Write {text.replace(',', '')} or {text.replace(',', '.')}.")
    if not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text):
        raise ValueError("Type one number, such as 11.81 or 11,81.")
    if not 1e-9 <= (number := float(text.replace(",", "."))) <= 1e9:
        raise ValueError("The number must be above zero, and at most 1,000,000,000.")
    return number


def _number_or_none(text: str) -> float | None:
    try:
        return number_of(text)
    except ValueError:
        return None


class Ruler(NamedTuple):
    """Two points on one picture, whose width and height are `size`."""

    start: Point
    end: Point
    size: tuple[int, int]
    distance: str  # as typed


@dataclass(frozen=True)
class Scaling:
    """The way that was chosen, with what was typed and clicked for it."""

    way: Way = Way.FILE
    amount: str = ""  # as typed: an area, a distance, dpi or pixels
    unit: str = "cm"  # of the amount
    shown_unit: str | None = None  # for the ways that have no unit of their own
    reference: Reference | None = None
    card: str = ""  # its class's name
    rulers: Mapping[str, Ruler] = field(default_factory=dict)  # by their pictures' keys
    shared_ruler: str = ""  # the key of the picture whose ruler scales the others too
    of_model: Scale | None = None

    @classmethod
    def of(cls, model: Model) -> "Scaling":
        """A saved model's."""
        legend = model.legend
        if not (known := legend.known_area):
            way = Way.MODEL if legend.scale else Way.FILE
            return cls(way, shown_unit=legend.unit, of_model=legend.scale)
        scaling = cls(Way.REFERENCE, f"{known.area:.15g}", known.unit, legend.unit)
        if isinstance(known, Card):
            return replace(scaling, way=Way.CARD, card=model.names[known.label])
        return replace(scaling, reference=known)

    def by(self, way: Way) -> "Scaling":
        """Nothing of the last way stays in force."""
        return Scaling(way, unit=self.unit, of_model=self.of_model)

    def amount_for(self, key: str) -> str:
        """Each picture's ruler has a distance of its own."""
        return self.rulers[key].distance if key in self.rulers else self.amount

    def typed(self, key: str, amount: str) -> "Scaling":
        """With the number that was typed while that picture was on show."""
        rulers = dict(self.rulers)
        if key in rulers:
            rulers[key] = rulers[key]._replace(distance=amount)
        return replace(self, amount=amount, rulers=rulers)

    def with_ruler(self, key: str, start: Point, end: Point, size: tuple[int, int]) -> "Scaling":
        """A ValueError if the points are one."""
        Scale.between(start, end, size, 1)
        ruler = Ruler(start, end, size, self.amount_for(key))
        return replace(self, rulers={**self.rulers, key: ruler})

    def _ruler_scale(self, key: str) -> Scale | None:
        if (ruler := self.rulers.get(key)) and (distance := _number_or_none(ruler.distance)):
            return Scale.between(ruler.start, ruler.end, ruler.size, distance, self.unit)
        return None

    @property
    def shared_scale(self) -> Scale | None:
        """That of the ruler which scales other pictures too."""
        scale = self._ruler_scale(self.shared_ruler)
        return scale and replace(scale, source="two points on another picture")

    def scale_of(self, key: str, pixel_count: int) -> Scale | None:
        """A picture's own. A shared ruler says nothing of a picture of another size."""
        if key in self.rulers or self.shared_ruler not in self.rulers:
            return self._ruler_scale(key)
        is_same_size = pixel_count == math.prod(self.rulers[self.shared_ruler].size)
        return self.shared_scale if is_same_size else None

    @property
    def known_reference(self) -> Reference | None:
        """Once it has been clicked and its area typed."""
        if self.reference and (area := _number_or_none(self.amount)):
            return replace(self.reference, area=area, unit=self.unit)
        return None

    def applied(self, legend: Legend, names: tuple[str, ...]) -> Legend:
        """The legend with this scale and no other. `names` are those of its labels."""
        number, scale, card = _number_or_none(self.amount), None, None
        if self.way == Way.CARD and self.card in names:
            label = names.index(self.card)
            legend = replace(legend, ignored=(*legend.ignored, label))
            card = Card(label, number, self.unit) if number else None
        elif self.way == Way.DPI and number:
            scale = Scale.of_dpi(number)
        elif self.way == Way.PIXELS and number:
            scale = Scale(number, self.unit)
        elif self.way == Way.MODEL:
            scale = self.of_model
        unit = self.unit if self.rulers else self.shown_unit
        return replace(legend, scale=scale, card=card, unit=unit)
