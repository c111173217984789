import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter
from test_pages import components, press, run, text, visit

import kseg
from drawings import BLUE, GREEN, RED, blobs, encoded, flag, noisy
from drawings import spotted_leaves as leaves
from kseg.cli import main
from kseg.features import dinov2, learned
from kseg.output.tints import tinted, tints_of
from kseg.project import actions, archives
from kseg.project.classes import Question
from kseg.project.project import Method
from kseg.project.project_file import load_project, project_bytes
from kseg.project.scaling import Scaling, Way
from kseg.project.strokes import ERASER, Stroke
from kseg.segmentation.models.model_file import model_json
from kseg.ui import choices, link, weights
from kseg.ui.measure import truth
from kseg.ui.measure.evaluation import Evaluation
from kseg.ui.measure.sample import new_project
from kseg.ui.samples import ASSETS
from kseg.ui.upload_store import Allowance, UploadStore
from kseg.ui.workspace import Workspace

FLAG = encoded(flag())
# The blue is background, the green healthy and the red diseased.
STROKES = [
    Stroke(label, 0.1, points)
    for label, points in enumerate(
        [((0.6, 0.2), (0.9, 0.8)), ((0.1, 0.7), (0.3, 0.8)), ((0.1, 0.2), (0.3, 0.3))]
    )
]
LEAF_STROKES = (
    Stroke(0, 0.02, ((0.05, 0.03), (0.95, 0.03))),
    Stroke(1, 0.02, ((0.2, 0.7), (0.3, 0.7))),
    Stroke(2, 0.01, ((0.75, 0.3),)),
)


def do(space, action, *args, **changes):
    space.act("A step", lambda project: action(project, *args, **changes))
    assert not space.problems


def named(name):
    return lambda painted: painted._replace(name=name)


def measuring(pictures, method=Method.PAINT, question=Question.AFFECTED):
    space = Workspace(page="measure")
    space.upload_to_batch(list(pictures.items()))
    do(space, actions.answered, Question.AFFECTED)
    do(space, actions.with_class, 1, named("healthy"))
    do(space, actions.with_class, 2, named("diseased"))
    do(space, actions.with_changes, is_color_only=True)
    do(space, actions.painted, space.store.project.pictures[0].key, STROKES)
    do(space, actions.answered, question)
    do(space, actions.with_method, method)
    return space


def now(space):
    return Evaluation(space.store)


def measured(space):
    return now(space).measurements


def first_row(space):
    return now(space).report.pictures[0]


def page_of(space, step, view=choices.SHEET):
    app = visit(k="1")
    space[choices.STEP], space[choices.CHECK_VIEW] = step, view
    app.session_state["workspace"] = space
    app.query_params.clear()
    return run(app.switch_page("pages/measure.py"))


def mostly_green():
    pixels = flag()
    pixels[12:24, :32] = GREEN
    return pixels


def test_strokes_on_one_picture_measure_them_all_and_name_their_masks():
    pictures = {"a/x.png": FLAG, "b/x.png": encoded(mostly_green()), "c/=bad.png": b"?"}
    context = now(space := measuring(pictures))
    space.store.awaited.announce([("lost.png", 5)])
    book = now(space).report.workbook()
    sheets = pd.read_excel(io.BytesIO(book), None)
    rows = sheets["pictures"]
    assert list(rows["file"]) == [*pictures, "lost.png"]
    assert list(rows["diseased: share (%)"][:2]) == [50, 25]
    assert list(rows["problem"].notna()) == [False, False, True, True]
    assert list(sheets["classes"]["shown as"]) == tints_of(context.model)
    archive = zipfile.ZipFile(io.BytesIO(context.archive(archives.MASKS)))
    assert rows["diseased: mask file"][1] == "b/x-mask-diseased.png"
    mask = kseg.load(archive.read(rows["diseased: mask file"][1])).pixels[..., 0]
    assert np.array_equal(mask > 0, (mostly_green() == RED).all(axis=2))
    assert archives.prefixes(["../a/x.png", "/a/X.jpg"]) == {
        "../a/x.png": "a/x",
        "/a/X.jpg": "a/X (2)",
    }


