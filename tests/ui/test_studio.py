"""What a visitor makes on Segment: first with no browser, then by mouse and by touch."""

import io
import zipfile

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect
from test_pages import text
from test_pages import visit as visit_app
from test_workspace import opened

import kseg
from browser import (
    PHONE,
    downloaded,
    from_menu,
    painted,
    pick,
    query,
    settle,
    upload,
)
from drawings import encoded, flag
from kseg.color.spaces import from_hex, to_hex
from kseg.output import render
from kseg.output.inks import INKS
from kseg.ui import choices, link
from kseg.ui.samples import ASSETS
from kseg.ui.segment import actions
from kseg.ui.segment.making import Making
from kseg.ui.workspace import Workspace

COUNT_CAMERA_REQUESTS = """window.asked = 0;
navigator.mediaDevices.getUserMedia = () => new Promise(() => window.asked++);"""


def colors_of(space):
    return list(map(to_hex, actions.result_of(space).model.colors))


def place_in(page, x, y):
    box = page.locator(".after .sheet").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


@pytest.mark.parametrize(
    ("asked", "view", "paint"),
    [
        ({}, "Colours", "centres"),
        ({"view": "poster"}, "Poster", "riso"),
        ({"paint": "sepia"}, "Poster", "sepia"),
        ({"paint": "own", "view": "colours"}, "Poster", "own"),
        ({"swatches": "-,c04010,-"}, "Poster", "centres"),
        ({"paint": "sepia", "view": "outlines"}, "Outlines", "centres"),
        ({"view": "features"}, "Cluster map", "centres"),
    ],
)
def test_a_link_with_paint_opens_the_poster_and_no_other_view_is_painted(asked, view, paint):
    space = opened("segment", **asked)
    for shown in space, opened("segment", **link.query_of(space, "segment")):
        assert (actions.view_of(shown), shown.paint) == (view, paint)


def test_the_poster_keeps_its_paint_while_the_true_colors_are_on_show():
    space = opened("segment", k="4", paint="own", swatches="-,00ff00,-,-")
    poster = colors_of(space)
    space[choices.VIEW] = "Colours"
    space.change(init="random")
    expected = kseg.segment(ASSETS / "fig.jpg", 4, init="random")
    assert colors_of(space) == list(map(to_hex, expected.centers))
    assert link.query_of(space, "segment") == {"sample": "fig", "k": "4", "init": "random"}
    space[choices.VIEW] = "Poster"
    assert colors_of(space) == poster


def test_paint_is_in_the_link_stays_with_its_picture_and_changes_no_score():
    space = opened("segment", sample="coffee", k="4", paint="centres")
    error = actions.result_of(space).rmse
    actions.choose_paint(space, "sunset")
    actions.recolor(space, 1, "#00FF00")
    actions.make(space, keep=((0.25, 0.0),))
    expected = [INKS["sunset"][0], "#00ff00", *INKS["sunset"][2:]]
    again = opened("segment", **link.query_of(space, "segment"))
    assert (colors_of(again), again.own) == (expected, space.own)
    assert actions.result_of(space).rmse == error
    space.choose("fig")
    assert link.query_of(space, "segment") == {
        "sample": "fig",
        "k": "4",
        "view": "poster",
        "paint": "riso",
    }
    space.choose("coffee")
    assert colors_of(space) == expected


@pytest.mark.parametrize(
    "bad",
    [
        {"paint": "gold"},
        {"swatches": "red,-"},
        {"swatches": ",".join("-" * 65)},
        {"keep": "0.5"},
        {"box": "0.5,0.5,0.1,0.1"},
        {"reading": "7"},
        {"keep": "nan,1.5"},
        {"keep": ",".join(["0.5"] * 402)},
    ],
)
def test_a_bad_making_in_a_link_gets_a_note(bad):
    (note,) = link.follow(space := Workspace(page="segment"), bad)
    assert f"{next(iter(bad))} must" in note
    assert space.own.making == Making()


def test_own_colors_are_the_librarys_until_a_start_is_asked_for():
    space = opened("segment", sample="brushes", k="5", view="poster")
    brushes = kseg.load(ASSETS / "brushes.jpg")
    actions.choose_paint(space, "own")
    assert sorted(colors_of(space)) == sorted(map(to_hex, kseg.palette(brushes, 5)))
    centers = list(map(to_hex, kseg.segment(brushes, 5).centers))
    space[choices.THREE_STARTS] = True
    assert colors_of(space) == centers
    actions.choose_paint(space, "own")
    space.change(init="kernel-subtractive")
    assert (colors_of(space), space[choices.THREE_STARTS]) == (centers, False)


def pixels_in(space, color):
    return (actions.result_of(space).image == from_hex(color)).all(axis=2)


