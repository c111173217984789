import io

import numpy as np
import pytest
from PIL import Image
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import kseg
from kseg.lesson import limits, script
from kseg.lesson.plan import PLAN
from kseg.lesson.plane import Plane
from kseg.reading import plane


def run(shape, **settings):
    points = plane.of_shape(shape)
    result = kseg.segment(points.picture, **{"k": plane.SHAPES[shape].k} | settings)
    return points.levels.astype(float), result, script.one_run(Plane(points), result.model)


def plotted(frames):
    return [value for _, value in frames[-1].chart["lines"][0]["points"]]


@pytest.mark.parametrize("shape", plane.SHAPES)
def test_k_means_in_the_plane_ends_where_scikit_learns_does(shape):
    x, result, frames = run(shape, init="random", tolerance=1e-6)
    theirs = KMeans(result.k, init=result.starts[:, :2], n_init=1, tol=0).fit(x)
    assert frames[-1].centers[:, :2] == pytest.approx(theirs.cluster_centers_, abs=1e-3)
    assert f"final error is {(theirs.inertia_ / len(x)) ** 0.5:.2f}." in frames[-1].sentence


def test_em_plots_the_negative_log_likelihood_and_draws_its_covariances():
    x, result, frames = run("stretched", refine="em")
    state = result.trace.states[-1]
    shapes = state.covariances[:, :2, :2]
    parts = zip(state.priors, state.centers[:, :2], shapes, strict=True)
    density = sum(prior * multivariate_normal(mean, shape).pdf(x) for prior, mean, shape in parts)
    values, axes = plotted(frames), frames[-1].ellipsoids[..., :2]
    assert values[-1] == pytest.approx(-np.log2(density).mean(), abs=1e-3)
    assert values == sorted(values, reverse=True)
    assert axes.swapaxes(1, 2) @ axes == pytest.approx(4 * shapes, abs=1e-6)


def test_fcm_plots_its_own_objective():
    x, result, frames = run("blobs", init="random", refine="fcm")
    squared = np.square(x[:, None] - result.centers[:, :2]).sum(axis=2)
    shares = 1 / squared / (1 / squared).sum(axis=1, keepdims=True)
    values = plotted(frames)
    assert values[-1] == pytest.approx((shares**2 * squared).sum(axis=1).mean() ** 0.5, abs=1e-3)
    assert values == sorted(values, reverse=True)


def test_the_landscape_is_highest_at_each_peak_and_flat_once_it_is_taken():
    _, result, frames = run("blobs", init="subtractive", ra=0.3, rb=0.45)
    by_title = {frame.title: np.asarray(Image.open(io.BytesIO(frame.image))) for frame in frames}
    for number, (x, y, _) in enumerate(result.starts[:3], start=1):
        before, after = by_title[f"Take peak {number}"], by_title[f"Flatten around start {number}"]
        place = int((1 - y / 255) * len(before)), int(x / 255 * len(before))
        assert before[place] == before.max() and after[place] <= 1


@pytest.mark.parametrize("shape", ["moons", "rings"])
def test_no_start_finds_these_shapes_but_neighbours_do(shape):
    points = plane.of_shape(shape)

    def fit(settings):
        return kseg.segment(points.picture, settings=settings).model

    frames = limits.frames(Plane(points), kseg.Settings(k=2), fit)
    assert adjusted_rand_score(points.groups, limits.by_neighbours(points.levels, 2)) == 1
    assert adjusted_rand_score(points.groups, kseg.segment(points.picture, 2).labels[0]) < 0.4
    assert "no start can lead it here" in frames[-2].sentence
    assert "no point lands in the wrong group" in frames[-1].sentence


@pytest.mark.parametrize(
    "shape, k, words",
    [("outliers", 3, "a good start finds them"), ("moons", 1, "Try k = 2"), ("blobs", 2, "k = 4")],
)
def test_the_start_is_cleared_or_blamed_only_with_cause(shape, k, words):
    points = plane.of_shape(shape)
    frames = limits.frames(
        Plane(points), kseg.Settings(k=k), lambda each: kseg.fit(points.picture, settings=each)
    )
    assert words in frames[-2].sentence


def test_a_code_for_missing_values_does_not_squeeze_the_rest(tmp_path):
    rows = np.random.default_rng(0).uniform(0, 6, (40, 2))
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",")
    np.savetxt(tmp_path / "b.csv", [*rows, (99999, -999)], delimiter=",")
    clean, coded = kseg.plane(tmp_path / "a.csv"), kseg.plane(tmp_path / "b.csv")
    assert coded.pixels[0].tolist() == [*clean.pixels[0].tolist(), [255, 0, 0]]
    assert "1 row" in coded.notes[0]


def test_the_plan_takes_fifty_minutes_and_its_claim_on_outliers_holds():
    assert sum(part.minutes for part in PLAN) == 50
    for rb, is_fooled in (0.2, False), (1, True):
        starts = run("outliers", init="subtractive", ra=0.15, rb=rb)[1].starts
        assert (starts[:, 0].max() > 150) == is_fooled


@pytest.mark.parametrize(
    "text",
    [
        "mass,length\n−1.5,10\n-0.5,1020\n1,30\n",
        "name,mass,length\na,1.5,10\nb,2.5,1020\nc,4,30\n",
        "Trial 4\n\nname;mass;length\r\na;1,5;10\r\nb;2,5;1.020\r\nc;4;30\r\nTotal;8;1.060\r\n",
        "mass\tlength\n1.5\t10\nNA\t7\n2.5\t1,020\n4\t30\n",
        "mass, length\n(1.5), 10\n−0.5, 1020\n１, 30\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_is_read_as_people_save_it(tmp_path, text, encoding):
    (path := tmp_path / "t.csv").write_text(text, encoding)
    pixels = kseg.plane(path, ["mass", "length"]).pixels
    assert pixels[0].tolist() == [[10, 10, 0], [104, 245, 0], [245, 15, 0]]


@pytest.mark.parametrize(
    "text, cause",
    [("", "two columns"), ("a,b\nx,1\ny,2\n", "two columns"), ("a;b\n1,234;5\n2;6\n", "1,234")],
)
def test_a_table_that_cannot_be_read_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(kseg.KsegError, match=cause):
        kseg.plane(path)


def test_a_long_table_is_sampled_and_says_so():
    picture = kseg.plane(np.random.default_rng(0).uniform(0, 255, (6000, 2)))
    assert picture.pixels.shape == (1, 5000, 3)
    assert picture.notes == ("These are a random 5,000 of the 6,000 points.",)
