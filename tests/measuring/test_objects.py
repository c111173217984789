import io
import json
import math

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import kseg
from drawings import encoded
from kseg import Edit, Rules, Scale
from kseg.cli import main
from kseg.counting.finding import MAX_OBJECTS
from kseg.counting.reference import NO_REFERENCE
from kseg.measuring.batch import Batch
from kseg.measuring.items import Item
from kseg.measuring.likeness import likeness
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.tables import object_rows, picture_row
from kseg.output.workbook import workbook
from kseg.segmentation.models.model_file import model_json
from trays import tray

ANGLES = np.linspace(0, 2 * np.pi, 400, endpoint=False)
CIRCLE = np.exp(1j * ANGLES)
SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
PAPER, GREEN, BROWN, RED = (235, 235, 230), (60, 120, 50), (130, 70, 20), (200, 30, 40)


def stretched(outline, x, y):
    return outline.real * x + 1j * outline.imag * y


def drawn(*things, size=(600, 400), zoom=1):
    """Each thing is an outline as x + iy, and a colour."""
    image = Image.new("RGB", (4 * size[0], 4 * size[1]), PAPER)
    for outline, color in things:
        ImageDraw.Draw(image).polygon([(z.real, z.imag) for z in 4 * zoom * outline], color)
    return np.asarray(image.reduce(4))


def leaves(with_card=True, zoom=1, card_at=500 + 330j):
    things = [(stretched(CIRCLE, 80, 40) + at, GREEN) for at in (130 + 100j, 350 + 110j)]
    things += [(12 * CIRCLE + at, BROWN) for at in (100 + 100j, 150 + 100j, 350 + 110j)]
    return drawn(*things, *[(25 * SQUARE + card_at, RED)] * with_card, zoom=zoom)


@pytest.mark.parametrize("degrees", [0, 17, 45, 70])
@pytest.mark.parametrize(
    ("outline", "area", "length", "width", "perimeter"),
    [
        (60 * CIRCLE, math.pi * 3600, 120, 120, 120 * math.pi),
        (stretched(CIRCLE, 120, 40), math.pi * 4800, 240, 80, 534.6),
        (stretched(SQUARE, 110, 45), 19800, 220, 90, 620),
        (60 * SQUARE, 14400, 120, 120, 480),
    ],
)
def test_measures_of_known_shapes(outline, area, length, width, perimeter, degrees):
    found = kseg.objects(drawn((outline * 1j ** (degrees / 90) + 300.1 + 200.1j, GREEN)))
    (row,) = found.rows
    assert row["area"] == pytest.approx(area, rel=0.01) == found.labels.sum()
    lengths = [row["length"], row["width"], row["perimeter"]]
    assert lengths == pytest.approx([length, width, perimeter], rel=0.02)
    assert row["roundness"] == pytest.approx(4 * math.pi * area / perimeter**2, rel=0.04)
    assert [row["x"], row["y"]] == pytest.approx([300, 200], abs=1)
    assert [row["red"], row["green"], row["blue"]] == pytest.approx(GREEN, abs=2)


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(["round", "long", "kidney", "mixed"])])
def test_touching_seeds_are_counted(seed, kind):
    picture = kseg.load(tray(100, kind, (900, 700), seed))
    assert len(kseg.objects(picture)) == pytest.approx(100, abs=1)
    assert len(kseg.objects(picture, split=False)) < 88


SINGLE = {
    "lobed": [CIRCLE * (100 + 45 * np.cos(5 * ANGLES))],
    "three lobes": [CIRCLE * (100 + 50 * np.cos(3 * ANGLES))],
    "palmate": [(stretched(CIRCLE, 70, 24) + 55) * 1j ** (turn / 2) for turn in range(-2, 3)],
    "oak": [170 * CIRCLE.real + 1j * CIRCLE.imag * (55 + 25 * np.cos(14 * CIRCLE.real))],
    "long and bent": [stretched(CIRCLE, 250, 9) + 50j * np.sin(3 * CIRCLE.real)],
    "with a stalk": [stretched(CIRCLE, 110, 60), stretched(SQUARE, 70, 3) + 170, 7 * CIRCLE + 240],
}


@pytest.mark.parametrize("among_seeds", [False, True])
@pytest.mark.parametrize("name", SINGLE)
def test_single_things_stay_whole(name, among_seeds):
    seeds = [(14 * CIRCLE + 30 + 40j * n, BROWN) for n in (1, 2, 3)] * among_seeds
    found = kseg.objects(drawn(*[(one + 300 + 200j, GREEN) for one in SINGLE[name]], *seeds))
    assert len(found) == 1 + len(seeds) and not found.table.clump.any()


