"""The record of a run, a line of JSON at a time, from which the same command can go on."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from kseg.measuring.items import TABLE_NAME
from kseg.output.records import Row
from kseg.support.files import append_whole, write_whole

Line = dict[str, Any]


class Entry(NamedTuple):
    """All that is written and printed for one picture."""

    row: Row
    files: list[str]
    summary: str
    record: Row | None  # None if the picture failed
    objects: Sequence[Row] = ()


def _encoded(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"


class Journal:
    """The journal's file. A line's place is its offset in bytes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._end = 0  # of the last whole line

    def lines(self) -> Iterator[tuple[int, Line]]:
        """Each whole line with its place. A kill may have cut the last one short."""
        if not self.path.is_file():
            return
        with self.path.open("rb") as file:
            for text in file:
                try:
                    line = json.loads(text)
                except ValueError:
                    return
                if not text.endswith(b"\n") or not isinstance(line, dict):
                    return
                place, self._end = self._end, file.tell()
                yield place, line

    def at(self, place: int) -> Line:
        """The line at a place."""
        with self.path.open("rb") as file:
            file.seek(place)
            return json.loads(file.readline())

    def restart(self, line: Line) -> None:
        """Replace the journal with one line."""
        write_whole(self.path, data := _encoded(line))
        self._end = len(data)

    def add(self, line: Line) -> int:
        """Append a line after the last whole one. Gives its place."""
        place, self._end = self._end, append_whole(self.path, _encoded(line), self._end)
        return place


@lru_cache(maxsize=64)
def _shared(columns: tuple[str, ...]) -> tuple[str, ...]:
    """One copy for all the rows with these columns, so that a long run stays small."""
    return columns


class Recorded(NamedTuple):
    """What is held in memory of a picture's entry. The rest stays in the journal."""

    place: int
    identity: list[str]
    columns: tuple[str, ...]
    files: list[str]
    succeeded: bool

    @classmethod
    def of(cls, place: int, identity: list[str], entry: Entry) -> Self:
        """The summary of the entry at that place in the journal."""
        return cls(place, identity, _shared(tuple(entry.row)), entry.files, bool(entry.record))


@dataclass
class PreviousRun:
    """What a folder's journal says. A damaged journal says nothing."""

    recipe: str = ""
    model: str | None = None  # as its file would be
    notes: tuple[str, ...] = ()
    iterations: int = 0
    pictures: dict[str, Recorded] = field(default_factory=dict)  # by the row's name
    prefixes: set[str] = field(default_factory=set)  # under which it may have written exports
    files: set[str] = field(default_factory=set)  # exports that it wrote, or was to remove
    replaces: str | None = None  # the digest of the table that --overwrite let it replace
    table_digests: set[str] = field(default_factory=set)  # two, if it was killed while writing
    final_digests: set[str] = field(default_factory=set)  # of objects.csv and the workbook
    is_finished: bool = False

    @classmethod
    def read(cls, journal: Journal) -> Self:
        """Replay the journal."""
        run = cls()
        try:
            for place, line in journal.lines():
                run._replay(place, line)
        except (KeyError, TypeError):
            return cls()
        return run

    def _replay(self, place: int, line: Line) -> None:
        if place == 0:
            self.recipe, self.model = line["recipe"], line["model"]
            self.notes, self.iterations = tuple(line["notes"]), line["iterations"]
            self.replaces = line.get("replaces")
        self.prefixes.update(line.get("prefixes", ()))
        self.files.update(line.get("stale", ()))
        self.final_digests.update(line.get("digests", ()))
        if "growing" in line:
            self.table_digests, self.replaces = set(line["growing"]), None
        if "table" in line:  # the last line of a finished run
            self.table_digests, self.is_finished = {line["table"]}, True
        if "entry" in line:
            entry = Entry(**line["entry"])
            self.files.update(entry.files)
            self.pictures[entry.row["file"]] = Recorded.of(place, line["identity"], entry)
            self.is_finished = False

    def may_replace(self, name: str, digest: str) -> bool:
        """Whether a table is as this run wrote it, or as it was when --overwrite was given."""
        if name == TABLE_NAME:
            return digest in self.table_digests or digest == self.replaces
        return digest in self.final_digests
