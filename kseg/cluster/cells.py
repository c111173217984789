"""Coarse cells: an octree over the points, cut finely where they crowd and coarsely elsewhere."""

import numpy as np

from kseg.cluster.points import Points, main_directions
from kseg.support.arrays import Array, run_starts, spans
from kseg.support.lazy import cached_property

EXACT_STARTS = 1024  # up to this many points, starts are picked among the points themselves
EXACT_ROUNDS = 4096  # up to this many, every round of a refinement runs on the points
ROUGH_CELLS = 2048
_DISPLAY_CELLS = 512
_FEW_ENOUGH_TO_SORT = 16384  # more points than this are binned before they are sorted
_GRID_BINS = 1 << 18  # six bits a channel
# Multiplying by an odd number permutes 24-bit indices. Ties for a bin's commonest colour are broken
# by permuted index, so that they favour no corner of the bin.
_SHUFFLE, _INDEX_BITS = 0x9E3779, (1 << 24) - 1

_LEVELS = np.arange(256)
# Each byte with two zero bits after each of its bits.
_SPREAD_BITS = sum(((_LEVELS >> bit) & 1) << (3 * bit) for bit in range(8))


def _octree_keys(grid: Array) -> Array:
    """Morton codes: the channels' bits interleaved, so sorting makes each octree node one run."""
    spread = np.asarray(_SPREAD_BITS, np.int32)
    return spread.take(grid[0]) << 2 | spread.take(grid[1]) << 1 | spread.take(grid[2])


class Cloud:
    """Weighted points, with coarser versions of them for the work that needs less detail.

    A coarse version is a set of octree cells, each with the mean and total weight of its points.
    `grid` gives each point's 3 x n uint8 position in the octree. By default that is its position
    along the first three principal directions.
    """

    def __init__(
        self, points: Points, grid: Array | None = None, pure: "Cloud | None" = None
    ) -> None:
        self.points = points
        self.pure = pure  # a sample without the blended colours along edges, for choosing k
        self._given_grid = grid
        self._cuts: dict[int, Points] = {}

    @cached_property
    def _grid(self) -> Array:
        if self._given_grid is not None:
            return self._given_grid
        values, grid = self.points.values, np.zeros((3, len(self.points)))
        directions = main_directions(values, self.points.weights, 3)
        grid[: len(directions)] = directions @ values
        grid -= grid.min(axis=1, keepdims=True)
        return (grid * (255 / max(grid.max(), 1e-9))).astype(np.uint8)

    @property
    def rough(self) -> Points:
        """The points or cells on which a refinement does most of its rounds."""
        return self.points if len(self.points) <= EXACT_ROUNDS else self._cut(ROUGH_CELLS)

    def candidates(self, k: int) -> Points:
        """The points among which subtractive clustering picks k starts."""
        if len(self.points) <= EXACT_STARTS:
            return self._in_tie_order
        return self._cut(256 if k <= 12 else 384 if k <= 32 else 512)

    @property
    def for_display(self) -> Points:
        """The points, or cells if there are too many points to draw."""
        return self.points if len(self.points) <= _DISPLAY_CELLS else self._cut(_DISPLAY_CELLS)

    @cached_property
    def running_weight(self) -> Array:
        """The cumulative weight of the points, for drawing a pixel at random."""
        return np.cumsum(self.points.weights, dtype=np.int64)

    @cached_property
    def _in_tie_order(self) -> Points:
        """The points by colour code, which is the order in which ties between starts are broken."""
        order = np.lexsort(self._grid[::-1])
        values = self.points.values[:, order].astype(float)
        return Points(values, self.points.weights[order].astype(float), values)

    @cached_property
    def _leaves(self) -> tuple[Array, Points]:
        """The octree's finest nodes and their keys, in key order."""
        points = self.points
        if len(points) <= _FEW_ENOUGH_TO_SORT:
            chosen, weights, dropped_bits = np.arange(len(points)), points.weights, 0
        else:
            (chosen, weights), dropped_bits = self._binned(), 2
        keys = _octree_keys(self._grid.take(chosen, axis=1) >> dropped_bits)
        order = np.argsort(keys)
        values = points.values.take(chosen[order], axis=1).astype(float)
        return keys[order], Points(values, weights[order].astype(float), values)

    def _binned(self) -> tuple[Array, Array]:
        """For each occupied bin, four levels wide: its commonest colour's index, and its weight."""
        totals, best = np.zeros((2, _GRID_BINS), np.uint64)
        for part in spans(len(self.points), 1 << 15):
            red, green, blue = self._grid[:, part] >> 2
            bins = (blue.astype(np.int32) << 12 | green.astype(np.int16) << 6 | red).astype(np.intp)
            weights = self.points.weights[part].astype(np.uint64)
            np.add.at(totals, bins, weights)
            # The weight goes in the high bits and the index in the low, so one maximum finds both.
            weights <<= 24
            weights |= (
                np.arange(part.start, part.stop, dtype=np.uint32) * np.uint32(_SHUFFLE)
                & _INDEX_BITS
            )
            np.maximum.at(best, bins, weights)
        occupied = np.flatnonzero(totals != 0)
        commonest = best[occupied] * pow(_SHUFFLE, -1, 1 << 24) & _INDEX_BITS
        return commonest.astype(np.intp), totals[occupied]

    @cached_property
    def _split_priorities(self) -> Array:
        """For each gap between leaves, weight x size^2 of the node that a cut there splits."""
        keys, leaves = self._leaves
        differing, gaps = keys[1:] ^ keys[:-1], np.arange(len(keys) - 1)
        running = np.concatenate([[0], np.cumsum(leaves.weights)])
        priorities = np.zeros(len(gaps))
        for height in range(1, 9):
            # Gaps between the nodes of this height are given their priority again, further up.
            between = np.flatnonzero(differing >= 8**height)
            edges = np.concatenate([[-1], gaps.take(between), [len(keys) - 1]])
            weights = np.diff(running.take(edges + 1))
            # The last factor breaks ties, so that a cut never gives more cells than were asked for.
            nodes = weights * 4.0**height * (1 + 1e-12 * np.arange(len(weights)))
            priorities[gaps] = nodes.repeat(np.diff(between, prepend=0, append=len(gaps)))
            differing, gaps = differing.take(between), edges[1:-1]
            if not len(gaps):
                break
        return priorities

    def _cut(self, count: int) -> Points:
        if count not in self._cuts:
            self._cuts[count] = self._coarsened(count)
        return self._cuts[count]

    def _coarsened(self, count: int) -> Points:
        """At most `count` cells, each with its mean, its weight and the member nearest its mean."""
        leaves, priorities = self._leaves[1], self._split_priorities
        threshold = np.partition(priorities, -count)[-count] if len(priorities) > count else 0
        first = run_starts(priorities >= threshold)
        sizes = np.diff(first, append=len(leaves))
        weights = np.add.reduceat(leaves.weights, first)
        means = np.add.reduceat(leaves.values * leaves.weights, first, axis=1) / weights
        offset = np.square(leaves.members - means.repeat(sizes, axis=1)).sum(axis=0)
        central = np.flatnonzero(offset == np.minimum.reduceat(offset, first).repeat(sizes))
        members = leaves.members.take(central[np.searchsorted(central, first)], axis=1)
        return Points(means, weights, members)
