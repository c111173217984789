import numpy as np
import pytest
import skfuzzy
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import kseg
import reference
from drawings import blobs, flag
from kseg.cluster import lloyd, loop
from kseg.cluster.points import VARIANCE_FLOOR, Points


def final(result):
    return result.trace.states[-1].centers


EQUATIONS = [
    ({"refine": "kmeans"}, reference.kmeans_round, {}),
    ({"refine": "fcm"}, reference.fuzzy_round, {}),
    ({"refine": "fcm", "fuzziness": 1.5}, reference.fuzzy_round, {"m": 1.5}),
    (
        {"refine": "ifcm"},
        reference.fuzzy_round,
        {"hesitation": lambda u: 1 - u - (1 - u**0.85) ** (1 / 0.85)},
    ),
    (
        {"refine": "ifcm", "hesitation": "sugeno"},
        reference.fuzzy_round,
        {"hesitation": lambda u: 1 - u - (1 - u) / (1 + 2 * u)},
    ),
    ({"refine": "ifcm", "yager": 1}, reference.fuzzy_round, {}),
]


@pytest.mark.parametrize(("settings", "one_round", "options"), EQUATIONS)
@pytest.mark.parametrize("seed", range(2))
def test_refinements_follow_their_equations(settings, one_round, options, seed):
    pixels = blobs(seed) // 4 * 4
    result = kseg.segment(pixels, k=4, init="random", seed=seed, **settings)
    centers, rounds = reference.settle(
        one_round, reference.points(pixels), result.starts, **options
    )
    assert final(result) == pytest.approx(centers, abs=1e-6)
    assert (result.iterations, result.trace.stop) == (rounds, "settled")


@pytest.mark.parametrize("k", [3, 8])
def test_kmeans_matches_scikit_learn_from_the_same_starts(photo, k):
    result = kseg.segment(photo, k=k)
    peer = KMeans(k, init=result.starts, n_init=1).fit(reference.points(photo))
    assert result.trace.rough_rounds > 0
    assert result.rmse == pytest.approx((peer.inertia_ / photo.size) ** 0.5, rel=0.005)


def test_fcm_matches_scikit_fuzzy_from_the_same_starts(photo):
    result, x = kseg.segment(photo, refine="fcm", tolerance=0.001), reference.points(photo)
    first = 1 / (reference.distances(x, result.starts).T ** 2 + 1e-12)
    centers = skfuzzy.cmeans(x.T, 3, 2, 1e-5, 500, init=first / first.sum(axis=0))[0]
    assert final(result) == pytest.approx(centers, abs=0.02)


def test_em_by_default_converges_as_scikit_learn_does_from_the_same_starts(photo):
    result, x = kseg.segment(photo, refine="em"), reference.points(photo)
    nearest = reference.distances(x, result.starts).argmin(axis=1)
    groups = [x[nearest == index] for index in range(3)]
    peer = GaussianMixture(
        3,
        tol=1e-9,
        max_iter=1000,
        reg_covar=VARIANCE_FLOOR,
        means_init=[group.mean(axis=0) for group in groups],
        weights_init=[len(group) / len(x) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(group.T, bias=True)) for group in groups],
    ).fit(x)
    state = result.trace.states[-1]
    assert state.centers == pytest.approx(peer.means_, abs=0.1)
    assert state.priors == pytest.approx(peer.weights_, abs=0.002)
    theirs = peer.means_[peer.predict(x)]
    assert (np.abs(result.centers[result.labels.ravel()] - theirs).max(axis=1) < 1).mean() > 0.998


def test_the_worked_pixel_joins_the_nearer_centre():
    pixels = np.uint8([[[24, 64, 186], [255, 191, 59], [255, 245, 11]]])
    result = kseg.segment(pixels, init=pixels[0, 1:], refine="none")
    assert result.image[0, 0].tolist() == [255, 191, 59]
    assert result.rmse * 3 == pytest.approx(292.6072, abs=1e-4)


def test_an_empty_cluster_restarts_and_shares_stay_with_their_colours():
    result = kseg.segment(flag(), init=[(50, 80, 180), (50, 80, 180), (255, 255, 255)])
    assert result.rmse == 0
    assert result.shares.tolist() == [0.6, 0.2, 0.2]
    unused = kseg.segment(flag(), init=[(0, 0, 0), (50, 80, 180), (255, 255, 255)], refine="none")
    assert unused.shares.tolist() == [(unused.labels == index).mean() for index in range(3)]


def test_a_tie_goes_to_the_lower_index():
    result = kseg.segment(
        np.uint8([[0, 50, 100]]), init=[(0, 0, 0), (100, 100, 100)], refine="none"
    )
    assert result.labels.tolist() == [[0, 0, 1]]


def test_a_run_that_cannot_settle_stops_and_says_so(photo, monkeypatch):
    monkeypatch.setattr(loop, "MAX_ROUNDS", 3)
    result = kseg.segment(photo, refine="fcm", tolerance=1e-12)
    assert (result.iterations, result.trace.stop) == (6, "round limit")
    assert "limit of rounds" in result.notes[-1]


def test_em_restarts_a_start_that_owns_nothing(photo):
    assert (
        kseg.segment(
            photo, init=[(0, 0, 0), (200, 150, 100), (0, 255, 0)], refine="em"
        ).shares.min()
        > 0.01
    )


@pytest.mark.parametrize("dimension", [1, 3, 5, 6, 20])
def test_several_runs_move_as_each_would_alone(dimension):
    """Whole numbers from a small range, so that many points are tied between two centres."""
    generator = np.random.default_rng(0)
    values, weights = generator.integers(0, 9, (dimension, 500)), generator.integers(1, 9, 500)
    runs = np.array([np.unique(values.T, axis=0)[first : first + 5 : 2] for first in range(3)])
    moved = lloyd.move(Points(values, weights, values), runs.astype(float))
    for starts, centers in zip(runs, moved, strict=True):
        labels = np.square(values.T[:, None] - starts).sum(axis=2).argmin(axis=1)
        for label, center in enumerate(centers):
            assert center == pytest.approx(np.average(values, 1, weights * (labels == label)))
