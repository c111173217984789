"""Connections that really drop, and several tabs of one visitor."""

import pytest
from playwright.sync_api import expect
from test_measure_in_browser import drag, press, press_card

from browser import another_tab, choose_files, go, query, settle, upload
from drawings import blobs, encoded, flag

either_session = pytest.mark.parametrize("resumes", [True, False], ids=["resumed", "new"])


@either_session
def test_measure_stays_and_what_was_done_in_a_gap_arrives_once(visit, line, resumes):
    page = visit("learn", at=line.address)
    go(page, "Measure")
    with line.gap(page, resumes):
        choose_files(page, {"a.png": encoded(flag())}, "stMain")
    press_card(page, "each thing is affected")
    press(page, "Open a.png")
    drag(page, "background", (0.6, 0.2), (0.9, 0.8))
    settle(page)
    with line.gap(page, resumes):
        drag(page, "unaffected", (0.1, 0.7), (0.3, 0.8))
    expect(page.locator(".class-key")).to_contain_text("unaffected 100.0%")
    with line.gap(page, resumes, is_noticed=False):
        drag(page, "affected", (0.1, 0.2), (0.3, 0.3))
    expect(page.locator(".class-key")).to_have_text("unaffected 50.0%affected 50.0%")
    press(page, "Undo")  # A stroke that had arrived twice would still be there.
    expect(page.locator(".class-key")).to_contain_text("unaffected 100.0%")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Learn")


@either_session
def test_an_upload_a_click_and_back_outlast_a_gap(visit, line, resumes):
    page = visit("?sample=coffee&k=2", at=line.address)
    with line.gap(page, resumes, is_noticed=False):
        choose_files(page, {"mine.png": encoded(blobs(0))})
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("mine.png")
    go(page, "Step by step")
    press(page, "Place the starts", "radio")
    with line.gap(page, resumes):
        page.locator(".pointer").click()
    expect(page.locator(".lane h2")).to_have_text("Place start 2 of 2")
    with line.gap(page, resumes):
        page.go_back()
    expect(page.locator("h1")).to_have_text("Segment")
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("mine.png")


def test_many_files_chosen_in_a_gap_all_arrive(visit, line):
    page = visit("measure?classes=all", at=line.address)
    with line.gap(page, resumes=False, is_noticed=False):
        choose_files(page, {f"{n}.png": encoded(flag()[:1, :1]) for n in range(65)}, "stMain")
    expect(page.get_by_text("65 pictures")).to_be_visible()
    expect(page.get_by_text("did not arrive")).to_have_count(0)


def test_two_tabs_at_one_address_each_keep_their_picture(visit):
    first = visit("?k=2")
    upload(first, {"first.png": encoded(blobs(0))})
    second = another_tab(first, "?k=2")
    upload(second, {"second.png": encoded(blobs(1))})
    assert query(first) == query(second)
    for tab, name in ((first, "first.png"), (second, "second.png")):
        tab.reload()
        expect(tab.get_by_role("combobox", name="Picture")).to_have_value(name)
