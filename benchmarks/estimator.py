"""One run of kseg.Clusterer against KMeans(n_init=10): ratios of inertia and of time."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import kseg
from kseg.support.arrays import Array
from pictures import timed

KS = (2, 3, 5, 8, 10, 20, 50)
LONG = 20_000


def blobs(rows: int, columns: int, groups: int, spread: float = 1.0) -> Array:
    return datasets.make_blobs(rows, columns, centers=groups, cluster_std=spread, random_state=1)[0]


def drawn_tables(rows: int) -> Iterator[tuple[str, Array, int]]:
    """Each table's name, its rows, and the number of groups drawn."""
    generator = np.random.default_rng(1)
    for columns, groups in (2, 3), (2, 8), (10, 5), (10, 20), (50, 10), (200, 20):
        yield f"blobs, {columns} columns", blobs(rows, columns, groups), groups
    yield "overlapping, 30 columns", blobs(rows, 30, 10, spread=8), 10
    yield "anisotropic, 5 columns", blobs(rows, 5, 8) @ generator.normal(size=(5, 5)), 8
    sizes = (rows * 0.5 ** np.arange(1, 9)).astype(int)
    yield "unequal, 8 columns", datasets.make_blobs(sizes, 8, random_state=1)[0], 8
    yield "with an outlier", np.vstack([blobs(rows, 4, 4), np.full(4, 1e5)]), 5
    yield "log-normal, 6 columns", generator.lognormal(size=(rows, 6)), 8
    yield "uniform, 10 columns", generator.random((rows, 10)), 8


def real_tables() -> Iterator[tuple[str, Array, int]]:
    for name in ("iris", "wine", "digits", "breast_cancer"):
        rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name, rows, len(set(classes))
        yield f"{name}, standardised", scale(rows), len(set(classes))


def ours(rows: Array, k: int) -> float:
    return kseg.Clusterer(k).fit(rows).inertia_


def best_of_ten(rows: Array, k: int) -> float:
    return KMeans(k, n_init=10, random_state=0).fit(rows).inertia_


def main() -> None:
    print(f"{'Inertia ratio':34}{'own k':>7}" + "".join(f"{k:7}" for k in KS))
    for name, rows, groups in *real_tables(), *drawn_tables(1500):
        ratios = [ours(rows, k) / best_of_ten(rows, k) for k in (groups, *KS)]
        print(f"{f'{name} ({groups})':34}" + "".join(f"{ratio:7.3f}" for ratio in ratios))

    print(f"\n{f'{LONG:,} rows':34}inertia      ms  times as fast")
    for name, rows, k in drawn_tables(LONG):
        seconds, inertia = timed(partial(ours, rows, k))
        peer_seconds, peer_inertia = timed(partial(best_of_ten, rows, k))
        print(
            f"{f'{name} ({k})':34}{inertia / peer_inertia:7.3f}{1000 * seconds:8.0f}"
            f"{peer_seconds / seconds:15.1f}"
        )

    print("\nBlobs, 10 columns, k = 5")
    for count in LONG, 10 * LONG, 100 * LONG:
        rows = blobs(count, 10, 5)
        seconds = timed(partial(ours, rows, 5))[0]
        tracemalloc.start()
        ours(rows, 5)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count:>9,} rows: {seconds:.3f} s, {peak / rows.nbytes:.1f} times the table's size")


if __name__ == "__main__":
    main()
