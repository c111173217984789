import numpy as np
import pytest
from PIL import Image
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import kseg
from drawings import BLUE, GREEN, RED, flag, noisy
from kseg.cluster.cells import Cloud
from kseg.cluster.loop import refine
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.cluster.points import Points
from kseg.features import dinov2, region_graph, superpixels
from kseg.segmentation.models.base import UNLIKE
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.result import label
from kseg.segmentation.scene import prepare
from kseg.ui.samples import ASSETS

BOTH = ["place", "things"]


@pytest.fixture(scope="module")
def coffee():
    return kseg.load(ASSETS / "coffee.jpg").pixels


@pytest.mark.parametrize("dimension", [1, 5, 16])
def test_weighted_points_of_any_dimension_match_scikit_learn(dimension):
    generator = np.random.default_rng(dimension)
    values, weights = generator.normal(100, 40, (dimension, 300)), generator.integers(1, 9, 300)
    cloud, settings = Cloud(Points(values, weights, values)), kseg.Settings(tolerance=1e-9)
    starts = STARTS["kernel-subtractive"].pick(cloud, 4, settings).centers
    peer = KMeans(4, init=starts, n_init=1, tol=0).fit(values.T.repeat(weights, axis=0))
    assert refine(cloud, starts, settings).states[-1].centers == pytest.approx(
        peer.cluster_centers_
    )


@pytest.mark.parametrize("features", BOTH)
@pytest.mark.parametrize(
    "settings",
    [
        *({"init": name} for name in STARTS),
        *({"refine": name} for name in REFINEMENTS),
        {"k": "auto"},
        {"init": [RED, GREEN]},
        {"crop": (0.2, 0.1, 0.9, 0.8), "space": "lab"},
        {"background": (200, 120, 70)},
    ],
    ids=str,
)
def test_centres_and_scores_are_the_pixels_and_survive_saving(photo, features, settings):
    result = kseg.segment(photo, features=features, **settings)
    inside = result.labels >= 0
    assert np.array_equal(inside, kseg.segment(photo, **settings).labels >= 0)
    x, labels = photo[inside].astype(float), result.labels[inside]
    means = np.array([x[labels == index].mean(axis=0) for index in range(result.k)])
    assert result.centers == pytest.approx(means)
    assert result.rmse == pytest.approx(np.sqrt(np.mean((x - means[labels]) ** 2)))
    loaded = kseg.load_model(model_json(result.model))
    assert np.array_equal(kseg.apply(loaded, photo).labels, result.labels)
    assert model_json(loaded) == model_json(result.model)
    assert UNLIKE not in result.notes


def test_place_parts_two_patches_of_one_colour_only_when_it_weighs():
    pixels = np.full((60, 180, 3), 250, np.uint8)
    pixels[10:50, 5:45] = pixels[10:50, 135:175] = RED
    heavy, none = (kseg.segment(pixels, 4, features="place", place=w).labels for w in (1, 0))
    assert heavy[30, 25] != heavy[30, 155]
    assert none[30, 25] == none[30, 155]


def test_things_part_cup_saucer_and_table_in_every_picture_of_a_set(coffee):
    height, width = coffee.shape[:2]
    spots = {
        "table": [(0.9, 0.3), (0.1, 0.75)],
        "saucer": [(0.25, 0.62), (0.75, 0.6)],
        "cup": [(0.48, 0.33), (0.48, 0.15)],
    }
    mirrored = coffee[:, ::-1] // 4 * 3
    model = kseg.fit([coffee, mirrored], k=4, features="things")
    first, second = kseg.apply(model, coffee).labels, kseg.apply(model, mirrored).labels[:, ::-1]
    found = [{first[int(y * height), int(x * width)] for x, y in own} for own in spots.values()]
    assert [len(own) for own in found] == [1, 1, 1]
    assert len(set.union(*found)) == 3
    assert (first == second).mean() > 0.85


def test_edges_are_those_of_the_full_picture():
    y, x = np.ogrid[:1500, :2400]
    disc = np.hypot(x - 1111, y - 777) < 503
    pixels = noisy(np.where(disc[..., None], RED, BLUE), np.random.default_rng(0), 3)
    labels = kseg.segment(pixels, 2, features="place", place=0.1).labels
    assert ((labels == labels[777, 1111]) != disc).sum() < 0.2 * 2 * np.pi * 503


