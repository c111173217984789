"""Each class in one distinct, translucent colour over its picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from kseg.color.spaces import from_hex, to_bytes, to_hex
from kseg.output import render
from kseg.segmentation.models.base import Model
from kseg.shapes.morphology import label_edges
from kseg.support.arrays import Array

BACKGROUND = "#d9dce1"
CARD_TINT = "#46e6ff"  # as the outline of any reference
# The first few are rare in nature, so a missed lesion never looks found.
_FIRST = "#3f7bff", "#ff1478", "#ffe600", "#00f0c8", "#a020f0", "#ff8000"
_OPACITY, _BACKGROUND_OPACITY, _LINE_OPACITY = 115, 170, 255


def class_tints(count: int) -> list[str]:
    """That many distinct colours in hex, for classes in order."""
    return [*_FIRST, *map(to_hex, render.distinct_colors(count + 8)[8:])][:count]


def tints_for(names: Sequence[str | None]) -> list[str]:
    """A tint in hex for each class name, or for None, the background. Case is ignored."""
    classes = list(dict.fromkeys(name.casefold() for name in names if name is not None))
    tints = dict(zip(classes, class_tints(len(classes)), strict=True))
    return [BACKGROUND if name is None else tints[name.casefold()] for name in names]


def tints_of(model: Model) -> list[str]:
    """A tint in hex for each of the model's labels."""
    return tints_for([None if n in model.ignored else name for n, name in enumerate(model.names)])


def veil(labels: Array, model: Model) -> Image.Image:
    """The tints as a translucent palette image. Each class but the largest is outlined too."""
    tints = [*tints_of(model), BACKGROUND]
    distinct = list(dict.fromkeys([BACKGROUND, *tints]))
    shown = np.array([distinct.index(tint) for tint in tints], np.uint8)[labels]
    edges = label_edges(shown, both_sides=True)
    sizes = np.bincount(shown[::4, ::4].ravel(), minlength=len(distinct) + 1)
    edges &= (shown != 0) & (shown != 1 + sizes[1:].argmax())
    colors = to_bytes(np.array([from_hex(tint) for tint in distinct * 2]))
    image = render.indexed(shown + edges * np.uint8(len(distinct)), colors)
    inside = [_BACKGROUND_OPACITY, *[_OPACITY] * (len(distinct) - 1)]
    image.info["transparency"] = bytes([*inside, *[_LINE_OPACITY] * len(distinct)])
    return image


def tinted(photo: Image.Image, labels: Array, model: Model) -> Image.Image:
    """The photo under the `veil` of its labels, which may be of another size."""
    over = veil(labels, model).convert("RGBA").resize(photo.size, Image.Resampling.NEAREST)
    return Image.alpha_composite(photo.convert("RGBA"), over).convert("RGB")