def test_a_clump_that_stays_is_flagged():
    grain = stretched(CIRCLE, 45, 12)
    singles = [(grain + 100 * n + 60j, BROWN) for n in range(1, 6)]
    crossed = [(grain * turn + 300 + 250j, BROWN) for turn in (1, 1j)]
    assert kseg.objects(drawn(*singles, *crossed)).table.clump.tolist() == [False] * 5 + [True]


def test_holes_dust_edges_and_reading_order():
    places = [100 + 110j, 300 + 95j, 590 + 105j, 150 + 300j, 400 + 290j]
    things = [(40 * CIRCLE + at, GREEN) for at in places]
    pixels = drawn(*things, (15 * CIRCLE + places[0], PAPER), (2.5 * CIRCLE + 250 + 200j, GREEN))
    found = kseg.objects(pixels)
    assert [found.labels[int(at.imag), int(at.real)] for at in places] == [1, 2, 3, 4, 5]
    assert found.labels.dtype == np.int32 and found.specks == 1
    assert found.table.edge.tolist() == [False, False, True, False, False]
    assert len(found.changed(drop_edge=True)) == 4 and len(found.changed(smallest=5)) == 6


def test_nothing_cut_outs_and_refusals():
    empty = kseg.objects(drawn())
    assert not empty.labels.any() and list(empty.table.columns[:2]) == ["id", "area"]
    pixels = leaves()
    assert len(kseg.objects(np.dstack([pixels, (pixels[..., 2] < 128) * np.uint8(255)]))) == 3
    with pytest.raises(kseg.PictureError, match="no plain background"):
        kseg.objects(np.random.default_rng(0).integers(256, size=(99, 99, 3), dtype=np.uint8))
    dots = np.kron(np.ones((150, 150)), np.pad(np.ones((3, 3)), 1)).astype(np.uint8) * 255
    with pytest.raises(kseg.PictureError, match=f"{MAX_OBJECTS:,}"):
        kseg.objects(kseg.segment(dots, 2, background=(0, 0, 0)))


@pytest.fixture(scope="module")
def model():
    fitted = kseg.fit(leaves(), init=[GREEN, BROWN, RED], background="auto")
    wanted = {"healthy": GREEN, "lesion": BROWN, "card": RED}
    return fitted.described(
        [min(wanted, key=lambda name: math.dist(wanted[name], one)) for one in fitted.centers]
    )


def test_shares_within_objects_and_the_patches_of_a_class(model):
    result = kseg.apply(model, leaves())
    shares = kseg.objects(result).table["lesion: share (%)"]
    assert shares.tolist() == pytest.approx([9, 4.5, 0], abs=0.4)
    assert kseg.objects(result, of_class="Lesion").table["on object"].tolist() == [1, 1, 2]


def test_each_source_of_scale(model):
    picture = kseg.Picture(leaves(), stated_scale=Scale(2000, "mm", "the file's"))
    found = kseg.objects(picture)
    assert found.table["area (mm²)"][0] == pytest.approx(found.table.area[0] / 4e6, rel=1e-4)
    assert "file" in found.scale.source
    assert kseg.objects(kseg.apply(model.described(scale=5), picture)).scale.pixels == 5
    assert found.changed(scale=Scale.of_dpi(254)).rows[0]["length (mm)"] == pytest.approx(16, 0.02)
    assert Scale.between((0, 0), (0.5, 1), (600, 400), 10, "cm").pixels == 50
    known = found.changed(reference=found.reference_at((5 / 6, 0.82), 4, "cm"))
    assert known.table["area (cm²)"].tolist() == pytest.approx([16.08] * 2, rel=0.02)
    with pytest.raises(ValueError, match="no object"):
        found.reference_at((0.1, 0.9), 4)


def test_edits():
    found = kseg.objects(leaves())
    first, second = (130 / 600, 0.25), (350 / 600, 0.27)
    assert len(found.changed([Edit("drop", (first,))])) == 2
    joined = found.changed([Edit("join", (first, second))])
    assert joined.rows[0]["area"] == found.table.area[:2].sum() and joined.id_at(second) == 1
    halves = found.changed([Edit("cut", ((130 / 600, 0.2), (130 / 600, 0.3)))]).table.area
    assert (
        halves[0] == pytest.approx(halves[1], rel=0.03) and halves.sum() == found.table.area.sum()
    )
    assert len(found.changed([Edit("drop", ((0.1, 0.9),)), Edit("cut", (first, first))])) == 3
    with pytest.raises(ValueError, match="fraction"):
        found.changed([Edit("drop", ((130, 100),))])


