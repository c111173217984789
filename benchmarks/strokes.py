"""Stand-ins for a person's brush strokes, drawn at random inside people's masks."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_erosion
from skimage.morphology import skeletonize

from kseg.picture.picture import resample
from kseg.support.arrays import Array


def strokes(truth: Array, count: int, generator: np.random.Generator, width: int = 512) -> Array:
    """Marks with `count` straight strokes in each class; -1 in `truth` gets none.

    With the picture `width` pixels wide, a stroke is 60 by 4 and stays 2 inside its class.
    """
    small = resample(truth, round(len(truth) * width / truth.shape[1]), width)
    marks = np.full(small.shape, -1, np.int8)
    for label in np.unique(small[small >= 0]):
        inside = binary_erosion(small == label, iterations=2)
        if len(places := np.argwhere(inside)):
            drawn = Image.new("1", small.shape[::-1])
            for y, x in generator.choice(places, count):
                angle = generator.uniform(0, np.pi)
                across, down = 30 * np.cos(angle), 30 * np.sin(angle)
                ImageDraw.Draw(drawn).line((x - across, y - down, x + across, y + down), 1, 4)
            marks[np.asarray(drawn) & inside] = label
    return resample(marks, *truth.shape)


def along_skeleton(mask: Array, count: int, generator: np.random.Generator) -> Array:
    """True on `count` strokes down the middle of thin things, as long as the straight ones."""
    places, painted = np.argwhere(skeletonize(mask)), np.zeros(mask.shape, bool)
    for middle in generator.choice(places, count) if len(places) else ():
        painted[*places[np.hypot(*(places - middle).T) < 30 * mask.shape[1] / 512].T] = True
    return painted
