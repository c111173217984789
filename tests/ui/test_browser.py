import csv
import io
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import kseg
from browser import PHONE, PROJECTOR, choose, chromium, downloaded, server, settle, upload
from drawings import encoded, leaf
from kseg.ui.samples import ASSETS
from kseg.ui.shell import PAGES

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def address():
    with server() as (found, _):
        yield found


@pytest.fixture
def visit(browser, address):
    """Opens a page, and afterwards checks that it asked no other host and raised no error."""
    pages, trouble = [], []

    def open_page(path="", size=PROJECTOR, at=address):
        pages.append(page := browser.new_page(viewport=size))
        page.on(
            "request",
            lambda request: (
                request.url.startswith((at, "data:", "blob:")) or trouble.append(request.url)
            ),
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(f"{at}/{path}")
        settle(page)
        return page

    yield open_page
    for page in pages:
        trouble += page.get_by_test_id("stException").all_inner_texts()
        page.close()
    assert not trouble


def test_upload_change_the_start_and_k_and_download(visit):
    data = (ASSETS / "meadow.jpg").read_bytes()
    page = visit()
    upload(page, {"mine.jpg": data})
    choose(page, "Start", "Random")
    page.get_by_role("slider").first.press("ArrowRight")
    expected = kseg.segment(kseg.load(data), k=4, init="random")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"{expected.rmse:.2f}")
    settle(page)
    shown = page.request.get(
        page.get_by_alt_text("4 clusters").evaluate("image => image.src")
    ).body()
    assert np.array_equal(Image.open(io.BytesIO(shown)).convert("RGB"), expected.reduced(900).image)
    assert np.array_equal(Image.open(io.BytesIO(downloaded(page, "Label map"))), expected.labels)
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
    page.locator(".scatterlayer .trace").last.locator(".point").nth(40).click(force=True)
    page.wait_for_url("**ra=*&rb=*")
    assert "ra=" in page.url


def test_leaves_from_upload_to_spreadsheet(visit):
    leaves = {f"leaf {spots}.jpg": leaf(200 + spots, spots) for spots in (0, 2, 6, 12)}
    page = visit("batch")
    upload(page, {name: data for name, (data, _) in leaves.items()} | {"=empty.jpg": b""}, "stMain")
    page.get_by_text("plain background").click()
    settle(page)
    for box in page.get_by_role("textbox", name="Name of cluster").all():
        box.fill("diseased" if "brown" in box.get_attribute("placeholder") else "healthy")
        box.press("Enter")
        settle(page)
    bad, *rows = csv.DictReader(io.StringIO(downloaded(page, "Spreadsheet").decode("utf-8-sig")))
    assert {row["file"]: float(row["diseased: share (%)"]) for row in rows} == pytest.approx(
        {name: 100 * truth for name, (_, truth) in leaves.items()}, abs=1
    )
    assert (bad["file"], bad["problem"]) == ("'=empty.jpg", "The file is empty.")
    assert (
        "leaf 6-mask-diseased.png"
        in zipfile.ZipFile(io.BytesIO(downloaded(page, "Masks"))).namelist()
    )

    model, first = downloaded(page, "Save the model"), downloaded(page, "Spreadsheet")
    page.get_by_text("From a saved model").click()
    settle(page)
    upload(page, {"model.json": model})
    page.get_by_role("tab", name="Chart").click()
    settle(page)
    assert downloaded(page, "Spreadsheet") == first


def test_a_teacher_returns_to_the_outline_with_back(visit):
    page = visit("learn")
    page.get_by_role("tab", name="For teachers").click()
    page.get_by_role("link", name="The race").click()
    page.get_by_text("One run").click()
    expect(page.locator(".lane")).to_have_count(1)
    expect(page.locator(".lane h2")).to_have_text("Every pixel is a point")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".lane h2")).to_have_text("Where are the crowds?")
    page.go_back()
    expect(page.get_by_text("A ten-minute lesson")).to_be_visible()


@pytest.mark.parametrize("name", PAGES)
def test_each_page_fits_a_phone(visit, name):
    page = visit("" if name == "segment" else name, PHONE)
    expect(page.locator("h1")).to_have_text(PAGES[name])
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_fresh_server_opens_a_deep_link_and_keeps_uploads_off_the_disk(visit, tmp_path):
    watch = (
        "import sys, tempfile; from kseg.cli import main\n"
        "tempfile.SpooledTemporaryFile.rollover = lambda _: print('temporary file', "
        "file=sys.stderr)\n"
        "main()"
    )
    with (
        (tmp_path / "log").open("w") as log,
        server((sys.executable, "-c", watch), stderr=log) as (fresh, _),
    ):
        page = visit("tune?sample=tissue&k=5", at=fresh)
        expect(page.get_by_role("combobox", name="Picture")).to_have_value("Stained tissue")
        expect(page.get_by_role("link", name="Step by step").first).to_be_visible()
        upload(page, {"big.bmp": encoded(np.zeros((1200, 1200, 3), np.uint8), "BMP")})
        expect(page.get_by_role("combobox", name="Picture")).to_have_value("big.bmp")
    assert "temporary file" not in (tmp_path / "log").read_text()
