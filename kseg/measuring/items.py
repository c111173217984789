"""The pictures of a batch before they are decoded, and finding them in folders."""

import glob
import os
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kseg.counting.edits import Edit
from kseg.output.export import readings, stem, unique
from kseg.picture.picture import Picture
from kseg.picture.scale import Scale
from kseg.reading.decoding import MASK_ENDING, Source
from kseg.reading.pairing import masks_among
from kseg.reading.sources import PictureLike, as_picture, as_sequence

Notify = Callable[[str], object]  # is told of what was passed over

# A folder that has either of these holds kseg's own outputs.
TABLE_NAME, JOURNAL_NAME = "measurements.csv", ".kseg-run.jsonl"
_TEXTS = (".csv", ".json", ".txt", ".md", ".xlsx", ".css", ".gpl", ".ase")
_SIDECARS = (".xmp", ".aae", ".db", ".ini", ".xml", ".tfw", ".prj", ".ovr", MASK_ENDING)


class Item(NamedTuple):
    """One picture of a batch or a page."""

    name: str
    source: Source | Picture
    key: str  # differs whenever the content does
    edits: tuple[Edit, ...] = ()  # to its objects
    bands: tuple[int, ...] | None = None  # as chosen for this picture alone; a batch has its own
    plane: int = 1
    scale: Scale | None = None  # for this picture alone, in place of any other
    owner: str = ""  # the visitor whose cached work it is; empty for a sample

    @property
    def file(self) -> Source:
        """Its path or bytes. Only `kseg.measure` makes items that are decoded already."""
        if isinstance(self.source, Picture):
            raise TypeError(f"{self.name} is not a file")
        return self.source

    @property
    def cache_key(self) -> Hashable:
        """Differs whenever the pixels could."""
        return self.key, self.bands, self.plane


def is_clutter(name: str) -> bool:
    """Whether a file found in a folder is plainly not meant as a picture."""
    path = Path(name)
    is_hidden = any(part.startswith(".") for part in path.parts)
    return is_hidden or path.suffix.lower() in _TEXTS + _SIDECARS


def titles(items: Sequence[Item]) -> list[tuple[str, str]]:
    """For each picture, the name of its row and how the names of its output files begin."""
    names = unique(item.name for item in items)
    return list(zip(names, unique(stem(item.name) for item in items), strict=True))


def items_of(sources: Iterable[PictureLike] | PictureLike, notify: Notify) -> list[Item]:
    """From paths, folders and pictures in memory. Those with no name are numbered from 1."""
    items = []
    for number, source in enumerate(as_sequence(sources), start=1):
        if isinstance(source, str | os.PathLike):
            items += find_pictures([Path(source)], None, notify)
        else:
            content = source if isinstance(source, bytes) else as_picture(source)
            items.append(Item(f"picture {number}", content, str(number)))
    if not items:
        raise ValueError("there are no pictures to measure")
    return items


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


def _walk(top: Path, avoided: Path | None, notify: Notify) -> Iterator[Path]:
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
            notify(f"passed over {folder}: {problem.strerror}")
            continue
        for path in paths:
            if os.path.isfile(path):
                if not (avoided and _real(path).is_relative_to(avoided)):
                    yield path
            elif not os.path.exists(path):
                notify(f"passed over {path}: it leads to nothing that can be read")
            elif not path.is_dir():
                continue
            elif not path.is_symlink():
                folders.appendleft(path)  # before any link, so that it keeps its real name
            elif real.is_relative_to(_real(path)) or _real(top).is_relative_to(_real(path)):
                notify(f"passed over {path}: it links to a folder that holds it")
            else:
                folders.append(path)


def _in_folder(folder: Path, out: Path | None, notify: Notify) -> list[Path]:
    """Its files, without clutter or kseg's own outputs."""
    avoided = _real(out) if out and not _real(folder).is_relative_to(_real(out)) else None
    paths = _walk(folder, avoided, notify)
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


def find_items(paths: Sequence[Path], out: Path | None, notify: Notify) -> list[Item]:
    """The files that are named, and those in the folders that are named, but for any in `out`."""
    return _items(paths, lambda folder: _in_folder(folder, out, notify))


def find_pictures(paths: Sequence[Path], out: Path | None, notify: Notify) -> list[Item]:
    """Like `find_items`, but in a folder it passes over the pictures' masks, and says so."""
    passed_over: set[Path] = set()

    def without_masks(folder: Path) -> list[Path]:
        files = _in_folder(folder, out, notify)
        passed_over.update(_masks_among(files))
        return [file for file in files if file not in passed_over]

    items = _items(paths, without_masks)
    if count := len(passed_over):
        what = "1 mask:" if count == 1 else f"{count} masks, such as"
        notify(f"passed over {what} {min(passed_over)}")
    return items
