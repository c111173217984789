"""Finding a picture's own plain background, with its shading and shadows.

Colours are logarithms here, so light adds the same to every channel, and a tint is what is left.
"""

from dataclasses import replace

import numpy as np

from kseg.picture.picture import Picture, resample, rim_of
from kseg.picture.selection import Crop, cropped, window
from kseg.shapes.morphology import dilated
from kseg.shapes.snapping import enlarged_on_background, squared_gradient, up_to_strongest_edge
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.notes import Note, NoteKind

NO_PLAIN_BACKGROUND = Note(
    "Found no plain background, so none was left out.", NoteKind.NO_PLAIN_BACKGROUND
)
_SIDE = 1024
_DEGREE = 4
_MOSTLY = 0.7  # the least share of the rim, and of the background, that must look alike
_ROUGHEST = 0.03
_SURE_TINT, _SURE_DARK, _SURE_LIGHT = 0.15, 1.2, 0.3
_SHADOW_WARMTH = 0.35
_SAME_TINT, _SAME_LIGHT = 0.04, 0.1


def _powers(length: int) -> Array:
    return np.polynomial.legendre.legvander(np.linspace(-1, 1, length), _DEGREE).astype(np.float32)


def _tint_and_light(offsets: Array) -> tuple[Array, Array]:
    """Of 3 x ... differences in log colour."""
    light = offsets.mean(axis=0)
    return np.sqrt(np.square(offsets - light).sum(axis=0)), light


