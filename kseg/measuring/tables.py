"""Measurements as the rows and sheets that every interface writes, with their columns' titles."""

import math
from collections.abc import Sequence

import numpy as np

from kseg.color.spaces import to_hex
from kseg.measuring.measurement import ClassMeasurement, Measurement, ObjectMeasurement
from kseg.output.records import Row, center_columns
from kseg.output.tints import tints_of
from kseg.output.workbook import Sheet, workbook
from kseg.picture.scale import Scale
from kseg.segmentation.models.base import Model
from kseg.support.notes import NoteKind, kinds_in

OBJECT_COLUMNS = (
    *("id", "area", "length", "width", "perimeter", "roundness", "x", "y"),
    *("red", "green", "blue", "hex", "edge", "clump"),
)


def size_title(quantity: str, scale: Scale | None, power: int = 2) -> str:
    """The title of an area's column, or with power 1 of a length's."""
    if not scale:
        return f"{quantity} (pixels)"
    return f"{quantity} ({scale.unit}²)" if power == 2 else f"{quantity} ({scale.unit})"


def share_title(name: str) -> str:
    """The title of a class's share."""
    return f"{name}: share (%)"


def real_size(pixels: float, scale: Scale, power: int = 2) -> float:
    """An area, or with power 1 a length, rounded so that one pixel keeps three digits."""
    digits = max(6, math.ceil(power * math.log10(scale.pixels)) + 3)
    return round(pixels / scale.pixels**power, digits)


def _real_column(quantity: str, pixels: float, scale: Scale | None, power: int = 2) -> Row:
    return {size_title(quantity, scale, power): real_size(pixels, scale, power)} if scale else {}


def _class_cells(measured: ClassMeasurement, whole: Measurement) -> Row:
    cells: Row = {"share (%)": round(whole.shares[measured.name], 4), "pixels": measured.pixels}
    cells |= _real_column("area", measured.pixels, whole.scale) | center_columns(measured.center)
    if pieces := measured.pieces:
        cells["pieces"] = pieces.number
        for quantity, area in ("median piece", pieces.median), ("largest piece", pieces.largest):
            cells[size_title(quantity, whole.scale)] = (
                real_size(area, whole.scale) if whole.scale else area
            )
    return cells


def _class_columns(measurement: Measurement) -> Row:
    """Shared classes stand side by side for each quantity. A picture's own are numbered."""
    cells = {measured.name: _class_cells(measured, measurement) for measured in measurement.classes}
    if measurement.are_classes_shared:
        quantities = next(iter(cells.values()), ())
        return {f"{name}: {title}": cells[name][title] for title in quantities for name in cells}
    return {
        f"cluster {number}: {title}": value
        for number, (name, color, *_) in enumerate(measurement.classes, start=1)
        for title, value in {"name": name, "colour": to_hex(color), **cells[name]}.items()
    }


def _object_totals(measurement: Measurement, objects: Sequence[ObjectMeasurement]) -> Row:
    areas, scale = [measured.area for measured in objects], measurement.scale
    row: Row = {"objects": len(areas)}
    for quantity, area in ("objects' area", sum(areas)), ("median object", np.median(areas or 0)):
        row |= {size_title(quantity, None): float(area)} | _real_column(
            quantity, float(area), scale
        )
    return row | {"specks ignored": measurement.specks, "scale": str(scale or "")}


def picture_row(measurement: Measurement) -> Row:
    """A picture's row in the spreadsheet."""
    row: Row = {"file": measurement.name}
    if measurement.problem:
        return row | {"problem": measurement.problem}
    if measurement.objects is not None:
        row |= _object_totals(measurement, measurement.objects)
    (width, height), included, scale = measurement.size, measurement.included, measurement.scale
    row |= _class_columns(measurement) | {"pixels counted": included}
    if scale:
        row |= _real_column("area counted", included, scale) | {"scale": str(scale)}
    row["left out (%)"] = round(100 * (1 - included / (width * height)), 4)
    row |= {"width": width, "height": height}
    if measurement.classes:
        row["rmse"] = round(measurement.rmse, 4)
        if measurement.are_classes_shared:
            row["unlike the model"] = NoteKind.UNLIKE_MODEL in kinds_in(measurement.notes)
    return row | {"notes": " ".join(measurement.notes), "problem": ""}


def object_row(measured: ObjectMeasurement, scale: Scale | None) -> Row:
    """An object's row, without its picture's name."""
    lengths = {"length": measured.length, "width": measured.width, "perimeter": measured.perimeter}
    values = (
        measured.id,
        measured.area,
        *(round(length, 2) for length in lengths.values()),
        round(measured.roundness, 3),
        *(round(value, 1) for value in (measured.x, measured.y, *measured.color)),
        to_hex(measured.color),
        measured.is_cut_off,
        measured.is_clump,
    )
    row: Row = dict(zip(OBJECT_COLUMNS, values, strict=True))
    if scale:
        row |= _real_column("area", measured.area, scale)
        for quantity, length in lengths.items():
            row |= _real_column(quantity, length, scale, 1)
        row["scale"] = str(scale)
    if measured.on_object is not None:
        row["on object"] = measured.on_object or None
    return row | {share_title(name): round(100 * part, 4) for name, part in measured.shares.items()}


def object_rows(measurement: Measurement) -> list[Row]:
    """A row for each of a picture's objects."""
    rows = (object_row(measured, measurement.scale) for measured in measurement.objects or ())
    return [{"file": measurement.name, **row} for row in rows]


def _class_rows(model: Model) -> list[Row]:
    return [
        {
            "label": label,
            "class": name,
            "hex": to_hex(model.colors[label]),
            "background": label in model.ignored,
            "shown as": tint,
        }
        for label, (name, tint) in enumerate(zip(model.names, tints_of(model), strict=True))
    ]


def spreadsheet(
    pictures: Sheet | Sequence[Row], objects: Sheet | Sequence[Row], model: Model | None
) -> bytes:
    """The Excel workbook: a sheet of pictures, one of objects, and one of any shared classes."""
    classes = _class_rows(model) if model and model.has_classes else []
    return workbook({"pictures": pictures, "objects": objects, "classes": classes})
