"""Which class each of a mask's colours or numbers stands for."""

import re
from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from kseg.color.names import color_names
from kseg.color.spaces import to_hex
from kseg.reading.masks import Mask
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

Key = int | tuple[int, ...]  # a class's number in the masks, or its colour

MAX_KEYS = 16  # the most classes that are taken from masks without being named
# In levels. One editor's green is not another's, so a colour of the same name may be further off.
_NEAR, _NEAR_IF_SAME_NAME = 40, 130
_SAME = 24  # levels: colours this close are one class
_BLACKS, _WHITES = (0, (0, 0, 0)), (1, 255, (255, 255, 255))


class UnknownValueError(PictureError):
    """A mask has a colour or number that stands for no class."""


def parse_key(text: str) -> Key:
    """A number, or a colour as a name or in hex. Anything else is a ValueError."""
    text = text.strip().lower()
    if text.isdecimal() and len(text) < 6:
        return int(text)
    return ImageColor.getrgb(f"#{text}" if re.fullmatch("[0-9a-f]{6}", text) else text)[:3]


def _is_grey(mask: Mask) -> bool:
    tolerance = 8 if mask.was_soft else 0
    return bool((np.ptp(mask.colors, axis=1) <= tolerance).all())


def keys_in(masks: Sequence[Mask]) -> dict[Key, Array]:
    """The classes that these masks have between them, each with the colour that it shows as.

    Colours count before palette indices, which editors put in any order.
    """
    are_numbers = all(_is_grey(mask) for mask in masks)
    keys: dict[Key, Array] = {}
    for mask in sorted(masks, key=lambda mask: mask.was_soft):
        for color, number in zip(mask.colors, mask.numbers, strict=True):
            if mask.was_soft and any(np.linalg.norm(color - c) < _NEAR for c in keys.values()):
                continue
            grey = color[0] if mask.has_palette else number
            keys.setdefault(int(grey) if are_numbers else tuple(color.tolist()), color)
    if keys.keys() == {0, 1, 255} and all(len(mask.colors) < 3 for mask in masks):
        del keys[1]  # Some of the masks are 0 and 1, and others black and white.
    return keys


class MaskClasses:
    """Turns masks into class numbers, and refuses one that disagrees with those before it."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._keys = list(keys)
        self._index_colors: dict[int, tuple[Array, str]] = {}  # with the mask that had it first

    def of_pixels(self, mask: Mask, name: str = "") -> Array:
        """H x W int8: each pixel's place among the keys; -1 where it is transparent."""
        return np.append(self.of_values(mask, name), -1).astype(np.int8)[mask.labels]

    def of_values(self, mask: Mask, name: str = "") -> Array:
        """For each of the mask's values, its place among the keys. Raises PictureError."""
        numbers = mask.numbers
        if mask.has_palette and _is_grey(mask) and set(mask.colors[:, 0]) <= set(self._keys):
            numbers = mask.colors[:, 0]  # A program that shrinks PNGs has given it the palette.
        if (binary := self._as_binary(mask)) is not None:
            return binary
        gaps = np.array([self._gaps(mask, numbers, key) for key in self._keys])
        places = gaps.argmin(axis=0)
        # Each value takes its nearest key. Two values may share one only if they look the same.
        for value in np.argsort(gaps.min(axis=0), kind="stable"):
            rivals = np.flatnonzero(places == places[value])
            nearest = rivals[gaps[places[value], rivals].argmin()]
            is_grey = numbers[value] >= 0 and not mask.has_palette
            apart = np.linalg.norm(mask.colors[value] - mask.colors[nearest])
            is_another_class = value != nearest and (is_grey or apart > _SAME)
            if np.isinf(gaps[places[value], value]) or is_another_class:
                raise self._unknown(mask, value)
            if numbers is mask.numbers and mask.has_palette and not self._is_color(places[value]):
                self._check_index(int(numbers[value]), mask.colors[value], name)
        return places

    def _is_color(self, place: int) -> bool:
        return not isinstance(self._keys[place], int)

    def _as_binary(self, mask: Mask) -> Array | None:
        """With two classes, 0 and 1 mean the same as black and white."""
        is_black = [key in _BLACKS for key in self._keys]
        if len(self._keys) != 2 or sum(is_black) != 1 or not _is_grey(mask):
            return None
        black = is_black.index(True)
        greys = mask.colors[:, 0] if mask.has_palette else mask.numbers
        if mask.was_soft:
            greys = np.where(greys < _SAME, 0, np.where(greys > 127, 255, greys))
        is_white = self._keys[1 - black] in _WHITES and set(greys) <= {0, 255}
        return np.where(greys == 0, black, 1 - black) if is_white or set(greys) <= {0, 1} else None

    @staticmethod
    def _gaps(mask: Mask, numbers: Array, key: Key) -> Array:
        """How far each value is from the key; infinite where it cannot be meant."""
        if isinstance(key, int):
            gaps = np.abs(numbers - key)
            tolerance = _SAME if mask.was_soft else 0
            return np.where((numbers >= 0) & (gaps <= tolerance), gaps, np.inf)
        gaps = np.linalg.norm(mask.colors - np.array(key), axis=1)
        is_near = gaps < _NEAR
        for value in np.flatnonzero(~is_near & (gaps < _NEAR_IF_SAME_NAME)):
            is_near[value] = _hue(mask.colors[value]) == _hue(np.array(key))
        return np.where(is_near, gaps, np.inf)

    def _unknown(self, mask: Mask, value: int) -> PictureError:
        number, color = mask.numbers[value], to_hex(mask.colors[value])[1:]
        wants_colors = any(map(self._is_color, range(len(self._keys))))
        if number < 0 or (wants_colors and not (_is_grey(mask) and not mask.has_palette)):
            return UnknownValueError(f"The mask has the colour {color}, which stands for no class.")
        kind = " It holds numbers, not colours." if wants_colors else ""
        return UnknownValueError(
            f"The mask has the number {number}, which stands for no class.{kind}"
        )

    def _check_index(self, index: int, color: Array, name: str) -> None:
        earlier, first_mask = self._index_colors.setdefault(index, (color, name))
        if np.linalg.norm(color - earlier) > _SAME:
            raise UnknownValueError(
                f"Its palette shows number {index} as {to_hex(color)[1:]}, but that of "
                f"{first_mask} as {to_hex(earlier)[1:]}, so the numbers do not tell the classes."
            )


def _hue(color: Array) -> str:
    return color_names(color[None].astype(float))[0].split()[-1]
