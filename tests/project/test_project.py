import io
import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kseg
from drawings import encoded, flag, spotted_leaves
from kseg.measuring.batch import Batch
from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.history import History
from kseg.project.project import File, Method, Project
from kseg.project.project_file import load_project, project_bytes
from kseg.project.report import Report
from kseg.project.scaling import Scaling, Way, number_of
from kseg.project.strokes import ERASER, Stroke, marks_of
from kseg.support.errors import ProjectError


def with_pictures(project, pictures):
    files = {File.of(name, data): data for name, data in pictures.items()}
    return actions.with_files(project, list(files), [], {f.key: data for f, data in files.items()})


def counting(pictures):
    return with_pictures(actions.answered(Project(), Question.COUNT), pictures)


def report_of(project):
    spec = project.spec(project.given_model)
    return Report(project, spec, {m.name: m for m in Batch(project.items()).measure(spec)})


def random_action(dice, project):
    key, point = dice.choice(project.pictures or [File("", "0" * 64)]).key, (0.3, 0.5)
    some_class = dice.choice(project.classes).id if project.classes else 0
    action, *args = dice.choice(
        [
            (with_pictures, {f"{dice.randrange(4)}/../x.png": bytes([dice.randrange(4)])}),
            (actions.without_pictures,),
            (actions.answered, dice.choice(list(Question))),
            (actions.with_method, dice.choice(list(Method))),
            (actions.painted, key, [Stroke(some_class, 0.1, (point,))]),
            (actions.with_new_class,),
            (actions.without_class, some_class),
            (actions.with_class, some_class, lambda painted: painted._replace(name='="é')),
            (actions.edited, key, kseg.Edit("cut", (point, (1.0, 1.0)), "spots")),
            (actions.scaled_by, dice.choice(list(Way))),
            (actions.with_scaling, lambda s: s.with_ruler(key, point, (1, 1), (9, 9))),
            (
                lambda p: actions.with_settings(
                    p, crop=(0, 0, 0.5, 1), k="auto", background=(1, 2, 3)
                ),
            ),
            (actions.with_sheet, (("file", "group"), ("x", "a")), "s.csv"),
        ]
    )
    return action(project, *args)


@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_actions_saves_whole_and_is_undone_and_redone(seed):
    dice, history = random.Random(seed), History(Project())
    versions = [history.present]
    for _ in range(60):
        history = history.after("step", random_action(dice, history.present))
        if history.present is not versions[-1]:
            versions.append(history.present)
        assert load_project(project_bytes(history.present, None, True)) == history.present
    assert len(history.past) == len(versions) - 1 > 20 and versions[0] == Project()
    for version in versions[-2::-1]:
        assert (history := history.undone()).present is version
    for version in versions[1:]:
        assert (history := history.redone()).present is version
    assert not history.undone().after("other", Project(target="new")).future


def repacked(change=lambda document: None, extra=(), method=zipfile.ZIP_DEFLATED):
    project = counting({"a.png": encoded(flag())})
    saved = zipfile.ZipFile(io.BytesIO(project_bytes(project, None, True)))
    entries = {name: saved.read(name) for name in saved.namelist()}
    change(document := json.loads(entries["project.json"]))
    entries |= {"project.json": json.dumps(document), **dict(extra)}
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def saying(**work):
    return lambda: repacked(lambda document: document["work"].update(work))


