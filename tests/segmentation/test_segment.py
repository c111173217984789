import math
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from coloraide import Color
from skimage.color import rgb2lab

import kseg
import reference
from drawings import BLUE, GREEN, RED, blobs, flag
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.color import spaces
from kseg.color.names import color_names
from kseg.picture.table import count_colors
from kseg.segmentation.settings import Settings, parse


@pytest.mark.parametrize("seed", range(60))
def test_properties_of_any_result(seed):
    generator = np.random.default_rng(seed)
    shape = generator.integers(1, (4, 30, 150)[seed % 3], 2)
    pixels = (
        generator.integers(0, generator.choice([2, 6, 256]), (*shape, 3))
        * generator.choice([1, 51])
    ).astype(np.uint8)
    settings = {
        name: str(generator.choice(list(options)))
        for name, options in [("init", STARTS), ("refine", REFINEMENTS), ("space", spaces.SPACES)]
    }
    k = int(generator.choice([1, 2, 3, 9, 64]))
    result, x = kseg.segment(pixels, k=k, **settings), reference.points(pixels)
    labels = result.labels.ravel()
    assert len(result.centers) == len(result.starts) == min(k, len(np.unique(x, axis=0)))
    assert result.shares == pytest.approx(np.bincount(labels, minlength=result.k) / len(x))
    assert result.rmse == pytest.approx(np.sqrt(np.mean((x - result.centers[labels]) ** 2)))
    assert np.array_equal(result.image, np.rint(result.centers)[result.labels])
    assert (np.diff(spaces.luma(result.centers)) >= 0).all()
    if settings["space"] == "rgb" and settings["refine"] != "em":
        distances = np.linalg.norm(x[:, None] - result.centers, axis=2)
        assert distances[np.arange(len(x)), labels] == pytest.approx(distances.min(axis=1))
    # Only how often each colour occurs can matter, not where.
    shuffled = generator.permutation(pixels.reshape(-1, 3)).reshape(pixels.shape)
    assert np.array_equal(kseg.segment(shuffled, k=k, **settings).centers, result.centers)


@pytest.mark.parametrize("refine", REFINEMENTS)
@pytest.mark.parametrize("space", spaces.SPACES)
@pytest.mark.parametrize("init", [*STARTS, [(0, 0, 0)] * 5])
def test_fewer_colours_than_k(refine, space, init):
    result = kseg.segment(flag(), k=5, refine=refine, space=space, init=init)
    assert result.centers.tolist() == [list(BLUE), list(RED), list(GREEN)]
    assert (result.rmse, result.psnr) == (0, math.inf)
    assert "only 3 colours" in result.notes[0]


@pytest.mark.parametrize("side", [40, 1201, 2500])
def test_both_ways_of_counting_are_exact(side):
    generator = np.random.default_rng(0)
    pixels, visible = (
        generator.integers(0, 8, (side, side, 3), np.uint8) * 36,
        generator.random((side, side)) < 0.9,
    )
    codes, counts = np.unique(pixels[visible] @ np.array([1, 256, 65536]), return_counts=True)
    table = count_colors(pixels, visible)
    assert (table.codes.tolist(), table.counts.tolist()) == (codes.tolist(), counts.tolist())


def test_memory_grows_by_under_four_bytes_a_pixel():
    def peak(tiles):
        pixels = np.tile(blobs(0, side=100), (tiles, 30, 1)).copy()
        pixels.flags.writeable = False  # or else the result must keep a copy
        tracemalloc.start()
        assert kseg.segment(pixels).rmse > 0
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert (peak(160) - peak(20)) / (140 * 30 * 100 * 100) < 4


def test_arrays_of_every_layout_give_one_result_and_are_not_changed():
    pixels = flag()
    opaque = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    layouts = [
        np.asfortranarray(pixels),
        pixels.repeat(2, axis=1)[:, ::2],
        pixels[::-1].copy()[::-1],
        opaque,
        opaque / 255,
    ]
    layouts += [
        pixels / 255,
        pixels.astype(np.float32),
        pixels.astype(int),
        pixels.astype(np.uint16) * 257,
    ]
    for array in layouts:
        array.flags.writeable = False
        assert np.array_equal(kseg.segment(array).image, pixels)
    assert kseg.segment(pixels[..., 0]).centers[:, 1].tolist() == [45, 55, 205]
    assert kseg.segment(pixels[..., 0] > 99).centers[:, 0].tolist() == [0, 255]


