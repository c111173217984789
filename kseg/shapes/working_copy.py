"""The small, opaque copy of a picture on which slow work is done."""

import numpy as np
from PIL import Image

from kseg.picture.picture import Picture
from kseg.support.arrays import Array

_HIDDEN = 128  # the level given to transparent pixels


def shown_pixels(picture: Picture) -> Array:
    """H x W x 3, with transparent pixels grey so that their hidden colours affect nothing."""
    if picture.visible is None:
        return picture.pixels
    return np.where(picture.visible[..., None], picture.pixels, np.uint8(_HIDDEN))


def shrunk(pixels: Array, side: int) -> Array:
    """The pixels averaged down until no side is longer than `side`."""
    factor = max(pixels.shape[:2]) / side
    if factor <= 1:
        return pixels
    height, width = (max(1, round(length / factor)) for length in pixels.shape[:2])
    # Skipping rows saves copying; three for each new row still give a good average.
    skip = max(1, min(int(factor / 3), len(pixels)))
    image = Image.fromarray(pixels[skip // 2 :: skip])
    return np.asarray(image.resize((width, height), Image.Resampling.BOX))