def test_a_recoloring_follows_its_pixels_and_outlasts_other_choices():
    space = opened("segment", sample="coffee", k="4", swatches="-,00ff00,-,-")
    green = pixels_in(space, "#00ff00")
    for change in ({"k": 5}, {"k": 3}, {"k": 4, "features": "place", "place": 1}):
        space.change(**change)
        now = pixels_in(space, "#00ff00")
        assert (now & green).sum() > 0.5 * max(now.sum(), 1)
        again = opened("segment", **link.query_of(space, "segment"))
        assert colors_of(again) == colors_of(space)
    space.change(k=6, features="color")
    actions.recolor(space, 5, "#0000ff")
    for paint in ("riso", "own", "centres"):
        actions.choose_paint(space, paint)
        assert "#0000ff" in colors_of(space)
    space.change(k=4)
    assert np.array_equal(pixels_in(space, "#00ff00"), green)


def test_a_recoloring_waits_while_no_cluster_is_like_its_pixels():
    space, pixels = opened("segment", k="3", view="poster"), flag()
    space.upload("flag.png", encoded(pixels))
    actions.recolor(space, int(actions.result_of(space).labels[0, 0]), "#00ff00")
    space.change(k=1)
    assert "#00ff00" not in colors_of(space)
    space.change(k=3)
    assert np.array_equal(pixels_in(space, "#00ff00"), (pixels == pixels[0, 0]).all(axis=2))


def test_own_colors_keep_the_grouping_and_occur_in_their_clusters():
    space = opened("segment", sample="coffee", k="4", features="place", view="poster")
    labels = actions.result_of(space).labels
    actions.choose_paint(space, "own")
    result = actions.result_of(space)
    assert space.settings.features == "place" and np.array_equal(result.labels, labels)
    for index, color in enumerate(result.model.colors):
        assert (result.picture.pixels[labels == index] == color).all(axis=1).any()


def test_the_downloads_are_those_of_the_view(visit):
    page = visit("?sample=coffee&k=3&view=cluster-map")
    expected = kseg.segment(picture := kseg.load(ASSETS / "coffee.jpg"), 3)

    def result_in(view, label="Picture as PNG"):
        pick(page, view)
        return io.BytesIO(from_menu(page, label))

    assert b"#0072b2" in from_menu(page, "Vector shapes")
    assert b"Blue</text>" in from_menu(page, "Colour cube as SVG")
    assert np.array_equal(Image.open(result_in("Cluster map")).convert("RGB"), painted(page))
    page.get_by_text("All three side by side").click()
    three = np.asarray(Image.open(result_in("Colours", "All three")).convert("RGB"))
    for index, start in enumerate(actions.THREE):
        corner = kseg.segment(picture, 3, init=start).image[0, 0]
        assert np.array_equal(three[64, 12 + 912 * index], corner)
    pick(page, "Clusters")
    outlines = Image.open(result_in("Outlines"))
    assert np.array_equal(outlines, render.outlined(picture, expected.labels))
    archive = zipfile.ZipFile(result_in("Each cluster", "zipped"))
    shown = [np.asarray(Image.open(archive.open(name)))[..., 3] > 0 for name in archive.namelist()]
    assert np.array_equal(shown, [expected.labels == index for index in range(3)])
    regions = render.outlined(picture, kseg.regions(picture))
    assert np.array_equal(Image.open(result_in("Regions")), regions)
    pick(page, "Clusters")
    page.get_by_role("radio", name="Things").click()
    features = Image.open(result_in("Features")).convert("RGB")
    assert features.size == picture.size and len(features.getcolors(1 << 20)) > 100
    pick(page, "Colours")
    pick(page, "Clusters")
    expect(page.get_by_role("radio", name="Features")).to_be_checked()
    page.get_by_role("button", name="Download").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("Files count from 0")


def test_a_poster_by_mouse(visit):
    page = visit(
        "?sample=coffee&k=4", before=lambda tab: tab.add_init_script(COUNT_CAMERA_REQUESTS)
    )
    frame, expected = page.locator(".frame"), kseg.segment(kseg.load(ASSETS / "coffee.jpg"), 4)
    page.mouse.move(*place_in(page, 0.52, 0.1))
    lit = str(label := expected.labels[40, 312])
    expect(frame).to_have_attribute("data-lit", lit)
    expect(page.locator("canvas.cube")).to_have_attribute("data-lit", lit)
    expect(page.locator(".swatch.lit b")).to_have_text(str(label + 1))

    page.locator(".handle").hover()
    page.mouse.down()
    box = frame.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.up()
    expect(page.get_by_role("slider", name="Wipe")).to_have_attribute("aria-valuenow", "80")
    page.get_by_label("Zoom in").click()
    before, after = (sheet.bounding_box() for sheet in frame.locator(".sheet").all())
    assert before == after
    fitted = min(box["width"], 1.5 * box["height"])
    assert before["width"] == pytest.approx(2 * fitted, abs=2)

    pick(page, "Poster")
    page.get_by_label("Sepia inks").click()
    page.get_by_label("Riso inks").click()
    page.get_by_label("Recolour 2").fill("#00ff00")
    image = Image.open(io.BytesIO(from_menu(page))).convert("RGB")
    inks = np.array([from_hex(ink) for ink in (INKS["riso"][0], "#00ff00", *INKS["riso"][2:])])
    assert np.array_equal(image, inks[expected.labels])
    assert np.array_equal(painted(page), image)
    assert query(page)["swatches"] == "-,00ff00,-,-"

    assert page.evaluate("asked") == 0
    page.get_by_role("button", name="Camera").click()
    page.wait_for_function("asked > 0")


