import io
import json
import math

import numpy as np
import pandas as pd
import pytest

import kseg
from dishes import CREAMS, RED, REDS, at, dish
from drawings import encoded
from kseg.cli import main
from kseg.counting.by_example import search, view
from kseg.features.sam.decoder import Mark
from kseg.features.sam.encoder import Embedding
from kseg.features.sam.network import network
from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.project import Project
from kseg.project.project_file import load_project, project_bytes
from kseg.segmentation.models.model_file import model_json
from kseg.support.arrays import checkpoint
from kseg.support.notes import NoteKind, kinds_in


def centers(found):
    return sorted((round(row["x"]), round(row["y"])) for row in found.rows)


@pytest.fixture(scope="module")
def both():
    return kseg.objects(dish(), like={"red": [at(40, 40)], "=white": [at(216, 96, 244, 124)]})


def test_each_kind_is_counted_and_sized_by_the_pictures_own_pixels(both):
    assert both.counts == {"red": 6, "=white": 3} and centers(both) == sorted(REDS | CREAMS)
    for row in both.rows:
        place = round(row["x"]), round(row["y"])
        assert row["kind"] == ("red" if place in REDS else "=white")
        assert row["area"] == pytest.approx(math.pi * (REDS | CREAMS)[place] ** 2, rel=0.02)


def test_a_wrong_one_teaches_the_rest_and_the_picture_is_not_encoded_again(both, monkeypatch):
    sizes, encode = [], view._encoded
    monkeypatch.setattr(
        view, "_encoded", lambda *given: sizes.append(given[0].size) or encode(*given)
    )
    fewer = both.changed(unlike=[at(230, 110)])
    assert centers(fewer) == sorted(REDS) and fewer.counts == {"red": 6}
    assert 0 < max(sizes) <= 3 * 352**2


def test_the_slider_and_the_area_are_quick_rules(both):
    assert both.changed(alike=0.95, within=(0, 0, 0.3, 1)).found is both.found
    assert centers(both.changed(within=(0, 0, 0.3, 1))) == [(40, 40), (50, 200), (60, 120)]
    assert centers(both.changed(within=[(0, 0), (0.5, 0), (0, 0.5)])) == [(40, 40)]
    doubtful = both.found._replace(
        likeness=(1, 0.6, 0.55, 0.4, *[0.1] * (len(both.found.shapes) - 4))
    )
    assert [len(doubtful.at_least(alike)) for alike in (0.3, 0.5, 0.9)] == [4, 3, 1]
    assert doubtful.doubt(0.5).kind == NoteKind.DOUBTFUL_COUNT and not doubtful.doubt(0.9)


def test_corrections_keep_the_kind(both):
    edits = [kseg.Edit("cut", [at(60, 100), at(60, 140)]), kseg.Edit("drop", [at(50, 200)])]
    assert both.changed(edits).counts == {"red": 7, "=white": 2}


def test_examples_and_a_reference_travel_in_a_model_to_other_photos(both):
    rules = both.changed(reference=both.reference_at(at(265, 195), 25, "mm")).rules
    moved = {(x + 15, y + 8): radius for (x, y), radius in list(REDS.items())[:4]}
    photos = [dish(moved, seed=1, light=0.8), dish({}, {}, seed=2)]
    saved = model_json(kseg.measure(photos[:1], objects=rules).model)
    assert len(saved) < 6000 and kseg.load_model(saved).legend.objects == rules
    done = kseg.measure(photos, model=kseg.load_model(saved))
    assert done.pictures[["red: objects", "=white: objects"]].values.tolist() == [[4, 3], [0, 0]]
    assert done.objects["area (mm²)"][0] == pytest.approx(math.pi * 1.2**2, rel=0.04)
    assert done.pictures["pixels counted"].tolist() == [done.objects.area.sum(), 0]
    doubts = [NoteKind.DOUBTFUL_COUNT in kinds_in(each.notes) for each in done.measurements]
    assert doubts == [False, True]


def test_examples_travel_in_a_project(both):
    project = actions.answered(Project(), Question.COUNT)
    for example in both.rules.examples:
        project = actions.with_example(project, example)
    project = actions.with_kind_named(
        actions.with_rules(project, within=(0, 0, 1, 0.5)), "red", "pink"
    )
    opened = load_project(io.BytesIO(project_bytes(project, None, with_pictures=False)))
    assert opened.rules == project.rules and opened.rules.kinds == ("pink", "=white")


