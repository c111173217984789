import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.measure import label as connected

import kseg
from drawings import BLUE, GREEN, RED, blobs, encoded, flag, leaf, noisy
from kseg.measuring.batch import Batch
from kseg.measuring.items import Item
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.tables import picture_row
from kseg.output import export, records
from kseg.segmentation.models.model_file import model_json
from kseg.shapes.cleaning import smooth
from kseg.shapes.pieces import find_pieces
from kseg.support.caching import ByteCache


def test_background_by_colour_crop_and_cluster():
    by_colour = kseg.segment(flag(), k=2, background=(50, 80, 180))
    by_crop = kseg.segment(flag(), k=2, crop=(0, 0, 0.4, 1))
    by_cluster = kseg.apply(kseg.segment(flag()).model.described(ignored=[0]), flag())
    for result in (by_colour, by_crop, by_cluster):
        assert np.array_equal(result.labels == -1, (flag() == BLUE).all(axis=2))
        assert (result.class_shares, result.included, result.rmse) == (
            {"red": 0.5, "green": 0.5},
            48 * 32,
            0,
        )
    with pytest.raises(kseg.PictureError, match="No pixel is left"):
        kseg.segment(flag(), background=BLUE, crop=(0.5, 0, 1, 1))


def test_classes_areas_and_pieces():
    pixels = flag()
    pixels[10:14, 60:65] = RED
    model = kseg.segment(pixels).model.described(["sky", "Leaf", " leaf "], scale=2, unit="cm")
    row = kseg.measure(pixels, model, pieces=True).pictures.iloc[0]
    quantities = "pixels", "area (cm²)", "pieces", "largest piece (cm²)"
    assert [row[f"Leaf: {quantity}"] for quantity in quantities] == [1556, 389, 2, 384]


