"""Colour spaces, on 3 x n arrays. sRGB is in levels, 0 to 255; the white point is D65."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from kseg.support.arrays import Array

_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.072175],
        [0.0193339, 0.119192, 0.9503041],
    ]
)
_TO_WHITE_RELATIVE = _TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], float)
_LAB_TOE = 6 / 29
# Oklab's two matrices are Björn Ottosson's (2020).
_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def _decode(rgb: Array) -> Array:
    unit = rgb / 255
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


_LINEAR_LEVELS = _decode(np.arange(256))


def _linear(rgb: Array) -> Array:
    return _LINEAR_LEVELS.take(rgb) if rgb.dtype == np.uint8 else _decode(rgb)


def _encode(linear: Array) -> Array:
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(
        linear <= 0.04045 / 12.92, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055
    )


def to_lab(rgb: Array) -> Array:
    """CIELAB, with L from 0 to 100."""
    xyz = _TO_WHITE_RELATIVE @ _linear(rgb)
    roots = np.where(xyz > _LAB_TOE**3, np.cbrt(xyz), xyz / (3 * _LAB_TOE**2) + 4 / 29)
    return _TO_LAB @ (roots - 4 / 29)


def from_lab(lab: Array) -> Array:
    """sRGB levels, clipped to the gamut."""
    roots = np.linalg.solve(_TO_LAB, lab) + 4 / 29
    xyz = np.where(roots > _LAB_TOE, roots**3, 3 * _LAB_TOE**2 * (roots - 4 / 29))
    return _encode(np.linalg.solve(_TO_WHITE_RELATIVE, xyz))


def to_oklab(rgb: Array) -> Array:
    """Oklab, with L from 0 to 1."""
    return _TO_OKLAB @ np.cbrt(_TO_CONES @ _linear(rgb))


def from_oklab(oklab: Array) -> Array:
    """sRGB levels, clipped to the gamut."""
    return _encode(np.linalg.solve(_TO_CONES, np.linalg.solve(_TO_OKLAB, oklab) ** 3))


class Space(NamedTuple):
    """A colour space, with its conversions from and to sRGB."""

    title: str
    forward: Callable[[Array], Array]
    back: Callable[[Array], Array]
    scale: float  # stretches black to white over 255, so radii and tolerance keep their meaning


SPACES = {
    "rgb": Space("RGB", np.asarray, np.asarray, 1),
    "lab": Space("Lab", to_lab, from_lab, 2.55),
    "oklab": Space("Oklab", to_oklab, from_oklab, 255),
}


def _axis_scales(space: str, lightness: float) -> Array:
    return SPACES[space].scale * np.array([[1 if space == "rgb" else lightness], [1.0], [1.0]])


def to_working(rgb: Array, space: str, lightness: float) -> Array:
    """The coordinates in which clustering measures distance."""
    return SPACES[space].forward(rgb) * _axis_scales(space, lightness)


def from_working(values: Array, space: str, lightness: float) -> Array:
    """The inverse of `to_working`: sRGB levels."""
    rgb = np.clip(SPACES[space].back(values / _axis_scales(space, lightness)), 0, 255)
    # A centre that is one of the picture's colours must come back as exactly that colour.
    whole = np.rint(rgb)
    return np.where(np.abs(rgb - whole) < (1e-9 if space == "rgb" else 2e-3), whole, rgb)


def luma(colors: Array) -> Array:
    """How light each of ... x 3 sRGB colours looks, 0 to 255."""
    return colors @ np.array([0.299, 0.587, 0.114])


def to_bytes(colors: Array) -> Array:
    """Levels rounded to uint8."""
    return np.rint(colors).astype(np.uint8)


def to_hex(color: Iterable[float]) -> str:
    """Three levels as "#rrggbb"."""
    return "#" + bytes(round(float(level)) for level in color).hex()


def from_hex(text: str) -> tuple[int, int, int]:
    """ "#rrggbb" or "rrggbb" as three levels, or a ValueError."""
    red, green, blue = bytes.fromhex(text.strip().removeprefix("#"))
    return red, green, blue
