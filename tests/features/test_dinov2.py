import os
import subprocess
import sys

import numpy as np
import pytest

from kseg.features import dinov2, weights

# From PyTorch and transformers, as benchmarks/network.py prints them.
REFERENCE = [
    [-3.838, 17.735, -0.336, 0.775],
    [-0.051, 2.398, -1.187, 1.676],
    [0.476, 1.04, 0.382, -5.558],
]


def test_the_network_gives_the_reference_implementations_values():
    pattern = (np.indices((56, 84, 3)).T @ [3, 5, 70] % 256).T.astype(np.uint8)
    assert dinov2.forward(pattern)[:, 1, 2, :4] == pytest.approx(np.array(REFERENCE), abs=0.02)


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
