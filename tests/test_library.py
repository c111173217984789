"""The library as a scientist meets it: its signatures, inputs, printing and saving."""

import inspect
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skfuzzy
from PIL import Image

import kseg
from drawings import BLUE, GREEN, RED, blobs, encoded, flag, leaf
from kseg.cli import main
from kseg.output.export import EXPORTS
from kseg.segmentation.settings import DEFAULTS, DESCRIPTIONS, NAMES
from kseg.segmentation.settings.kinds import Stage
from kseg.segmentation.settings.signatures import Keywords


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("verb", [kseg.segment, kseg.fit, kseg.measure, kseg.compare])
def test_every_setting_shows_in_the_signature_and_the_help(verb):
    assert {"k", *Keywords.__annotations__} == set(NAMES)
    parameters = inspect.signature(verb).parameters
    for name in Keywords.__annotations__:
        assert parameters[name].default == getattr(DEFAULTS, name)
        assert DESCRIPTIONS[name].help in verb.__doc__


def test_a_path_an_image_bytes_and_settings_give_one_result():
    Path("flag.png").write_bytes(data := encoded(flag()))
    expected, settings = kseg.segment(flag(), k=2, space="lab"), kseg.Settings(k=2, space="lab")
    for source in "flag.png", Path("flag.png"), Image.open("flag.png"), data, io.BytesIO(data):
        assert np.array_equal(kseg.segment(source, settings).labels, expected.labels)
    assert kseg.segment(flag(), settings=settings, k=3).model.settings == settings.but(k=3)
    assert np.array_equal(kseg.fit("flag.png", settings).centers, expected.centers)
    assert np.array_equal(kseg.apply(expected.model, "flag.png").labels, expected.labels)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L", "LA", "1", "CMYK", "I;16", "F"])
def test_a_pillow_image_is_read_as_its_file_is(mode):
    image = Image.fromarray(flag()).convert("L" if mode in ("I;16", "F") else "RGB").convert(mode)
    saved = kseg.load(encoded(image, "PNG" if mode == "LA" else "TIFF"))
    assert np.array_equal(kseg.segment(image).picture.pixels, saved.pixels)


def test_a_pillow_image_is_turned_as_its_tag_says():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.open(io.BytesIO(encoded(flag(), "JPEG", exif=exif)))
    assert kseg.segment(image).labels.shape == (80, 48)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_a_table_is_pointed_to_the_estimator(wrap):
    with pytest.raises(kseg.PictureError, match="300 x 2.*kseg.Clusterer"):
        kseg.segment(wrap(np.random.default_rng(0).normal(size=(300, 2))))


@pytest.mark.parametrize("stage", [Stage.SCENE, Stage.REFINE])
def test_trimming_settings_for_a_cache_key_changes_no_result(stage):
    changes = {"ra": 0.3, "rb": 0.9, "kernel": "cauchy", "sigma": 0.1, "seed": 5, "place": 2}
    changes |= {"fuzziness": 1.5, "yager": 0.5, "sugeno": 5, "lightness": 0.3, "reach": 50}
    generator, pixels = np.random.default_rng(stage), blobs(3, 40)
    for _ in range(25):
        names = "init", "refine", "space", "hesitation"
        chosen = {name: str(generator.choice(list(DESCRIPTIONS[name].choices))) for name in names}
        features = str(generator.choice(["color", "place"]))
        settings = kseg.Settings(**chosen, **changes, features=features, tolerance=3)
        trimmed = settings.through(stage)
        if stage == Stage.SCENE:
            assert trimmed == kseg.Settings(features=features)
        else:
            whole, lean = kseg.fit(pixels, settings), kseg.fit(pixels, trimmed)
            assert np.array_equal(whole.centers, lean.centers), settings


def test_results_objects_and_models_print_briefly_and_draw_themselves():
    pixels = kseg.load(leaf(0, 9, (300, 225))[0])
    model = kseg.fit(pixels, k=2).described(["<b>leaf", "paper"])
    result = kseg.apply(model, pixels)
    for shown, pictures in (result, 2), (kseg.objects(result), 2), (model, 0):
        assert len(repr(shown)) < 200 and "\n" not in repr(shown)
        html = shown._repr_html_()
        assert html.count("<img") == pictures and "<b>" not in html and "&lt;b&gt;leaf" in html
    assert f"{result.shares[0]:.1%}" in result._repr_html_()


