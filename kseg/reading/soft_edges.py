"""Making a mask flat again after a soft brush, resizing or JPEG has blended its edges."""

from itertools import combinations

import numpy as np

from kseg.picture.table import LEFT_OUT, ColorTable, color_codes, count_colors
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

MAX_FLATS = 64
LEAST_CONTRAST = 64  # levels: closer values are numbers, of which there can be no blends
_FEWEST_BLENDS = 3  # One or two thin values are classes, such as cracks or an outline.
_NOISE = 24  # levels: how far JPEG strays from a flat colour
_RINGING = 90  # levels: how far it strays beside a vivid edge
_BLUR_WIDTH = 33  # pixels: one of JPEG's colour blocks to either side
_LEAST_FLAT = 16  # pixels


def hardened(pixels: Array, is_painted: Array) -> tuple[Array, Array] | None:
    """H x W labels and their n x 3 colours, or None if the H x W x 3 pixels are flat already."""
    table = count_colors(pixels, is_painted)
    if len(table) < 2 + _FEWEST_BLENDS:
        return None
    codes = color_codes(pixels, np.int32).reshape(is_painted.shape)
    is_core = _is_like_neighbours(codes) & is_painted
    cores = count_colors(pixels, is_core)
    core_counts = np.zeros(len(table))
    core_counts[table.codes.searchsorted(cores.codes)] = cores.counts
    # Blends lie in lines along edges, where a class or a numbered object has an inside.
    is_thin = core_counts < 0.05 * table.counts
    colors = table.rgb.T.astype(np.float32)
    if (
        is_thin.sum() < max(_FEWEST_BLENDS, len(table) / 2)
        or np.ptp(colors, axis=0).max() < LEAST_CONTRAST
    ):
        return None
    if core_counts.sum() < 0.1 * table.counts.sum():
        if len(table) <= MAX_FLATS:
            return None  # speckle
        raise _not_a_mask()
    flats = _flat_colors(table, core_counts)
    nearest, _ = _unmixed(colors, flats)
    labels = table.paint(pixels, nearest)
    is_off = np.linalg.norm(colors - flats[nearest], axis=1) > _NOISE / 2
    if _is_shaded(labels, table.paint(pixels, is_off) > 0):
        raise _not_a_mask()
    labels[~is_painted] = LEFT_OUT
    return _without_halos(labels, flats, codes, is_core), flats.astype(int)


def _not_a_mask() -> PictureError:
    return PictureError(
        "It is a photo, or too blurred to tell its classes apart. A mask has one flat colour or "
        "number for each class; save it as PNG or TIFF."
    )


def _is_shaded(labels: Array, is_off: Array) -> bool:
    """Whether colours stray from their flats far from any edge, as in a photo on white paper."""
    from scipy.ndimage import maximum_filter, minimum_filter

    is_inside = maximum_filter(labels, _BLUR_WIDTH) == minimum_filter(labels, _BLUR_WIDTH)
    return bool((is_off & is_inside).mean() > 0.005 or is_off.mean() > 0.3)


def _is_like_neighbours(codes: Array) -> Array:
    padded = np.pad(codes, 1, "edge")
    sides = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.logical_and.reduce([codes == side for side in sides])


def _flat_colors(table: ColorTable, core_counts: Array) -> Array:
    """n x 3: the colours that fill an area, then any that no blend of those explains."""
    colors, unclaimed = table.rgb.T.astype(np.float32), core_counts.copy()
    flats: list[Array] = []
    while unclaimed.max() >= _LEAST_FLAT or not flats:
        color, count = colors[unclaimed.argmax()], unclaimed.max()
        is_near = np.linalg.norm(colors - color, axis=1) < _NOISE
        unclaimed[is_near] = 0
        # JPEG flattens small blocks of a blend, but those never outnumber the blend around them.
        is_blend = bool(flats) and _unmixed(color[None], np.array(flats))[1][0] < _RINGING
        if not is_blend or count > 0.2 * table.counts[is_near].sum():
            flats.append(color)
        if len(flats) > MAX_FLATS:
            raise _not_a_mask()
    while len(flats) <= MAX_FLATS:  # A class of thin lines or specks has no inside at all.
        misfits = _unmixed(colors, np.array(flats))[1]
        strays = np.flatnonzero(misfits > _RINGING)
        if table.counts[strays].sum() < max(_LEAST_FLAT, 0.01 * (table.counts - core_counts).sum()):
            return np.array(flats)
        flats.append(colors[misfits.argmax()])
    raise _not_a_mask()


def _unmixed(colors: Array, flats: Array) -> tuple[Array, Array]:
    """Takes each colour as a blend of two flats. Gives the flat with most of it, and the misfit."""
    gaps = np.array([np.linalg.norm(colors - flat, axis=1) for flat in flats])
    nearest, misfits = gaps.argmin(axis=0), gaps.min(axis=0)
    # Closest pairs first, so that a grey is taken for a blend of the greys on either side of it.
    pairs = sorted(combinations(range(len(flats)), 2), key=lambda p: np.ptp(flats[[*p]], 0).sum())
    for first, second in pairs:
        step = flats[second] - flats[first]
        along = np.clip((colors - flats[first]) @ step / (step @ step), 0, 1)
        misfit = np.linalg.norm(colors - flats[first] - along[:, None] * step, axis=1)
        is_better = misfit < misfits - 2
        nearest = np.where(is_better, np.where(along > 0.5, second, first), nearest)
        misfits = np.where(is_better, misfit, misfits)
    return nearest, misfits


def _without_halos(labels: Array, flats: Array, codes: Array, is_core: Array) -> Array:
    """Give thin lines of a blend colour to the nearest other class.

    An edge from black to white passes through grey, which must not count as the grey class.
    """
    from scipy import ndimage

    if len(flats) <= 2:
        return labels
    is_halo = np.zeros(labels.shape, bool)
    for index in range(len(flats)):
        if _unmixed(flats[index, None], np.delete(flats, index, axis=0))[1][0] < _NOISE:
            is_class = labels == index
            is_halo |= is_class & ~ndimage.binary_opening(is_class, iterations=1)
            is_halo &= ~(is_class & ndimage.binary_dilation(is_class & is_core, iterations=3))
    if not is_halo.any():
        return labels
    nearest = ndimage.distance_transform_edt(is_halo, return_distances=False, return_indices=True)
    return labels[tuple(nearest)]
