import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import kseg
from browser import (
    PHONE,
    downloaded,
    from_menu,
    go,
    painted,
    pick,
    query,
    settle,
    shown_error,
    unfold,
    upload,
)
from drawings import encoded, flag
from kseg.studies import tuning
from kseg.ui.samples import ASSETS
from kseg.ui.shell import PAGES


def test_upload_change_the_start_and_k_and_download(visit):
    data = (ASSETS / "meadow.jpg").read_bytes()
    page = visit("?sample=fig")
    upload(page, {"mine.jpg": data})
    pick(page, "Random")
    page.get_by_role("slider").first.press("ArrowRight")
    expected = kseg.segment(kseg.load(data), k=4, init="random")
    expect(shown_error(page)).to_have_text(f"{expected.rmse:.2f}")
    settle(page)
    assert np.array_equal(painted(page), expected.reduced(900).image)
    labels = from_menu(page, "Label map")
    assert np.array_equal(Image.open(io.BytesIO(labels)), expected.labels)
    name = "*a* :smile: www.b.org <i>c $d$ -> [e](f).png"
    upload(page, {name: b"nonsense"})
    assert page.get_by_test_id("stAlert").inner_text().replace("\u2060", "").startswith(name)
    expect(page.get_by_test_id("stAlert").locator("a, em, i")).to_have_count(0)


def test_the_camera_stays_when_a_slider_moves(visit):
    page = visit()
    cube, slider = page.locator("canvas.cube"), page.get_by_role("slider").first

    def drawing():
        settle(page)
        return cube.evaluate("canvas => canvas.toDataURL()")

    first = drawing()
    cube.press("ArrowLeft")
    turned = drawing()
    slider.press("ArrowRight")
    assert len({first, turned, drawing()}) == 3
    slider.press("ArrowLeft")
    assert drawing() == turned


def test_a_lesson_steps_plays_and_answers_clicks(visit):
    page = visit("steps?sample=coffee&k=2&present=1")
    title, picture = page.locator(".lane h2"), page.locator(".pointer")
    page.get_by_role("button", name="Next").click()
    expect(title).to_have_text("Where are the crowds?")
    page.get_by_role("button", name="Play").click()
    expect(title).to_have_text("Take peak 1")
    page.get_by_role("slider", name="Step").press("End")
    picture.click()
    expect(page.locator(".sums .wins")).to_contain_text("nearest")
    expect(title).to_have_text("Finished")
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()

    page.get_by_text("Place the starts").click()
    expect(title).to_have_text("Place start 1 of 2")
    picture.click(position={"x": 20, "y": 20})
    expect(title).to_have_text("Place start 2 of 2")
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        picture.press(key)
    expect(title).to_have_text("Every pixel is a point")
    assert "init=" in page.url

    page.get_by_text("Race", exact=True).click()
    page.get_by_role("button", name="Another random start").click()
    expect(title.first).to_contain_text("seed 1")
    expect(title).to_have_count(2)


def test_a_click_on_the_heat_map_adopts_its_radii(visit):
    page = visit("tune")
    page.get_by_role("tab", name="Radii").click()
    settle(page)
    page.get_by_role("button", name="Current:").click()
    settle(page)
    assert "ra" not in query(page)
    found = tuning.radius_map(kseg.load(ASSETS / "fig.jpg").table, kseg.Settings(), lambda _: None)
    page.locator(".map button").nth(40).click()
    page.wait_for_url("**ra=*&rb=*")
    row, column = divmod(40, len(found.ra))
    ra, rb = found.ra[column], found.rb[row]
    assert (float(query(page)["ra"]), float(query(page)["rb"])) == (ra, rb)
    go(page, "Segment")
    unfold(page, "Method details")
    expect(page.get_by_role("spinbutton", name="radius, ra")).to_have_value(f"{ra:g}")
    unfold(page, "Numbers and code")
    expect(page.get_by_text(f"ra = {ra:g}, rb = {rb:g}")).to_be_visible()


def test_the_grid_tells_names_apart_by_their_accents_and_scripts(visit):
    page, letters = visit("compare?methods=fcm"), "éèЖЯαβ"
    upload(page, {f"{one}.png": encoded(flag()) + one.encode() for one in letters})
    grid = np.asarray(Image.open(io.BytesIO(downloaded(page, "Grid as PNG"))))
    assert grid.shape[1] == 756
    assert len({strip.tobytes() for strip in np.split(grid, len(letters))}) == len(letters)


