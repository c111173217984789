"""Which pixels of a picture or a result are objects, where there are no examples."""

import numpy as np

from kseg.counting.finding import find_shapes
from kseg.counting.found import Found
from kseg.output.records import class_labels
from kseg.picture.picture import Picture, rim_of
from kseg.picture.selection import Crop, cropped, window
from kseg.segmentation.models.base import Model
from kseg.segmentation.result import Result
from kseg.shapes.background import CLUTTER, plain_background
from kseg.support.arrays import Array
from kseg.support.errors import NeedsExampleError, PictureError

_ASKING = "Found no plain background to tell the objects from. Point at one as an example."
_PATCH = (
    2.5e-5  # of the pixels that count: the smallest patch of a class, as lesions come in every size
)


def crop_of(result: Result | None) -> Crop:
    """That of its model, if there is a result."""
    return result.model.settings.crop if result else None


def things_in(picture: Picture, result: Result | None, has_spots: bool) -> Array:
    """What a result includes, or if it has left out no background, what is on the plain one.

    A thing that `has_spots` is not taken for a dish, and may fill the picture, as in a close-up.
    """
    crop = crop_of(result)
    inside, part = window(picture, crop), cropped(picture, crop)
    if result:
        if CLUTTER in picture.notes and not (has_spots or result.model.ignored):
            raise NeedsExampleError(_ASKING)
        has_rule = result.model.ignored or result.model.settings.background is not None
        if has_rule and (included := result.labels >= 0)[inside].mean() < 1:
            return included
    mask, shown = np.zeros(picture.pixels.shape[:2], bool), part.visible
    if shown is not None and shown.mean() < 0.7:
        rim = rim_of(shown)
        if rim.mean() < 0.1:  # It has been cut out already.
            mask[inside] = shown
            return mask
    background = plain_background(part)
    if not background and result and has_spots:
        return result.labels >= 0
    if not background or background.is_cluttered and not has_spots:
        raise NeedsExampleError(_ASKING)
    mask[inside] = ~background.mask if shown is None else shown & ~background.mask
    return mask


def class_number(model: Model, name: str) -> int:
    """A class's place among the model's, whatever its case. Raises PictureError."""
    names = [known.casefold() for known in model.classes]
    if name.casefold() not in names:
        raise PictureError(f"No class is {name!r}; they are {', '.join(model.classes)}.")
    return names.index(name.casefold())


def pieces_of(
    result: Result | None, name: str, splits: bool, smallest: float | None, fills_holes: bool
) -> Found:
    """The connected pieces of the class of that name."""
    if result is None:
        raise ValueError("of_class and spots need a result, from kseg.segment or kseg.apply")
    mask = class_labels(result) == class_number(result.model, name)
    smallest = max(5, _PATCH * result.included) if smallest is None else smallest
    shapes, specks = find_shapes(mask, splits, smallest, fills_holes)
    return Found(tuple(shapes), specks, mask)
