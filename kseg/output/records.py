"""A result's palette and its fit, as rows of named numbers."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from kseg.color.spaces import to_bytes, to_hex
from kseg.segmentation.result import Result

Row = dict[str, Any]


def center_values(result: Result, labels: list[int]) -> dict[int, float]:
    """By band, the centre of those labels in the data's own units; nothing for a photo."""
    values, levels = result.values, result.picture.levels
    if values is None or levels is None:
        return {}
    counts = result.tally.counts[labels]
    center = np.average(values[labels], axis=0, weights=counts if counts.any() else None)
    # Digits finer than a tenth of one of the 256 levels would be made up.
    steps = [
        (white - black or 1) / 2550 for black, white in zip(levels.black, levels.white, strict=True)
    ]
    return {
        band: round(float(value), -math.floor(math.log10(step)))
        for band, value, step in zip(levels.bands, center, steps, strict=True)
    }


def center_columns(center: dict[int, float]) -> Row:
    """The result of `center_values` as columns of a table."""
    return {f"centre (band {band})": value for band, value in center.items()}


def palette_rows(result: Result) -> list[Row]:
    """A row for each label that is not background."""
    return [
        {
            "label": index,
            "name": result.model.names[index],
            "hex": to_hex(center),
            **dict(zip(("red", "green", "blue"), to_bytes(center).tolist(), strict=True)),
            "pixels": int(result.tally.counts[index]),
            "share": float(result.shares[index]),
            **center_columns(center_values(result, [index])),
        }
        for index, center in enumerate(result.model.colors)
        if index not in result.model.ignored
    ]


def class_labels(result: Result) -> Any:
    """H x W: each pixel's place in `model.classes`, or -1."""
    class_of = np.full(result.k + 1, -1, np.min_scalar_type(-result.k - 1))
    for index, clusters in enumerate(result.model.classes.values()):
        class_of[clusters] = index
    return class_of[result.labels]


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
