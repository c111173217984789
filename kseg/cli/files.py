"""Finding the input files, and checking before any work that the outputs can be written."""

import glob
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kseg.measuring.batch import Item, is_clutter
from kseg.output.export import readings
from kseg.segmentation.model_file import model_json
from kseg.support.files import write_whole, writing

if TYPE_CHECKING:
    from kseg.cli.run import Run

TABLE_NAME = "measurements.csv"
OBJECTS_NAME = "objects.csv"
WORKBOOK_NAME = "measurements.xlsx"
JOURNAL_NAME = ".kseg-run.jsonl"


def _matches(path: Path) -> list[Path]:
    """Windows' shells leave *.jpg to the program."""
    if os.path.lexists(path) or not any(mark in str(path) for mark in "*?"):
        return [path]
    pattern = str(path).replace("[", "[[]")  # There, brackets are only part of a name.
    return sorted(map(Path, glob.glob(pattern, recursive=True))) or [path]


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return f"{path}"
    return f"{path}:{status.st_size}:{status.st_mtime_ns}"


def _is_export(path: Path) -> bool:
    return any(readings(path.name)) and any(
        path.with_name(name).exists() for name in (TABLE_NAME, JOURNAL_NAME)
    )


def find_items(paths: Sequence[Path], out: Path | None) -> list[Item]:
    outputs = out and Path(os.path.realpath(out))

    def expand(path: Path) -> Iterator[Path]:
        if not os.path.isdir(path):
            yield path
            return
        avoided = outputs if outputs and not path.resolve().is_relative_to(outputs) else None
        for found in sorted(path.rglob("*")):
            is_output = _is_export(found) or (avoided and found.resolve().is_relative_to(avoided))
            if found.is_file() and not is_output and not is_clutter(str(found.relative_to(path))):
                yield found

    found = [file for given in paths for path in _matches(given) for file in expand(path)]
    if not found:
        raise ValueError("no files were found in that folder")
    return [Item(str(file), file, _stamp(file)) for file in found]


class Inputs:
    """The files that are never replaced, by whatever name an output might reach them."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._identities = {self._identity(path) for path in paths if os.path.exists(path)}

    @staticmethod
    def _identity(path: str | Path) -> tuple[int, int]:
        status = os.stat(path)
        return status.st_dev, status.st_ino

    def __contains__(self, path: Path) -> bool:
        return os.path.exists(path) and self._identity(path) in self._identities


def check_output(path: Path, inputs: Inputs, may_replace: bool) -> None:
    if path in inputs:
        raise ValueError(f"{path} is one of the inputs and would be replaced; write somewhere else")
    if path.is_dir():
        raise ValueError(f"{path} is a folder, where a file would be written; write somewhere else")
    if path.exists() and not may_replace:
        raise ValueError(f"{path} already exists; write somewhere else, or pass --overwrite")


def check_folder(folder: Path) -> None:
    """That files can be written there, without yet making it."""
    with writing(folder):
        nearest = next(one for one in (folder, *folder.absolute().parents) if _is_taken(one))
        if not nearest.is_dir():
            raise ValueError(f"{nearest} is not a folder; write somewhere else")
        with tempfile.TemporaryDirectory(dir=nearest, prefix=".kseg-") as trial:
            Path(trial, folder.name).mkdir(exist_ok=True)


def _is_taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def check_model_path(path: Path, inputs: Inputs, overwrite: bool, run: "Run | None") -> None:
    if run and run.writes(path):
        raise ValueError(f"{path} would be written twice; give the model another name")
    is_ours = bool(run and run.model and _holds(path, model_json(run.model)))
    check_output(path, inputs, overwrite or is_ours)
    if path.is_file() or not path.exists():
        check_folder(path.parent)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def write_if_changed(path: Path, data: bytes) -> None:
    if not _holds(path, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data)
