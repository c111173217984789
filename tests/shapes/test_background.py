import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import kseg
from drawings import noisy
from kseg.shapes.background import NO_PLAIN_BACKGROUND
from kseg.ui.samples import ASSETS

Y, X = np.ogrid[:300, :400]
LEAF = np.hypot((X - 200) / 150, (Y - 150) / 80) < 1


def scene(paper, thing):
    shadow = gaussian_filter(np.roll(LEAF, (14, 10), (0, 1)) * 1.0, 5) * ~LEAF
    light = (1 - 0.3 * np.hypot(X - 150, Y - 150) ** 2 / 300**2) * (1 - 0.35 * shadow)
    return np.where(LEAF[..., None], thing, paper) * light[..., None]


@pytest.mark.parametrize("paper", [(240, 238, 232), (110, 190, 235), (35, 35, 38)])
def test_shading_and_shadow_are_background_and_a_pale_spot_is_not(paper):
    pixels = scene(paper, (60, 130, 45))
    pixels[130:170, 180:220] = 222, 222, 200
    result = kseg.segment(noisy(pixels, np.random.default_rng(0), 2), background="auto")
    assert ((result.labels >= 0) != LEAF).sum() < 0.005 * LEAF.sum()
    assert not result.notes


def test_each_picture_has_its_own_background():
    pictures = [np.uint8(scene(paper, (60, 130, 45))) for paper in [(240,) * 3, (110, 190, 235)]]
    model = kseg.fit(pictures, k=1, background="auto")
    assert model.centers[0] == pytest.approx([57, 124, 43], abs=3)


def test_a_grey_thing_on_white_is_found():
    pixels = np.where(LEAF[..., None], 185, np.full(3, 240))
    found = kseg.segment(noisy(pixels, np.random.default_rng(0), 3), background="auto").labels >= 0
    assert (found != LEAF).sum() < 0.01 * LEAF.sum()


@pytest.mark.parametrize("name", ["meadow", "brushes", "coffee"])
def test_a_photo_with_no_plain_background_says_so_and_loses_nothing(name):
    result = kseg.segment(kseg.load(ASSETS / f"{name}.jpg"), background="auto")
    assert (result.notes[0], result.left_out) == (NO_PLAIN_BACKGROUND, 0)


def test_a_flashs_hard_shadow_is_background_but_a_black_card_is_not():
    pixels = np.where(LEAF[..., None], (60, 110, 40), (215, 210, 205))
    pixels[np.roll(LEAF, 4, 0) & ~LEAF] = 42, 41, 42
    pixels[20:50, 20:70] = 42, 41, 42
    found = kseg.segment(np.uint8(pixels), background="auto").labels >= 0
    assert found[20:50, 20:70].all()
    assert (found[60:] != LEAF[60:]).sum() < 50


def test_a_black_spot_and_a_glint_belong_to_a_leaf_but_a_hole_does_not():
    pixels = np.where(LEAF[..., None], (60, 130, 45), (200, 200, 200))
    for left, gray in (120, 110), (190, 250), (260, 200):
        pixels[140:160, left : left + 20] = gray
    is_thing = kseg.segment(np.uint8(pixels), background="auto").labels >= 0
    assert is_thing[150, [130, 200, 270]].tolist() == [True, True, False]
