import re
from itertools import permutations

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import kseg
from drawings import blobs, encoded, flag
from kseg.ui import cache, choices, link, sweeps
from kseg.ui.samples import APP_FOLDER, ASSETS

VIEWS = {
    "compare": choices.COMPARE_TAB,
    "tune": choices.TUNE_TAB,
    "learn": choices.LEARN_TAB,
    "segment": choices.VIEW,
    "steps": choices.LESSON,
}


def run(app):
    app.run()
    assert not app.exception
    return app


def visit(page="segment", **query):
    app = AppTest.from_file(APP_FOLDER / "app.py", default_timeout=90)
    app.query_params.update({"sample": "fig"} | query)
    run(app)
    return app if page == "segment" else run(app.switch_page(f"pages/{page}.py"))


def text(app):
    html = " ".join(
        element.proto.body for element in app.get("html") if "<style>" not in element.proto.body
    )
    return re.sub("<[^>]+>", "", html) + " ".join(
        element.value.replace("\\", "") for element in app.markdown
    )


def shown_error(app):
    return re.search(r"The error is ([\d.]+)", text(app))[1]


def unfolded(app, *titles):
    app.session_state["workspace"].local_state |= {f"fold {title}": True for title in titles}
    return run(app)


def components(app):
    return [element.proto.component_name for element in app.get("bidi_component")]


def upload(app, data, name="mine.png", index=0):
    app.file_uploader[index].upload(name, data)
    return run(app)


def press(app, label):
    next(button for button in app.button if label in button.label).click()
    return run(app)


def test_a_link_gives_the_librarys_numbers():
    app, expected = unfolded(visit(), "Numbers and code"), kseg.segment(ASSETS / "fig.jpg")
    assert app.metric[0].value == shown_error(app) == f"{expected.rmse:.2f}"
    assert all(f"{share:.1%}" in text(app) for share in expected.shares)


def test_segment_owns_up_to_settings_that_are_out_of_sight():
    assert "Changed in" not in text(visit(k="5", init="random"))
    shown = text(visit(refine="none", smooth="0.2"))
    assert "Changed in the settings: refinement, smoothing." in shown
    assert "k-means then improves" not in shown


def test_only_the_controls_that_apply_are_shown():
    app = unfolded(visit(), "Method details")
    for init, numbers in {
        "kernel-subtractive": {"ra", "rb", "sigma"},
        "subtractive": {"ra", "rb"},
        "random": {"seed"},
    }.items():
        app.selectbox("init").set_value(init)
        assert {widget.key for widget in run(app).number_input} & {
            "ra",
            "rb",
            "sigma",
            "seed",
        } == numbers


def test_moving_k_neither_decodes_nor_counts_but_eviction_loses_nothing(monkeypatch):
    app, calls = upload(visit(), encoded(blobs(0))), []
    for name in ("load", "prepare"):
        real = getattr(cache, name)
        monkeypatch.setattr(
            cache, name, lambda *given, real=real, **how: calls.append(real) or real(*given, **how)
        )
    app.select_slider("k").set_value(5)
    expected = f"{kseg.segment(blobs(0), k=5).rmse:.2f}"
    assert (shown_error(run(app)), calls) == (expected, [])
    cache.forget(app.session_state["workspace"].store.owner)
    assert (shown_error(run(app)), len(calls)) == (expected, 2)


def test_a_bad_upload_keeps_the_picture_and_settings_and_others_see_neither():
    app = upload(upload(visit(k="2"), encoded(flag())), b"nonsense", "bad.png")
    assert "not a picture" in app.error[0].value
    assert (app.selectbox("picture").value, app.select_slider("k").value) == ("mine.png", 2)
    assert run(app.switch_page("pages/tune.py")).selectbox("picture").value == "mine.png"
    other = visit("tune")
    assert "mine.png" not in other.selectbox("picture").options
    assert other.select_slider("k").value == 3


def test_a_bad_value_in_a_link_gets_a_note_and_the_default():
    app = visit(k="9999", sample="../x", seed="5", ra="nan", init="kmeans  ")
    assert len(app.info) == 3
    assert app.session_state["workspace"].settings == kseg.Settings(seed=5, init="kmeans++")


