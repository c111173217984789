"""Every setting, its default and its range, validated in one place."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from kseg.cluster.fuzzy import HESITATIONS
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.cluster.subtractive import KERNELS
from kseg.color.spaces import SPACES, from_hex, to_hex

Color = tuple[float, float, float]

MAX_K = 64
RANGES: dict[str, tuple[float, float]] = {
    "k": (1, MAX_K),
    "ra": (0.001, 100),
    "rb": (0.001, 100),
    "sigma": (0.01, 100),
    "lightness": (0.05, 2),
    "tolerance": (1e-12, 255),
    "seed": (0, 2**32 - 1),
    "fuzziness": (1.1, 5),
    "yager": (0.1, 1),
    "sugeno": (0, 20),
    "reach": (0, 100),
    "smooth": (0, 5),
    "min_piece": (0, 10),
    "merge": (0, 50),
}
CHOICES: dict[str, Collection[str]] = {
    "init": STARTS,
    "refine": REFINEMENTS,
    "kernel": [name for name in KERNELS if name != "linear"],
    "space": SPACES,
    "hesitation": HESITATIONS,
}
_WHOLE = ("k", "seed")
_AUTOMATIC = ("k", "ra", "rb")
# One-word levels of cleaning, as values of smooth, min_piece and merge.
CLEANING = {
    "off": {"smooth": 0.0, "min_piece": 0.0, "merge": 0.0},
    "light": {"smooth": 0.2, "min_piece": 0.01, "merge": 0.0},
    "strong": {"smooth": 0.8, "min_piece": 0.3, "merge": 8.0},
}


@dataclass(frozen=True)
class Settings:
    """The keywords of `kseg.segment`. docs/library.md gives each one's meaning and unit."""

    k: int | str = 3
    init: str | tuple[Color, ...] = "kernel-subtractive"
    refine: str = "kmeans"
    ra: float | str = "auto"
    rb: float | str = "auto"
    kernel: str = "gaussian"
    sigma: float = 0.5
    space: str = "rgb"
    lightness: float = 1.0
    tolerance: float = 1.0
    seed: int = 0
    fuzziness: float = 2.0
    hesitation: str = "yager"
    yager: float = 0.85
    sugeno: float = 2.0
    background: Color | None = None
    reach: float = 20.0
    crop: tuple[float, float, float, float] | None = None
    smooth: float = 0.0
    min_piece: float = 0.0
    merge: float = 0.0

    def __post_init__(self) -> None:
        for name in NAMES:
            object.__setattr__(self, name, checked(name, getattr(self, name)))
        if not isinstance(self.init, str) and self.k != len(self.init):
            raise ValueError(f"init has {len(self.init)} colours, so k must be too, not {self.k!r}")

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """Like the constructor, but given starts set k, and an unknown name is a ValueError."""
        values = {name: checked(name, value) for name, value in given.items()}
        if isinstance(values.get("init"), tuple):
            values.setdefault("k", len(values["init"]))
        return cls(**values)

    @property
    def kernel_in_use(self) -> str:
        return "linear" if self.init == "subtractive" else self.kernel

    @property
    def cleans(self) -> bool:
        return bool(self.smooth or self.min_piece or self.merge)

    @property
    def uncleaned(self) -> "Settings":
        return replace(self, smooth=0, min_piece=0, merge=0) if self.cleans else self

    @property
    def selection(self) -> tuple[Any, ...]:
        """The settings that decide which pixels count."""
        return self.crop, self.background, self.reach

    def uses(self, name: str) -> bool:
        """Whether the chosen start or refinement reads that setting."""
        start = STARTS[self.init].uses if isinstance(self.init, str) else ()
        return name in start or name in REFINEMENTS[self.refine].uses

    def changed(self) -> dict[str, str]:
        """The settings that differ from their defaults, as `parse` reads them."""
        values = {name: getattr(self, name) for name in NAMES}
        return {
            n: _as_text(n, value) for n, value in values.items() if value != getattr(DEFAULTS, n)
        }


NAMES = tuple(field.name for field in fields(Settings))


def checked(name: str, value: Any) -> Any:
    """The value in its standard type, or a ValueError that names the setting and its range."""
    if name in RANGES:
        return _number(name, value)
    if name in CHOICES:
        if isinstance(value, str) and value in CHOICES[name]:
            return value
        colors = _array(value, 255)
        if name == "init" and colors.shape[1:] == (3,) and 1 <= len(colors) <= MAX_K:
            return tuple(map(tuple, colors.tolist()))
        also = f", or 1 to {MAX_K} colours with levels from 0 to 255" if name == "init" else ""
        raise _refusal(name, f"one of {', '.join(CHOICES[name])}{also}", value)
    if name not in NAMES:
        raise ValueError(f"{name!r:.40} is not a setting; the settings are {', '.join(NAMES)}")
    if value is None:
        return None
    if name == "background":
        if (color := _array(value, 255)).shape == (3,):
            return tuple(color.tolist())
        raise _refusal(name, "a colour, with red, green and blue from 0 to 255", value)
    if (box := _array(value, 1)).shape == (4,) and (box[:2] < box[2:]).all():
        return tuple(box.tolist())
    raise _refusal(name, "left, top, right, bottom as fractions from 0 to 1, with some area", value)


def parse(name: str, text: str) -> Any:
    """A checked setting from a link or the command line. Colours are hex, lists use commas."""
    value: Any = text.strip().lower()
    try:
        if name in RANGES:
            value = int(value) if name in _WHOLE else float(value)
        elif name == "init":
            value = [from_hex(color) for color in value.split(",")]
        elif name == "background":
            value = from_hex(value)
        elif name == "crop":
            value = [float(edge) for edge in value.split(",")]
    except ValueError:
        pass  # It may be a word such as "auto"; if not, `checked` says what is allowed.
    return checked(name, value)


def _as_text(name: str, value: Any) -> str:
    if not isinstance(value, tuple):
        return str(value)
    if name == "background":
        return to_hex(value)[1:]
    return ",".join(to_hex(part)[1:] if name == "init" else str(part) for part in value)


def _number(name: str, value: Any) -> Any:
    low, high = RANGES[name]
    if name in _AUTOMATIC and isinstance(value, str) and value == "auto":
        return value
    number: Any = value
    is_number = isinstance(value, Integral if name in _WHOLE else Real) and not isinstance(
        value, bool
    )
    if is_number and low <= number <= high:
        return int(number) if name in _WHOLE else float(number)
    kind = "a whole number" if name in _WHOLE else "a number"
    also = ', or "auto"' if name in _AUTOMATIC else ""
    raise _refusal(name, f"{kind} from {low} to {high}{also}", value)


def _array(value: Any, top: float) -> Any:
    """The value as floats from 0 to `top`; empty if it is anything else."""
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)
    return array if ((array >= 0) & (array <= top)).all() else np.empty(0)


def _refusal(name: str, allowed: str, value: Any) -> ValueError:
    return ValueError(f"{name} must be {allowed}, not {value!r:.40}")


DEFAULTS = Settings()
