"""The region adjacency graph, and the features of the boundary between each pair of regions."""

from dataclasses import dataclass

import numpy as np

from kseg.cluster.points import main_directions
from kseg.color.spaces import to_lab
from kseg.features.edges import edge_maps
from kseg.features.learned import on_superpixels, patch_features
from kseg.features.oversegmentation import PALETTE, basins, centroids, palette_labels, tiled
from kseg.picture.table import LEFT_OUT
from kseg.shapes.cleaning import absorb_specks, smooth
from kseg.shapes.pieces import find_pieces, sum_by_pair
from kseg.support.arrays import Array, without_blas_threads

_TILE = 40  # pixels; the widest that an initial piece can be, halved with learned features
_SMALLEST = 24 / (481 * 321)  # of the picture: 24 pixels of a Berkeley one
_LIGHTNESS_EDGES = 1  # the medium scale's place among the edge maps
_DIRECTIONS = 32  # principal directions kept of each layer's learned features
_PATCH_REACH = 0.8  # how far, in patches, a piece gathers learned features from


@dataclass(frozen=True)
class RegionGraph:
    """Regions, and each pair a[i], b[i] that touch. All values are sums, so merging is adding."""

    owner: Array  # the region that each initial piece is now in
    sums: Array  # regions x (pixels, Lab, Lab squared, texture, two histograms)
    a: Array
    b: Array
    borders: Array  # (length, then each edge strength) x pairs
    learned: Array | None = None  # regions x layers x (squared length, main directions)

    def merged(self, target: Array) -> "RegionGraph":
        """The graph in which regions with the same entry in `target` are one."""
        _, group = np.unique(target, return_inverse=True)
        order = np.argsort(group, kind="stable")
        firsts = np.flatnonzero(np.diff(group[order], prepend=-1))
        return RegionGraph(
            group[self.owner],
            np.add.reduceat(self.sums[order], firsts),
            *_borders(group[self.a], group[self.b], self.borders),
            None if self.learned is None else np.add.reduceat(self.learned[order], firsts),
        )

    def are_plainly_apart(self) -> Array:
        """For each pair, whether both are sizeable and flat, and clearly differ in colour.

        The classifier was fitted on photos, which have too few such pairs to teach it this.
        """
        size = self.sums[:, 0]
        lab, squares = self.sums[:, 1:4] / size[:, None], self.sums[:, 4:7] / size[:, None]
        spread = np.sqrt(np.maximum(squares - lab**2, 0).sum(axis=1))
        gap = np.linalg.norm(lab[self.a] - lab[self.b], axis=1)
        is_sizeable = np.minimum(size[self.a], size[self.b]) > 0.001 * size.sum()
        return is_sizeable & (gap > 8 + 6 * (spread[self.a] + spread[self.b]))

    def features(self) -> Array:
        """Features x pairs, for a `BoundaryClassifier`. Any change needs a new fit of those.

        The rows are: edge strengths; Lab differences, plain and over the variance; Hellinger
        distances between colour and between texture histograms; each side's texture; and the sizes
        of the border and the regions. The constants inside logarithms keep them finite.
        """
        a, b, length = self.a, self.b, self.borders[0]
        size = self.sums[:, 0]
        means = self.sums / size[:, None]
        lab, texture = means[:, 1:4], np.log(means[:, 7] + 0.3)
        variance = np.maximum(means[:, 4:7] - lab**2, 0) + 2
        gap = np.abs(lab[a] - lab[b])
        roots = np.sqrt(means[:, 8:]).astype(np.float32)
        overlap = roots[a] * roots[b]
        perimeter = np.bincount(a, length, len(size)) + np.bincount(b, length, len(size))
        contrast = np.array(
            [
                *np.log(self.borders[1:] / length + 0.3),
                *np.log(gap.T + 1),
                np.log((gap**2 / (variance[a] + variance[b])).sum(axis=1) + 0.1),
                np.sqrt(np.maximum(1 - overlap[:, :PALETTE].sum(axis=1), 0)),
                np.sqrt(np.maximum(1 - overlap[:, PALETTE:].sum(axis=1), 0)),
                np.minimum(texture[a], texture[b]),
                np.maximum(texture[a], texture[b]),
                np.log(length / np.minimum(perimeter[a], perimeter[b])),
                np.log(length),
                np.log(np.maximum(size[a], size[b]) / size.sum()),
                np.ones(len(a)),
            ]
        )
        # Edges matter more for small regions and contents for large ones, so the regression
        # also gets each feature multiplied by the smaller region's log size.
        smaller = np.log(np.minimum(size[a], size[b]) / size.sum()) / 4 + 1
        if self.learned is not None:  # A hidden layer learns such products itself.
            return np.vstack([contrast, smaller, *self._learned_features()])
        return np.vstack([contrast, contrast * smaller, smaller**2])

    def _learned_features(self) -> list[Array]:
        """Per layer: the means' distance and cosine, each side's variance, and the picture's."""
        assert self.learned is not None
        a, b, size, features = self.a, self.b, self.sums[:, 0], []
        for sums in self.learned.transpose(1, 0, 2):
            means = sums / size[:, None].astype(np.float32)
            middle = means[:, 1:]
            lengths = np.einsum("nc,nc->n", middle, middle)
            spread = np.log(np.maximum(means[:, 0] - lengths, 0) + 0.01)
            shared = np.einsum("nc,nc->n", middle[a], middle[b])
            is_smaller = size[a] < size[b]
            features += [
                np.log(np.maximum(lengths[a] + lengths[b] - 2 * shared, 0) + 0.003),
                shared / np.sqrt(lengths[a] * lengths[b] + 1e-6),
                np.where(is_smaller, spread[a], spread[b]),
                np.where(is_smaller, spread[b], spread[a]),
                np.full(len(a), np.log(sums[:, 0].sum() / size.sum() + 0.01)),
            ]
        return features


