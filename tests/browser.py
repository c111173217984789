"""A kseg server on 127.0.0.1, and a real Chromium to visit it."""

import base64
import io
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urljoin, urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

PROJECTOR = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
CLASSROOM = "classroom.test"  # a name for this machine that browsers do not trust


@contextmanager
def server(
    command=(sys.executable, "-m", "kseg"),
    folder=Path(__file__).parents[1],
    port=0,
    base_path="",
    **options,
):
    """Yields its address and its process."""
    if not port:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}{base_path}"
    if base_path:
        options["env"] = options.get("env", os.environ) | {
            "STREAMLIT_SERVER_BASE_URL_PATH": base_path
        }
    process = subprocess.Popen(
        [*command, "--port", str(port), "--no-browser"],
        cwd=folder,
        stdout=2,  # Streamlit may print a traceback there, which a failing test should show.
        **options,
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(300):
            try:
                direct.open(f"{address}/_stcore/health").close()
                break
            except OSError:
                time.sleep(0.2)
        yield address, process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    path = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path,
            args=[
                "--enable-unsafe-swiftshader",
                f"--host-resolver-rules=MAP {CLASSROOM} 127.0.0.1",
            ],
        )
        yield browser
        browser.close()


def settle(page):
    """Wait until the script has finished and nothing on the page is out of date."""
    for _ in range(2):
        page.wait_for_timeout(250)
        page.wait_for_function(
            """document.querySelector('[data-test-script-state=notRunning] .page-heading')
            && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')""",
            timeout=45_000,
        )
        page.wait_for_function("window.ksegEntry?.module.then(() => true)")


def choose_files(page, files, where="stApp", nth=0):
    """`files` maps names to bytes."""
    given = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        for name, data in files.items()
    ]
    page.get_by_test_id(where).locator("input[type=file]").nth(nth).set_input_files(given)


def upload(page, files, where="stApp", nth=0):
    """Choose the files, and wait until they have arrived."""
    choose_files(page, files, where, nth)
    page.wait_for_timeout(300)
    page.wait_for_function("!document.querySelector('[data-testid^=stFileChip]')", timeout=90_000)
    settle(page)


def another_tab(page, path=""):
    """In the same browser."""
    tab = page.context.new_page()
    tab.goto(urljoin(page.url, f"/{path}"))
    settle(tab)
    return tab


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(150)  # A scroll that ends later would close the list.
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def go(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
    page.wait_for_function(
        "title => document.querySelector('h1')?.textContent === title", arg=title
    )
    settle(page)


def unfold(page, title):
    summary = page.locator("summary").filter(has_text=title)
    if not summary.evaluate("summary => summary.parentElement.open"):
        summary.click()
        settle(page)


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def painted(page):
    """The pixels of the result on Segment."""
    url = page.locator("canvas.result").evaluate("canvas => canvas.toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"))


def pick(page, name):
    """One of a row of options, by how its name begins."""
    page.get_by_role("radio", name=re.compile(f"^{name}")).click()
    settle(page)


def shown_error(page):
    """The RMSE on Segment."""
    return page.locator("[data-rmse]")


def from_menu(page, label="Picture as PNG"):
    """One of Segment's downloads."""
    page.get_by_test_id("stPopover").get_by_role("button", name="Download").click()
    data = downloaded(page, label)
    page.keyboard.press("Escape")
    page.get_by_test_id("stPopoverBody").wait_for(state="hidden")
    return data


def downloaded(page, label):
    with page.expect_download(timeout=90_000) as waiting:
        page.get_by_role("button", name=label).first.click()
    return Path(waiting.value.path()).read_bytes()


class Line:
    """A relay to a server, through which a page's connection can really be cut."""

    def __init__(self, address, edit=bytes):
        self._edit = edit
        self._server = "127.0.0.1", urlsplit(address).port
        self._door = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._door.getsockname()[1]}"
        self._ends, self._is_down = [], False
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._door.accept()[0], socket.create_connection(self._server)
                self._ends += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._relay, args=pair, daemon=True).start()

    def _relay(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                if not self._is_down:
                    target.sendall(self._edit(data))
        _hang_up(target)

    def _cut(self):
        ends, self._ends = self._ends, []
        for end in ends:
            _hang_up(end)

    def close(self):
        _hang_up(self._door)
        self._door.close()
        self._cut()

    @contextmanager
    def gap(self, page, resumes=True, is_noticed=True):
        """Nothing passes in here. Afterwards the page has its old session, or else a new one."""
        # A socket's third protocol names the session to resume.
        page.evaluate(
            """count => {
                window.RealSocket ??= WebSocket;
                window.WebSocket = class extends RealSocket {
                    constructor(url, protocols) { super(url, protocols.slice(0, count)); }
                };
            }""",
            3 if resumes else 2,
        )
        connected = page.locator("[data-test-connection-state=CONNECTED]")
        self._is_down = True
        if is_noticed:
            self._cut()
            connected.wait_for(state="detached")
        yield
        page.wait_for_timeout(300)
        self._cut()
        connected.wait_for(state="detached")
        self._is_down = False
        self._cut()
        connected.wait_for()
        settle(page)


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
