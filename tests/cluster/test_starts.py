import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples

import kseg
import reference
from drawings import blobs, encoded, patches
from kseg.cluster import radius_search
from kseg.cluster.choosing_k import chiu, silhouettes
from kseg.cluster.methods import STARTS
from kseg.cluster.points import nearest_to
from kseg.cluster.subtractive import KERNELS, Landscape, Picks
from kseg.picture.table import count_colors
from kseg.ui.samples import ASSETS


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("seed", "ra", "rb"), [(0, 0.5, 1.2), (1, 0.3, 0.45), (2, 0.4, 6)])
def test_subtractive_follows_its_equations(kernel, seed, ra, rb):
    pixels = blobs(seed) // 8 * 8  # with repeated colours, so that weights matter
    how = {"init": "subtractive"} if kernel == "linear" else {"kernel": kernel}
    result = kseg.segment(pixels, k=5, ra=ra, rb=rb, refine="none", **how)
    starts, ran_out = reference.subtractive(reference.points(pixels), 5, ra, rb, kernel)
    assert result.starts.tolist() == starts.tolist()
    assert result.model.seeds.ran_out == ran_out
    assert any("ran out" in note for note in result.notes) == bool(ran_out)


def test_starts_on_cells_are_near_those_on_every_pixel(photo):
    pixels = photo[::2, ::2]
    result = kseg.segment(pixels, k=3, ra=0.5, rb=0.75, init="subtractive")
    exact = reference.subtractive(reference.points(pixels), 3, 0.5, 0.75)[0]
    assert np.abs(result.starts - exact).max() <= 16


def test_ties_go_to_the_lowest_colour_code():
    pixels = np.array([[[200, 0, 0], [0, 200, 0], [0, 0, 200]]], np.uint8)
    assert kseg.segment(pixels, k=1, ra=0.5, rb=0.5).starts.tolist() == [[0, 0, 200]]


@pytest.mark.parametrize("init", STARTS)
def test_starts_are_distinct_colours_of_the_picture(photo, init):
    starts = set(map(tuple, kseg.segment(photo, k=20, init=init).starts))
    assert len(starts) == 20
    assert starts <= set(map(tuple, reference.points(photo)))


def test_random_starts_favour_common_colours_and_still_find_rare_ones():
    pixels = np.repeat(np.uint8([0, 100, 200]), [9000, 999, 1]).reshape(100, 100)
    runs = [kseg.segment(pixels, init="random", seed=seed).starts[:, 0] for seed in range(200)]
    assert all(sorted(run) == [0, 100, 200] for run in runs)
    assert 165 <= sum(run[0] == 0 for run in runs) <= 195


@pytest.mark.parametrize(
    "fixed", [{}, {"ra": 0.3}, {"rb": 0.9}, {"init": "subtractive"}, {"kernel": "cauchy"}]
)
@pytest.mark.parametrize("k", [2, 7, 20])
def test_typing_the_chosen_radii_gives_the_same_result(photo, fixed, k):
    chosen = kseg.segment(photo, k=k, **fixed)
    radii = {"ra": float(f"{chosen.ra:g}"), "rb": float(f"{chosen.rb:g}")}
    assert all(radii[name] == fixed[name] for name in radii.keys() & fixed)
    assert np.array_equal(kseg.segment(photo, k=k, **fixed | radii).centers, chosen.centers)


@pytest.mark.parametrize("k", [3, 8])
def test_the_default_start_matches_the_best_of_ten(photo, k):
    best = KMeans(k, n_init=10, random_state=0).fit(reference.points(photo))
    assert kseg.segment(photo, k=k).rmse <= 1.005 * (best.inertia_ / photo.size) ** 0.5


@pytest.mark.parametrize("rare", [False, True])
@pytest.mark.parametrize("count", range(2, 11))
def test_automatic_k_counts_well_separated_colours(count, rare):
    assert kseg.segment(kseg.load(patches(count, count, rare)), k="auto").k == count


