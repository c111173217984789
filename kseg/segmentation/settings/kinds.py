"""The kinds of setting: how a value is checked, read from text and written as text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import IntEnum, auto
from numbers import Integral, Real
from typing import Any

import numpy as np

from kseg.color.spaces import from_hex, to_hex
from kseg.support.arrays import Array

Color = tuple[float, float, float]

MAX_K = 64
_REFUSED = object()


class Stage(IntEnum):
    """The steps from a picture to its labels. A setting matters from one of them on."""

    SELECT = auto()  # which pixels count
    SCENE = auto()  # their colours are counted, or their superpixels described
    POINTS = auto()  # those are placed in a working space
    START = auto()
    REFINE = auto()
    CLEAN = auto()


@dataclass(frozen=True)
class Description(ABC):
    """One setting. Controls, options, links, signatures and cache keys are all made from this."""

    default: Any
    label: str
    help: str
    _: KW_ONLY
    range: tuple[float, float] = (0, 0)  # of a number
    step: float = 0  # a whole step makes a number whole
    may_be_automatic: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)  # with their titles
    stage: Stage = Stage.SELECT
    applies: Callable[[Any], bool] = lambda settings: True  # given the other settings
    is_per_picture: bool = False  # In the dashboard it stays with its picture.

    @property
    @abstractmethod
    def allowed(self) -> str:
        """What may be given, in words."""

    @abstractmethod
    def standard(self, value: Any) -> Any:
        """The value in its standard type, or _REFUSED."""

    def checked(self, name: str, value: Any) -> Any:
        """The value in its standard type, or a ValueError that says what is allowed."""
        if value is self.default:  # as most are, and a page checks them often
            return value
        if (standard := self.standard(value)) is _REFUSED:
            raise ValueError(f"{name} must be {self.allowed}, not {value!r:.40}")
        return standard

    def from_text(self, text: str) -> Any:
        """As a link or an option gives it; not yet checked."""
        return text

    def as_text(self, value: Any) -> str:
        """The reverse of `from_text`."""
        return str(value)


def setting(described: Description, stage: Stage, **when: Any) -> Any:
    """A dataclass field that carries its description."""
    described = replace(described, stage=stage, **when)
    return field(default=described.default, metadata={"description": described})


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _array(value: Any, top: float) -> Array:
    """The value as floats from 0 to `top`; empty if it is anything else."""
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)
    return array if ((array >= 0) & (array <= top)).all() else np.empty(0)


class NumberSetting(Description):
    """A number in a range, or perhaps "auto"."""

    @property
    def allowed(self) -> str:
        """The range, in words."""
        kind = "a whole number" if isinstance(self.step, int) else "a number"
        text = f"{kind} from {self.range[0]} to {self.range[1]}"
        return f'{text}, or "auto"' if self.may_be_automatic else text

    def standard(self, value: Any) -> Any:
        """An int if the step is one, otherwise a float. Booleans are refused."""
        if self.may_be_automatic and _is_auto(value):
            return value
        is_number = isinstance(value, Integral if isinstance(self.step, int) else Real)
        if is_number and not isinstance(value, bool) and self.range[0] <= value <= self.range[1]:
            return type(self.step)(value)
        return _REFUSED

    def from_text(self, text: str) -> Any:
        """An int or a float, as the step is."""
        return type(self.step)(text)


class ChoiceSetting(Description):
    """One of a few words."""

    @property
    def allowed(self) -> str:
        """The choices, in a list."""
        return f"one of {', '.join(self.choices)}"

    def standard(self, value: Any) -> Any:
        """The word itself, if it is a choice."""
        return value if isinstance(value, str) and value in self.choices else _REFUSED

    def from_text(self, text: str) -> Any:
        """The word, in which "colour" may be spelled either way."""
        return text.replace("colour", "color")


class StartSetting(ChoiceSetting):
    """A start's name, or the starts themselves."""

    @property
    def allowed(self) -> str:
        """The starts' names, and what colours may be given instead."""
        return f"{super().allowed}, or 1 to {MAX_K} colours with levels from 0 to 255"

    def standard(self, value: Any) -> Any:
        """k x 3 sRGB levels as nested tuples, or else a start's name."""
        colors = _array(value, 255)
        if colors.shape[1:] == (3,) and 1 <= len(colors) <= MAX_K:
            return tuple(map(tuple, colors.tolist()))
        return super().standard(value)

    def from_text(self, text: str) -> Any:
        """Colours from hex codes between commas. A name raises ValueError, and stays text."""
        return [from_hex(color) for color in text.split(",")]

    def as_text(self, value: Any) -> str:
        """The name, or hex codes between commas."""
        return value if isinstance(value, str) else ",".join(to_hex(color)[1:] for color in value)


class ColorSetting(Description):
    """A colour, "auto" or None."""

    allowed = 'a colour, with red, green and blue from 0 to 255, or "auto"'

    def standard(self, value: Any) -> Any:
        """Three sRGB levels as a tuple. None and "auto" stay as they are."""
        if value is None or _is_auto(value):
            return value
        return tuple(color.tolist()) if (color := _array(value, 255)).shape == (3,) else _REFUSED

    def from_text(self, text: str) -> Any:
        """The levels of a hex code."""
        return from_hex(text)

    def as_text(self, value: Any) -> str:
        """A hex code without its #, or else the word."""
        return to_hex(value)[1:] if isinstance(value, tuple) else str(value)


class BoxSetting(Description):
    """A rectangle in fractions of the picture, or None."""

    allowed = "left, top, right, bottom as fractions from 0 to 1, with some area"

    def standard(self, value: Any) -> Any:
        """Four floats as a tuple, if they enclose some area. None stays as it is."""
        if (box := _array(value, 1)).shape == (4,) and (box[:2] < box[2:]).all():
            return tuple(box.tolist())
        return None if value is None else _REFUSED

    def from_text(self, text: str) -> Any:
        """The edges, from numbers between commas."""
        return [float(edge) for edge in text.split(",")]

    def as_text(self, value: Any) -> str:
        """The edges with commas between them."""
        return ",".join(map(str, value))
