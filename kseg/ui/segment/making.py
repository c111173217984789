"""What a visitor has made of one picture: its paint, and the things kept for a cut-out."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from kseg.output.inks import INKS, inks_for
from kseg.segmentation.result import AnyModel
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.checks import Point

CENTERS, OWN_COLORS = "centres", "own"
PAINTS = (CENTERS, OWN_COLORS, *INKS)
MOST_KEPT = 200


@dataclass(frozen=True)
class Making:
    paint: str = CENTERS
    swatches: tuple[str, ...] = ()  # a colour or "" for each cluster; they apply at that k only
    keep: tuple[Point, ...] = ()

    def swatches_at(self, k: int) -> tuple[str, ...]:
        return self.swatches if len(self.swatches) == k else ("",) * k

    def recolored(self, k: int, index: int, color: str) -> "Making":
        swatches = list(self.swatches_at(k))
        swatches[index] = _swatch(color.removeprefix("#"))
        return replace(self, swatches=tuple(swatches))

    def painted(self, model: AnyModel) -> AnyModel:
        inks = inks_for(model, self.paint) if self.paint in INKS else [""] * model.k
        pairs = zip(self.swatches_at(model.k), inks, strict=True)
        colors = [swatch or ink for swatch, ink in pairs]
        return model.described(colors=colors) if any(colors) else model

    def query(self) -> dict[str, str]:
        texts = {
            "paint": "" if self.paint == CENTERS else self.paint,
            "swatches": ",".join(color[1:] or "-" for color in self.swatches),
            "keep": ",".join(f"{number:g}" for point in self.keep for number in point),
        }
        return {name: text for name, text in texts.items() if text}


def _paint(text: str) -> str:
    if text not in PAINTS:
        raise ValueError(f"paint must be one of {', '.join(PAINTS)}")
    return text


def _swatch(word: str) -> str:
    if not re.fullmatch("-|[0-9a-fA-F]{6}", word):
        raise ValueError("swatches must have a colour like c04010, or a hyphen, for each cluster")
    return "" if word == "-" else f"#{word.lower()}"


def _points(text: str) -> tuple[Point, ...]:
    words = text.split(",", 2 * MOST_KEPT - 1)
    if len(words) % 2 or not all(re.fullmatch(r"0(\.[0-9]+)?", word) for word in words):
        raise ValueError(f"keep must be at most {MOST_KEPT} pairs of fractions, like 0.5,0.25")
    return tuple(zip(map(float, words[::2]), map(float, words[1::2]), strict=True))


# By their names in a link.
PARSERS: dict[str, Callable[[str], Any]] = {
    "paint": _paint,
    "swatches": lambda text: tuple(map(_swatch, text.split(",", MAX_K - 1))),
    "keep": _points,
}
