"""Fit and save a boundary classifier for `kseg.regions`, on the Berkeley training pictures."""

import json
import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

import kseg
from berkeley import parser, pictures
from kseg.features.region_graph import RegionGraph, initial_graph
from kseg.features.region_merging import CLASSIFIERS_FILE, BoundaryClassifier, merge_rounds
from kseg.support.arrays import Array

THRESHOLDS = (-0.6, -0.4, -0.2, 0.0, 0.2, 0.4, 0.6)
HIDDEN, NETWORKS = 24, 4


def overlaps(ids: Array, truth: Array) -> Array:
    """Pieces x segments: how many pixels each has in common."""
    table = np.zeros((ids.max() + 1, truth.max() + 1))
    np.add.at(table, (ids, truth), 1)
    return table


def parted(graph: RegionGraph, tables: list[Array]) -> Array:
    """For each pair of neighbours, the share of people whose main segment differs between them."""
    votes = []
    for table in tables:
        main = np.array([np.bincount(graph.owner, column) for column in table.T]).argmax(axis=0)
        votes.append(main[graph.a] != main[graph.b])
    return np.mean(votes, axis=0)


def learned(x: Array, shares: Array, importance: Array, has_hidden_layer: bool) -> list:
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    x = np.tile((x - mean) / spread, (2, 1)).astype(np.float32)
    y = np.repeat([1, 0], len(shares))
    weights = np.concatenate([shares, 1 - shares]) * np.tile(importance / importance.mean(), 2)
    x, y, weights = (part[weights > 0] for part in (x, y, weights))
    if has_hidden_layer:  # A few small networks side by side, averaged.
        nets = [
            MLPClassifier(
                HIDDEN,
                alpha=0.3,
                batch_size=1024,
                learning_rate_init=0.004,
                max_iter=14,
                random_state=seed,
            ).fit(x, y, weights)
            for seed in range(NETWORKS)
        ]
        layers = [
            (np.hstack([n.coefs_[0] for n in nets]), np.hstack([n.intercepts_[0] for n in nets])),
            (
                np.vstack([n.coefs_[1] for n in nets]) / NETWORKS,
                np.mean([n.intercepts_[1] for n in nets], axis=0),
            ),
        ]
    else:
        regression = LogisticRegression(solver="newton-cholesky").fit(x, y, weights)
        layers = [(regression.coef_.T, regression.intercept_)]
    matrix = (layers[0][0] / spread[:, None]).astype(float).round(4)
    matrix[spread < 1e-4] = 0
    layers[0] = matrix, layers[0][1] - mean @ matrix
    return [(w.astype(float).round(4), b.astype(float).round(4)) for w, b in layers]


def fitted(cases: list, has_hidden_layer: bool) -> list:
    guess = np.zeros((len(cases[0][1].features()), 1))
    guess[[1, 3]] = 1  # edges
    layers, generator, met = [(guess, np.zeros(1))], np.random.default_rng(0), []
    # Each pass learns from the pairs that the classifier of the pass before actually meets.
    for number in range(4):
        met.append([])
        for _, first, _, tables in cases:
            for graph in list(
                merge_rounds(first, BoundaryClassifier(layers, 2 if number else np.inf))
            )[:-1:2]:
                chosen = generator.permutation(len(graph.a))[:30]
                smaller = np.minimum(graph.sums[graph.a, 0], graph.sums[graph.b, 0])[chosen]
                met[-1].append(
                    (graph.features().T[chosen], parted(graph, tables)[chosen], smaller**0.4)
                )
        recent = [pair for pairs in met[-2 if number > 1 else -1 :] for pair in pairs]
        layers = learned(
            *map(np.concatenate, zip(*recent, strict=True)), has_hidden_layer and number > 0
        )
    return layers


def main() -> None:
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    options = parser(__doc__, "train")
    options.add_argument("--features", choices=["color", "things"], default="color")
    options = options.parse_args()
    cases = []
    for picture, truths in pictures(options):
        for way in (1, -1):  # and in a mirror
            pixels, own = picture.pixels[:, ::way].copy(), [truth[:, ::way] for truth in truths]
            ids, graph = initial_graph(pixels, None, options.features == "things")
            cases.append((ids, graph, own, [overlaps(ids, truth) for truth in own]))
    layers, merits = fitted(cases, options.features == "things"), {}
    for threshold in THRESHOLDS:
        classifier = BoundaryClassifier(layers, threshold)
        scores = [
            kseg.agreement(list(merge_rounds(graph, classifier))[-1].owner[ids], truths)
            for ids, graph, truths, _ in cases[::2]
        ]
        pri, vi, covering = np.mean(scores, axis=0)
        merits[threshold] = pri + covering - vi / 4
        print(f"threshold {threshold}: PRI {pri:.3f}, VI {vi:.3f}, covering {covering:.3f}")
    classifiers = json.loads(CLASSIFIERS_FILE.read_bytes())
    classifiers[options.features] = {
        "threshold": max(merits, key=merits.get),
        "layers": [[matrix.tolist(), bias.tolist()] for matrix, bias in layers],
    }
    CLASSIFIERS_FILE.write_text(json.dumps(classifiers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
