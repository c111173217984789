"""Zips of each picture's masks or numbered objects, in the pictures' own folders."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from kseg.measuring.batch import Batch
from kseg.measuring.items import titles
from kseg.measuring.spec import MeasureSpec
from kseg.output import export

MASKS, NUMBERED = ("masks", "labels"), (export.OVERLAY,)


def prefixes(names: Sequence[str]) -> dict[str, str]:
    """How the paths of each picture's files begin."""

    def prefix(name: str) -> str:
        folders = [part for part in re.split(r"[/\\]", name)[:-1] if part.strip(". ")]
        return "/".join([*map(export.safe_name, folders), export.stem(name)])

    return dict(zip(names, export.unique(map(prefix, names)), strict=True))


def archive(
    batch: Batch, spec: MeasureSpec, kinds: tuple[str, ...], report: Callable[[float], object]
) -> bytes:
    """Those exports, for every picture."""
    named = titles(batch.items)
    begins = prefixes([title for title, _ in named])

    def files() -> Iterator[tuple[str, bytes]]:
        measured = zip(batch.measure(replace(spec, exports=kinds)), named, strict=True)
        for done, (measurement, (title, flat)) in enumerate(measured, start=1):
            for name, data in measurement.files.items():
                yield begins[title] + name.removeprefix(flat), data
            report(done / len(begins))

    return export.zip_bytes(files())
