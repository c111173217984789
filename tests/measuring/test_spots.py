"""Things and their spots, holes, a painted card, and scales for single pictures."""

from dataclasses import replace

import numpy as np
import pytest
from skimage.measure import label, regionprops

import kseg
from drawings import BLUE, GREEN, RED, spotted_leaves
from kseg import Edit
from kseg.counting.reference import NO_REFERENCE
from kseg.counting.rules import Card
from kseg.segmentation.models.model_file import model_json

LEFT_LEAF, RIGHT_LEAF, FIRST_SPOT = (0.25, 0.7), (0.7, 0.5), (0.75, 0.3)
SPOT = int((np.hypot(*np.ogrid[-9:10, -9:10]) < 6).sum())


@pytest.fixture(scope="module")
def model():
    fitted = kseg.fit(spotted_leaves(card=True), init=[BLUE, RED, GREEN, (240,) * 3], refine="none")
    known = {BLUE: "card", RED: "lesion", GREEN: "leaf", (240,) * 3: "paper"}
    names = [known[tuple(center)] for center in fitted.centers.round().tolist()]
    return fitted.described(names, [names.index("paper"), names.index("card")])


@pytest.fixture(scope="module")
def result(model):
    return kseg.apply(model, spotted_leaves(1))


def test_each_leaf_has_its_spots_zeros_included_and_the_ids_agree(result):
    found = kseg.objects(result, spots="lesion")
    leaves, spots = found.table, found.spots.table
    assert leaves["spots"].tolist() == [0, 3] and spots["on object"].tolist() == [2, 2, 2]
    assert leaves["spots' area (pixels)"].tolist() == [0, spots["area"].sum()] == [0, 3 * SPOT]
    assert leaves["lesion: share (%)"][1] == pytest.approx(300 * SPOT / leaves["area"][1], abs=1e-3)


def test_holes_are_those_of_scikit_image(result):
    table = kseg.objects(result).table
    regions = regionprops(label(result.labels >= 0))
    assert table["holes"].tolist() == [1 - region.euler_number for region in regions] == [1, 0]
    assert table["area"].tolist() == [region.area_filled for region in regions]
    assert table["area without holes"].tolist() == [region.area for region in regions]
    assert kseg.objects(spotted_leaves()).table["holes"].tolist() == [1, 0]


def test_a_false_spot_becomes_leaf_and_its_leaf_stays(result):
    found = kseg.objects(result, spots="lesion", edits=[Edit("drop", [FIRST_SPOT], "spots")])
    assert found.table["spots"].tolist() == [0, 2]
    assert [leaf.is_corrected for leaf in found.measurements] == [False, True]
    corrected = found.counted(result)
    assert corrected.included == result.included and corrected.class_pixels["lesion"] == 2 * SPOT
    share = found.table["lesion: share (%)"][1]
    assert share == pytest.approx(200 * SPOT / found.table["area"][1], abs=1e-3)


def test_cutting_a_spot_leaves_its_leaf_whole(result):
    cut = Edit("cut", [(0.72, 0.3), (0.78, 0.3)], "spots")
    assert kseg.objects(result, spots="lesion", edits=[cut]).table["spots"].tolist() == [0, 4]


def test_a_dropped_leaf_takes_its_spots_along(result):
    drop = [Edit("drop", [RIGHT_LEAF], "things")]
    found = kseg.objects(result, spots="lesion", edits=drop)
    assert (len(found), len(found.spots), found.counted(result).class_pixels["lesion"]) == (1, 0, 0)
    assert len(kseg.objects(result, of_class="lesion", edits=drop)) == 0
    other = found.changed([Edit("drop", [LEFT_LEAF], "things")])
    assert other.spots.table["on object"].tolist() == [1, 1, 1]


def test_a_cut_spares_the_neighbours_that_it_grazes():
    y, x = np.ogrid[:200, :200]
    discs = sum(np.hypot(x - 100, y - middle) < 25 for middle in (40, 100, 160))
    pixels = np.uint8([(240,) * 3, GREEN])[discs]
    areas = kseg.objects(pixels, edits=[Edit("cut", [(0.5, 0.28), (0.5, 0.72)])]).table["area"]
    assert sorted(areas / areas.max()) == pytest.approx([0.5, 0.5, 1, 1], abs=0.03)


def test_no_part_of_a_split_object_is_under_the_smallest():
    y, x = np.ogrid[:120, :200]
    pair = (np.hypot(x - 80, y - 60) < 30) | (np.hypot(x - 125, y - 60) < 18)
    pixels = np.uint8([(240,) * 3, GREEN])[pair.astype(int)]
    assert len(kseg.objects(pixels)) == 2
    assert kseg.objects(pixels, smallest=1500).table["area"].min() > 1500


def test_a_class_can_be_the_card_and_stray_pixels_of_it_give_no_scale(model):
    card = Card(model.names.index("card"), 4, "cm")
    saved = model_json(model.with_legend(replace(model.legend, card=card)))
    printed, stray = spotted_leaves(card=True), spotted_leaves()
    printed[165:170, 195:205] = GREEN
    stray[2::9, 200] = BLUE
    done = kseg.measure([printed, stray, printed[:180]], kseg.load_model(saved), objects=True)
    assert done.pictures["lesion: area (cm²)"][0] == pytest.approx(2 * SPOT * 4 / 900, abs=1e-5)
    assert done.pictures["objects"][0] == 2 and "card: share (%)" not in done.pictures
    assert [NO_REFERENCE in notes for notes in done.pictures["notes"]] == [False, True, True]


def test_pictures_fitted_on_their_own_share_their_objects_columns():
    pictures = [spotted_leaves(), spotted_leaves()[..., ::-1], spotted_leaves()[..., [1, 0, 2]]]
    table = kseg.measure(pictures, k=2, objects=True, scale=kseg.Scale(2)).objects
    assert not table.isna().any().any() and sum("share" in name for name in table) == 2
    assert list(table).index("area (mm²)") < list(table).index("area")


def test_a_spot_counts_for_the_leaves_that_it_lies_on(result):
    halves = Edit("cut", [(0.75, 0.1), (0.75, 0.9)], "things")
    across = Edit("join", [(0.74, 0.3), (0.76, 0.3)], "spots")
    found = kseg.objects(result, spots="lesion", edits=[halves, across])
    table, classes = found.table, found.counted(result).labels
    lesion = result.model.names.index("lesion")
    on_each = [np.count_nonzero(classes[found.labels == id] == lesion) for id in table["id"]]
    assert table["spots' area (pixels)"].tolist() == on_each and table["spots"].tolist() == [
        0,
        3,
        3,
    ]
