"""What a taught model sees of a picture: each pixel's colour and detail, and learned patches.

Colours are also given relative to the picture's anchor: the median colour of its main class, such
as the healthy leaf.
"""

from typing import NamedTuple

import numpy as np

from kseg.color.spaces import to_lab
from kseg.features.dinov2 import WIDTH
from kseg.features.learned import network_input, patch_features
from kseg.support.arrays import Array, map_spans

SIDE = 1024  # pixels; the longest side at which a taught model labels
COLOR_FEATURES, PATCH_FEATURES = 7, 2 * WIDTH
_PATCHES = 640
# For L, a, b and hue: a usual median absolute deviation, and the anchor's units at that spread.
_USUAL_SPREAD, _UNITS = np.array([[4, 2, 4, 0.03], [2.5, 2.5, 2.5, 1]])
NO_ANCHOR = np.array([np.zeros(4), _UNITS])


class PixelFeatures(NamedTuple):
    """A picture at working size, as the input to a head."""

    lab: Array  # 3 x H x W float32
    patches: Array | None  # rows x columns x PATCH_FEATURES float16; None for colour alone
    details: Array | None = None  # DETAIL_FEATURES x H x W int8, for a head that needs them

    def thinned(self, side: int) -> "PixelFeatures":
        """Every nth pixel, so that no side is much longer than `side`."""
        step = max(1, round(max(self.lab.shape[1:]) / side))
        top, left = (min(step, length) // 2 for length in self.lab.shape[1:])
        kept = np.s_[:, top::step, left::step]
        details = None if self.details is None else self.details[kept].copy()
        return PixelFeatures(self.lab[kept], self.patches, details)


def lab_planes(pixels: Array) -> Array:
    """H x W x 3 sRGB pixels as 3 x H x W float32 Lab."""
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
    """Rows x columns x PATCH_FEATURES: an early layer for texture, and the last for things."""
    early, _, last = patch_features(pixels, _PATCHES)
    return np.concatenate([early, last], axis=-1)


def _with_hue(lab: Array) -> Array:
    """Lab and a fourth row: an angle from green to red, damped near grey."""
    return np.concatenate([lab, np.arctan2(lab[1:2], np.abs(lab[2:]) + 5)])


def anchor_of(lab: Array) -> Array:
    """2 x 4: the median of 3 x n colours in Lab and hue, and the units of differences from it.

    The units grow with the colours' spread, so a faint spot counts for more in a flat photo.
    """
    median = _with_hue(np.median(lab, axis=1))
    spread = np.median(np.abs(_with_hue(lab) - median[:, None]), axis=1) / _USUAL_SPREAD
    return np.array([median, _UNITS * np.sqrt((spread + 0.3) / 1.3)], float)


def color_features(lab: Array, anchor: Array) -> Array:
    """COLOR_FEATURES x n: 3 x n colours, and how they differ from this picture's own `anchor`.

    The differences hold from one photo's light to the next, where the colours themselves do not.
    """
    median, units = anchor.astype(np.float32)[..., None]
    return np.concatenate([lab, np.arcsinh((_with_hue(lab) - median) / units)])
