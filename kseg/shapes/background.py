"""Finding a picture's own plain background, with its shading."""

from dataclasses import replace

import numpy as np

from kseg.color.spaces import to_lab
from kseg.picture.picture import Picture
from kseg.picture.selection import Crop, cropped, window
from kseg.shapes.enlarging import enlarged, shown_pixels, shrunk
from kseg.support.arrays import Array

NO_PLAIN_BACKGROUND = "Found no plain background, so none was left out."


def plain_background(picture: Picture) -> Array | None:
    """H x W, true on the background; None if the picture has no plain one."""
    from scipy.ndimage import binary_fill_holes

    pixels = shown_pixels(picture)
    small = shrunk(pixels, 700)
    lab = to_lab(small.reshape(-1, 3).T).T.reshape(small.shape) * (0.5, 1, 1)
    rim = np.vstack([lab[0], lab[-1], lab[:, 0], lab[:, -1]])
    if np.median(np.linalg.norm(rim - np.median(rim, axis=0), axis=1)) > 8:
        return None
    is_thing = binary_fill_holes(np.linalg.norm(lab - np.median(rim, axis=0), axis=2) > 18)
    return ~enlarged(is_thing, small, pixels)


def without_plain_background(picture: Picture, crop: Crop) -> Picture:
    """The picture with its own plain background made transparent, or a note that it has none."""
    is_background = plain_background(cropped(picture, crop))
    if is_background is None:
        return replace(picture, notes=(*picture.notes, NO_PLAIN_BACKGROUND))
    shape = picture.pixels.shape[:2]
    visible = np.ones(shape, bool) if picture.visible is None else picture.visible.copy()
    visible[window(picture, crop)] &= ~is_background
    return replace(picture, visible=visible)
