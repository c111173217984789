"""Parting things that touch.

Where two things meet, the outline has two sharp notches that point at each other. A lobe or a stalk
has notches too, so a cut must also leave parts that look like whole things.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kseg.shapes.contours import Shape, ahead, joined
from kseg.support.arrays import Array, checkpoint

# Angles are in degrees.
_FAINT, _NOTCH, _SHARP, _VERY_SHARP = 18, 35, 55, 95
_FACING, _SQUARELY = 55, 30
_PLUMP = 0.93  # the least fullness of a seed
_NEAREST = 8
_ROUNDS = 6
_MANY = 60  # cuts in one shape


class Notches(NamedTuple):
    places: Array  # x + iy in the mask
    directions: Array  # unit steps into the shape
    turns: Array
    thickness: float  # about the radius of one of the things


class Cut(NamedTuple):
    start: complex
    end: complex
    turn: float  # at the blunter of its notches
    skew: float  # how far the worse notch points away from it; NaN if it has only one
    others: int = 0  # how many more pairs of notches the shape has


def _notches(shape: Shape, least: float = _NOTCH) -> Notches:
    thickness = 2 * shape.area / shape.perimeter
    arm, found = max(3 if least >= _NOTCH else 5, round(0.4 * thickness)), []
    for line in shape.lines:
        if len(line) < 4 * arm and len(line) < max(9, thickness):
            continue
        reach = min(arm, len(line) // 6 + 1)
        onward = ahead(line, reach) - line
        before = ahead(onward, -reach)
        turns = np.angle(before * onward.conj(), deg=True)
        sharp = np.flatnonzero(turns > least)
        for at in sharp[np.argsort(-turns[sharp], kind="stable")].tolist():
            if not turns[at]:
                continue
            inward = np.exp(1j * (np.angle(onward[at]) + np.radians(90 + turns[at] / 2)))
            found.append((line[at], inward, turns[at]))
            turns.put(range(at - reach, at + reach + 1), 0, mode="wrap")
    table = np.array(found, complex).reshape(-1, 3)
    return Notches(table[:, 0], table[:, 1], table[:, 2].real, thickness)


def _along(mask: Array, start: complex, end: complex, beyond: float = 0) -> tuple[Array, Array]:
    """The rows and columns on a line, as far as they are in the mask's box."""
    length = max(abs(end - start), 1e-6)
    points = start + np.arange(-beyond, length + beyond + 0.01, 0.5) * ((end - start) / length)
    rows, columns = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
    return rows.clip(0, len(mask) - 1), columns.clip(0, mask.shape[1] - 1)


def _facing_cuts(shape: Shape, notches: Notches) -> list[Cut]:
    """Short and square pairs first, with each notch used once."""
    from scipy.spatial import KDTree

    places, directions, turns, thickness = notches
    if len(places) < 2:
        return []
    if len(places) <= 4 * _NEAREST:
        a, b = np.nonzero(np.tri(len(places), k=-1))
    else:
        points = np.column_stack([places.real, places.imag])
        b = KDTree(points).query(points, _NEAREST + 1)[1][:, 1:].ravel()
        a = np.arange(len(places)).repeat(_NEAREST)
    chords = places[b] - places[a]
    lengths = np.abs(chords)
    # Over a pixel or two a chord has no direction, so the notches' own are added to it.
    chords = chords + (directions[a] - directions[b]) * max(1, 0.1 * thickness)
    skews = np.abs(np.angle([chords / directions[a], -chords / directions[b]], deg=True))
    costs = lengths / thickness + skews.sum(axis=0) / 40 - (turns[a] + turns[b]) / 120
    skew = skews.max(axis=0)
    cuts, used = [], set[int]()
    for pair in sorted(np.flatnonzero(skew < _FACING), key=costs.__getitem__):
        first, second = ends = a[pair], b[pair]
        if used.isdisjoint(ends):
            inside = shape.mask[_along(shape.mask, places[first], places[second])]
            if np.count_nonzero(~inside[3:-3]) <= max(6, thickness / 2):  # a pinhole
                used.update(ends)
                turn = min(turns[first], turns[second])
                cuts.append(Cut(places[first], places[second], turn, skew[pair]))
    return [cut._replace(others=len(cuts) - 1) for cut in cuts]


