"""The superpixel table: the weighted points for clustering by place or by things."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.points import Points
from kseg.color.spaces import to_lab, to_working
from kseg.features.learned import on_superpixels, patch_features
from kseg.features.oversegmentation import WORKING_SIDE, centroids, slic_labels
from kseg.features.principal_axes import Axes, axes_of
from kseg.picture.picture import Picture, resample, subsample
from kseg.picture.selection import Crop, cropped, uncropped, window
from kseg.picture.table import LEFT_OUT, no_pictures, rows_per_span
from kseg.shapes.pieces import label_sums
from kseg.shapes.snapping import enlarged
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array, map_spans

_MOST_POOLED = 16_000
_PATCH_REACH = 1.5  # how far, in patches, a superpixel gathers learned features from


@dataclass(frozen=True, eq=False)
class SuperpixelTable:
    """A few thousand superpixels. Their sums are over every pixel, so scores are exact."""

    ids: Array  # H x W int16, -1 where left out; perhaps reduced, and empty once pooled
    counts: Array
    rgb: Array  # 3 x n mean colours
    scatter: Array  # each superpixel's summed squared distance from its mean colour
    places: Array  # 2 x n: x and y from the middle, in units of the long side
    learned: Array | None  # 384 x n float16, for things
    _clouds: dict[Any, Cloud] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def nbytes(self) -> int:
        """An upper estimate that includes the cloud, for caches."""
        return int(self.ids.nbytes + len(self) * (400 if self.learned is None else 1400))

    def reduced(self, side: int) -> "SuperpixelTable":
        """With `ids` no longer than `side`; the sums stay those of the whole picture."""
        return replace(self, ids=subsample(self.ids, side))

    @cached_property
    def axes(self) -> Axes | None:
        """The principal axes of its learned features, if it has any."""
        return None if self.learned is None else axes_of(self.learned.astype("f4"), self.counts)

    def place_cloud(self, space: str, lightness: float, weight: float) -> Cloud:
        """5-dimensional points: the colour in the working space, then x and y times `weight`."""
        values = np.vstack([to_working(self.rgb, space, lightness), 255 * weight * self.places])
        return self._cloud(values)

    def things_cloud(self, axes: Axes | None = None) -> Cloud:
        """The learned features along the given axes, or along the table's own."""
        return self._cloud(
            self._along_own_axes if axes is None or axes is self.axes else self._along(axes)
        )

    @cached_property
    def _along_own_axes(self) -> Array:
        return self._along(self.axes)

    def _along(self, axes: Axes | None) -> Array:
        assert axes is not None and self.learned is not None
        return axes.project(self.learned.astype(float))

    def _cloud(self, values: Array) -> Cloud:
        """A cloud of these values. The latest is cached, because building its cells takes time."""
        cloud = self._clouds.get("latest")
        if cloud is None or not np.array_equal(cloud.points.values, values):
            cloud = self._clouds["latest"] = Cloud(Points(values, self.counts, values))
        return cloud

    def paint(self, pixels: Array, values: Array) -> Array:
        """Each pixel's superpixel's entry in `values`, as int16 at the size of `pixels`."""
        shape = pixels.shape[:2]
        ids = self.ids if self.ids.shape == shape else resample(self.ids, *shape)
        lookup, painted = np.append(values, LEFT_OUT).astype(np.int16), np.empty(shape, np.int16)
        map_spans(
            lambda rows: lookup.take(ids[rows], out=painted[rows], mode="wrap"),
            len(ids),
            rows_per_span(ids),
        )
        return painted


def superpixel_table(
    picture: Picture, counted: Array | None, crop: Crop, learns: bool
) -> SuperpixelTable:
    """The superpixels of the picture's crop, with learned features if it `learns`.

    Only `counted` pixels go into the sums, but the network sees all that is inside the crop.
    """
    inside, pixels = window(picture, crop), shown_pixels(cropped(picture, crop))
    small = shrunk(pixels, WORKING_SIDE)
    rough = slic_labels(small)
    count = int(rough.max()) + 1
    ids = enlarged(rough.astype(np.int16), small, pixels)
    if counted is not None:
        ids[~counted[inside]] = LEFT_OUT
    sums = label_sums(pixels, ids, count)
    is_kept = sums[0] > 0
    if not is_kept.all():
        ids = np.append(np.cumsum(is_kept) - 1, LEFT_OUT).astype(np.int16)[ids]
    ids = uncropped(ids, picture, crop)

    counts, totals, squares = sums[0, is_kept], sums[1:4, is_kept], sums[4, is_kept]
    x, y = (along[is_kept] for along in centroids(rough))
    learned = None
    if learns and len(counts):
        (last,) = on_superpixels(
            patch_features(small)[-1:], small, x, y, to_lab(totals / counts).T, _PATCH_REACH
        )
        learned = last.T.astype(np.float16)
    return SuperpixelTable(
        ids,
        counts.astype(np.int64),
        totals / counts,
        np.maximum(squares - np.square(totals).sum(axis=0) / counts, 0),
        np.array([(x - 0.5) * rough.shape[1], (y - 0.5) * len(rough)]) / max(rough.shape),
        learned,
    )


def pool_superpixels(tables: Iterable[SuperpixelTable]) -> SuperpixelTable:
    """One table for many pictures. Past a limit it is a sample, reweighted to be unbiased.

    This is priority sampling (Duffield, Lund and Thorup, 2007).
    """
    names = "counts", "rgb", "scatter", "places", "learned"
    generator, threshold = np.random.default_rng(0), 0.0
    columns: dict[str, Array] = {}
    for table in filter(len, tables):
        new = {name: column for name in names if (column := getattr(table, name)) is not None}
        new["priority"] = table.counts / (1 - generator.random(len(table)))
        columns = {name: np.hstack([columns[name], new[name]]) for name in columns} or new
        if len(columns["priority"]) > _MOST_POOLED:
            threshold = max(threshold, np.sort(columns["priority"])[-_MOST_POOLED - 1])
        is_kept = columns["priority"] > threshold
        columns = {name: column[..., is_kept] for name, column in columns.items()}
    if not len(columns.get("counts", ())):
        raise no_pictures()
    columns["counts"] = np.maximum(columns["counts"], round(threshold))
    return SuperpixelTable(np.empty((0, 0), np.int16), *map(columns.get, names))  # type: ignore[arg-type]
