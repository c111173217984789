"""Benchmark pictures of a given size, and a stopwatch."""

import io
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import kseg
from kseg.support.arrays import Array

# The drawings and the browser helpers are the tests'.
sys.path.append(str(Path(__file__).parents[1] / "tests"))


def jpeg(pixels: Array) -> bytes:
    """A baseline JPEG as a phone saves it, which is the fastest kind to decode."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def sized(source: Path | str, megapixels: float) -> Array:
    """The photo resampled to that size, or uniform noise if `source` is "noise"."""
    if source == "noise":
        side = round((megapixels * 1e6 / 12) ** 0.5)
        return np.random.default_rng(0).integers(0, 256, (3 * side, 4 * side, 3), np.uint8)
    image = Image.fromarray(kseg.load(source).pixels)
    factor = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
    size = round(image.width * factor), round(image.height * factor)
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS))


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The best of some runs, in seconds, and the result. Anything over two seconds runs once."""
    time.sleep(0.25)  # Another library's threads spin for a while after it returns.
    best = float("inf")
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - began)
        if best > 2:
            break
    return best, result
