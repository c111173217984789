import io

import pandas as pd
import pytest
from playwright.sync_api import expect

import kseg
from browser import downloaded, settle, upload
from drawings import blobs, encoded


def test_many_pictures_give_statistics_and_a_point_opens_its_picture(visit):
    files = {f"{n}.png": encoded(blobs(n)) for n in range(10)}
    page = visit("compare?methods=k-means,subtractive&seeds=3")
    upload(page, files | {f"bad{n}.png": b"no" * (n + 1) for n in range(5)}, "stSidebar")
    expect(page.get_by_text("Over 10 pictures")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_have_count(1)
    shown = pd.read_csv(io.BytesIO(downloaded(page, "Scores as CSV")))
    scores = kseg.compare(list(files.values()), methods=["K-means", "Subtractive"], seeds=3)
    assert shown["rmse"].tolist() == pytest.approx(scores["rmse"].tolist())

    point = page.locator(".scatterlayer .trace").nth(1).locator(".point").nth(7)
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    page.wait_for_timeout(200)
    point.click(force=True)
    settle(page)
    expect(page.locator(".st-key-thumbnails-opened")).to_contain_text("7.png")
