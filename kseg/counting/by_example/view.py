"""A picture as the network sees it at one zoom: encoded in tiles, which are then joined."""

import math
from collections.abc import Callable
from itertools import pairwise, product

import numpy as np
from PIL import Image

from kseg.color.spaces import to_lab
from kseg.counting.by_example.example import FEATURES
from kseg.features.sam.encoder import CELL, FINE_CELL, STRIDE, Embedding
from kseg.features.sam.network import network
from kseg.support.arrays import Array, available_cores, map_spans, spans, without_blas_threads
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property

Report = Callable[[float], object]
Region = tuple[int, int, int, int]  # left, top, right and bottom, in the picture's pixels

GRID_CELLS = CELL, CELL // 2, FINE_CELL  # pixels in a cell of each grid of an `Embedding`
_TILE, _OVERLAP = 928, 64  # pixels. Where tiles overlap they are blended, so no seam cuts a thing.
_MOST_GAIN, _WHITE = 4, 0.999  # A dark picture is brightened until this quantile is white.
_GAIN_SAMPLES = 300  # along each side

# A thing's width in the view, in pixels. The network parts touching things best at the first.
_IDEAL_ACROSS, _LEAST_ACROSS, _MOST_ACROSS = 72, 12, 300
_LOST_ACROSS = 9  # A narrower thing is worth encoding the picture again for.
# The view's own pixels. A few large things are cheap, so they get sharper outlines.
_FEW_PIXELS, _USUAL_PIXELS, _MOST_PIXELS = 400_000, 1_600_000, 12_500_000
_MOST_ZOOM = 8  # Beyond this, a view shows only the picture's own pixels.


def zoom_for(across: float, pixels: int, smallest: float = math.inf) -> float:
    """For things so many pixels wide, and the `smallest` of them. Raises PictureError."""
    least, few, usual, most = (
        _LEAST_ACROSS / across,
        *(math.sqrt(budget / pixels) for budget in (_FEW_PIXELS, _USUAL_PIXELS, _MOST_PIXELS)),
    )
    if least > most:
        raise PictureError(
            f"The example is too small for this picture: it is {across:.0f} pixels wide, and must "
            f"be {math.ceil(_LEAST_ACROSS / most)}. Crop the picture, or take it from closer."
        )
    ideal = min(_IDEAL_ACROSS / across, usual, _MOST_ZOOM)
    zoom = max(least, ideal, min(few, _MOST_ACROSS / across))
    return zoom if zoom * smallest > _LOST_ACROSS else min(_LEAST_ACROSS / smallest, most)


def unit_vectors(vectors: Array) -> Array:
    """Along the last axis."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def gain_for(pixels: Array) -> float:
    """The factor that makes exposures alike, and lets the network see into a dim picture."""
    step = max(1, max(pixels.shape[:2]) // _GAIN_SAMPLES)
    white = np.quantile(pixels[::step, ::step].max(axis=2), _WHITE)
    return float(min(_MOST_GAIN, 255 / max(white, 1)))


def _tiles(length: int) -> list[slice]:
    """Along one side."""
    parts = max(1, math.ceil((length - _OVERLAP) / (_TILE - _OVERLAP)))
    strides = (length - _OVERLAP) // STRIDE
    starts = [STRIDE * round(part * strides / parts) for part in range(parts + 1)]
    return [slice(start, stop + _OVERLAP) for start, stop in pairwise(starts)]


def _blend(tile: slice, length: int, cell: int) -> Array:
    """A tile's weight in each of its cells along one side. With its neighbours', it sums to 1."""
    places = np.arange(tile.start, tile.stop, cell, dtype=np.float32) + cell / 2
    rise = (places - tile.start) / _OVERLAP if tile.start else np.ones_like(places)
    fall = (tile.stop - places) / _OVERLAP if tile.stop < length else 1
    return np.minimum(np.minimum(rise, fall), 1)


def view_size(region: Region, zoom: float) -> tuple[int, int]:
    """Its width and height, in whole strides."""
    left, top, right, bottom = region
    width, height = (max(2, round(side * zoom / STRIDE)) for side in (right - left, bottom - top))
    return STRIDE * width, STRIDE * height


class View:
    """A `region` of H x W x 3 pixels, zoomed to `size`. `lab` has its colours on the fine grid."""

    def __init__(
        self, pixels: Array, region: Region, frame: Region, zoom: float, gain: float
    ) -> None:
        left, top, right, bottom = self.region = region
        self.size = width, height = view_size(region, zoom)
        self.zooms = np.array([width / (right - left), height / (bottom - top)])
        # Which of its left, top, right and bottom are those of the picture's `frame`.
        self.edges = np.equal(region, frame)
        image = Image.fromarray(pixels[top:bottom, left:right])
        image = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
        image = image.point([min(255, round(level * gain)) for level in range(256)] * 3)
        small = np.asarray(image.reduce(FINE_CELL))
        self.lab = to_lab(small.reshape(-1, 3).T).T.astype(np.float32).reshape(small.shape)
        self._image = image
        self._embedding: Embedding | None = None

    def embedding(self, report: Report | None = None) -> Embedding:
        """In float16. The first call is the slow step, and reports the fraction done."""
        if self._embedding is None:
            self._embedding = _encoded(np.asarray(self._image), report)
        return self._embedding

    @cached_property
    def _usual_features(self) -> tuple[Array, Array]:
        """The mean and the standard deviation of each of the coarse grid's channels."""
        cells = self.embedding().coarse.reshape(-1, FEATURES).astype(np.float32)
        return cells.mean(axis=0), cells.std(axis=0) + 1e-3

    def directions(self, features: Array) -> Array:
        """... x FEATURES as unit vectors: how each differs from what is usual in this view."""
        mean, spread = self._usual_features
        return unit_vectors((features.astype(np.float32) - mean) / spread)

    @property
    def nbytes(self) -> int:
        """Its size once it is encoded, for caches."""
        return 13 * math.prod(self.size)

    def placed(self, points: Array) -> Array:
        """... x 2 places in the picture's pixels, as places in the view's."""
        return (points - self.region[:2]) * self.zooms

    def unplaced(self, points: Array) -> Array:
        """The reverse of `placed`."""
        return points / self.zooms + self.region[:2]


@without_blas_threads()
def _encoded(pixels: Array, report: Report | None) -> Embedding:
    """The network's working memory is that of one tile for each core."""
    (height, width), encode = pixels.shape[:2], network().encode
    whole = Embedding(
        *(
            np.zeros((height // cell, width // cell, channels), np.float16)
            for cell, channels in zip(GRID_CELLS, (FEATURES, 64, 32), strict=True)
        )
    )
    tiles = list(product(_tiles(height), _tiles(width)))

    def each_encoded(some: list[tuple[slice, slice]]) -> list[Embedding]:
        return map_spans(lambda n: encode(pixels[some[n.start]]), len(some), 1, are_long=True)

    # Each tile has a core to itself. They are added in order, so that rounding is always the same.
    for turn in spans(len(tiles), available_cores()):
        for (rows, columns), tile in zip(tiles[turn], each_encoded(tiles[turn]), strict=True):
            for cell, grid, part in zip(GRID_CELLS, whole, tile, strict=True):
                weights = np.outer(_blend(rows, height, cell), _blend(columns, width, cell))
                under = grid[rows.start // cell :, columns.start // cell :]
                under[: len(part), : part.shape[1]] += weights[..., None] * part
        if report:
            report(turn.stop / len(tiles))
    return whole