def test_a_lesion_that_is_counted_as_healthy_does_not_look_found():
    model = kseg.segment(flag()).model.described(["", "healthy", "Healthy"], [0])
    assert len(set(tints_of(model))) == 2
    model = model.described(["", "healthy", "diseased"])
    brown = kseg.output.render.original(kseg.load(encoded(np.full((8, 8, 3), (70, 40, 20), "u1"))))
    missed, found = (tinted(brown, np.full((8, 8), n), model).getpixel((4, 4)) for n in (1, 2))
    assert missed[2] > missed[0] + 40 and found[0] > found[2] + 40


def test_it_suggests_the_picture_in_doubt_and_runs_the_network_once_for_each(monkeypatch):
    between = flag()
    between[:24, :32] = np.linspace(RED, GREEN, 32)
    pictures = {"a.png": FLAG, "b.png": encoded(mostly_green()), "c.png": encoded(between)}
    space, runs = measuring(pictures | {"d.png": encoded(flag()[::-1])}), []

    def forward(seen):
        runs.append(seen.shape)
        return np.ones((3, len(seen) // 14, seen.shape[1] // 14, dinov2.WIDTH), np.float32)

    context = now(space)
    assert context.teacher.most_in_doubt(first := context.images.items[0], print).name == "c.png"
    monkeypatch.setattr(dinov2, "forward", forward)
    monkeypatch.setattr(weights, "are_here", lambda *network: True)
    monkeypatch.setattr(learned.RECENT, "limit", 0)
    do(space, actions.with_changes, is_color_only=False)
    for stroke in STROKES[:2]:
        do(space, actions.painted, first.key, [stroke])
        with (context := now(space)).images.keeping_features():
            context.teacher.most_in_doubt(first, print)
            measured(space)
    assert len(runs) == 4


def test_teaching_goes_on_from_a_saved_model_under_its_names():
    model = now(measuring({"a.png": FLAG})).model.described(["sky", "leaf", "healthy"])
    space = Workspace(page="measure")
    space.upload_to_batch([("b.png", encoded(mostly_green()))])
    space.open_model("m.json", model_json(model))
    press(page_of(space, choices.CLASS_STEP), "Go on teaching")
    assert space.store.project.method == Method.PAINT
    assert measured(space)["b.png"].shares == {"leaf": 75, "healthy": 25}


def test_every_picture_unlike_the_models_own_is_flagged():
    model = now(measuring({"a.png": FLAG})).model
    others = {f"{n}.png": encoded(flag()[..., [1, 2, 0]] // n + 90) for n in (2, 3)}
    space = measuring(others, Method.SAVED)
    space.open_model("m.json", model_json(model.described(ignored=[])))
    assert [row["unlike the model"] for row in now(space).report.pictures] == [True, True]
    assert "(2 of 2)" in page_of(space, choices.DOWNLOAD).warning[0].value


def test_a_name_outlasts_a_new_picture_and_returns_with_its_k():
    space = measuring({"a.png": FLAG}, Method.SHARED, Question.COVER)
    model = now(space).model
    do(space, actions.relabelled, model, model.names.index("green"), named("plant"))
    space.upload_to_batch([("b.png", encoded(blobs(0, 90)))])
    assert measured(space)["a.png"].shares["plant"] == 20
    space.change(k=2)
    assert "plant" not in now(space).model.names
    space.change(k=3)
    assert measured(space)["a.png"].shares["plant"] == 20
    do(space, actions.unpinned)
    assert "plant" not in now(space).model.names


def test_files_are_sorted_out_and_missed_ones_are_named_until_they_come():
    space, mask = Workspace(), encoded(flag()[::-1])
    store = space.store
    store.awaited.announce([("d/a.png", len(FLAG)), ("d/b.png", len(FLAG)), ("d/x.txt", 1)])
    space.upload_to_batch([("d/a.png", FLAG), ("d/b_mask.png", mask), ("d/x.txt", b"x")])
    assert store.awaited.missing == ["d/b.png"]
    assert "d/b" in page_of(space, choices.PICTURES).warning[0].value.replace("\\", "")
    space.upload_to_batch([("a.png", FLAG), ("b.png", FLAG), ("wine_label.png", mask)])
    assert list(store.project.titled) == ["b.png", "d/a.png", "wine_label.png"]
    assert list(store.set_aside.values()) == [["d/x.txt"], ["a.png"], ["d/b_mask.png"]]
    space.remove_from_batch(store.project.pictures[0])
    assert (len(store.project.pictures), store.awaited.missing) == (2, [])
    space.upload_to_batch([(f"{n}.png", b"") for n in range(1999)])
    assert "up to 2,000 files" in space.problems.pop() and len(store.project.pictures) == 2


def test_a_quotation_mark_in_a_name_arrives():
    space = Workspace()
    space.store.awaited.announce([('6" pot.png', len(FLAG))])
    space.upload_to_batch([("6%22 pot.png", FLAG)])
    assert list(space.store.project.titled) == ['6" pot.png'] and not space.store.awaited.missing


def test_a_saved_models_scale_is_shown_and_beats_one_typed_earlier():
    space = measuring({"a.png": FLAG})
    do(space, actions.with_changes, scaling=Scaling(Way.PIXELS, "2"))
    model = now(space).spec.model
    assert first_row(space)["diseased: area (cm²)"] == 768 / 4
    space.open_model("m.json", model_json(model.described(scale=4000, unit="mm")))
    assert first_row(space)["diseased: area (mm²)"] == 768 / 4000**2
    app = page_of(space, choices.CHECK, choices.ONE)
    assert "4000 pixels per mm (typed in)" in text(app)
    app.selectbox("scale-way").set_value(Way.FILE)
    assert "No scale" in text(run(app))
    assert not any("²" in name for name in first_row(space))


def test_true_masks_give_the_error_on_pictures_that_were_not_painted():
    space = measuring({"a.png": FLAG, "b.png": encoded(mostly_green())})
    numbered = (flag() == RED).all(axis=2) * 2 + (flag() != BLUE).any(axis=2)
    numbered[12:16, :32] = 1  # a third less disease than in a.png, and a third more than in b.png
    mask = encoded(numbered.astype(np.uint8))
    space.upload_masks([("a_mask.png", mask), ("b.png", mask), ("c.png", mask)])
    app = page_of(space, choices.CHECK, choices.ACCURACY)
    assert "1 picture not painted, diseased is off by **16.67 points**" in text(app)
    assert "No picture has the name of c" in app.warning[0].value
    assert truth.ShareError.of(np.array([2.0, 3, 4]), np.array([1.0, 2, 3])) == pytest.approx(
        (1, 1, 4 / 7)
    )


def test_a_soft_mask_keeps_a_small_class_and_one_of_another_shape_is_refused():
    photo = np.kron(mostly_green(), np.ones((5, 5, 1), np.uint8))
    photo[20:60, :160] = photo[:20, 40:160] = GREEN  # Red is left on 0.8% of the picture.
    space = measuring({"a.png": FLAG, "b.png": encoded(photo), "c.png": encoded(photo[::-1])})
    soft = Image.fromarray(photo).filter(ImageFilter.GaussianBlur(0.7))
    space.upload_masks([("b_mask.png", encoded(soft)), ("c_mask.png", encoded(photo[:, :240]))])
    app = page_of(space, choices.CHECK, choices.ACCURACY)
    assert re.search(r"1 picture not painted, diseased is off by \*\*0\.0\d points", text(app))
    assert "another shape" in app.warning[0].value


def test_a_painted_picture_is_known_under_any_name_and_a_mask_may_come_first():
    model = now(measuring({"a.png": FLAG})).model
    space = Workspace(page="measure")
    space.open_model("m.json", model_json(model))
    other = encoded(mostly_green())
    space.upload_to_batch([("x/renamed_mask.png", FLAG), ("a_mask.png", other)])
    space.upload_to_batch([("x/renamed.png", FLAG), ("a.png", other)])
    assert list(measured(space)) == ["a.png", "x/renamed.png"]
    app = page_of(space, choices.CHECK, choices.ACCURACY)
    assert "On the 1 picture not painted" in text(app)
    points = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    assert {trace["name"]: trace["text"] for trace in points[1:]} == {
        "Not painted": ["a.png"],
        "Painted": ["x/renamed.png"],
    }


def test_without_the_network_the_sample_opens_and_colour_alone_is_offered(monkeypatch):
    monkeypatch.setattr(weights, "are_here", lambda *network: False)
    monkeypatch.setattr(dinov2, "forward", None)
    app = page_of(space := Workspace(page="measure"), choices.PICTURES)
    shares = {title: card.shares["diseased"] for title, card in measured(space).items()}
    assert shares["leaf-1152.jpg"] < 2 and 6 < shares["leaf-73.jpg"] < 16
    space = measuring({"a.png": FLAG})
    do(space, actions.with_changes, is_color_only=False)
    assert "colour alone under Classes" in page_of(space, choices.CHECK).info[0].value
    space.change(features="things")
    do(space, actions.with_method, Method.SHARED)
    assert "group by colour" in page_of(space, choices.CHECK).info[0].value
    do(space, actions.with_method, Method.PAINT)
    app = page_of(space, choices.CLASS_STEP)
    assert "88 MB" in text(app) and not any("viewer" in name for name in components(app))
    app.toggle("color-alone").set_value(True)
    assert "diseased 50.0%" in text(run(app))


@pytest.mark.parametrize(
    ("method", "question"),
    [
        (Method.PAINT, Question.AFFECTED),
        (Method.SHARED, Question.COVER),
        (Method.OWN, Question.AFFECTED),
        (Method.PLAIN, Question.COUNT),
        (Method.SAVED, Question.COUNT),
    ],
)
def test_every_view_copes_with_awkward_files(method, question):
    deep = encoded(blobs(0)[..., 0].astype(np.uint16) * 9)
    pictures = {"<b>.png": FLAG, "cut.png": FLAG[:90], "deep.png": deep, "no.png": b""}
    space = measuring(pictures | {"dot.png": encoded(flag()[:1, :1])}, method, question)
    if method == Method.SAVED:
        space.open_model("m.json", model_json(kseg.segment(flag()).model))
    app = page_of(space, choices.PICTURES)
    for step, views in {
        choices.CLASS_STEP: ["cut.png", "deep.png", "dot.png"],
        choices.CHECK: choices.CHECK_VIEW.options.values(),
        choices.GROUPS: [choices.SHEET],
        choices.DOWNLOAD: [choices.SHEET],
    }.items():
        for view in views:
            space[choices.STEP], space.local_state["shown picture"] = step, view
            if step == choices.CHECK:
                space[choices.CHECK_VIEW] = view
            assert [tab.label for tab in run(app).tabs if tab.children] == [step]
    assert len(press(app, "Make the masks").get("download_button")) > 2
    space.remove_from_batch()
    space.upload_to_batch([("no.png", b"")])
    assert "None of these files can be read" in run(app).info[0].value


def test_the_live_result_follows_a_crop_and_a_removed_class():
    space = measuring({"a.png": FLAG})
    space.change(crop=(0, 0.25, 1, 1))
    context = now(space)
    labels = context.teacher.preview(context.images.items[0])
    assert (labels[:12] == -1).all() and (labels[12:24, :32] == 2).all()
    assert measured(space)["a.png"].shares["diseased"] == pytest.approx(100 / 3)
    do(space, actions.without_class, 2)
    do(space, actions.with_new_class)
    assert now(space).teacher.unpainted_classes == ["class 4"]
    assert "Never painted" in page_of(space, choices.CHECK).warning[0].value


def test_a_picture_that_is_painted_again_is_never_tested_against_itself():
    space = measuring({"a.png": FLAG})
    space.open_model("m.json", model_json(now(space).model))
    assert "Using m.json" in text(app := page_of(space, choices.CLASS_STEP))
    press(app, "Go on teaching")
    dab = STROKES[2]._replace(label=1, points=STROKES[2].points[:1])
    rub = Stroke(ERASER, 0.2, STROKES[0].points[:1])
    do(space, actions.with_changes, strokes={space.store.project.pictures[0].key: (dab, rub)})
    teacher = now(space).teacher
    assert teacher.earlier_marks(teacher.painted[0])[9, 48] == 0
    [only] = teacher.examples
    assert (only.marks[9, 6], only.marks[14, 19], only.marks[9, 48]) == (1, 2, -1)
    assert teacher.held_out(report=print) == []


def test_data_past_a_models_range_is_flagged():
    low = flag()[..., 0].astype(np.uint16) * 2
    model = kseg.segment(kseg.load(encoded(low))).model
    space = measuring({"low.png": encoded(low), "high.png": encoded(low + 9000)}, Method.SAVED)
    space.open_model("m.json", model_json(model))
    warnings = [one.value for one in page_of(space, choices.CHECK).warning]
    assert any("range** (1 of 2), so check: high" in one for one in warnings)


def test_nothing_on_another_page_or_in_a_link_changes_the_numbers():
    space = measuring({"a.png": encoded(mostly_green())})
    project = space.store.project
    space.page = "segment"
    space.change(smooth=5, min_piece=10, crop=(0, 0, 0.5, 0.5), background=RED, k=7)
    space.page = "measure"
    assert not link.follow(space, {"classes": "own", "smooth": "3", "step": "check"})
    assert space.store.project is project and space.settings == kseg.Settings()
    do(space, actions.with_method, Method.SHARED)
    press(page_of(space, choices.CLASS_STEP), "Copy Segment")
    copied = now(space).spec
    assert (copied.settings.cleans, copied.settings.crop, copied.model.k) == (False, None, 7)
    space.page = "segment"
    space.change(k=2)
    assert now(space).spec.cache_key == copied.cache_key


def test_removing_all_keeps_what_was_taught_drops_the_crop_and_can_be_undone():
    space = measuring({"a.png": FLAG})
    space.change(crop=(0, 0.25, 1, 1), background=(1, 2, 3))
    assert "In force: a crop" in text(page_of(space, choices.CHECK))
    before = space.store.project
    space.remove_from_batch()
    assert "Add your pictures first" in page_of(space, choices.DOWNLOAD).info[0].value
    assert space.store.travel(is_undo=True) == "Remove all pictures"
    assert space.store.project is before
    space.store.travel(is_undo=False)
    space.upload_to_batch([("b.png", encoded(mostly_green()))])
    assert space.settings == kseg.Settings()
    assert measured(space)["b.png"].shares == {"healthy": 75, "diseased": 25}
    do(space, actions.taught_afresh)
    assert "Paint at least two" in page_of(space, choices.CHECK).info[0].value


def test_going_on_before_adding_photos_keeps_the_model_and_skips_its_pictures():
    model, space = now(measuring({"a.png": FLAG})).model, Workspace(page="measure")
    space.open_model("m.json", model_json(model))
    do(space, actions.going_on)
    pictures = {"a.png": mostly_green(), "b.png": flag(), "c.png": flag()[::-1]}
    space.upload_to_batch([(name, encoded(pixels)) for name, pixels in pictures.items()])
    evaluation = now(space)
    assert evaluation.measurements["a.png"].shares == {"healthy": 75, "diseased": 25}
    first, _, last = evaluation.images.items
    assert evaluation.teacher.most_in_doubt(last, print) == first
    space.remove_from_batch(space.store.project.pictures[0])
    assert now(space).teacher.most_in_doubt(last, print) is None


def test_only_the_sample_says_diseased_and_it_never_passes_for_the_users():
    app = page_of(space := Workspace(page="measure"), choices.CLASS_STEP)
    assert "sample pictures, not your own" in text(app)
    space.upload_to_batch([("a.png", FLAG)])
    assert "What are you measuring?" in text(run(app))
    press(app, "How much of the picture is covered")
    assert [painted.title for painted in space.store.project.classes] == ["uncovered", "covered"]
    assert "sample" not in text(app)


def test_soil_painted_as_background_counts_once_the_question_is_cover():
    space = measuring({"a.png": FLAG})
    do(space, actions.without_class, 2)
    do(space, actions.painted, space.store.project.pictures[0].key, [STROKES[2]._replace(label=1)])
    assert "always 100%" in page_of(space, choices.CHECK).warning[0].value
    do(space, actions.answered, Question.COVER)
    assert measured(space)["a.png"].shares == {"uncovered": 60, "healthy": 40}
    assert "objects" not in first_row(space)


@pytest.mark.parametrize("with_pictures", [True, False])
@pytest.mark.parametrize("method", [Method.PAINT, Method.SHARED, Method.OWN, Method.PLAIN])
def test_a_saved_project_gives_the_same_workbook_on_the_page_and_the_command_line(
    method, with_pictures, tmp_path
):
    pictures = {
        f"{group}/{n}.png": encoded(leaves(n + len(group) - 2))  # Five spots would make a dish.
        for group in ("a", "bcd")
        for n in (0, 1)
    }
    space = measuring(pictures, method)
    key = space.store.project.pictures[0].key
    do(space, actions.with_changes, strokes={key: LEAF_STROKES}, scaling=Scaling(Way.PIXELS, "2,5"))
    do(space, actions.edited, key, kseg.Edit("drop", ((0.25, 0.5),), "things"))
    evaluation = now(space)
    book = evaluation.report.workbook()
    data = project_bytes(evaluation.project, evaluation.model, with_pictures)
    assert (pictures["a/0.png"] in data) == with_pictures and b"/9j/4A" not in data  # no JPEG

    later = Workspace(page="measure")
    later.open_project("p.kseg", data)
    renamed = [(f"{n}.png", content) for n, content in enumerate(pictures.values())]
    if not with_pictures:
        later.upload_to_batch(renamed[:1])
        assert [bool(row["problem"]) for row in now(later).report.pictures] == [0, 1, 1, 1]
        later.upload_to_batch(renamed[1:])
    assert now(later).report.workbook() == book and not later.store.is_unsaved

    for name, content in [("p.kseg", data), *renamed]:
        (tmp_path / name).write_bytes(content)
    files = [] if with_pictures else [str(tmp_path / name) for name, _ in renamed]
    arguments = ["project", str(tmp_path / "p.kseg"), *files, "--out", str(tmp_path / "out")]
    assert main(arguments) == 0 and main(arguments) == 2
    assert (tmp_path / "out/measurements.xlsx").read_bytes() == book
    sheets = pd.read_excel(io.BytesIO(book), None)
    assert sheets["pictures"]["treatment"].tolist() == ["a", "a", "bcd", "bcd"]
    assert sheets["pictures"]["objects"].tolist() == [1, 2, 2, 2]
    assert sheets["pictures"]["corrected by hand"].fillna("").tolist() == [
        "drop things (1)",
        *[""] * 3,
    ]
    about = dict(sheets["about"].to_numpy())
    assert about["kseg version"] == kseg.__version__ and "typed in (4" in about["scale from"]
    assert about.get("model digest (SHA-256)") == (evaluation.model and evaluation.model.digest)
    assert "corrected by hand in 1 picture" in about["methods"]


def test_removed_pictures_give_up_their_room_to_new_ones():
    space = Workspace(UploadStore(Allowance(1.5 * len(FLAG))), page="measure")
    space.upload_to_batch([("a.png", FLAG)])
    space.upload_to_batch([("b.png", FLAG + b" ")])
    assert "server is full" in space.problems.pop() and len(space.store.history.past) == 1
    space.remove_from_batch()
    space.upload_to_batch([("b.png", FLAG + b" ")])
    assert list(space.store.project.titled) == ["b.png"] and space.store.size == len(FLAG) + 1


def test_a_dim_picture_is_counted_the_same_beside_a_bright_one():
    spots = (leaves(0) != 240).any(axis=2).astype(np.uint16)
    dim, bright = encoded(100 + 200 * spots), encoded(3000 + 50_000 * spots)
    alone, beside = (
        measured(measuring(pictures, Method.PLAIN))["a.png"]
        for pictures in ({"a.png": dim}, {"a.png": dim, "b.png": bright})
    )
    assert len(alone.objects) == 2 and alone.objects == beside.objects


def test_cover_takes_in_the_spots_and_no_idle_correction_is_claimed():
    space = Workspace(page="measure")
    space.upload_to_batch([("a.png", FLAG)])
    do(space, actions.answered, Question.AFFECTED)
    do(space, actions.with_changes, is_color_only=True)
    do(space, actions.painted, key := space.store.project.pictures[0].key, STROKES)
    do(space, actions.edited, key, kseg.Edit("drop", ((0.1, 0.2),), "spots"))
    before = now(space).report.workbook()
    do(space, actions.answered, Question.COVER)
    assert measured(space)["a.png"].shares == {"uncovered": 60, "covered": 40}
    assert "correction" not in text(page_of(space, choices.CHECK))
    do(space, actions.answered, Question.COUNT)
    assert first_row(space)["corrected by hand"] == ""
    do(space, actions.answered, Question.AFFECTED)
    assert now(space).report.workbook() == before


def test_going_on_moves_no_number_until_a_stroke_and_can_ask_for_cover():
    photo = encoded(noisy(flag(), np.random.default_rng(0), 40))
    space = Workspace(page="measure")
    space.upload_to_batch([("a.png", photo)])
    space.open_model("m.json", model_json(now(measuring({"a.png": photo})).model))
    before = first_row(space)
    do(space, actions.going_on)
    assert first_row(space) == before
    do(space, actions.answered, Question.COVER)
    assert first_row(space)["left out (%)"] == 0


def test_a_click_fills_a_thing_around_what_was_brushed_on_it():
    space = measuring({"a.png": encoded(pixels := leaves())})
    leaf = kseg.outline(pixels, box=(0.55, 0.1, 0.95, 0.9))
    fill = Stroke.filling(1, leaf)
    do(
        space,
        actions.with_changes,
        strokes={space.store.project.pictures[0].key: (*LEAF_STROKES, fill)},
    )
    [example] = now(space).teacher.examples
    assert example.marks[60, 300] == 2 and (example.marks[leaf] == 1).mean() > 0.9
    assert not (example.marks[:, 200:][~leaf[:, 200:]] == 1).any()
    assert load_project(project_bytes(space.store.project, None, True)) == space.store.project


def test_a_server_without_networks_teaches_by_colour_and_asks_for_no_example(monkeypatch):
    monkeypatch.setattr("kseg.ui.hosting.Host.has_networks", False)
    space = Workspace(page="measure")
    do(space, lambda project: new_project())
    space.upload_to_batch([("flag.png", FLAG)])
    do(space, actions.answered, Question.AFFECTED)
    do(space, actions.painted, space.store.project.pictures[0].key, STROKES)
    app = page_of(space, choices.CLASS_STEP)
    assert "kseg_measure_viewer" in components(app) and not app.info
    assert not now(space).model.needs_weights

    space = measuring({"a.jpg": (ASSETS / "meadow.jpg").read_bytes()}, Method.PLAIN, Question.COUNT)
    (advice,) = page_of(space, choices.CLASS_STEP).info
    assert "switched off. Try **Paint examples**" in advice.value
