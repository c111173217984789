"""Noticing a picture that is unlike those a model was taught on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.cluster.points import squared_distances
from kseg.features.dinov2 import WIDTH
from kseg.segmentation.models.taught.pixel_features import PixelFeatures
from kseg.support.arrays import Array

MOST_COLORS, MOST_PATCHES = 256, 96
ANY_CLASS = -1
# A colour (in Lab, lightness halved) or a patch is new this far from every reference.
_NEW_COLOR, _NEW_PATCH = 11.0, 0.95
_GRAY = 2  # in chroma
_MOSTLY_NEW = 0.3  # the share of new ones above which a picture is unlike
_MOST_CONSIDERED = 1200


class NoveltyReference(NamedTuple):
    """A sample of the taught pictures' colours, by class, and of their patches."""

    colors: Array  # n x 3
    classes: Array  # n: the label that each colour had, or ANY_CLASS
    patches: Array  # m x WIDTH unit vectors; none for colour alone

    @classmethod
    def of(
        cls, thumbnails: Sequence[PixelFeatures], labels: Sequence[Array], patches: Array
    ) -> "NoveltyReference":
        """From small copies of the pictures, the labels of those, and `usual_patches`."""
        colors = np.vstack([_colors(thumbnail) for thumbnail in thumbnails])
        classes = np.concatenate([each.ravel() for each in labels])
        found = np.unique(classes)
        kept = [
            _representatives(colors[classes == n], MOST_COLORS // max(4, len(found))) for n in found
        ]
        return cls(np.vstack(kept), found.repeat(list(map(len, kept))).astype(np.float32), patches)

    def finds_unlike(self, thumbnail: PixelFeatures, labels: Array, is_counted: Array) -> bool:
        """Whether much of the picture is new, or much of what counts is new for its class.

        A picture without colour is unlike pictures with it, even if they had all its greys.
        """
        chroma, known = (np.hypot(*each.T[1:]) for each in (_colors(thumbnail), self.colors))
        if chroma.max() < _GRAY and known.max() > _NEW_COLOR:
            return True
        distances = _distances(self.colors, _colors(thumbnail))
        is_own = (self.classes[:, None] == labels.ravel()) | (self.classes[:, None] == ANY_CLASS)
        to_own = np.where(is_own, distances, np.inf).min(axis=0)
        are_new = [distances.min(axis=0) > _NEW_COLOR, to_own[is_counted.ravel()] > _NEW_COLOR]
        if len(self.patches):
            are_new.append(_distances(self.patches, _patches(thumbnail)).min(axis=0) > _NEW_PATCH)
        return any(len(is_new) and is_new.mean() > _MOSTLY_NEW for is_new in are_new)


def usual_patches(pictures: Sequence[PixelFeatures]) -> Array:
    """A few of the last layer's that between them stand for all."""
    return _representatives(np.vstack([_patches(each) for each in pictures]), MOST_PATCHES)


def _colors(features: PixelFeatures) -> Array:
    return features.lab.reshape(3, -1).T * np.array([0.5, 1, 1], np.float32)


def _patches(features: PixelFeatures) -> Array:
    if features.patches is None:
        return np.empty((0, WIDTH), np.float32)
    last = features.patches[..., -WIDTH:].reshape(-1, WIDTH).astype(np.float32)
    return last / np.linalg.norm(last, axis=1, keepdims=True)


def _distances(known: Array, new: Array) -> Array:
    return np.sqrt(squared_distances(known, np.vstack([new.T, np.ones(len(new), "f4")])))


def _representatives(rows: Array, count: int) -> Array:
    """At most `count` rows, picked by k-means++ so that every row is near one of them."""
    from sklearn.cluster import kmeans_plusplus

    rows = rows[:: 1 + len(rows) // _MOST_CONSIDERED]
    if len(rows) <= count:
        return rows
    return kmeans_plusplus(rows, count, random_state=0, n_local_trials=1)[0]