@pytest.mark.parametrize("page", VIEWS)
@pytest.mark.parametrize(
    ("pixels", "query"),
    [
        (
            blobs(0, side=90),
            {"k": "auto", "refine": "em", "space": "oklab", "smooth": "1", "crop": "0,0,0.8,1"},
        ),
        (flag()[:1, :1], {}),
        (flag(), {"init": "ff0000,0000ff", "background": "2d4bb9"}),
        (
            blobs(1)[:1],
            {"k": "64", "ra": "0.001", "rb": "100", "sigma": "100", "tolerance": "1e-12"},
        ),
    ],
)
def test_every_view_copes_with_awkward_pictures_and_settings(page, pixels, query):
    app = run(upload(visit(), encoded(pixels)).switch_page(f"pages/{page}.py"))
    space = app.session_state["workspace"]
    assert link.follow(space, query) == []
    unfolded(app, "Method details", "Background and cleaning", "Numbers and code")
    for view in VIEWS[page].options.values():
        space[VIEWS[page]] = view
        app.session_state["popover Download"] = True
        assert not run(app).warning
        open_tabs = [tab for tab in app.tabs if tab.children]
        if app.tabs:
            assert [tab.label for tab in open_tabs] == [view]
        if view == "Cut-out":
            assert "kseg_measure_viewer" in components(app) and not app.get("download_button")
        elif page == "segment":
            assert app.metric and app.get("download_button")
        elif page == "steps":
            assert "kseg_player" in components(app)
        else:
            kinds = {element.type for element in open_tabs[0]}
            assert kinds & {"plotly_chart", "bidi_component", "image", "markdown", "html"}


def test_leaving_everything_out_is_a_message():
    app = upload(visit(), encoded(flag()[:9, :9]))
    app.session_state["workspace"].change(background=(0xCD, 0x37, 0x2D))
    for page in ("segment", "compare", "tune", "steps"):
        assert "No pixel is left" in run(app.switch_page(f"pages/{page}.py")).warning[0].value


def test_the_published_comparison():
    app = press(visit("compare"), "published comparison")
    assert len(app.multiselect("compared").value) == 3
    assert all(
        words in text(app) for words in ("0.0064 / 70.01", "48.13 dB", "about half the error")
    )
    assert app.session_state["workspace"].settings == kseg.Settings(ra=0.5, rb=1.2)


def test_ground_truth_adds_scores_and_the_wrong_size_is_refused():
    app = upload(visit("compare"), encoded(flag()))
    assert "wrong size" in upload(app, encoded(flag()[:9]), index=1).error[0].value
    assert "Covering" not in text(app)
    assert "Covering" in text(upload(app, encoded(flag()), index=1))


def test_a_click_on_tune_holds_on_every_page():
    app = press(visit("tune"), "k = 7")
    assert "7 clusters" in text(run(app.switch_page("pages/segment.py")))


@pytest.mark.parametrize(
    ("page", "query", "shown"),
    [
        ("steps", {"view": "place", "k": "12"}, []),
        ("steps", {"k": "auto", "space": "lab"}, ["kernel-subtractive"]),
        ("steps", {"view": "race", "init": "kmeans++"}, ["random", "kernel-subtractive"]),
        ("compare", {"methods": "em,regions"}, ["random"]),
        ("segment", {"view": "regions"}, []),
    ],
)
def test_only_the_models_on_show_are_fitted(monkeypatch, page, query, shown):
    app, fitted, real = upload(visit(), encoded(blobs(2))), [], cache.fit_scene
    space = run(app.switch_page(f"pages/{page}.py")).session_state["workspace"]
    link.follow(space, query)
    cache.forget(space.store.owner)
    monkeypatch.setattr(
        cache, "fit_scene", lambda scene, how: fitted.append(how.init) or real(scene, how)
    )
    run(app)
    assert fitted == shown


def test_a_transparent_ground_truth_is_refused_and_one_cropped_away_spoils_nothing():
    app, truth = upload(visit("compare"), encoded(flag())), np.zeros((48, 80, 4), np.uint8)
    assert "transparent" in upload(app, encoded(truth), index=1).error[0].value
    truth[:, :9] = 255
    upload(app, encoded(truth), index=1).slider("crop0").set_value((50, 100))
    assert "covers none" in run(app).warning[0].value
    assert "RMSE" in text(app)