def test_automatic_k_on_a_photo_and_on_one_colour(photo):
    assert 3 <= kseg.segment(photo, k="auto").k <= 6
    for spread in (3, 12):
        assert kseg.segment(blobs(0, side=100, count=1, spread=spread), k="auto").k == 1


def test_automatic_k_tells_few_real_colours_from_few_noisy_ones():
    halves = np.repeat([40, 200], 5000).reshape(100, 100)
    assert (
        kseg.segment(halves + np.random.default_rng(0).integers(-2, 3, (100, 100)), k="auto").k == 2
    )
    halves[0, :9] = 120
    assert kseg.segment(halves, k="auto").k == 3


def test_weighted_silhouettes_match_scikit_learn():
    pixels = blobs(3) // 16 * 16
    result, points = kseg.segment(pixels, k=4), count_colors(pixels).cloud().candidates(4)
    widths = silhouettes(points, np.sqrt(Landscape(points, "linear", 1).distances), result.centers)[
        1
    ]
    each = silhouette_samples(reference.points(pixels), result.labels.ravel())
    assert widths == pytest.approx(
        [each[result.labels.ravel() == i].mean() for i in range(4)], abs=1e-4
    )


@pytest.mark.parametrize(("counts", "expected"), [((40, 35, 25), 3), ((60, 38, 2), 2)])
def test_chius_rule_takes_high_peaks_and_misses_small_ones(counts, expected):
    pixels = np.repeat(np.uint8([[255, 0, 0], [0, 255, 0], [0, 0, 255]]), counts, axis=0)[None]
    assert chiu(Landscape(count_colors(pixels).cloud().candidates(3), "linear", 1)) == expected


@pytest.mark.parametrize("side", [7, 10])
@pytest.mark.parametrize("count", [2, 3, 6, 9])
def test_automatic_k_is_not_misled_by_the_fringes_of_small_patches(count, side):
    picture = kseg.load(patches(count, count, side=side))
    assert kseg.segment(picture, k="auto").k == kseg.fit([picture] * 2, k="auto").k == count


@pytest.mark.parametrize("size", [40, 70, 100])
def test_the_error_falls_as_k_rises_with_lettering_on_a_photo(size):
    image = Image.open(ASSETS / "meadow.jpg")
    ImageDraw.Draw(image).text((40, 300), "SALE", "red", font_size=size, stroke_width=2)
    picture = kseg.load(encoded(image, "JPEG"))
    assert (np.diff([kseg.segment(picture, k=k).rmse for k in range(2, 13)]) < 0).all()


def test_the_radii_are_judged_by_the_run_that_follows(photo, monkeypatch):
    """Here the heats flatter the second run, by handing it centres that its starts never reach."""
    cloud = count_colors(photo).cloud()
    landscape = Landscape(cloud.candidates(6), "linear", 1)
    picks = Picks(np.array([np.arange(6) * 40, np.arange(6)]), np.ones((2, 6)))
    real, best = radius_search.advance, kseg.segment(photo, k=6).centers

    def flattering(points, centers, rounds):
        if points is landscape.points:
            centers = np.array([centers[0], best])
        return real(points, centers, min(rounds, 1))

    monkeypatch.setattr(radius_search, "advance", flattering)
    assert radius_search.best_run(landscape, cloud.rough, picks, refined=True) == 0


@pytest.mark.parametrize("refined", [False, True])
def test_the_better_starts_win_wherever_they_stand(refined):
    cloud = count_colors(pixels := kseg.load(patches(0, 6)).pixels).cloud()
    landscape = Landscape(cloud.candidates(6), "linear", 1)
    colors = landscape.points.values.T
    spread = nearest_to(colors.T, kseg.segment(pixels, k=6).centers)
    huddled = np.argsort(np.square(colors - colors[0]).sum(axis=1))[:6]
    for best, indices in enumerate([[spread, huddled], [huddled, spread]]):
        picks = Picks(np.array(indices), np.ones((2, 6)))
        assert radius_search.best_run(landscape, cloud.rough, picks, refined) == best
