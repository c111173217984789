"""The output folder of a run: rows are kept as they come, and the same command goes on."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from kseg.cli.files import (
    JOURNAL_NAME,
    OBJECTS_NAME,
    TABLE_NAME,
    WORKBOOK_NAME,
    Inputs,
    check_folder,
    check_output,
)
from kseg.cli.journal import Entry, Journal, Line
from kseg.measuring.batch import Item, titles
from kseg.output import export
from kseg.output.records import Row
from kseg.output.workbook import Sheet, class_sheet, workbook
from kseg.segmentation.model import Model
from kseg.segmentation.model_file import load_model, model_json
from kseg.support.files import UNFINISHED, append_whole, write_whole, writing

_GROWING = "growing"  # The journal says this of the table, or gives its digest once it is whole.


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Past:
    """What a folder's journal says. A damaged journal says nothing."""

    def __init__(self, journal: Journal | None = None) -> None:
        self.head: Line = {}
        self.table = ""
        self.prefixes: set[str] = set()  # under which that run may have written
        self.files: set[str] = set()
        self.digests: set[str] = set()  # of the further tables, as they were written
        self.pictures: dict[str, tuple[int, list[str]]] = {}  # each row's place and identity
        try:
            for place, line in journal.lines() if journal else ():
                self.head = self.head or line
                self.table = line.get("table", self.table)
                self.prefixes.update(line.get("prefixes", ()))
                self.files.update(line.get("stale", ()))
                self.digests.update(line.get("digests", ()))
                if "entry" in line:
                    entry = Entry(**line["entry"])
                    self.files.update(entry.files)
                    self.pictures[entry.row["file"]] = place, line["identity"]
        except (KeyError, TypeError):
            self.head = {}


class Request(NamedTuple):
    """What a command wants in its output folder."""

    folder: Path
    items: Sequence[Item]
    kinds: Sequence[str]
    further: Sequence[str]
    recipe: list[Any]
    overwrite: bool


def open_run(request: Request, inputs: Inputs) -> "Run":
    folder, items, kinds, further, recipe, overwrite = request
    return Run(folder, items, kinds, recipe, inputs, overwrite, further)


