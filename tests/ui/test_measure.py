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
from drawings import BLUE, GREEN, RED, blobs, encoded, flag
from kseg.features import dinov2, learned
from kseg.measuring import tables
from kseg.output.tints import tinted, tints_of
from kseg.segmentation.models.model_file import model_json
from kseg.ui import choices, weights
from kseg.ui.measure import files, sizing, survey, truth
from kseg.ui.measure.annotations import Annotations, Class
from kseg.ui.measure.context import MeasureContext
from kseg.ui.measure.strokes import ERASER, Stroke, marks_of
from kseg.ui.workspace import Workspace

FLAG = encoded(flag())
# The blue is background, the green healthy and the red diseased.
STROKES = [
    Stroke(label, 0.1, points)
    for label, points in enumerate(
        [((0.6, 0.2), (0.9, 0.8)), ((0.1, 0.7), (0.3, 0.8)), ((0.1, 0.2), (0.3, 0.3))]
    )
]


def measuring(pictures, source=choices.PAINT):
    space = Workspace(page="measure")
    space[choices.CLASSES] = source
    space.upload_to_batch(list(pictures.items()))
    annotations = space.store.annotations
    annotations.is_color_only = True
    for stroke in STROKES:
        annotations.paint(space.store.batch[0].key, stroke)
    return space


def measured(space):
    context = MeasureContext(space)
    return survey.measurements(context.owner, context.images, context.spec, lambda done: None)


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
    context = MeasureContext(space := measuring(pictures))
    rows = files.picture_rows(measured(space), ["lost.png"])
    book = tables.spreadsheet(rows, files.object_rows(measured(space)), context.spec.model)
    sheets = pd.read_excel(io.BytesIO(book), None)
    rows = sheets["pictures"]
    assert list(rows["file"]) == [*pictures, "lost.png"]
    assert list(rows["diseased: share (%)"][:2]) == [50, 25]
    assert list(rows["problem"].notna()) == [False, False, True, True]
    assert list(sheets["classes"]["shown as"]) == tints_of(context.model)
    archive = zipfile.ZipFile(io.BytesIO(files.masks_zip(context.images, context.spec, print)))
    assert rows["diseased: mask file"][1] == "b/x-mask-diseased.png"
    mask = kseg.load(archive.read(rows["diseased: mask file"][1])).pixels[..., 0]
    assert np.array_equal(mask > 0, (mostly_green() == RED).all(axis=2))
    assert files.prefixes(["../a/x.png", "/a/X.jpg"]) == {
        "../a/x.png": "a/x",
        "/a/X.jpg": "a/X (2)",
    }


def test_the_eraser_and_a_crop_act_where_they_were_drawn():
    line, rub = Stroke(7, 0.1, ((0.5, 0.5), (1, 0.5))), Stroke(ERASER, 0.2, ((1, 0.5),))
    row = marks_of([line, rub], {7: 2}, (100, 50), (0.5, 0, 1, 1))[50]
    assert (row[:39] == 2).all() and (row[41:] == -1).all()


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

    context = MeasureContext(space)
    assert context.teacher.most_in_doubt(context.item, print).name == "c.png"
    monkeypatch.setattr(dinov2, "forward", forward)
    monkeypatch.setattr(weights, "are_here", lambda: True)
    monkeypatch.setattr(learned.RECENT, "limit", 0)
    space.store.annotations.is_color_only = False
    for stroke in STROKES[:2]:
        space.store.annotations.paint(context.item.key, stroke)
        with (context := MeasureContext(space)).images.keeping_features():
            context.teacher.most_in_doubt(context.item, print)
            measured(space)
    assert len(runs) == 4


def test_teaching_goes_on_from_a_saved_model_under_its_names():
    model = MeasureContext(measuring({"a.png": FLAG})).model.described(["sky", "leaf", "healthy"])
    space = Workspace(page="measure")
    space.upload_to_batch([("b.png", encoded(mostly_green()))])
    space.open_model("m.json", model_json(model))
    space[choices.CLASSES] = choices.SAVED
    press(page_of(space, choices.CLASS_STEP), "Go on teaching")
    assert space[choices.CLASSES] == choices.PAINT
    assert measured(space)["b.png"].shares == {"leaf": 75, "healthy": 25}


