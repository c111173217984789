"""A mask as people really save it gives the clean one's classes, or a message with the cause."""

import io
import re

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageFilter

import kseg
from drawings import BLUE, RED, encoded, leaf
from kseg.cli import main
from kseg.reading.mask_classes import MaskClasses, keys_in, parse_key
from kseg.reading.masks import load_mask
from kseg.reading.pairing import masks_among, paired

COLORS = np.uint8([(0, 0, 0), (0, 176, 0), (255, 0, 0)])
BY_COLOR = [parse_key(name) for name in ("black", "green", "red")]


def drawn():
    """Paper, a leaf, and lesions on under 1% of the picture."""
    pen = ImageDraw.Draw(image := Image.new("L", (300, 200)))
    pen.ellipse((30, 40, 270, 160), 1)
    for center in (100, 90), (190, 120), (150, 42):
        pen.circle(center, 7, 2)
    return np.asarray(image)


CLASSES = drawn()


def soft(array, radius=0.7):
    return Image.fromarray(array).filter(ImageFilter.GaussianBlur(radius))


def with_palette(order, colors=COLORS):
    image = Image.fromarray(np.uint8(np.argsort(order))[CLASSES])
    image.putpalette(colors[list(order)].tobytes())
    return image


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


GREYS = np.uint8([0, 128, 255])
EXACT = {
    "palette": (encoded(with_palette([2, 0, 1])), BY_COLOR),
    "palette TIFF": (encoded(with_palette([1, 2, 0]), "TIFF"), BY_COLOR),
    "palette by index": (encoded(with_palette([0, 1, 2])), [0, 1, 2]),
    "shrunk by an optimiser": (
        encoded(with_palette([2, 0, 1], np.uint8([[0] * 3, [1] * 3, [2] * 3]))),
        [0, 1, 2],
    ),
    "colour TIFF": (tiff(COLORS[CLASSES]), BY_COLOR),
    "16-bit TIFF": (tiff(np.uint16(CLASSES) * 300, imagej=True), [0, 300, 600]),
    "float TIFF": (tiff(np.float32(CLASSES), imagej=True), [0, 1, 2]),
    "inverting table": (tiff(CLASSES, photometric="miniswhite"), [0, 1, 2]),
    "BMP": (encoded(COLORS[CLASSES], "BMP"), BY_COLOR),
    "another editor's colours": (
        encoded(np.uint8([(0, 0, 0), (34, 177, 76), (237, 28, 36)])[CLASSES]),
        BY_COLOR,
    ),
}
BLURRED = {
    "soft": (encoded(soft(COLORS[CLASSES])), BY_COLOR),
    "softer": (encoded(soft(COLORS[CLASSES], 1.5)), BY_COLOR),
    "soft greys": (encoded(soft(GREYS[CLASSES])), [0, 128, 255]),
    "soft with a palette": (encoded(soft(COLORS[CLASSES]).quantize(64)), BY_COLOR),
    "JPEG": (encoded(COLORS[CLASSES], "JPEG"), BY_COLOR),
    "JPEG, then PNG": (encoded(Image.open(io.BytesIO(encoded(COLORS[CLASSES], "JPEG")))), BY_COLOR),
}


def classes_of(data, keys):
    return MaskClasses(keys).of_pixels(load_mask(data))


@pytest.mark.parametrize("name", EXACT)
def test_every_way_of_saving_gives_the_same_classes(name):
    assert np.array_equal(classes_of(*EXACT[name]), CLASSES)


@pytest.mark.parametrize("name", BLURRED)
def test_a_blurred_mask_keeps_its_small_class(name):
    data, keys = BLURRED[name]
    sizes = np.bincount(classes_of(data, keys).ravel())
    assert sizes == pytest.approx(np.bincount(CLASSES.ravel()), rel=0.06)
    assert len(keys_in([load_mask(data)])) == kseg.load_truth(data)[0].max() + 1 == 3


@pytest.mark.parametrize("keys", [[0, 1], [0, 255], [(0, 0, 0), (255, 255, 255)]])
def test_two_classes_may_be_black_and_white_or_zero_and_one(keys):
    is_leaf = CLASSES > 0
    saved = [np.uint8(is_leaf), np.uint8(is_leaf) * 255, is_leaf, soft(np.uint8(is_leaf) * 255)]
    for image in saved:
        assert (classes_of(encoded(image), keys) != is_leaf).mean() < 0.001
        assert (classes_of(encoded(image), keys[::-1]) == is_leaf).mean() < 0.001
    assert list(keys_in([load_mask(encoded(image)) for image in saved])) == [0, 255]


