import doctest
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import skfuzzy
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from kseg import Clusterer
from kseg.cluster import loop
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.segmentation import estimator

IRIS, WINE = datasets.load_iris().data, datasets.load_wine().data


def blobs(rows, columns, groups, spread=1.0):
    return datasets.make_blobs(rows, columns, centers=groups, cluster_std=spread, random_state=3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("refine", REFINEMENTS)
@pytest.mark.parametrize("init", STARTS)
def test_every_method_passes_scikit_learns_checks(init, refine):
    checks = check_estimator(Clusterer(init=init, refine=refine), on_fail=None)
    assert len(checks) > 40
    assert {c["check_name"]: c["exception"] for c in checks if c["status"] == "failed"} == {}


def test_scikit_learn_is_loaded_only_with_the_estimator():
    script = "import sys, kseg; print('sklearn' in sys.modules, kseg.Clusterer())"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "False Clusterer()\n"


def test_the_docstrings_example_runs():
    outcome = doctest.testmod(estimator)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("prepare", [np.asarray, scale])
@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer"])
def test_one_run_is_near_the_best_of_ten(name, prepare):
    rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    rows, k = prepare(rows), len(set(classes))
    peer = KMeans(k, n_init=10, random_state=0).fit(rows)
    assert Clusterer(k).fit(rows).inertia_ < 1.02 * peer.inertia_


@pytest.mark.parametrize(("columns", "groups"), [(10, 5), (60, 25)])
def test_long_tables_keep_groups_that_three_directions_would_mix(columns, groups):
    rows, truth = blobs(20_000, columns, groups)
    assert adjusted_rand_score(truth, Clusterer(groups).fit_predict(rows)) == 1


@pytest.mark.parametrize("refine", ["kmeans", "fcm", "em"])
def test_an_outlier_does_not_hide_the_other_groups(refine):
    rows, truth = blobs(9000, 4, 3)
    rows[0], truth[0] = -99999, 3
    assert adjusted_rand_score(truth, Clusterer(4, refine=refine).fit_predict(rows)) == 1


def test_kmeans_matches_scikit_learn_from_the_same_starts_with_weights():
    weights = np.random.default_rng(0).random(len(WINE)).round(1)
    assert not weights.all()
    fit = Clusterer(5, init=WINE[:5], tolerance=1e-9).fit(WINE, sample_weight=weights)
    peer = KMeans(5, init=WINE[:5], tol=0).fit(WINE, sample_weight=weights)
    assert fit.cluster_centers_ == pytest.approx(peer.cluster_centers_)
    assert fit.labels_.tolist() == peer.labels_.tolist()
    assert fit.inertia_ == pytest.approx(peer.inertia_)
    assert fit.transform(WINE) == pytest.approx(peer.transform(WINE))
    assert fit.score(WINE[::2]) == pytest.approx(peer.score(WINE[::2]))
    assert not hasattr(fit, "predict_proba")


@pytest.mark.parametrize("fuzziness", [1.5, 2])
def test_fcm_matches_scikit_fuzzy(fuzziness):
    fit = Clusterer(refine="fcm", fuzziness=fuzziness, tolerance=1e-8).fit(IRIS)
    first = 1 / (cdist(fit.starts_, IRIS) ** 2 + 1e-12)
    centers, memberships, *_ = skfuzzy.cmeans(
        IRIS.T, 3, fuzziness, 1e-10, 500, init=first / first.sum(axis=0)
    )
    assert fit.cluster_centers_ == pytest.approx(centers, abs=1e-6)
    assert fit.predict_proba(IRIS) == pytest.approx(memberships.T, abs=1e-6)


@pytest.mark.parametrize(
    "rows", [IRIS, WINE, blobs(5000, 30, 3, spread=10)[0]], ids=["iris", "unlike units", "wide"]
)
def test_em_matches_scikit_learn_from_the_same_starts(rows):
    fit = Clusterer(refine="em", tolerance=1e-4).fit(rows)
    nearest = KMeans(3, init=fit.starts_, tol=0).fit_predict(rows)
    groups = [rows[nearest == index] for index in range(3)]
    peer = GaussianMixture(
        3,
        tol=1e-11,
        max_iter=2000,
        reg_covar=1e-9,
        means_init=[group.mean(axis=0) for group in groups],
        weights_init=[len(group) / len(rows) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(group.T, bias=True)) for group in groups],
    ).fit(rows)
    unit = rows.std(axis=0)
    assert (np.abs(fit.cluster_centers_ - peer.means_) / unit).max() < 1e-3
    assert (np.abs(fit.covariances_ - peer.covariances_) / np.outer(unit, unit)).max() < 1e-3
    assert fit.weights_ == pytest.approx(peer.weights_, abs=1e-4)
    assert np.abs(fit.predict_proba(rows) - peer.predict_proba(rows)).max() < 0.005


