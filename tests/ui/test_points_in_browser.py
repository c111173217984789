import io
from xml.etree import ElementTree

from PIL import Image
from playwright.sync_api import expect

from browser import choose, downloaded, query, settle, upload


def drag(page, *path):
    box = page.locator(".pointer").bounding_box()
    for number, (x, y) in enumerate(path):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
        if not number:
            page.mouse.down()
    page.mouse.up()
    settle(page)


def test_a_start_is_dragged_a_slide_saved_and_points_drawn_or_read(visit):
    page = visit("steps?data=blobs&k=2&init=333300,cccc00&present=1")
    title, sentence = page.locator(".lane h2 span"), page.locator(".sentence")
    page.keyboard.press("PageDown")
    page.keyboard.press("PageDown")
    drag(page, (0.2, 0.8), (0.2, 0.2))
    x, y, _ = bytes.fromhex(query(page)["init"].split(",")[0])
    assert abs(x - 51) < 5 and abs(y - 204) < 5
    expect(title).to_have_text("Round 1: assign")

    slide = ElementTree.fromstring(downloaded(page, "Save the figure as SVG"))
    assert "Round 1: assign" in slide.itertext()
    assert len(slide.findall(".//{*}circle")) > 400
    png = Image.open(io.BytesIO(downloaded(page, "Save the figure as PNG")))
    assert png.size == (1920, 1080) and len(png.getcolors(10**6)) > 100

    choose(page, "Data", "Points that I draw")
    drag(page, (0.2, 0.2), (0.8, 0.3))
    expect(sentence).to_contain_text("So far: 12 points")
    page.get_by_role("button", name="Cluster them").click()
    expect(sentence).to_contain_text("We have 12 points")

    choose(page, "Data", "Two columns of a table")
    upload(page, {"t.csv": b"<b>a</b>,b\n1,2\n3,\n5,1\n2,9\n"}, "stMain")
    expect(sentence).to_contain_text("Left out 1 row without both numbers")
    assert "<b>a</b>" in ElementTree.fromstring(downloaded(page, "as SVG")).itertext()
