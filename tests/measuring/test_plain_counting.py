"""With no example, a count is right or there is none."""

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

import kseg
from kseg.counting.finding import find_shapes

Y, X = np.mgrid[:300, :400]
LEAF = np.hypot((X - 200) / 110, (Y - 150) / 55) < 1
RADIUS = np.hypot(X - 200, Y - 150)
PAPER, GREEN, RED = (235, 232, 225), (60, 120, 45), (150, 40, 30)


def discs(radius):
    """48 of them, in rows."""
    return np.hypot(X % 50 - 25, Y % 50 - 25) < radius


def laid(mask, color, under):
    cover = gaussian_filter(mask * 1.0, 0.7)[..., None]
    return cover * np.multiply(color, np.ones(3)) + (1 - cover) * np.asarray(under)


def photo(pixels, noise=2):
    grain = np.random.default_rng(0).normal(0, noise, (*pixels.shape[:2], 1))
    return (pixels + grain).clip(0, 255).astype(np.uint8)


def areas(pixels):
    return sorted(shape.area for shape in kseg.objects(pixels).shapes)


def is_refused(pixels):
    return "example" in kseg.measure([pixels], objects=True, k=1).pictures.problem[0]


@pytest.mark.parametrize(
    ("color", "ground", "noise"), [(90, 170, 25), (170, 90, 25), (40, 200, 40), (22, 8, 1)]
)
def test_noisy_and_dim_particles(color, ground, noise):
    found = areas(photo(laid(discs(11), color, ground), noise))
    assert len(found) == 48 and np.mean(found) == pytest.approx(discs(11).sum() / 48, rel=0.1)


@pytest.mark.parametrize("shadow", [X + 0.4 * Y > 260, abs(X - 200) < 85])
def test_a_leaf_in_a_broad_shadow(shadow):
    light = 1 - 0.5 * gaussian_filter(shadow * 1.0, 10)[..., None]
    assert areas(photo(laid(LEAF, GREEN, PAPER) * light)) == pytest.approx([LEAF.sum()], rel=0.02)


def test_a_leaf_on_a_vivid_uneven_blue():
    blue = np.dstack([0 * X, 90 + 30 * np.sin(X / 90) * np.cos(Y / 70), 0 * X + 255])
    assert areas(photo(laid(LEAF, GREEN, blue))) == pytest.approx([LEAF.sum()], rel=0.02)


@pytest.mark.parametrize(("ground", "dust", "noise"), [(230, 50, 2), (128, 50, 20), (25, 200, 8)])
def test_an_empty_tray_is_all_background(ground, dust, noise):
    specks = np.hypot(X % 130 - 60, Y % 110 - 40) < 2
    shading = 1 - 0.3 * (RADIUS[..., None] / 250) ** 2
    assert areas(photo(laid(specks, dust, ground) * shading, noise)) == []


def test_a_few_small_seeds_in_a_large_photo_are_not_dust():
    seeds = np.pad(discs(8)[:100, :150], ((900, 900), (1500, 1500)))
    assert len(areas(np.uint8([PAPER, RED])[seeds * 1])) == 6


def test_a_spotted_fruit_keeps_its_background_out_of_its_classes():
    fruit = photo(laid(discs(5) & (RADIUS < 110), RED, laid(RADIUS < 135, GREEN, PAPER)))
    result = kseg.segment(fruit, k=2, background="auto")
    assert result.included == pytest.approx((RADIUS < 135).sum(), rel=0.01)
    red = result.model.names[result.labels[125, 175]]
    assert len(kseg.objects(result, spots=red)) == 1


@pytest.mark.parametrize("margin", [0, 40])
def test_a_scanners_edge_is_no_leaf(margin):
    scan = laid(LEAF, GREEN, laid((Y < 3) & (X > 60), 40, PAPER))
    scan = np.pad(scan - PAPER, ((margin, margin), (margin, margin), (0, 0))) + PAPER
    assert areas(photo(scan)) == pytest.approx([LEAF.sum()], rel=0.01)


def test_coins():
    assert len(kseg.objects(skimage.data.coins())) == 24


@pytest.mark.parametrize(
    ("dish", "color", "table"),
    [
        (RADIUS < 135, (200, 170, 90), 30),
        ((abs(RADIUS - 135) < 3) & (X < 300), 120, 235),
        ((abs(RADIUS - 135) < 2) & (abs(X - 200) > 20) & (abs(Y - 150) > 20), 120, 235),
        ((abs(X - 200) < 165) & (abs(Y - 150) < 130), 225, (90, 60, 40)),
    ],
)
def test_a_dish_is_not_one_thing(dish, color, table):
    assert is_refused(photo(laid(discs(5) & (RADIUS < 110), RED, laid(dish, color, table))))


def test_a_spotted_leaf_and_a_lettered_box_are_not_dishes():
    spotted = laid((np.hypot(X % 25 - 12, Y % 25 - 12) < 4) & LEAF, RED, laid(LEAF, GREEN, PAPER))
    box = Image.fromarray(photo(laid((abs(X - 200) < 150) & (abs(Y - 150) < 100), RED, PAPER)))
    ImageDraw.Draw(box).text((85, 90), "Corn\nflakes 500", "yellow", font_size=48)
    assert len(areas(photo(spotted))) == len(areas(np.asarray(box))) == 1


def test_apparatus_that_reaches_in_is_not_counted_with_the_seeds():
    seeds = laid(discs(10) & (X < 300), RED, PAPER)
    assert len(areas(photo(seeds))) == 36
    assert is_refused(photo(laid(abs(X - 350) < 18, (70, 120, 220), seeds)))


def test_framing_changes_neither_a_dark_margin_nor_what_is_dust():
    blade = np.hypot((X - 200) / 106, (Y - 150) / 51) < 1
    tight = laid(blade, GREEN, laid(LEAF | (np.hypot(X - 40, Y - 40) < 11), 42, PAPER))
    wide = np.pad(tight, ((300, 300), (300, 300), (0, 0)), "edge")
    assert areas(photo(tight)) == pytest.approx([373, LEAF.sum()], rel=0.02)
    assert areas(photo(wide)) == pytest.approx(areas(photo(tight)), rel=0.01)


def test_mirrors_and_turns_give_the_same_pieces():
    lesions = gaussian_filter(np.random.default_rng(0).normal(size=(200, 260)), 4) > 0.04

    def pieces(mask):
        return sorted((shape.area, shape.is_clump) for shape in find_shapes(mask)[0])

    assert len(expected := pieces(lesions)) > len(find_shapes(lesions, splits=False)[0])
    for turns in range(4):
        assert pieces(np.rot90(lesions, turns)) == expected == pieces(np.rot90(lesions.T, turns))


def test_a_glint_is_no_hole():
    pixels = laid(LEAF & (RADIUS > 8), GREEN, PAPER)
    pixels[149:152, 259:262] = PAPER
    assert kseg.objects(photo(pixels)).measurements[0].holes == 1


def test_a_haze_of_specks_does_not_pass_for_the_usual_object():
    haze = (X % 4 == 0) & (Y % 4 == 0) | (np.hypot(X % 50, Y % 50 - 25) < 2)
    assert len(find_shapes(discs(12) | haze & ~discs(15))[0]) == 48


def test_a_long_strip_of_seeds():
    strip = np.tile(laid(discs(9), RED, PAPER)[:50], (1, 5, 1))
    assert len(areas(photo(strip))) == 40
