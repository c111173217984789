"""How alike pictures are in colour, from their shares of the same classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.support.arrays import Array

MAX_PICTURES = 2000


class Likeness(NamedTuple):
    """What `likeness` gives."""

    matrix: Array  # n x n: the share that two pictures have in common, 0 to 1
    order: list[int]  # the pictures as the tree's leaves, so that like is beside like
    # For each fork, the four corners of its bracket, as (place along `order`, 1 - likeness).
    branches: Array


def likeness(shares: Sequence[Sequence[float]] | Array) -> Likeness:
    """How alike 2 to 2,000 pictures are, from their pictures x classes shares, in any unit.

    `matrix` is the histogram intersection of each pair, from 0 to 1. `order` and `branches` are
    those of a tree by average linkage.

    >>> kseg.likeness([[75, 25], [50, 50]]).matrix.tolist()
    [[1.0, 0.75], [0.75, 1.0]]
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist, squareform

    if not 2 <= len(shares) <= MAX_PICTURES:
        raise ValueError(f"Likeness is shown for 2 to {MAX_PICTURES:,} pictures.")
    table = np.array(shares, float)
    distances = pdist(table / table.sum(axis=1, keepdims=True), "cityblock") / 2
    forks = linkage(distances, "average", optimal_ordering=len(table) <= 200)
    order = leaves_list(forks)
    tips, branches = [(float(place), 0.0) for place in np.argsort(order)], []
    for first, second, height, _ in forks:
        a, b = tips[int(first)], tips[int(second)]
        branches.append([a, (a[0], height), (b[0], height), b])
        tips.append(((a[0] + b[0]) / 2, height))
    return Likeness(1 - squareform(distances), order.tolist(), np.array(branches))
