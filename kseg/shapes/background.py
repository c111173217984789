"""Finding a picture's own plain background, with its shading and shadows.

Colours are logarithms here, so light adds the same to every channel, and a tint is what is left.
"""

from dataclasses import replace

import numpy as np

from kseg.picture.picture import Picture, resample, rim_of
from kseg.picture.selection import Crop, cropped, window
from kseg.shapes.morphology import dilated, eroded
from kseg.shapes.snapping import enlarged_on_background, squared_gradient, up_to_strongest_edge
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.notes import Note, NoteKind

NO_PLAIN_BACKGROUND = Note(
    "Found no plain background, so none was left out.", NoteKind.NO_PLAIN_BACKGROUND
)
_SIDE = 1024  # pixels; the working copy's longest side
_SHORTEST_SIDE = 4  # a thinner picture is all rim
# Levels added before the logarithm, so that a dark background is no noisier than a light one:
# enough to lift it to mid grey, and always some for the noise in black things.
_LIFT_TO, _LEAST_LIFT = 130, 20

# How far a pixel of background may be from the fitted surface, through noise and paper grain.
_SAME_TINT, _SAME_LIGHT = 0.04, 0.1
_SIMILAR_TINT = 1.5 * _SAME_TINT  # looser, for the samples that the surface is fitted to

# Fitting the surface.
_DEGREE = 4  # of the polynomial: it follows vignetting and a lamp's falloff, but not a thing
_SAMPLES_ACROSS = 100  # plenty for so smooth a surface
_RIM_WIDTH = 3  # samples; the margin that people usually leave clear
_LEAST_SAMPLES = 6  # the number of terms in a quadratic
_STIFFNESS = 1e-4  # a ridge penalty on high orders, so the surface stays level under large things
# Each pass: the degree, a factor on the tolerances, and whether it uses only the rim. The fit
# starts loose and stiff on the rim, then tightens and bends as it spreads inwards.
_PASSES = (2, 4, True), (2, 1, False), (_DEGREE, 1, False), (_DEGREE, 1, False)

# Whether there is a plain background at all.
_MOSTLY = 0.7  # the least share of the rim that must match the surface
_ROUGHEST = 0.03  # the median step in light between samples; cloth and gravel have more
_MOST_DRIFT = 3 * _SAME_TINT  # of the surface's own tint; more is a sky above a lawn
_DRIFT_QUANTILE = 0.98  # which passes over the corners, where a polynomial strays
_STRIDE = 11  # between the pixels that are checked; a prime, so it follows no column
_BLOCKS, _LEAST_IN_BLOCK = 4, 0.15  # a crowded tray still shows this much in each of 4 x 4 blocks

# Things against shadows. No shadow has this much tint, is this much darker, or this much lighter.
_SURE_TINT, _SURE_DARK, _SURE_LIGHT = 0.15, 1.2, 0.3
_SHADOW_WARMTH = 0.35  # the red-to-blue tint that a shadow may have, for each unit of darkness
_WEAK = 0.33  # of the sure strength; less is soft shadow, unless it has a sharp outline
_GAMMA = 0.7  # for finding edges; logarithms would pull every edge to its dark side
_BLUR = 2  # pixels; the width of a blurred edge
_PEAK = 0.98  # of the highest contrast nearby: a pixel at this is unblended, up to noise

# Faint things: pale or grey patches that only a sharp outline tells from shadows.
_SHARP_EDGE = 0.2  # of the patch's contrast, per pixel: an edge at most five pixels wide
_SHARP_SHARE = 0.8  # of the outline; a shadow is soft on at least one side
_SMALLEST_FAINT = 12  # pixels; a smaller patch is paper grain or dust
_LEAST_FAINT_CONTRAST = 0.12  # less is JPEG's ringing
_MOST_SURE = 0.3  # of the patch; with more it is a strong thing, and its pale fringe is shadow
_CORE_CONTRAST = 0.8  # of the patch's mean: its sure pixels, without the blended edge