def test_the_meadows_methods_are_paired_by_their_overlap():
    meadow = kseg.load(ASSETS / "meadow.jpg")
    one, other = (
        kseg.segment(meadow, k=5, **how) for how in ({}, {"init": "random", "refine": "em"})
    )
    shared = np.bincount((5 * one.labels + other.labels).ravel(), minlength=25).reshape(5, 5)
    most = max(shared[range(5), order].sum() for order in permutations(range(5)))
    app = visit("compare", sample="meadow", k="5")
    app.session_state["workspace"][choices.COMPARE_TAB] = "Disagreement"
    assert f"disagree on {1 - most / shared.sum():.1%}" in text(run(app))


def test_the_best_radii_are_kept_even_where_they_are_the_automatic_ones():
    app = visit("tune")
    space = app.session_state["workspace"]
    space[choices.TUNE_TAB] = "Radii"
    current, best = (run(app).button(name).label.split(":")[1] for name in ("Current", "Best"))
    assert current == best
    assert press(app, "Current") and space.settings.ra == "auto"
    assert press(app, "Best") and best.startswith(f" ra {space.settings.ra:g}, ")


def test_kernels_that_end_alike_are_mapped_by_their_starts_or_not_at_all():
    app = visit("tune", sample="coffee")
    space = app.session_state["workspace"]
    space[choices.TUNE_TAB] = "Kernel"
    assert "the error of the starts" in text(run(app)) and "kseg_errors" in components(app)
    assert np.ptp(sweeps.by_kernel(space.item, space.settings).shown) > 0.1
    assert "starts tie too" in text(upload(app, encoded(flag())))
    assert "kseg_errors" not in components(app)


def test_tune_scores_the_own_colors_that_segment_shows():
    app = visit(sample="coffee", k="4", paint="own")
    space, shown = app.session_state["workspace"], shown_error(app)
    assert f"{sweeps.by_k(space)[4].rmse:.2f}" == shown
    space[choices.TUNE_TAB] = "Radii"
    app.query_params.clear()  # as the menu does
    assert "no start to tune" in run(app.switch_page("pages/tune.py")).info[0].value
    current = press(app, "Use the centres").button("Current").label
    assert current.endswith(shown_error(run(app.switch_page("pages/segment.py"))))


def test_compare_says_what_its_sentences_leave_out():
    app = upload(upload(visit("compare"), encoded(flag()), "a.png"), encoded(blobs(0)), "b.png")
    app.session_state["workspace"][choices.COMPARED_METHODS] = ["K-means", "EM", "Regions"]
    said = text(upload(app, encoded(flag()), "a_gt.png", 1))
    assert "ground truth on a.png alone (1 of the 2 pictures)" in said
    assert "Regions apart, K-means" in said and "Regions has an RMSE of" in said


def test_compare_averages_the_error_over_its_pictures():
    pictures = {"a.png": blobs(0), "b.png": blobs(1, spread=30)}
    app = visit("compare")
    app.session_state["workspace"][choices.COMPARED_METHODS] = ["K-means"]
    for name, pixels in pictures.items():
        upload(app, encoded(pixels), name)
    mean = np.mean([kseg.segment(pixels, init="random").rmse for pixels in pictures.values()])
    assert f"over 2 pictures: K-means has an RMSE of {mean:.2f}." in text(app).replace("\u2060", "")


def test_a_controls_value_is_sent_again_until_the_browser_can_have_it(monkeypatch):
    monkeypatch.setattr("kseg.ui.widgets._DELIVERY_SECONDS", 1000)
    app = visit("tune", init="random")
    assert run(app).selectbox("init").proto.set_value
    app.selectbox("init").set_value("subtractive")
    assert not run(app).selectbox("init").proto.set_value
    monkeypatch.setattr("kseg.ui.widgets._DELIVERY_SECONDS", 0)
    assert not run(app).selectbox("picture").proto.set_value


def test_a_control_that_is_built_from_any_run_has_its_value():
    app = run(run(visit(k="5", init="random", three="1")))
    slider = app.select_slider("k").proto
    assert slider.options[int(slider.default[0])] == "5"
    assert app.toggle("segment-three").proto.default
    starts = run(visit("tune", init="subtractive")).selectbox("init").proto
    assert starts.options[starts.default] == "Subtractive"
