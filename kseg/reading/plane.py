"""Points in a plane, as a picture with no blue: each pixel's red is an x, and its green a y."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kseg.picture.picture import Picture
from kseg.reading.columns import Columns, read_columns
from kseg.support.arrays import Array
from kseg.support.errors import SheetError
from kseg.support.words import counted, listed

MOST_POINTS = 5000
_LOW, _HIGH = 10, 245  # the levels between which a column is stretched
_FAR = 10  # times the range of the middle 80%: a value farther out would squeeze all the others


class Axis(NamedTuple):
    """Its title, and the words at two of its levels."""

    title: str
    ticks: tuple[tuple[int, str], ...] = ((0, "0"), (255, "255"))


class PointSet(NamedTuple):
    """At most MOST_POINTS, at whole levels from 0 to 255."""

    levels: Array  # n x 2 uint8
    axes: tuple[Axis, Axis] = Axis("x"), Axis("y")
    groups: Array | None = None  # n: those that a shape was drawn with
    notes: tuple[str, ...] = ()

    @property
    def picture(self) -> Picture:
        """One row of pixels."""
        return Picture(np.pad(self.levels, ((0, 0), (0, 1)))[None], notes=self.notes)


class Shape(NamedTuple):
    """A ready set of points, with the number of groups that it is drawn with."""

    title: str
    k: int
    draw: Callable[[np.random.Generator], list[Array]]  # each group's points, as x + iy


def _cloud(random: np.random.Generator, count: int, center: complex, *spreads: complex) -> Array:
    """A Gaussian, round or with these two axes."""
    first, second = (*spreads, 1j * spreads[0])[:2]
    return center + first * random.normal(size=count) + second * random.normal(size=count)


def _arc(
    random: np.random.Generator, count: int, center: complex, radius: float, turn: float
) -> Array:
    angles = turn * np.pi * random.permutation(np.linspace(0, 1, count))
    return _cloud(random, count, center, 4) + radius * np.exp(1j * angles)


SHAPES = {
    "blobs": Shape(
        "Blobs",
        4,
        lambda r: [_cloud(r, 120, at, 12) for at in (50 + 55j, 60 + 195j, 165 + 200j, 205 + 130j)],
    ),
    "unequal": Shape(
        "Unequal sizes",
        3,
        lambda r: [
            _cloud(r, 440, 100 + 128j, 30),
            *(_cloud(r, 40, 222 + y, 6) for y in (105j, 155j)),
        ],
    ),
    "stretched": Shape(
        "Stretched clusters",
        3,
        lambda r: [
            _cloud(r, 160, 128 + 128j + n * (28 - 28j), 27 + 27j, 4 - 4j) for n in (-1, 0, 1)
        ],
    ),
    "moons": Shape(
        "Moons", 2, lambda r: [_arc(r, 240, 90 + 110j, 72, 1), _arc(r, 240, 164 + 146j, 72, -1)]
    ),
    "rings": Shape(
        "Rings", 2, lambda r: [_arc(r, 160, 128 + 128j, 42, 2), _arc(r, 360, 128 + 128j, 105, 2)]
    ),
    "outliers": Shape(
        "Outliers",
        3,
        lambda r: [
            _cloud(r, 100, 40 + 45j, 8),
            _cloud(r, 100, 88 + 45j, 8),
            np.append(_cloud(r, 100, 64 + 92j, 8), _cloud(r, 7, 215 + 215j, 16)),
        ],
    ),
    "even": Shape("An even scatter", 4, lambda r: [r.uniform(_LOW, _HIGH, (500, 2)) @ (1, 1j)]),
}


def of_shape(name: str) -> PointSet:
    """The same points every time."""
    groups = SHAPES[name].draw(np.random.default_rng(1))
    labels = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    levels = of_levels(np.concatenate(groups).view(float).reshape(-1, 2)).levels
    return PointSet(levels, groups=labels if len(groups) > 1 else None)


def of_levels(rows: Array, noun: str = "points") -> PointSet:
    """From n x 2 levels. Too many are sampled at random, the same way every time."""
    notes = []
    if len(rows) > MOST_POINTS:
        notes.append(f"These are a random {MOST_POINTS:,} of the {len(rows):,} {noun}.")
        rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), MOST_POINTS, replace=False))]
    return PointSet(np.rint(rows).clip(0, 255).astype(np.uint8), notes=tuple(notes))


def of_picture(picture: Picture) -> PointSet:
    """The red and green of its visible pixels."""
    pixels = picture.pixels if picture.visible is None else picture.pixels[picture.visible]
    return of_levels(pixels.reshape(-1, 3)[:, :2], "pixels")._replace(
        axes=(Axis("Red"), Axis("Green"))
    )


def of_columns(columns: Columns, names: Sequence[str] | None = None) -> PointSet:
    """Two columns, by default the first two. Each is stretched to fill the plane."""
    names = columns.names[:2] if names is None else names
    if len(names) != 2 or not set(names) <= set(columns.names):
        raise SheetError(f"Choose two of the columns of numbers: {listed(columns.names, 12)}.")
    rows = columns.values[:, [columns.names.index(name) for name in names]]
    if not (is_whole := np.isfinite(rows).all(axis=1)).any():
        raise SheetError(f"No row has a number for both {names[0]} and {names[1]}.")
    rows, notes = rows[is_whole], []
    if skipped := int((~is_whole).sum()):
        notes.append(f"Left out {counted(skipped, 'row')} without both numbers.")
    bulk = np.quantile(rows, (0.1, 0.9), axis=0)
    reach = np.where(bulk[1] > bulk[0], _FAR * (bulk[1] - bulk[0]), np.inf)
    near = np.where((rows < bulk[0] - reach) | (rows > bulk[1] + reach), np.nan, rows)
    if far := int(np.isnan(near).any(axis=1).sum()):
        notes.append(f"Moved {counted(far, 'row')} to the edge, from far outside the rest.")
    low, high = np.nanmin(near, axis=0), np.nanmax(near, axis=0)
    points = of_levels(
        _LOW + (_HIGH - _LOW) * (rows - low) / np.where(high > low, high - low, 1), "rows"
    )
    across, down = (
        Axis(name, ((_LOW, f"{least:.6g}"), (_HIGH, f"{most:.6g}"))[: 1 + bool(most > least)])
        for name, least, most in zip(names, low, high, strict=True)
    )
    notes.append(f"A column's range counts as {_HIGH - _LOW} units, in whole steps.")
    return PointSet(points.levels, (across, down), notes=(*points.notes, *notes))


def plane(data: Any, columns: Sequence[str] | None = None) -> Picture:
    """Points in a plane as a picture for `segment`: x is a pixel's red, and y its green.

    `data` is "blobs", "unequal", "stretched", "moons", "rings", "outliers" or "even"; n x 2 levels
    from 0 to 255; a picture from `load`; or the path of a table, whose two `columns` are stretched
    to fill the plane. Over 5,000 points are sampled.

    >>> kseg.segment(kseg.plane("moons"), k=2).centers[:, :2].shape
    (2, 2)
    """
    if isinstance(data, Picture):
        return of_picture(data).picture
    if isinstance(data, str) and data in SHAPES:
        return of_shape(data).picture
    if isinstance(data, str | os.PathLike):
        if not Path(data).is_file():
            raise SheetError(f"{data} is no table's file, nor one of {', '.join(SHAPES)}.")
        return of_columns(read_columns(Path(data).read_bytes()), columns).picture
    rows = np.array(data, float)
    if rows.shape[1:] != (2,) or not rows.size or not ((rows >= 0) & (rows <= 255)).all():
        raise ValueError("points are n x 2 levels from 0 to 255; kseg.Clusterer takes any table")
    return of_levels(rows).picture
