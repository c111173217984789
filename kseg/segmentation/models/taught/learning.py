"""Fitting the heads of a taught model. Everything is seeded, so teaching is repeatable."""

import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from kseg.features.patch_grid import at_places
from kseg.picture.picture import resample, rim_of
from kseg.segmentation.models.taught.example import Example, cached_for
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


class _Capacity(NamedTuple):
    directions: int  # of the learned features
    weight: float  # of a learned feature, against a colour feature
    samples: int  # at most


_FOR_STROKES, _FOR_MASKS = _Capacity(128, 0.06, 60_000), _Capacity(160, 0.12, 180_000)
_PAINTED_SAMPLES, _UNIFORM_SAMPLES = 300, 3000  # from a picture: for each class, and from all over
_MASK_SHARE = 0.9  # marks that cover more of a picture are a whole mask, not strokes
_MANY_MASKS = 10  # from this many masks on, the head is always an MLP and is calibrated
_GUESSING_SIDE = 512  # pixels; the side at which unpainted pixels get pseudo-labels
_VOTING_WIDTH = 0.021  # of the long side: the window whose majority gives a pseudo-label
_CLEAR_MAJORITY = 0.55  # with less, a pixel gets no pseudo-label
_SURVIVING_SHARE = 0.6  # if the vote keeps less of a class's strokes, the class is thin lines
_LINEAR_ERROR = 0.02  # the share of a painted class that a linear head may get wrong
_HIDDEN = 32  # units
_UNPAINTED_LOGIT = -1000.0  # so that a class that nobody painted is never predicted
# Floors for the colour features' standard deviations, so standardising does not amplify noise.
_LEAST_SPREADS = np.array([2, 2, 2, 0.3, 0.3, 0.3, 0.1], np.float32)


class Samples(NamedTuple):
    """Some pixels of one picture."""

    lab: Array  # 3 x n
    learned: Array  # n x directions
    labels: Array


