"""Telling things from the shadows on a background, given each pixel's offset in log colour."""

import numpy as np

from kseg.picture.picture import rim_of
from kseg.shapes.morphology import dilated, eroded
from kseg.shapes.snapping import squared_gradient, up_to_strongest_edge
from kseg.shapes.surface import LEAST_TOLERANCE, tint_and_light
from kseg.support.arrays import Array

# No shadow has this much tint, or is this much darker or lighter.
_SURE_TINT, _SURE_DARK, _SURE_LIGHT = 0.15, 1.2, 0.3
_SHADOW_WARMTH = 0.4  # the red-to-blue tint that a shadow may have, for each unit of darkness
_WEAK = 0.33  # of a thing's contrast; less is its halo or its soft shadow
_SHADE = _WEAK * _SURE_DARK  # the darkness of such a shadow
_GAMMA = 0.7  # for finding edges; logarithms would pull every edge to its dark side
_BLUR = 2  # pixels; the width of a blurred edge
_PEAK = 0.98  # of the highest contrast nearby: a pixel at this is unblended, up to noise
_SHARP_EDGE = 0.08  # of a grey patch's contrast, per pixel: an edge at most twelve pixels wide
_MOST = 0.8  # of an outline; a shadow lies to one side of its thing, and is soft or hidden there
_FLASH_TINT, _FLASH_GREEN = 0.12, 0.08  # a flash's shadow is neutral, and a dark leaf is greener
_FLASH_WIDTH = 0.025  # of the root of the thing's area; a wider grey band is part of it


def _means(pieces: Array, count: int, where: Array, values: Array) -> Array:
    """For each numbered piece, the mean of the values at its places in `where`."""
    owners = pieces[where]
    totals = np.bincount(owners, values, count + 1)
    return (totals / np.maximum(np.bincount(owners, minlength=count + 1), 1)).astype(np.float32)


def things_in(offsets: Array, tolerance: float) -> Array:
    """Where 3 x H x W offsets are more than shadow, and more than the background's `tolerance`."""
    tint, light = tint_and_light(offsets)
    contrast = np.sqrt(tint**2 + 3 * light**2)
    differs = contrast > max(tolerance, LEAST_TOLERANCE)
    if not (solid := eroded(differs)).any():
        return solid
    # The least contrast of a thing follows that of the others, so a dim picture loses none.
    usual = float(np.quantile(contrast[solid], 0.7))
    least = max(2 * tolerance, LEAST_TOLERANCE, _WEAK * usual)
    strength = differs * np.maximum.reduce(
        [
            _unlike_shadow(offsets, tint, light) / max(_SURE_TINT, 1.5 * tolerance),
            light / -_SURE_DARK,
            light / min(_SURE_LIGHT, least / 3**0.5),
        ]
    )
    tones = np.exp(_GAMMA * offsets)
    tones += tones - tones.mean(axis=0)  # Tint counts double, because shadows have little.
    edges = np.sqrt(squared_gradient(tones))

    is_gray = differs & (contrast > np.clip(least, 2 * LEAST_TOLERANCE, _SHADE))
    steepness = edges / (_GAMMA * np.exp(_GAMMA * light))
    _strengthen_sharp_patches(strength, is_gray, contrast, steepness, 2 * tolerance)

    # Leave blurred edges for the watershed to decide, but keep thin things and crisp corners.
    core = eroded(is_sure := strength > 1)
    is_sure &= core | ~dilated(core, _BLUR) | (contrast > _PEAK * dilated(contrast))
    things = up_to_strongest_edge(is_sure, strength < _WEAK, edges)
    is_flash = (light < -_SHADE) & (tint < _FLASH_TINT) & (3 * (offsets[1] - light) < _FLASH_GREEN)
    things = _without_flash_shadows(things, is_flash)
    return _with_pale_spots(things, offsets)


def _unlike_shadow(offsets: Array, tint: Array, light: Array) -> Array:
    """The tint that a shadow cannot explain. It is lit by other light, warmer or cooler."""
    warmth = np.abs(offsets[0] - offsets[2]) * 0.5**0.5
    extra_warmth = np.maximum(warmth + _SHADOW_WARMTH * np.minimum(light, 0), 0)
    return np.sqrt(np.maximum(tint**2 - warmth**2, 0) + extra_warmth**2)


def _strengthen_sharp_patches(
    strength: Array, is_gray: Array, contrast: Array, steepness: Array, least: float
) -> None:
    """Make sure things of the grey patches that have a sharp outline of their own."""
    from scipy.ndimage import label

    strong = dilated(eroded(strength > 1), _BLUR + 1)
    is_gray = is_gray & ~strong
    if not (inner := eroded(is_gray)).any():
        return
    (patches, count), outline = label(is_gray), is_gray & ~inner
    depths = _means(patches, count, inner, contrast[inner])
    is_sharp = dilated(steepness, _BLUR)[outline] > _SHARP_EDGE * depths[patches[outline]]
    is_sharp &= ~dilated(strong, _BLUR)[outline]
    is_thing = (_means(patches, count, outline, is_sharp) > _MOST) & (depths > least)
    is_thing[patches[[0, 0, -1, -1], [0, -1, 0, -1]]] = False  # a lens's dark corners
    if is_thing.any():
        faint = is_thing[patches]
        strength[faint] = contrast[faint] / (_MOST * depths[patches[faint]])


def _without_flash_shadows(things: Array, is_gray: Array) -> Array:
    """Without the thin, hard, grey band that a flash leaves on one side of a coloured thing."""
    from scipy.ndimage import binary_dilation, find_objects, label

    if not (is_gray & things).any():
        return things
    pieces, count = label(things)
    reaches = (_FLASH_WIDTH * np.sqrt(np.bincount(pieces[things]))).astype(int)
    outline = things & ~eroded(things)
    grayness = _means(pieces, count, outline, dilated(is_gray & things)[outline])
    boxes, kept = find_objects(pieces), things.copy()
    # A dark margin goes all the way round, and a shadow does not.
    for number in np.flatnonzero((reaches > 1) & (grayness > 0) & (grayness < _MOST)):
        box = tuple(slice(max(0, side.start - 1), side.stop + 1) for side in boxes[number - 1])
        band = is_gray[box] & (pieces[box] == number)
        kept[box] &= ~binary_dilation(~things[box], iterations=reaches[number], mask=band)
    return kept


def _with_pale_spots(things: Array, offsets: Array) -> Array:
    """With enclosed patches filled, except holes through which the background shows."""
    from scipy.ndimage import label

    gaps, count = label(~things)
    is_open = np.zeros(count + 1, bool)
    is_open[rim_of(gaps)] = is_open[0] = True
    if is_open.all():
        return things
    enclosed = ~is_open[gaps]
    inner = enclosed & ~dilated(things)  # clear of the blend at its edge
    colors = [_means(gaps, count, inner, row[inner]) for row in offsets]
    tint, light = tint_and_light(np.array(colors))
    # Background in a hole is often in shade, and tinted by the thing, but never lit more brightly.
    is_hole = (light < LEAST_TOLERANCE) & (light > -_SHADE)
    is_hole &= tint < LEAST_TOLERANCE - _SURE_TINT * np.minimum(light, 0)
    is_hole &= np.bincount(gaps[inner], minlength=count + 1) > 0
    return things | enclosed & ~is_hole[gaps]
