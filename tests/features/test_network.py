import os
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest

import kseg
from drawings import flag
from kseg.features import network, weights

# From PyTorch and transformers, as benchmarks/network.py prints them.
REFERENCE = [
    [-3.838, 17.735, -0.336, 0.775],
    [-0.051, 2.398, -1.187, 1.676],
    [0.476, 1.04, 0.382, -5.558],
]


def test_the_network_gives_the_reference_implementations_values():
    pattern = (np.indices((56, 84, 3)).T @ [3, 5, 70] % 256).T.astype(np.uint8)
    assert network.forward(pattern)[:, 1, 2, :4] == pytest.approx(np.array(REFERENCE), abs=0.02)


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty weights folder, and a hub that fails. Gives the calls made to it."""
    calls = []

    def fail(*arguments, **options):
        calls.append(options)
        raise ConnectionError

    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    return calls


def test_offline_there_is_a_message_and_colour_and_place_work(offline):
    with pytest.raises(kseg.WeightsError, match="88 MB.*could not be downloaded"):
        weights.located()
    assert [kseg.segment(flag(), features=name).k for name in ("color", "place")] == [3, 3]
    assert len(offline) == 1


def test_a_damaged_file_is_refused_and_download_asks_for_a_fresh_one(offline, tmp_path):
    (tmp_path / weights.FILE).write_bytes(b"cut short")
    with pytest.raises(kseg.WeightsError, match="damaged.*kseg download"):
        weights.located()
    assert not offline
    with pytest.raises(kseg.WeightsError):
        weights.download()
    assert offline[0]["force_download"]


def test_with_the_weights_present_nothing_is_sent_and_colour_loads_none_of_it():
    weights.located()
    code = """
import sys, numpy, kseg
sys.addaudithook(lambda name, _: name in ("socket.connect", "socket.getaddrinfo") and print(name))
pixels = numpy.random.default_rng(0).integers(0, 256, (40, 40, 3), numpy.uint8)
kseg.segment(pixels)
print(sorted({"huggingface_hub", "safetensors", "sklearn"} & set(sys.modules)))
print(kseg.segment(pixels, features="things").k, "torch" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, env=os.environ)
    assert run.stdout.decode().splitlines() == ["[]", "3 False"]
