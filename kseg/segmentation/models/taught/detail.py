"""Detail at the pixel's own scale, for which the network's patches are too coarse."""

import numpy as np
from PIL import Image

from kseg.support.arrays import Array, map_spans

_SIGMAS = 1, 2, 4  # pixels
DETAIL_FEATURES = 4 * len(_SIGMAS)
DETAIL_UNIT = 1 / 32  # They are kept as int8, in steps of this.
_AROUND, _COARSER = (
    16,
    8,
)  # pixels: the sigma of the surroundings, and the step at which it is found
_LEAST_CONTRAST = 1.5  # in lightness, so that the noise of a flat sky is not amplified
_ROWS, _MARGIN = 128, 3 * _SIGMAS[-1] + 2  # A band of rows stays in cache.


def _surroundings(plane: Array) -> Array:
    from scipy.ndimage import gaussian_filter

    image = Image.fromarray(plane)
    size = max(1, image.width // _COARSER), max(1, image.height // _COARSER)
    blurred = gaussian_filter(image.resize(size, Image.Resampling.BOX), _AROUND / _COARSER)
    return np.asarray(Image.fromarray(blurred).resize(image.size, Image.Resampling.BILINEAR))


def _differences(padded: Array) -> tuple[Array, Array]:
    """Central ones, down and across, of a plane with a margin of one that they lose."""
    return (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2, (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2


def _at_scale(plane: Array, sigma: float) -> list[Array]:
    """The blur, its slope, and its greatest and least curvature, less a margin of two."""
    from scipy.ndimage import gaussian_filter

    blur = gaussian_filter(plane, sigma, truncate=3)
    down, across = _differences(blur)
    (yy, xy), (_, xx) = _differences(down), _differences(across)
    mean, gap = (xx + yy) / 2, np.sqrt(np.square((xx - yy) / 2) + np.square(xy))
    slope = np.sqrt(np.square(down) + np.square(across))[1:-1, 1:-1]
    return [blur[2:-2, 2:-2], sigma * slope, sigma**2 * (mean + gap), sigma**2 * (mean - gap)]


def detail_planes(lightness: Array) -> Array:
    """DETAIL_FEATURES x H x W, from lightness in units of the contrast around each pixel."""
    offsets = lightness - _surroundings(lightness)
    contrast = np.sqrt(_surroundings(np.square(offsets))) + _LEAST_CONTRAST
    padded = np.pad(offsets / (DETAIL_UNIT * contrast), ((_MARGIN, _MARGIN), (2, 2)), "symmetric")
    planes = np.empty((DETAIL_FEATURES, *lightness.shape), np.int8)

    def fill(rows: slice) -> None:
        band = padded[rows.start : rows.stop + 2 * _MARGIN]
        filtered = (plane for sigma in _SIGMAS for plane in _at_scale(band, sigma))
        for kept, plane in zip(planes, filtered, strict=True):
            kept[rows] = np.rint(plane[_MARGIN - 2 : 2 - _MARGIN]).clip(-127, 127)

    map_spans(fill, len(lightness), _ROWS, are_long=True)
    return planes
