"""A drawn dish with two kinds of colony, which has no plain background."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

SIZE = 320, 240
RED, CREAM, BLUE = (205, 45, 50), (245, 240, 215), (30, 70, 210)
REDS = {(40, 40): 12, (110, 50): 10, (180, 36): 14, (60, 120): 16, (140, 130): 11, (162, 130): 11}
CREAMS = {(230, 110): 12, (50, 200): 13, (130, 200): 11}
CARD = 240, 170, 290, 220


def dish(reds=REDS, creams=CREAMS, seed=0, light=1.0):
    """Discs and a card on a blotchy cloth, with a ruler along one side."""
    blotches = gaussian_filter(np.random.default_rng(seed).normal(size=SIZE[::-1]), 14)
    cloth = np.uint8((blotches / blotches.std())[..., None] * 7 + (80, 105, 90))
    pen = ImageDraw.Draw(image := Image.fromarray(cloth).resize((8 * SIZE[0], 8 * SIZE[1])))
    for discs, color in (reds, RED), (creams, CREAM):
        for (x, y), radius in discs.items():
            pen.ellipse(
                (8 * (x - radius), 8 * (y - radius), 8 * (x + radius) - 1, 8 * (y + radius) - 1),
                color,
            )
    pen.rectangle([8 * side for side in CARD], BLUE)
    pen.rectangle((8 * 296, 0, 8 * 320, 8 * 150), (200, 190, 90))
    return np.uint8(light * np.asarray(image.reduce(8)))


def at(*pixels):
    return tuple(value / SIZE[n % 2] for n, value in enumerate(pixels))
