"""A picture labelled by a model, with its scores."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic

import numpy as np
from typing_extensions import TypeVar

from kseg.cluster.loop import Trace
from kseg.color.spaces import to_bytes
from kseg.counting.reference import NO_REFERENCE, card_in
from kseg.picture.picture import Picture, subsample
from kseg.picture.scale import Scale
from kseg.picture.selection import leave_out, nothing_left, window
from kseg.picture.table import LEFT_OUT, rows_per_span
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.legend import scale_in_force
from kseg.segmentation.scene import Scene
from kseg.segmentation.scores import Tally, psnr, tally_pixels
from kseg.shapes.cleaning import clean
from kseg.shapes.contours import Shape
from kseg.support.arrays import Array, map_spans
from kseg.support.lazy import cached_property
from kseg.support.notes import NoteKind, kind_of
from kseg.support.words import listed

M = TypeVar("M", bound=Model, default=Model, covariant=True)
AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[M]):
    """A picture, the model that labelled it, and its H x W `labels`: 0 to k - 1, or -1 if left out.

    Colours and errors are in sRGB levels, 0 to 255. Shares are fractions of the pixels that count.

    >>> result = kseg.segment("leaves/a.jpg", k=2, refine="fcm")
    >>> result.labels.shape, result.centers.shape, result.memberships.shape
    ((225, 300), (2, 3), (225, 300, 2))
    >>> result.save("poster.svg")
    """

    picture: Picture
    model: M
    labels: Array  # H x W int16: 0 .. k-1, or -1 where a pixel is left out
    scoring: Tally | Callable[[], Tally]  # put off until a score is asked for
    warnings: tuple[str, ...] = ()  # reasons not to trust the model on this picture
    doubt: float | None = None  # the share of pixels of which a taught model is unsure
    belonging: Callable[[], Array] | None = None  # gives `memberships`
    card: Shape | None = None  # the model's card of known area, if it is in this picture

    def __repr__(self) -> str:
        (width, height), shares = self.picture.size, self.class_shares
        parts = [f"{name} {share:.0%}" for name, share in shares.items()]
        return f"<kseg.Result: {width} x {height} pixels, RMSE {self.rmse:.2f}; {listed(parts, 6)}>"

    def _repr_html_(self) -> str:
        from kseg.output.notebook import result_html

        return result_html(self)

    def save(self, path: str | os.PathLike[str], export: str | None = None) -> None:
        """Write one of the exports, such as "labels" or "card".

        By default the ending chooses: .png is the painted picture, .svg its shapes, .zip the masks,
        and .csv, .json, .css, .gpl and .ase the palette. So does a name like leaf-labels.png.
        """
        from kseg.output.export import save

        save(self, path, export)

    def with_inks(self, inks: str | Sequence[str]) -> "Result[M]":
        """Painted in a set of inks such as "riso", or in hex colours from dark to light."""
        from kseg.output.inks import inks_for

        return replace(self, model=self.model.described(colors=inks_for(self.model, inks)))

    @cached_property
    def memberships(self) -> Array | None:
        """H x W x k float32 for FCM, IFCM and EM: each pixel's parts, before any cleaning.

        They sum to 1, and are 0 where the pixel is left out. None for other methods.
        """
        return self.belonging() * (self.labels >= 0)[..., None] if self.belonging else None

    @cached_property
    def tally(self) -> Tally:
        """Each label's pixels and squared error."""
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
        area = self.card.area if self.card else None
        return scale_in_force(self.model.legend, self.picture.stated_scale, area)

    @property
    def k(self) -> int:
        """The number of labels."""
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
        """The neighbourhood radius that was used, if the start has one."""
        return self._clustered.seeds.ra if self._clustered else None

    @property
    def rb(self) -> float | None:
        """The flattening radius that was used, if the start has one."""
        return self._clustered.seeds.rb if self._clustered else None

    @property
    def trace(self) -> Trace | None:
        """Each round's parameters, and why the rounds ended."""
        return self._clustered.trace if self._clustered else None

    @property
    def iterations(self) -> int:
        """The rounds of refinement."""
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
        """The fraction of the picture that does not count."""
        return 1 - self.included / math.prod(self.picture.size)

    @property
    def shares(self) -> Array:
        """k: each label's fraction of the pixels that count."""
        return self.tally.counts / max(1, self.included)

    @property
    def class_pixels(self) -> dict[str, int]:
        """By name, each class's pixels."""
        counts = self.tally.counts
        return {name: int(counts[labels].sum()) for name, labels in self.model.classes.items()}

    @property
    def class_shares(self) -> dict[str, float]:
        """By name, each class's fraction of the pixels that count."""
        return {name: pixels / max(1, self.included) for name, pixels in self.class_pixels.items()}

    @property
    def rmse(self) -> float:
        """The RMS distance of a channel from its centre, in levels."""
        return self.tally.rmse

    @property
    def psnr(self) -> float:
        """The same error in decibels; infinite if there is none."""
        return psnr(self.rmse)

    @cached_property
    def image(self) -> Array:
        """H x W x 3 uint8: each pixel painted with its centre, or white where it is left out."""
        return paint(self.labels, np.vstack([self.model.colors, [255, 255, 255]]))

    def reduced(self, side: int) -> "Result[M]":
        """For display: fewer pixels, with the whole picture's scores."""
        picture, labels = self.picture.reduced(side), subsample(self.labels, side)
        return replace(self.scored(), picture=picture, labels=labels)

    def scored(self) -> "Result[M]":
        """With its scores worked out, so that it no longer holds the picture's colour table."""
        return replace(self, scoring=self.tally, belonging=None)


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
    if scene.is_empty and model.has_classes:
        raise nothing_left()
    kept = np.append(np.arange(model.k), LEFT_OUT).astype(np.min_scalar_type(-model.k - 1))
    kept[list(model.ignored)] = LEFT_OUT
    # Background clusters take part in cleaning, so that dust on the paper joins the paper.
    needs_background = settings.cleans or model.legend.card is not None
    marked = model.mark(scene, np.arange(model.k) if needs_background else kept[:-1])
    labels, scoring, notes, card = marked.labels, marked.scoring, marked.notes, None
    leave_out(labels, picture, settings.crop)
    if settings.cleans:
        sizes = settings.smooth, settings.merge, settings.min_piece
        labels = clean(labels, picture.pixels, model.k, *sizes)
    if model.legend.card:
        rows, columns = inside = window(picture, settings.crop)
        if card := card_in(labels[inside] == model.legend.card.label):
            card = replace(card, top=card.top + rows.start, left=card.left + columns.start)
            labels[card.box][card.mask] = LEFT_OUT
        else:
            notes = (*notes, NO_REFERENCE)
    if needs_background and model.ignored:
        labels = kept.astype(np.int16)[labels]
    if needs_background or scoring is None:
        scoring = partial(tally_pixels, picture.pixels, labels, model.centers)
    result = Result(picture, model, labels, scoring, notes, marked.doubt, marked.belonging, card)
    if model.ignored and not result.included and not model.legend.objects:
        raise nothing_left()
    return result