def _surface(logs: Array, visible: Array, is_crowded: bool) -> Array | None:
    """3 x H x W: the background's smooth log colour, also under the things.

    In a crowded picture only the very edge is taken to be clear.
    """
    from scipy.ndimage import binary_erosion, binary_propagation

    step = max(1, max(visible.shape) // 100)
    lines = [np.arange(step // 2, length, step) for length in visible.shape]
    if is_crowded:
        lines = [
            np.linspace(0, n - 1, len(one)).astype(int)
            for n, one in zip(visible.shape, lines, strict=True)
        ]
    sparse = np.ix_(*lines)
    down, across = _powers(len(visible)), _powers(visible.shape[1])
    shown = visible[sparse]
    rim = (shown & ~binary_erosion(shown, iterations=1 if is_crowded else 3)).ravel()
    if rim.sum() < 12:
        return None
    values = logs[:, sparse[0], sparse[1]].reshape(3, -1)
    terms = np.einsum("ya,xb->yxab", down[lines[0]], across[lines[1]]).reshape(len(rim), -1)
    orders = np.add.outer(*[np.arange(_DEGREE + 1)] * 2).ravel()
    fitted = np.median(values[:, rim], axis=1, keepdims=True)
    # The fit grows from the rim inwards, and bends more as it has more to hold on to.
    for degree, slack, pool in [
        (2, 4, rim),
        (2, 2, rim),
        *[(n, 1, shown.ravel()) for n in (2, 4, 4)],
    ]:
        tint, light = _tint_and_light(values - fitted)
        near = pool & (tint < 1.5 * slack * _SAME_TINT) & (np.abs(light) < slack * _SAME_LIGHT)
        joined = (near & rim).reshape(shown.shape)  # A pale spot inside a thing must not pull it.
        near = binary_propagation(joined, mask=near.reshape(shown.shape)).ravel()
        if near.sum() < 6:
            return None
        x = (terms[near] * (orders <= degree)).astype(float)
        stiffness = np.diag(1e-4 * len(x) * orders**2 + 1e-9)
        weights = np.linalg.solve(x.T @ x + stiffness, x.T @ values[:, near].T)
        fitted = (terms @ weights).T
    tint, light = _tint_and_light(values - fitted)
    is_like = (tint < 1.5 * _SAME_TINT) & (np.abs(light) < 1.5 * _SAME_LIGHT)
    grain = np.abs(np.diff(light.reshape(shown.shape), axis=1, append=0)).ravel()[rim & is_like]
    if len(grain) < _MOSTLY * rim.sum() or np.median(grain) > _ROUGHEST:
        return None
    weights = weights.T.reshape(3, _DEGREE + 1, -1).astype(np.float32)
    return down @ weights @ across.T


def _strength(offsets: Array, tint: Array, light: Array) -> Array:
    """How unlike a shadow each pixel is. Past 1, it is surely part of a thing."""
    # A shadow is lit by other light, warmer or cooler, and more so the deeper it is.
    warmth = np.abs(offsets[0] - offsets[2]) * 0.5**0.5
    unexplained = np.maximum(warmth + _SHADOW_WARMTH * np.minimum(light, 0), 0)
    own_tint = np.sqrt(np.maximum(tint**2 - warmth**2, 0) + unexplained**2)
    return np.maximum.reduce([own_tint / _SURE_TINT, light / -_SURE_DARK, light / _SURE_LIGHT])


def _faint_things(
    differs: Array, is_sure: Array, contrast: Array, slope: Array
) -> tuple[Array, Array]:
    """Pale and grey things, and their sure middles. Unlike shadows, they are sharp all round."""
    from scipy.ndimage import label

    parts, count = label(differs)

    def mean(where: Array, values: Array) -> Array:
        own = parts[where]
        totals = np.bincount(own, values, count + 1)
        return totals / np.maximum(np.bincount(own, minlength=count + 1), 1)

    usual, outline = mean(differs, contrast[differs]), differs & dilated(~differs)
    is_sharp = dilated(slope)[outline] > 0.2 * usual[parts[outline]]
    is_faint = (
        (mean(outline, is_sharp) > 0.8)
        & (np.bincount(parts[differs], minlength=count + 1) >= 12)
        & (usual > 0.12)
        # A pale body may have strong marks, but a strong body's pale fringe is its shadow.
        & (mean(differs, is_sure[differs]) < 0.3)
    )
    faint = is_faint[parts]
    return faint, faint & (contrast > 0.8 * usual.astype(np.float32)[parts])


def _things(offsets: Array) -> Array:
    """Where the picture differs from its background by more than shadow."""
    tint, light = _tint_and_light(offsets)
    strength = _strength(offsets, tint, light)
    # Nearer to levels than logarithms, which would pull every edge to its dark side.
    tones = np.exp(0.7 * offsets)
    tones += tones - tones.mean(axis=0)  # A change of tint says more than one of light.
    slope = np.sqrt(squared_gradient(tones))
    differs = (tint > _SAME_TINT) | (np.abs(light) > _SAME_LIGHT)
    contrast = np.sqrt(np.square(tones - 1).sum(axis=0))
    faint, faint_middles = _faint_things(differs, strength > 1, contrast, slope)
    is_sure = (strength > 1) | faint_middles
    # One that only touches a strong thing is no shadow of it, which would hug its outline.
    beside = dilated(is_sure, 2)
    rest = differs & ~beside & ~faint & (strength > 0.33)
    touching, middles = _faint_things(rest, is_sure, contrast, slope * ~dilated(beside, 2))
    faint, is_sure = faint | touching, is_sure | middles

    # Between the sure pixels of each kind, the border goes where the edge is steepest.
    core = is_sure & ~dilated(~is_sure)
    # A blurred edge is not sure, but a thin thing or a crisp corner is.
    is_sure &= core | ~dilated(core, 2) | (contrast > 0.98 * dilated(contrast))
    is_plain = (~differs | (strength < 0.33) & ~faint) & ~is_sure
    things = up_to_strongest_edge(is_sure, is_plain, slope)
    is_gray = (tint < 0.09) & (light < -0.4) & (offsets[0] - offsets[2] < 0.03)
    return _without_flash_shadows(
        things, is_gray & (2 * offsets[1] - offsets[0] - offsets[2] < 0.11)
    )


def _without_flash_shadows(things: Array, is_gray: Array) -> Array:
    """A flash leaves a thin, hard, grey band beside a thing. A large coloured one shows it."""
    from scipy.ndimage import binary_dilation, label

    if not (is_gray & things).any():
        return things
    parts, count = label(things)
    sizes, grays = (np.bincount(parts[where], minlength=count + 1) for where in (things, is_gray))
    is_colored = (sizes > 0.05 * things.size) & (grays < 0.2 * sizes)
    if not is_colored.any():
        return things
    reach = max(things.shape) // 100 + 1
    return ~binary_dilation(~things, iterations=reach, mask=is_gray & is_colored[parts])


def _with_pale_spots(things: Array, offsets: Array) -> Array:
    """An enclosed patch is part of its thing, unless the background itself shows through it."""
    from scipy.ndimage import label

    gaps, count = label(~things)
    is_open = np.zeros(count + 1, bool)
    is_open[rim_of(gaps)] = is_open[0] = True
    enclosed = ~is_open[gaps]
    inner = enclosed & ~dilated(things)  # clear of the blend at its edge
    sizes = np.bincount(gaps[inner], minlength=count + 1)
    sums = np.array([np.bincount(gaps[inner], row, count + 1) for row in offsets[:, inner]])
    tint, light = _tint_and_light(sums / np.maximum(sizes, 1))
    is_shaded = (light < _SAME_LIGHT / 2) & (light > -4 * _SAME_LIGHT)
    shows = (sizes > 0) & is_shaded & (tint < 0.75 * _SAME_TINT - 0.15 * np.minimum(light, 0))
    return things | enclosed & ~shows[gaps]


def _is_even(offsets: Array, surface: Array, background: Array) -> bool:
    """Whether it is one colour, mostly unshadowed. A sky, a lawn and a wall together are not."""
    sample = np.flatnonzero(background)[::11]
    if not len(sample):
        return False
    tint, light = _tint_and_light(offsets.reshape(3, -1)[:, sample])
    colors = surface.reshape(3, -1)[:, sample]
    drift = _tint_and_light(colors - np.median(colors, axis=1, keepdims=True))[0]
    is_same = (tint < 1.5 * _SAME_TINT) & (np.abs(light) < _SAME_LIGHT)
    return bool(is_same.mean() > _MOSTLY and np.quantile(drift, 0.98) < 3 * _SAME_TINT)


def _shows_throughout(background: Array) -> bool:
    """As a tray does between its seeds, and the frame round a photo does not."""
    bands = np.array_split(background, 4)
    return all(one.mean() > 0.15 for band in bands for one in np.array_split(band, 4, axis=1))


def plain_background(picture: Picture) -> Array | None:
    """H x W, true on the background; None if the picture has no plain one."""
    pixels = shown_pixels(picture)
    small = shrunk(pixels, _SIDE)
    shape = small.shape[:2]
    visible = np.ones(shape, bool) if picture.visible is None else resample(picture.visible, *shape)
    # A floor under the levels keeps the noise of a dark background as small as a light one's.
    floor = max(20, 130 - np.median(rim_of(small)))
    logs = np.log(np.arange(256) + floor).astype(np.float32).take(small.transpose(2, 0, 1))
    if min(shape) < 4:
        return None
    surface = _surface(logs, visible, False)
    is_crowded = surface is None
    if surface is None and (surface := _surface(logs, visible, True)) is None:
        return None
    offsets = (logs - surface) * visible
    things = _with_pale_spots(_things(offsets), offsets)
    if not _is_even(offsets, surface, visible & ~things):
        return None
    if is_crowded and not _shows_throughout(~things):
        return None
    return ~enlarged_on_background(things, small, np.exp(surface) - np.float32(floor), pixels)


def without_plain_background(picture: Picture, crop: Crop) -> Picture:
    """The picture with its own plain background made transparent, or a note that it has none."""
    is_background = plain_background(cropped(picture, crop))
    if is_background is None:
        return replace(picture, notes=(*picture.notes, NO_PLAIN_BACKGROUND))
    shape = picture.pixels.shape[:2]
    visible = np.ones(shape, bool) if picture.visible is None else picture.visible.copy()
    visible[window(picture, crop)] &= ~is_background
    return replace(picture, visible=visible, is_opaque_file=picture.visible is None)