def test_a_cut_out_by_touch(visit):
    page = visit("?k=none", PHONE, has_touch=True)
    expect(page.locator(".st-key-pocket .st-key-k")).to_be_visible()
    settle(page)
    expect(page.get_by_test_id("stAlert")).to_contain_text("The link has a bad value")
    page.reload()
    settle(page)
    slider = page.get_by_role("slider", name="Number of clusters")
    expect(slider).to_have_count(1)
    for part in (
        page.get_by_test_id("stFileUploader"),
        page.locator(".st-key-k, .st-key-features, .st-key-start, .frame"),
    ):
        for one in part.all():
            expect(one).to_be_in_viewport(ratio=0.99)
    upload(page, {"bad.png": b"nonsense"})
    expect(page.get_by_test_id("stAlert")).to_be_in_viewport(ratio=0.99)

    pick(page, "Poster")
    place = (view := page.get_by_text("Cut-out", exact=True)).bounding_box()
    view.tap()
    expect(page.get_by_text("Your cut-out appears here")).to_be_visible()
    settle(page)
    assert view.bounding_box() == pytest.approx(place, abs=5)

    def tap(x, y):
        page.locator(".stage").scroll_into_view_if_needed()
        box = page.locator(".stage").bounding_box()
        height = box["width"] * 2 / 3
        middle = box["y"] + box["height"] / 2
        page.touchscreen.tap(box["x"] + x * box["width"], middle + (y - 0.5) * height)
        settle(page)

    def lifted():
        return Image.open(io.BytesIO(downloaded(page, "Download the cut-out")))

    tap(0.5, 0.5)
    fig = lifted()
    assert fig.size == pytest.approx((345, 330), abs=20) and fig.getbbox() == (0, 0, *fig.size)
    page.get_by_role("button", name="Part or whole").tap()
    settle(page)
    assert lifted().size != fig.size
    page.get_by_role("button", name="Undo").tap()
    settle(page)
    page.get_by_role("button", name="Take away").tap()
    tap(0.1, 0.8)
    assert set(query(page)) >= {"keep", "drop"} and "reading" not in query(page)
    page.reload()
    settle(page)
    assert lifted().size == pytest.approx(fig.size, abs=10)
    page.get_by_role("button", name="Take away").tap()
    page.get_by_role("button", name="Start again").tap()
    expect(page.get_by_role("button", name="Add")).to_have_attribute("aria-pressed", "true")


def test_a_cut_out_keeps_to_the_crop_and_its_straight_side(visit):
    page = visit("?sample=fig&view=cut-out&crop=0.4,0.2,0.9,0.8&keep=0.78,0.5")
    opacity = np.array(Image.open(io.BytesIO(downloaded(page, "Download the cut-out"))))[..., 3]
    assert (opacity[0] == 255).mean() > 0.5
    page.locator(".stage").click(position={"x": 60, "y": 60})
    expect(page.get_by_test_id("stAlert")).to_contain_text("outside the crop")
    assert query(page)["keep"] == "0.78,0.5"


def test_data_keeps_its_units_and_offers_no_cut_out_of_the_whole(visit):
    page, values = visit("?k=2"), np.tile(np.uint16([100, 3000]).repeat(20), (30, 1))
    tifffile.imwrite(file := io.BytesIO(), values)
    upload(page, {"cells.tif": file.getvalue()})
    shown = [
        float(text.replace(",", "")) for text in page.locator(".swatch code").all_inner_texts()
    ]
    assert shown == pytest.approx([100, 3000], abs=10)
    page.get_by_role("button", name="Download").click()
    expect(page.get_by_role("button", name="Label map")).to_be_visible()
    expect(page.get_by_test_id("stPopoverBody")).not_to_contain_text("Cut-out")


def test_without_its_weights_the_cut_out_offers_them(monkeypatch):
    monkeypatch.setattr("kseg.ui.weights.are_here", lambda *network: False)
    monkeypatch.setattr("kseg.segmentation.outlining.network", None)
    app = visit_app(view="cut-out", keep="0.5,0.5")
    assert "Lifting a whole thing" in text(app) and "156 MB" in text(app)
