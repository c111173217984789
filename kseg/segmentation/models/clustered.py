"""A model whose labels are clusters."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from kseg.cluster import mixture
from kseg.cluster.loop import Trace
from kseg.cluster.methods import REFINEMENTS
from kseg.cluster.points import Clusters, Points, cheapest
from kseg.cluster.seeding import Seeds
from kseg.features.dinov2 import WIDTH
from kseg.features.principal_axes import DIRECTIONS, Axes
from kseg.features.superpixels import SuperpixelTable
from kseg.picture.table import ColorTable, color_codes
from kseg.segmentation.models.base import UNLIKE, Document, Marked, Model, numbers
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.scene import Scene, Table, cloud_of, in_cube
from kseg.segmentation.scores import tally_colors
from kseg.segmentation.settings import Settings, checked
from kseg.support.arrays import Array

# A cluster is unlike its original if its RMS radius is this many times as wide, plus some levels.
_STRAYING, _NOISE = 1.4, 4.0


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ClusteredModel(Model):
    """Gives each pixel the nearest of its centres, or with EM the likeliest."""

    kind = "clustered"

    clusters: Clusters  # in the working space, dark to light
    seeds: Seeds
    starts: Array  # k x 3 sRGB levels, in the order they were picked
    axes: Axes | None = None  # for things: from learned features to the working space
    spreads: Array | None = None  # each cluster's RMS radius where it was fitted
    trace: Trace | None = None  # in the order of the starts; a loaded model has none
    order: Array | None = None  # for each cluster, its place in the trace

    def assign(self, table: Table) -> Array:
        """The cluster of each colour or superpixel in the table."""
        return self.nearest(cloud_of(table, self.settings, self.axes).points)

    def nearest(self, points: Points) -> Array:
        """The cluster of each point in the working space."""
        return np.concatenate(
            points.map(lambda block: cheapest(mixture.costs(self.clusters, block.x)), self.k)
        )

    def mark(self, scene: Scene, kept: Array) -> Marked:
        """Label the scene's table, then paint its pixels with `kept[cluster]`."""
        scene = scene.for_k(self.settings.k)
        clusters = self.assign(scene.table)
        is_plain = np.array_equal(kept, np.arange(self.k))
        is_soft = REFINEMENTS[self.settings.refine].memberships is not None
        return Marked(
            scene.table.paint(scene.picture.pixels, clusters if is_plain else kept[clusters]),
            partial(tally_colors, scene.table, clusters, self.centers, self.ignored),
            (UNLIKE,) if self._is_unlike(scene.table) else (),
            belonging=partial(self._memberships, scene) if is_soft else None,
        )

    def _memberships(self, scene: Scene) -> Array:
        """H x W x k float32 memberships. Those of a pixel that is left out mean nothing."""
        memberships, table = REFINEMENTS[self.settings.refine].memberships, scene.table
        assert memberships is not None
        points, pixels = cloud_of(table, self.settings, self.axes).points, scene.picture.pixels
        parts = points.map(lambda block: memberships(self.clusters, block.x, self.settings), self.k)
        if isinstance(table, ColorTable):
            entries = table.codes.searchsorted(color_codes(pixels, np.uint32))
        else:
            entries = table.paint(pixels, np.arange(len(table))).ravel()
        by_entry = np.hstack(parts, dtype=np.float32).T
        return by_entry.take(entries, axis=0, mode="clip").reshape(*pixels.shape[:2], self.k)

    def radii_in(self, table: Table) -> tuple[Array, Array]:
        """Each cluster's RMS radius in the table, and its share, estimated on coarse cells."""
        if isinstance(table, SuperpixelTable):  # A cluster may be just one of the merged regions.
            table = table.finest
        x, weights = cloud_of(table, self.settings, self.axes).rough.whole
        labels = cheapest(mixture.costs(self.clusters, x))
        errors = np.square(x[:-1] - self.clusters.centers.T[:, labels]).sum(axis=0)
        totals = np.bincount(labels, weights, self.k)
        radii = np.sqrt(np.bincount(labels, errors * weights, self.k) / np.maximum(totals, 1))
        return radii, totals / totals.sum()

    def _is_unlike(self, table: Table) -> bool:
        """Whether much of what counts lies far outside the clusters that take it."""
        if self.spreads is None:
            return False
        radii, shares = self.radii_in(table)
        shares[list(self.ignored)] = 0
        return bool(shares[radii > _STRAYING * self.spreads + _NOISE].sum() > 0.25 * shares.sum())

    def with_clusters(self, clusters: Clusters, table: Table | None = None) -> Self:
        """A copy with other clusters in the same working space, and no legend or trace.

        Clusters of superpixels take their mean colours from `table`, if it is given.
        """
        centers = in_cube(clusters.centers, self.settings)
        model = replace(
            self,
            clusters=clusters,
            centers=centers,
            legend=Legend(),
            trace=None,
            order=None,
            spreads=None,
        )
        if table is None or self.settings.features == "color":
            return model
        labels = model.assign(table)
        counts = np.bincount(labels, table.counts, model.k)[:, None]
        sums = np.column_stack(
            [np.bincount(labels, row * table.counts, model.k) for row in table.rgb]
        )
        return replace(model, centers=np.divide(sums, counts, out=centers, where=counts > 0))

    def at_round(self, index: int, table: Table | None = None) -> Self:
        """The model as it stood after that many rounds, its clusters in the order of the starts."""
        assert self.trace is not None
        return self.with_clusters(self.trace.states[index], table)

    @property
    def paths(self) -> Array:
        """k x (rounds + 1) x 3 places in the cube: how each centre came from its start."""
        assert self.trace is not None
        return np.stack(
            [in_cube(state.centers[self.order], self.settings) for state in self.trace.states], 1
        )

    def saved(self) -> tuple[list[Document], Document]:
        """For the model file: each cluster's parameters, then the starts, radii and any axes."""
        columns = {"center": self.clusters.centers} | {
            name: getattr(self.clusters, f"{name}s")
            for name in REFINEMENTS[self.settings.refine].saves
        }
        document: Document = {
            "starts": self.seeds.centers.tolist(),
            "radii": {"ra": self.seeds.ra, "rb": self.seeds.rb},
        }
        if self.settings.features != "color":
            columns |= {"color": self.centers, "start color": self.starts}
        if self.spreads is not None:
            columns["spread"] = self.spreads
        if self.axes:
            document["axes"] = {name: array.tolist() for name, array in self.axes._asdict().items()}
        entries = [
            {name: column[index].tolist() for name, column in columns.items()}
            for index in range(self.k)
        ]
        return entries, document

    @classmethod
    def restored(cls, settings: Settings, entries: list[Document], document: Document) -> Self:
        """The reverse of `saved`. A KeyError or ValueError says which part is damaged."""

        def column(name: str, *shape: int) -> Array:
            return numbers(name, [entry[name] for entry in entries], (len(entries), *shape))

        axes, width = None, 5 if settings.features == "place" else 3
        if settings.features == "things":
            directions = numbers("axes", document["axes"]["directions"], (-1, WIDTH))
            if len(directions) > DIRECTIONS:
                raise KeyError("axes")
            width = max(len(directions), 3)
            axes = Axes(directions, numbers("axes", document["axes"]["offsets"], (width,)))
        shapes = {"covariance": (width, width), "prior": ()}
        clusters = Clusters(
            column("center", width),
            **{f"{n}s": column(n, *shapes[n]) for n in REFINEMENTS[settings.refine].saves},
        )
        clusters.check()
        ra, rb = (
            None if (radius := document["radii"][name]) is None else checked(name, radius)
            for name in ("ra", "rb")
        )
        seeds = Seeds(numbers("starts", document["starts"], clusters.centers.shape), ra, rb)
        if settings.features == "color":
            centers, starts = (in_cube(part.centers, settings) for part in (clusters, seeds))
        else:
            centers, starts = (column(name, 3).clip(0, 255) for name in ("color", "start color"))
        return cls(
            settings=settings,
            centers=centers,
            clusters=clusters,
            seeds=seeds,
            starts=starts,
            axes=axes,
            spreads=column("spread"),
        )
