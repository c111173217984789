"""From a mask to its objects: without dust or holes, parted, and in reading order."""

from dataclasses import replace

import numpy as np

from kseg.counting.splitting import split, usual_area
from kseg.shapes.contours import Shape, shapes_in
from kseg.shapes.morphology import changes_along_rows
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

MAX_OBJECTS = 20_000
_MAX_CHANGES = 2_000_000  # between object and background, along the rows
_SPECKLED = "The picture is too speckled to find objects in. Clean the result, or crop it."
_MAX_COVER = 30  # how many times over the objects' boxes may cover the picture
_SPECK, _GLINT = 5, 12  # pixels
_HAIRLINE = 0.03  # of the root of the usual area: a thinner box is a ruled line or a paper's edge
_PINHOLE = 0.1  # of the root of an object's area: a smaller hole is a glint or noise


def find_shapes(
    mask: Array, splits: bool = True, smallest: float | None = None, fills_holes: bool = True
) -> tuple[list[Shape], int]:
    """The objects, and how many specks were passed over.

    Unless `smallest` gives an area in pixels, dust is what is tiny or hair-thin beside the usual
    object, whatever the size of the picture.
    """
    from scipy.ndimage import find_objects, label

    if changes_along_rows(mask) > _MAX_CHANGES:
        raise PictureError(_SPECKLED)
    numbered, count = label(mask, np.ones((3, 3)))
    if not count:
        return [], 0
    areas = np.bincount(numbered[mask])[1:]
    least_part, thinnest = smallest or 0, 0.0
    if smallest is None:
        # Without the grains of noise, which can outnumber the objects a hundred times.
        usual = usual_area(areas[areas >= min(_SPECK, areas.max())])
        smallest = max(_SPECK, min(usual / 4, 2 * usual**0.5))
        thinnest = _HAIRLINE * usual**0.5
    is_kept = areas >= smallest
    _check_count(int(is_kept.sum()))
    if count > 5 * MAX_OBJECTS:  # Even a box for each speck would be slow.
        numbered = np.append(0, is_kept.cumsum() * is_kept).astype(np.int32)[numbered]
    boxes = find_objects(numbered)
    numbers = np.flatnonzero(is_kept) if len(boxes) == count else range(len(boxes))
    if sum(numbered[boxes[n]].size for n in numbers) > max(_MAX_COVER * mask.size, 1e8):
        raise PictureError("The objects are too long and tangled to measure. Crop the picture.")
    shapes = [
        Shape(boxes[n][0].start, boxes[n][1].start, numbered[boxes[n]] == n + 1) for n in numbers
    ]
    shapes = [shape for shape in shapes if min(shape.mask.shape) >= thinnest]
    specks = count - len(shapes)
    if sum(len(shape.holes) for shape in shapes) > 2 * MAX_OBJECTS:
        raise PictureError(_SPECKLED)
    if splits:
        shapes = split(_filled(shapes, mask.shape, only_round=True))
        _check_count(len(shapes))
    if fills_holes:
        shapes = _filled(shapes, mask.shape)
    else:
        shapes = [replace(shape, mask=shape.mask & mask[shape.box]) for shape in shapes]
    large = [shape for shape in shapes if shape.area >= max(1, least_part)]
    return large, specks + len(shapes) - len(large)


def holes_in(shape: Shape, solid: Array) -> tuple[int, int]:
    """How many holes it has, and its pixels without them. `solid` is the mask it was found in."""
    from scipy.ndimage import label

    own = shape.mask & solid[shape.box]
    if (area := int(np.count_nonzero(own))) == shape.area and not shape.holes:
        return 0, area
    gaps = label(np.pad(~own, 1, constant_values=True))[0]
    smallest = max(_GLINT, _PINHOLE * area**0.5)
    return int(np.count_nonzero(np.bincount(gaps.ravel())[2:] >= smallest)), area


def _check_count(count: int) -> None:
    if count > MAX_OBJECTS:
        raise PictureError(
            f"The picture has {count:,} objects, past the limit of {MAX_OBJECTS:,}. "
            "Crop it, or raise the smallest size."
        )


def _filled(shapes: list[Shape], size: tuple[int, ...], only_round: bool = False) -> list[Shape]:
    """A hole stays open if another object lies in it, as in a dish's rim.

    A round hole is a glint or a spot. One with corners may be the gap between things that touch.
    """
    from scipy.ndimage import label

    if not any(shape.holes for shape in shapes):
        return shapes
    taken = np.zeros(size, bool)
    for shape in shapes:
        taken[shape.box] |= shape.mask

    def filled(shape: Shape) -> Shape:
        gaps, count = label(np.pad(~shape.mask, 1, constant_values=True))
        is_open = np.arange(count + 1) == gaps[0, 0]
        gaps = gaps[1:-1, 1:-1]
        is_open[gaps[taken[shape.box] & ~shape.mask]] = True
        if only_round:
            holes = np.flatnonzero(~is_open)[1:]
            for number, hole in zip(holes, shapes_in(gaps * ~is_open[gaps]), strict=True):
                is_open[number] = hole.area < _GLINT or hole.fullness < 0.95
        return replace(shape, mask=~is_open[gaps])

    return [filled(shape) if shape.holes else shape for shape in shapes]


def in_reading_order(shapes: list[Shape]) -> list[Shape]:
    """A row goes on while objects are level with its first."""
    rows: list[list[Shape]] = []
    for shape in sorted(shapes, key=lambda shape: shape.center.imag):
        first = rows[-1][0] if rows else None
        if first and (shape.center.imag < first.box[0].stop or shape.top < first.center.imag):
            rows[-1].append(shape)
        else:
            rows.append([shape])
    return [shape for row in rows for shape in sorted(row, key=lambda shape: shape.center.real)]
