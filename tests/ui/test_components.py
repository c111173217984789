"""The viewer, the table and the Undo bar, on a page that logs what they send."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import PHONE, PROJECTOR, go, server, settle

SERVER = f"""
import streamlit as st
from kseg.cli import main
from kseg.ui import shell

real_page, path = shell.page, {str(Path(__file__).with_name("parts_page.py"))!r}
shell.page = lambda name: (
    st.Page(path, title="Measure", url_path=name) if name == "measure" else real_page(name)
)
main()
"""


@pytest.fixture(scope="module")
def address():
    with server((sys.executable, "-c", SERVER)) as (started, _):
        yield started


def logged(page):
    settle(page)
    return json.loads(page.get_by_test_id("stText").inner_text())


def on_screen(page, x, y):
    box = page.locator(".stage[style*=ratio]").bounding_box()
    width = min(box["width"], 1.5 * box["height"])
    return (
        box["x"] + box["width"] / 2 + (x - 0.5) * width,
        box["y"] + box["height"] / 2 + (y - 0.5) * width / 1.5,
    )


def stroke(page, first, *others):
    page.mouse.move(*on_screen(page, *first))
    page.mouse.down()
    for point in others:
        page.mouse.move(*on_screen(page, *point))
    page.mouse.up()


@pytest.mark.parametrize("size", [PROJECTOR, PHONE], ids=["projector", "phone"])
def test_a_stroke_is_cut_at_the_edge_and_as_wide_on_any_screen(visit, size):
    page = visit("measure", size)
    stroke(page, (0.2, 0.5), (0.2, -0.1), (0.8, -0.1), (0.8, 0.5))
    page.get_by_role("button", name="Drop").click()
    page.mouse.dblclick(*on_screen(page, 0.5, 0.5))
    painted, dropped = logged(page)
    expected = np.array([[(0.2, 0.5), (0.2, 0)], [(0.8, 0), (0.8, 0.5)]])
    assert np.array(painted["paths"]) == pytest.approx(expected, abs=0.01)
    assert painted["width"] == pytest.approx(1 / 70)
    assert np.array(dropped["points"]) == pytest.approx(np.array([(0.5, 0.5)]), abs=0.01)
    inside, outside = page.locator(".stage canvas").evaluate(
        """canvas => [0.45, 0.55].map((x) =>
            canvas.getContext("2d").getImageData(x * canvas.width, canvas.height / 2, 1, 1).data[0]
        )"""
    )
    assert (inside, outside) == (255, 102)  # of the crop


def test_the_viewer_zooms_and_pans_by_buttons_keys_wheel_and_pinch(visit):
    page = visit("measure", has_touch=True)
    stage, (x, y) = page.locator(".stage"), on_screen(page, 0.5, 0.5)
    fitted_height = on_screen(page, 0, 1)[1] - on_screen(page, 0, 0)[1]
    for key in ("+", "ArrowRight", "Enter"):
        stage.press(key)
    page.get_by_role("button", name="Fit").click()
    touch = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": x + side * reach, "y": y} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.mouse.move(x, y)
    page.mouse.wheel(0, 100)
    page.wait_for_timeout(200)
    page.mouse.down(button="right")
    page.mouse.move(x, y - 50)
    page.mouse.up(button="right")
    page.mouse.click(x, y)
    by_keys, by_pointer = logged(page)
    assert (*by_keys["paths"][0][0], by_keys["width"]) == pytest.approx((0.52, 0.5, 1 / 140))
    assert by_pointer["width"] == pytest.approx(1 / 280, rel=0.02)
    assert by_pointer["paths"][0][0][1] == pytest.approx(0.5 + 150 / 4 / fitted_height, abs=0.005)


@pytest.mark.parametrize("resumes", [True, False], ids=["resumed", "new"])
def test_undo_keeps_its_place_among_strokes_that_arrive_with_it(visit, line, resumes):
    page = visit("measure", at=line.address)
    undo = page.get_by_role("button", name="Undo")
    expect(undo).to_be_disabled()
    with line.gap(page, resumes):
        stroke(page, (0.1, 0.1), (0.2, 0.2))
        undo.click()
        stroke(page, (0.3, 0.3), (0.4, 0.4))
        page.get_by_role("button", name="Leaf").click()
        for keys in ("Control+z", "Control+Shift+Z", "Control+y"):
            page.keyboard.press(keys)
    expect(undo).to_have_attribute("title", "Undo: Paint")
    page.get_by_role("textbox", name="Name").press("Control+z")
    kinds = [act.get("kind", "stroke") for act in logged(page)]
    assert kinds == ["stroke", "undo", "stroke", "undo", "redo", "redo"]


def test_unsaved_work_is_guarded_on_every_page_until_it_is_forgotten(visit):
    page, asked = visit("measure"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.locator("h1").click()
    page.reload()
    settle(page)
    stroke(page, (0.1, 0.1), (0.2, 0.2))
    settle(page)
    go(page, "Learn")
    assert not asked
    for _ in range(2):
        page.locator("h1").click()  # A browser asks only once a page has been touched.
        page.reload()
        settle(page)
    assert asked == ["beforeunload"] * 2
    page.get_by_role("button", name="Forget everything").click()
    page.get_by_role("button", name="Forget it all").click()
    expect(page.get_by_text("kseg has forgotten")).to_be_visible()
    assert len(asked) == 2


def test_every_row_of_a_long_table_can_be_reached(visit):
    page = visit("measure")
    pane, chosen = page.locator(".pane"), page.locator("tr.chosen")
    pane.scroll_into_view_if_needed()
    expect(chosen).to_be_in_viewport()
    expect(chosen.locator("td").first).to_have_text("15000")
    assert page.locator("tbody tr").count() < 200
    pane.evaluate("pane => pane.scrollTo(0, pane.scrollHeight)")
    last = page.get_by_role("button", name="20000", exact=True)
    expect(last).to_be_in_viewport(ratio=0.9)
    last.click()
    assert [act["row"] for act in logged(page)] == [20_000]
    page.get_by_role("button", name="Sort by id").click()
    expect(page.get_by_role("button", name="1", exact=True)).to_be_in_viewport()
