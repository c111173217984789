"""Measurements as the rows and sheets that every interface writes, with their columns' titles."""

import math
from collections.abc import Mapping, Sequence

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
    *("red", "green", "blue", "hex", "edge", "clump", "holes", "area without holes"),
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
    cells: Row = {"share (%)": round(whole.shares[measured.name], 4)}
    cells |= _real_column("area", measured.pixels, whole.scale) | {"pixels": measured.pixels}
    cells |= center_columns(measured.center)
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


def _area_columns(quantity: str, pixels: float, scale: Scale | None) -> Row:
    return _real_column(quantity, pixels, scale) | {size_title(quantity, None): pixels}


def _totals(noun: str, objects: Sequence[ObjectMeasurement], scale: Scale | None) -> Row:
    areas = [measured.area for measured in objects]
    median = _area_columns(f"median {noun}", float(np.median(areas or 0)), scale)
    return (
        {f"{noun}s": len(areas)}
        | _area_columns(f"{noun}s' area", float(sum(areas)), scale)
        | (median if areas else dict.fromkeys(median))
    )


def picture_row(measurement: Measurement) -> Row:
    """A picture's row in the spreadsheet."""
    row: Row = {"file": measurement.name}
    if measurement.problem:
        return row | {"problem": measurement.problem}
    (width, height), included, scale = measurement.size, measurement.included, measurement.scale
    if measurement.objects is not None:
        row |= _totals("object", measurement.objects, scale)
        for kind in measurement.kinds:
            of_kind = [measured for measured in measurement.objects if measured.kind == kind]
            totals = _totals("object", of_kind, scale)
            row |= {f"{kind}: {title}": value for title, value in totals.items()}
        if measurement.spots is not None:
            row |= _totals("spot", measurement.spots, scale)
        row["specks ignored"] = measurement.specks
    row |= _class_columns(measurement) | _real_column("area counted", included, scale)
    row["pixels counted"] = included
    if scale or measurement.objects is not None:
        row["scale"] = str(scale or "")
    row["left out (%)"] = round(100 * (1 - included / (width * height)), 4)
    row |= {"width": width, "height": height}
    if measurement.classes:
        row["rmse"] = round(measurement.rmse, 4)
        if measurement.are_classes_shared:
            row["unlike the model"] = NoteKind.UNLIKE_MODEL in kinds_in(measurement.notes)
    return row | {"notes": " ".join(measurement.notes), "problem": ""}


def object_row(measured: ObjectMeasurement, scale: Scale | None) -> Row:
    """An object's row, without its picture's name. Real sizes come before those in pixels."""
    row: Row = {"id": measured.id}
    if measured.kind:
        row["kind"] = measured.kind
    if measured.on_object is not None:
        row["on object"] = measured.on_object or None
    row |= {share_title(name): round(100 * part, 4) for name, part in measured.shares.items()}
    if measured.spot_areas is not None:
        row["spots"] = len(measured.spot_areas)
        row |= _area_columns("spots' area", sum(measured.spot_areas), scale)
    lengths = {"length": measured.length, "width": measured.width, "perimeter": measured.perimeter}
    row |= _real_column("area", measured.area, scale)
    row |= _real_column("area without holes", measured.solid_area, scale)
    for quantity, length in lengths.items():
        row |= _real_column(quantity, length, scale, 1)
    values = (
        measured.id,
        measured.area,
        *(round(length, 2) for length in lengths.values()),
        round(measured.roundness, 3),
        *(round(value, 1) for value in (measured.x, measured.y, *measured.color)),
        to_hex(measured.color),
        measured.is_cut_off,
        measured.is_clump,
        measured.holes,
        measured.solid_area,
    )
    row |= dict(zip(OBJECT_COLUMNS, values, strict=True))
    return row | {"scale": str(scale)} if scale else row


def _rows(measurement: Measurement, objects: Sequence[ObjectMeasurement] | None) -> list[Row]:
    rows = []
    for measured in objects or ():
        if not measurement.are_classes_shared:  # By name, each picture would add its own columns.
            parts = enumerate(measured.shares.values(), start=1)
            measured = measured._replace(shares={f"cluster {n}": part for n, part in parts})
        rows.append({"file": measurement.name, **object_row(measured, measurement.scale)})
    return rows


def object_rows(measurement: Measurement) -> list[Row]:
    """A row for each of a picture's objects."""
    return _rows(measurement, measurement.objects)


def spot_rows(measurement: Measurement) -> list[Row]:
    """A row for each spot. Its `on object` is the `id` among the objects' rows."""
    return _rows(measurement, measurement.spots)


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


def spreadsheet(sheets: Mapping[str, Sheet | Sequence[Row]], model: Model | None) -> bytes:
    """The Excel workbook: those sheets that have rows, and one of any shared classes."""
    classes = _class_rows(model) if model and model.has_classes else []
    return workbook({**sheets, "classes": classes})
