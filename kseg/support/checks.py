"""Checking numbers, points and names that come from a caller or a file."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

MAX_NAME = 100
Point = tuple[float, float]  # fractions of a picture's width and height


def check_number(name: str, value: Any, low: float = 1e-9, high: float = 1e9) -> None:
    """Raise a ValueError that names the value, unless it is a number in this range."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}")


def check_text(name: str, value: Any) -> None:
    """Raise a ValueError that names the value, unless it is one short line of text."""
    if not (isinstance(value, str) and len(value) <= MAX_NAME and value.isprintable()):
        raise ValueError(f"{name} must be one line of at most {MAX_NAME} characters")


def checked_point(point: Point) -> Point:
    """The point as two floats from 0 to 1, or a ValueError."""
    x, y = point
    for fraction in (x, y):
        check_number("a point's place, as a fraction of the picture,", fraction, 0, 1)
    return float(x), float(y)


def checked_points(name: str, points: Iterable[Point]) -> tuple[Point, ...]:
    """Each point checked, or a ValueError that names the argument."""
    try:
        pairs = [(x, y) for x, y in points]
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a list of (x, y), such as [(0.5, 0.5)]") from None
    return tuple(map(checked_point, pairs))
