"""Splitting things that touch.

Where two things meet, the outline has two sharp notches that point at each other. A lobe or a stalk
has notches too, so a cut must also leave parts that look like whole things.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from kseg.shapes.contours import Shape, ahead, joined
from kseg.support.arrays import Array, checkpoint

# A notch's turn, in degrees: how far the outline bends outwards there.
_NOTCH = 30  # less is pixel noise, or the gentle inner curve of a bean
_SHARP = 55  # what two rounded things make where they meet
_VERY_SHARP = 95  # things that only just touch
_ARM = 0.4  # of the thickness: the length of outline on each side over which a turn is measured
_SHORTEST_ARM = 3  # points; a shorter one sees only the pixels' staircase

# A cut's skew, in degrees: how far a notch may point away from it.
_FACING = 55  # enough to try the cut
_SQUARELY = 30  # enough to trust a wide neck
_SKEW_COST = 40  # as bad as one thickness more of length, when cuts compete for a notch
_NEIGHBOURS = 8  # a notch's partner is among its nearest few, which keeps large heaps fast
_AIM = 5  # a cut from a lone notch goes this many pixels further to end one pixel less askew
_BEST_CUTS = 3  # tried one at a time if all together fail
_RAGGED = 60  # cuts; a shape with more is a heap or a ragged patch
_ROUNDS = 6  # of cutting the parts again, which bounds the time

# Making a cut, in pixels.
_OVERSHOOT = 1.5  # past each end, because the smoothed outline lies inside the mask
_END_STEPS = 3  # half pixels at each end of a cut that may lie outside the mask
_CRUMB = 6  # the area under which a part is only a chip off the cut
_PROBE = 2.5  # to either side of a cut, to find the parts that it separates
_SWEEPS = 8  # of giving the cut's pixels back to the parts; enough to fill a crumb too

# Judging the two sides of a cut.
_PLUMP = 0.93  # the least `Shape.fullness` of a seed; an ellipse has 1 and a lobe far less
# A neck is the cut's length over the narrower side's width.
_NARROW_NECK = 0.45  # narrower than the base of a lobe, so the sides may have any shape
_NECK = 0.6  # wider than this, a row of necks is the waists of one lobed leaf
_WIDE_NECK = 0.8  # for a lone pair of things that overlap
_LEAST_BALANCE = 0.12  # the smaller side's area over the larger's; less is a stalk or a tip

# Areas, as multiples of the usual single thing's.
_SINGLE = (0.4, 2.5)  # how much things of one kind vary
_MORE_THAN_ONE = 1.15  # a smaller shape is a single thing, however it is notched
_FEW = 8  # up to here one notch suggests a second thing; a larger shape is of another kind
_HEAP = 1.5  # a larger shape with sharp notches is flagged as a clump
_PAIR_NOTCHES = 3  # the most sharp notches on a pinched pair; a lobed leaf has more
_LEAST_SINGLES = 3  # shapes without a pair of notches that it takes to know the usual area


class Notches(NamedTuple):
    """The concave corners of a shape's outline."""

    places: Array  # x + iy in the mask
    directions: Array  # unit steps into the shape
    turns: Array  # degrees
    thickness: float  # about the radius of one of the things


class Cut(NamedTuple):
    """A straight line, from a notch, along which a shape might be split."""

    start: complex
    end: complex
    turn: float  # at the blunter of its notches
    skew: float  # how far the worse notch points away from it; NaN if it has only one
    is_in_row: bool = False  # the shape has three or more cuts between facing notches


