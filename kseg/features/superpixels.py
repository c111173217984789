"""The weighted points for clustering by place or by things: superpixels, or whole regions."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.points import Points
from kseg.color.spaces import to_lab, to_working
from kseg.features.learned import on_superpixels, patch_features
from kseg.features.oversegmentation import WORKING_SIDE, centroids, slic_labels
from kseg.features.principal_axes import Axes, axes_of
from kseg.features.region_merging import merging_of
from kseg.picture.picture import Picture, resample, subsample
from kseg.picture.selection import Crop, cropped, uncropped, window
from kseg.picture.table import LEFT_OUT, no_pictures, rows_per_span
from kseg.shapes.pieces import label_sums
from kseg.shapes.snapping import enlarged
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array, map_spans
from kseg.support.lazy import cached_property

_MOST_POOLED = 16_000
_PATCH_REACH = 0.8  # how far, in patches, a small piece gathers learned features from
_MOST_REGIONS = 400  # in the finest table for things: several for each of the most clusters
_REGIONS_PER_CLUSTER = 1.5
_SMOOTHING = 2  # pixels at working size
_SIZEABLE = 0.001  # of the counted pixels: a smaller region gives k-means no real choice


@dataclass(frozen=True, eq=False)
class SuperpixelTable:
    """Parts of a picture. Their sums are over every pixel, so scores are exact.

    For place they are a few thousand superpixels. For things they are regions, which `for_k` merges
    as far as the number of clusters allows.
    """

    ids: Array  # H x W int16, -1 where left out; perhaps reduced, and empty once pooled
    counts: Array
    rgb: Array  # 3 x n mean colours
    scatter: Array  # each superpixel's summed squared distance from its mean colour
    places: Array  # 2 x n: x and y from the middle, in units of the long side
    learned: Array | None  # 384 x n float16, for things
    groupings: tuple[Array, ...] = ()  # each entry's region from 0, in ever fewer regions
    merged_from: "SuperpixelTable | None" = None  # `ids` are then of that table's entries,
    members: Array | None = None  # and this says which of these each has gone into
    _merged: dict[int, "SuperpixelTable"] = field(default_factory=dict, init=False)
    _clouds: dict[Any, Cloud] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def nbytes(self) -> int:
        """An upper estimate that includes the cloud, for caches."""
        return int(self.ids.nbytes + len(self.finest) * (400 if self.learned is None else 6000))

    def reduced(self, side: int) -> "SuperpixelTable":
        """With `ids` no longer than `side`; the sums stay those of the whole picture."""
        finest = replace(self.finest, ids=subsample(self.ids, side))
        return finest if self.members is None else _merged(finest, self.members)

    @property
    def finest(self) -> "SuperpixelTable":
        """The table before any merging."""
        return self if self.merged_from is None else self.merged_from

    def for_k(self, k: int | str) -> "SuperpixelTable":
        """The fewest regions that are enough for k clusters. Superpixels stay as they are."""
        finest = self.finest
        if not finest.groupings:
            return self
        wanted, least = (
            _REGIONS_PER_CLUSTER * (1 if k == "auto" else int(k)),
            _SIZEABLE * finest.counts.sum(),
        )
        for level in reversed(range(len(finest.groupings))):
            sizes = np.bincount(finest.groupings[level], finest.counts)
            if np.count_nonzero(sizes >= least) >= wanted:
                break
        if level not in finest._merged:
            finest._merged[level] = _merged(finest, finest.groupings[level])
        return finest._merged[level]

    @cached_property
    def axes(self) -> Axes | None:
        """The principal axes of its learned features, if it has any. Merging leaves them alone."""
        if self.merged_from is not None:
            return self.merged_from.axes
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
        shape, values = pixels.shape[:2], values if self.members is None else values[self.members]
        ids = self.ids if self.ids.shape == shape else resample(self.ids, *shape)
        lookup = np.concatenate([values, [LEFT_OUT]]).astype(np.int16)
        painted = np.empty(shape, np.int16)
        map_spans(
            lambda rows: lookup.take(ids[rows], out=painted[rows], mode="wrap"),
            len(ids),
            rows_per_span(ids),
        )
        return painted


def _sums_by(members: Array, rows: Array) -> Array:
    """Rows x n values, added up by each column's number in `members`."""
    order = np.argsort(members, kind="stable")
    return np.add.reduceat(rows[:, order], np.flatnonzero(np.diff(members[order], prepend=-1)), 1)


def _mean_direction(members: Array, vectors: Array, weights: Array) -> Array:
    sums = _sums_by(members, vectors.astype(np.float32) * weights.astype(np.float32))
    return (sums / np.linalg.norm(sums, axis=0)).astype(np.float16)