@pytest.mark.parametrize("refine", REFINEMENTS)
@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_scale_offset_and_constant_columns_change_nothing(refine, factor, offset):
    plain = Clusterer(refine=refine).fit(IRIS)
    rows = np.column_stack([IRIS * factor + offset, np.full(len(IRIS), 1e15 / 7)])
    moved = Clusterer(refine=refine).fit(rows)
    assert moved.labels_.tolist() == plain.labels_.tolist()
    centers = (moved.cluster_centers_[:, :4] - offset) / factor
    assert centers == pytest.approx(plain.cluster_centers_, abs=1e-3)
    assert moved.inertia_ / factor**2 == pytest.approx(plain.inertia_, rel=1e-3)


@pytest.mark.parametrize("init", STARTS)
def test_weights_are_repeats_in_any_order_and_of_any_size(init):
    rows, generator = blobs(8000, 5, 4, spread=5)[0], np.random.default_rng(0)
    counts = generator.integers(0, 4, len(rows))
    repeated = Clusterer(6, init=init, random_state=0).fit(
        generator.permutation(rows.repeat(counts, axis=0))
    )
    rows[counts == 0] = 1e12
    weighted = Clusterer(6, init=init, random_state=0).fit(rows, sample_weight=counts * 2.0**-70)
    assert weighted.cluster_centers_ == pytest.approx(repeated.cluster_centers_)


def test_a_few_rows_may_hold_nearly_all_the_weight():
    rows = blobs(6000, 3, 3)[0]
    weights = np.where(np.arange(len(rows)) < 2, 1, 1e-30)
    for init in STARTS:
        fit = Clusterer(4, init=init, random_state=0).fit(rows, sample_weight=weights)
        assert fit.transform(rows[:2]).min(axis=1) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("refine", REFINEMENTS)
@pytest.mark.parametrize("distinct", [1, 2])
def test_too_few_distinct_rows_repeat_a_centre(refine, distinct):
    rows = IRIS[:distinct].repeat(5, axis=0)
    with pytest.warns(ConvergenceWarning, match=f"distinct rows with weight, {distinct},"):
        fit = Clusterer(refine=refine).fit(rows)
    assert fit.cluster_centers_.shape == (3, 4)
    assert fit.cluster_centers_[fit.labels_] == pytest.approx(rows)


def test_more_clusters_than_a_byte_can_number():
    rows = np.indices((16, 16)).reshape(2, -1).T
    assert sorted(Clusterer(256).fit_predict(rows)) == list(range(256))


def test_the_radii_reported_repeat_the_run():
    fit = Clusterer(5).fit(WINE)
    again = Clusterer(5, ra=fit.ra_, rb=fit.rb_, sigma=fit.sigma_).fit(WINE)
    assert again.starts_.tolist() == fit.starts_.tolist()


def test_data_frames_keep_their_names():
    table = pd.DataFrame(IRIS, columns=list("abcd"))
    fit = Clusterer(2).set_output(transform="pandas").fit(table)
    assert fit.feature_names_in_.tolist() == list("abcd")
    assert fit.transform(table).columns.tolist() == ["clusterer0", "clusterer1"]
    with pytest.raises(ValueError, match="same order"):
        fit.predict(table[list("dcba")])


def test_a_wide_mixture_needs_little_more_memory_than_its_table():
    rows = blobs(3000, 150, 2)[0]
    tracemalloc.start()
    Clusterer(2, refine="em").fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * rows.nbytes


def test_a_run_that_cannot_settle_warns(monkeypatch):
    monkeypatch.setattr(loop, "MAX_ROUNDS", 2)
    with pytest.warns(ConvergenceWarning, match="after 2 rounds"):
        Clusterer(refine="fcm", tolerance=1e-9).fit(IRIS)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_clusters": 2.5}, "n_clusters must be a whole number from 1 to 256"),
        ({"n_clusters": 151}, "n_samples=150"),
        ({"init": "k-means++"}, "init must be one of"),
        ({"init": IRIS[:2]}, r"\(3, 4\), not \(2, 4\)"),
        ({"refine": "lloyd"}, "refine must be one of"),
        ({"ra": -1}, "ra must be a number"),
        ({"sigma": "wide"}, "sigma must be a number"),
        ({"fuzziness": 1}, "fuzziness must be a number"),
    ],
)
def test_bad_parameters_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Clusterer(**settings).fit(IRIS)


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="must not be negative"):
        Clusterer().fit(IRIS, sample_weight=np.linspace(-1, 1, len(IRIS)))
