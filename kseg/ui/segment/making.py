"""What a visitor has made of one picture: its paint, and the things kept for a cut-out."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kseg.output.inks import INKS, inks_for
from kseg.picture.picture import resample
from kseg.segmentation.result import AnyModel, Result
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.checks import Point

CENTERS, OWN_COLORS = "centres", "own"
PAINTS = (CENTERS, OWN_COLORS, *INKS)
MOST_KEPT = 200
_LEAST_SHARED = 1 / 3  # of a cluster: with less, a recolouring would land on other pixels


@dataclass(frozen=True)
class Recoloring:
    """A colour that was given to some pixels, so that it can follow them to other clusters."""

    color: str
    packed_mask: bytes
    shape: tuple[int, ...]
    origin: tuple[str, int]  # the model's digest and the label, which may have no pixel on screen

    @classmethod
    def of(cls, result: Result, index: int, color: str) -> "Recoloring":
        packed = np.packbits(result.labels == index).tobytes()
        return cls(color, packed, result.labels.shape, (result.model.digest, index))

    def match(self, result: Result) -> tuple[float, int] | None:
        """The IoU and the label of the cluster most like those pixels, unless none is."""
        if self.origin[0] == result.model.digest:
            return math.inf, self.origin[1]
        bits = np.unpackbits(np.frombuffer(self.packed_mask, np.uint8), count=math.prod(self.shape))
        mask = resample(bits.view(bool).reshape(self.shape), *result.labels.shape)
        sizes, shared = (
            np.bincount(labels + 1, minlength=result.k + 1)[1:]
            for labels in (result.labels.ravel(), result.labels[mask])
        )
        overlaps = shared / np.maximum(sizes + shared.sum() - shared, 1)
        overlaps[shared < _LEAST_SHARED * sizes] = 0
        return (overlaps.max(), int(overlaps.argmax())) if overlaps.any() else None


@dataclass(frozen=True)
class Making:
    paint: str = CENTERS
    swatches: tuple[str, ...] = ()  # as a link has them: a colour or "" for each cluster on show
    keep: tuple[Point, ...] = ()
    recolorings: tuple[Recoloring, ...] = field(default=(), compare=False)  # the newest last

    def swatches_at(self, k: int) -> tuple[str, ...]:
        return self.swatches if len(self.swatches) == k else ("",) * k

    def recolored(self, result: Result, index: int, color: str) -> "Making":
        new = Recoloring.of(result, index, _swatch(color.removeprefix("#")))
        others = [old for old in self.on(result).recolorings if old.origin != new.origin]
        return replace(self, recolorings=(*others, new)[-2 * MAX_K :]).on(result)

    def on(self, result: Result) -> "Making":
        """With the swatches of that result's clusters. Those from a link are tied to its pixels."""
        recolorings = self.recolorings or tuple(
            Recoloring.of(result, index, color)
            for index, color in enumerate(self.swatches_at(result.k))
            if color
        )
        if not recolorings:
            return self
        matches = [(*fit, each.color) for each in recolorings if (fit := each.match(result))]
        colors = {index: color for _, index, color in sorted(matches, key=lambda fit: fit[0])}
        swatches = tuple(colors.get(index, "") for index in range(result.k))
        return replace(self, swatches=swatches, recolorings=recolorings)

    def painted(self, model: AnyModel, inks: Sequence[str] = ()) -> AnyModel:
        """In the chosen inks, or else those given, under any recolouring."""
        inks = inks_for(model, self.paint) if self.paint in INKS else inks or [""] * model.k
        pairs = zip(self.swatches_at(model.k), inks, strict=True)
        colors = [swatch or ink for swatch, ink in pairs]
        return model.described(colors=colors) if any(colors) else model

    def query(self) -> dict[str, str]:
        swatches = ",".join(color[1:] or "-" for color in self.swatches)
        texts = {
            "paint": "" if self.paint == CENTERS else self.paint,
            "swatches": swatches if any(self.swatches) else "",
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
