"""Drawn scenes of one family of things to count, among other families and on a photo."""

import colorsys
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from kseg.support.arrays import Array

SIDE = 896  # drawn at twice the size that is given back
TURN = np.exp(1j * np.linspace(0, 2 * np.pi, 60, endpoint=False))
X, Y = TURN.real, TURN.imag
ROUND = TURN, 1.35 * X + 0.75j * Y, 1.4 * X + 0.72j * Y * (1 - 0.4 * X)
OTHER = (
    1.9 * X + 0.53j * Y,
    TURN * (1 + 0.35 * (TURN**5).real),
    0.89 * TURN / np.fmax(abs(X), abs(Y)),
)


class Family(NamedTuple):
    outline: Array
    radius: float
    hsv: tuple[float, float, float]
    texture: float


def rgb(hue: float, saturation: float, value: float) -> tuple[int, ...]:
    levels = colorsys.hsv_to_rgb(hue % 1, min(1, saturation), min(1, value))
    return tuple(int(255 * level) for level in levels)


def rival(family: Family, random: np.random.Generator) -> Family:
    """A family that differs in colour, in form, or in both."""
    way, (hue, saturation, value) = random.integers(4), family.hsv
    if way in (0, 1):
        family = family._replace(
            hsv=(hue + random.uniform(0.2, 0.8), random.uniform(0.2, 0.9), value)
        )
    if way in (1, 2):
        others = [each for each in (ROUND[0], *OTHER[:2]) if each is not family.outline]
        outline, factor = others[random.integers(len(others))], random.choice([0.4, 1, 2.2])
        family = family._replace(outline=outline, radius=factor * family.radius)
    if way == 3:
        family = family._replace(hsv=(hue, saturation / 8, random.uniform(0.2, 1)), texture=0.5)
    return family


def scene(photos: Sequence[Path], seed: int) -> tuple[Array, Array]:
    """Its pixels, and the labels of the things to count."""
    random = np.random.default_rng(seed)
    clutter, texture = (
        Image.open(photos[n]).convert("RGB").resize((SIDE, SIDE))
        for n in random.integers(len(photos), size=2)
    )
    is_dark = random.random() < 0.4
    ground = Image.new(
        "RGB", clutter.size, rgb(*random.random(2) * (1, 0.4), 0.85 - 0.65 * is_dark)
    )
    image = Image.blend(ground, clutter, random.choice([0.1, 0.3, 0.6, 1]))
    hsv = random.random(), random.uniform(0.3, 0.9), random.uniform(0.3, 0.65) + 0.35 * is_dark
    outline = (ROUND + OTHER)[random.integers(6)]
    wanted = Family(outline, random.uniform(18, 48), hsv, random.uniform(0, 0.4))
    families = wanted, rival(wanted, random), rival(wanted, random)
    labels, variety = np.zeros((SIDE, SIDE), np.int32), random.uniform(0.08, 0.26)
    members = np.repeat([0, 1, 2], random.integers([8, 2, 0], [45, 12, 6]))
    for number, member in enumerate(random.permutation(members), start=1):
        family, stencil = families[member], Image.new("L", image.size)
        size = family.radius * np.exp(random.normal(0, variety)) * 1j ** random.uniform(0, 4)
        line = [
            (z.real, z.imag) for z in family.outline * size + complex(*random.uniform(0, SIDE, 2))
        ]
        ImageDraw.Draw(stencil).polygon(line, 255)
        if (mask := np.asarray(stencil) > 0).sum() < 50 or (labels[mask] != 0).mean() > 0.08:
            continue
        if seed % 2:
            shift = int(family.radius / 5)
            shadow = ImageChops.offset(stencil, shift).filter(ImageFilter.BoxBlur(shift))
            image.paste("black", mask=shadow.point(lambda level: 0.4 * level))
        hue, saturation, value = family.hsv
        shades = np.exp(random.normal(0, 0.13, 2)) * (saturation, value)
        paint = Image.new("RGB", image.size, rgb(hue + random.normal(0, 0.02), *shades))
        image.paste(Image.blend(paint, texture, family.texture), mask=stencil)
        ImageDraw.Draw(image, "RGBA").line(line, (0, 0, 0, 50), 3)
        labels[mask] = -1 if member else number
    pixels = np.asarray(image.reduce(2).filter(ImageFilter.GaussianBlur(0.6)))
    pixels = (pixels + random.normal(0, 3, (*pixels.shape[:2], 1))).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=88)
    return np.asarray(Image.open(file)), np.maximum(labels[::2, ::2], 0)
