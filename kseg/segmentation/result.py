"""Segmenting a picture: fit a model, label the pixels with it, and score the labels."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from kseg.cluster.loop import Trace
from kseg.color.spaces import to_bytes
from kseg.picture.picture import Picture, as_picture, subsample
from kseg.picture.selection import included_table, leave_out, nothing_left
from kseg.picture.table import LEFT_OUT, ColorTable, pool, rows_per_span
from kseg.segmentation.fitting import fit_table
from kseg.segmentation.model import Model, to_srgb
from kseg.segmentation.scores import Tally, psnr, tally_colors, tally_pixels
from kseg.segmentation.settings import Settings
from kseg.shapes.cleaning import clean
from kseg.support.arrays import Array, map_spans


@dataclass(frozen=True, eq=False)
class Result:
    picture: Picture
    model: Model
    labels: Array  # H x W int16: 0 .. k-1, or -1 where a pixel is left out
    scoring: Tally | Callable[[], Tally]  # put off until a score is asked for

    @cached_property
    def tally(self) -> Tally:
        return self.scoring() if callable(self.scoring) else self.scoring

    @property
    def centers(self) -> Array:
        """k x 3 sRGB levels, dark to light."""
        return self.model.centers

    @property
    def starts(self) -> Array:
        """k x 3 sRGB levels, in the order they were picked."""
        return to_srgb(self.model.seeds.centers, self.model.settings)

    @property
    def k(self) -> int:
        return self.model.k

    @property
    def ra(self) -> float | None:
        return self.model.seeds.ra

    @property
    def rb(self) -> float | None:
        return self.model.seeds.rb

    @property
    def trace(self) -> Trace | None:
        return self.model.trace

    @property
    def iterations(self) -> int:
        return self.trace.rounds if self.trace else 0

    @property
    def notes(self) -> tuple[str, ...]:
        ran_out = self.model.seeds.ran_out
        note = (
            f"The potential ran out, so {ran_out} of the {self.k} starts are the farthest colours "
            "instead."
        )
        return (*self.picture.notes, *self.model.notes, *([note] if ran_out else []))

    @property
    def included(self) -> int:
        """How many pixels count: the denominator of the shares and scores."""
        return int(self.tally.counts.sum())

    @property
    def left_out(self) -> float:
        return 1 - self.included / math.prod(self.picture.size)

    @property
    def shares(self) -> Array:
        return self.tally.counts / self.included

    @property
    def class_pixels(self) -> dict[str, int]:
        return {name: int(self.tally.counts[own].sum()) for name, own in self.model.classes.items()}

    @property
    def class_shares(self) -> dict[str, float]:
        return {name: pixels / self.included for name, pixels in self.class_pixels.items()}

    @property
    def rmse(self) -> float:
        return self.tally.rmse

    @property
    def psnr(self) -> float:
        return psnr(self.rmse)

    @cached_property
    def image(self) -> Array:
        """H x W x 3 uint8: each pixel painted with its centre, or white where it is left out."""
        return paint(self.labels, np.vstack([self.centers, [255, 255, 255]]))

    def reduced(self, side: int) -> "Result":
        """For display: fewer pixels, with the whole picture's scores."""
        return Result(
            self.picture.reduced(side), self.model, subsample(self.labels, side), self.tally
        )


def paint(labels: Array, colors: Array) -> Array:
    """Labels as colours; -1 takes the last."""
    palette, image = to_bytes(colors), np.empty((*labels.shape, 3), np.uint8)
    map_spans(
        lambda rows: palette.take(labels[rows], axis=0, out=image[rows], mode="wrap"),
        len(labels),
        rows_per_span(labels),
    )
    return image


def label(model: Model, picture: Picture, table: ColorTable) -> Result:
    """`table` holds the whole picture's included colours.

    Unless the settings clean regions, `picture` may be a reduced copy: only the labels shrink.
    """
    if not len(table):
        raise nothing_left()
    settings, clusters = model.settings, model.assign(table)
    kept = np.append(np.arange(model.k), LEFT_OUT).astype(np.int8)
    kept[list(model.ignored)] = LEFT_OUT
    # Background clusters take part in cleaning, so that dust on the paper joins the paper.
    labels = table.paint(
        picture.pixels, kept[clusters] if model.ignored and not settings.cleans else clusters
    )
    leave_out(labels, picture, settings.crop)
    if settings.cleans:
        labels = kept.astype(np.int16)[clean(labels, picture.pixels, model)]
        result = Result(picture, model, labels, tally_pixels(picture.pixels, labels, model.centers))
    else:
        result = Result(
            picture,
            model,
            labels,
            partial(tally_colors, table, clusters, model.centers, model.ignored),
        )
    if model.ignored and not result.included:
        raise nothing_left()
    return result


def segment(picture: Picture | Array, k: int | str | None = None, **settings: Any) -> Result:
    """Split a picture into k colour clusters (3 by default). Keywords are as in `Settings`."""
    picture = as_picture(picture)
    checked = Settings.of(**settings, **({} if k is None else {"k": k}))
    table = included_table(picture, checked)
    return label(fit_table(table, checked), picture, table)


def fit(pictures: Iterable[Picture | Array], **settings: Any) -> Model:
    """One model for all the pixels of many pictures. A generator keeps one in memory at a time."""
    checked = Settings.of(**settings)
    if isinstance(pictures, Picture) or (isinstance(pictures, np.ndarray) and pictures.ndim < 4):
        pictures = [pictures]
    return fit_table(pool(included_table(as_picture(one), checked) for one in pictures), checked)


def apply(model: Model, picture: Picture | Array) -> Result:
    """Label a picture with a model fitted elsewhere."""
    picture = as_picture(picture)
    return label(model, picture, included_table(picture, model.settings))