def _across(shape: Shape, notches: Notches) -> list[Cut]:
    """From each of the sharpest notches to the far side, the short way and straight on."""
    cuts, outline = [], np.concatenate(shape.lines)
    for at in np.argsort(-notches.turns)[:4]:
        start = notches.places[at]
        seen = (outline - start) / notches.directions[at]
        ends = np.flatnonzero((seen.real > 1) & (seen.real > 0.5 * np.abs(seen.imag)))
        if len(ends):
            for straightness in (0.3, 5):
                costs = np.abs(seen[ends]) + straightness * np.abs(seen.imag[ends])
                cuts.append(Cut(start, outline[ends[costs.argmin()]], notches.turns[at], np.nan))
    return cuts


def cut_apart(shape: Shape, lines: Sequence[tuple[complex, complex]]) -> Array:
    """The mask with its parts numbered from 1. The pixels on a cut go to a part beside it."""
    from scipy.ndimage import label

    mask = shape.mask.copy()
    for start, end in lines:
        mask[_along(mask, start, end, beyond=1.5)] = False
    parts, count = label(mask)
    if count > 1:  # A cut may chip off a crumb.
        sizes = np.bincount(parts.ravel())
        if (is_crumb := sizes < min(6, sizes[1:].max()))[1:].any():
            parts[is_crumb[parts]] = 0
    rows, columns = np.nonzero(shape.mask & (parts == 0))
    for sweep in range(8):
        if not len(rows):
            break
        # Neighbouring pixels look to opposite sides first, so neither part gains.
        side = (rows + columns + sweep) % 2 * 2 - 1
        found = np.zeros(len(rows), parts.dtype)
        for down, across in ((1, 1), (-1, -1), (1, -1), (-1, 1), (0, 1), (0, -1), (1, 0), (-1, 0)):
            near = parts[
                np.minimum(np.abs(rows + down * side), len(parts) - 1),
                np.minimum(np.abs(columns + across * side), parts.shape[1] - 1),
            ]
            found = np.where(near > 0, near, found)
        parts[rows, columns] = found
        rows, columns = rows[found == 0], columns[found == 0]
    return parts


def _holds(cut: Cut, small: Shape, large: Shape, usual: float | None) -> bool:
    """Whether the two sides are things of their own. `usual` is the area of the single ones."""
    neck = abs(cut.end - cut.start) / min(small.axes[1], large.axes[1])
    balance, are_plump = small.area / large.area, min(small.fullness, large.fullness) > _PLUMP
    size = small.area / usual if usual else 0
    if np.isnan(cut.skew):
        is_seed = size > 0.55 and small.fullness > _PLUMP and cut.turn > _SHARP
        return is_seed and (are_plump or small.area + large.area > 2.2 * (usual or 0))
    if cut.turn < _NOTCH:
        return are_plump and balance > 0.6 and neck < 1.05 and cut.skew < _SQUARELY
    if 0.4 < size < 2.5 and usual and small.area + large.area > 1.25 * usual:
        if small.fullness > _PLUMP - 0.03 and (cut.turn > _SHARP or are_plump or neck < 0.6):
            return True
        if cut.turn > _VERY_SHARP and cut.skew < _SQUARELY:
            return True
    if cut.turn < _SHARP or balance < 0.04:
        return False
    if neck < 0.45:
        return balance > 0.12 or (small.fullness > _PLUMP and cut.turn > _VERY_SHARP)
    # A row of wide necks is an oak leaf's.
    is_neck = neck < 0.6 or (cut.others < 2 and (neck < 0.8 or cut.turn > _VERY_SHARP))
    return are_plump and balance > 0.2 and cut.skew < _SQUARELY and is_neck


