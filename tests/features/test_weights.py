"""Fetching weights, from a hub of the tests' own on 127.0.0.1."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest

import kseg
from drawings import flag
from kseg.features import weights

DATA = b"a small network"
TINY = weights.Weights("tests/tiny", "a" * 40, hashlib.sha256(DATA).hexdigest(), len(DATA))


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, str(self.headers)))
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", TINY.revision)
        self.send_header("ETag", TINY.digest)
        self.send_header("Content-Length", str(len(DATA)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.data = [], 200, DATA
        server.address = f"http://127.0.0.1:{server.server_port}"
        (thread := threading.Thread(target=server.serve_forever, args=(0.01,))).start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def call(hub, tmp_path):
    """Calls a function on TINY in a fresh process. Gives its result, or its error's message."""

    def call(function, **variables):
        code = f"""
import huggingface_hub.constants, kseg
from kseg.features.weights import *
try: print({function}({TINY!r}))
except kseg.WeightsError as problem: print(problem)
"""
        env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(Path(kseg.__file__).parents[1]),
            "HOME": str(tmp_path),
            "HF_ENDPOINT": hub.address,
            "KSEG_WEIGHTS": "~/w",
        }
        options = {"env": env | variables, "cwd": tmp_path, "capture_output": True, "check": True}
        return subprocess.run([sys.executable, "-c", code], **options).stdout.decode().strip()

    return call


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "w").mkdir()
    return tmp_path / "w"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_weights_get_their_own_name_and_a_foreign_file_is_left_alone(call, folder):
    (folder / "model.safetensors").write_bytes(foreign := DATA[::-1])
    assert call("on_disk") == "None"
    assert call("located") == call("on_disk") == str(folder / "tiny.safetensors")
    assert contents(folder) == {"model.safetensors": foreign, "tiny.safetensors": DATA}


def test_a_sound_file_under_the_hubs_name_is_used(call, folder, hub):
    (folder / "model.safetensors").write_bytes(DATA)
    assert call("download") == call("on_disk") == str(folder / "model.safetensors")
    assert hub.requests == []


@pytest.mark.parametrize("named", ["~/w", ""])
def test_a_damaged_copy_is_refused_until_it_is_fetched_again(call, hub, named):
    path = Path(call("download", KSEG_WEIGHTS=named))
    path.write_bytes(b"cut short")
    hub.requests.clear()
    assert "damaged or cut short. Run “kseg download”" in call("located", KSEG_WEIGHTS=named)
    assert hub.requests == []
    assert Path(call("download", KSEG_WEIGHTS=named)).read_bytes() == DATA


@pytest.mark.parametrize("named", ["~/w", ""])
def test_nothing_but_the_request_for_the_file_is_sent(call, hub, named):
    call("download", KSEG_WEIGHTS=named, AI_AGENT="some-tool", HF_TOKEN="hf_made_up")
    paths, headers = zip(*hub.requests, strict=True)
    assert set(paths) == {f"/tests/tiny/resolve/{TINY.revision}/model.safetensors"}
    assert not any(word in "".join(headers) for word in ("agent/", "torch/", "hf_made_up"))


def test_a_failed_download_names_its_cause_and_leaves_nothing(call, hub, folder):
    assert "offline mode is on (HF_HUB_OFFLINE" in call("download", HF_HUB_OFFLINE="1")
    (folder.parent / "file").touch()
    assert "file/w cannot be written to (Not a" in call("download", KSEG_WEIGHTS="file/w")
    hub.data = DATA[::-1]
    assert "the file that arrived is damaged" in call("download")
    hub.status = 407
    said = call("download", HTTP_PROXY=hub.address.replace("//", "//me:secret@"))
    assert "through a proxy, answered 407" in said and "secret" not in said
    assert contents(folder) == {}


def test_with_no_connection_there_is_a_message_and_colour_and_place_work(folder, monkeypatch):
    calls = []

    def fail(*arguments, **options):
        calls.append(options)
        raise ValueError("Check your connection") from ConnectionError("Name not known")

    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(folder))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(kseg.WeightsError, match="88 MB.*could not be downloaded.*Name not known"):
        weights.located()
    assert [kseg.segment(flag(), features=name).k for name in ("color", "place")] == [3, 3]
    assert len(calls) == 1
