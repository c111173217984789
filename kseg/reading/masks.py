"""Masks that say which class each pixel is, and which picture each mask belongs to."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

import numpy as np
from PIL import ImageColor

from kseg.color.spaces import to_hex
from kseg.reading.decoding import Source, opened
from kseg.reading.truth import FlatPng, flat_png
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

_ENDING = re.compile(r"[-_ .](masks?|labels?|truth|gt)$", re.IGNORECASE)
_NEAR = 110  # levels: an editor's green is not quite another's
_STRAY = 0.02  # the share of a mask that may be no class's colour, as soft brushes leave


def load_mask(source: Source) -> FlatPng:
    with opened(source) as file:
        return flat_png(file)


def key_of(text: str) -> int | tuple[int, ...]:
    """A class's number in the masks, or its colour as a name or in hex."""
    text = text.strip().lower()
    if text.isdecimal() and len(text) < 6:
        return int(text)
    return ImageColor.getrgb(f"#{text}" if re.fullmatch("[0-9a-f]{6}", text) else text)[:3]


def marks_of(mask: FlatPng, keys: Sequence[int | tuple[int, ...]]) -> Array:
    """H x W int8: for each pixel, which of the keys it has; -1 where it is transparent."""
    gaps = np.array(
        [
            np.where(mask.numbers == key, 0, np.inf)
            if isinstance(key, int)
            else np.linalg.norm(mask.colors - np.array(key), axis=1)
            for key in keys
        ]
    )
    classes = np.where(gaps.min(axis=0) < _NEAR, gaps.argmin(axis=0), -1)
    strays = np.where(classes < 0, mask.sizes, 0)
    # Blends are each a tiny part. One flat value of any size is a class that was not named.
    if strays.sum() > _STRAY * mask.sizes.sum() or (strays.any() and len(strays) <= 16):
        number, color = mask.numbers[strays.argmax()], to_hex(mask.colors[strays.argmax()])[1:]
        what = f"the colour {color}" if number < 0 else f"the number {number}"
        raise PictureError(f"The mask has {what}, which stands for none of the classes.")
    return np.append(classes, -1).astype(np.int8)[mask.labels]


def _stem(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/").casefold()).with_suffix("")


def is_mask(name: str) -> bool:
    """Whether it is named like leaf_mask.png."""
    return name.lower().endswith(".png") and bool(_ENDING.search(_stem(name).name))


def paired(pictures: Iterable[str], masks: Iterable[str]) -> dict[str, str]:
    """For each picture that has one, its mask: of the same name, bar an ending such as _mask."""
    by_stem: dict[str, list[str]] = {}
    for mask in masks:
        by_stem.setdefault(_ENDING.sub("", _stem(mask).name), []).append(mask)
    pairs = {}
    for picture in pictures:
        found = by_stem.get(_stem(picture).name, [])
        if len(found) > 1:  # as with day1/a.jpg and day2/a.jpg
            found = [
                mask for mask in found if _stem(mask).parent.name == _stem(picture).parent.name
            ]
            if len(found) != 1:
                raise PictureError(f"{picture} has several masks of its name; keep one.")
        if found:
            pairs[picture] = found[0]
    return pairs
