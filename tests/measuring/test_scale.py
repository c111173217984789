"""One scale is in force, in the unit that was asked for, and every real size names it."""

import re

import numpy as np
import pandas as pd
import pytest
import tifffile

import kseg
from drawings import encoded
from kseg.cli import main
from kseg.output.svg import svg
from kseg.segmentation.models.model_file import model_json

CARD = np.full((500, 600, 3), 245, np.uint8)
CARD[100:400, 100:500] = 60, 140, 50  # 120,000 pixels: 12 cm² at 254 dpi


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "card.png").write_bytes(encoded(CARD))
    (tmp_path / "card_mask.png").write_bytes(encoded(np.uint8(CARD[..., 0] < 100)))
    tifffile.imwrite("cell.tif", CARD, imagej=True, resolution=(10, 10), metadata={"unit": "um"})
    return tmp_path


def rows(*options):
    assert main(["segment", *options, "--out", "out", "--overwrite", "--export", "none"]) == 0
    return pd.read_csv("out/measurements.csv").iloc[0], pd.read_csv("out/objects.csv").iloc[0]


@pytest.mark.parametrize("saved_with", [[], ["--objects"]])
def test_another_unit_converts_a_saved_scale(folder, saved_with):
    saving = ["--k", "2", "--dpi", "254", "--save-model", "m.json", *saved_with]
    assert main(["segment", "card.png", *saving]) == 0
    picture, card = rows("card.png", "--model", "m.json", "--objects", "--unit", "cm")
    assert card["area (cm²)"] == picture["objects' area (cm²)"] == 12
    assert card["scale"] == picture["scale"] == "100 pixels per cm (254 dpi)"
    assert rows("card.png", "--model", "m.json", "--objects")[1]["area (mm²)"] == 1200
    assert (
        rows("card.png", "--model", "m.json", "--objects", "--scale", "20")[1]["area (mm²)"] == 300
    )


@pytest.mark.parametrize(
    ("options", "column", "area"),
    [
        (["card.png", "--dpi", "254", "--unit", "cm"], "area (cm²)", 12),
        (["card.png", "--scale", "100", "--unit", "paces"], "area (paces²)", 12),
        (["cell.tif"], "area (µm²)", 1200),
        (["cell.tif", "--unit", "mm"], "area (mm²)", 0.0012),
        (["cell.tif", "--shared", "--unit", "nm"], "area (nm²)", 1.2e9),
    ],
)
def test_the_unit_is_the_users_or_suits_the_file(folder, options, column, area):
    assert rows(*options, "--objects")[1][column] == pytest.approx(area)


def test_a_unit_that_cannot_be_converted_is_refused(folder, capsys):
    assert main(["segment", "cell.tif", "--unit", "paces"]) == 2
    assert "cannot convert" in capsys.readouterr().err
    with pytest.raises(ValueError, match="cannot convert paces to mm"):
        kseg.segment(CARD).model.described(scale=3, unit="paces").described(unit="mm")


def test_the_scale_given_last_is_the_only_one():
    ten = kseg.Rules(scale=kseg.Scale(10))
    reference = kseg.Rules(reference=kseg.objects(CARD).reference_at((0.5, 0.5), 4, "cm"))
    model = kseg.segment(CARD, k=2).model
    for changed in (
        model.described(objects=ten).described(scale=20),
        model.described(objects=reference).described(scale=20),
        model.described(scale=10).described(objects=kseg.Rules(scale=kseg.Scale(20))),
        model.described(scale=200, unit="cm").described(unit="mm"),
    ):
        for again in (changed, kseg.load_model(model_json(changed))):
            found = kseg.objects(result := kseg.apply(again, CARD))
            assert again.scale == result.scale.pixels == found.scale.pixels == 20
            assert found.rows[0]["area (mm²)"] == 300
    assert model.described(scale=20).described(objects=reference).scale is None


def test_teaching_on_keeps_the_scale_and_the_rules(folder):
    teach = ["teach", "card.png", "card_mask.png", "--features", "color", "--names"]
    assert main([*teach, "paper,leaf", "--ignore", "paper", "--out", "a.json"]) == 0
    rules = kseg.Rules(split=False, scale=kseg.Scale.of_dpi(254))
    first = kseg.load_model("a.json").described(objects=rules, unit="cm", colors=["", "#ff0000"])
    kseg.save_model(first, "a.json")
    assert main([*teach, "paper,leaf,spot", "--model", "a.json", "--out", "b.json"]) == 0
    second = kseg.load_model("b.json")
    assert (second.legend.objects.split, second.legend.colors) == (False, ("", "#ff0000", ""))
    assert rows("card.png", "--model", "b.json")[1]["area (cm²)"] == pytest.approx(12, 0.01)


@pytest.mark.parametrize(
    ("scale", "width"), [((10, "mm"), "60mm"), ((1, "m"), "600"), ((10, "µm"), "600")]
)
def test_an_svg_is_true_to_size_only_if_an_editor_can_open_that(scale, width):
    model = kseg.segment(CARD, k=2).model.described(scale=kseg.Scale(*scale))
    assert re.search(' width="(.*?)"', svg(kseg.apply(model, CARD)).decode())[1] == width


def test_a_unit_converts_a_saved_reference_and_says_when_it_has_no_scale(folder):
    two = np.hstack([CARD, np.where(CARD < 200, CARD[..., ::-1] // 3, CARD)])
    (folder / "two.png").write_bytes(encoded(two))
    saving = ["--reference", "0.75,0.5,12", "--unit", "cm", "--save-model", "m.json"]
    assert main(["segment", "two.png", *saving]) == 0
    assert rows("two.png", "--model", "m.json", "--unit", "mm")[1]["area (mm²)"] == 1200
    assert "no sizes in cm" in rows("card.png", "--objects", "--unit", "cm")[0]["notes"]
