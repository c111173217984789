"""What kseg has to say about a picture. Code goes by a note's kind, never by its words."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Self


class NoteKind(Enum):
    """The notes that a page or a table acts on."""

    UNLIKE_MODEL = auto()
    CLIPPED = auto()
    NO_REFERENCE = auto()
    NO_PLAIN_BACKGROUND = auto()
    NO_REAL_SIZES = auto()
    DOUBTFUL_COUNT = auto()
    CLUTTER = auto()
    CLUMPS = auto()


class Note(str):
    """A sentence with a kind. It is a string, so that it prints and saves as one."""

    kind: NoteKind | None

    def __new__(cls, text: str, kind: NoteKind | None = None) -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note


def kind_of(note: str) -> NoteKind | None:
    """A note's kind, or None for a plain remark that nothing acts on."""
    return note.kind if isinstance(note, Note) else None


def kinds_in(notes: Iterable[str]) -> set[NoteKind]:
    """The kinds that these notes have between them."""
    return {kind for note in notes if (kind := kind_of(note))}
