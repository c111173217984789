"""A small host, a frame on another site, a proxy that strips cookies, and a classroom."""

import io
import os
import re
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import kseg
from browser import (
    CLASSROOM,
    PROJECTOR,
    Line,
    choose_files,
    from_menu,
    server,
    settle,
    unfold,
    upload,
)
from drawings import blobs, encoded
from kseg.cli import commands, main
from kseg.support.caching import ByteCache
from kseg.support.errors import KsegError
from kseg.support.memory import ROOMY_LANES, Gate
from kseg.ui import cache, hosting
from kseg.ui.hosting import MB, Host, available_memory

# As the manual has it for a public host, in the least memory.
SMALL = {
    "KSEG_MEMORY_MB": "500",
    "KSEG_OFF": "measure",
    "STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION": "false",
}
WITH_THREE_TABS = """
from kseg.cli import main
from kseg.output import export
from kseg.support.errors import KsegError
from kseg.ui import hosting

def refuse(result):
    raise KsegError("Too busy for masks.")

export.EXPORTS["masks"] = export.EXPORTS["masks"]._replace(make=refuse)
hosting.addresses.append("http://192.0.2.7:8501")
hosting.Host.most_tabs = 3
main()
"""


@pytest.mark.parametrize("megabytes", [500, 1000, 1499, 1500, 3000, 5900, 6500, 64_000])
def test_the_limits_fit_the_memory_together(megabytes):
    host = Host(megabytes * MB)
    in_hand = sum(host.lanes.values())
    networks = (250 + 200 * host.network_runs) * MB * host.has_networks
    kept = host.cache + host.decoded + host.uploads + host.most_tabs * MB
    assert 250 * MB + networks + 16 * in_hand + kept <= host.memory
    assert min(host.cache, host.uploads, host.most_tabs, *host.lanes.values()) > 0
    with Gate(host.lanes).room_for(host.most_megapixels * 10**6):
        assert host.most_megapixels >= 8


def test_a_gigabyte_takes_ten_phone_photos_and_a_laptop_everything():
    small, laptop = Host(1000 * MB), Host(8000 * MB)
    assert small.uploads >= 10 * 8 * MB and small.most_megapixels >= 25 and small.most_tabs >= 20
    assert (small.has_networks, small.processes_for(1)) == (False, 0)
    assert (laptop.lanes, laptop.most_megapixels, laptop.has_networks) == (ROOMY_LANES, 150, True)
    assert not Host.of({"KSEG_OFF": " Networks, measure", "KSEG_MEMORY_MB": "8000"}).has_networks


@pytest.mark.parametrize(
    "bad",
    [
        {"KSEG_MEMORY_MB": "1GB"},
        {"KSEG_MEMORY_MB": "1"},
        {"KSEG_MEMORY_MB": "inf"},
        {"KSEG_OFF": "network"},
        {"KSEG_KEEP_MINUTES": "nan"},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(KsegError, match=f"{next(iter(bad))} must"):
        Host.of(bad)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": "700000000"}),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "700000000"}),
        ("5:cpu:/\n4:memory:/docker/ab\n0::/", {"memory/memory.limit_in_bytes": "700000000"}),
    ],
)
def test_a_containers_limit_is_found(tmp_path, groups, files):
    machines = available_memory(tmp_path)
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert available_memory(tmp_path) == 700 * MB < machines


def test_cached_work_makes_way_for_a_job_and_one_that_cannot_fit_is_refused(monkeypatch):
    store = ByteCache(1000 * MB)
    for name in "abcd":
        store.put((name,), SimpleNamespace(nbytes=100 * MB))
    process = SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=400 * MB + store.size))
    monkeypatch.setattr("psutil.Process", lambda: process)
    replaced = {"STORE": store, "_DECODED": ByteCache(0), "_PATIENCE_SECONDS": 0}
    for name, value in (replaced | {"host": lambda: Host(1000 * MB)}).items():
        monkeypatch.setattr(cache, name, value)
    cache.make_room(10_000_000)
    assert len(store._entries) == 4
    cache.make_room(20_000_000)
    assert list(store._entries) == [("c",), ("d",)]
    with pytest.raises(KsegError, match="too busy"):
        cache.make_room(40_000_000)


def test_a_classroom_is_told_the_address_on_the_real_network_first(monkeypatch, capsys):
    ips = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.20", "eth0": "10.0.0.2"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ips[name])] for name in ips}
    states = {name: SimpleNamespace(isup=name != "eth0") for name in ips}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: entries)
    monkeypatch.setattr("psutil.net_if_stats", lambda: states)
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: None)
    monkeypatch.setattr(commands, "_free_port", lambda *_: 8501)
    monkeypatch.setattr(hosting, "addresses", [])
    assert main(["--host", "0.0.0.0"]) == 0
    assert "type http://192.168.1.20:8501 or http://172.17.0.1:8501\n" in capsys.readouterr().out


