"""Counts and lists in plain English."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """As in "1 picture" and "2,000 pictures"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def in_words(names: Sequence[object]) -> str:
    """As in "a, b and c"."""
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    text = ", ".join(names[:most])
    return f"{text} and {len(names) - most:,} more" if len(names) > most else text
