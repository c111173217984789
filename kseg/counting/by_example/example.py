"""What is kept of a thing that was pointed at: numbers that describe it, and none of its pixels."""

import base64
import binascii
import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kseg.support.arrays import Array
from kseg.support.checks import Point, check_number, check_text, checked_point
from kseg.support.errors import KsegError

FEATURES = 256
MOST_EXAMPLES, MOST_KINDS = 100, 8
_FINGERPRINT_SAMPLES = 500  # along each side

Place = Sequence[float]  # a click as (x, y), or a box as (left, top, right, bottom)
Places = Iterable[Place] | Mapping[str, Iterable[Place]]


class Looks(NamedTuple):
    """What a thing looks like. For n things, each has them on a first axis."""

    features: Array  # the network's FEATURES, averaged over the thing
    color: Array  # in Lab
    contrast: Array  # that colour, less the one around it
    across: Array  # the diameter of a disc of its area, in the picture's pixels
    elongation: Array  # length over width
    fullness: Array  # 1 for an ellipse, and less for what is bent or lobed

    @staticmethod
    def stacked(each: Iterable["Looks"]) -> "Looks":
        """From those of single things."""
        return Looks(*map(np.array, zip(*each, strict=True)))


@dataclass(frozen=True)
class Example:
    """A thing to count, or with `kind` None one not to count. An only kind may be unnamed: ""."""

    kind: str | None
    picture: str  # its picture's `fingerprint`. There it always counts, or never.
    pixels: int  # in that picture
    point: Point
    box: tuple[float, ...]  # left, top, right and bottom, as fractions
    across: float
    elongation: float
    fullness: float
    color: tuple[float, ...]
    contrast: tuple[float, ...]
    features: str = field(repr=False)  # little-endian float16, in base64

    def __post_init__(self) -> None:
        if self.kind is not None:
            check_text("a kind's name", self.kind)
        check_text("an example's picture", self.picture)
        for name in "pixels", "across", "elongation", "fullness":
            check_number(f"an example's {name}", getattr(self, name), 0.001)
        object.__setattr__(self, "point", checked_point(self.point))
        object.__setattr__(self, "box", checked_place(self.box))
        for name in "color", "contrast":
            object.__setattr__(self, name, values := tuple(getattr(self, name)))
            for value in values:
                check_number(f"an example's {name}", value, -300, 300)
        features = self.looks.features
        lengths = len(self.box), len(self.color), len(self.contrast), len(features)
        if lengths != (4, 3, 3, FEATURES) or not np.isfinite(features).all():
            raise ValueError("an example has the wrong number of values")

    @classmethod
    def of(
        cls, kind: str | None, pixels: Array, point: Point, box: Place, looks: Looks
    ) -> "Example":
        """For a thing in these H x W x 3 pixels."""

        def rounded(values: Any, digits: int = 3) -> Any:
            return np.round(np.array(values, float), digits).tolist()

        return cls(
            kind,
            fingerprint(pixels),
            len(pixels) * pixels.shape[1],
            rounded(point, 5),
            rounded(box, 5),
            across=rounded(looks.across),
            elongation=rounded(looks.elongation),
            fullness=rounded(looks.fullness),
            color=rounded(looks.color),
            contrast=rounded(looks.contrast),
            features=base64.b64encode(looks.features.astype("<f2").tobytes()).decode(),
        )

    @property
    def looks(self) -> Looks:
        """As arrays."""
        try:
            features = np.frombuffer(base64.b64decode(self.features), "<f2").astype(np.float32)
        except (binascii.Error, ValueError):
            raise ValueError("an example's features are not valid") from None
        values = self.color, self.contrast, self.across, self.elongation, self.fullness
        return Looks(features, *map(np.array, values))

    def sizes_in(self, pixels: int) -> tuple[float, float]:
        """The least and greatest width that it may have in a picture of so many pixels.

        That picture may be a larger or smaller part of the scene, or a resized copy.
        """
        resized = self.across * math.sqrt(pixels / self.pixels)
        return min(self.across, resized), max(self.across, resized)


def fingerprint(pixels: Array) -> str:
    """Tells the picture in which an example was given from all others."""
    step = max(1, max(pixels.shape[:2]) // _FINGERPRINT_SAMPLES)
    return hashlib.sha256(pixels[::step, ::step].tobytes()).hexdigest()[:16]


def added(examples: Sequence[Example], new: Example) -> tuple[Example, ...]:
    """With the new one, in place of any of that thing or its parts. Empty if none is to count."""

    def holds(example: Example, point: Point) -> bool:
        left, top, right, bottom = example.box
        return left <= point[0] <= right and top <= point[1] <= bottom

    def is_same(old: Example) -> bool:
        corners = (old.box[0], old.box[1]), (old.box[2], old.box[3])
        is_part = old.kind == new.kind and all(holds(new, corner) for corner in corners)
        is_level = holds(old, new.point) and holds(new, old.point)
        return old.picture == new.picture and (is_part or is_level)

    kept = *(old for old in examples if not is_same(old)), new
    return kept if kinds_of(kept) else ()


def kinds_of(examples: Iterable[Example]) -> tuple[str, ...]:
    """In the order in which they were first given."""
    return tuple(dict.fromkeys(each.kind for each in examples if each.kind is not None))


def checked_place(place: Any) -> tuple[float, ...]:
    """A click, or a box with its corners in order. Raises ValueError."""
    if not hasattr(place, "__len__") or isinstance(place, str) or len(place) not in (2, 4):
        raise ValueError(
            "examples are a list of clicks (x, y) and boxes (left, top, right, bottom), as "
            "fractions of the picture, such as [(0.5, 0.5)]"
        )
    first, last = checked_point(tuple(place[:2])), checked_point(tuple(place[-2:]))
    if len(place) == 2:
        return first
    if first[0] == last[0] or first[1] == last[1]:
        raise ValueError("a box must have a width and a height")
    return *map(min, first, last), *map(max, first, last)


def check_kinds(of_examples: Sequence[str | None]) -> None:
    """Raise a ValueError unless examples of these kinds, one each, can be counted by."""
    kinds = set(of_examples) - {None}
    if len(of_examples) > MOST_EXAMPLES or len(kinds) > MOST_KINDS:
        raise KsegError(f"A count takes up to {MOST_EXAMPLES} examples, of {MOST_KINDS} kinds.")
    if of_examples and not kinds:
        raise ValueError("Give an example of what to count before one of what not to count.")
    if "" in kinds and len(kinds) > 1:
        raise ValueError("With several kinds, each example needs its kind's name.")


def with_kinds(like: Places, unlike: Iterable[Place]) -> list[tuple[Place, str | None]]:
    """Each click or box with its kind. `like` may map the names of several kinds to theirs."""
    named = like if isinstance(like, Mapping) else {"": like}
    wanted = [(place, kind) for kind, places in named.items() for place in places]
    return [*wanted, *((place, None) for place in unlike)]
