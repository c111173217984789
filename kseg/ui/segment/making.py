"""What a visitor has made of one picture: its paint, and the things kept for a cut-out."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from kseg.output.inks import INKS, inks_for
from kseg.picture.picture import resample
from kseg.segmentation.outlining import MOST_CLICKS, Box, Prompt
from kseg.segmentation.result import AnyModel, Result
from kseg.segmentation.settings import parse
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.checks import Point

CENTERS, OWN_COLORS = "centres", "own"
PAINTS = (CENTERS, OWN_COLORS, *INKS)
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
        """A colour for the pixels that cluster `index` has in this result."""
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
    """One picture's paint, recoloured clusters, and the clicks that select its cut-out."""

    paint: str = "riso"  # of the poster, like the swatches
    swatches: tuple[str, ...] = ()  # as a link has them: a colour or "" for each cluster on show
    keep: tuple[Point, ...] = ()  # this and the next three are the cut-out's `Prompt`
    drop: tuple[Point, ...] = ()
    box: Box | None = None
    reading: int = 0
    recolorings: tuple[Recoloring, ...] = field(default=(), compare=False)  # the newest last

    @property
    def prompt(self) -> Prompt:
        """What was said of the thing to cut out."""
        return Prompt(self.keep, self.drop, self.box, self.reading)

    def swatches_at(self, k: int) -> tuple[str, ...]:
        """The k swatches, or k blanks if they were chosen for another number of clusters."""
        return self.swatches if len(self.swatches) == k else ("",) * k

    def recolored(self, result: Result, index: int, color: str) -> "Making":
        """A copy in which cluster `index` of the result has that colour in hex."""
        new = Recoloring.of(result, index, _swatch(color.removeprefix("#")))
        earlier = [old for old in self.on(result).recolorings if old.origin != new.origin]
        return replace(self, recolorings=(*earlier, new)[-2 * MAX_K :]).on(result)

    def on(self, result: Result) -> "Making":
        """A copy whose swatches follow each recolouring to this result's most similar cluster.

        Swatches from a link have no pixels yet, so they are first tied to this result's.
        """
        recolorings = self.recolorings or tuple(
            Recoloring.of(result, index, color)
            for index, color in enumerate(self.swatches_at(result.k))
            if color
        )
        if not recolorings:
            return self
        matches = [
            (*match, recoloring.color)
            for recoloring in recolorings
            if (match := recoloring.match(result))
        ]
        matches.sort(key=lambda match: match[0])  # so that a cluster's best match is written last
        colors = {index: color for _, index, color in matches}
        swatches = tuple(colors.get(index, "") for index in range(result.k))
        return replace(self, swatches=swatches, recolorings=recolorings)

    def painted(self, model: AnyModel, inks: Sequence[str] = ()) -> AnyModel:
        """The model in the chosen set of inks, or else in `inks`. Recolourings override both."""
        if self.paint in INKS:
            inks = inks_for(model, self.paint)
        pairs = zip(self.swatches_at(model.k), inks or [""] * model.k, strict=True)
        colors = [swatch or ink for swatch, ink in pairs]
        return model.described(colors=colors) if any(colors) else model

    def query(self, is_poster: bool) -> dict[str, str]:
        """The parameters for a link, which PARSERS read. Paint would make it open the poster."""
        swatches = ",".join(color[1:] or "-" for color in self.swatches)
        texts = {
            "paint": self.paint if is_poster else "",
            "swatches": swatches if is_poster and any(self.swatches) else "",
            "keep": ",".join(f"{number:g}" for point in self.keep for number in point),
            "drop": ",".join(f"{number:g}" for point in self.drop for number in point),
            "box": ",".join(f"{number:g}" for number in self.box or ()),
            "reading": str(self.reading or ""),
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


def _points(name: str, text: str) -> tuple[Point, ...]:
    words = text.split(",", 2 * MOST_CLICKS - 1)
    if len(words) % 2 or not all(re.fullmatch(r"0(\.[0-9]+)?", word) for word in words):
        raise ValueError(f"{name} must be at most {MOST_CLICKS} pairs of fractions, like 0.5,0.25")
    return tuple(zip(map(float, words[::2]), map(float, words[1::2]), strict=True))


def _box(text: str) -> Box:
    try:
        box: Box = parse("crop", text)
    except ValueError:
        raise ValueError("box must be left, top, right and bottom, like 0.1,0.1,0.5,0.9") from None
    return box


def _reading(text: str) -> int:
    if text not in ("0", "1", "2"):
        raise ValueError("reading must be 0, 1 or 2")
    return int(text)


# By their names in a link.
PARSERS: dict[str, Callable[[str], Any]] = {
    "paint": _paint,
    "swatches": lambda text: tuple(map(_swatch, text.split(",", MAX_K - 1))),
    "keep": partial(_points, "keep"),
    "drop": partial(_points, "drop"),
    "box": _box,
    "reading": _reading,
}
