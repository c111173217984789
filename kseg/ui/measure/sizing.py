"""Whether objects are counted, by which rules, and at what scale."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from kseg.counting.rules import Rules
from kseg.picture.scale import Scale
from kseg.segmentation.models.base import Model
from kseg.segmentation.result import AnyModel
from kseg.support.checks import Point

NO_SCALE, KNOWN_AREA, KNOWN_LENGTH, DPI, PIXELS, OF_MODEL = (
    "The file's own, if any",
    "An object of known area",
    "Two points of known distance",
    "A scanner's dpi",
    "Pixels per unit",
    "The model's",
)
WAYS = NO_SCALE, KNOWN_AREA, KNOWN_LENGTH, DPI, PIXELS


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


@dataclass
class Sizing:
    rules: Rules = field(default_factory=Rules)
    counts_objects: bool = False
    way: str = NO_SCALE
    amount: str = ""  # as typed
    unit: str = "cm"
    ruler: tuple[Point, Point, tuple[int, int]] | None = None  # with its picture's size
    opened: Rules | None = None  # a saved model's own scale, to go back to

    @classmethod
    def of(cls, model: Model) -> "Sizing":
        rules = model.legend.objects or Rules()
        rules = replace(rules, scale=model.legend.scale, unit=model.legend.unit)
        if not (rules.scale or rules.reference):
            return cls(rules, model.legend.objects is not None)
        return cls(rules, model.legend.objects is not None, OF_MODEL, opened=rules)

    @property
    def problem(self) -> str:
        """Why what was typed gives no scale."""
        try:
            number_of(self.amount.strip() or "1")
        except ValueError as problem:
            return str(problem)
        return ""

    @property
    def number(self) -> float | None:
        return number_of(self.amount) if self.amount.strip() and not self.problem else None

    def choose_way(self, way: str) -> None:
        """Nothing of the last way stays in force."""
        self.way, self.amount, self.ruler = way, "", None
        self.counts_objects |= way == KNOWN_AREA
        kept = self.opened if self.opened and way == OF_MODEL else Rules()
        self.change(reference=kept.reference, scale=kept.scale, unit=kept.unit)

    def change(self, **rules: Any) -> None:
        self.rules = replace(self.rules, **rules)

    @property
    def in_force(self) -> Rules:
        """The rules, with the scale that the fields on the page add up to."""
        rules, number = self.rules, self.number
        if self.way == KNOWN_AREA and rules.reference:
            known = replace(rules.reference, area=number, unit=self.unit) if number else None
            return replace(rules, reference=known)
        if number and self.way == DPI:
            return replace(rules, scale=Scale.of_dpi(number))
        if number and self.way == PIXELS:
            return replace(rules, scale=Scale(number, self.unit))
        if number and self.way == KNOWN_LENGTH and self.ruler:
            return replace(rules, scale=Scale.between(*self.ruler, number, self.unit))
        return rules

    def applied(self, model: AnyModel, with_objects: bool) -> AnyModel:
        """The model with these rules and this scale, and no other."""
        rules = self.in_force
        if rules.of_class not in model.classes:
            rules = replace(rules, of_class=None)
        legend = replace(model.legend, scale=None, unit=None).with_rules(rules)
        return model.with_legend(legend if with_objects else replace(legend, objects=None))
