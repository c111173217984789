"""Scoring found objects against true ones, and the usual scikit-image pipeline to compare with."""

import numpy as np
from scipy import ndimage
from skimage import feature, filters, segmentation

from kseg.support.arrays import Array


def f1(true_labels: Array, found_labels: Array) -> float:
    """F1 over objects, where a pair matches if its IoU is above 0.5. In both maps 0 is none."""
    true, found = (
        np.unique(np.append(0, labels), return_inverse=True)[1][1:]
        for labels in (true_labels, found_labels)
    )
    shared = np.zeros((true.max() + 1, found.max() + 1))
    np.add.at(shared, (true, found), 1)
    unions = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    # Above a half, no object can match two others.
    matches = np.count_nonzero((2 * shared > unions)[1:, 1:])
    objects = int(true.max() + found.max())
    return 2 * matches / objects if objects else 1.0


def otsu_watershed(pixels: Array) -> Array:
    """H x W labels: Otsu's threshold on the difference from the rim, then a distance watershed."""
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    unlike = np.linalg.norm(pixels - np.median(rim, axis=0).astype(np.float32), axis=2)
    mask = ndimage.binary_fill_holes(unlike > filters.threshold_otsu(unlike))
    markers = np.zeros(mask.shape, np.int32)
    if not mask.any():
        return markers
    distance = ndimage.distance_transform_edt(mask)
    spacing = max(3, int(np.quantile(distance[mask], 0.95)))
    peaks = feature.peak_local_max(distance, spacing, exclude_border=False)
    markers[*peaks.T] = range(1, len(peaks) + 1)
    return segmentation.watershed(-distance, markers, mask=mask)
