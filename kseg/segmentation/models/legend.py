"""What the user says about a model's labels: names, colours, background, scale and objects."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from kseg.color.spaces import from_hex, to_hex
from kseg.counting.rules import Card, Reference, Rules
from kseg.picture.scale import Scale, conversion
from kseg.support.checks import MAX_NAME, check_text


@dataclass(frozen=True)
class Legend:
    """Names and colours have an entry for each label, or none. An empty one is the model's own.

    It has at most one of a scale, a card, and a reference among its rules for objects.
    """

    names: tuple[str, ...] = ()
    colors: tuple[str, ...] = ()  # as #rrggbb
    ignored: tuple[int, ...] = ()  # labels that are background
    scale: Scale | None = None
    unit: str | None = None  # in which sizes are given; None is the scale's own
    objects: Rules | None = None  # how to find objects, if they are measured
    card: Card | None = None  # its label is among the ignored

    @property
    def known_area(self) -> Card | Reference | None:
        """What gives each picture a scale of its own."""
        return self.card or (self.objects.reference if self.objects else None)

    def with_scale(self, scale: Scale) -> "Legend":
        """With this scale in place of any other, and sizes in its unit."""
        objects = self.objects and replace(self.objects, reference=None)
        return replace(self, scale=scale, unit=None, objects=objects, card=None)

    def with_rules(self, rules: Rules) -> "Legend":
        """With these rules for objects. A scale or a reference in them replaces the legend's."""
        legend = replace(self, objects=replace(rules, scale=None, unit=None))
        if rules.reference and rules.reference != (self.objects and self.objects.reference):
            return replace(legend, scale=None, unit=rules.unit, card=None)
        if rules.scale and not rules.reference:
            return replace(legend, scale=rules.scale, unit=rules.unit, card=None)
        return replace(legend, unit=rules.unit or self.unit)

    def checked(self, k: int) -> "Legend":
        """In standard form, or a ValueError that says what does not fit k labels."""
        for title, entries in (("name", self.names), ("colour", self.colors)):
            if len(entries) not in (0, k):
                raise ValueError(
                    f"{title}s must have one {title} for each of the {k} clusters, "
                    f"not {len(entries)}"
                )
        if not all(isinstance(name, str) and len(name) <= MAX_NAME for name in self.names):
            raise ValueError(f"names must be text of at most {MAX_NAME} characters")
        if not all(index in range(k) for index in self.ignored):
            raise ValueError(f"ignored clusters must be numbers from 0 to {k - 1}")
        if self.card and self.card.label not in self.ignored:
            raise ValueError("the card must be one of the clusters that are not counted")
        if self.unit is not None:
            check_text("the unit", self.unit)
            known = self.scale or self.known_area
            conversion(known.unit if known else "mm", self.unit)
        return replace(
            self,
            names=tuple(map(_one_line, self.names)),
            colors=tuple(map(_color_text, self.colors)),
            ignored=tuple(sorted(set(map(int, self.ignored)))),
        )


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def _color_text(color: str | Iterable[float]) -> str:
    try:
        text = color if isinstance(color, str) else to_hex(color)
        return text and to_hex(from_hex(text))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a colour must be like #c04010, not {color!r:.40}") from None


def scale_in_force(
    legend: Legend, stated: Scale | None, reference_pixels: float | None = None
) -> Scale | None:
    """The one place that chooses a picture's scale: the reference's, the user's, or the file's.

    `stated` is the file's. Where the legend has a reference, only its area in this picture counts.
    """
    if not (reference := legend.known_area):
        scale = legend.scale or stated
    elif reference_pixels:
        source = f"the reference of {reference.area:g} {reference.unit}²"
        scale = Scale((reference_pixels / reference.area) ** 0.5, reference.unit, source[:MAX_NAME])
    else:
        scale = None
    return scale and scale.in_unit(legend.unit)