class Learner:
    """Fits heads for k classes to the examples, with the network's features if it `learns`."""

    def __init__(self, examples: Sequence[Example], k: int, learns: bool) -> None:
        self._k, self._generator = k, np.random.default_rng(0)
        self._marks = [example.marks for example in examples]
        self._features = [example.features(learns) for example in examples]
        self._are_masks = [(marks >= 0).mean() > _MASK_SHARE for marks in self._marks]
        self._has_many_masks = sum(self._are_masks) >= _MANY_MASKS
        self._capacity = _FOR_MASKS if self._has_many_masks else _FOR_STROKES
        grids = [features.patches for features in self._features if features.patches is not None]
        axes: tuple[Array, Array] = np.empty((0, 0)), np.empty(0)
        if grids:
            axes = cached_for(
                examples, ("axes", self._capacity), lambda: _axes(grids, self._capacity)
            )
        self._axes, self._offsets = axes
        self._grids = [grid.astype(np.float32) @ self._axes - self._offsets for grid in grids]

    def _samples(self, index: int, lab: Array, labels: Array, chosen: Array) -> Samples:
        y, x = np.divmod(chosen, labels.shape[1])
        learned = np.empty((len(chosen), 0), np.float32)
        if self._grids:
            across, down = (x + 0.5) / labels.shape[1], (y + 0.5) / len(labels)
            learned = at_places(self._grids[index], across, down)
        return Samples(lab[:, y, x], learned, labels[y, x])

    def _draw(self, places: Array, count: int) -> Array:
        return self._generator.choice(places, min(count, len(places)), replace=False, shuffle=False)

    def _balanced_samples(self, index: int) -> Samples:
        """Equally many painted pixels of each class, so that a rare class is learned too."""
        marks = self._marks[index]
        count = min(
            max(_PAINTED_SAMPLES, 1000 // len(self._marks)),
            self._capacity.samples // 3 // self._k // len(self._marks) + 1,
        )
        chosen = [self._draw(np.flatnonzero(marks == label), count) for label in range(self._k)]
        return self._samples(index, self._features[index].lab, marks, np.concatenate(chosen))

    def _uniform_samples(self, index: int, head: Head, anchor: Array) -> Samples:
        """Pixels from all over a picture. Unpainted ones take the head's local majority label.

        This is self-training: strokes miss the veins, glints and edges, and say nothing of how
        common each class is.
        """
        from scipy.ndimage import uniform_filter

        features = self._features[index].thinned(_GUESSING_SIDE)
        labels = resample(self._marks[index], *features.lab.shape[1:])
        if (unpainted := labels < 0).mean() > 0.1:
            guess = most_likely(head.sharp_logits(features, anchor))
            is_class = guess == np.arange(self._k)[:, None, None]
            width = max(1, round(_VOTING_WIDTH * max(guess.shape))) | 1
            votes = uniform_filter(is_class.astype(np.float32), width, axes=(1, 2))
            majority = np.where(votes.max(axis=0) > _CLEAR_MAJORITY, most_likely(votes), -1)
            for label in range(self._k):  # A class of thin lines must not be voted away.
                painted_and_guessed = (labels == label) & is_class[label]
                if (
                    painted_and_guessed.any()
                    and (majority[painted_and_guessed] == label).mean() < _SURVIVING_SHARE
                ):
                    majority[is_class[label]] = label
            labels = np.where(unpainted, majority, labels)
        count = min(_UNIFORM_SAMPLES, 2 * self._capacity.samples // 3 // len(self._marks))
        return self._samples(
            index, features.lab, labels, self._draw(np.flatnonzero(labels >= 0), count)
        )

    def _fit(
        self,
        samples: Sequence[Samples],
        anchors: Sequence[Array] | None,
        is_mlp: bool = False,
    ) -> tuple[Head, float]:
        """A head, and the share of its own samples that it gets wrong, in the worst class."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.neural_network import MLPClassifier

        checkpoint.get()()
        colors = [sample.lab for sample in samples]
        if anchors is not None:  # The samples go through the pictures in order, once or twice.
            colors = list(map(color_features, colors, cycle(anchors)))
        color = np.hstack(colors).T
        mean = color.mean(axis=0)
        spread = np.maximum(color.std(axis=0), _LEAST_SPREADS[: color.shape[1]])
        x = np.hstack(
            [(color - mean) / spread, np.vstack([sample.learned for sample in samples])], dtype="f4"
        )
        y = np.concatenate([sample.labels for sample in samples])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if is_mlp:
                classifier = MLPClassifier(
                    _HIDDEN,
                    alpha=0.1,
                    batch_size=min(256, len(y)),
                    learning_rate_init=0.005,
                    max_iter=max(25, 200_000 // max(len(y), 500)),
                    random_state=0,
                ).fit(x, y)
                layers = [
                    (w.T, b) for w, b in zip(classifier.coefs_, classifier.intercepts_, strict=True)
                ]
            else:
                classifier = LogisticRegression().fit(x, y)
                layers = [(classifier.coef_, classifier.intercept_)]
        is_wrong = classifier.predict(x) != y
        error = max(is_wrong[y == label].mean() for label in classifier.classes_)

        # scikit-learn gives one row of weights for two classes, and none for an unpainted class.
        last = np.column_stack(layers.pop())
        classes = np.zeros((self._k, last.shape[1]))
        classes[:, -1] = _UNPAINTED_LOGIT
        classes[classifier.classes_] = np.vstack([-last, last]) / 2 if len(last) == 1 else last
        first = np.column_stack(layers[0]) if is_mlp else classes
        of_color, of_learned = np.split(first[:, :-1], [len(mean)], axis=1)
        # Fold the standardisation and the projection into the first layer.
        head = (
            np.pad(of_color / spread, ((0, 0), (0, COLOR_FEATURES - len(mean)))),
            of_learned @ self._axes.T,
            first[:, -1] - of_color @ (mean / spread) - of_learned @ self._offsets,
            classes if is_mlp else np.empty((0, 0)),
        )
        return Head(*(np.ascontiguousarray(part, np.float32) for part in head)), error

    def _anchor(self, coarse_head: Head, ignored: Sequence[int]) -> Anchor:
        """The anchor on the commonest class that is not a background."""
        thumbnails = [features.thinned(COARSE_SIDE) for features in self._features]
        guesses = [
            most_likely(coarse_head.logits(thumbnail, NO_ANCHOR)) for thumbnail in thumbnails
        ]
        all_guesses = np.concatenate([guess.ravel() for guess in guesses])
        areas = np.bincount(all_guesses, minlength=self._k).astype(float)
        rim = np.concatenate([rim_of(guess) for guess in guesses])
        # A class that fills the rim is a background, unless there is only one other class.
        surrounds = np.bincount(rim, minlength=self._k) > 0.9 * len(rim)
        areas[[*ignored, *np.flatnonzero(surrounds & (self._k > 2))]] *= 1e-9
        label = int(areas.argmax())
        main_colors = np.hstack(
            [
                thumbnail.lab[:, guess == label]
                for thumbnail, guess in zip(thumbnails, guesses, strict=True)
            ]
        )
        return Anchor(coarse_head, label, anchor_of(main_colors))

    def heads(self, ignored: Sequence[int]) -> tuple[Head, Anchor]:
        """The final head and its anchor. The `ignored` classes are never the anchor's."""
        pictures = range(len(self._marks))
        painted = [self._balanced_samples(index) for index in pictures]
        anchor = self._anchor(self._fit(painted, None)[0], ignored)
        anchors = [anchor.in_picture(features) for features in self._features]
        # An MLP overfits the lighting of a few photos, so use one only if a linear head fails.
        head, error = self._fit(painted, anchors)
        is_mlp = self._has_many_masks or error > _LINEAR_ERROR
        if is_mlp and not all(self._are_masks):
            head = self._fit(painted, anchors, is_mlp)[0]
        # A mask shows how common each class is, so it needs few of these class-by-class samples.
        painted = [
            Samples(sample.lab[:, ::8], sample.learned[::8], sample.labels[::8])
            if is_mask
            else sample
            for sample, is_mask in zip(painted, self._are_masks, strict=True)
        ]
        uniform = [self._uniform_samples(index, head, anchors[index]) for index in pictures]
        head = self._fit(painted + uniform, anchors, is_mlp)[0]
        if self._has_many_masks:
            head = self._calibrated(head, anchors)
        return head, anchor

    def _calibrated(self, head: Head, anchors: Sequence[Array]) -> Head:
        """The head with biases shifted until it predicts as much of each class as masks have."""
        logits, wanted = [], np.zeros(self._k)
        for index in np.flatnonzero(self._are_masks)[:: 1 + sum(self._are_masks) // 50]:
            features = self._features[index].thinned(_GUESSING_SIDE)
            labels = resample(self._marks[index], *features.lab.shape[1:])[::3, ::3]
            logits.append(head.sharp_logits(features, anchors[index])[:, ::3, ::3][:, labels >= 0])
            wanted += np.bincount(labels[labels >= 0], minlength=self._k)
        all_logits, shift = np.hstack(logits), np.zeros((self._k, 1), np.float32)
        for _ in range(10):
            predicted = np.bincount(most_likely(all_logits + shift), minlength=self._k)
            shift[:, 0] += np.clip(2 * np.log((wanted + 1) / (predicted + 1)), -0.5, 0.5)
        return head._replace(output=np.hstack([head.output[:, :-1], head.output[:, -1:] + shift]))

    def novelty_reference(self) -> NoveltyReference:
        """A few colours and patches that between them represent all the examples."""
        per_picture = [NoveltyReference.of(features) for features in self._features]
        return NoveltyReference(
            *(
                _representatives(np.vstack(rows), MAX_REFERENCES)
                for rows in zip(*per_picture, strict=True)
            )
        )


def _axes(grids: Sequence[Array], capacity: _Capacity) -> tuple[Array, Array]:
    """A PCA of the standardised patches: features x directions, and offsets that centre them."""
    from sklearn.utils.extmath import randomized_svd

    rows = np.vstack([grid.reshape(-1, grid.shape[2]) for grid in grids])
    rows = rows[:: 1 + len(rows) // 2000].astype(np.float32)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    rows = (rows - mean) / spread
    directions = randomized_svd(rows, capacity.directions, n_iter=2, random_state=0)[2]
    axes = directions.T * (capacity.weight / spread[:, None])
    return axes.astype(np.float32), (mean @ axes).astype(np.float32)


def _representatives(rows: Array, count: int) -> Array:
    """At most `count` rows, picked by k-means++ so that every row is near one of them."""
    from sklearn.cluster import kmeans_plusplus

    rows = rows[:: 1 + len(rows) // 1200]
    if len(rows) <= count:
        return rows
    return kmeans_plusplus(rows, count, random_state=0, n_local_trials=1)[0]
