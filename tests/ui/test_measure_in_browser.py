import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from browser import choose, downloaded, server, settle, upload
from dishes import at, dish
from drawings import encoded, flag


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
    settle(page)


def press_card(page, question):
    page.get_by_role("button", name=question).click()
    settle(page)


def drag(page, tool, *points):
    """Through places on the picture, as fractions of it. It does not wait for the page."""
    if tool:
        page.get_by_role("button", name=tool, exact=True).click()
    stage = page.locator(".stage")
    box, ratio = stage.bounding_box(), stage.evaluate("s => s.style.getPropertyValue('--ratio')")
    size = min(box["width"], box["height"] * float(ratio)) / np.array([1, float(ratio)])
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    first, *others = (middle + (np.array(points) - 0.5) * size).tolist()
    page.mouse.move(*first)
    page.mouse.down()
    for place in others:
        page.mouse.move(*place, steps=3)
    page.mouse.up()


def sheets(page):
    press(page, "5 Download", "tab")
    return pd.read_excel(io.BytesIO(downloaded(page, "Spreadsheet")), None)


def test_quick_strokes_all_count_and_survive_a_reload(visit):
    page = visit("measure?classes=own&k=2&step=check&tab=table")
    expect(page.locator("th").first).to_have_text("file")
    press(page, "1 Pictures", "tab")
    other = flag()
    other[12:24, :32] = other[30, 0]
    upload(page, {"a.png": encoded(flag()), "b.png": encoded(other), "c.png": b""}, "stMain")
    press(page, "Remove c.png")
    press_card(page, "each thing is affected")
    press(page, "Open a.png")
    press(page, "Paint examples", "radio")
    if not page.locator(".stage").count():  # The network is not on this machine.
        page.get_by_text("Use colour alone").click()
        settle(page)
    drag(page, "background", (0.6, 0.2), (0.9, 0.8))
    drag(page, "unaffected", (0.1, 0.7), (0.3, 0.8))
    drag(page, "affected", (0.1, 0.2), (0.3, 0.3))
    drag(page, None, (0.05, 0.55), (0.35, 0.95))
    press(page, "Undo")
    page.get_by_role("button", name="Rename or add").click()
    expect(page.get_by_role("textbox", name="Name of class 2")).to_have_value("unaffected")
    page.get_by_role("textbox", name="Name of class 2").fill("sound")
    page.locator("h1").click()
    expect(page.locator(".class-key")).to_contain_text("sound")
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator(".class-key")).to_have_text("sound 50.0%affected 50.0%")
    rows = sheets(page)["pictures"]
    assert dict(zip(rows["file"], rows["affected: share (%)"], strict=True)) == pytest.approx(
        {"a.png": 50, "b.png": 25}, abs=1
    )


def test_objects_are_corrected_and_sized_by_clicks(visit):
    tray = Image.new("RGB", (600, 300), "white")
    pen = ImageDraw.Draw(tray)
    pen.rectangle((30, 200, 89, 259), "black")
    for left in (150, 300, 450):
        pen.ellipse((left, 60, left + 99, 159), "green")
    page = visit("measure?classes=objects", has_touch=True)
    upload(page, {"tray.png": encoded(tray)}, "stMain")
    press(page, "Next: classes")
    drag(page, "Cut", (1 / 3, 0.1), (1 / 3, 0.7))
    expect(page.get_by_text("5 objects")).to_be_visible()
    drag(page, "Drop", (5 / 6, 0.35))
    expect(page.get_by_text("4 objects")).to_be_visible()
    choose(page, "Scale", "Scale: an object of known area")
    drag(page, None, (0.1, 0.75))
    page.get_by_role("textbox", name="Its area").fill("3,6")
    page.keyboard.press("Enter")
    expect(page.get_by_text("3 objects")).to_be_visible()
    drag(page, "Select", (7 / 12, 0.35))
    expect(page.locator("tr.chosen td").first).to_have_text("3")
    page.get_by_role("button", name="Sort by area (").click()
    expect(page.locator("tbody tr").first).to_have_class("chosen")
    page.locator(".histogram button").first.tap()
    expect(page.locator("tr.chosen td:first-child").last).not_to_have_text("3")
    page.locator(".histogram button").last.tap()
    expect(page.locator("tr.chosen td:first-child")).to_have_text(["3"])
    areas = sheets(page)["objects"]["area (cm²)"]
    assert list(areas) == pytest.approx([3.93, 3.93, 7.85], rel=0.03)


def test_too_many_files_are_refused_and_lost_ones_are_named(visit):
    page = visit("measure?classes=all")

    def give(count):
        files = [{"name": f"{n}.png", "mimeType": "", "buffer": dot} for n in range(count)]
        page.locator("input[type=file]").set_input_files(files)

    def lose_one(route):
        if b'filename="7.png"' in (route.request.post_data_buffer or b""):
            route.abort()
        else:
            route.continue_()

    dot = encoded(flag()[:1, :1])
    give(2001)
    expect(page.get_by_text("so none was added")).to_be_visible()
    page.route("**/upload_file/**", lose_one)
    give(65)
    expect(page.get_by_text("64 pictures")).to_be_visible()
    expect(page.locator(".st-key-missing")).to_contain_text("Add them again: 7.png.")
    press(page, "Dismiss")
    expect(page.get_by_text("did not arrive")).to_have_count(0)


def test_after_a_restart_the_page_says_that_the_work_is_gone(visit):
    with server() as (address, _):
        page = visit("measure?classes=all", at=address)
        upload(page, {"mine.png": encoded(flag())}, "stMain")
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("about:blank")
    with server(port=int(address.rsplit(":", 1)[1])):
        page.goto(f"{address}/measure?step=classes")
        expect(page.get_by_text("Your earlier pictures and work are gone")).to_be_visible()
        expect(page.get_by_text("sample pictures, not your own")).to_be_visible()
        page.goto("about:blank")


def test_an_undo_from_before_a_restart_is_not_done_again(visit):
    with server() as (address, _):
        page = visit("measure?classes=all", at=address)
        upload(page, {"old.png": encoded(flag())}, "stMain")
        press(page, "Undo")
    with server(port=int(address.rsplit(":", 1)[1])):
        expect(page.get_by_text("work are gone")).to_be_visible(timeout=60_000)
        page.wait_for_timeout(1000)  # Files from a gap would be sent again by now.
        expect(page.get_by_text("work are gone")).to_be_visible()
        press_card(page, "How many there are")
        upload(page, {"new.png": encoded(flag())}, "stMain")
        expect(page.get_by_role("button", name="Open old.png")).to_have_count(0)
        expect(page.get_by_role("button", name="✓ How many there are")).to_be_visible()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("about:blank")


def test_a_count_by_example_from_upload_to_workbook(visit):
    page = visit("measure")
    press_card(page, "How many there are")
    upload(page, {"a.png": encoded(dish()), "b.png": encoded(dish(creams={}, seed=1))}, "stMain")
    press(page, "2 Classes", "tab")
    drag(page, "Example", at(40, 40))
    settle(page)
    drag(page, "New kind", at(216, 96), at(244, 124))
    settle(page)
    page.get_by_label("Name of kind 1").fill("red")
    drag(page, "Area", at(5, 5), at(315, 165))
    expect(page.get_by_text("7 objects.")).to_be_visible(timeout=20_000)
    book = sheets(page)
    assert book["pictures"][["red: objects", "kind 2: objects"]].values.tolist() == [[6, 1], [6, 0]]
    assert "2 examples of red and kind 2" in book["about"].value.iloc[-1]