def test_a_batch_finds_the_reference_again_and_never_counts_it(model):
    reference = kseg.objects(leaves()).reference_at((5 / 6, 0.82), 4, "cm")
    saved = model_json(model.described(objects=Rules(reference=reference), scale=3))
    assert kseg.load_model(saved).legend.objects == Rules(reference=reference)
    photos = leaves(), leaves(zoom=0.7, card_at=100 + 400j), leaves(with_card=False)
    items = [Item(f"{n}.png", encoded(photo), str(n)) for n, photo in enumerate(photos)]
    items.append(items[0]._replace(edits=(Edit("drop", ((0.2, 0.25),)),)))
    measured = list(Batch(items).measure(MeasureSpec(kseg.load_model(saved), preview_side=200)))
    *found, without, edited = map(picture_row, measured)
    for row, picture in zip(found, measured, strict=False):
        areas = [row["area (cm²)"] for row in object_rows(picture)]
        assert areas == pytest.approx([16.08] * 2, 0.03)
        assert row["area counted (cm²)"] == pytest.approx(32.2, rel=0.03)
        assert row["card: share (%)"] < 0.1 and picture.preview
    assert NO_REFERENCE in without["notes"] and without["objects"] == 2
    assert not any("²" in name for name in [*without, *object_rows(measured[2])[0]])
    assert edited["area counted (cm²)"] == pytest.approx(16.08, rel=0.03)


@pytest.mark.parametrize("damage", [{"split": "yes"}, {"reference": {"area": 1}}, {"smallest": -1}])
def test_damaged_rules_are_refused(model, damage):
    document = json.loads(model_json(model.described(objects=Rules())))
    document["objects"] |= damage
    with pytest.raises(kseg.ModelError):
        kseg.load_model(json.dumps(document).encode())


def test_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=a.png").write_bytes(encoded(leaves()))
    (tmp_path / "b.png").write_bytes(encoded(leaves(zoom=0.8)))
    words = "segment =a.png b.png --reference 0.83,0.82,4 --unit cm --out one --save-model m.json"
    assert main(words.split()) == 0 == main(words.split())
    assert "2 objects" in capsys.readouterr().out
    assert main(["segment", "=a.png", "b.png", "--model", "m.json", "--out", "two"]) == 0
    table = pd.read_csv("one/objects.csv")
    assert (
        table.equals(pd.read_csv("two/objects.csv")) and (tmp_path / "two/b-objects.png").exists()
    )
    assert table["area (cm²)"].tolist() == pytest.approx([16.08] * 4, rel=0.03)
    book = openpyxl.load_workbook("one/measurements.xlsx")
    assert book.sheetnames == ["pictures", "objects", "classes"]
    name, number = book["objects"][2][:2]
    assert (name.value, name.data_type, number.value) == ("=a.png", "s", 1)
    (tmp_path / "one/objects.csv").write_text("my own work")
    assert main(words.split()) == 2
    assert main(["segment", "b.png", "--out", "two", "--overwrite"]) == 0
    assert not (tmp_path / "two/objects.csv").exists()


def test_text_stays_text_in_a_workbook():
    texts = ["=1+1", "http://a.example", "007", "<r>a&</r>", "é\ud800"]
    book = openpyxl.load_workbook(io.BytesIO(workbook({"a": [{"b": one} for one in texts]})))
    assert [cell.value.strip() for cell in book["a"]["A"]][1:] == [*texts[:4], "é?"]


def test_likeness():
    matrix, order, branches = likeness([[90, 10, 0], [0, 20, 80], [80, 20, 0]])
    assert matrix[0].tolist() == pytest.approx([1, 0.1, 0.9])
    assert abs(order.index(0) - order.index(2)) == 1
    assert branches[:, 1, 1].tolist() == pytest.approx([0.1, 0.85])


def test_a_crowded_tray_has_a_background_but_a_framed_photo_has_none(photo):
    places = [complex(24 * x, 24 * y) for x in range(1, 25) for y in range(1, 16)]
    assert (
        len(kseg.objects(drawn(*[(11 * CIRCLE + at, BROWN) for at in places], size=(600, 384))))
        == 360
    )
    with pytest.raises(kseg.PictureError, match="no plain background"):
        kseg.objects(np.pad(photo, ((1, 1), (1, 1), (0, 0)), constant_values=255))


def test_a_grey_seed_that_touches_a_dark_one_is_not_its_shadow():
    pair = (30 * CIRCLE + 200 + 200j, (30, 30, 30)), (30 * CIRCLE + 259 + 200j, (150, 150, 147))
    assert kseg.objects(drawn(*pair)).table.area.tolist() == pytest.approx([2827] * 2, rel=0.03)