def _parted(shape: Shape, cuts: list[Cut], usual: float | None) -> list[Shape]:
    """Make every cut, then mend those that do not hold."""
    numbered = cut_apart(shape, [cut[:2] for cut in cuts])
    numbers = np.flatnonzero(np.bincount(numbered.ravel())[1:]) + 1
    parts = dict(zip(numbers.tolist(), shape.parts(numbered), strict=True))
    groups = {number: [number] for number in parts}
    held = set[int]()

    def mend(a: int, b: int) -> None:
        if groups[a] is not groups[b]:
            few, many = sorted((groups[a], groups[b]), key=len)
            many.extend(few)
            groups.update(dict.fromkeys(few, many))

    for cut in cuts:
        middle, chord = (cut.start + cut.end) / 2, cut.end - cut.start
        across = 2.5j * chord / max(abs(chord), 1e-6)
        sides = set(numbered[_along(numbered, middle - across, middle + across)].tolist()) - {0}
        if len(sides) < 2:
            continue
        *_, small, large = sorted(sides, key=lambda number: parts[number].area)
        if _holds(cut, parts[small], parts[large], usual):
            held.update((small, large))
        else:
            mend(small, large)
    if not held:
        return [shape]
    for number, part in parts.items():
        if held.isdisjoint(groups[number]):  # It came off by the way.
            top, left = part.top - shape.top, part.left - shape.left
            around = numbered[
                max(0, top - 1) : top + len(part.mask) + 1,
                max(0, left - 1) : left + part.mask.shape[1] + 1,
            ]
            if len(others := around[(around > 0) & (around != number)]):
                mend(number, int(np.bincount(others).argmax()))
    kept = [group for number, group in groups.items() if number == group[0]]
    if len(kept) < 2:
        return [shape]
    return [joined([parts[n] for n in group]) if group[1:] else parts[group[0]] for group in kept]


def _split(shape: Shape, notches: Notches, usual: float | None, rounds: int) -> list[Shape]:
    size = shape.area / usual if usual else 0
    is_double = 1.65 < size < 2.5
    if not len(notches.places) and not is_double:
        return [shape]
    checkpoint.get()()
    cuts = _facing_cuts(shape, notches)
    trials = [cuts] * bool(cuts)
    if 1 < len(cuts) < _MANY:  # One false cut can spoil the parts of a true one.
        trials += [[cut] for cut in cuts[:3]]
    if 1.4 < size < 8:
        trials += [[cut] for cut in _across(shape, notches)]
    if is_double:  # Its size speaks for two, so a fainter waist will do.
        trials += [[cut] for cut in _facing_cuts(shape, _notches(shape, _FAINT))[:1]]
    for trial in trials if rounds else ():
        if len(parts := _parted(shape, trial, usual)) > 1:
            # A ragged patch would only shed a few more crumbs in each round.
            most = shape.area * (1 if len(cuts) < _MANY else 0.5)
            return [
                one
                for part in parts
                for one in (
                    [replace(part, is_clump=True)]
                    if part.area > most
                    else _split(part, _notches(part), usual, rounds - 1)
                )
            ]
    is_pinched = any(cut.turn > _VERY_SHARP and cut.skew < _SQUARELY for cut in cuts)
    sharp = np.count_nonzero(notches.turns > _SHARP)
    # A heap of seeds has notches all round, and a leaf as large among them has few.
    is_heap = size > 1.5 and sharp >= (2 if size < 1.7 else 1 if size < 4 else 1.5 * size**0.5)
    is_clump = is_heap or (is_pinched and sharp <= 3 and not 0 < size < 1.25)
    return [replace(shape, is_clump=True) if is_clump else shape]


def usual_area(areas: Sequence[int] | Array) -> float:
    """A median by diameter, which neither much dust nor one large card can move."""
    return float(np.quantile(areas, 0.5, weights=np.sqrt(areas), method="inverted_cdf"))


def split(shapes: list[Shape]) -> list[Shape]:
    notches = [_notches(shape) for shape in shapes]
    singles = [
        shape.area
        for shape, own in zip(shapes, notches, strict=True)
        if len(own.turns) < 2 or own.turns[np.argsort(own.turns)[-2]] < 45
    ]
    usual = usual_area(singles) if len(singles) >= 3 else None
    return [
        part
        for shape, own in zip(shapes, notches, strict=True)
        for part in _split(shape, own, usual, _ROUNDS)
    ]
