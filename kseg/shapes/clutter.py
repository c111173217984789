"""What spoils a count on a plain background: a scanner's edge, dust, a dish, or apparatus.

`things` is a mask, and `offsets` are its 3 x H x W differences from the background's log colour.
"""

import numpy as np

from kseg.picture.picture import rim_of
from kseg.shapes.contours import Shape, shapes_in
from kseg.shapes.morphology import dilated, eroded
from kseg.shapes.surface import LEAST_TOLERANCE
from kseg.support.arrays import Array

_STRIP = 0.02  # of the longer side: the widest that a scanner's edge is
_HALO = 3  # pixels: how far an edge's blur reaches, and so the radius of a speck
_MOST_SPECKS = 15  # with more, they are what is to be counted
_VAGUE = 0.18  # of the contrast inside an outline: the most that is left just outside it
_LARGE = 0.15  # of all the things' area: enough to spoil a count
_BROAD_CUT = 0.25  # of the root of its area; a thing with less on the rim only brushes it
_ALIKE = 0.9  # the cosine between the offsets of two things of one kind
_CONTENTS = 5  # spots that stand out in a dish; fewer are a label or a blemish
_ELLIPSE, _ASKEW = 0.99, 1.4  # a dish's fullness and its longest shape; leaves are less regular
_ARC = 0.08  # of the box round it
_BOX = 0.9  # of the rectangle round it: what a tray with rounded corners fills
_PLUMP = 0.75  # the fullness of seeds and colonies, and not of the lettering on a package


def without_edge_strips(things: Array) -> Array:
    """Without the long, thin strips along the picture's sides that a scanner or a table leaves."""
    from scipy.ndimage import binary_opening

    width, kept = int(_STRIP * max(things.shape)) + 1, things.copy()
    for turns in range(4):
        band = np.rot90(things, turns)[:width]
        is_shallow = band[: width // 4 + 1].any(axis=0) & ~band[-1]
        is_strip = binary_opening(is_shallow, np.ones(4 * width + 1))
        from_side = np.logical_and.accumulate(band | ~np.logical_or.accumulate(band))
        np.rot90(kept, turns)[:width] &= ~(from_side & is_strip)
    return kept


def is_dust(things: Array, blur: float, zoom: float) -> bool:
    """Whether there are only a few specks, as on an empty tray.

    The mask is `zoom` times the size of its picture, and `blur` has widened them.
    """
    from scipy.ndimage import label

    radius = max(1, round(_HALO * zoom + blur / 2))
    return not eroded(things, radius).any() and label(things)[1] < _MOST_SPECKS


def is_vague(things: Array, offsets: Array, tolerance: float) -> bool:
    """Whether the things fade into what surrounds them, so that their outlines are arbitrary."""
    near = dilated(things, _HALO)
    around = offsets[:, dilated(near, _HALO) & ~near]
    if not around.size:
        return True
    # Darkness counts for a third, as it may be their shadow.
    unshaded = around - 2 / 3 * np.minimum(around.mean(axis=0), 0)
    margin = offsets[:, things & ~eroded(things, 2 * _HALO)]
    outside, inside = (np.median(np.linalg.norm(side, axis=0)) for side in (unshaded, margin))
    return bool(outside - tolerance / 2 > _VAGUE * inside)


def is_cluttered(things: Array, offsets: Array) -> bool:
    """Whether much of the mask is a container, or is apparatus that reaches in from outside."""
    from scipy.ndimage import find_objects, label

    pieces, count = label(things, np.ones((3, 3)))
    owners = pieces[things]
    areas = np.bincount(owners, minlength=count + 1)
    contacts = np.bincount(rim_of(pieces), minlength=count + 1)
    is_cut = (contacts > _BROAD_CUT * np.sqrt(areas)) & (areas > 0)
    if areas[is_cut].sum() > _LARGE * len(owners):
        colors = np.array([np.bincount(owners, row[things], count + 1) for row in offsets])
        colors = colors / (np.linalg.norm(colors, axis=0) + 1e-9)
        whole = colors[:, ~is_cut & (areas > areas.max() / 50)]
        is_unlike = (whole.T @ colors[:, is_cut] < _ALIKE).any(axis=0)
        if areas[is_cut][is_unlike].sum() > _LARGE * len(owners):
            return True
    boxes = find_objects(pieces)
    # A clear dish may show only as arcs of its wall, which fill little of their boxes.
    is_arc = areas < _ARC * np.array([0, *(pieces[box].size for box in boxes)])
    if _LARGE < areas[is_arc].sum() / len(owners) < 1 - _LARGE and (~is_arc).sum() > _CONTENTS:
        return True
    return any(
        _is_container(pieces[boxes[number - 1]] == number, offsets[:, *boxes[number - 1]])
        for number in np.flatnonzero(areas > _LARGE * len(owners))
    )


def _spanned(mask: Array) -> Array:
    """Each row filled from its first pixel to its last."""
    columns = np.arange(mask.shape[1])
    first, last = mask.argmax(axis=1), len(columns) - mask[:, ::-1].argmax(axis=1)
    return (columns >= first[:, None]) & (columns < last[:, None])


def _is_container(mask: Array, offsets: Array) -> bool:
    """Whether it is round or rectangular, and its floor is the background of other things."""
    from scipy.ndimage import label, minimum_filter

    # Filled along rows and columns, since a ring may be broken.
    shape = Shape(0, 0, _spanned(mask) | _spanned(mask.T).T)
    long, short = shape.axes
    is_round = shape.fullness > _ELLIPSE and long < _ASKEW * short
    if not is_round and shape.area < _BOX * np.prod(shape.extent):
        return False
    floor = minimum_filter(shape.mask, int(short / 6) + 1, mode="constant")  # clear of its wall
    if not floor.any():
        return False
    unlike = np.linalg.norm(offsets - np.median(offsets[:, floor], axis=1)[:, None, None], axis=0)
    spots = floor & (unlike > 4 * max(LEAST_TOLERANCE, np.median(unlike[floor])))
    contents = shapes_in(label(dilated(eroded(spots)))[0])
    fullness = [spot.fullness for spot in contents]
    return len(contents) >= _CONTENTS and bool(np.median(fullness) > _PLUMP)