def _merged(table: SuperpixelTable, members: Array) -> SuperpixelTable:
    assert table.learned is not None
    squares = table.scatter / table.counts + np.square(table.rgb).sum(axis=0)
    means = np.vstack([np.ones(len(table)), squares, table.rgb, table.places])
    counts, squares, *others = _sums_by(members, means * table.counts)
    rgb, places = np.split(np.array(others) / counts, [3])
    return SuperpixelTable(
        table.ids,
        counts.astype(np.int64),
        rgb,
        np.maximum(squares - counts * np.square(rgb).sum(axis=0), 0),
        places,
        _mean_direction(members, table.learned, table.counts),
        merged_from=table,
        members=members,
    )


def _regions(small: Array) -> tuple[Array, Array, list[Array]]:
    """H x W numbers of the finest regions, their 384 x n features, and their coarser groupings."""
    pieces, rounds, _ = merging_of(small, None, learns=True)
    sums = label_sums(small, pieces, len(rounds[0]))
    colors = to_lab(sums[1:4] / sums[0]).T
    grid = patch_features(small)[-1:]
    (features,) = on_superpixels(grid, small, *centroids(pieces), colors, _PATCH_REACH)
    rounds = [regions for regions in rounds[:-1] if regions.max() < _MOST_REGIONS] + rounds[-1:]
    a_piece_of_each = np.unique(rounds[0], return_index=True)[1]
    groupings = [regions[a_piece_of_each] for regions in rounds]
    return rounds[0][pieces], _mean_direction(rounds[0], features.T, sums[0]), groupings


def _smoothed(regions: Array) -> Array:
    """Without the fringe that noise leaves along a border. A thin region may vanish."""
    from skimage.filters.rank import majority
    from skimage.morphology import disk

    return majority(regions.astype(np.uint16), disk(_SMOOTHING)).astype(np.int16)


def superpixel_table(
    picture: Picture, counted: Array | None, crop: Crop, learns: bool
) -> SuperpixelTable:
    """The superpixels of the picture's crop, or if it `learns` its regions with their features.

    Only `counted` pixels go into the sums, but the network sees all that is inside the crop.
    """
    inside, pixels = window(picture, crop), shown_pixels(cropped(picture, crop))
    small = shrunk(pixels, WORKING_SIDE)
    rough, learned, groupings = _regions(small) if learns else (slic_labels(small), None, [])
    count = int(rough.max()) + 1
    ids = enlarged(_smoothed(rough) if learns else rough.astype(np.int16), small, pixels)
    if counted is not None:
        ids[~counted[inside]] = LEFT_OUT
    sums = label_sums(pixels, ids, count)
    is_kept = sums[0] > 0
    if not is_kept.all():
        ids = np.append(np.cumsum(is_kept) - 1, LEFT_OUT).astype(np.int16)[ids]
    counts, totals, squares = sums[0, is_kept], sums[1:4, is_kept], sums[4, is_kept]
    x, y = (along[is_kept] for along in centroids(rough))
    if not len(counts):
        learned, groupings = None, []
    return SuperpixelTable(
        uncropped(ids, picture, crop),
        counts.astype(np.int64),
        totals / counts,
        np.maximum(squares - np.square(totals).sum(axis=0) / counts, 0),
        np.array([(x - 0.5) * rough.shape[1], (y - 0.5) * len(rough)]) / max(rough.shape),
        None if learned is None else learned[:, is_kept],
        tuple(np.unique(regions[is_kept], return_inverse=True)[1] for regions in groupings),
    )


class _Pool:
    """The entries of many tables. Past a limit it is a sample, reweighted to be unbiased.

    This is priority sampling (Duffield, Lund and Thorup, 2007).
    """

    _NAMES = "counts", "rgb", "scatter", "places", "learned"

    def __init__(self) -> None:
        self._generator, self._threshold = np.random.default_rng(0), 0.0
        self._columns: dict[str, Array] = {}

    def add(self, table: SuperpixelTable) -> None:
        new = {name: column for name in self._NAMES if (column := getattr(table, name)) is not None}
        new["priority"] = table.counts / (1 - self._generator.random(len(table)))
        columns = {name: np.hstack([old, new[name]]) for name, old in self._columns.items()} or new
        if len(columns["priority"]) > _MOST_POOLED:
            self._threshold = max(self._threshold, np.sort(columns["priority"])[-_MOST_POOLED - 1])
        is_kept = columns["priority"] > self._threshold
        self._columns = {name: column[..., is_kept] for name, column in columns.items()}

    def table(self) -> SuperpixelTable | None:
        if not self._columns:
            return None
        columns = self._columns | {
            "counts": np.maximum(self._columns["counts"], round(self._threshold))
        }
        return SuperpixelTable(np.empty((0, 0), np.int16), *map(columns.get, self._NAMES))  # type: ignore[arg-type]


def pool_superpixels(tables: Iterable[SuperpixelTable], k: int | str) -> SuperpixelTable:
    """One table for many pictures, of the entries that each has for k clusters."""
    entries, finest = _Pool(), _Pool()
    for table in filter(len, tables):
        entries.add(table.for_k(k))
        if table.finest.groupings:
            finest.add(table.finest)
    if (pooled := entries.table()) is None:
        raise no_pictures()
    return replace(pooled, merged_from=finest.table())
