"""Edges and texture, from 3 x H x W Lab."""

import numpy as np

from kseg.support.arrays import Array


def edge_maps(lab: Array) -> tuple[Array, Array]:
    """Edge strengths at several scales, and each pixel's kind of texture (0 to 15)."""
    from scipy.ndimage import gaussian_filter, uniform_filter

    def slopes(planes: Array, sigma: float) -> tuple[Array, Array]:
        soft = np.pad(
            gaussian_filter(planes, (0, sigma, sigma), truncate=2.5),
            ((0, 0), (1, 1), (1, 1)),
            "edge",
        )
        return (soft[:, 2:, 1:-1] - soft[:, :-2, 1:-1]) * sigma, (
            soft[:, 1:-1, 2:] - soft[:, 1:-1, :-2]
        ) * sigma

    def strength(planes: Array, sigma: float) -> Array:
        down, across = slopes(planes, sigma)
        return np.sqrt((down**2 + across**2).sum(axis=0))

    down, across = (slope[0] for slope in slopes(lab[:1], 0.7))
    fine = np.hypot(down, across)
    busy = uniform_filter(fine, 15)
    middle = strength(lab[:1], 1.8)
    maps = [
        fine,
        middle,
        strength(lab[:1], 4.5),
        strength(lab[1:], 1.5),
        strength(lab[1:], 4.5),
        5 * middle / (uniform_filter(middle, 25) + 1),
        10 * strength(np.log(uniform_filter(fine, 3) + 0.5)[None], 4.5),
        busy,
    ]
    direction = np.rint(np.arctan2(down, across) * (4 / np.pi)).astype(np.intp) % 4
    return np.array(maps), 4 * np.digitize(fine, [0.7, 2, 6]) + direction