DAMAGED = {
    "empty": (lambda: b"", "empty"),
    "a picture": (lambda: encoded(flag()), "not a kseg project"),
    "cut short": (lambda: repacked()[:-40], "damaged"),
    "newer": (lambda: repacked(lambda d: d.update(version=2, work=7)), "newer kseg"),
    "no model": (lambda: repacked(lambda d: d.update(opened=True)), "model is missing|models is"),
    "a path for a key": (saying(pictures=[["a.png", "../../a"]]), "digest"),
    "a wrong type": (saying(classes=[[0, 5, False]]), "classes"),
    "a bad setting": (saying(settings={"k": 900}), "k must be"),
    "a bad edit": (saying(edits={"a": [["drop", [[5, 5]], ""]]}), "fraction"),
    "many pictures": (saying(pictures=[["a.png", "0" * 64]] * 2001), "too large"),
    "a changed picture": (
        lambda: repacked(extra={f"files/{File.of('', encoded(flag())).key}": b"x"}),
        "changed",
    ),
    "a bomb": (lambda: repacked(extra={"project.json": b" " * 31_000_000}), "too large"),
    "many entries": (lambda: repacked(extra={str(n): b"" for n in range(7000)}), "too large"),
    "deep": (lambda: repacked(extra={"project.json": '{"a":' + "[" * 10**6}), "damaged"),
}


@pytest.mark.parametrize("how", DAMAGED)
def test_a_damaged_or_oversized_project_is_refused_with_the_cause(how):
    make, cause = DAMAGED[how]
    with pytest.raises(ProjectError, match=cause):
        load_project(make())


def test_no_flipped_byte_gives_a_traceback_or_another_project():
    project = counting({"a.png": encoded(flag())})
    data, dice = project_bytes(project, None, True), random.Random(0)
    for place in dice.sample(range(len(data)), 400):
        damaged = bytearray(data)
        damaged[place] ^= 1 << dice.randrange(8)
        try:
            opened = load_project(bytes(damaged))
        except ProjectError:
            continue
        assert replace(opened, contents=project.contents) == project


def test_a_released_project_opens_on_its_numbers():
    project = load_project(Path(__file__).parents[1] / "released/project-v1.kseg")
    rows = report_of(project).pictures
    assert [(row["treatment"], row["objects"], row["spots"]) for row in rows] == [
        ("dry", 2, 1),
        ("wet", 2, 3),
    ]
    assert rows[0]["scale"] == "40 pixels per cm (two points)" and not rows[1]["scale"]


def test_two_points_scale_their_own_photo_and_others_of_its_size_only_when_asked():
    pixels = spotted_leaves()
    pictures = {"a": pixels, "b": pixels[::-1], "c": pixels.repeat(2, axis=0).repeat(2, axis=1)}
    project = counting({f"{name}.png": encoded(array) for name, array in pictures.items()})
    key = project.pictures[0].key
    scaling = Scaling(Way.RULER).with_ruler(key, (0, 0), (1, 0), (400, 200)).typed(key, "10")

    def areas(scaling):
        rows = report_of(replace(project, scaling=scaling)).pictures
        return [row.get("median object (cm²)") for row in rows]

    leaf = pytest.approx(np.pi * 70**2 / 40**2, rel=0.01)
    assert areas(scaling) == [leaf, None, None]
    assert areas(replace(scaling, shared_ruler=key)) == [leaf, leaf, None]


def test_counting_gives_no_shares_and_says_pixels():
    report = report_of(counting({"a.png": encoded(spotted_leaves())}))
    assert not any("share" in name for name in [*report.pictures[0], *report.objects[0]])
    assert "area (pixels)" in report.objects[0] and "area" not in report.objects[0]
    assert report.quantity == "objects"


def test_the_eraser_and_a_crop_act_where_they_were_drawn():
    line, rub = Stroke(7, 0.1, ((0.5, 0.5), (1, 0.5))), Stroke(ERASER, 0.2, ((1, 0.5),))
    row = marks_of([line, rub], {7: 2}, np.full((100, 50), -1), (0.5, 0, 1, 1))[50]
    assert (row[:39] == 2).all() and (row[41:] == -1).all()


def test_a_scale_is_read_rightly_or_refused():
    typed = {"11,81": 11.81, " 11.81": 11.81, "0,125": 0.125, "1e3": 1000, "1.181": 1.181}
    assert {text: number_of(text) for text in typed} == typed
    for text in "1,181", "1.181,5", "0", "-2", "nan", "1e999", "4 cm":
        with pytest.raises(ValueError):
            number_of(text)
