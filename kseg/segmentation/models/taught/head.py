"""The head: the small classifier on top of the features, as plain arrays."""

from typing import NamedTuple

import numpy as np

from kseg.cluster.points import cheapest
from kseg.features.patch_grid import upsampling_matrix
from kseg.segmentation.models.taught.pixel_features import PixelFeatures, color_features
from kseg.support.arrays import Array, map_spans


class Head(NamedTuple):
    """A linear layer, or for an MLP a linear layer, a ReLU and a second linear layer."""

    from_color: Array  # units x COLOR_FEATURES
    from_detail: Array  # units x DETAIL_FEATURES, or units x 0
    from_patch: Array  # units x PATCH_FEATURES, or units x 0 for colour alone
    bias: Array  # units
    output: Array  # k x (units + 1), with the bias last; 0 x 0 if the units are the classes
    sharpening: Array  # one number: the amount of an unsharp mask on the logits

    @property
    def needs_details(self) -> bool:
        """Whether its features must have them."""
        return bool(self.from_detail.size)

    def logits(self, features: PixelFeatures, anchor: Array) -> Array:
        """k x H x W logits. `anchor` is the picture's main colour, from `anchor_of`.

        The first layer is applied to the patches before they are upsampled, as it has far fewer
        units than they have features.
        """
        _, height, width = features.lab.shape
        grid = np.zeros((len(self.bias), 1, 1), np.float32)
        if features.patches is not None:
            grid = (features.patches.astype(np.float32) @ self.from_patch.T).transpose(2, 0, 1)
        across = (grid + self.bias[:, None, None]) @ upsampling_matrix(width, grid.shape[2]).T
        down = upsampling_matrix(height, grid.shape[1])
        logits = np.empty((len(self.output) or len(self.bias), height, width), np.float32)

        def work(rows: slice) -> None:
            colors = color_features(features.lab[:, rows].reshape(3, -1), anchor)
            units = self.from_color @ colors
            if self.needs_details and features.details is not None:
                details = features.details[:, rows].reshape(len(features.details), -1)
                units += self.from_detail @ details.astype(np.float32)
            units += (down[rows] @ across).reshape(units.shape)
            if len(self.output):
                units = self.output[:, :-1] @ np.maximum(units, 0) + self.output[:, -1:]
            logits[:, rows] = units.reshape(len(logits), -1, width)

        map_spans(work, height, max(1, 8192 // width))
        return logits

    def sharp_logits(self, features: PixelFeatures, anchor: Array) -> Array:
        """`logits`, with some of the patches' blur undone."""
        logits = self.logits(features, anchor)
        amount = 0 if features.patches is None else float(self.sharpening[0])
        return _unsharp_masked(logits, amount) if amount else logits


def _unsharp_masked(logits: Array, amount: float) -> Array:
    """An unsharp mask, in place. Patches blur logits: strong spots grow halos, faint ones fade."""
    from scipy.ndimage import uniform_filter

    side = max(logits.shape[1:])
    # Odd widths: enough to smooth out noise, and about one and a half patches.
    fine, broad = 2 * (side // 800) + 1, 2 * (side // 45) + 1

    def sharpen(part: slice) -> None:
        plane = logits[part.start]
        detail = uniform_filter(plane, max(fine, 3)) - uniform_filter(plane, broad)
        plane += amount * detail

    map_spans(sharpen, len(logits), 1, are_long=True)
    return logits


def most_likely(logits: Array) -> Array:
    """H x W int8. Like `argmax` over the classes, several times faster."""
    return cheapest(-logits.reshape(len(logits), -1)).reshape(logits.shape[1:])
