"""The small learner on top of the cues, as plain arrays."""

from typing import NamedTuple

import numpy as np

from kseg.cluster.points import cheapest
from kseg.segmentation.models.taught.sight import Sight, color_cues
from kseg.support.arrays import Array, map_spans

_SHARPENING = 0.4


class Head(NamedTuple):
    """A linear layer, then perhaps a second one after a rectifier."""

    from_color: Array  # units x COLOR_CUES
    from_patch: Array  # units x PATCH_CUES, or units x 0 for colour alone
    bias: Array  # units
    output: Array  # k x (units + 1), with the bias last; 0 x 0 if the units are the classes

    def odds(self, sight: Sight, anchor: Array) -> Array:
        """k x H x W log odds. Only the units' few values are enlarged from the patch grid."""
        _, height, width = sight.lab.shape
        grid = np.zeros((len(self.bias), 1, 1), np.float32)
        if sight.patches is not None:
            grid = (sight.patches.astype(np.float32) @ self.from_patch.T).transpose(2, 0, 1)
        across = (grid + self.bias[:, None, None]) @ _blend(width, grid.shape[2]).T
        down = _blend(height, grid.shape[1])
        odds = np.empty((len(self.output) or len(self.bias), height, width), np.float32)

        def work(rows: slice) -> None:
            cues = color_cues(sight.lab[:, rows].reshape(3, -1), anchor)
            units = self.from_color @ cues
            units += (down[rows] @ across).reshape(units.shape)
            if len(self.output):
                units = self.output[:, :-1] @ np.maximum(units, 0) + self.output[:, -1:]
            odds[:, rows] = units.reshape(len(odds), -1, width)

        map_spans(work, height, max(1, 8192 // width))
        return odds

    def sharp_odds(self, sight: Sight, anchor: Array) -> Array:
        odds = self.odds(sight, anchor)
        return odds if sight.patches is None else _sharpened(odds)


def _blend(new: int, old: int) -> Array:
    """New x old: linear interpolation."""
    places = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(old)), 0).astype(np.float32)


def _sharpened(odds: Array) -> Array:
    """Patches blur the odds: a strong spot grows a halo and a faint one fades. This undoes some."""
    from scipy.ndimage import uniform_filter

    side = max(odds.shape[1:])
    fine, broad = 2 * (side // 800) + 1, 2 * (side // 45) + 1

    def sharpen(part: slice) -> None:
        own = odds[part.start]
        detail = uniform_filter(own, max(fine, 3)) - uniform_filter(own, broad)
        own += _SHARPENING * detail

    map_spans(sharpen, len(odds), 1, are_long=True)
    return odds


def likeliest(odds: Array) -> Array:
    """H x W int8. Like `argmax` over the classes, several times faster."""
    return cheapest(-odds.reshape(len(odds), -1)).reshape(odds.shape[1:])
