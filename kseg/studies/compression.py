"""What k colours save, in bits a pixel and in real files, beside JPEG."""

import io
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from kseg.color.spaces import to_bytes
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.result import label
from kseg.segmentation.scene import prepare
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.support.arrays import Array

_KS = 2, 4, 8, 16, 32, 64
QUALITIES = 5, 15, 40, 75


class Saved(NamedTuple):
    """A picture in one file."""

    title: str
    size: int  # bytes
    bits: float  # a pixel
    psnr: float
    k: int | None = None


def _saved(title: str, pixels: Array, file: bytes, k: int | None = None) -> Saved:
    error = np.square(np.asarray(Image.open(io.BytesIO(file)).convert("RGB"), "f4") - pixels).mean()
    psnr = 10 * np.log10(255**2 / error) if error else np.inf
    return Saved(title, len(file), 24 * len(file) / pixels.size, float(psnr), k)


def whole_picture(settings: Settings) -> Settings:
    """A file holds every pixel, by its colour."""
    init = settings.init if isinstance(settings.init, str) else DEFAULTS.init
    return settings.uncleaned.but(features="color", crop=None, background=None, init=init)


def ks_with(k: int) -> list[int]:
    """The numbers of colours to try."""
    return sorted({*_KS, k})


def in_colors(pixels: Array, settings: Settings, ks: Iterable[int]) -> list[Saved]:
    """As indexed PNGs. A picture of few colours gets fewer."""
    scene, files = prepare(Picture(pixels), settings), {}
    for k in ks:
        result = label(fit_scene(scene, settings.but(k=k)), scene)
        image = Image.fromarray(result.labels.astype(np.uint8))
        image.putpalette(to_bytes(result.centers).tobytes())  # Few colours get few bits.
        file = render.encode(image, compress_level=9)
        files[result.k] = _saved(f"PNG, k = {result.k}", pixels, file, result.k)
    return list(files.values())


def as_jpegs(pixels: Array) -> list[Saved]:
    """At each of QUALITIES."""
    files = {}
    for quality in QUALITIES:
        Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
        files[f"JPEG, quality {quality}"] = file.getvalue()
    return [_saved(title, pixels, file) for title, file in files.items()]


def verdict(colors: list[Saved], jpegs: list[Saved], k: int) -> str:
    """For k colours, or as many as the picture has."""
    ours = next((file for file in colors if file.k == k), colors[-1])
    assert ours.k
    loss = f"at a PSNR of {ours.psnr:.1f} dB" if np.isfinite(ours.psnr) else "with no loss"
    better = [jpeg for jpeg in jpegs if jpeg.size < ours.size and jpeg.psnr > ours.psnr]
    rival = "None of these JPEGs is both smaller and truer."
    if better:
        jpeg = better[0]
        rival = (
            f"{jpeg.title}, is both smaller and truer: {jpeg.bits:.2f} bits at {jpeg.psnr:.1f} dB."
        )
    return (
        f"A pixel takes 24 bits, and with k = {ours.k} only log₂ k = {np.log2(ours.k):.3g}. "
        f"A PNG also packs repeats, and takes {ours.bits:.2f}, {loss}. {rival}"
    )
