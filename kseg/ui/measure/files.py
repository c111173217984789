"""What Measure gives to download."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from kseg.measuring import tables
from kseg.measuring.items import titles
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.output import export
from kseg.output.records import Row
from kseg.ui.measure.images import BatchImages


def prefixes(names: Sequence[str]) -> dict[str, str]:
    """How the paths of each picture's files begin in the zip, inside its own folders."""

    def prefix(name: str) -> str:
        folders = [part for part in re.split(r"[/\\]", name)[:-1] if part.strip(". ")]
        return "/".join([*map(export.safe_name, folders), export.stem(name)])

    return dict(zip(names, export.unique(map(prefix, names)), strict=True))


def picture_rows(measured: Mapping[str, Measurement], missing: Sequence[str] = ()) -> list[Row]:
    """With the names of each picture's masks, and a row for each file that did not arrive."""
    rows, begins = [], prefixes(list(measured))
    for title, measurement in measured.items():
        rows.append(row := tables.picture_row(measurement))
        names = list(measurement.shares)
        for number, (name, ending) in enumerate(
            zip(names, export.mask_endings(names), strict=True)
        ):
            column = name if measurement.are_classes_shared else f"cluster {number + 1}"
            row[f"{column}: mask file"] = f"{begins[title]}-{ending}"
    absent = [Measurement(name, "Its upload did not finish.") for name in missing]
    return rows + list(map(tables.picture_row, absent))


def object_rows(measured: Mapping[str, Measurement]) -> list[Row]:
    """Those of all the pictures."""
    return [row for measurement in measured.values() for row in tables.object_rows(measurement)]


def masks_zip(images: BatchImages, spec: MeasureSpec, report: Callable[[float], object]) -> bytes:
    """Each picture's masks, label map and numbered objects, in its own folders."""
    kinds = ("masks", "labels", *([export.OVERLAY] if spec.objects else []))
    begins = prefixes(images.titles)

    def files() -> Iterator[tuple[str, bytes]]:
        measured = images.batch().measure(replace(spec, exports=kinds))
        named = zip(measured, titles(images.items), strict=True)
        for done, (measurement, (title, flat)) in enumerate(named, start=1):
            for name, data in measurement.files.items():
                yield begins[title] + name.removeprefix(flat), data
            report(done / len(begins))

    return export.zip_bytes(files())
