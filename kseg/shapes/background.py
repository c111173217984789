"""Finding a picture's own plain background, with its shading and shadows, or that it has none."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kseg.picture.picture import Picture, resample, rim_of
from kseg.picture.selection import Crop, cropped, window
from kseg.shapes.clutter import is_cluttered, is_dust, is_vague, without_edge_strips
from kseg.shapes.foreground import things_in
from kseg.shapes.morphology import dilated
from kseg.shapes.snapping import enlarged_on_background
from kseg.shapes.surface import fitted_surface
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.notes import Note, NoteKind

NO_PLAIN_BACKGROUND = Note(
    "Found no plain background, so none was left out.", NoteKind.NO_PLAIN_BACKGROUND
)
CLUTTER = Note("What lies on the background may include a dish or apparatus.", NoteKind.CLUTTER)
_SIDE = 1024  # pixels; the working copy's longest side
# Levels added before the logarithm, so that a dark or vivid background is no noisier than a pale
# one: enough to lift it to mid grey, and always some for the noise in black things.
_LIFT_TO, _LEAST_LIFT = 130, 20
_QUIET, _STATIC = 3, 50  # levels; noise between these is blurred down to the first
_ROUGHEST = 0.25  # the widest tolerance of a plain background; gravel and grass need more
# The most of the rim that things may cover, on a background half that rough and on a smoother one.
# With more, it is a scene that goes on beyond the frame, as tissue or a landscape does.
_CROWDED, _MOST_CROWDED = 0.1, 0.45


class Background(NamedTuple):
    """What `plain_background` finds."""

    mask: Array  # H x W, and all true for an empty tray
    is_cluttered: bool  # What lies on it looks like a dish or apparatus, so it is not for counting.


def _blur_needed(small: Array) -> float:
    """The Gaussian's sigma that would quieten the rim's noise. Pure static is left as it is."""
    rim = rim_of(small).astype(np.float32)
    # Two pixels apart, since JPEG makes neighbours alike. A quantile passes over edges, and the
    # upper quartile also sees noise that is half clipped at black. It is 1.63 standard deviations.
    noise = float(np.quantile(np.abs(rim - np.roll(rim, 2, axis=0)).mean(axis=1), 0.75)) / 1.63
    # A picture that is nearly black has dimmer things, so it must be quieter.
    quiet = float(np.clip(rim.mean() / 10, _QUIET / 4, _QUIET))
    return noise / quiet / (2 * np.pi**0.5) if noise < _STATIC else 0


def _blurred(pixels: Array, sigma: float) -> Array:
    from scipy.ndimage import gaussian_filter

    if sigma < 0.5:  # So narrow a blur does nothing.
        return pixels
    return gaussian_filter(pixels, (sigma, sigma, 0), output=np.float32).round().astype(np.uint8)


def plain_background(picture: Picture) -> Background | None:
    """None if the picture has no plain one."""
    pixels = shown_pixels(picture)
    sharp = shrunk(pixels, _SIDE)
    small = _blurred(sharp, sigma := _blur_needed(sharp))
    shape = small.shape[:2]
    visible = np.ones(shape, bool) if picture.visible is None else resample(picture.visible, *shape)
    darkest, middle, lightest = np.sort(np.median(rim_of(small), axis=0))
    lift = max(_LEAST_LIFT, _LIFT_TO - middle, lightest / 2 - darkest)
    logs = np.log(np.arange(256) + lift).astype(np.float32).take(small.transpose(2, 0, 1))
    surface, tolerance = fitted_surface(logs, visible)
    if tolerance > _ROUGHEST:
        return None
    offsets = (logs - surface) * visible
    things = without_edge_strips(things_in(offsets, tolerance))
    if is_dust(things, sigma, len(sharp) / len(pixels)):
        return Background(np.ones(pixels.shape[:2], bool), is_cluttered=False)
    if rim_of(things).mean() > (_CROWDED if tolerance > _ROUGHEST / 2 else _MOST_CROWDED):
        return None
    if is_vague(things, offsets, tolerance):
        return None
    has_clutter = is_cluttered(things, offsets)
    # Edges are settled with less blur, which would shrink small things.
    small, plain = _blurred(sharp, sigma / 2), np.exp(surface) - np.float32(lift)
    things = dilated(things, int(sigma / 2))
    things = enlarged_on_background(things, small, plain, small if sharp is pixels else pixels)
    return Background(~things, has_clutter)


def without_plain_background(picture: Picture, crop: Crop) -> Picture:
    """The picture with its own plain background made transparent, or a note that it has none."""
    if not (background := plain_background(cropped(picture, crop))):
        return replace(picture, notes=(*picture.notes, NO_PLAIN_BACKGROUND))
    shape = picture.pixels.shape[:2]
    visible = np.ones(shape, bool) if picture.visible is None else picture.visible.copy()
    visible[window(picture, crop)] &= ~background.mask
    notes = (*picture.notes, CLUTTER) if background.is_cluttered else picture.notes
    return replace(picture, visible=visible, notes=notes, is_opaque_file=picture.visible is None)
