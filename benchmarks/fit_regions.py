"""Fit the weights and threshold in kseg/merging.py on the Berkeley training pictures."""

import numpy as np
from sklearn.linear_model import LogisticRegression

import kseg
from berkeley import arguments, pictures
from kseg.segmentation.regions import Graph, first_pieces, merge_rounds
from kseg.support.arrays import Array

THRESHOLDS = (-0.8, -0.6, -0.4, -0.2, 0.0, 0.2, 0.4)


def overlaps(ids: Array, truth: Array) -> Array:
    """Pieces x segments: how many pixels each has in common."""
    table = np.zeros((ids.max() + 1, truth.max() + 1))
    np.add.at(table, (ids, truth), 1)
    return table


def parted(graph: Graph, tables: list[Array]) -> Array:
    """For each pair of neighbours, the share of people whose main segment differs between them."""
    votes = []
    for table in tables:
        main = np.array([np.bincount(graph.owner, column) for column in table.T]).argmax(axis=0)
        votes.append(main[graph.a] != main[graph.b])
    return np.mean(votes, axis=0)


def main() -> None:
    cases = []
    for picture, truths in pictures(arguments(__doc__, "train")):
        ids, graph = first_pieces(picture)
        cases.append((ids, graph, truths, [overlaps(ids, truth) for truth in truths]))
    weights = np.zeros(len(cases[0][1].cues()))
    weights[[1, 3, len(weights) // 2 + 19]] = (
        1,
        1,
        3,
    )  # a first guess: edges, and small pieces first
    generator = np.random.default_rng(0)
    # Each pass learns from the pairs that the weights of the pass before actually meet.
    for _ in range(3):
        cues, shares, importance = [], [], []
        for _, first, _, tables in cases:
            for graph in list(merge_rounds(first, weights, np.inf))[:-1:2]:
                chosen = generator.permutation(len(graph.a))[:40]
                smaller = np.minimum(graph.sums[graph.a, 0], graph.sums[graph.b, 0])
                cues.append(graph.cues().T[chosen])
                shares.append(parted(graph, tables)[chosen])
                importance.append(smaller[chosen] ** 0.25)
        x, y, w = map(np.concatenate, (cues, shares, importance))
        regression = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        regression.fit(
            np.vstack([x, x]), np.repeat([1, 0], len(x)), np.concatenate([w * y, w * (1 - y)])
        )
        weights = regression.coef_[0].round(3)
    print("WEIGHTS =", weights.tolist())
    for threshold in THRESHOLDS:
        scores = [
            kseg.agreement(list(merge_rounds(graph, weights, threshold))[-1].owner[ids], truths)
            for ids, graph, truths, _ in cases
        ]
        print(
            f"threshold {threshold}: PRI, VI, covering = {np.mean(scores, axis=0).round(3)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
