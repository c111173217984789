"""A picture as the network sees it at one zoom: encoded in tiles, which are then joined."""

import math
import threading
from collections.abc import Callable
from functools import cached_property
from itertools import count, product

import numpy as np
from PIL import Image

from kseg.color.spaces import to_lab
from kseg.counting.by_example.example import FEATURES
from kseg.features.sam.encoder import CELL, FINE_CELL, STRIDE, Embedding
from kseg.features.sam.network import network
from kseg.support.arrays import Array, map_spans, without_blas_threads
from kseg.support.errors import PictureError

Report = Callable[[float], object]
Region = tuple[int, int, int, int]  # left, top, right and bottom, in the picture's pixels

GRID_CELLS = CELL, CELL // 2, FINE_CELL  # pixels in a cell of each grid of an `Embedding`
_TILE, _RIM = 896, 16  # pixels. A tile's rim gives context, and its neighbour describes it.
_MOST_GAIN, _WHITE = 4, 0.999  # A dark picture is brightened until this quantile is white.
_GAIN_SAMPLES = 300  # along each side

# A thing's width in the view, in pixels. The network parts touching things best at the first.
_IDEAL_ACROSS, _LEAST_ACROSS, _MOST_ACROSS = 72, 12, 300
_LOST_ACROSS = 9  # A narrower thing is worth encoding the picture again for.
# The view's own pixels. A few large things are cheap, so they get sharper outlines.
_FEW_PIXELS, _USUAL_PIXELS, _MOST_PIXELS = 400_000, 2_000_000, 12_500_000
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


def _tiles(length: int) -> list[tuple[slice, slice]]:
    """Along one side, what each tile sees, and the part of that which it describes."""
    parts = max(1, math.ceil((length - 2 * _RIM) / (_TILE - 2 * _RIM)))
    strides = (length - 2 * _RIM) // STRIDE
    starts = [STRIDE * round(part * strides / parts) for part in range(parts + 1)]
    return [
        (
            slice(start, stop + 2 * _RIM),
            slice(start and start + _RIM, length if stop == starts[-1] else stop + _RIM),
        )
        for start, stop in zip(starts, starts[1:], strict=False)
    ]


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
            np.empty((height // cell, width // cell, channels), np.float16)
            for cell, channels in zip(GRID_CELLS, (FEATURES, 64, 32), strict=True)
        )
    )
    tiles, done = list(product(_tiles(height), _tiles(width))), count(1)
    caller = threading.get_ident()

    def work(span: slice) -> None:
        (seen_rows, rows), (seen_columns, columns) = tiles[span.start]
        tile = encode(pixels[seen_rows, seen_columns])
        for cell, grid, part in zip(GRID_CELLS, whole, tile, strict=True):
            kept = grid[_cells(rows, cell), _cells(columns, cell)]
            kept[:] = part[
                _cells(rows, cell, seen_rows.start), _cells(columns, cell, seen_columns.start)
            ]
        finished = next(done)
        if report and threading.get_ident() == caller:  # Only its thread may draw.
            report(finished / len(tiles))

    # In pairs, each tile has a core to itself. An odd one out then has them all.
    paired = len(tiles) // 2 * 2
    map_spans(work, paired, 1, are_long=True)
    if paired < len(tiles):
        work(slice(paired, None))
    return whole


def _cells(span: slice, cell: int, origin: int = 0) -> slice:
    return slice((span.start - origin) // cell, (span.stop - origin) // cell)