@pytest.mark.parametrize("seed", range(12))
def test_pieces_match_scikit_image(seed):
    generator = np.random.default_rng(seed)
    labels = generator.integers(
        -1, 2, generator.integers(1, 25, 2) if seed > 1 else [(1, 9), (9, 1)][seed]
    )
    pieces, theirs = find_pieces(labels), connected(labels + 2, connectivity=1)
    ours = pieces.painted(np.arange(len(pieces.sizes)))
    assert len(set(zip(ours.flat, theirs.flat, strict=True))) == theirs.max() == len(pieces.sizes)
    assert (
        pieces.contacts[2].sum()
        == (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()
    )
    assert (
        pieces.mean_colors(np.dstack([labels + 1] * 3).astype(np.uint8))[0].tolist()
        == (pieces.labels + 1).tolist()
    )


def test_smoothing_takes_a_commonest_label():
    labels = np.random.default_rng(0).integers(0, 3, (140, 12)).astype(np.int16)
    smoothed, padded = smooth(labels, 3, 2), np.pad(labels, 2, "edge")
    for (y, x), winner in np.ndenumerate(smoothed):
        votes = np.bincount(padded[y : y + 5, x : x + 5].ravel(), minlength=3)
        assert votes[winner] == votes.max()


@pytest.mark.parametrize("cleaning", [{"smooth": 2}, {"min_piece": 1}])
def test_cleaning_removes_specks_and_the_scores_follow(cleaning):
    pixels = np.dstack([flag(), np.full((48, 80), 255, np.uint8)])
    pixels[5, 60, :3], pixels[30, 10, :3], pixels[40, 70, 3] = RED, BLUE, 0
    result = kseg.segment(pixels, **cleaning)
    included = result.labels >= 0
    assert np.argwhere(~included).tolist() == [[40, 70]]
    assert np.array_equal(result.image[included], flag()[included])
    assert result.shares == pytest.approx(np.bincount(result.labels[included]) / 3839)
    assert result.rmse == pytest.approx(
        np.sqrt(np.mean((result.centers[result.labels] - pixels[..., :3])[included] ** 2))
    )


def test_merging_joins_similar_pieces_only_where_they_touch():
    pixels = flag()
    pixels[10:20, 50:60] = pixels[30:40, 5:15] = np.add(BLUE, 6)
    labels = kseg.segment(pixels, k=4, merge=8).labels
    assert labels[15, 55] == labels[0, 79] != labels[35, 10] != labels[47, 0]


def test_regions_are_connected_and_follow_clear_edges(photo):
    big = flag().repeat(8, axis=0).repeat(8, axis=1)
    found = kseg.regions(noisy(big, np.random.default_rng(0), 8))
    assert kseg.agreement(found, big[..., 0]).covering > 0.97
    holed = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    holed[:, 90:95, 3] = 0
    for pixels in (
        photo,
        holed,
        photo[:1, :1],
        photo[:1],
        np.tile(photo, (4, 4, 1)),
        np.zeros((9, 9)),
    ):
        found = kseg.regions(pixels)
        assert found.shape == pixels.shape[:2]
        assert connected(found + 1, connectivity=1).max() == found.max() + 1
    assert np.array_equal(kseg.regions(holed) == -1, holed[..., 3] == 0)


@pytest.mark.parametrize(
    "settings", [{"space": "lab", "lightness": 0.25}, {"background": (215, 215, 210)}]
)
def test_leaves_are_measured_within_a_point(settings):
    leaves = [leaf(100 + spots, spots, (600, 450)) for spots in (0, 3, 8, 15)]
    batch = Batch(
        [Item(f"{index}.jpg", data, str(index)) for index, (data, _) in enumerate(leaves)]
    )
    model = batch.fit(MeasureSpec(kseg.Settings(**settings)))
    names = ["diseased" if "brown" in name else "healthy" for name in model.names]
    model = model.described(names, ignored=np.flatnonzero(model.centers[:, 2] > 150))
    shares = [picture.shares["diseased"] for picture in batch.measure(MeasureSpec(model))]
    assert shares == pytest.approx([100 * truth for _, truth in leaves], abs=1)


@pytest.mark.parametrize("room", [0, 10**8])
def test_a_batch_equals_the_library_and_survives_bad_files_and_twins(room):
    pictures = [blobs(0), blobs(1)]
    items = [
        Item("a.png", data, str(i))
        for i, data in enumerate([encoded(pictures[0]), b"", encoded(pictures[1])])
    ]
    batch = Batch(items, ByteCache(room))
    model = batch.fit(MeasureSpec())
    assert np.array_equal(model.centers, kseg.segment(np.vstack(pictures)).centers)
    assert np.array_equal(model.centers, kseg.fit(iter(pictures)).centers)
    first, bad, last = batch.measure(MeasureSpec(model, exports=("labels",)))
    rows = list(map(picture_row, batch.measure(MeasureSpec(model))))
    assert rows == list(map(picture_row, (first, bad, last)))
    assert (bad.problem, last.name) == ("The file is empty.", "a.png (3)")
    assert np.array_equal(
        Image.open(io.BytesIO(last.files["a (3)-labels.png"])),
        kseg.apply(model, pictures[1]).labels,
    )


def test_exports_hold_the_result_and_keep_names_as_text():
    exif = Image.Exif()
    exif.get_ifd(0x8825)[2] = (51.0, 30.0, 0.0)
    picture = kseg.load(encoded(flag(), exif=exif))
    names = ["sky", "=1+1", "../a\n};<b>"]
    result = kseg.apply(kseg.segment(picture).model.described(names, ignored=[0]), picture)
    made = {kind: how.make(result) for kind, how in export.EXPORTS.items()}
    images = {kind: Image.open(io.BytesIO(made[kind])) for kind in ("image", "labels", "cutout")}
    assert not any(image.getexif() for image in images.values())
    assert images["labels"].mode == "P"
    assert np.array_equal(images["labels"], result.labels % 256)
    for kind in ("image", "cutout"):
        rgba = np.asarray(images[kind].convert("RGBA"))
        assert np.array_equal(rgba[:, :32, :3], flag()[:, :32])
        assert np.array_equal(rgba[..., 3] > 0, result.labels >= 0)
    assert not np.asarray(images["cutout"])[:, 32:].any()
    masks = zipfile.ZipFile(io.BytesIO(made["masks"]))
    assert masks.namelist() == ["mask-=1+1.png", "mask-_a };_b_.png"]
    assert np.array_equal(
        Image.open(masks.open("mask-=1+1.png")), 255 * (flag() == RED).all(axis=2)
    )
    assert made["csv"].startswith(b"\xef\xbb\xbf")
    assert [row["name"] for row in csv.DictReader(io.StringIO(made["csv"].decode()))] == [
        "'=1+1",
        "../a };<b>",
    ]
    assert made["css"] == b":root {\n  --1-1: #cd372d;\n  --a-b: #37a555;\n}\n"
    assert made["gpl"].decode().splitlines()[::3] == ["GIMP Palette", "205  55  45\t=1+1"]
    assert json.loads(made["json"])["colors"][1]["green"] == GREEN[1]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"refine": "em", "space": "oklab"},
        {"init": [RED, GREEN, BLUE], "background": BLUE, "crop": (0, 0, 0.9, 1), "smooth": 1},
    ],
)
def test_a_saved_model_gives_the_same_labels_after_an_editor(photo, settings, tmp_path):
    model = kseg.segment(photo, **settings).model.described(
        ["malade é", "健康", ""], [2], 11.8, "µm"
    )
    kseg.save_model(model, tmp_path / "model.json")
    text, expected = (tmp_path / "model.json").read_text("utf-8"), kseg.apply(model, photo)
    for data in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r").encode("utf-16"),
    ):
        loaded = kseg.load_model(data)
        assert model_json(loaded) == text.encode()
        assert np.array_equal(kseg.apply(loaded, photo).labels, expected.labels)


