import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import binary_dilation, gaussian_filter
from skimage.morphology import skeletonize

import kseg
from drawings import BLUE, GREEN, RED, encoded, flag, noisy, stripes_and_checks
from kseg.cli import main
from kseg.features import dinov2
from kseg.segmentation.models.base import UNLIKE
from kseg.segmentation.models.model_file import model_json
from kseg.segmentation.models.taught.detail import DETAIL_UNIT, detail_planes

NAMES = ["paper", "healthy", "diseased"]


def leaf(seed, spot=22):
    """Pixels, the true classes, and a stroke in each."""
    generator, (y, x) = np.random.default_rng(seed), np.ogrid[:160, :240]
    truth = (np.hypot((x - 120) / 100, (y - 80) / 60) < 1).astype(np.int8)
    truth[(np.hypot(x - 150, y - 80) < spot) & (truth > 0)] = 2
    colors = np.array([(240, 238, 230), (70, 135, 55), (150, 100, 40)]) * generator.uniform(0.8, 1)
    marks = np.full(truth.shape, -1)
    for row in (5, 80):
        marks[row : row + 3, 40:160] = truth[row : row + 3, 40:160]
    return noisy(colors[truth], generator, 4), truth, marks


def taught(**options):
    return kseg.teach([leaf(seed)[::2] for seed in range(2)], NAMES, **options)


@pytest.fixture(scope="module")
def model():
    return taught(ignored=[0])


@pytest.mark.parametrize("spot", [10, 35, 75])
def test_strokes_carry_over_to_new_pictures_however_much_is_diseased(model, spot):
    pixels, truth, _ = leaf(7, spot)
    result = kseg.apply(model, pixels)
    assert (result.labels != np.where(truth == 0, -1, truth)).mean() < 0.01
    assert result.class_shares["diseased"] == pytest.approx(
        (truth == 2).sum() / (truth > 0).sum(), abs=0.015
    )
    assert not result.notes


def test_teaching_is_repeatable_saves_whole_and_can_go_on(model):
    data, pixels = model_json(model), leaf(7)[0]
    assert model_json(taught(ignored=[0])) == data
    loaded = kseg.load_model(data)
    assert model_json(loaded) == data
    assert np.array_equal(kseg.apply(loaded, pixels).labels, kseg.apply(model, pixels).labels)
    assert np.array_equal(loaded.examples[1].marks, leaf(1)[2])
    marks = np.full(flag().shape[:2], 3)
    more = kseg.teach([*loaded.examples, (flag(), marks)], [*NAMES, "flag"], features="color")
    assert [kseg.apply(more, one).labels[20, 60] for one in (pixels, flag())] == [0, 3]


def test_colour_alone_needs_no_network_and_learns_a_class_of_several_colours(monkeypatch):
    monkeypatch.setattr(dinov2, "forward", None)
    pixels = noisy(
        np.tile(np.repeat([30, 130, 230], 30)[:, None], (40, 1, 3)), np.random.default_rng(0), 3
    )
    truth = np.tile(np.repeat([0, 1, 0], 30), (40, 1))
    marks = np.where(np.arange(40)[:, None] < 4, truth, -1)
    model = kseg.teach([(pixels, marks)], ["outer", "middle"], features="color")
    assert np.array_equal(kseg.apply(model, pixels).labels, truth)


def test_a_class_of_thin_lines_survives_and_a_thin_stroke_on_a_large_picture_counts():
    truth = np.zeros((1500, 2100), np.int8)
    truth[np.arange(1500) % 100 < 6] = 1
    marks = np.full(truth.shape, -1)
    marks[302, :900], marks[350, :900] = 1, 0
    pixels = np.uint8([GREEN, RED])[truth]
    model = kseg.teach([(pixels, marks)], ["leaf", "vein"], features="color")
    assert (kseg.apply(model, pixels).labels != truth).mean() < 0.005


def test_the_crop_holds_and_what_is_outside_it_is_not_saved():
    model = taught(features="color", crop=(0, 0, 0.7, 1))
    assert model.examples[0].pixels.shape == (160, 168, 3)
    labels = kseg.apply(model, leaf(3)[0]).labels
    assert (labels[80, 150], labels[:, 168:].max()) == (2, -1)


