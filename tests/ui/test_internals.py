"""A test for each way in which kseg leans on Streamlit's internals."""

import importlib
import io
import json
import os
import sys
import time
from subprocess import PIPE
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

import kseg
from browser import (
    another_tab,
    choose,
    from_menu,
    go,
    query,
    server,
    settle,
    unfold,
    upload,
)
from drawings import blobs, encoded
from kseg.ui.samples import ASSETS

# The server, reporting on what it holds. With k = 64, a fit never ends unless it is dropped.
WATCHED = """
import gc, json, os, sys, tempfile, threading, time
from streamlit import runtime
from kseg.cli import main
from kseg.features import learned
from kseg.measuring.items import Item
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
        files = [one for one in files if one.owner or one.name != "points"]  # not the ready shapes
        queued = runtime.get_instance().uploaded_file_mgr.file_storage.values()
        keys = [*cache.STORE._entries, *cache._DECODED._entries]
        held = {"cached": any(key[0] for key in keys)}
        held["features"] = learned.RECENT.size > 0
        with open(os.environ["REPORT"] + ".part", "w") as file:
            json.dump(seen | held | {"files": len(files), "queued": sum(map(len, queued))}, file)
        del files
        os.replace(file.name, os.environ["REPORT"])

cache.fit_scene = fit
threading.Thread(target=report, daemon=True).start()
main()
"""
UPGRADED = """
from kseg.cli import main
from kseg.ui import internals

internals._modules_digest = lambda: "next"
main()
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """It keeps work for a second."""
    yield from watch(tmp_path_factory.mktemp("watched"), minutes="0.02")


@pytest.fixture
def watched_for_long(tmp_path):
    yield from watch(tmp_path, minutes="30")


def watch(folder, minutes):
    """A fresh server, and a way to wait for a state of it."""
    report = folder / "report.json"
    variables = os.environ | {"REPORT": str(report), "KSEG_KEEP_MINUTES": minutes}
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
    assert from_menu(page)
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("big.bmp")
    assert comes_to(spooled=0, queued=0)
    page.goto("about:blank")
    assert comes_to(files=0)


def test_a_laptop_that_wakes_to_a_new_session_carries_on(visit, line):
    page = visit("?k=2", at=line.address)
    upload(page, {"mine.png": encoded(blobs(0))})
    with line.gap(page, resumes=False):
        pass
    page.get_by_role("slider").first.press("ArrowRight")
    labels = Image.open(io.BytesIO(from_menu(page)))
    assert np.array_equal(labels, kseg.segment(blobs(0), k=3).labels)
    settle(page)
    page.context.clear_cookies()
    page.evaluate("ksegIdentity.visitor = 'expired.work'")
    with line.gap(page, resumes=False):
        pass
    expect(page.get_by_test_id("stAlert")).to_contain_text("work are gone")


def test_forgetting_leaves_nothing_on_the_server_or_in_any_tab(visit, watched_for_long):
    address, comes_to = watched_for_long
    page, served = visit(at=address), set()
    upload(page, {"mine.png": encoded(blobs(0))})
    page.context.on("request", lambda sent: served.add(sent.url))
    other = another_tab(page, "?features=things")
    other.get_by_role("button", name="Download").click()
    with other.expect_download() as download:
        other.get_by_role("button", name="Picture as PNG").click()
    served.add(download.value.url)
    page.goto(f"{address}/measure?classes=all")
    settle(page)
    upload(page, {"leaf.png": encoded(blobs(1))}, "stMain")
    go(page, "Learn")
    assert comes_to(cached=True, features=True)
    theirs = [url for url in served if url.startswith(f"{address}/media/")]
    assert len(theirs) >= 3
    page.get_by_role("button", name="Forget everything").click()
    page.get_by_role("button", name="Forget it all").click()
    expect(page.get_by_text("kseg has forgotten")).to_be_visible()
    expect(other.get_by_role("radio", name="Fig in a bowl")).to_be_checked()
    assert comes_to(files=0, cached=False)
    left = {answer.body() for answer in map(page.request.get, theirs) if answer.status != 404}
    assert left <= {(ASSETS / "icon.png").read_bytes()}
    upload(other, {"next.png": encoded(blobs(2))})  # The tabs are still one visitor's.
    go(page, "Tune")
    choose(page, "Picture", "next.png")


def test_a_run_that_starts_keeps_the_answers_to_uploads_and_downloads():
    importlib.import_module("kseg.ui.internals")
    queue = ForwardMsgQueue()
    answers = [ForwardMsg(file_urls_response={}), ForwardMsg(backend_operation_response={})]
    for answer in answers:
        queue.enqueue(answer)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == answers


def test_a_download_outlasts_the_ends_of_other_runs_but_not_its_session():
    internals = importlib.import_module("kseg.ui.internals")
    files = MediaFileManager(storage := MemoryMediaFileStorage("/media"))
    files.execute_deferred(files.add_deferred(lambda: b"made", "text/plain", "here"))
    files.clear_session_refs()  # as the visitor's own next run does
    for _ in range(3):
        files.remove_orphaned_files()
    assert [file.content for file in storage._files_by_id.values()] == [b"made"]
    internals._let_downloads_go(files, "dontcare")  # Streamlit's name for no session
    assert not storage._files_by_id


def test_a_download_that_is_dropped_as_it_is_made_is_made_again(monkeypatch):
    internals, made = importlib.import_module("kseg.ui.internals"), []
    files, make = (
        MediaFileManager(storage := MemoryMediaFileStorage("/media")),
        internals._make_download,
    )

    def in_a_crowd(*arguments):
        made.append(make(*arguments))
        for _ in range(2 if len(made) == 1 else 0):
            files.remove_orphaned_files()
        return made[-1]

    monkeypatch.setattr(internals, "_make_download", in_a_crowd)
    files.execute_deferred(files.add_deferred(lambda: b"made", "text/plain", "here"))
    assert [file.content for file in storage._files_by_id.values()] == [b"made"]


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
    page.get_by_role("link", name="Error and silhouettes").click()
    page.get_by_role("button", name="k = 6").click()
    settle(page)
    upload(page, {"mine.png": encoded(blobs(0))})
    page.go_back()
    expect(page.get_by_text("A class of 50 minutes")).to_be_visible()
    expect(page.get_by_role("combobox", name="Picture")).to_have_value("mine.png")
    assert query(page) == {"k": "6", "tab": "for-teachers"}


def test_a_click_straight_after_typing_takes_the_typed_value(visit, photo):
    page = visit("?init=random&refine=none")
    upload(page, {"mine.png": encoded(photo)})
    unfold(page, "Method details")
    seed = page.get_by_role("spinbutton", name="Seed")
    seed.fill("7")
    expected = kseg.segment(photo, init="random", refine="none", seed=7)
    assert np.array_equal(Image.open(io.BytesIO(from_menu(page))), expected.labels)
    seed.fill("8")
    go(page, "Step by step")
    assert query(page)["seed"] == "8"


def test_the_modules_load_under_a_base_path_and_outlast_a_restart_and_an_upgrade(visit):
    def shows(k):
        expect(page.locator(f"[data-shown='{k} clusters']")).to_be_visible()

    def add_a_cluster():
        page.locator("[data-test-connection-state=CONNECTED]").wait_for(timeout=90_000)
        settle(page)
        page.get_by_role("slider").first.press("ArrowRight")

    with server(base_path="/lab/kseg") as (address, _):
        page = visit("lab/kseg/tune?sample=coffee&k=2", at=address.removesuffix("/lab/kseg"))
        go(page, "Segment")
        shows(2)
    page.evaluate("window.isFirstLoad = true")
    same_place = {"port": urlsplit(address).port, "base_path": "/lab/kseg"}
    with server(**same_place):
        add_a_cluster()
        shows(3)
        assert page.evaluate("window.isFirstLoad")
    with server((sys.executable, "-c", UPGRADED), **same_place):
        page.wait_for_function("!window.isFirstLoad", timeout=90_000)
        add_a_cluster()
        shows(4)


def test_a_module_that_fails_to_arrive_is_fetched_again(visit):
    lost = []

    def lose_once(page):
        page.route("**/stage.js", lambda route: (lost.append(route), route.abort()), times=1)

    page = visit("?sample=coffee&k=2", before=lose_once)
    expect(page.locator("[data-shown='2 clusters']")).to_be_visible()
    assert lost


def test_a_served_picture_is_fetched_once(visit):
    page, fetched = visit("?sample=coffee"), []
    page.on("response", lambda response: fetched.append(response.headers["content-type"]))
    page.get_by_role("slider").first.press("ArrowRight")
    expect(page.locator("[data-shown='4 clusters']")).to_be_visible()
    assert (fetched.count("application/zlib"), fetched.count("image/jpeg")) == (1, 0)
