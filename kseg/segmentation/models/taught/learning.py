"""What a taught model learns from its examples. Everything is seeded, so teaching is repeatable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.features.patch_grid import at_places
from kseg.picture.picture import resample, rim_of
from kseg.segmentation.models.taught.example import Example, cached_for
from kseg.segmentation.models.taught.fitting import PatchAxes, Recipe, Samples, fitted
from kseg.segmentation.models.taught.head import Head, most_likely
from kseg.segmentation.models.taught.model import COARSE_SIDE, SHARPENING, Anchor
from kseg.segmentation.models.taught.novelty import NoveltyReference, usual_patches
from kseg.segmentation.models.taught.pixel_features import (
    NO_ANCHOR,
    PixelFeatures,
    anchor_of,
    color_features,
)
from kseg.segmentation.models.taught.tracing import without_spill
from kseg.shapes.thin import is_thin
from kseg.support.arrays import Array

_MOST_SAMPLES = 120_000
_PAINTED_SAMPLES = 300  # from a picture, for each class
_GUESSED_SAMPLES, _MASK_SAMPLES = 2000, 3000  # from all over it
_LIGHT = np.array([15, 5, 6], np.float32)  # in Lab: how much other photos' light may differ
# The share of the marks that colour gets wrong: up to the first it is enough, and from the second
# on the head leans fully on texture.
_COLOR_SUFFICES, _COLOR_FAILS = 0.005, 0.04
# The share of a class's marks that a linear head may get wrong. A hidden layer overfits the light
# of a few photos, so it is only for such as a class of both darker and lighter things.
_LINEAR_ERROR = 0.25
_MOST_LOST = 0.2  # of a rare class's strokes
_GUESSING_SIDE = 512  # pixels; the side at which unpainted pixels get pseudo-labels
_VOTING_WIDTH = 0.021  # of the long side: the window whose majority gives a pseudo-label
_CLEAR_MAJORITY = 0.55  # with less, a pixel gets no pseudo-label
_SURVIVING_SHARE = 0.6  # if the vote keeps less of a class's strokes, the class is thin lines


class Learned(NamedTuple):
    """The parts of a model that come from its examples."""

    head: Head
    anchor: Anchor
    thin_labels: tuple[int, ...]
    novelty_reference: NoveltyReference


def _recipe(need: float) -> Recipe:
    """`need` is how little colour can do alone, from 0 to 1.

    Strokes lie in the flat middle of things. So where colour is enough, detail would only teach
    that whatever has an edge is the smaller class.
    """
    return Recipe(0.06 * (1 + need), need, 10**need, SHARPENING * (1 - need))


def _against_rare(logits: Sequence[Array], marks: Sequence[Array], need: float) -> Array:
    """k shifts: the log of each class's share, as far as that leaves most of its strokes in it.

    A head that leans on the blurred patches spreads a rare class beyond its edge.
    """
    k, guesses = len(logits[0]), [most_likely(each[:, ::2, ::2]).ravel() for each in logits]
    shares = np.mean([np.bincount(guess, minlength=k) / len(guess) for guess in guesses], axis=0)
    shift = need * np.log((shares + 1e-3) / (shares.max() + 1e-3))
    for label in range(k):
        painted = np.hstack(
            [each[:, own == label] for each, own in zip(logits, marks, strict=True)]
        )
        if painted.size:
            leads = painted[label] - np.delete(painted, label, axis=0).max(axis=0)
            shift[label] = np.clip(-np.quantile(leads, _MOST_LOST), shift[label], 0)
    return shift.astype(np.float32)


def _voted(guess: Array, marks: Array, k: int) -> Array:
    """The marks, and elsewhere the guess's clear local majority, or -1."""
    from scipy.ndimage import uniform_filter

    is_class = guess == np.arange(k)[:, None, None]
    width = max(1, round(_VOTING_WIDTH * max(guess.shape))) | 1
    votes = uniform_filter(is_class.astype(np.float32), width, axes=(1, 2))
    majority = np.where(votes.max(axis=0) > _CLEAR_MAJORITY, most_likely(votes), -1)
    for label in range(k):  # A class of thin lines must not be voted away.
        is_painted = (marks == label) & is_class[label]
        if is_painted.any() and (majority[is_painted] == label).mean() < _SURVIVING_SHARE:
            majority[is_class[label]] = label
    return np.where(marks < 0, majority, marks)