class Run:
    """Made before any work, which it refuses if that would replace what is not its own."""

    def __init__(
        self,
        folder: Path,
        items: Sequence[Item],
        kinds: Sequence[str],
        recipe: list[Any],
        inputs: Inputs,
        overwrite: bool,
        further: Sequence[str] = (),
    ) -> None:
        """`further` names the tables that are written once the rows are all there."""
        check_folder(folder)
        self._folder, self._table, self._kinds = folder, folder / TABLE_NAME, kinds
        self._items, self._titles = items, titles(items)
        self._prefixes = {prefix.casefold() for _, prefix in self._titles}
        self._recipe = hashlib.sha256(ascii(recipe).encode()).hexdigest()
        self._journal = Journal(folder / JOURNAL_NAME)
        self._places: dict[int, int] = {}  # of each picture's entry in the journal
        self._shapes: dict[tuple[str, ...], int] = {}  # each set of columns, and its first row
        self._columns: list[str] | None = None  # those in the table, once it is this run's
        self._has_begun = self._holds_back = False
        past = Past(self._journal)
        is_whole = past.table not in ("", _GROWING)
        self._goes_on = (
            past.head.get("recipe") == self._recipe
            and past.pictures.keys() <= {name for name, _ in self._titles}
            and not (is_whole and (overwrite or _digest(self._table) not in (past.table, None)))
        )
        self._past = past if self._goes_on else Past()
        check_output(self._table, inputs, overwrite or self._goes_on)
        self._further, self._outdated = further, list[Path]()
        self._classes: list[Row] = []
        for path in (folder / OBJECTS_NAME, folder / WORKBOOK_NAME):
            is_ours = _digest(path) in past.digests
            if path.name in further:
                check_output(path, inputs, overwrite or (self._goes_on and is_ours))
            elif is_ours and overwrite:
                self._outdated.append(path)
        self._stale: dict[str, list[str]] = {}  # by prefix: what a new result must not leave
        for path in folder.iterdir() if folder.is_dir() else ():
            prefix, kind = self._reading(path.name)
            if kind in kinds:
                check_output(path, inputs, overwrite or prefix in self._past.prefixes)
            is_ours = path.name in past.files and (overwrite or self._goes_on)
            if prefix and (kind in kinds or is_ours) and path not in inputs:
                self._stale.setdefault(prefix, []).append(path.name)
        self.done = {number for number in range(len(items)) if self._recall(number)}
        self.model = self._saved_model()

    def _reading(self, name: str) -> tuple[str, str]:
        """The prefix and kind of export that a file has, if it is named after one of the inputs."""
        found = export.readings(name.casefold())
        return next((one for one in found if one[0] in self._prefixes), ("", ""))

    def writes(self, path: Path) -> bool:
        is_named = (
            path.name in (TABLE_NAME, JOURNAL_NAME, *self._further)
            or self._reading(path.name)[1] in self._kinds
        )
        return is_named and path.resolve().parent == self._folder.resolve()

    def _identity(self, number: int) -> list[str]:
        return [self._items[number].key, self._titles[number][1]]

    def _recall(self, number: int) -> bool:
        """Take over the picture's row if its file is unchanged. Says whether nothing is missing."""
        place, identity = self._past.pictures.get(self._titles[number][0], (0, []))
        if identity != self._identity(number):
            return False
        self._places[number] = place
        entry = self.earlier(number)
        self._note_shape(number, entry.row)
        return bool(entry.record) and all((self._folder / name).exists() for name in entry.files)

    def _saved_model(self) -> Model | None:
        if not (text := self._past.head.get("model")):
            return None
        return replace(load_model(text.encode()), notes=tuple(self._past.head.get("notes", ())))

    def earlier(self, number: int) -> Entry:
        return Entry(**self._journal.at(self._places[number])["entry"])

    def __enter__(self) -> Self:
        return self

    def begin(self, model: Model | None) -> None:
        self._classes = class_sheet(model) if model else []
        self._folder.mkdir(parents=True, exist_ok=True)
        for draft in self._folder.glob(UNFINISHED):
            draft.unlink()
        # An earlier table stays until there is a new one to put in its place.
        self._holds_back = self._table.exists() and not self._past.table
        with writing(self._table):
            if not self._goes_on:
                trace = getattr(model, "trace", None)
                self._journal.restart(
                    {
                        "recipe": self._recipe,
                        "model": model and model_json(model).decode(),
                        "notes": model.notes if model else (),
                        "iterations": trace.rounds if trace else 0,
                        "digests": [_digest(self._folder / name) or "" for name in self._further],
                        "stale": [name for names in self._stale.values() for name in names],
                    }
                )
            if new := self._prefixes - self._past.prefixes:
                self._journal.add({"prefixes": sorted(new)})
        self._has_begun = True

    def add(self, number: int, entry: Entry, files: dict[str, bytes]) -> Entry:
        """The files come first, so that a row always has them."""
        is_repair = number in self._places and self.earlier(number).record is not None
        for name, data in files.items():
            if not (is_repair and (self._folder / name).exists()):
                write_whole(self._folder / name, data)
        written = {name.casefold(): name for name in files}
        for name in self._stale.pop(self._titles[number][1].casefold(), ()):
            path, twin = self._folder / name, written.get(name.casefold())
            # On most disks, a name that differs only in case is the file just written.
            if path.exists() and not (twin and os.path.samefile(path, self._folder / twin)):
                path.unlink()
        if entry.record and self.model:  # A saved model does not say how it was fitted.
            entry.record["iterations"] = self._past.head.get("iterations", 0)
        is_new = number not in self._places
        with writing(self._table):
            line = {"identity": self._identity(number), "entry": entry._asdict()}
            self._places[number] = self._journal.add(line)
            self._note_shape(number, entry.row)
            if is_new and self._columns and entry.row.keys() <= set(self._columns):
                cells = (entry.row.get(name, "") for name in self._columns)
                append_whole(self._table, export.csv_line(cells))
            elif not self._holds_back and (is_new or not self._columns):
                self._write_table()
        return entry

    def _note_shape(self, number: int, row: Row) -> None:
        self._shapes[tuple(row)] = min(number, self._shapes.get(tuple(row), number))

    def _rows(self) -> Iterator[Row]:
        return (self.earlier(number).row for number in sorted(self._places))

    def _table_columns(self) -> list[str]:
        shapes = sorted(self._shapes, key=self._shapes.__getitem__)
        return export.columns_of([dict.fromkeys(shape) for shape in shapes])

    def _write_table(self) -> None:
        columns = self._table_columns()
        if not self._holds_back:
            self._journal.add({"table": _GROWING})
        write_whole(self._table, export.csv_lines(columns, self._rows()))
        self._columns = columns

    def _objects(self) -> Iterator[Row]:
        return (row for number in sorted(self._places) for row in self.earlier(number).objects)

    def _write_further(self, name: str) -> None:
        shapes = dict.fromkeys(tuple(row) for row in self._objects())
        columns = export.columns_of([dict.fromkeys(shape) for shape in shapes]) or ["file", "id"]
        if name == OBJECTS_NAME:
            data = b"".join(export.csv_lines(columns, self._objects()))
        else:
            sheets = Sheet(self._table_columns(), self._rows()), Sheet(columns, self._objects())
            data = workbook({"pictures": sheets[0], "objects": sheets[1], "classes": self._classes})
        with writing(self._folder / name):
            self._journal.add({"digests": [hashlib.sha256(data).hexdigest()]})
        write_whole(self._folder / name, data)

    def __exit__(self, _: object, problem: BaseException | None, __: object) -> None:
        if not self._has_begun:
            return
        is_untouched = len(self.done) == len(self._items) and self._past.table == _digest(
            self._table
        )
        if problem is None:
            for path in self._outdated:
                path.unlink(missing_ok=True)
            for name in self._further:
                if not is_untouched or not (self._folder / name).exists():
                    self._write_further(name)
            if not is_untouched:
                with writing(self._table):
                    self._write_table()
                    self._journal.add({"table": _digest(self._table)})
        elif isinstance(problem, KeyboardInterrupt | SystemExit | BrokenPipeError):
            with suppress(OSError):
                if self._places and not is_untouched:
                    self._holds_back = False
                    self._write_table()
                    if OBJECTS_NAME in self._further:
                        self._write_further(OBJECTS_NAME)
