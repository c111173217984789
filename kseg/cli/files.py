"""Checking before any work that the outputs can be written."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from kseg.segmentation.models.model_file import model_json
from kseg.support.files import write_whole, writing

if TYPE_CHECKING:
    from kseg.cli.run import Run

OBJECTS_NAME = "objects.csv"
WORKBOOK_NAME = "measurements.xlsx"
LOCK_NAME = ".kseg-run.lock"


class Inputs:
    """The files that are never replaced, by whatever name an output might reach them."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._identities = {self._identity(path) for path in paths if os.path.exists(path)}

    @staticmethod
    def _identity(path: str | Path) -> tuple[int, int | str]:
        # Some network and cloud drives give every file inode 0, and may ignore case in names.
        status = os.stat(path)
        return status.st_dev, status.st_ino or os.path.realpath(path).casefold()

    def __contains__(self, path: Path) -> bool:
        return os.path.exists(path) and self._identity(path) in self._identities


def check_output(path: Path, inputs: Inputs, may_replace: bool) -> None:
    """Raise a ValueError if the path is an input, a folder, or a file that must stay."""
    if path in inputs:
        raise ValueError(f"{path} is one of the inputs and would be replaced; write somewhere else")
    if path.is_dir():
        raise ValueError(f"{path} is a folder, where a file would be written; write somewhere else")
    if path.exists() and not may_replace:
        raise ValueError(f"{path} already exists; write somewhere else, or pass --overwrite")


def check_folder(folder: Path) -> None:
    """Raise an error unless files can be written in the folder, without making it yet."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if _is_taken(path))
        if not nearest.is_dir():
            raise ValueError(f"{nearest} is not a folder; write somewhere else")
        with tempfile.TemporaryDirectory(dir=nearest, prefix=".kseg-") as trial:
            Path(trial, folder.name).mkdir(exist_ok=True)


def _is_taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def check_model_path(path: Path, inputs: Inputs, overwrite: bool, run: "Run | None") -> None:
    """Raise an error unless the model can be saved there. A resumed run may find its own."""
    if run and run.writes(path):
        raise ValueError(f"{path} would be written twice; give the model another name")
    is_ours = bool(run and run.model and _holds(path, model_json(run.model)))
    check_output(path, inputs, overwrite or is_ours)
    if path.is_file() or not path.exists():
        check_folder(path.parent)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def write_if_changed(path: Path, data: bytes) -> None:
    """Write the file and its folders, unless it holds these bytes already."""
    if not _holds(path, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data)
