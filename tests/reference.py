"""The equations written the slow, obvious way, on every pixel. Nothing here comes from kseg."""

import itertools
import math
from collections import Counter

import numpy as np


def points(pixels):
    return pixels.reshape(-1, 3).astype(float)


def distances(x, centers):
    return np.array([[math.dist(point, center) for center in centers] for point in x])


def similarity(kernel, a, b, sigma):
    squared, dot = ((a - b) ** 2).sum(axis=-1), (a * b).sum(axis=-1)
    return {
        "linear": dot,
        "gaussian": np.exp(-squared / (2 * sigma**2)),
        "laplacian": np.exp(-np.sqrt(squared) / sigma),
        "cauchy": 1 / (1 + squared / sigma**2),
        "polynomial": (1 + dot / sigma**2) ** 2,
    }[kernel]


def subtractive(x, k, ra, rb, kernel="linear", sigma=0.5):
    """The starts, and how many came after the potential ran out."""
    x = np.array(sorted(map(tuple, x)))
    unit = x / 255

    def felt(i):
        a = unit[i]
        return (
            similarity(kernel, a, a, sigma)
            - 2 * similarity(kernel, a, unit, sigma)
            + similarity(kernel, unit, unit, sigma)
        )

    potential = np.array([np.exp(-4 * felt(i) / ra**2).sum() for i in range(len(x))])
    starts, ran_out = [], 0
    while len(starts) < k:
        best = potential.argmax()
        if potential[best] > 1e-9:
            potential = potential - potential[best] * np.exp(-4 * felt(best) / rb**2)
        else:
            copies = np.array([(x == point).all(axis=1).sum() for point in x])
            best = (copies * distances(x, starts).min(axis=1) ** 2).argmax()
            ran_out += 1
        starts.append(x[best])
    return np.array(starts), ran_out


def kmeans_round(x, centers):
    labels = distances(x, centers).argmin(axis=1)
    return np.array([x[labels == index].mean(axis=0) for index in range(len(centers))])


def fuzzy_round(x, centers, m=2, hesitation=lambda u: 0):
    rows = []
    for d in distances(x, centers):
        u = (
            (d == 0) * 1.0
            if d.min() == 0
            else np.array([1 / ((own / d) ** (2 / (m - 1))).sum() for own in d])
        )
        rows.append((u + hesitation(u)) ** m)
    weights = np.array(rows)
    return weights.T @ x / weights.sum(axis=0)[:, None]


def settle(one_round, x, centers, tolerance=1, **options):
    """The final centres, and the number of rounds."""
    for rounds in itertools.count(1):
        before, centers = centers, one_round(x, centers, **options)
        if np.abs(centers - before).max() < tolerance:
            return centers, rounds


def agreement(ours, theirs):
    """PRI, variation of information and covering."""
    ours, theirs, n = ours.ravel(), theirs.ravel(), ours.size
    pairs = list(itertools.combinations(range(n), 2))
    pri = sum((ours[i] == ours[j]) == (theirs[i] == theirs[j]) for i, j in pairs) / len(pairs)

    def entropy(values):
        return -sum(count / n * math.log2(count / n) for count in Counter(values).values())

    vi = 2 * entropy(zip(ours, theirs, strict=True)) - entropy(ours) - entropy(theirs)
    covering = sum(
        (theirs == g).mean()
        * max(
            ((theirs == g) & (ours == s)).sum() / ((theirs == g) | (ours == s)).sum()
            for s in set(ours)
        )
        for g in set(theirs)
    )
    return pri, vi, covering