def test_an_unlike_picture_is_flagged_and_held_out_pictures_show_a_wrong_stroke(model, photo):
    assert UNLIKE in kseg.apply(model, photo).notes
    painted = [leaf(seed)[::2] for seed in range(4)]
    painted[3][1][painted[3][1] == 2] = 1
    rows = kseg.held_out(kseg.teach(painted, NAMES, features="color"))
    assert rows[3].confusion[1, 2] > 50
    assert rows[3].agreement < 0.9 < rows[0].agreement


def test_a_class_on_one_picture_only_is_not_tested():
    painted = [leaf(seed)[::2] for seed in range(3)]
    for _, marks in painted[1:]:
        marks[marks == 2] = -1
    rows = kseg.held_out(kseg.teach(painted, NAMES, features="color"))
    assert [row.confusion[2].sum() for row in rows] == [0, 0, 0]
    assert rows[0].agreement > 0.9


def test_a_class_that_nobody_painted_is_named_and_never_found():
    pixels, _, marks = leaf(0)
    result = kseg.apply(kseg.teach([(pixels, marks)], [*NAMES, "rust"], features="color"), pixels)
    assert result.class_shares["rust"] == 0
    assert "Nothing was painted as rust" in result.notes[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda marks: marks[1:], "its marks are 240 x 159"),
        (lambda marks: marks + 1, "from 0 to 2"),
        (lambda marks: marks / 2, "whole numbers"),
        (lambda marks: np.minimum(marks, 0), "at least two classes"),
        (lambda marks: 0 * marks - 1, "at least two classes"),
    ],
)
def test_bad_marks_name_their_cause(change, cause):
    pixels, _, marks = leaf(0)
    with pytest.raises(kseg.KsegError, match=cause):
        kseg.teach([(pixels, change(marks))], NAMES, features="color")


def test_a_damaged_taught_model_gives_a_result_or_our_own_error():
    data, refused = model_json(taught(features="color")), 0
    rubbish = [None, "x", "AAAA", -1, 0, 1e308, float("nan"), [], {}, [[1]], True]
    for generator in map(np.random.default_rng, range(300)):
        node = document = json.loads(data)
        while True:
            keys = list(node) if isinstance(node, dict) else range(len(node))
            key = keys[generator.integers(len(keys))]
            if not (isinstance(node[key], dict | list) and node[key]) or generator.random() < 0.2:
                break
            node = node[key]
        node[key] = rubbish[generator.integers(len(rubbish))]
        try:
            loaded = kseg.load_model(json.dumps(document).encode())
            assert np.isfinite(kseg.apply(loaded, flag()).rmse)
            assert len(loaded.examples) <= 2
        except kseg.KsegError:
            refused += 1
    assert 0 < refused < 300


