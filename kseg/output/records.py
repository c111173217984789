"""Results as rows of named numbers, the same for the pages, the library and the command line."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from kseg.color.spaces import to_bytes, to_hex
from kseg.picture.scale import Scale
from kseg.segmentation.models.base import UNLIKE
from kseg.segmentation.result import Result
from kseg.shapes.cleaning import limited_pieces

Row = dict[str, Any]
UNLIKE_COLUMN = "unlike the model"


def center_values(result: Result, own: list[int]) -> Row:
    """The centre of those labels in the data's own units; nothing for plain 8-bit colour."""
    values, levels = result.values, result.picture.levels
    if values is None or levels is None:
        return {}
    counts = result.tally.counts[own]
    center = np.average(values[own], axis=0, weights=counts if counts.any() else None)
    # Digits finer than a tenth of one of the 256 levels would be made up.
    steps = [
        (white - black or 1) / 2550 for black, white in zip(levels.black, levels.white, strict=True)
    ]
    return {
        f"centre (band {band})": round(float(value), -math.floor(math.log10(step)))
        for band, value, step in zip(levels.bands, center, steps, strict=True)
    }


def palette_rows(result: Result) -> list[Row]:
    return [
        {
            "label": index,
            "name": result.model.names[index],
            "hex": to_hex(center),
            **dict(zip(("red", "green", "blue"), to_bytes(center).tolist(), strict=True)),
            "pixels": int(result.tally.counts[index]),
            "share": float(result.shares[index]),
            **center_values(result, [index]),
        }
        for index, center in enumerate(result.model.colors)
        if index not in result.model.ignored
    ]


def class_labels(result: Result) -> Any:
    """H x W: each pixel's place in `model.classes`, or -1."""
    class_of = np.full(result.k + 1, -1, np.int8)
    for index, clusters in enumerate(result.model.classes.values()):
        class_of[clusters] = index
    return class_of[result.labels]


def in_units(title: str, pixels: float, scale: Scale | None, power: int = 2) -> Row:
    """A column for an area, or with power 1 a length; none without a scale."""
    if not scale:
        return {}
    # One pixel keeps at least three digits.
    digits = max(6, math.ceil(power * math.log10(scale.pixels)) + 3)
    return {
        f"{title} ({scale.unit}{'²' * (power - 1)})": round(pixels / scale.pixels**power, digits)
    }


def class_rows(result: Result, with_pieces: bool = False) -> dict[str, Row]:
    """Each class's share and size. Counting pieces needs a result at full size."""
    model, rows, scale = result.model, {}, result.scale
    pieces = limited_pieces(class_labels(result)) if with_pieces else None
    for index, (name, pixels) in enumerate(result.class_pixels.items()):
        row: Row = {"share (%)": round(100 * pixels / result.included, 4), "pixels": pixels}
        row |= in_units("area", pixels, scale) | center_values(result, model.classes[name])
        if pieces:
            sizes = pieces.sizes[pieces.labels == index]
            row["pieces"] = len(sizes)
            for title, pick in (("median piece", np.median), ("largest piece", np.max)):
                size = float(pick(sizes)) if len(sizes) else 0.0
                row |= in_units(title, size, scale) or {f"{title} (pixels)": size}
        rows[name] = row
    return rows


def picture_row(result: Result, shared_classes: bool, with_pieces: bool = False) -> Row:
    """One spreadsheet row. Pictures with clusters of their own get numbered columns."""
    classes, row = class_rows(result, with_pieces), Row()
    if not shared_classes:
        classes = {
            f"cluster {number}": {
                "name": name,
                "colour": to_hex(result.model.colors[own[0]]),
                **classes[name],
            }
            for number, (name, own) in enumerate(result.model.classes.items(), start=1)
        }
    measures = next(iter(classes.values()))
    for measure, name in (
        [(measure, name) for measure in measures for name in classes]
        if shared_classes
        else [(measure, name) for name in classes for measure in measures]
    ):
        row[f"{name}: {measure}"] = classes[name][measure]
    return row | {
        "pixels counted": result.included,
        **in_units("area counted", result.included, result.scale),
        **({"scale": str(result.scale)} if result.scale else {}),
        "left out (%)": round(100 * result.left_out, 4),
        "width": result.picture.size[0],
        "height": result.picture.size[1],
        "rmse": round(result.rmse, 4),
        **({UNLIKE_COLUMN: UNLIKE in result.warnings} if shared_classes else {}),
        "notes": " ".join(result.notes),
    }


def record(result: Result) -> Row:
    """What `kseg segment --json` prints."""
    levels, values = result.picture.levels, result.values
    return {
        "width": result.picture.size[0],
        "height": result.picture.size[1],
        "centers": result.centers.tolist(),
        "shares": result.shares.tolist(),
        "rmse": result.rmse,
        "psnr": result.psnr if result.rmse else None,
        "k": result.k,
        "names": result.model.names,
        "classes": result.class_shares,
        "pixels": result.included,
        "left_out": result.left_out,
        "starts": result.starts.tolist(),
        "ra": result.ra,
        "rb": result.rb,
        "iterations": result.iterations,
        "notes": result.notes,
        "pixels_per_mm": result.picture.scale,
        "scale": result.scale and asdict(result.scale),
        "bands": levels and levels.bands,
        "values": None if values is None else values.tolist(),
    }