def test_memberships_are_those_of_scikit_fuzzy():
    pixels = blobs(1)
    result = kseg.segment(pixels, k=4, refine="fcm", crop=(0, 0, 0.5, 1))
    points = pixels[:, :12].reshape(-1, 3).T.astype(float)
    expected = skfuzzy.cmeans_predict(points, result.centers, 2, 1e-9, 5, seed=0)[0]
    assert result.memberships[:, :12].reshape(-1, 4) == pytest.approx(expected.T, abs=1e-4)
    assert not result.memberships[:, 12:].any()
    assert kseg.segment(pixels).memberships is None


@pytest.mark.parametrize("settings", [{"refine": "em"}, {"refine": "ifcm", "features": "place"}])
def test_the_largest_membership_is_the_label(settings):
    result = kseg.segment(blobs(2, 40), k=4, **settings)
    assert result.memberships.sum(axis=2) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(result.memberships.argmax(axis=2), result.labels)


def test_save_writes_any_export():
    result = kseg.segment(flag(), background=BLUE, k=2)
    for kind, how in EXPORTS.items():
        result.save(f"flag-{how.ending}")
        result.save("by-kind", kind)
        assert Path(f"flag-{how.ending}").stat().st_size == Path("by-kind").stat().st_size
    result.save("a.PNG")
    assert np.array_equal(np.asarray(Image.open("a.PNG").convert("RGB"))[0, 0], RED)
    result.save(Path("a.zip"))
    assert zipfile.ZipFile("a.zip").namelist() == ["mask-red.png", "mask-green.png"]
    with pytest.raises(ValueError, match=r"\.svg"):
        result.save("a.bmp")
    assert not Path("a.bmp").exists()


def test_measure_gives_the_commands_spreadsheet():
    Path("in").mkdir()
    for seed in range(2):
        Path(f"in/{seed}.jpg").write_bytes(leaf(seed, 9, (300, 225))[0])
    Path("in/bad.jpg").write_bytes(b"?")
    model = kseg.fit("in/0.jpg", k=3).described(ignored=[2], scale=4, objects=kseg.Rules())
    kseg.save_model(model, "m.json")
    main(["segment", "in", "--model", "m.json", "--out", "out"])
    done = kseg.measure("in", model=model)
    done.save("done.xlsx")
    ours, theirs = (pd.read_excel(path, None) for path in ("done.xlsx", "out/measurements.xlsx"))
    assert list(ours) == ["pictures", "objects", "classes"]
    for name, sheet in theirs.items():
        pd.testing.assert_frame_equal(ours[name], sheet)
    assert (
        list(done.pictures) == list(theirs["pictures"])
        and len(done.objects) == len(theirs["objects"]) > 0
    )
    assert repr(done) == (
        f"<kseg.Measurements: 3 pictures, 1 with a problem, {len(done.objects)} objects; "
        "see .pictures and .objects>"
    )


def test_measure_takes_pictures_in_memory_and_can_share_one_fit():
    greener = flag()
    greener[:12, :32] = GREEN
    done = kseg.measure([flag(), Image.fromarray(greener)], shared=True, scale=kseg.Scale(2))
    assert done.pictures["file"].tolist() == ["picture 1", "picture 2"]
    assert done.pictures["red: share (%)"].tolist() == [20, 10]
    assert done.pictures["red: area (mm²)"].tolist() == [192, 96]
    assert done.objects.empty and done.model.k == 3
    with pytest.raises(ValueError, match="its own settings"):
        kseg.measure(flag(), done.model, k=2)


def test_no_page_of_the_manual_sends_a_user_into_a_submodule():
    root = Path(__file__).parents[1]
    for page in {root / "README.md", *root.glob("docs/*.md")} - {root / "docs/code.md"}:
        text = page.read_text("utf-8")
        assert not re.search(r"from kseg\S* import", text)
        assert set(re.findall(r"(?<![\w/-])kseg\.(\w+)", text)) <= set(kseg.__all__), page


def test_the_imports_that_released_manuals_showed_still_work():
    from kseg.measuring.likeness import likeness
    from kseg.output.inks import inks_for

    result = kseg.segment(flag())
    assert likeness is kseg.likeness
    assert inks_for(result.model, "riso") == list(result.with_inks("riso").model.legend.colors)
