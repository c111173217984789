"""Finding the input files, and checking before any work that the outputs can be written."""

import glob
import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kseg.cli.console import warn
from kseg.measuring.batch import Item, is_clutter
from kseg.output.export import readings
from kseg.reading.decoding import MASK_ENDING
from kseg.reading.pairing import masks_among
from kseg.segmentation.models.model_file import model_json
from kseg.support.files import write_whole, writing

if TYPE_CHECKING:
    from kseg.cli.run import Run

TABLE_NAME = "measurements.csv"
OBJECTS_NAME = "objects.csv"
WORKBOOK_NAME = "measurements.xlsx"
JOURNAL_NAME = ".kseg-run.jsonl"
LOCK_NAME = ".kseg-run.lock"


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


def _mask_stamp(path: Path) -> str:
    return _stamp(mask) if os.path.isfile(mask := Path(f"{path}{MASK_ENDING}")) else ""


def _is_export(path: Path) -> bool:
    return any(readings(path.name)) and any(
        path.with_name(name).exists() for name in (TABLE_NAME, JOURNAL_NAME)
    )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _walk(top: Path, avoided: Path | None) -> Iterator[Path]:
    """The files under a folder, linked subfolders included. No folder is read twice."""
    folders, visited = deque([top]), set[Path]()
    while folders:
        folder = folders.popleft()
        if (real := _real(folder)) in visited or (avoided and real.is_relative_to(avoided)):
            continue
        visited.add(real)
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as problem:
            warn(f"passed over {folder}: {problem.strerror}")
            continue
        for path in paths:
            if os.path.isfile(path):
                if not (avoided and _real(path).is_relative_to(avoided)):
                    yield path
            elif not os.path.exists(path):
                warn(f"passed over {path}: it leads to nothing that can be read")
            elif not path.is_dir():
                continue
            elif not path.is_symlink():
                folders.appendleft(path)  # before any link, so that it keeps its real name
            elif real.is_relative_to(_real(path)) or _real(top).is_relative_to(_real(path)):
                warn(f"passed over {path}: it links to a folder that holds it")
            else:
                folders.append(path)


def _in_folder(folder: Path, out: Path | None) -> list[Path]:
    """Its files, without clutter or kseg's own outputs."""
    avoided = _real(out) if out and not _real(folder).is_relative_to(_real(out)) else None
    paths = _walk(folder, avoided)
    return sorted(path for path in paths if not is_clutter(path.name) and not _is_export(path))


def _masks_among(paths: Sequence[Path]) -> set[Path]:
    """Those that are named as the mask of a picture beside them."""
    folders = defaultdict(list)
    for path in paths:
        folders[path.parent].append(str(path))
    return {Path(mask) for names in folders.values() for mask in masks_among(names)}


def _items(paths: Sequence[Path], expand: Callable[[Path], list[Path]]) -> list[Item]:
    named = (path for given in paths for path in _matches(given))
    files = [file for path in named for file in (expand(path) if os.path.isdir(path) else [path])]
    sidecars = {f"{file}{MASK_ENDING}" for file in files}  # A shell's * names those too.
    files = [file for file in files if str(file) not in sidecars]
    if not files:
        raise ValueError("no files were found in that folder")
    return [Item(str(file), file, _stamp(file) + _mask_stamp(file)) for file in files]


def find_items(paths: Sequence[Path], out: Path | None) -> list[Item]:
    """The files that are named, and those in the folders that are named, but for any in `out`."""
    return _items(paths, lambda folder: _in_folder(folder, out))


def find_pictures(paths: Sequence[Path], out: Path | None) -> list[Item]:
    """Like `find_items`, but in a folder it passes over the pictures' masks, and says so."""
    passed_over: set[Path] = set()

    def without_masks(folder: Path) -> list[Path]:
        files = _in_folder(folder, out)
        passed_over.update(_masks_among(files))
        return [file for file in files if file not in passed_over]

    items = _items(paths, without_masks)
    if count := len(passed_over):
        what = "1 mask:" if count == 1 else f"{count} masks, such as"
        warn(f"passed over {what} {min(passed_over)}")
    return items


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