def test_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, pixels in ("a", dish()), ("b", dish(creams={}, seed=3)):
        (tmp_path / f"{name}.png").write_bytes(encoded(pixels))
    words = "segment a.png b.png --like red=0.125,0.167 --like white=0.72,0.46 --within 0,0,1,0.7"
    assert main([*words.split(), "--out", "out", "--save-model", "m.json", "--jobs", "2"]) == 0
    assert "a.png: 7 objects; red 6, white 1." in capsys.readouterr().out
    assert pd.read_csv("out/measurements.csv")["white: objects"].tolist() == [1, 0]
    assert kseg.load_model("m.json").legend.objects.kinds == ("red", "white")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"like": (0.5, 0.5)}, "list of clicks"),
        ({"like": [(40, 40)]}, "fraction"),
        ({"like": [(0.2, 0.2, 0.2, 0.4)]}, "width and a height"),
        ({"unlike": [(0.5, 0.5)]}, "what to count"),
        ({"like": [(0.5, 0.5)] * 101}, "up to 100"),
        ({"alike": 50}, "alike"),
        ({"within": [(0, 0), (1, 1)]}, "within"),
    ],
)
def test_what_cannot_be_meant_is_named(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        kseg.objects(dish(), **keywords)


@pytest.mark.parametrize("damage", [{"features": "AAAA"}, {"across": 0}, {"box": [0.5, 0.5]}])
def test_a_damaged_example_is_refused(both, damage):
    document = json.loads(model_json(kseg.fit(dish(), k=1).described(objects=both.rules)))
    document["objects"]["examples"][0] |= damage
    with pytest.raises(kseg.ModelError):
        kseg.load_model(json.dumps(document).encode())


def test_limits_are_met_before_the_picture_is_encoded(both, monkeypatch):
    monkeypatch.setattr(view, "_encoded", None)
    with pytest.raises(kseg.PictureError, match="10 pixels wide, and must be 24"):
        view.zoom_for(10, 48_000_000)
    monkeypatch.setattr(search, "MOST_THINGS", 1)
    with pytest.raises(kseg.PictureError, match="the limit of 1"):
        kseg.objects(dish(), both.rules)


def test_it_can_be_stopped(both):
    def stop():
        raise KeyboardInterrupt

    token = checkpoint.set(stop)
    with pytest.raises(KeyboardInterrupt):
        kseg.objects(dish(seed=5), both.rules)
    checkpoint.reset(token)


@pytest.mark.parametrize("length", [64, 928, 960, 1792, 1824, 4000])
def test_tiles_blend_to_one_in_each_cell_and_are_never_too_large(length):
    weights = np.zeros(length // 4)
    for tile in view._tiles(length):
        weights[tile.start // 4 : tile.stop // 4] += view._blend(tile, length, 4)
        assert (tile.stop - tile.start) % 32 == 0 and tile.stop - tile.start <= view._TILE
    assert weights == pytest.approx(1)


def test_prompts_together_give_what_each_gives_alone():
    encode, decode = network()
    views = [encode(dish()[top : top + 64, :96]) for top in (10, 90)]
    places = np.array([[[40.0, 30]], [[60, 30]]])
    together = decode(Embedding(*map(np.stack, zip(*views, strict=True))), places, [Mark.ON])
    for n, each in enumerate(views):
        alone = decode.one(each, places[n], [Mark.ON])
        assert together.logits[n] == pytest.approx(alone.logits, abs=1e-3)


@pytest.mark.parametrize("classes", [{}, {"shared": True}])
def test_an_empty_tray_counts_0_and_a_cluttered_one_asks_for_an_example(classes):
    empty = np.full((90, 120, 3), 230, np.uint8)
    one = empty.copy()
    one[30:60, 40:70] = RED
    clutter = np.random.default_rng(0).integers(256, size=(99, 99, 3), dtype=np.uint8)
    table = kseg.measure([one, empty, clutter], objects=True, k=1, **classes).pictures
    assert table.objects[:2].tolist() == [1, 0] and "example" in table.problem[2]


@pytest.mark.parametrize("pixels", [dish(), np.full((240, 320, 3), 200, np.uint8)])
def test_a_click_on_the_background_invents_nothing(pixels):
    with pytest.raises(kseg.PictureError, match="no thing"):
        kseg.objects(pixels, like=[at(200, 200)])
