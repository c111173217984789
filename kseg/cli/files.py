"""Finding the input files, and writing outputs without harm to what is there."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kseg.measuring.batch import Item, is_clutter
from kseg.output.export import EXPORTS

TABLE_NAME = "measurements.csv"
_EXPORTED = re.compile(r"-(segmented|labels|cutout|mask-.+)\.png$")


def find_items(paths: Sequence[Path], out: Path | None) -> list[Item]:
    def expand(path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        outputs = (
            out.resolve() if out and not path.resolve().is_relative_to(out.resolve()) else None
        )
        for found in sorted(path.rglob("*")):
            is_output = outputs is not None and found.resolve().is_relative_to(outputs)
            is_output |= bool(_EXPORTED.search(found.name)) and found.with_name(TABLE_NAME).exists()
            if found.is_file() and not is_output and not is_clutter(str(found.relative_to(path))):
                yield found

    items = [Item(str(file), file, str(file)) for path in paths for file in expand(path)]
    if not items:
        raise ValueError("no files were found in that folder")
    return items


def planned_outputs(out: Path, prefixes: Sequence[str], kinds: Sequence[str]) -> list[Path]:
    """The files that a run would write, as far as they could meet one that is there."""
    planned = [out / TABLE_NAME]
    planned += [
        out / f"{prefix}-{EXPORTS[kind].ending}"
        for prefix in prefixes
        for kind in kinds
        if kind != "masks"
    ]
    if "masks" in kinds and out.is_dir():  # Their names are not known until the classes are.
        beginnings = tuple(f"{prefix}-mask-".casefold() for prefix in prefixes)
        planned += [path for path in out.iterdir() if path.name.casefold().startswith(beginnings)]
    return planned


def check_outputs(outputs: Sequence[Path], inputs: Iterable[str | Path], overwrite: bool) -> None:
    def identity(path: str | Path) -> tuple[int, int]:
        status = os.stat(path)
        return status.st_dev, status.st_ino

    if outputs and outputs[-1].resolve() in map(Path.resolve, outputs[:-1]):
        raise ValueError(f"{outputs[-1]} would be written twice; give the model another name")
    protected = {identity(path) for path in inputs if os.path.exists(path)}
    for path in filter(Path.exists, outputs):
        if identity(path) in protected:
            raise ValueError(
                f"{path} is one of the inputs and would be replaced; write somewhere else"
            )
        if not overwrite:
            raise ValueError(f"{path} already exists; write somewhere else, or pass --overwrite")


def write(path: Path, data: bytes, overwrite: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb" if overwrite else "xb") as file:
        file.write(data)
