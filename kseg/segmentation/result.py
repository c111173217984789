"""Segmenting a picture: fit a model, label the pixels with it, and score the labels."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic

import numpy as np
from typing_extensions import TypeVar

from kseg.cluster.loop import Trace
from kseg.color.spaces import to_bytes
from kseg.picture.picture import Picture, as_picture, subsample
from kseg.picture.scale import Scale
from kseg.picture.selection import leave_out, nothing_left
from kseg.picture.shared_range import SharedRange
from kseg.picture.table import LEFT_OUT, rows_per_span
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_scene, fit_table
from kseg.segmentation.models.legend import scale_in_force
from kseg.segmentation.scene import Scene, pooled, prepare
from kseg.segmentation.scores import Tally, psnr, tally_pixels
from kseg.segmentation.settings import Settings
from kseg.shapes.cleaning import clean
from kseg.support.arrays import Array, map_spans
from kseg.support.notes import NoteKind, kind_of

M = TypeVar("M", bound=Model, default=Model, covariant=True)
AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True, eq=False)
class Result(Generic[M]):
    picture: Picture
    model: M
    labels: Array  # H x W int16: 0 .. k-1, or -1 where a pixel is left out
    scoring: Tally | Callable[[], Tally]  # put off until a score is asked for
    warnings: tuple[str, ...] = ()  # reasons not to trust the model on this picture
    doubt: float | None = None  # the share of pixels of which a taught model is unsure

    @cached_property
    def tally(self) -> Tally:
        return self.scoring() if callable(self.scoring) else self.scoring

    @property
    def centers(self) -> Array:
        """k x 3 sRGB levels, dark to light."""
        return self.model.centers

    @property
    def values(self) -> Array | None:
        """k x bands: the centres in the data's own units. None for plain 8-bit colour."""
        return self.picture.in_units(self.centers)

    @property
    def scale(self) -> Scale | None:
        """The scale in force for this picture, or None if its sizes are only in pixels."""
        return scale_in_force(self.model.legend, self.picture.stated_scale)

    @property
    def k(self) -> int:
        return self.model.k

    @property
    def _clustered(self) -> ClusteredModel | None:
        return self.model if isinstance(self.model, ClusteredModel) else None

    @property
    def starts(self) -> Array:
        """k x 3 sRGB levels, in the order they were picked. A taught model has none."""
        return self._clustered.starts if self._clustered else np.empty((0, 3))

    @property
    def ra(self) -> float | None:
        return self._clustered.seeds.ra if self._clustered else None

    @property
    def rb(self) -> float | None:
        return self._clustered.seeds.rb if self._clustered else None

    @property
    def trace(self) -> Trace | None:
        return self._clustered.trace if self._clustered else None

    @property
    def iterations(self) -> int:
        return self.trace.rounds if self.trace else 0

    @property
    def notes(self) -> tuple[str, ...]:
        """All that pages, spreadsheets and the command line should say about this result."""
        notes = [*self.picture.notes, *self.model.notes, *self.warnings]
        if self.scale and not self.picture.stated_scale:  # The user has given what the file lacks.
            notes = [note for note in notes if kind_of(note) != NoteKind.NO_REAL_SIZES]
        elif not self.scale and (unit := self.model.legend.unit):
            notes.append(f"There is no scale, so there are no sizes in {unit}.")
        return tuple(notes)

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
        return paint(self.labels, np.vstack([self.model.colors, [255, 255, 255]]))

    def reduced(self, side: int) -> "Result[M]":
        """For display: fewer pixels, with the whole picture's scores."""
        picture, labels = self.picture.reduced(side), subsample(self.labels, side)
        return replace(self, picture=picture, labels=labels, scoring=self.tally)


def paint(labels: Array, colors: Array) -> Array:
    """Labels as colours; -1 takes the last."""
    palette, image = to_bytes(colors), np.empty((*labels.shape, 3), np.uint8)
    map_spans(
        lambda rows: palette.take(labels[rows], axis=0, out=image[rows], mode="wrap"),
        len(labels),
        rows_per_span(labels),
    )
    return image


def label(model: AnyModel, scene: Scene) -> Result[AnyModel]:
    """The scene is of a picture `at` the model's levels.

    Unless the model `needs_whole`, it may be a reduced one: only the labels shrink.
    """
    picture, settings = scene.picture, model.settings
    if not len(scene.table):
        raise nothing_left()
    kept = np.append(np.arange(model.k), LEFT_OUT).astype(np.int8)
    kept[list(model.ignored)] = LEFT_OUT
    # Background clusters take part in cleaning, so that dust on the paper joins the paper.
    marked = model.mark(scene, np.arange(model.k) if settings.cleans else kept[:-1])
    labels, scoring = marked.labels, marked.scoring
    leave_out(labels, picture, settings.crop)
    if settings.cleans:
        sizes = settings.smooth, settings.merge, settings.min_piece
        labels = clean(labels, picture.pixels, model.k, *sizes)
        labels = kept.astype(np.int16)[labels] if model.ignored else labels
    tally = (
        partial(tally_pixels, picture.pixels, labels, model.centers)
        if settings.cleans or scoring is None
        else scoring
    )
    result = Result(picture, model, labels, tally, marked.notes, marked.doubt)
    if model.ignored and not result.included:
        raise nothing_left()
    return result


def segment(
    picture: Picture | Array, k: int | str | None = None, **settings: Any
) -> Result[ClusteredModel]:
    """Split a picture into k clusters (3 by default). Keywords are as in `Settings`."""
    picture = as_picture(picture)
    checked = Settings.of(**settings, **({} if k is None else {"k": k}))
    scene = prepare(picture, checked)
    return label(fit_scene(scene, checked), scene)


def fit(pictures: Iterable[Picture | Array], **settings: Any) -> ClusteredModel:
    """One model for all the pixels of many pictures. A generator keeps one in memory at a time."""
    checked = Settings.of(**settings)
    if isinstance(pictures, Picture) or (isinstance(pictures, np.ndarray) and pictures.ndim < 4):
        pictures = [pictures]
    together = SharedRange(pictures)
    table = pooled((prepare(one, checked).table for one in together), checked)
    return fit_table(table, checked, together.levels)


def apply(model: AnyModel, picture: Picture | Array) -> Result[AnyModel]:
    """Label a picture with a model fitted or taught elsewhere."""
    return label(model, prepare(as_picture(picture).at(model.levels), model.scene_settings))
