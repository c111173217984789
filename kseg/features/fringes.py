"""Telling a picture's own colours from the blends that JPEG and resizing put along edges."""

import numpy as np

from kseg.picture.picture import Picture
from kseg.picture.table import ColorTable, count_colors
from kseg.support.arrays import Array

_SAMPLES = 30_000
_STEPS = ((0, 2), (2, 0), (2, 2), (2, -2))
# JPEG keeps luma sharp and blurs the two colour differences, so each is judged alone.
_TO_LUMA_CHROMA = np.array([[0.299, -0.169, 0.5], [0.587, -0.331, -0.419], [0.114, 0.5, -0.081]])
_LEAST_KEPT = 0.35  # the share of the sample that is kept even if all of it is blended
_NOISE = 50  # squared levels; a weaker slope is noise, not a blend
_SPECK = 900  # squared levels from its neighbours, past which a pixel is a speck
_AROUND = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


def unblended_colors(picture: Picture, without_specks: bool = False) -> ColorTable | None:
    """A sample of the visible pixels that do not lie between their neighbours in colour."""
    height, width = picture.pixels.shape[:2]
    y, x = np.divmod(np.random.default_rng(0).integers(height * width, size=_SAMPLES), width)
    if picture.visible is not None:
        y, x = np.array([y, x])[:, picture.visible[y, x]]
    if len(y) < _SAMPLES // 30:
        return None

    def beside(down: int, across: int) -> Array:
        rows, columns = (y + down).clip(0, height - 1), (x + across).clip(0, width - 1)
        return picture.pixels[rows, columns] @ _TO_LUMA_CHROMA

    colors = beside(0, 0)
    # Positive on a slope, but not on a flat, at a sharp step or along a thin line.
    slopes = [
        (colors - beside(-down, -across)) * (beside(down, across) - colors)
        for down, across in _STEPS
    ]
    blend = np.maximum(slopes, 0).sum(axis=(0, 2))
    is_pure = blend <= max(np.quantile(blend, _LEAST_KEPT), _NOISE)
    if without_specks:  # A pixel with fewer than two similar neighbours is noise.
        gaps = [np.square(colors - beside(d, a)).sum(axis=1) for d, a in _AROUND]
        is_pure &= np.sort(gaps, axis=0)[1] < _SPECK
    if not is_pure.any():
        return None
    return count_colors(picture.pixels[y[is_pure], x[is_pure]][None])