def test_bad_models_name_their_cause():
    text = model_json(kseg.segment(flag()).model.described(["é", "", ""])).decode()
    causes = {
        "is empty": b"",
        "not a kseg model": b"[1]",
        "newer kseg": text.replace('"version": 4', '"version": 5').encode(),
        "line 3": text.encode()[:30],
        "UTF-8": text.encode("cp1252"),
        "sigma must be": text.replace('"sigma": 0.5', '"sigma": -1').encode(),
    }
    for cause, data in causes.items():
        with pytest.raises(kseg.ModelError, match=cause):
            kseg.load_model(data)


def test_a_damaged_model_gives_a_result_or_our_own_error():
    data, refused = model_json(kseg.segment(blobs(0), refine="em", space="lab").model), 0
    rubbish = [None, "x", -1, 0, 1e308, 10**400, float("nan"), [], {}, [[1]], True, "\ud800"]
    for seed in range(1000):
        generator, document = np.random.default_rng(seed), json.loads(data)
        node = document
        while True:
            keys = list(node) if isinstance(node, dict) else range(len(node))
            key = keys[generator.integers(len(keys))]
            if not isinstance(node[key], dict | list) or generator.random() < 0.2:
                break
            node = node[key]
        node[key] = rubbish[generator.integers(len(rubbish))]
        damaged = bytearray(json.dumps(document).encode())
        if seed % 3 == 0:
            damaged[generator.integers(len(damaged))] = generator.integers(256)
        try:
            result = kseg.apply(kseg.load_model(damaged), flag())
            assert np.isfinite(result.rmse)
            assert export.csv_bytes(records.palette_rows(result))
        except kseg.KsegError:
            refused += 1
    assert 0 < refused < 1000


def test_a_model_in_format_version_1_opens_whole():
    model = kseg.load_model(Path(__file__).parents[1] / "released" / "model-v1.json")
    result = kseg.apply(model, flag())
    assert result.class_shares == {"rouillé": 0.5, "sain": 0.5}
    assert (model.scale, model.unit, model.ignored) == (2, "cm", (0,))
    assert (model.settings.refine, model.settings.space, result.included) == ("em", "lab", 1536)


def test_regions_keep_flat_patches_apart_and_ignore_hidden_colours(photo):
    board = (np.indices((6, 8)).sum(axis=0) % 2 * 255).repeat(50, axis=0).repeat(50, axis=1)
    assert kseg.regions(board).max() + 1 == 48
    holed = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    holed[40:80, 50:120, 3] = 0
    assert np.array_equal(kseg.regions(holed), kseg.regions(holed * (holed[..., 3:] > 0)))
    assert (
        kseg.compare(
            flag(), methods=["Regions"], crop=(0.5, 0, 1, 1), truth=[np.zeros((48, 80), int)]
        ).pri[0]
        == 1
    )