def test_every_picture_unlike_the_models_own_is_flagged():
    model = MeasureContext(measuring({"a.png": FLAG})).model
    others = {f"{n}.png": encoded(flag()[..., [1, 2, 0]] // n + 90) for n in (2, 3)}
    space = measuring(others, choices.SAVED)
    space.open_model("m.json", model_json(model.described(ignored=[])))
    assert [
        tables.picture_row(picture)["unlike the model"] for picture in measured(space).values()
    ] == [True, True]
    assert "(2 of 2)" in page_of(space, choices.DOWNLOAD).warning[0].value


def test_a_name_is_never_guessed_and_returns_with_its_k():
    annotations, (two, three) = Annotations(), (kseg.segment(flag(), k=k).model for k in (2, 3))
    annotations.name_cluster(GREEN, Class(0, "healthy"))
    assert "healthy" not in annotations.described(two).names
    assert annotations.described(three).names.count("healthy") == 1
    browner = flag()
    browner[24:, :32] = np.add(GREEN, (20, -10, 0))
    assert "healthy" not in annotations.described(kseg.segment(browner).model).names


def test_files_are_sorted_out_and_missed_ones_are_named_until_they_come():
    space, mask = Workspace(), encoded(flag()[::-1])
    store = space.store
    store.awaited.announce([("d/a.png", len(FLAG)), ("d/b.png", len(FLAG)), ("d/x.txt", 1)])
    space.upload_to_batch([("d/a.png", FLAG), ("d/b_mask.png", mask), ("d/x.txt", b"x")])
    assert store.awaited.missing == ["d/b.png"]
    assert "d/b" in page_of(space, choices.PICTURES).warning[0].value.replace("\\", "")
    space.upload_to_batch([("a.png", FLAG), ("b.png", FLAG), ("wine_label.png", mask)])
    assert [item.name for item in store.batch] == ["b.png", "d/a.png", "wine_label.png"]
    assert list(store.set_aside.values()) == [["d/x.txt"], ["a.png"], ["d/b_mask.png"]]
    store.remove_from_batch(store.batch[0])
    assert (len(store.batch), store.awaited.missing) == (2, [])
    space.upload_to_batch([(f"{n}.png", b"") for n in range(1999)])
    assert "up to 2,000 files" in space.problems.pop() and len(store.batch) == 2


@pytest.mark.parametrize(
    ("typed", "number"),
    [("11,81", 11.81), (" 11.81", 11.81), ("0,125", 0.125), ("1e3", 1000), ("1.181", 1.181)]
    + [(bad, None) for bad in ("1,181", "1.181,5", "0", "-2", "nan", "1e999", "4 cm")],
)
def test_a_scale_is_read_rightly_or_refused(typed, number):
    own = sizing.Sizing(way=sizing.PIXELS, amount=typed)
    assert (own.number, bool(own.problem)) == (number, number is None)


def test_a_saved_models_scale_is_shown_and_beats_one_typed_earlier():
    space = measuring({"a.png": FLAG})
    space.store.annotations.sizing = sizing.Sizing(way=sizing.PIXELS, amount="2")
    model = MeasureContext(space).spec.model
    assert tables.picture_row(measured(space)["a.png"])["diseased: area (cm²)"] == 768 / 4
    space.open_model("m.json", model_json(model.described(scale=4000, unit="mm")))
    space[choices.CLASSES] = choices.SAVED
    assert tables.picture_row(measured(space)["a.png"])["diseased: area (mm²)"] == 768 / 4000**2
    app = page_of(space, choices.CHECK, choices.ONE)
    assert "4000 pixels per mm (typed in)" in text(app)
    app.selectbox("scale-way").set_value(sizing.NO_SCALE)
    assert "No scale" in text(run(app))
    assert not any("area" in name for name in tables.picture_row(measured(space)["a.png"]))


def test_true_masks_give_the_error_on_pictures_that_were_not_painted():
    space = measuring({"a.png": FLAG, "b.png": encoded(mostly_green())})
    numbered = (flag() == RED).all(axis=2) * 2 + (flag() != BLUE).any(axis=2)
    numbered[12:16, :32] = 1  # a third less disease than in a.png, and a third more than in b.png
    mask = encoded(numbered.astype(np.uint8))
    space.upload_masks([("a_mask.png", mask), ("b.png", mask), ("c.png", mask)])
    app = page_of(space, choices.CHECK, choices.ACCURACY)
    assert "1 picture not painted, diseased is off by **16.67 points**" in text(app)
    assert "No picture has the name of c" in app.warning[0].value
    assert truth.Agreement.of(np.array([2.0, 3, 4]), np.array([1.0, 2, 3])) == pytest.approx(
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
    model = MeasureContext(measuring({"a.png": FLAG})).model
    space = Workspace(page="measure")
    space.open_model("m.json", model_json(model))
    space[choices.CLASSES] = choices.SAVED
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
    monkeypatch.setattr(weights, "are_here", lambda: False)
    monkeypatch.setattr(dinov2, "forward", None)
    app = page_of(space := Workspace(page="measure"), choices.PICTURES)
    shares = {title: card.shares["diseased"] for title, card in measured(space).items()}
    assert shares["leaf-1152.jpg"] < 2 and 6 < shares["leaf-73.jpg"] < 16
    space = measuring({"a.png": FLAG})
    space.store.annotations.is_color_only = False
    assert "colour alone under Classes" in page_of(space, choices.CHECK).info[0].value
    space.change(features="things")
    space[choices.CLASSES] = choices.SHARED
    assert "group by colour" in page_of(space, choices.CHECK).info[0].value
    space[choices.CLASSES] = choices.PAINT
    app = page_of(space, choices.CLASS_STEP)
    assert "88 MB" in text(app) and components(app) == ["kseg_reconnect"]
    app.toggle("color-alone").set_value(True)
    assert "diseased 50.0%" in text(run(app))


@pytest.mark.parametrize("source", choices.CLASSES.options.values())
def test_every_view_copes_with_awkward_files(source):
    deep = encoded(blobs(0)[..., 0].astype(np.uint16) * 9)
    pictures = {"<b>.png": FLAG, "cut.png": FLAG[:90], "deep.png": deep, "no.png": b""}
    space = measuring(pictures | {"dot.png": encoded(flag()[:1, :1])}, source)
    space.open_model("m.json", model_json(kseg.segment(flag()).model))
    app = page_of(space, choices.PICTURES)
    space.store.annotations.sizing.counts_objects = True
    for step, views in {
        choices.CLASS_STEP: ["cut.png", "deep.png", "dot.png"],
        choices.CHECK: choices.CHECK_VIEW.options.values(),
        choices.DOWNLOAD: [choices.SHEET],
    }.items():
        for view in views:
            space[choices.STEP], space.local_state["measured"] = step, view
            if step == choices.CHECK:
                space[choices.CHECK_VIEW] = view
            assert [tab.label for tab in run(app).tabs if tab.children] == [step]
    assert len(press(app, "Make the masks").get("download_button")) > 2
    space.store.clear_batch()
    space.upload_to_batch([("no.png", b"")])
    assert "None of these files can be read" in run(app).info[0].value


def test_the_live_result_follows_a_crop_and_a_removed_class():
    space = measuring({"a.png": FLAG})
    space.change(crop=(0, 0.25, 1, 1))
    context = MeasureContext(space)
    labels = context.teacher.preview(context.item)
    assert (labels[:12] == -1).all() and (labels[12:24, :32] == 2).all()
    assert measured(space)["a.png"].shares["diseased"] == pytest.approx(100 / 3)
    context.annotations.remove_class(2)
    context.annotations.add_class()
    assert MeasureContext(space).teacher.unpainted_classes == ["class 3"]
    assert "Never painted" in page_of(space, choices.CHECK).warning[0].value


def test_a_picture_that_is_painted_again_is_never_tested_against_itself():
    space = measuring({"a.png": FLAG})
    space.open_model("m.json", model_json(MeasureContext(space).model))
    space[choices.CLASSES] = choices.SAVED
    assert "Using m.json" in text(app := page_of(space, choices.CLASS_STEP))
    press(app, "Go on teaching")
    key, annotations = space.store.batch[0].key, space.store.annotations
    annotations.strokes[key] = (STROKES[2]._replace(label=1, points=STROKES[2].points[:1]),)
    teacher = MeasureContext(space).teacher
    [only] = teacher.examples
    assert (only.marks[9, 6], only.marks[14, 19]) == (1, 2)
    assert teacher.held_out(report=print) == []


def test_data_past_a_models_range_is_flagged():
    low = flag()[..., 0].astype(np.uint16) * 2
    model = kseg.segment(kseg.load(encoded(low))).model
    space = measuring({"low.png": encoded(low), "high.png": encoded(low + 9000)}, choices.SAVED)
    space.open_model("m.json", model_json(model))
    warnings = [one.value for one in page_of(space, choices.CHECK).warning]
    assert any("range** (1 of 2), so check: high" in one for one in warnings)
