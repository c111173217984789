"""A test for each way in which kseg leans on Streamlit's internals."""

import io
import json
import os
import sys
import time
from subprocess import PIPE

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import kseg
from browser import downloaded, go, query, server, settle, upload
from drawings import blobs, encoded

# The server, reporting on what it holds. With k = 64, a fit never ends unless it is dropped.
WATCHED = """
import gc, json, os, sys, tempfile, threading, time
from streamlit import runtime
from kseg.cli import main
from kseg.measuring.batch import Item
from kseg.support.arrays import checkpoint
from kseg.ui import cache

seen, real = {"spooled": 0, "endless": 0}, cache.fit_scene
tempfile.SpooledTemporaryFile.rollover = lambda _: seen.update(spooled=1)

def fit(scene, settings):
    while settings.k == 64:
        seen["endless"] = 1
        checkpoint.get()()
        time.sleep(0.01)
    return real(scene, settings)

def report():
    for _ in sys.stdin:
        gc.collect()
        files = [one for one in gc.get_objects() if type(one) is Item and type(one.source) is bytes]
        queued = runtime.get_instance().uploaded_file_mgr.file_storage.values()
        with open(os.environ["REPORT"] + ".part", "w") as file:
            json.dump(seen | {"files": len(files), "queued": sum(map(len, queued))}, file)
        del files
        os.replace(file.name, os.environ["REPORT"])

cache.fit_scene = fit
threading.Thread(target=report, daemon=True).start()
main()
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A fresh server that keeps work for a second, and a way to wait for a state of it."""
    report = tmp_path_factory.mktemp("watched") / "report.json"
    variables = os.environ | {"REPORT": str(report), "KSEG_KEEP_MINUTES": "0.02"}
    with server((sys.executable, "-c", WATCHED), env=variables, stdin=PIPE) as (address, process):

        def comes_to(**wanted):
            for _ in range(60):
                report.unlink(missing_ok=True)
                process.stdin.write(b"\n")
                process.stdin.flush()
                while not report.exists() and process.poll() is None:
                    time.sleep(0.05)
                if wanted.items() <= json.loads(report.read_text()).items():
                    return True
                time.sleep(0.3)
            return False

        yield address, comes_to


def test_uploads_stay_off_the_disk_and_an_idle_server_frees_them(visit, watched):
    address, comes_to = watched
    page = visit("tune?sample=tissue&k=5", at=address)  # a deep link, as the first request
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("Stained tissue")
    upload(page, {"big.bmp": encoded(np.zeros((1200, 1200, 3), np.uint8), "BMP")})
    go(page, "Segment")
    page.wait_for_timeout(1500)  # An open tab keeps its work, however long it rests.
    assert downloaded(page, "Result")
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("big.bmp")
    assert comes_to(spooled=0, queued=0)
    page.goto("about:blank")
    assert comes_to(files=0)


def test_a_laptop_that_wakes_to_a_new_session_carries_on(visit):
    # A socket's third protocol names the session to resume.
    forgetful = """window.WebSocket = class extends WebSocket {
        constructor(url, protocols) { super(url, protocols.slice(0, 2)); window.socket = this; }
    }"""
    page = visit("?k=2", before=lambda page: page.add_init_script(forgetful))
    upload(page, {"mine.png": encoded(blobs(0))})

    def sleep():
        with page.expect_websocket():
            page.evaluate("socket.close()")
        settle(page)

    sleep()
    page.get_by_role("slider").first.press("ArrowRight")
    labels = Image.open(io.BytesIO(downloaded(page, "Result")))
    assert np.array_equal(labels, kseg.segment(blobs(0), k=3).labels)
    page.context.clear_cookies()
    sleep()
    expect(page.get_by_test_id("stAlert")).to_contain_text("add yours again")


def test_superseded_work_is_dropped(visit, watched):
    address, comes_to = watched
    page = visit(at=address)
    page.get_by_role("slider").first.press("End")
    assert comes_to(endless=1)
    page.get_by_role("slider").first.press("ArrowLeft")
    expect(page.get_by_text("48 clusters")).to_be_visible()


def test_back_leaves_the_page_and_keeps_what_was_chosen_since(visit):
    page = visit("learn")
    page.get_by_role("tab", name="For teachers").click()
    page.get_by_role("link", name="Error against k").click()
    page.get_by_role("button", name="k = 6").click()
    settle(page)
    upload(page, {"mine.png": encoded(blobs(0))})
    page.go_back()
    expect(page.get_by_text("A ten-minute lesson")).to_be_visible()
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("mine.png")
    assert query(page) == {"k": "6", "tab": "for-teachers"}


def test_a_click_straight_after_typing_takes_the_typed_value(visit, photo):
    page = visit("?init=random&refine=none")
    upload(page, {"mine.png": encoded(photo)})
    seed = page.get_by_role("spinbutton", name="Seed")
    seed.fill("7")
    expected = kseg.segment(photo, init="random", refine="none", seed=7)
    assert np.array_equal(Image.open(io.BytesIO(downloaded(page, "Result"))), expected.labels)
    seed.fill("8")
    go(page, "Step by step")
    assert query(page)["seed"] == "8"


def test_a_served_picture_is_fetched_once(visit):
    page, fetched = visit("?sample=coffee"), []
    page.on("response", lambda response: fetched.append(response.headers["content-type"]))
    page.get_by_role("slider").first.press("ArrowRight")
    expect(page.locator("[data-shown='4 clusters']")).to_be_visible()
    assert (fetched.count("application/zlib"), fetched.count("image/jpeg")) == (1, 0)