def test_regions_have_their_own_numbers_and_files(visit, photo):
    page = visit("?view=regions")
    upload(page, {"mine.png": encoded(photo)})
    labels = kseg.regions(photo)
    means = np.array([photo[labels == one].mean(axis=0) for one in range(labels.max() + 1)])
    error = np.square(means[labels] - photo).mean() ** 0.5
    expect(shown_error(page)).to_have_text(f"{error:.2f}")
    expect(page.locator(".strip .swatch")).to_have_count(len(means))
    assert np.array_equal(Image.open(io.BytesIO(from_menu(page, "Label map"))), labels)
    image = Image.open(io.BytesIO(from_menu(page, "In their mean colours"))).convert("RGB")
    assert np.abs(image - means[labels]).max() < 0.51


def test_the_sliders_on_learn_reach_its_links(visit):
    page = visit("learn")
    for _ in range(3):
        page.get_by_role("slider", name="Pots").press("ArrowRight")
    page.get_by_role("link", name="Watch it happen").click()
    expect(page.locator(".sentence")).to_contain_text("just 6")


def test_a_class_places_starts_by_mouse_and_keys(visit):
    page = visit("steps?sample=coffee&k=3&view=place&present=1")
    title, picture = page.locator(".lane h2"), page.locator(".pointer")
    picture.dblclick(position={"x": 300, "y": 40}, delay=60)
    settle(page)
    expect(title).to_have_text("Place start 2 of 3")
    page.get_by_role("button", name="Undo").click()
    expect(title).to_have_text("Place start 1 of 3")
    for number in (1, 2, 3):
        page.keyboard.press("ArrowDown")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(".spot")).to_have_count(number)
    expect(title).to_have_text("Every pixel is a point")
    box, spot = picture.bounding_box(), page.locator(".spot").first.bounding_box()
    assert spot["x"] + spot["width"] / 2 - box["x"] == pytest.approx(300, abs=3)
    page.keyboard.press("ArrowRight")
    expect(title).to_have_text("The starts")


def test_a_race_shows_a_pixels_whole_panel_and_owns_up_to_no_bad_luck(visit):
    page = visit("steps?sample=coffee&k=8&view=race&present=1")
    page.locator(".pointer").first.click()
    expect(page.locator(".sums .wins")).to_have_count(2)
    for part in page.locator(".sums button, .sums .list > div").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    page = visit("steps?sample=coffee&k=4&view=race&present=1")
    page.get_by_role("button", name="Find an unlucky start").click()
    page.get_by_role("link", name="Open a race that has one").click()
    expect(page.locator(".sentence").first).to_contain_text("The 6 starts")
    page.get_by_role("slider", name="Step").press("End")
    expect(page.locator(".lane h2").first).to_contain_text("levels more error")


def test_the_arrows_step_through_a_lesson_chosen_by_keyboard_and_escape_leaves(visit):
    page = visit("steps?sample=coffee&k=2&present=1")
    page.keyboard.press("Tab")
    page.get_by_role("radio", name="One run").focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".lane")).to_have_count(2)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".transport output")).to_contain_text("2 of")
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
    assert query(page) == {"sample": "coffee", "k": "2", "view": "race"}


def test_exercise_a_opens_on_its_own_pixel_and_centres(visit):
    page = visit("learn?tab=exercises")
    upload(page, {"mine.jpg": (ASSETS / "meadow.jpg").read_bytes()})
    *centers, pixel = re.findall(r"\(.*?\)", page.get_by_text("The centres are").inner_text())
    page.get_by_role("textbox", name="Your name").fill("Ann")
    assert b"Name: Ann" in downloaded(page, "Worksheet")
    page.get_by_role("link", name="See this pixel").click()
    expect(page.locator(".sums header")).to_contain_text(f"This pixel is {pixel}")
    expect(page.locator(".sums .list > div")).to_contain_text(centers)
    expect(page.locator(".pointer.marked .cross")).to_be_visible()


@pytest.mark.parametrize("name", PAGES)
def test_each_page_fits_a_phone(visit, name):
    page = visit("" if name == "segment" else name, PHONE)
    expect(page.locator("h1")).to_have_text(PAGES[name])
    for title in PAGES.values():
        link = page.locator(".st-key-pages").get_by_role("link", name=title)
        expect(link).to_be_in_viewport(ratio=0.99)
    for button in ("Forget everything", "Main menu"):
        expect(page.get_by_role("button", name=button)).to_be_in_viewport(ratio=0.99)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
