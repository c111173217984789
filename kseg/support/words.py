"""Counts and lists in plain English."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """As in "1 picture" and "2,000 pictures"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def inflected(count: int, singular: str, plural: str) -> str:
    """The wording that agrees with the count, where adding an s is not enough."""
    return singular if count == 1 else plural


def in_words(names: Sequence[object]) -> str:
    """As in "a, b and c"."""
    *leading, last = map(str, names)
    return f"{', '.join(leading)} and {last}" if leading else last


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are, as in "a, b and 3 more"."""
    text = ", ".join(names[:most])
    return f"{text} and {len(names) - most:,} more" if len(names) > most else text