def _notches(shape: Shape) -> Notches:
    thickness = 2 * shape.area / shape.perimeter
    arm, notches = max(_SHORTEST_ARM, round(_ARM * thickness)), []
    for line in shape.lines:
        # A hole that is small beside the shape is a blemish, not a gap between things.
        if len(line) < min(4 * arm, max(3 * _SHORTEST_ARM, thickness)):
            continue
        reach = min(arm, len(line) // 6 + 1)  # half a side of a three-cornered gap
        onward = ahead(line, reach) - line
        before = ahead(onward, -reach)
        turns = np.angle(before * onward.conj(), deg=True)
        sharp = np.flatnonzero(turns > _NOTCH)
        # Non-maximum suppression: take the sharpest first, and clear the turns around it.
        for at in sharp[np.argsort(-turns[sharp], kind="stable")].tolist():
            if not turns[at]:
                continue
            inward = np.exp(1j * (np.angle(onward[at]) + np.radians(90 + turns[at] / 2)))
            notches.append((line[at], inward, turns[at]))
            turns.put(range(at - reach, at + reach + 1), 0, mode="wrap")
    table = np.array(notches, complex).reshape(-1, 3)
    return Notches(table[:, 0], table[:, 1], table[:, 2].real, thickness)


def _along(mask: Array, start: complex, end: complex, beyond: float = 0) -> tuple[Array, Array]:
    """The rows and columns at each half pixel along a line, clipped to the mask's box."""
    length = max(abs(end - start), 1e-6)
    points = start + np.arange(-beyond, length + beyond + 0.01, 0.5) * ((end - start) / length)
    rows, columns = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
    return rows.clip(0, len(mask) - 1), columns.clip(0, mask.shape[1] - 1)


def _facing_cuts(shape: Shape, notches: Notches) -> list[Cut]:
    """Cuts between facing notches: short, square ones first, and each notch only once."""
    from scipy.spatial import KDTree

    places, directions, turns, thickness = notches
    if len(places) < 2:
        return []
    if len(places) <= 4 * _NEIGHBOURS:  # All pairs cost less than building a tree.
        a, b = np.nonzero(np.tri(len(places), k=-1))
    else:
        points = np.column_stack([places.real, places.imag])
        b = KDTree(points).query(points, _NEIGHBOURS + 1)[1][:, 1:].ravel()
        a = np.arange(len(places)).repeat(_NEIGHBOURS)
    chords = places[b] - places[a]
    lengths = np.abs(chords)
    # A chord of a pixel or two has no reliable direction, so lengthen it along the notches'.
    chords = chords + directions[a] - directions[b]
    end_skews = np.abs(np.angle([chords / directions[a], -chords / directions[b]], deg=True))
    skews, costs = end_skews.max(axis=0), lengths / thickness + end_skews.sum(axis=0) / _SKEW_COST
    cuts, used = [], set[int]()
    for pair in sorted(np.flatnonzero(skews < _FACING), key=costs.__getitem__):
        first, second = ends = a[pair], b[pair]
        if used.isdisjoint(ends) and _stays_inside(shape, places[first], places[second], thickness):
            used.update(ends)
            turn = min(turns[first], turns[second])
            cuts.append(Cut(places[first], places[second], turn, skews[pair]))
    return [cut._replace(is_in_row=len(cuts) > 2) for cut in cuts]


def _stays_inside(shape: Shape, start: complex, end: complex, thickness: float) -> bool:
    """Whether the line, away from its ends, crosses no more background than a small hole."""
    inside = shape.mask[_along(shape.mask, start, end)]
    return bool(np.count_nonzero(~inside[_END_STEPS:-_END_STEPS]) <= thickness / 2)


def _straight_cuts(shape: Shape, notches: Notches) -> list[Cut]:
    """From the sharpest notch straight to the far side, for a join with one notch."""
    outline, at = np.concatenate(shape.lines), notches.turns.argmax()
    # The real part lies ahead of the notch, and the imaginary part to its side.
    offsets = (outline - notches.places[at]) / notches.directions[at]
    ends = np.flatnonzero(offsets.real > np.maximum(1, np.abs(offsets.imag) / 2))
    if not len(ends):
        return []
    costs = np.abs(offsets[ends]) + _AIM * np.abs(offsets.imag[ends])
    return [Cut(notches.places[at], outline[ends[costs.argmin()]], notches.turns[at], np.nan)]


def cut_apart(shape: Shape, lines: Sequence[tuple[complex, complex]]) -> Array:
    """The mask with its parts numbered from 1. The pixels on a cut go to a part beside it."""
    from scipy.ndimage import label

    mask = shape.mask.copy()
    for start, end in lines:
        mask[_along(mask, start, end, beyond=_OVERSHOOT)] = False
    parts, count = label(mask)
    if count > 1:  # A cut may chip off a crumb.
        sizes = np.bincount(parts.ravel())
        if (is_crumb := sizes < min(_CRUMB, sizes[1:].max()))[1:].any():
            parts[is_crumb[parts]] = 0
    rows, columns = np.nonzero(shape.mask & (parts == 0))
    for sweep in range(_SWEEPS):
        if not len(rows):
            break
        # Alternate pixels prefer opposite sides, so that the two parts share the cut equally.
        side = (rows + columns + sweep) % 2 * 2 - 1
        taken = np.zeros(len(rows), parts.dtype)
        for down, across in ((1, 1), (-1, -1), (1, -1), (-1, 1), (0, 1), (0, -1), (1, 0), (-1, 0)):
            near = parts[
                np.minimum(np.abs(rows + down * side), len(parts) - 1),
                np.minimum(np.abs(columns + across * side), parts.shape[1] - 1),
            ]
            taken = np.where(near > 0, near, taken)
        parts[rows, columns] = taken
        rows, columns = rows[taken == 0], columns[taken == 0]
    return parts


def _is_accepted(cut: Cut, small: Shape, large: Shape, usual: float | None) -> bool:
    """Whether the two sides are things of their own. `usual` is the area of a single thing."""
    size, together = (small.area / usual, (small.area + large.area) / usual) if usual else (0, 0)
    if np.isnan(cut.skew):
        return small.fullness > _PLUMP and size > _SINGLE[0] and cut.turn > _SHARP
    if small.fullness > _PLUMP and _SINGLE[0] < size < _SINGLE[1] and together > _MORE_THAN_ONE:
        return True
    # Size is no guide, so the neck must decide.
    if cut.turn < _SHARP or small.area < _LEAST_BALANCE * large.area:
        return False
    neck = abs(cut.end - cut.start) / min(small.axes[1], large.axes[1])
    if neck < _NARROW_NECK:
        return True
    are_plump = min(small.fullness, large.fullness) > _PLUMP
    return are_plump and cut.skew < _SQUARELY and neck < (_NECK if cut.is_in_row else _WIDE_NECK)


def _parts_after(shape: Shape, cuts: list[Cut], usual: float | None) -> list[Shape]:
    """Make every cut, then merge the parts across those that are not accepted."""
    numbered = cut_apart(shape, [cut[:2] for cut in cuts])
    numbers = np.flatnonzero(np.bincount(numbered.ravel())[1:]) + 1
    parts = dict(zip(numbers.tolist(), shape.parts(numbered), strict=True))
    groups = {number: [number] for number in parts}
    accepted = set[int]()

    def merge(a: int, b: int) -> None:
        if groups[a] is not groups[b]:
            few, many = sorted((groups[a], groups[b]), key=len)
            many.extend(few)
            groups.update(dict.fromkeys(few, many))

    for cut in cuts:
        middle, chord = (cut.start + cut.end) / 2, cut.end - cut.start
        across = 1j * _PROBE * chord / max(abs(chord), 1e-6)
        sides = set(numbered[_along(numbered, middle - across, middle + across)].tolist()) - {0}
        if len(sides) < 2:
            continue
        *_, small, large = sorted(sides, key=lambda number: parts[number].area)
        if _is_accepted(cut, parts[small], parts[large], usual):
            accepted.update((small, large))
        else:
            merge(small, large)
    if not accepted:
        return [shape]
    for number, part in parts.items():
        # No accepted cut borders this fragment, so merge it back.
        if accepted.isdisjoint(groups[number]):
            top, left = part.top - shape.top, part.left - shape.left
            around = numbered[
                max(0, top - 1) : top + len(part.mask) + 1,
                max(0, left - 1) : left + part.mask.shape[1] + 1,
            ]
            if len(others := around[(around > 0) & (around != number)]):
                merge(number, int(np.bincount(others).argmax()))
    kept = [group for number, group in groups.items() if number == group[0]]
    if len(kept) < 2:
        return [shape]
    return [joined([parts[n] for n in group]) if group[1:] else parts[group[0]] for group in kept]


def _split(shape: Shape, notches: Notches, usual: float | None, rounds: int) -> list[Shape]:
    """The things in one shape: the first set of cuts that is accepted, then the parts in turn."""
    if not len(notches.places):
        return [shape]
    checkpoint.get()()
    size = shape.area / usual if usual else 0
    cuts = _facing_cuts(shape, notches)
    trials = [cuts] if cuts else []
    if 1 < len(cuts) < _RAGGED:  # One false cut can spoil the parts of a true one.
        trials += [[cut] for cut in cuts[:_BEST_CUTS]]
    if _MORE_THAN_ONE < size < _FEW:
        trials += [[cut] for cut in _straight_cuts(shape, notches)]
    for trial in trials if rounds else ():
        if len(parts := _parts_after(shape, trial, usual)) > 1:
            things = []
            for part in parts:
                # Cutting the bulk of a ragged patch again would only shed a few more crumbs.
                if len(cuts) >= _RAGGED and part.area > shape.area / 2:
                    things.append(replace(part, is_clump=True))
                else:
                    things += _split(part, _notches(part), usual, rounds - 1)
            return things
    return [replace(shape, is_clump=True) if _is_clump(notches, cuts, size) else shape]


def _is_clump(notches: Notches, cuts: list[Cut], size: float) -> bool:
    """Whether an unsplit shape looks like several things. `size` is 0 if none is usual."""
    sharp = np.count_nonzero(notches.turns > _SHARP)
    # A heap has notches all round, and its outline grows with the root of its size.
    if size > _HEAP and sharp >= _HEAP * size**0.5 - 1:
        return True
    is_pinched = any(cut.turn > _VERY_SHARP and cut.skew < _SQUARELY for cut in cuts)
    return bool(is_pinched and sharp <= _PAIR_NOTCHES and not 0 < size < _MORE_THAN_ONE)


def usual_area(areas: Sequence[int] | Array) -> float:
    """The median area, weighted by diameter so that neither dust nor one large card moves it."""
    return float(np.quantile(areas, 0.5, weights=np.sqrt(areas), method="inverted_cdf"))


def _upright(shape: Shape) -> tuple[Shape, Callable[[Shape], Shape]]:
    """The shape in the one pose that all its mirror images and quarter turns share.

    The function puts a part of it back where it lies in the picture.
    """

    def posed(pose: tuple[bool, int, int]) -> Array:
        swaps, down, across = pose
        return (shape.mask.T if swaps else shape.mask)[::down, ::across]

    poses = product((False, True), (1, -1), (1, -1))
    pose = min(poses, key=lambda pose: (len(posed(pose)), posed(pose).tobytes()))
    (swaps, down, across), (height, width) = pose, posed(pose).shape

    def put_back(part: Shape) -> Shape:
        top = part.top if down > 0 else height - part.box[0].stop
        left = part.left if across > 0 else width - part.box[1].stop
        mask = part.mask[::down, ::across]
        if swaps:
            top, left, mask = left, top, mask.T
        return Shape(shape.top + top, shape.left + left, mask.copy(), part.is_clump)

    return Shape(0, 0, posed(pose).copy()), put_back


def split(shapes: list[Shape]) -> list[Shape]:
    """The shapes with touching things cut apart. What cannot be cut may be flagged as a clump."""
    whole, singles, notched = [], [], []
    for shape in shapes:
        if len((notches := _notches(shape)).turns):
            # Ties between cuts fall by the order of pixels, which a mirror must not change.
            upright, put_back = _upright(shape)
            notched.append((shape, upright, notches := _notches(upright), put_back))
        else:
            whole.append(shape)
        if len(notches.turns) < 2:
            singles.append(shape.area)
    usual = usual_area(singles) if len(singles) >= _LEAST_SINGLES else None
    for shape, upright, notches, put_back in notched:
        parts = _split(upright, notches, usual, _ROUNDS)
        whole += [shape] if parts[0] is upright else map(put_back, parts)
    return whole
