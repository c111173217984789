"""Fitting the heads of a taught model. Everything is seeded, so teaching is repeatable."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.features.learned import at_places
from kseg.picture.picture import resample, rim_of
from kseg.segmentation.models.taught.example import Example, once_for
from kseg.segmentation.models.taught.head import Head, most_likely
from kseg.segmentation.models.taught.model import (
    COARSE_SIDE,
    MAX_REFERENCES,
    Anchor,
    NoveltyReference,
)
from kseg.segmentation.models.taught.pixel_features import (
    COLOR_FEATURES,
    NO_ANCHOR,
    anchor_of,
    color_features,
)
from kseg.support.arrays import Array, checkpoint


class _Size(NamedTuple):
    directions: int  # of the learned features
    weight: float  # of a learned feature, against a colour feature
    samples: int  # at most


_LEAN, _RICH = _Size(128, 0.06, 60_000), _Size(160, 0.12, 180_000)
_PAINTED_SAMPLES, _EVEN_SAMPLES = 300, 3000  # from a picture: for each class, and from all over
_MANY_MASKS = 10
_GUESSING_SIDE = 512
_VOTING_WIDTH = 0.021  # of the long side
_TOO_FLAT = 0.02  # the share of a painted class that a linear head may get wrong
_HIDDEN = 32
_NEVER = -1000.0  # the logits of a class that nobody painted
# Noise in a feature that hardly varies must not be blown up to look like a signal.
_LEAST_SPREADS = np.array([2, 2, 2, 0.3, 0.3, 0.3, 0.1], np.float32)


class Samples(NamedTuple):
    """Some pixels of one picture."""

    lab: Array  # 3 x n
    learned: Array  # n x directions
    labels: Array


class Learner:
    def __init__(self, examples: Sequence[Example], k: int, learns: bool) -> None:
        self._k, self._generator = k, np.random.default_rng(0)
        self._marks = [example.marks for example in examples]
        self._features = [example.features(learns) for example in examples]
        self._are_masks = [(marks >= 0).mean() > 0.9 for marks in self._marks]
        self._is_rich = sum(self._are_masks) >= _MANY_MASKS
        self._size = _RICH if self._is_rich else _LEAN
        grids = [features.patches for features in self._features if features.patches is not None]
        axes: tuple[Array, Array] = np.empty((0, 0)), np.empty(0)
        if grids:
            axes = once_for(examples, ("axes", self._size), lambda: _axes(grids, self._size))
        self._axes, self._offsets = axes
        self._grids = [grid.astype(np.float32) @ self._axes - self._offsets for grid in grids]

    def _samples(self, index: int, lab: Array, labels: Array, chosen: Array) -> Samples:
        y, x = np.divmod(chosen, labels.shape[1])
        learned = np.empty((len(chosen), 0), np.float32)
        if self._grids:
            across, down = (x + 0.5) / labels.shape[1], (y + 0.5) / len(labels)
            learned = at_places(self._grids[index], across, down)
        return Samples(lab[:, y, x], learned, labels[y, x])

    def _some(self, places: Array, count: int) -> Array:
        return self._generator.choice(places, min(count, len(places)), replace=False, shuffle=False)

    def _painted(self, index: int) -> Samples:
        """As many of each class, so that a rare one is heard."""
        marks = self._marks[index]
        count = min(
            max(_PAINTED_SAMPLES, 1000 // len(self._marks)),
            self._size.samples // 3 // self._k // len(self._marks) + 1,
        )
        chosen = [self._some(np.flatnonzero(marks == label), count) for label in range(self._k)]
        return self._samples(index, self._features[index].lab, marks, np.concatenate(chosen))

    def _everywhere(self, index: int, head: Head, anchor: Array) -> Samples:
        """Pixels from all over: as painted, or else as the head so far sees their neighbourhood.

        Strokes miss the veins, glints and edges, and say nothing of how common each class is.
        """
        from scipy.ndimage import uniform_filter

        features = self._features[index].thinned(_GUESSING_SIDE)
        labels = resample(self._marks[index], *features.lab.shape[1:])
        if (unpainted := labels < 0).mean() > 0.1:
            guess = most_likely(head.sharp_logits(features, anchor))
            is_each = guess == np.arange(self._k)[:, None, None]
            size = max(1, round(_VOTING_WIDTH * max(guess.shape))) | 1
            votes = uniform_filter(is_each.astype(np.float32), size, axes=(1, 2))
            usual = np.where(votes.max(axis=0) > 0.55, most_likely(votes), -1)
            for label in range(self._k):  # A class of thin lines must not be voted away.
                found = (labels == label) & is_each[label]
                if found.any() and (usual[found] == label).mean() < 0.6:
                    usual[is_each[label]] = label
            labels = np.where(unpainted, usual, labels)
        count = min(_EVEN_SAMPLES, 2 * self._size.samples // 3 // len(self._marks))
        return self._samples(
            index, features.lab, labels, self._some(np.flatnonzero(labels >= 0), count)
        )

    def _fit(
        self,
        samples: Sequence[Samples],
        anchors: Sequence[Array] | None,
        is_deep: bool = False,
    ) -> tuple[Head, float]:
        """A head, and the share of its own samples that it gets wrong, in the worst class."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.neural_network import MLPClassifier

        checkpoint.get()()
        color = np.hstack(
            [
                one.lab
                if anchors is None
                else color_features(one.lab, anchors[index % len(anchors)])
                for index, one in enumerate(samples)
            ]
        ).T
        mean, spread = (
            color.mean(axis=0),
            np.maximum(color.std(axis=0), _LEAST_SPREADS[: color.shape[1]]),
        )
        x = np.hstack(
            [(color - mean) / spread, np.vstack([one.learned for one in samples])], dtype="f4"
        )
        y = np.concatenate([one.labels for one in samples])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if is_deep:
                learner = MLPClassifier(
                    _HIDDEN,
                    alpha=0.1,
                    batch_size=min(256, len(y)),
                    learning_rate_init=0.005,
                    max_iter=max(25, 200_000 // max(len(y), 500)),
                    random_state=0,
                ).fit(x, y)
                layers = [
                    (w.T, b) for w, b in zip(learner.coefs_, learner.intercepts_, strict=True)
                ]
            else:
                learner = LogisticRegression().fit(x, y)
                layers = [(learner.coef_, learner.intercept_)]
        is_wrong = learner.predict(x) != y
        error = max(is_wrong[y == label].mean() for label in learner.classes_)

        # Two classes come back as one row of logits, and an unpainted class as none.
        last = np.column_stack(layers.pop())
        classes = np.zeros((self._k, last.shape[1]))
        classes[:, -1] = _NEVER
        classes[learner.classes_] = np.vstack([-last, last]) / 2 if len(last) == 1 else last
        first = np.column_stack(layers[0]) if is_deep else classes
        of_color, of_learned = np.split(first[:, :-1], [len(mean)], axis=1)
        head = (
            np.pad(of_color / spread, ((0, 0), (0, COLOR_FEATURES - len(mean)))),
            of_learned @ self._axes.T,
            first[:, -1] - of_color @ (mean / spread) - of_learned @ self._offsets,
            classes if is_deep else np.empty((0, 0)),
        )
        return Head(*(np.ascontiguousarray(part, np.float32) for part in head)), error

    def _anchor(self, coarse_head: Head, ignored: Sequence[int]) -> Anchor:
        """The commonest class that is not a background."""
        thumbnails = [features.thinned(COARSE_SIDE) for features in self._features]
        guesses = [
            most_likely(coarse_head.logits(thumbnail, NO_ANCHOR)) for thumbnail in thumbnails
        ]
        areas = (
            np.bincount(np.concatenate([one.ravel() for one in guesses]), minlength=self._k) + 0.0
        )
        rim = np.concatenate([rim_of(guess) for guess in guesses])
        surrounds = np.bincount(rim, minlength=self._k) > 0.9 * len(rim)
        areas[[*ignored, *np.flatnonzero(surrounds & (self._k > 2))]] *= 1e-9
        label = int(areas.argmax())
        own = np.hstack([s.lab[:, g == label] for s, g in zip(thumbnails, guesses, strict=True)])
        return Anchor(coarse_head, label, anchor_of(own))

    def heads(self, ignored: Sequence[int]) -> tuple[Head, Anchor]:
        pictures = range(len(self._marks))
        painted = [self._painted(index) for index in pictures]
        anchor = self._anchor(self._fit(painted, None)[0], ignored)
        colors = [anchor.in_picture(features) for features in self._features]
        # A flexible head learns the light of a few photos, so only where a flat one cannot fit.
        head, error = self._fit(painted, colors)
        is_deep = self._is_rich or error > _TOO_FLAT
        if is_deep and not all(self._are_masks):
            head = self._fit(painted, colors, is_deep)[0]
        # A mask shows how common each class is, so it needs few of these class-by-class samples.
        painted = [
            Samples(one.lab[:, ::8], one.learned[::8], one.labels[::8]) if is_mask else one
            for one, is_mask in zip(painted, self._are_masks, strict=True)
        ]
        everywhere = [self._everywhere(index, head, colors[index]) for index in pictures]
        head = self._fit(painted + everywhere, colors, is_deep)[0]
        return self._unbiased(head, colors) if self._is_rich else head, anchor

    def _unbiased(self, head: Head, anchors: Sequence[Array]) -> Head:
        """With its logits shifted until it finds as much of each class as the masks have."""
        logits, wanted = [], np.zeros(self._k)
        for index in np.flatnonzero(self._are_masks)[:: 1 + sum(self._are_masks) // 50]:
            features = self._features[index].thinned(_GUESSING_SIDE)
            labels = resample(self._marks[index], *features.lab.shape[1:])[::3, ::3]
            logits.append(head.sharp_logits(features, anchors[index])[:, ::3, ::3][:, labels >= 0])
            wanted += np.bincount(labels[labels >= 0], minlength=self._k)
        every, shift = np.hstack(logits), np.zeros((self._k, 1), np.float32)
        for _ in range(10):
            found = np.bincount(most_likely(every + shift), minlength=self._k)
            shift[:, 0] += np.clip(2 * np.log((wanted + 1) / (found + 1)), -0.5, 0.5)
        return head._replace(output=np.hstack([head.output[:, :-1], head.output[:, -1:] + shift]))

    def seen(self) -> NoveltyReference:
        each = [NoveltyReference.of(features) for features in self._features]
        return NoveltyReference(
            *(_spread_out(np.vstack(rows), MAX_REFERENCES) for rows in zip(*each, strict=True))
        )


def _axes(grids: Sequence[Array], size: _Size) -> tuple[Array, Array]:
    """Cues x directions, and the offsets that centre them."""
    from sklearn.utils.extmath import randomized_svd

    rows = np.vstack([grid.reshape(-1, grid.shape[2]) for grid in grids])
    rows = rows[:: 1 + len(rows) // 2000].astype(np.float32)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    rows = (rows - mean) / spread
    directions = randomized_svd(rows, size.directions, n_iter=2, random_state=0)[2]
    axes = directions.T * (size.weight / spread[:, None])
    return axes.astype(np.float32), (mean @ axes).astype(np.float32)


def _spread_out(rows: Array, count: int) -> Array:
    """Some rows that between them lie near all."""
    from sklearn.cluster import kmeans_plusplus

    rows = rows[:: 1 + len(rows) // 1200]
    if len(rows) <= count:
        return rows
    return kmeans_plusplus(rows, count, random_state=0, n_local_trials=1)[0]
