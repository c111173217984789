"""The record of a run, a line of JSON at a time, from which the same command can go on."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
    def __init__(self, path: Path) -> None:
        self.path = path
        self._end = 0  # of the last whole line

    def lines(self) -> Iterator[tuple[int, Line]]:
        """With their places, as far as they are whole: a kill may have cut the last one short."""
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
        with self.path.open("rb") as file:
            file.seek(place)
            return json.loads(file.readline())

    def restart(self, line: Line) -> None:
        write_whole(self.path, data := _encoded(line))
        self._end = len(data)

    def add(self, line: Line) -> int:
        place, self._end = self._end, append_whole(self.path, _encoded(line), self._end)
        return place
