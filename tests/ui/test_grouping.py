import io
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import tifffile
from test_pages import press, run, text, upload, visit

import kseg
from drawings import encoded, flag
from kseg.features import weights
from kseg.lesson import exercises, why_not
from kseg.lesson.canvas import Canvas
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.scene import prepare
from kseg.ui import choices, lesson_page, link, views
from kseg.ui import weights as asking
from kseg.ui.samples import ASSETS
from kseg.ui.workspace import Workspace


@pytest.mark.parametrize("features", ["place", "things"])
def test_the_grouping_follows_a_link_to_compare_and_tune(features):
    expected = kseg.segment(kseg.load(ASSETS / "coffee.jpg"), 4, features=features).rmse
    app = visit("compare", sample="coffee", k="4", features=features)
    assert f"Kernel-subtractive k-means RMSE {expected:.2f}" in text(app)
    run(app.switch_page("pages/tune.py"))
    assert app.query_params["features"] in (features, [features])
    assert "Suggested" in text(app)


def test_compare_sets_the_three_side_by_side_against_ground_truth(photo):
    truth = kseg.segment(photo, features="things").image
    app = upload(visit("compare"), encoded(photo))
    app.button_group(key="compare-of").set_value("Colour, place and things")
    upload(run(app), encoded(truth), "truth.png", 1)
    assert "best first: 1.00 for Things" in text(app)
    assert "without the network" in text(app) and "Add ground truth" not in text(app)


def test_the_luck_of_starts_says_what_it_groups_by():
    app = visit("compare", k="2")
    space = app.session_state["workspace"]
    space[choices.COMPARED] = choices.BY_GROUPING
    space[choices.COMPARE_TAB] = "Luck of random starts"
    assert "These runs group by colour." in text(run(app))


def test_things_of_one_colour_are_told_apart_by_outlines(photo):
    result = kseg.segment(photo, features="things")
    result = replace(result, model=result.model.described(colors=[(90, 90, 90)] * 3))
    assert np.ptp(kseg.load(views.drawn(result)).pixels) > 150


def test_the_dashboard_asks_before_it_fetches(monkeypatch):
    fetched = []
    monkeypatch.setattr(weights, "are_sound", lambda network: bool(fetched))
    monkeypatch.setattr(weights, "download", lambda network: fetched.append(True))
    app = visit("tune", features="things")
    assert "88 MB" in text(app)
    assert not fetched
    assert "Suggested" in text(press(app, "Download 88 MB"))
    assert fetched == [True]


def test_without_the_weights_the_luck_of_starts_falls_back_on_colour(monkeypatch):
    monkeypatch.setattr(asking, "are_here", lambda *network: False)
    app = visit("compare", k="2", features="things")
    space = app.session_state["workspace"]
    space[choices.COMPARED] = choices.BY_GROUPING
    space[choices.COMPARE_TAB] = "Luck of random starts"
    assert "These runs group by colour." in text(run(app))
    assert text(app).count("88 MB") == 1


def test_without_the_weights_the_lesson_points_to_its_offer(monkeypatch):
    monkeypatch.setattr(asking, "are_here", lambda *network: False)
    app = visit("steps")
    (space := app.session_state["workspace"])[choices.LESSON] = choices.WHY_NOT
    offers = [fold.proto.popover.label for fold in run(app).get("popover") if fold.button]
    assert "Get the rest" in offers and "88 MB" in text(app)
    assert "press “Get the rest” above" in lesson_page.prepare(space).lanes[""][-1].sentence


def test_bands_and_planes_can_be_chosen():
    stack = np.random.default_rng(0).integers(0, 255, (2, 5, 30, 40), np.uint8)
    tifffile.imwrite(file := io.BytesIO(), stack, imagej=True, metadata={"axes": "ZCYX"})
    app = upload(visit("tune"), file.getvalue(), "stack.tif")
    app.multiselect(key="bands").set_value([5, 2])
    run(app).number_input(key="plane").set_value(2)
    run(app)
    expected = kseg.segment(kseg.load(file.getvalue(), bands=(5, 2), plane=2)).rmse
    assert f"k-means RMSE {expected:.2f}" in text(run(app.switch_page("pages/compare.py")))


@pytest.mark.parametrize("init", ["kernel-subtractive", "random"])
def test_the_lesson_shuffles_for_real_and_replays_the_run_on_things(photo, init):
    picture, settings = kseg.Picture(photo), kseg.Settings(k=4, init=init)
    frames = list(why_not.by_color_and_place(Canvas(picture, picture.table, None), settings))
    assert np.array_equal(frames[1].centers, frames[3].centers)
    assert frames[1].image != frames[3].image
    scene = prepare(picture, things := settings.but(features="things"))
    model = fit_scene(scene, things)
    replay = list(why_not.ThingsReplay(scene, model).frames())
    assert replay[-1].paths[model.order, 0] == pytest.approx(model.paths[:, 0])
    assert replay[-1].centers[model.order] == pytest.approx(model.paths[:, -1], abs=2)


def test_the_exercises_answers_are_worked_out_and_the_worksheet_keeps_text_as_text():
    tasks = exercises.exercises(
        lambda **settings: kseg.segment(flag(), **settings), kseg.Picture(flag()), False
    )
    assert "0.0" in tasks[0].answer
    assert tasks[0].answer.endswith("joins (45, 75, 185).")
    sheet = exercises.worksheet(
        "<u>Ann", "<i>.png", encoded(flag()), tasks, ["<b>7", *[""] * 7]
    ).decode()
    assert "&lt;i&gt;.png" in sheet
    assert "&lt;b&gt;7" in sheet
    assert "Name: &lt;u&gt;Ann" in sheet
    assert not any("link" in task.question for task in tasks)
    assert sheet.count("<img") == 13
    assert not any(task.answer in sheet for task in tasks)


def test_exercise_b_explains_a_difference_only_where_there_is_one():
    def answer(pixels):
        picture = kseg.Picture(pixels)
        return exercises.exercises(partial(kseg.segment, picture), picture, False)[2].answer

    assert answer(flag()[:9, :9]).startswith("1 at rb = 3, and 1 at rb = 0.6. The counts are equal")
    assert "flattens the other crowds" in answer(kseg.load(ASSETS / "brushes.jpg").pixels)


@pytest.mark.parametrize("view", ["run", "race", "objects"])
@pytest.mark.parametrize("pixels", [flag(), flag()[:1, :1]], ids=["flag", "dot"])
def test_no_lesson_has_a_plural_after_one(view, pixels):
    (space := Workspace(page="steps")).upload("mine.png", encoded(pixels))
    link.follow(space, {"k": "1", "view": view, "init": "random"})
    told = [frame.sentence for lane in lesson_page.prepare(space).lanes.values() for frame in lane]
    plural = r"(?<![\d.,])1 (\w+ )?(cluster|piece|start|pixel|colour|level|round|centre)s"
    assert told and [sentence for sentence in told if re.search(plural, sentence)] == []
