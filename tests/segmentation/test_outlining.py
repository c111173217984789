import numpy as np
import pytest

import kseg
from drawings import spotted_leaves
from kseg.features.sam.decoder import Mark
from kseg.features.sam.network import network
from kseg.segmentation.outlining import Outliner, Prompt
from kseg.ui.samples import ASSETS

# From PyTorch and transformers, as benchmarks/network.py prints them: three logits, then the score.
CLICKED = [
    [0.788, 6.901, 1.994, 0.283],
    [-5.427, 8.879, -3.903, 0.978],
    [-1.283, 3.826, 0.756, 0.7],
]
REFINED = [
    [-5.559, 8.061, -2.656, 0.99],
    [-8.024, 6.99, -7.091, 0.987],
    [-10.429, 13.986, -8.265, 0.991],
]


def test_the_network_gives_the_reference_implementations_values():
    pixels = spotted_leaves().repeat(6, axis=0).repeat(3, axis=1)[:1024, :1024]
    encode, decode = network()
    embedding, places = (
        encode(pixels),
        np.array([[300, 600], [900, 600], [60, 150], [530, 1000]]) + 0.5,
    )
    clicked = decode.one(embedding, places[:1], [Mark.ON], None)
    refined = decode.one(
        embedding, places, [Mark.ON, Mark.OFF, Mark.TOP_LEFT, Mark.BOTTOM_RIGHT], clicked.logits[2]
    )
    for masks, expected in (clicked, CLICKED), (refined, REFINED):
        assert masks.logits[1:, 150, [10, 75, 225]] == pytest.approx(
            np.array(expected)[:, :3], abs=0.1
        )
        assert masks.scores[1:] == pytest.approx(np.array(expected)[:, 3], abs=0.01)


def disc(x, shape=(200, 400)):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(columns - x, rows - 100) < 70


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.fixture(scope="module")
def outliner():
    return Outliner(kseg.Picture(spotted_leaves(1)))


def test_clicks_add_and_take_away_and_a_box_chooses(outliner):
    left, right = (0.25, 0.7), (0.68, 0.5)
    assert overlap(outliner.mask(Prompt((right,))), disc(300)) > 0.95
    assert overlap(outliner.mask(Prompt((right, left))), disc(300) | disc(100)) > 0.9
    assert overlap(outliner.mask(Prompt((right,), (left,))), disc(300)) > 0.9
    assert overlap(outliner.mask(Prompt(box=(0.05, 0.1, 0.45, 0.9))), disc(100)) > 0.9


def test_a_click_on_a_spot_can_mean_the_spot_or_the_leaf(outliner):
    spot = ((0.75, 0.3),)
    count = len(outliner.readings(Prompt(spot)))
    areas = [outliner.mask(Prompt(spot, reading=n)).sum() for n in range(count)]
    assert min(areas) < 400 and max(areas) > 14_000


def test_an_outline_is_at_full_size_keeps_to_what_is_visible_and_cuts_out():
    pixels = np.dstack([spotted_leaves(), np.full((200, 400), 255, np.uint8)])
    pixels[:, 340:, 3] = 0
    pixels = pixels.repeat(5, axis=0).repeat(5, axis=1)
    mask = kseg.outline(pixels, on=[(0.68, 0.5)])
    assert overlap(mask[::5, ::5], disc(300) & (pixels[::5, ::5, 3] > 0)) > 0.95
    lifted = kseg.cut_out(pixels, mask)
    assert lifted.image().size == (2000, 1000)
    assert lifted.image(trim=True).size == pytest.approx((550, 700), abs=15)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900)])
def test_any_shape_of_picture_is_outlined(shape):
    assert kseg.outline(np.zeros((*shape, 3), np.uint8), [(1, 1)]).shape == shape


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "a click on the thing"),
        ({"on": (0.5, 0.5)}, "on must be a list"),
        ({"on": [(120, 80)]}, "fraction"),
        ({"box": (0.5, 0.5, 0.2, 0.9)}, "box must be"),
        ({"on": [(0.5, 0.5)] * 51}, "at most 50"),
    ],
)
def test_a_bad_prompt_is_named(given, cause):
    with pytest.raises(ValueError, match=cause):
        kseg.outline(spotted_leaves(), **given)


def test_a_large_mask_in_shreds_loses_to_a_clean_one():
    outliner = Outliner(kseg.load(ASSETS / "fig.jpg"))
    fig, flesh = (outliner.mask(Prompt((at,))) for at in [(0.62, 0.6), (0.57, 0.52)])
    assert fig[flesh].mean() > 0.99 and flesh[fig].mean() > 0.5


@pytest.mark.parametrize(
    ("labels", "clicks", "cause"),
    [
        (disc(100), (0.5, 0.5), "clicks must be a list"),
        (None, [(0.5, 0.5)], "H x W"),
        (disc(100)[:0], None, "H x W"),
        (disc(100).T, None, "200 x 400, which is not the shape"),
    ],
)
def test_a_bad_mask_to_cut_out_is_named(labels, clicks, cause):
    with pytest.raises(ValueError, match=cause):
        kseg.cut_out(spotted_leaves(), labels, clicks)
