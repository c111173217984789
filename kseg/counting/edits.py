"""A person's corrections to the objects of one picture."""

from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

import numpy as np

from kseg.counting.splitting import cut_apart
from kseg.shapes.contours import Shape, joined
from kseg.support.checks import Point, checked_point
from kseg.support.words import counted

THINGS, SPOTS = "things", "spots"
_POINTS = {"drop": 1, "join": 2, "cut": 2, "reference": 1}
_NEAR = 0.01  # of the picture's longer side: how far a click may miss


class Edit(NamedTuple):
    """Drop the object at a point, join those at two, or cut along the line between two.

    "reference" points the reference out, in a photo where it was not recognised. Points are
    (x, y), as fractions of the width and height. Where there are both things and spots on them,
    `level` says which it corrects: "things" or "spots". By default it is the objects in the table.

    >>> len(kseg.objects("leaves/a.jpg", edits=[kseg.Edit("drop", [(0.5, 0.5)])]))
    0
    """

    kind: str
    points: tuple[Point, ...]
    level: str = ""


def checked_edits(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """The edits in standard form, or a ValueError."""
    checked = []
    for kind, points, level in starmap(Edit, edits):
        if level not in ("", THINGS, SPOTS):
            raise ValueError(f"an edit's level is {THINGS} or {SPOTS}, not {level!r:.40}")
        if kind not in _POINTS:
            raise ValueError(f"an edit is one of {', '.join(_POINTS)}, not {kind!r:.40}")
        checked.append(Edit(kind, tuple(map(checked_point, points)), level))
        if len(points) != _POINTS[kind]:
            raise ValueError(f"{kind} takes {counted(_POINTS[kind], 'point')}")
    return tuple(checked)


def _in_pixels(point: Point, size: tuple[int, int]) -> complex:
    return complex(point[0] * size[0] - 0.5, point[1] * size[1] - 0.5)


def shape_at(
    shapes: Iterable[Shape], point: Point, size: tuple[int, int], reach: int = 0
) -> Shape | None:
    """The shape under a click, or the nearest that it just misses, or misses by under `reach`."""
    at, reach = _in_pixels(point, size), reach or max(2, round(_NEAR * max(size)))
    nearest, least = None, float(reach)
    for shape in shapes:
        y, x = round(at.imag) - shape.top, round(at.real) - shape.left
        top, left = max(0, y - reach), max(0, x - reach)
        around = shape.mask[top : max(0, y + reach + 1), left : max(0, x + reach + 1)]
        if around.size and around.any():
            rows, columns = np.nonzero(around)
            if (gap := np.hypot(rows + top - y, columns + left - x).min()) < least:
                nearest, least = shape, gap
    return nearest


def _crossings(shape: Shape, start: complex, end: complex) -> list[tuple[complex, complex]]:
    """Where a stroke enters and leaves the mask. One that ends inside goes on to the outline."""
    corner, reach = complex(shape.left, shape.top), sum(shape.mask.shape)
    length = abs(end - start)
    steps = np.arange(-reach, length + reach, 0.5)
    points = start - corner + steps * (end - start) / max(length, 1e-6)
    rows, columns = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
    inside = (rows >= 0) & (rows < len(shape.mask)) & (columns >= 0)
    inside &= columns < shape.mask.shape[1]
    inside[inside] = shape.mask[rows[inside], columns[inside]]
    crossings = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    return [
        (points[first], points[last - 1])
        for first, last in crossings
        if steps[last - 1] >= 0 and steps[first] <= length
    ]


def _cut(shapes: list[Shape], start: complex, end: complex) -> list[Shape]:
    """Only the shape nearest the stroke's middle is cut, not the neighbours that it grazes."""
    crossed = {shape: lines for shape in shapes if (lines := _crossings(shape, start, end))}
    if not crossed or abs(end - start) < 1:
        return shapes

    def off_middle(shape: Shape) -> float:
        middle = (start + end) / 2 - complex(shape.left, shape.top)
        return min(abs(a - middle) + abs(b - middle) - abs(a - b) for a, b in crossed[shape])

    target = min(crossed, key=off_middle)
    parts = target.parts(cut_apart(target, crossed[target]))
    return [shape for shape in shapes if shape is not target] + parts if len(parts) > 1 else shapes


def edited(
    shapes: Iterable[Shape], edits: Iterable[Edit], size: tuple[int, int]
) -> tuple[list[Shape], list[Shape]]:
    """The shapes that remain, and those dropped. An edit that meets nothing does nothing."""
    kept, dropped = list(shapes), list[Shape]()
    for kind, points, _ in edits:
        if kind == "cut":
            start, end = (_in_pixels(point, size) for point in points)
            kept = _cut(kept, start, end)
        elif kind != "reference":
            met = list(dict.fromkeys(filter(None, (shape_at(kept, at, size) for at in points))))
            if len(met) == len(points):
                kept = [shape for shape in kept if shape not in met]
                (kept if kind == "join" else dropped).append(joined(met))
    return kept, dropped
