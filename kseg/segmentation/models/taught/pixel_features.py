"""What a taught model sees of a picture: each pixel's colour, and learned features on patches."""

from typing import NamedTuple

import numpy as np

from kseg.color.spaces import to_lab
from kseg.features.dinov2 import WIDTH
from kseg.features.learned import network_input, patch_features
from kseg.support.arrays import Array, map_spans

SIDE = 1024
COLOR_FEATURES, PATCH_FEATURES = 7, 2 * WIDTH
_PATCHES = 640
_USUAL_SPREAD, _UNITS = np.array([[4, 2, 4, 0.03], [2.5, 2.5, 2.5, 1]])
NO_ANCHOR = np.array([np.zeros(4), _UNITS])


class PixelFeatures(NamedTuple):
    lab: Array  # 3 x H x W float32
    patches: Array | None  # rows x columns x PATCH_FEATURES float16; None for colour alone

    def thinned(self, side: int) -> "PixelFeatures":
        """Every nth pixel, so that no side is much longer than `side`."""
        step = max(1, round(max(self.lab.shape[1:]) / side))
        top, left = (min(step, length) // 2 for length in self.lab.shape[1:])
        return PixelFeatures(self.lab[:, top::step, left::step], self.patches)


def lab_planes(pixels: Array) -> Array:
    """3 x H x W float32."""
    flat = pixels.reshape(-1, 3)
    lab = np.empty((3, len(flat)), np.float32)

    def convert(part: slice) -> None:
        lab[:, part] = to_lab(flat[part].T)

    map_spans(convert, len(flat), 1 << 13)
    return lab.reshape(3, *pixels.shape[:2])


def network_view(pixels: Array) -> Array:
    """A smaller picture with the same patch features."""
    return network_input(pixels, _PATCHES)


def early_and_late_patches(pixels: Array) -> Array:
    """An early layer knows texture, and the last knows things."""
    early, _, last = patch_features(pixels, _PATCHES)
    return np.concatenate([early, last], axis=-1)


def _with_hue(lab: Array) -> Array:
    return np.concatenate([lab, np.arctan2(lab[1:2], np.abs(lab[2:]) + 5)])


def anchor_of(lab: Array) -> Array:
    """2 x 4: the middle of 3 x n colours in Lab and hue, and units in which to differ from it.

    The units grow with the colours' spread, so a faint spot counts for more in a flat photo.
    """
    middle = _with_hue(np.median(lab, axis=1))
    spread = np.median(np.abs(_with_hue(lab) - middle[:, None]), axis=1) / _USUAL_SPREAD
    return np.array([middle, _UNITS * np.sqrt((spread + 0.3) / 1.3)], float)


def color_features(lab: Array, anchor: Array) -> Array:
    """COLOR_FEATURES x n: 3 x n colours, and how they differ from this picture's own `anchor`.

    The differences hold from one photo's light to the next, where the colours themselves do not.
    """
    middle, units = anchor.astype(np.float32)[..., None]
    return np.concatenate([lab, np.arcsinh((_with_hue(lab) - middle) / units)])
