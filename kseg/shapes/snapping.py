"""Moving a rough selection's outline onto the picture's own edges."""

import numpy as np

from kseg.color.spaces import to_lab
from kseg.shapes.enlarging import enlarged
from kseg.shapes.morphology import dilated
from kseg.support.arrays import Array

_REACH = 0.005  # of the longer side: how far the outline may move


def snapped(mask: Array, small: Array, pixels: Array) -> Array:
    """The mask of `small` at the size of `pixels`."""
    from scipy.ndimage import gaussian_filter
    from skimage.segmentation import watershed

    reach = round(_REACH * max(mask.shape))
    if reach and min(mask.shape) > 1:
        lab = to_lab(small.reshape(-1, 3).T).astype(np.float32).reshape(3, *mask.shape)
        slopes = np.gradient(gaussian_filter(lab, (0, 0.8, 0.8)), axis=(1, 2))
        slope = sum(np.square(one).sum(axis=0) for one in slopes)
        markers = 2 * _sure(mask, reach).astype(np.int8) + _sure(~mask, reach)
        flooded = watershed(slope, markers, mask=dilated(markers == 0))
        mask = gaussian_filter(np.maximum(flooded, markers) == 2, 1.2, output=np.float32) > 0.5
    return enlarged(mask, small, pixels)


def _sure(mask: Array, reach: int) -> Array:
    """Its inside, and the middles of parts that are too thin to have one."""
    inside = ~dilated(~mask, reach)
    return inside | (~dilated(~mask) & ~dilated(inside, 2 * reach))