@pytest.fixture(scope="module")
def small():
    with server((sys.executable, "-c", WITH_THREE_TABS), env=os.environ | SMALL) as (address, _):
        yield address


def test_a_small_host_refuses_what_is_past_its_limits_and_carries_on(visit, small):
    page, picture = visit(at=small), np.zeros((3000, 3000, 3), np.uint8)
    for name in "Measure", "Things", "Cut-out":
        expect(page.get_by_text(name, exact=True)).to_have_count(0)
    upload(page, {"large.png": encoded(picture)})
    expect(page.get_by_test_id("stAlert")).to_contain_text("photos of up to 8 megapixels")
    padded = [encoded(blobs(seed)) + bytes(12 * MB) for seed in range(3)]
    for number, data in enumerate(padded):
        upload(page, {f"{number}.png": data})
    expect(page.get_by_test_id("stAlert")).to_contain_text("2.png: The server is full")
    assert np.array_equal(Image.open(io.BytesIO(from_menu(page))), kseg.segment(blobs(1)).labels)

    page.get_by_role("button", name="Download").click()
    page.get_by_role("button", name="A mask per class").click()
    expect(page.get_by_text("Too busy for masks.")).to_be_visible()
    page.keyboard.press("Escape")

    choose_files(page, {"huge.png": bytes(20 * MB)})
    assert page.get_by_text("must be 15.0MB or smaller").bounding_box()["width"] > 100

    expect(visit("measure", at=small).get_by_text("page switched off")).to_be_visible()
    third = visit("?features=things", at=small)
    expect(third.get_by_test_id("stAlert")).to_contain_text("has those switched off")
    fourth = page.context.new_page()
    fourth.goto(small)
    expect(fourth.get_by_test_id("stAlert")).to_contain_text("as many visitors as")
    third.close()
    fourth.get_by_role("button", name="Try again").click()
    expect(fourth.get_by_role("combobox", name="Picture")).to_have_value("1.png")

    fourth.get_by_role("button", name="Invite a class").click()
    expect(fourth.locator(".invitation")).to_have_text("192.0.2.7:8501")
    expect(fourth.get_by_alt_text("QR code")).to_be_in_viewport(ratio=0.99)
    fourth.keyboard.press("Escape")
    fourth.get_by_role("button", name="Forget everything").click()
    fourth.get_by_role("button", name="Forget it all").click()
    expect(fourth.get_by_text("kseg has forgotten")).to_be_visible()


def test_over_plain_http_code_can_be_copied_and_no_camera_is_offered(visit, address):
    page = visit("?k=4", at=address.replace("127.0.0.1", CLASSROOM))
    assert not page.evaluate("isSecureContext")
    expect(page.get_by_role("button", name="Camera")).to_have_count(0)
    unfold(page, "Numbers and code")
    page.get_by_role("button", name="Show the code").click()
    (code := page.get_by_test_id("stCode").first).hover()
    code.get_by_role("button").click()
    expect(code).to_be_visible()
    shown = code.locator("code").text_content()
    page.evaluate("addEventListener('paste', e => window.pasted = e.clipboardData.getData('text'))")
    page.keyboard.press("Control+v")
    assert page.evaluate("pasted").strip() == shown.strip() != ""


@pytest.fixture
def stripping(small):
    """A proxy through which no cookie passes, either way."""
    cookies = re.compile(rb"(?im)^(set-)?cookie: [^\r]*\r\n")
    yield (proxy := Line(small, edit=lambda data: cookies.sub(b"", data))).address
    proxy.close()


@pytest.fixture
def other_site(stripping):
    """To a browser, localhost is another site than 127.0.0.1."""

    class Framing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f'<html><iframe src="{stripping}" width=1300 height=700>'.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Framing) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://localhost:{site.server_port}"
        site.shutdown()


@pytest.mark.parametrize("is_framed", [False, True])
def test_an_upload_outlasts_a_reload_without_cookies(browser, stripping, other_site, is_framed):
    with browser.new_context(viewport=PROJECTOR) as context:
        page, addresses = context.new_page(), []
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda connection: addresses.append(connection.url))
        page.goto(other_site if is_framed else stripping)
        settle(app := page.frames[-1])
        upload(app, {"mine.png": encoded(blobs(0))})
        key = app.evaluate("ksegIdentity.visitor").removesuffix(".work")
        page.reload()
        expect(page.frames[-1].get_by_role("combobox", name="Picture")).to_have_value("mine.png")
        assert not [url for url in (*addresses, page.frames[-1].url) if key in url]
