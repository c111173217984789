"""Measured shares against those in true masks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kseg.measuring.batch import Item
from kseg.picture.picture import resample, subsample
from kseg.reading.decoding import pixel_count
from kseg.reading.masks import load_mask, marks_of
from kseg.reading.truth import FlatPng
from kseg.support.arrays import Array
from kseg.support.memory import room_for
from kseg.ui import cache

Value = int | tuple[int, ...]  # in a mask: a number or a colour

MOST_VALUES = 16
_BLEND = 0.02  # of a mask that has many values: a rarer one is a soft brush's edge


class Agreement(NamedTuple):
    error: float  # mean absolute, in percentage points
    bias: float
    concordance: float | None  # Lin's; None if nothing varies

    @classmethod
    def of(cls, measured: Array, true: Array) -> "Agreement":
        bias = float(np.mean(measured - true))
        spread = measured.var() + true.var() + bias**2
        together = np.mean((measured - measured.mean()) * (true - true.mean()))
        concordance = float(2 * together / spread) if len(true) > 2 and spread else None
        return cls(float(np.abs(measured - true).mean()), bias, concordance)


def sketch(mask: Item) -> FlatPng:
    """Its values with their full sizes, and a small map of them."""

    def compute() -> FlatPng:
        with room_for(pixel_count(mask.source)):
            whole = load_mask(mask.source)
        return whole._replace(labels=subsample(whole.labels, 96))

    return cache.remembered(mask, ("mask",), compute)


def values_in(masks: Sequence[FlatPng]) -> dict[Value, Array]:
    """The values that stand for classes, commonest first, each with the colour it shows as."""
    sizes: dict[Value, int] = {}
    colors: dict[Value, Array] = {}
    are_colors = any((mask.numbers < 0).any() for mask in masks)
    for mask in masks:
        least = _BLEND * mask.sizes.sum() * (len(mask.sizes) > MOST_VALUES)
        for size, color, number in zip(mask.sizes, mask.colors, mask.numbers, strict=True):
            if size > least:
                value = tuple(color.tolist()) if are_colors else int(number)
                sizes[value], colors[value] = sizes.get(value, 0) + size, color
    return {one: colors[one] for one in sorted(sizes, key=lambda v: -sizes[v])[:MOST_VALUES]}


def _places(mask: FlatPng, values: Sequence[Value]) -> Array:
    """For each of the mask's own values, its place among `values`, or -1."""
    return marks_of(mask._replace(labels=np.arange(len(mask.sizes))), values)


def likely_classes(
    pairs: Sequence[tuple[FlatPng, Array]], values: Sequence[Value], count: int
) -> list[int]:
    """For each value, the class that is most typical of it in the maps; -1 for background."""
    table = np.zeros((len(values) + 1, count + 1))
    for mask, classes in pairs:
        places = np.append(_places(mask, values), -1)[resample(mask.labels, *classes.shape)]
        np.add.at(table, (places, classes), 1)
    # Against each class's size too, so that a rare class that is often missed is still matched.
    best = (table / np.maximum(table.sum(axis=0), 1) * np.sqrt(table))[:-1].argmax(axis=1)
    return [-1 if index == count else int(index) for index in best]


def true_shares(mask: FlatPng, meanings: Mapping[Value, int], count: int) -> Array | None:
    """Each class's percentage of what is not background; None if all of it is."""
    classes = np.array([*meanings.values(), -1])[_places(mask, list(meanings))]
    sizes = np.bincount(classes + 1, mask.sizes, count + 1)[1:]
    return 100 * sizes / sizes.sum() if sizes.any() else None
