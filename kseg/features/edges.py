"""Edges and texture, from 3 x H x W Lab."""

import numpy as np

from kseg.support.arrays import Array


def edge_maps(lab: Array) -> tuple[Array, Array]:
    """8 x H x W edge strengths, and H x W texture codes (4 strengths x 4 directions).

    The scales and factors are those that the saved boundary classifiers were fitted with.
    """
    from scipy.ndimage import gaussian_filter, uniform_filter

    def gradients(planes: Array, sigma: float) -> tuple[Array, Array]:
        soft = np.pad(
            gaussian_filter(planes, (0, sigma, sigma), truncate=2.5),
            ((0, 0), (1, 1), (1, 1)),
            "edge",
        )
        return (soft[:, 2:, 1:-1] - soft[:, :-2, 1:-1]) * sigma, (
            soft[:, 1:-1, 2:] - soft[:, 1:-1, :-2]
        ) * sigma

    def strength(planes: Array, sigma: float) -> Array:
        down, across = gradients(planes, sigma)
        return np.sqrt((down**2 + across**2).sum(axis=0))

    down, across = (slope[0] for slope in gradients(lab[:1], 0.7))
    fine = np.hypot(down, across)
    texture_energy = uniform_filter(fine, 15)
    medium = strength(lab[:1], 1.8)
    maps = [
        fine,  # lightness, at three scales
        medium,
        strength(lab[:1], 4.5),
        strength(lab[1:], 1.5),  # chroma, at two
        strength(lab[1:], 4.5),
        5 * medium / (uniform_filter(medium, 25) + 1),  # relative to the surroundings
        10 * strength(np.log(uniform_filter(fine, 3) + 0.5)[None], 4.5),  # a change of texture
        texture_energy,
    ]
    direction = np.rint(np.arctan2(down, across) * (4 / np.pi)).astype(np.intp) % 4
    return np.array(maps), 4 * np.digitize(fine, [0.7, 2, 6]) + direction
