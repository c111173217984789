"""Colour spaces that a file names without embedding a profile, checked against ColorAide."""

import struct

import numpy as np
import pillow_heif
import pytest
from coloraide import Color
from PIL import Image, PngImagePlugin

import kseg
from drawings import BLUE, GREEN, RED, encoded

pillow_heif.register_heif_opener()
INKS = np.array([RED, GREEN, BLUE])


def stored(space, curve=lambda values: values):
    inks = np.array([Color("srgb", ink / 255).convert(space).coords() for ink in INKS])
    return np.uint8(np.rint(255 * curve(inks)))[None].repeat(32, axis=0).repeat(32, axis=1)


def png(pixels, **chunks):
    info = PngImagePlugin.PngInfo()
    for name, body in chunks.items():
        info.add(name.encode(), body)
    return encoded(pixels, pnginfo=info)


def heic(pixels, primaries, curve):
    codes = {"color_primaries": primaries, "transfer_characteristics": curve}
    return encoded(pixels, "HEIF", quality=-1, chroma=444, save_nclx_profile=True, **codes)


def avif(pixels, primaries, curve):
    before, mark, after = encoded(pixels, "AVIF", quality=100).partition(b"colrnclx")
    return before + mark + struct.pack(">HH", primaries, curve) + after[4:]


def adobe_jpeg():
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0xA001: 0xFFFF, 0xA005: {1: "R03"}})
    return encoded(stored("a98-rgb"), "JPEG", quality=100, subsampling=0, exif=exif)


WIDE = stored("rec2020-linear", lambda light: 1.099 * light**0.45 - 0.099)
LINEAR = struct.pack(">I", 100_000)
ADOBE = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
FILES = {
    "linear PNG": png(stored("srgb-linear"), gAMA=LINEAR),
    "the usual gamma": png(stored("srgb"), gAMA=struct.pack(">I", 45455)),
    "sRGB outranks gamma": png(stored("srgb"), sRGB=b"\0", gAMA=LINEAR),
    "PNG primaries": png(stored("a98-rgb"), cHRM=ADOBE, gAMA=struct.pack(">I", 45471)),
    "PNG code": png(stored("display-p3"), cICP=bytes([12, 13, 0, 1])),
    "Adobe RGB in EXIF": adobe_jpeg(),
    "BT.2020 HEIC": heic(WIDE, 9, 14),
    "BT.2020 AVIF": avif(WIDE, 9, 1),
    "Display P3 AVIF": avif(stored("display-p3"), 12, 13),
}


@pytest.mark.parametrize("name", FILES)
def test_named_spaces_are_converted(name):
    tolerance = 5 if "HEIC" in name else 3  # BT.2020 magnifies the rounding to YCbCr.
    assert np.abs(kseg.load(FILES[name]).pixels[16, 16::32] - INKS).max() <= tolerance


def test_grey_gamma():
    data = png(np.uint8([[0, 55, 255]]), gAMA=LINEAR)
    assert kseg.load(data).pixels[0, :, 0] == pytest.approx([0, 128, 255], abs=1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (heic(WIDE, 9, 18), r"HDR curve \(HLG\)"),
        (avif(WIDE, 9, 16), r"HDR curve \(PQ\)"),
        (png(WIDE, cICP=bytes([9, 16, 0, 1])), r"HDR curve \(PQ\)"),
        (png(WIDE, cICP=bytes([10, 17, 0, 1])), "primaries 10 and curve 17"),
    ],
    ids=range(4),
)
def test_what_cannot_be_converted_is_named(data, cause):
    with pytest.raises(kseg.PictureError, match=cause):
        kseg.load(data)