# A flash's shadow is dark and neutral. The limit on green keeps a dark leaf's edge out of it.
_FLASH_DARK, _FLASH_TINT, _FLASH_GREEN = 0.4, 0.09, 0.11
_FLASH_WIDTH = 0.01  # of the longer side; a wider grey band is a thing
_LARGE_THING = 0.05  # of the picture; a smaller thing lies too flat to cast one
_MOST_GRAY = 0.2  # of a thing; with more, grey is its own colour

# Background that shows through a hole is often in shade, but never lit more brightly.
_HOLE_DARK, _HOLE_LIGHT = 4 * _SAME_LIGHT, _SAME_LIGHT / 2
_HOLE_WARMTH = 0.15  # more tint for each unit of darkness, from light that the thing reflects


def _polynomials(length: int) -> Array:
    """Length x (_DEGREE + 1): the Legendre polynomials along one side."""
    return np.polynomial.legendre.legvander(np.linspace(-1, 1, length), _DEGREE).astype(np.float32)


def _tint_and_light(offsets: Array) -> tuple[Array, Array]:
    """3 x ... differences in log colour as the size of their tint, and their signed mean."""
    light = offsets.mean(axis=0)
    return np.sqrt(np.square(offsets - light).sum(axis=0)), light


def _surface(logs: Array, visible: Array, is_crowded: bool) -> Array | None:
    """3 x H x W: the background's smooth log colour, also under the things; None if it has none.

    In a crowded picture only the outermost pixels are taken to be clear.
    """
    from scipy.ndimage import binary_erosion, binary_propagation

    step = max(1, max(visible.shape) // _SAMPLES_ACROSS)
    lines = [np.arange(step // 2, length, step) for length in visible.shape]
    if is_crowded:
        lines = [
            np.linspace(0, length - 1, len(line)).astype(int)
            for length, line in zip(visible.shape, lines, strict=True)
        ]
    sparse = np.ix_(*lines)
    down, across = _polynomials(len(visible)), _polynomials(visible.shape[1])
    shown = visible[sparse]
    rim = (shown & ~binary_erosion(shown, iterations=1 if is_crowded else _RIM_WIDTH)).ravel()
    if rim.sum() < 2 * _LEAST_SAMPLES:
        return None
    values = logs[:, sparse[0], sparse[1]].reshape(3, -1)
    terms = np.einsum("ya,xb->yxab", down[lines[0]], across[lines[1]]).reshape(len(rim), -1)
    orders = np.add.outer(*[np.arange(_DEGREE + 1)] * 2).ravel()
    fitted = np.median(values[:, rim], axis=1, keepdims=True)
    for degree, slack, is_rim_only in _PASSES:
        tint, light = _tint_and_light(values - fitted)
        inliers = (tint < slack * _SIMILAR_TINT) & (np.abs(light) < slack * _SAME_LIGHT)
        inliers &= rim if is_rim_only else shown.ravel()
        # Only those connected to the rim, so that a pale spot inside a thing cannot pull the fit.
        on_rim = (inliers & rim).reshape(shown.shape)
        inliers = binary_propagation(on_rim, mask=inliers.reshape(shown.shape)).ravel()
        if inliers.sum() < _LEAST_SAMPLES:
            return None
        x = (terms[inliers] * (orders <= degree)).astype(float)
        ridge = np.diag(_STIFFNESS * len(x) * orders**2 + 1e-9)
        weights = np.linalg.solve(x.T @ x + ridge, x.T @ values[:, inliers].T)
        fitted = (terms @ weights).T
    tint, light = _tint_and_light(values - fitted)
    is_like = (tint < _SIMILAR_TINT) & (np.abs(light) < _SAME_LIGHT)
    grain = np.abs(np.diff(light.reshape(shown.shape), axis=1, append=0)).ravel()[rim & is_like]
    if len(grain) < _MOSTLY * rim.sum() or np.median(grain) > _ROUGHEST:
        return None
    weights = weights.T.reshape(3, _DEGREE + 1, -1).astype(np.float32)
    return down @ weights @ across.T


def _strength(offsets: Array, tint: Array, light: Array) -> Array:
    """How unlike a shadow each pixel is. Past 1, it is surely part of a thing."""
    # A shadow is lit by other light, warmer or cooler, and more so the deeper it is.
    warmth = np.abs(offsets[0] - offsets[2]) * 0.5**0.5
    extra_warmth = np.maximum(warmth + _SHADOW_WARMTH * np.minimum(light, 0), 0)
    unexplained = np.sqrt(np.maximum(tint**2 - warmth**2, 0) + extra_warmth**2)
    return np.maximum.reduce([unexplained / _SURE_TINT, light / -_SURE_DARK, light / _SURE_LIGHT])


def _faint_things(
    differs: Array, is_sure: Array, contrast: Array, edges: Array
) -> tuple[Array, Array]:
    """The pieces of `differs` that are faint things, and their cores."""
    from scipy.ndimage import label

    pieces, count = label(differs)

    def mean(where: Array, values: Array) -> Array:
        piece_of_pixel = pieces[where]
        totals = np.bincount(piece_of_pixel, values, count + 1)
        return totals / np.maximum(np.bincount(piece_of_pixel, minlength=count + 1), 1)

    mean_contrast, outline = mean(differs, contrast[differs]), differs & ~eroded(differs)
    is_sharp = dilated(edges)[outline] > _SHARP_EDGE * mean_contrast[pieces[outline]]
    is_faint = (
        (mean(outline, is_sharp) > _SHARP_SHARE)
        & (np.bincount(pieces[differs], minlength=count + 1) >= _SMALLEST_FAINT)
        & (mean_contrast > _LEAST_FAINT_CONTRAST)
        & (mean(differs, is_sure[differs]) < _MOST_SURE)
    )
    faint = is_faint[pieces]
    return faint, faint & (contrast > _CORE_CONTRAST * mean_contrast.astype(np.float32)[pieces])


def _things(offsets: Array) -> Array:
    """Where the picture differs from its background by more than shadow."""
    tint, light = _tint_and_light(offsets)
    strength = _strength(offsets, tint, light)
    tones = np.exp(_GAMMA * offsets)
    tones += tones - tones.mean(axis=0)  # Tint counts double, because shadows have little.
    edges = np.sqrt(squared_gradient(tones))
    differs = (tint > _SAME_TINT) | (np.abs(light) > _SAME_LIGHT)
    contrast = np.sqrt(np.square(tones - 1).sum(axis=0))
    faint, faint_cores = _faint_things(differs, strength > 1, contrast, edges)
    is_sure = (strength > 1) | faint_cores

    # Second pass: find faint objects beside strong ones, whose own edges must not count.
    strong = dilated(is_sure, _BLUR)
    rest = differs & ~strong & ~faint & (strength > _WEAK)
    beside, beside_cores = _faint_things(rest, is_sure, contrast, edges * ~dilated(strong, _BLUR))
    faint, is_sure = faint | beside, is_sure | beside_cores

    # Leave blurred edges for the watershed to decide, but keep thin things and crisp corners.
    core = eroded(is_sure)
    is_sure &= core | ~dilated(core, _BLUR) | (contrast > _PEAK * dilated(contrast))
    is_plain = (~differs | (strength < _WEAK) & ~faint) & ~is_sure
    things = up_to_strongest_edge(is_sure, is_plain, edges)
    return _without_flash_shadows(things, offsets, tint, light)


def _without_flash_shadows(things: Array, offsets: Array, tint: Array, light: Array) -> Array:
    """Without the thin, hard, grey band that a flash leaves beside a large coloured thing."""
    from scipy.ndimage import binary_dilation, label

    red, green, blue = offsets
    is_gray = (
        (light < -_FLASH_DARK) & (tint < _FLASH_TINT) & (2 * green - red - blue < _FLASH_GREEN)
    )
    if not (is_gray & things).any():
        return things
    pieces, count = label(things)
    sizes, grays = (np.bincount(pieces[where], minlength=count + 1) for where in (things, is_gray))
    casts_shadow = (sizes > _LARGE_THING * things.size) & (grays < _MOST_GRAY * sizes)
    if not casts_shadow.any():
        return things
    reach = int(_FLASH_WIDTH * max(things.shape)) + 1
    return ~binary_dilation(~things, iterations=reach, mask=is_gray & casts_shadow[pieces])


def _with_pale_spots(things: Array, offsets: Array) -> Array:
    """With enclosed patches filled, except holes through which the background shows."""
    from scipy.ndimage import label

    gaps, count = label(~things)
    is_open = np.zeros(count + 1, bool)
    is_open[rim_of(gaps)] = is_open[0] = True
    enclosed = ~is_open[gaps]
    inner = enclosed & ~dilated(things)  # clear of the blend at its edge
    sizes = np.bincount(gaps[inner], minlength=count + 1)
    sums = np.array([np.bincount(gaps[inner], row, count + 1) for row in offsets[:, inner]])
    tint, light = _tint_and_light(sums / np.maximum(sizes, 1))
    is_hole = (sizes > 0) & (light < _HOLE_LIGHT) & (light > -_HOLE_DARK)
    is_hole &= tint < _SAME_TINT - _HOLE_WARMTH * np.minimum(light, 0)
    return things | enclosed & ~is_hole[gaps]


def _is_one_color(surface: Array, background: Array) -> bool:
    """Whether the surface keeps one tint wherever the background shows."""
    sample = np.flatnonzero(background)[::_STRIDE]
    if not len(sample):
        return False
    colors = surface.reshape(3, -1)[:, sample]
    drift = _tint_and_light(colors - np.median(colors, axis=1, keepdims=True))[0]
    return bool(np.quantile(drift, _DRIFT_QUANTILE) < _MOST_DRIFT)


def _shows_throughout(background: Array) -> bool:
    """True of a tray between its seeds, but not of the frame round a photo."""
    return all(
        block.mean() > _LEAST_IN_BLOCK
        for band in np.array_split(background, _BLOCKS)
        for block in np.array_split(band, _BLOCKS, axis=1)
    )


def plain_background(picture: Picture) -> Array | None:
    """H x W, true on the background; None if the picture has no plain one."""
    pixels = shown_pixels(picture)
    small = shrunk(pixels, _SIDE)
    shape = small.shape[:2]
    if min(shape) < _SHORTEST_SIDE:
        return None
    visible = np.ones(shape, bool) if picture.visible is None else resample(picture.visible, *shape)
    lift = max(_LEAST_LIFT, _LIFT_TO - np.median(rim_of(small)))
    logs = np.log(np.arange(256) + lift).astype(np.float32).take(small.transpose(2, 0, 1))
    surface = _surface(logs, visible, is_crowded=False)
    is_crowded = surface is None
    if surface is None and (surface := _surface(logs, visible, is_crowded=True)) is None:
        return None
    offsets = (logs - surface) * visible
    things = _with_pale_spots(_things(offsets), offsets)
    if not _is_one_color(surface, visible & ~things):
        return None
    if is_crowded and not _shows_throughout(~things):
        return None
    return ~enlarged_on_background(things, small, np.exp(surface) - np.float32(lift), pixels)


def without_plain_background(picture: Picture, crop: Crop) -> Picture:
    """The picture with its own plain background made transparent, or a note that it has none."""
    is_background = plain_background(cropped(picture, crop))
    if is_background is None:
        return replace(picture, notes=(*picture.notes, NO_PLAIN_BACKGROUND))
    shape = picture.pixels.shape[:2]
    visible = np.ones(shape, bool) if picture.visible is None else picture.visible.copy()
    visible[window(picture, crop)] &= ~is_background
    return replace(picture, visible=visible, is_opaque_file=picture.visible is None)