def test_a_result_outlives_changes_to_its_array_and_can_be_pickled():
    pixels = flag()
    result = kseg.segment(pixels)
    pixels[:] = 0
    assert np.array_equal(pickle.loads(pickle.dumps(result)).image, flag())


@pytest.mark.parametrize(
    "array",
    [
        "photo.jpg",
        None,
        np.zeros(5),
        np.zeros((3, 9, 9)),
        np.zeros((0, 4, 3)),
        np.full((2, 2), np.nan),
        np.full((2, 2), -9),
        np.zeros((2, 2), complex),
        np.zeros((2, 2, 4)),
    ],
)
def test_bad_arrays_get_a_clear_error(array):
    with pytest.raises(kseg.PictureError):
        kseg.segment(array)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "k": [0, 65, 2.5, True, "three"],
        "ra": [0, -1, math.nan, math.inf, "x"],
        "sigma": [0, "auto"],
        "init": ["best", [(1, 2)], [(0, 0, 300)], [], np.zeros((65, 3))],
        "refine": [None, ["em"]],
        "kernel": ["linear"],
        "tolerance": [0],
        "seed": [-1, 10**400],
        "crop": [(0, 0, 0, 1), (0, 0, 2, 2), "all"],
        "background": [(1, 2), "white"],
        "colour": [1],
    }.items(),
)
def test_a_bad_setting_is_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            kseg.segment(flag(), **{name: value})


def test_given_starts_must_agree_with_k():
    with pytest.raises(ValueError, match="init has 2 colours"):
        kseg.segment(flag(), k=3, init=[RED, BLUE])


def test_settings_survive_being_written_as_text():
    settings = Settings.of(
        init=[RED, BLUE], ra=0.25, background=GREEN, crop=(0, 0.1, 0.5, 1), seed=7
    )
    assert (
        Settings.of(**{name: parse(name, text) for name, text in settings.changed().items()})
        == settings
    )
    assert parse("init", "KMeans++") == "kmeans++"


def test_colour_spaces_match_their_references():
    rgb = np.random.default_rng(0).integers(0, 256, (500, 3), np.uint8)
    assert pytest.approx(rgb2lab(rgb), abs=0.02) == spaces.to_lab(rgb.T).T
    assert (
        pytest.approx(
            np.array([Color("srgb", one / 255).convert("oklab").coords() for one in rgb]), abs=2e-4
        )
        == spaces.to_oklab(rgb.T).T
    )
    for space in spaces.SPACES:
        assert np.array_equal(
            spaces.from_working(spaces.to_working(rgb.T, space, 0.3), space, 0.3), rgb.T
        )


@pytest.mark.parametrize("space", ["lab", "oklab"])
def test_a_low_lightness_weight_keeps_a_colour_with_its_shadow(space):
    pixels = np.uint8([[(190, 140, 130), (90, 55, 50), (130, 170, 130), (50, 80, 50)]])
    assert len(set(kseg.segment(pixels, k=2).labels[0, [0, 2]])) == 1
    red, shaded_red, green, shaded_green = kseg.segment(
        pixels, k=2, space=space, lightness=0.1
    ).labels[0]
    assert red == shaded_red != green == shaded_green


def test_colour_names():
    known = {
        "red": RED,
        "green": GREEN,
        "blue": BLUE,
        "white": (255, 255, 255),
        "black": (0, 0, 0),
        "grey": (128, 128, 128),
    }
    known |= {
        "brown": (139, 80, 30),
        "yellow": (250, 230, 20),
        "orange": (255, 140, 0),
        "pink": (255, 170, 200),
        "purple": (128, 30, 170),
        "red 2": (255, 0, 0),
    }
    assert color_names(np.array(list(known.values()), float)) == tuple(known)


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, kseg.cli; kseg.cli.parser(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"streamlit", "plotly", "pandas", "scipy", "pillow_heif"} & set(loaded)


def test_masked_pixels_are_left_out():
    assert kseg.segment(np.ma.masked_equal(flag(), BLUE[2]), k=2).left_out == pytest.approx(0.6)


def test_a_fit_on_many_pictures_weighs_every_pixel_alike():
    pictures = [flag(), flag()[:24], blobs(0)]
    pixels = np.vstack([picture.reshape(-1, 3) for picture in pictures])
    assert kseg.fit(pictures, k=1).centers[0] == pytest.approx(pixels.mean(axis=0), abs=0.01)