def test_thin_classes_and_numbered_objects_are_not_taken_for_blends():
    lines = np.zeros((60, 90), np.uint8)
    lines[20:, 40:], lines[19], lines[5] = 255, 128, 60
    numbered = np.arange(150, dtype=np.uint8).reshape(10, 15).repeat(6, 0).repeat(6, 1)
    for array in (lines, numbered):
        mask = load_mask(encoded(array))
        assert np.array_equal(mask.numbers[mask.labels], array)


def test_named_colours_and_numbers():
    keys = [parse_key(text) for text in ("royalblue", "#00ff00", "cd372d")]
    by_color = classes_of(encoded(np.uint8([[BLUE, (0, 176, 0), RED]])), keys)
    by_number = classes_of(encoded(np.uint8([[0, 255, 7]])), [0, 255, 7])
    assert by_color.tolist() == by_number.tolist() == [[0, 1, 2]]


def recolored(color, everywhere=False):
    pixels = COLORS[CLASSES]
    pixels[CLASSES == 2 if everywhere else slice(12)] = color
    return encoded(pixels)


@pytest.mark.parametrize(
    ("second", "names", "cause"),
    [
        (encoded(with_palette([0, 2, 1])), "a,b,c", "palette shows number 1 as ff0000.*a_mask.png"),
        (recolored((255, 100, 0)), "a=black,b=green,c=red", "colour ff6400"),
        (recolored((255, 100, 0), everywhere=True), "a=black,b=green,c=red", "colour ff6400"),
        (recolored((255, 0, 40)), "a=black,b=green,c=red", "colour ff0028"),
        (encoded(CLASSES), "a=black,b=green,c=red", "numbers, not colours"),
        (leaf(0, 3, (300, 200))[0], "a=black,b=green,c=red", "is a photo"),
        (encoded(COLORS[CLASSES.T]), "a=black,b=green,c=red", "wrong size"),
        (encoded(CLASSES, "JPEG"), "a,b,c", "JPEG blurs"),
        (tiff(np.float32(CLASSES) / 2), "a,b,c", "fractions"),
    ],
    ids=range(9),
)
def test_teaching_names_the_mask_and_the_cause(tmp_path, capsys, second, names, cause):
    for name, mask in (("a", encoded(with_palette([0, 1, 2]))), ("b", second)):
        (tmp_path / f"{name}.png").write_bytes(encoded(COLORS[CLASSES]))
        (tmp_path / f"{name}_mask.png").write_bytes(mask)
    options = ["--names", names, "--features", "color", "--out", str(tmp_path / "m.json")]
    assert main(["teach", str(tmp_path), *options]) == 2
    assert re.search(f"b_mask.png: .*{cause}", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("pictures", "masks", "partners"),
    [
        ("x/A.JPG y/a.jpg b.jpg", "y/a_mask.png x/a-labels.png", [1, 0, None]),
        ("day1/a.jpg day2/a.jpg", "day1/a_mask.png", [0, None]),
        ("day1/a.jpg day2/b.jpg", "day2/a_mask.png", [None, None]),
        ("photos/1/a.jpg photos/2/a.jpg", "masks/2/a.tif masks/1/a.tif", [1, 0]),
        ("photos/a.jpg b_gt.jpg", "a.mat b_gt.png", [0, 1]),
    ],
)
def test_pairing(pictures, masks, partners):
    pairs = paired(pictures.split(), masks.split())
    assert [pairs.get(name) for name in pictures.split()] == [
        None if index is None else masks.split()[index] for index in partners
    ]


@pytest.mark.parametrize(
    ("pictures", "masks"),
    [("day1/a.jpg day2/a.jpg", "a_mask.png"), ("a.jpg", "a_mask.png a_mask.tif")],
)
def test_an_ambiguous_pairing_is_refused(pictures, masks):
    with pytest.raises(kseg.PictureError, match="a_mask.png"):
        paired(pictures.split(), masks.split())


def test_a_mask_is_known_by_its_name_and_its_picture():
    names = "140.jpg 140_mask.jpg b.png b-labels.tif wine.jpg wine_label.jpg gas_mask.jpg"
    assert masks_among(names.split()) == {"140_mask.jpg", "b-labels.tif"}
