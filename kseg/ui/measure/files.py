"""What Measure gives to download."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from kseg.measuring.batch import titles
from kseg.output import export
from kseg.output.records import Row
from kseg.output.workbook import class_sheet, workbook
from kseg.ui.measure.album import Album
from kseg.ui.measure.survey import Card, Method, object_rows, picture_rows
from kseg.ui.measure.tints import tints_of


def prefixes(names: Sequence[str]) -> dict[str, str]:
    """How the paths of each picture's files begin in the zip, inside its own folders."""

    def prefix(name: str) -> str:
        folders = [part for part in re.split(r"[/\\]", name)[:-1] if part.strip(". ")]
        return "/".join([*map(export.safe_name, folders), export.stem(name)])

    return dict(zip(names, export.unique(map(prefix, names)), strict=True))


def rows_with_masks(measured: dict[str, Card], method: Method) -> list[Row]:
    rows, begins = picture_rows(measured), prefixes(list(measured))
    for row, (title, card) in zip(rows, measured.items(), strict=True):
        if not card.image:
            continue
        names = list(method.model.classes if method.model else card.shares)
        endings = export.mask_endings(names)
        for number, (name, ending) in enumerate(zip(names, endings, strict=True), start=1):
            column = name if method.model else f"cluster {number}"
            row[f"{column}: mask file"] = f"{begins[title]}-{ending}"
    return rows


def spreadsheet(measured: dict[str, Card], method: Method, missing: Sequence[str] = ()) -> bytes:
    sheets = {"pictures": all_rows(measured, method, missing), "objects": object_rows(measured)}
    if method.has_classes and (model := method.model):
        tints = tints_of(model)
        sheets["classes"] = [row | {"shown as": tints[row["label"]]} for row in class_sheet(model)]
    return workbook(sheets)


def all_rows(measured: dict[str, Card], method: Method, missing: Sequence[str]) -> list[Row]:
    absent = [{"file": name, "problem": "Its upload did not finish."} for name in missing]
    return rows_with_masks(measured, method) + absent


def masks_zip(album: Album, method: Method, report: Callable[[float], object]) -> bytes:
    kinds = ("masks", "labels", *([export.OVERLAY] if method.objects else []))
    begins: Mapping[str, str] = prefixes(album.titles)

    def files() -> Iterator[tuple[str, bytes]]:
        outcomes = album.batch().measure(method.how, kinds, objects=method.objects)
        named = zip(outcomes, titles(album.items), strict=True)
        for done, (outcome, (title, flat)) in enumerate(named, start=1):
            for name, data in outcome.files.items():
                yield begins[title] + name.removeprefix(flat), data
            report(done / len(begins))

    return export.zip_bytes(files())