def _borders(a: Array, b: Array, values: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs of different regions, lower number first, with their summed values."""
    apart = np.flatnonzero((a != b) & (a >= 0) & (b >= 0))
    a, b = a[apart], b[apart]
    return sum_by_pair(np.minimum(a, b), np.maximum(a, b), values[:, apart])


@without_blas_threads()
def initial_graph(pixels: Array, visible: Array | None, learns: bool) -> tuple[Array, RegionGraph]:
    """H x W small pieces of a picture at working size (-1 if not visible), and their graph."""
    colors = palette_labels(pixels)
    if visible is not None:
        colors[~visible] = LEFT_OUT
    lab = to_lab(pixels.reshape(-1, 3).T).astype(np.float32)
    edges, textures = edge_maps(lab.reshape(3, *colors.shape))
    smoothed = smooth(colors, PALETTE, 1)
    if learns:
        cells = np.where(
            smoothed < 0, LEFT_OUT, smoothed + PALETTE * basins(edges[_LIGHTNESS_EDGES], _TILE // 2)
        )
    else:
        cells = tiled(smoothed, _TILE)
    pieces = find_pieces(absorb_specks(cells, _SMALLEST * colors.size))
    ids = pieces.numbered()

    inside, count = ids.ravel() >= 0, int(ids.max()) + 1
    piece_of_pixel = ids.ravel()[inside]
    moments = [
        np.bincount(piece_of_pixel, row[inside])
        for row in (np.ones(ids.size), *lab, *lab**2, edges[0].ravel())
    ]
    histograms = [
        np.bincount(piece_of_pixel * bins + kinds.ravel()[inside], minlength=count * bins).reshape(
            count, bins
        )
        for kinds, bins in ((colors, PALETTE), (textures, 16))
    ]
    first, second, lengths = pieces.contacts
    values = np.vstack([lengths, pieces.along_contacts(edges)])
    a, b, borders = _borders(pieces.numbers[first], pieces.numbers[second], values)
    sums = np.column_stack([*moments, *histograms])
    if not learns:
        return ids, RegionGraph(np.arange(count), sums, a, b, borders)

    size, layers = moments[0], []
    for features in on_superpixels(
        patch_features(pixels), pixels, *centroids(ids), sums[:, 1:4] / size[:, None], _PATCH_REACH
    ):
        features -= (size / size.sum()).astype(np.float32) @ features
        along = features @ main_directions(features.T, size, _DIRECTIONS).T
        step = np.linalg.norm(along[a] - along[b], axis=1)
        borders = np.vstack([borders, 10 * step * borders[0]])
        layers.append(np.column_stack([np.square(along).sum(axis=1), along]) * size[:, None])
    return ids, RegionGraph(
        np.arange(count), sums, a, b, borders, np.stack(layers, 1).astype(np.float32)
    )
