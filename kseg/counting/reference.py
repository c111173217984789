"""Finding the object of known area in a photo: by its looks, or as a class."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from kseg.color.spaces import to_working
from kseg.counting.rules import Reference
from kseg.shapes.contours import Shape, shapes_in
from kseg.support.arrays import Array
from kseg.support.notes import Note, NoteKind

# How far each may differ between photos: with the camera's tilt, its distance, and the light.
_ELONGATION, _FILL, _SHARE, _COLOR = math.log(1.25), 0.08, math.log(8), 55
_CLEAR_LEAD = 0.6
# A painted card is one compact piece, where stray pixels of its class are many ragged ones.
_LEAST_CARD = 0.0003  # of the picture
_CARD_OF_CLASS, _CARD_FULLNESS = 0.6, 0.9
NO_REFERENCE = Note(
    "The reference was not found, so there are no real sizes.", NoteKind.NO_REFERENCE
)


def card_in(mask: Array) -> Shape | None:
    """The card among its class's pixels, with any print on it. None if it is absent or cut off."""
    from scipy.ndimage import binary_fill_holes, label

    pieces, _ = label(mask)
    sizes = np.bincount(pieces[mask], minlength=1)
    if sizes.max() < max(_LEAST_CARD * mask.size, _CARD_OF_CLASS * sizes.sum()):
        return None
    [piece] = shapes_in((pieces == sizes.argmax()).view(np.uint8))
    card = Shape(piece.top, piece.left, binary_fill_holes(piece.mask))
    is_whole = all(s.start > 0 and s.stop < n for s, n in zip(card.box, mask.shape, strict=True))
    return card if is_whole and card.fullness > _CARD_FULLNESS else None


def describe(
    shape: Shape, color: Array, size: tuple[int, int], area: float, unit: str
) -> Reference:
    length, width = shape.extent
    return Reference(
        area,
        unit,
        tuple(color.round(1).tolist()),
        length / width,
        shape.area / (length * width),
        shape.area / math.prod(size),
        (shape.center.real / size[0], shape.center.imag / size[1]),
    )


def recognize(
    wanted: Reference,
    shapes: Sequence[Shape],
    color_of: Callable[[Shape], Array],
    size: tuple[int, int],
) -> Shape | None:
    """The one shape that looks like it. If several do about equally, none can be trusted."""
    matches = []
    for shape in shapes:
        seen = describe(shape, color_of(shape), size, wanted.area, wanted.unit)
        colors = to_working(np.array([seen.color, wanted.color]).T, "lab", 0.5)
        gaps = (
            math.log(seen.elongation / wanted.elongation) / _ELONGATION,
            (seen.fill - wanted.fill) / (_FILL + 1 / shape.extent[1]),
            math.log(seen.share / wanted.share) / _SHARE,
            math.dist(*colors.T) / _COLOR,
        )
        if (gap := math.hypot(*gaps)) < 1:
            matches.append((gap + 0.05 * math.dist(seen.place, wanted.place), shape))
    matches.sort(key=lambda match: match[0])
    if not matches or (matches[1:] and matches[0][0] > _CLEAR_LEAD * matches[1][0]):
        return None
    return matches[0][1]
