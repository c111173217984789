"""From sampled pixels to one head."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.segmentation.models.taught.detail import DETAIL_UNIT
from kseg.segmentation.models.taught.head import Head
from kseg.segmentation.models.taught.pixel_features import COLOR_FEATURES
from kseg.support.arrays import Array, checkpoint

_DIRECTIONS = 128  # of the network's features
_HIDDEN = 32  # units
_UNPAINTED_LOGIT = -1000.0  # so that a class that nobody painted is never predicted
# Floors for the features' standard deviations, so that standardising does not amplify noise.
_LEAST_SPREADS = np.array([2, 2, 2, 0.3, 0.3, 0.3, 0.1], np.float32)
_LEAST_DETAIL = 0.1 / DETAIL_UNIT


class Samples(NamedTuple):
    """n pixels. A kind of feature that is not used has no columns."""

    colors: Array  # n x COLOR_FEATURES, or n x 3 without an anchor
    details: Array
    patches: Array  # n x directions
    labels: Array

    @staticmethod
    def joined(parts: Sequence["Samples"]) -> "Samples":
        """One after another."""
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))


class PatchAxes(NamedTuple):
    """The main directions of the standardised patches."""

    matrix: Array  # features x directions
    offsets: Array  # which centre them

    @classmethod
    def of(cls, grids: Sequence[Array]) -> "PatchAxes":
        """By PCA. With no grids there are no directions."""
        from sklearn.utils.extmath import randomized_svd

        if not grids:
            return cls(np.empty((0, 0), np.float32), np.empty(0, np.float32))
        step = 1 + sum(grid[..., 0].size for grid in grids) // 2000
        rows = np.vstack([grid.reshape(-1, grid.shape[2])[::step] for grid in grids], dtype="f4")
        mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
        directions = randomized_svd((rows - mean) / spread, _DIRECTIONS, n_iter=2, random_state=0)[
            2
        ]
        matrix = (directions.T / spread[:, None]).astype(np.float32)
        return cls(matrix, mean @ matrix)


class Recipe(NamedTuple):
    """How a head is fitted. Weights are against a standardised colour feature's."""

    of_patches: float = 0.06
    of_details: float = 0.0
    penalty: float = 1.0  # the inverse of scikit-learn's C
    sharpening: float = 0.0
    is_deep: bool = False


def _shift_to_match(logits: Array, wanted: Array) -> Array:
    """What to add to n x classes logits, so that each class wins as often as is `wanted`."""
    shift = np.zeros(len(wanted))
    for _ in range(10):
        found = np.bincount((logits + shift).argmax(axis=1), minlength=len(wanted))
        shift += np.clip(np.log((wanted + 1) / (found + 1)), -0.5, 0.5)
    return shift


def fitted(
    samples: Samples, axes: PatchAxes, k: int, recipe: Recipe, even: int = 0
) -> tuple[Head, Array]:
    """A head, and for each class in the samples the share of them that it gets wrong.

    The last `even` samples are from all over true masks, and it finds their shares among them.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    checkpoint.get()()
    colors, details, patches, y = samples
    means = colors.mean(axis=0), details.mean(axis=0), np.zeros(patches.shape[1])
    scales = (
        1 / np.maximum(colors.std(axis=0), _LEAST_SPREADS[: colors.shape[1]]),
        recipe.of_details / np.maximum(details.std(axis=0), _LEAST_DETAIL),
        np.full(patches.shape[1], recipe.of_patches),
    )
    mean, scale = np.hstack(means, dtype="f4"), np.hstack(scales, dtype="f4")
    x = (np.hstack([colors, details, patches], dtype="f4") - mean) * scale
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if recipe.is_deep:
            classifier = MLPClassifier(
                _HIDDEN,
                alpha=0.1,
                batch_size=min(256, len(y)),
                learning_rate_init=0.005,
                max_iter=max(25, 200_000 // max(len(y), 500)),
                random_state=0,
            ).fit(x, y)
            layers = [
                np.column_stack([weights.T, bias])
                for weights, bias in zip(classifier.coefs_, classifier.intercepts_, strict=True)
            ]
        else:
            # Lighter samples are a heavier penalty, whose own argument differs between versions.
            lightened = np.full(len(y), 1 / recipe.penalty)
            classifier = LogisticRegression(max_iter=60).fit(x, y, lightened)
            layers = [np.column_stack([classifier.coef_, classifier.intercept_])]
    is_wrong = classifier.predict(x) != y
    errors = np.array([is_wrong[y == label].mean() for label in classifier.classes_])

    # scikit-learn gives one row of weights for two classes, and none for an unpainted class.
    last = layers.pop()
    classes = np.zeros((k, last.shape[1]))
    classes[:, -1] = _UNPAINTED_LOGIT
    classes[classifier.classes_] = np.vstack([-last, last]) / 2 if len(last) == 1 else last
    if even:
        wanted = np.bincount(y[-even:], minlength=k)[classifier.classes_]
        logits = np.log(classifier.predict_proba(x[-even:]) + 1e-30)
        classes[classifier.classes_, -1] += _shift_to_match(logits, wanted)
    # Fold the standardisation and the projection into the first layer.
    first = layers[0] if layers else classes
    weights = first[:, :-1] * scale
    of_colors, of_details, of_patches = np.split(weights, np.cumsum([len(m) for m in means[:2]]), 1)
    bias = first[:, -1] - weights @ mean
    if of_patches.size:
        bias, of_patches = bias - of_patches @ axes.offsets, of_patches @ axes.matrix.T
    parts = (
        np.pad(of_colors, ((0, 0), (0, COLOR_FEATURES - colors.shape[1]))),
        of_details,
        of_patches,
        bias,
        classes if layers else np.empty((0, 0)),
        np.array([recipe.sharpening]),
    )
    return Head(*(np.ascontiguousarray(part, np.float32) for part in parts)), errors
