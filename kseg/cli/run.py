"""Writing a run's output folder: rows are kept as they come, so the same command can go on."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from kseg.cli.files import (
    LOCK_NAME,
    OBJECTS_NAME,
    WORKBOOK_NAME,
    Inputs,
    check_folder,
    check_output,
)
from kseg.cli.journal import Entry, Journal, PreviousRun, Recorded
from kseg.cli.plan import FINAL_TABLES, Contents, Plan, Request, make_plan
from kseg.cli.tables import GrowingTable, TableFile
from kseg.measuring.items import JOURNAL_NAME, TABLE_NAME
from kseg.measuring.tables import spreadsheet
from kseg.output import export
from kseg.output.records import Row
from kseg.output.workbook import Sheet
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.model_file import load_model, model_json
from kseg.support.files import UNFINISHED, file_digest, write_whole, writing


@contextmanager
def open_run(request: Request, inputs: Inputs) -> Iterator["Run"]:
    """Lock the folder and plan the run, or refuse it if it would replace what is not its own.

    On leaving, the tables are completed, or after Ctrl-C brought up to the rows so far.
    """
    check_folder(request.folder)
    with _locked(request.folder):
        journal = Journal(request.folder / JOURNAL_NAME)
        previous = PreviousRun.read(journal)
        contents = _contents(request.folder, previous, inputs)
        plan = make_plan(request, previous, contents)
        for name in (TABLE_NAME, *request.final_tables, *plan.replaced):
            path, may_replace = request.folder / name, request.overwrite or name not in plan.foreign
            if not may_replace and name in contents.digests and plan.resumed.recipe:
                raise ValueError(
                    f"{path} was edited, or is not this run's; move it away, or pass --overwrite"
                )
            check_output(path, inputs, may_replace)
        run = Run(request, plan, contents, journal)
        try:
            yield run
        except (KeyboardInterrupt, SystemExit, BrokenPipeError):
            with suppress(OSError, ValueError):  # The journal has the rows in any case.
                run.write_rows_so_far()
            raise
        run.finish()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. A run that writes nothing leaves nothing, not even the folder."""
    from filelock import FileLock, Timeout

    made = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = FileLock(folder / LOCK_NAME, blocking=False)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(
            f"another kseg is writing to {folder}; wait for it, or write somewhere else"
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release instead.
            (folder / LOCK_NAME).unlink()
        lock.release()
        with suppress(OSError):  # Only empty folders can be removed.
            for path in made:
                path.rmdir()


def _contents(folder: Path, previous: PreviousRun, inputs: Inputs) -> Contents:
    names = sorted(os.listdir(folder))
    tables = TABLE_NAME, *FINAL_TABLES
    return Contents(
        names,
        inputs={name for name in names if folder / name in inputs},
        missing={name for name in previous.files if not (folder / name).exists()},
        digests={name: digest for name in tables if (digest := file_digest(folder / name))},
    )


def _columns(shapes: Iterable[tuple[str, ...]]) -> list[str]:
    return export.columns_of([dict.fromkeys(shape) for shape in dict.fromkeys(shapes)])


class Run:
    """Carries out a plan. Call `begin`, then `add` for each picture that is not `done`."""

    def __init__(self, request: Request, plan: Plan, contents: Contents, journal: Journal) -> None:
        self._request, self._plan, self._journal = request, plan, journal
        self._folder, self._digests = request.folder, contents.digests
        self._table = GrowingTable(
            self._folder / TABLE_NAME, self._digests.get(TABLE_NAME), journal, request.overwrite
        )
        self._pictures = dict(plan.kept)
        self._columns: list[str] = []  # of the table, once this process has written it
        self._shared_model: Model | None = None
        self.done = plan.done
        self.model: Model | None = None  # that of the run which is resumed
        if saved := plan.resumed.model:
            self.model = replace(load_model(saved.encode()), notes=plan.resumed.notes)

    def writes(self, path: Path) -> bool:
        """Whether the run may write a file at this path."""
        is_named = (
            path.name in (TABLE_NAME, JOURNAL_NAME, LOCK_NAME, *self._request.final_tables)
            or self._request.export_named(path.name)[1] in self._request.kinds
        )
        return is_named and path.resolve().parent == self._folder.resolve()

    def earlier(self, number: int) -> Entry:
        """A picture's entry, from the journal."""
        return Entry(**self._journal.at(self._pictures[number].place)["entry"])

    def begin(self, model: Model | None) -> None:
        """Record the run, with the model that its pictures share."""
        self._shared_model = model
        for draft in self._folder.glob(UNFINISHED):
            draft.unlink()
        with writing(self._table.path):
            if not self._plan.resumed.recipe:
                trace = getattr(model, "trace", None)
                self._journal.restart(
                    {
                        "recipe": self._request.recipe_digest,
                        "model": model and model_json(model).decode(),
                        "notes": model.notes if model else (),
                        "iterations": trace.rounds if trace else 0,
                        "replaces": self._digests.get(TABLE_NAME),
                        "digests": [
                            self._digests.get(name, "") for name in self._request.final_tables
                        ],
                        "stale": [name for names in self._plan.stale.values() for name in names],
                    }
                )
            if prefixes := self._request.prefixes - self._plan.resumed.prefixes:
                self._journal.add({"prefixes": sorted(prefixes)})

    def add(self, number: int, entry: Entry, files: dict[str, bytes]) -> Entry:
        """Write a picture's exports and then its row, so that a row always has its files."""
        self._write_exports(number, files)
        if entry.record and self.model:  # A saved model does not say how it was fitted.
            entry.record["iterations"] = self._plan.resumed.iterations
        is_new, identity = number not in self._pictures, self._request.identity(number)
        with writing(self._table.path):
            place = self._journal.add({"identity": identity, "entry": entry._asdict()})
            self._pictures[number] = Recorded.of(place, identity, entry)
            if self._keeps_old_table():
                return entry
            if not self._columns or not self._table.can_append():
                self._write_table()
            elif is_new and entry.row.keys() <= set(self._columns):
                self._table.append(export.csv_line(entry.row.get(n, "") for n in self._columns))
            elif is_new:
                self._write_table()
        return entry

    def write_rows_so_far(self) -> None:
        """For a run that is stopped: the CSV files, which are quick to write."""
        if self._pictures != self._plan.kept:
            self._write_table()
            if OBJECTS_NAME in self._request.final_tables:
                self._write_final(OBJECTS_NAME)

    def finish(self) -> None:
        """Bring every table up to date. One that is so already is not touched."""
        for name in self._plan.outdated:
            (self._folder / name).unlink(missing_ok=True)
        self._write_table()
        for name in self._request.final_tables:
            self._write_final(name)
        if not self._plan.resumed.is_finished or self._pictures != self._plan.kept:
            with writing(self._table.path):
                self._journal.add({"table": file_digest(self._table.path)})

    def _keeps_old_table(self) -> bool:
        """A table that is being overwritten stays until the new one is complete."""
        digest = self._digests.get(TABLE_NAME)
        return digest is not None and digest not in self._plan.resumed.table_digests

    def _write_exports(self, number: int, files: dict[str, bytes]) -> None:
        is_repair = number in self._pictures and self._pictures[number].succeeded
        for name, data in files.items():
            if not (is_repair and (self._folder / name).exists()):
                write_whole(self._folder / name, data)
        written = {name.casefold(): name for name in files}
        for name in self._plan.stale.get(self._request.titles[number][1].casefold(), ()):
            path, twin = self._folder / name, written.get(name.casefold())
            # On most disks, a name that differs only in case is the file just written.
            if path.exists() and not (twin and os.path.samefile(path, self._folder / twin)):
                path.unlink()

    def _entries(self) -> Iterator[Entry]:
        return map(self.earlier, sorted(self._pictures))

    def _picture_sheet(self) -> Sheet:
        columns = _columns(self._pictures[number].columns for number in sorted(self._pictures))
        return Sheet(columns, (entry.row for entry in self._entries()))

    def _object_sheet(self) -> Sheet:
        def rows() -> Iterator[Row]:
            return (row for entry in self._entries() for row in entry.objects)

        return Sheet(_columns(map(tuple, rows())) or ["file", "id"], rows())

    def _write_table(self) -> None:
        columns, rows = self._picture_sheet()
        self._table.write(b"".join(export.csv_lines(columns, rows)))
        self._columns = list(columns)

    def _write_final(self, name: str) -> None:
        objects = self._object_sheet()
        if name == WORKBOOK_NAME:
            data = spreadsheet(
                {"pictures": self._picture_sheet(), "objects": objects}, self._shared_model
            )
        else:
            data = b"".join(export.csv_lines(*objects))
        path, digest = self._folder / name, self._digests.get(name)
        TableFile(path, digest, self._journal, self._request.overwrite).write(data)