def test_the_network_runs_once_and_a_reduced_scene_keeps_the_scores(photo, monkeypatch):
    settings = kseg.Settings(features="things", k=5)
    scene = prepare(kseg.Picture(photo), settings)
    monkeypatch.setattr(dinov2, "forward", None)
    small = scene.reduced(50)
    assert (
        label(fit_scene(small, settings), small).rmse
        == kseg.segment(photo, 5, features="things").rmse
    )


@pytest.mark.parametrize("features", BOTH)
@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (700, 2), (30, 30)])
def test_awkward_shapes_and_hidden_colours(features, shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    pixels[..., 3] = np.where(pixels[..., 3] > 60, 255, 0)
    pixels[0, 0, 3] = 255
    labels = kseg.segment(pixels, features=features).labels
    assert np.array_equal(labels >= 0, pixels[..., 3] > 0)
    pixels[pixels[..., 3] == 0] = 0
    assert np.array_equal(kseg.segment(pixels, features=features).labels, labels)


def test_pooling_is_bounded_and_keeps_the_weights(photo, monkeypatch):
    monkeypatch.setattr(superpixels, "_MOST_POOLED", 2000)
    table = prepare(kseg.Picture(photo), kseg.Settings(features="place")).table
    pooled = superpixels.pool_superpixels([table] * 10, 4)
    assert len(pooled) <= 2000
    assert pooled.counts.sum() == pytest.approx(10 * table.counts.sum(), rel=0.05)


@pytest.mark.parametrize("features", ["color", "things"])
def test_regions_leave_shaded_paper_whole(features):
    photo = Image.open(ASSETS / "meadow.jpg").resize((300, 300)).crop((0, 220, 80, 300))
    pixels = np.full((300, 420, 3), (235, 232, 225), float)
    for left in (40, 170, 300):
        pixels[100:180, left : left + 80] = photo
    pixels *= np.linspace(0.7, 1, 300)[:, None, None]
    found = kseg.regions(noisy(pixels, np.random.default_rng(0), 2), features=features)
    assert found.max() + 1 == 4


def test_a_clustered_model_says_when_a_picture_is_unlike_its_own(photo):
    model = kseg.segment(photo).model
    assert UNLIKE not in kseg.apply(model, photo[::-1, 3:]).notes
    assert UNLIKE in kseg.apply(model, flag()).notes


def test_things_do_not_depend_on_the_number_of_threads(coffee):
    def centers(threads):
        with threadpool_limits(threads):
            return kseg.segment(coffee, 8, features="things").model.clusters.centers

    assert np.array_equal(centers(1), centers(2))


def test_regions_by_things_heed_the_network(coffee, monkeypatch):
    heeding = kseg.regions(coffee, features="things")
    assert not np.array_equal(heeding, kseg.regions(coffee))
    real = region_graph.patch_features
    monkeypatch.setattr(region_graph, "patch_features", lambda *given: real(*given)[:, ::-1, ::-1])
    assert not np.array_equal(heeding, kseg.regions(coffee, features="things"))


@pytest.mark.parametrize("k", [2, 6, 20, 64])
def test_things_has_enough_whole_regions_and_exact_scores(coffee, k):
    result = kseg.segment(coffee, k, features="things")
    regions = len(prepare(result.picture, result.model.settings).table)
    assert 1.5 * k <= regions < 3 * k + 20 and len(np.unique(result.labels)) == k
    errors = coffee - result.centers[result.labels]
    assert result.rmse == pytest.approx(np.sqrt(np.square(errors).mean())) and not result.notes


def test_no_edge_of_things_lies_along_a_grid(coffee):
    labels = kseg.segment(coffee[:321, :481], 20, features="things").labels
    for steps in (
        (labels[1:] != labels[:-1]).sum(axis=1),
        (labels[:, 1:] != labels[:, :-1]).sum(axis=0),
    ):
        on_tiles = steps[19::20].mean()
        assert on_tiles < 1.3 * steps.mean()