class Learner:
    """Of k classes, from the examples, with the network's features if it `learns`."""

    def __init__(self, examples: Sequence[Example], k: int, learns: bool) -> None:
        self._examples, self._k, self._learns = examples, k, learns
        self._generator = np.random.default_rng(0)
        strokes = [stroke for example in examples for stroke in example.strokes]
        self._marks, traced = zip(
            *(without_spill(each.marks, each.strokes, strokes) for each in examples), strict=True
        )
        self._traced = set().union(*traced)
        self._plain = [example.features(learns) for example in examples]
        grids = [features.patches for features in self._plain if features.patches is not None]
        self._axes = cached_for(examples, ("axes", learns), lambda: PatchAxes.of(grids))
        self._grids = [
            grid.astype(np.float32) @ self._axes.matrix - self._axes.offsets for grid in grids
        ]

    def _draw(self, is_wanted: Array, most: int, parts: int = 1) -> Array:
        places = np.flatnonzero(is_wanted)
        count = min(most, len(places), 1 + _MOST_SAMPLES // parts // len(self._examples))
        return self._generator.choice(places, count, replace=False, shuffle=False)

    def _of_each_class(self, marks: Array) -> Array:
        """Equally many painted pixels of each, so that a rare class is learned too."""
        most = max(_PAINTED_SAMPLES, 1000 // len(self._examples))
        return np.concatenate([self._draw(marks == n, most, 3 * self._k) for n in range(self._k)])

    def _samples(
        self,
        index: int,
        features: PixelFeatures,
        labels: Array,
        chosen: Array,
        anchor: Array | None,
    ) -> Samples:
        y, x = np.divmod(chosen, labels.shape[1])
        details = patches = np.empty((len(chosen), 0), np.float32)
        if self._grids:
            across, down = (x + 0.5) / labels.shape[1], (y + 0.5) / len(labels)
            patches = at_places(self._grids[index], across, down)
        if features.details is not None:
            details = features.details[:, y, x].T.astype(np.float32)
        colors = features.lab[:, y, x].T
        if anchor is not None:  # Noise makes the head prefer the colours relative to the anchor.
            colors = color_features(colors.T, anchor).T
            colors[:, :3] += _LIGHT * self._generator.standard_normal((len(chosen), 3), np.float32)
        return Samples(colors, details, patches, labels[y, x])

    def _painted(self, chosen: Sequence[Array], anchors: Sequence[Array | None]) -> Samples:
        return Samples.joined(
            [
                self._samples(index, self._plain[index], marks, chosen[index], anchors[index])
                for index, marks in enumerate(self._marks)
            ]
        )

    def _fit(self, samples: Samples, recipe: Recipe, even: int = 0) -> tuple[Head, Array]:
        return fitted(samples, self._axes, self._k, recipe, even)

    def _anchor(self, coarse_head: Head, ignored: Sequence[int]) -> Anchor:
        """The anchor on the commonest class that is not a background."""
        thumbnails = [features.thinned(COARSE_SIDE) for features in self._plain]
        guesses = [most_likely(coarse_head.logits(each, NO_ANCHOR)) for each in thumbnails]
        all_guesses = np.concatenate([guess.ravel() for guess in guesses])
        areas = np.bincount(all_guesses, minlength=self._k).astype(float)
        rim = np.concatenate([rim_of(guess) for guess in guesses])
        # A class that fills the rim is a background, unless there is only one other class.
        surrounds = np.bincount(rim, minlength=self._k) > 0.9 * len(rim)
        areas[[*ignored, *np.flatnonzero(surrounds & (self._k > 2))]] *= 1e-9
        label = int(areas.argmax())
        main_colors = np.hstack(
            [each.lab[:, guess == label] for each, guess in zip(thumbnails, guesses, strict=True)]
        )
        return Anchor(coarse_head, label, anchor_of(main_colors))

    def _pseudo_labels(
        self, head: Head, small: dict[int, PixelFeatures], anchors: Sequence[Array], need: float
    ) -> dict[int, Array]:
        """For every pixel of the pictures with strokes, by their indices.

        Strokes miss the veins, glints and edges, and say nothing of how common each class is.
        """
        logits = {n: head.sharp_logits(features, anchors[n]) for n, features in small.items()}
        marks = {n: resample(self._marks[n], *logits[n].shape[1:]) for n in logits}
        shift = _against_rare(list(logits.values()), list(marks.values()), need)[:, None, None]
        return {n: _voted(most_likely(logits[n] + shift), marks[n], self._k) for n in logits}

    def learned(self, ignored: Sequence[int]) -> Learned:
        """The `ignored` classes are never the anchor's."""
        chosen = [self._of_each_class(marks) for marks in self._marks]
        unanchored = self._painted(chosen, [None] * len(chosen))
        anchor = self._anchor(self._fit(unanchored, Recipe())[0], ignored)
        anchors = [anchor.in_picture(features) for features in self._plain]
        by_color = self._painted(chosen, anchors)
        errors = self._fit(by_color._replace(patches=by_color.patches[:, :0]), Recipe())[1]
        need = float(np.interp(errors.mean(), (_COLOR_SUFFICES, _COLOR_FAILS), (0, 1)))

        painted, all_over, thumbnails, small = [], [], [], {}
        whole = {n: example.marks for n, example in enumerate(self._examples) if example.is_mask}
        for index, example in enumerate(self._examples):
            features, marks = example.features(self._learns, need > 0), self._marks[index]
            thumbnails.append(features.thinned(COARSE_SIDE))
            if example.is_mask:  # It shows how common each class is, which these would hide.
                chosen[index] = chosen[index][:: min(3, 1 + len(chosen[index]) // _PAINTED_SAMPLES)]
                places = self._draw(marks >= 0, _MASK_SAMPLES)
                all_over.append(self._samples(index, features, marks, places, anchors[index]))
            else:
                small[index] = features.thinned(_GUESSING_SIDE)
            painted.append(self._samples(index, features, marks, chosen[index], anchors[index]))
        first, errors = self._fit(Samples.joined(painted), recipe := _recipe(need))
        if errors.max() > _LINEAR_ERROR:
            deep, deep_errors = self._fit(Samples.joined(painted), recipe._replace(is_deep=True))
            if deep_errors.max() < errors.max() / 2:
                first, recipe = deep, recipe._replace(is_deep=True)
        if small:
            whole |= self._pseudo_labels(first, small, anchors, need)
        for index, features in small.items():
            places = self._draw(whole[index] >= 0, _GUESSED_SAMPLES)
            all_over.append(self._samples(index, features, whole[index], places, anchors[index]))
        even = 0 if small else sum(len(samples.labels) for samples in all_over)
        head = self._fit(Samples.joined(painted + all_over), recipe, even)[0]
        labels = [most_likely(head.logits(*each)) for each in zip(thumbnails, anchors, strict=True)]
        patches = cached_for(
            self._examples, ("patches", self._learns), lambda: usual_patches(self._plain)
        )
        thin = {n for n in range(self._k) if is_thin([each == n for each in whole.values()])}
        reference = NoveltyReference.of(thumbnails, labels, patches)
        return Learned(head, anchor, tuple(sorted(thin | self._traced)), reference)