def test_the_command_line_teaches_goes_on_and_applies(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        Path(name).mkdir()
        pixels, truth, _ = leaf(ord(name))
        Path(name, "leaf.png").write_bytes(encoded(pixels))
        Path(name, "leaf_mask.png").write_bytes(
            encoded(np.uint8([(0, 0, 0), (0, 176, 0), (255, 0, 0)])[truth])
        )
    assert main(["teach", "a", "--names", ",".join(NAMES), "--save-model", "m.json"]) == 2
    assert "leaf_mask.png: The mask has the colour ff0000" in capsys.readouterr().err
    names = "--names paper=black,healthy=green,diseased=red"
    assert main(f"teach a {names} --ignore paper --features color --save-model m.json".split()) == 0
    assert main(f"teach b {names} --model m.json --save-model m.json --overwrite".split()) == 0
    assert "from 2 pictures" in capsys.readouterr().out
    assert main(["segment", "b/leaf.png", "--model", "m.json", "--json"]) == 0
    shares = json.loads(capsys.readouterr().out)["classes"]
    assert shares == pytest.approx({"healthy": 0.92, "diseased": 0.08}, abs=0.005)


def test_many_masks_give_each_class_its_true_share_even_where_classes_overlap():
    generator = np.random.default_rng(0)
    truths = [(generator.random((60, 60)) < 0.1).astype(int) for _ in range(11)]
    pictures = [noisy(np.dstack([100 + 20 * truth] * 3), generator, 18) for truth in truths]
    model = kseg.teach(zip(pictures[1:], truths[1:], strict=True), ["a", "b"], features="color")
    assert kseg.apply(model, pictures[0]).shares[1] == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("shape", [(1, 900), (900, 2), (1, 2)])
def test_a_sliver_of_a_picture_can_be_taught_and_labelled(shape):
    truth = (np.arange(np.prod(shape)) * 2 // np.prod(shape)).reshape(shape)
    pixels = np.uint8([RED, BLUE])[truth]
    assert np.array_equal(
        kseg.apply(kseg.teach([(pixels, truth)], ["a", "b"]), pixels).labels, truth
    )


def test_texture_is_told_apart_best_with_the_network():
    pixels, truth = stripes_and_checks(1)
    errors = {}
    for features in "color", "things":
        model = kseg.teach([stripes_and_checks(0)], ["stripes", "checks"], features=features)
        errors[features] = (kseg.apply(model, pixels).labels != truth).mean()
    assert errors["things"] < errors["color"] < 0.05


def cracked(seed, size, width):
    """Dark lines on a blotchy, grainy grey."""
    generator = np.random.default_rng(seed)
    pen = ImageDraw.Draw(lines := Image.new("L", size))
    for ends in generator.uniform(0, 1, (5, 2, 2)) * size:
        pen.line(ends.ravel().tolist(), 1, width)
    blotches = Image.fromarray(generator.normal(140, 25, (6, 8)).astype("f4")).resize(size)
    gray = blotches + 6 * generator.standard_normal(size[::-1], "f4") - 50.0 * np.asarray(lines)
    return np.dstack([gray.clip(0, 255).astype(np.uint8)] * 3), np.asarray(lines, np.int8)


@pytest.mark.parametrize(("size", "width"), [((400, 300), 3), ((3000, 1000), 1)])
@pytest.mark.parametrize("is_mask", [False, True])
def test_lines_keep_their_width_even_if_the_working_copy_is_coarser(size, width, is_mask):
    pixels, marks = cracked(0, size, width)
    if not is_mask:
        is_ground = (np.arange(size[1]) % 100 == 50)[:, None] & ~binary_dilation(
            marks, iterations=6
        )
        marks = np.select([skeletonize(marks > 0), is_ground], [1, 0], -1)
    model = kseg.load_model(
        model_json(kseg.teach([(pixels, marks)], ["road", "crack"], features="color"))
    )
    pixels, truth = cracked(1, size, width)
    found = kseg.apply(model, pixels).labels
    assert (found & truth).sum() / (found | truth).sum() > 0.6


def test_details_are_those_of_plain_filters():
    lightness = gaussian_filter(np.random.default_rng(0).normal(50, 40, (300, 90)), 1).astype("f4")
    offsets = lightness - gaussian_filter(lightness, 16)
    plain, expected = offsets / (np.sqrt(gaussian_filter(offsets**2, 16)) + 1.5), []
    for sigma in 1, 2, 4:
        slopes = np.gradient(blur := gaussian_filter(plain, sigma))
        hessians = np.array([np.gradient(slope) for slope in slopes]).transpose(2, 3, 0, 1)
        least, most = np.linalg.eigvalsh(hessians).transpose(2, 0, 1)
        expected += [blur, sigma * np.hypot(*slopes), sigma**2 * most, sigma**2 * least]
    inner = np.s_[:, 16:-16, 16:-16]
    assert np.abs(DETAIL_UNIT * detail_planes(lightness) - expected)[inner].max() < 0.1


def test_a_grey_copy_is_unlike_though_it_has_no_new_colour():
    def with_shadows(seed):
        pixels, _, marks = leaf(seed)
        pixels[:12] = np.linspace(40, 240, 240)[:, None]
        return pixels, marks

    model = kseg.teach(map(with_shadows, range(2)), NAMES)
    pixels = with_shadows(7)[0]
    assert UNLIKE not in kseg.apply(model, pixels).notes
    assert UNLIKE in kseg.apply(model, Image.fromarray(pixels).convert("L")).notes


@pytest.mark.parametrize("crop", [None, (0, 0, 0.7, 1)])
def test_labelling_counts_no_colours(crop, monkeypatch):
    model, pixels = taught(features="color", crop=crop), leaf(7)[0]
    monkeypatch.delattr("kseg.segmentation.scene.cropped_table")
    included = kseg.apply(model, pixels).included
    assert included == 160 * (168 if crop else 240)
    assert kseg.measure([pixels], model).measurements[0].included == included


def test_a_crop_with_nothing_visible_is_refused():
    pixels = np.dstack([leaf(7)[0], np.zeros((160, 240), np.uint8)])
    pixels[:, 200:, 3] = 255
    with pytest.raises(kseg.PictureError, match="No pixel is left"):
        kseg.apply(taught(features="color", crop=(0, 0, 0.7, 1)), pixels)
