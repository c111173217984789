"""Palettes to hand on: a swatch picture, a card to share, and Adobe's swatch exchange file."""

import struct
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from kseg.color.spaces import luma, to_hex
from kseg.output import render
from kseg.picture.picture import subsample
from kseg.picture.selection import cropped, window
from kseg.segmentation.result import Result
from kseg.support.arrays import Array

_IN_A_ROW = 8
_CARD, _MARGIN, _PAPER, _INK = 1600, 40, "#faf8f4", "#3a3a3a"


def used_colors(result: Result) -> Array:
    """n x 3 sRGB levels of the labels that are not background."""
    return np.delete(result.model.colors, list(result.model.ignored), axis=0)


def swatch_picture(colors: Array, width: int = 1200, height: int = 300) -> Image.Image:
    """A block for each colour, with its hex code. Many take several rows."""
    rows = np.array_split(np.asarray(colors), -(-len(colors) // _IN_A_ROW))
    height = max(height // len(rows), 70)
    image = Image.new("RGB", (width, height * len(rows)))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(min(32, width // len(rows[0]) // 6))
    for number, row in enumerate(rows):
        top, block_width = number * height, width / len(row)
        for place, color in enumerate(row):
            pen.rectangle((round(place * block_width), top, width, top + height), to_hex(color))
            at = (place + 0.5) * block_width, top + height - min(height / 2, 40)
            pen.text(
                at, to_hex(color).upper(), "black" if luma(color) > 135 else "white", font, "mm"
            )
    return image


def card(result: Result, colors: Array | None = None) -> Image.Image:
    """Before and after, over the result's swatches or those given. A reduced result will do.

    It shows only the inside of the crop, and bare paper where pixels are left out.
    """
    crop, inner = result.model.settings.crop, _CARD - 2 * _MARGIN
    picture, labels = cropped(result.picture, crop), result.labels[window(result.picture, crop)]
    height, width = labels.shape
    is_stacked = width > 2 * height
    room = (inner, inner) if is_stacked else ((inner - _MARGIN // 2) // 2, 1000)
    factor = min(room[0] / width, room[1] / height)
    size = max(1, round(width * factor)), max(1, round(height * factor))
    picture, labels = picture.reduced(2 * max(size)), subsample(labels, 2 * max(size))
    before = Image.fromarray(picture.pixels)
    if picture.visible is not None:
        before.paste(_PAPER, Image.fromarray(~picture.visible))
    after = render.indexed(labels, result.model.colors).convert("RGB")
    after.paste(_PAPER, Image.fromarray(labels < 0))
    step = (0, size[1] + _MARGIN // 2) if is_stacked else (size[0] + _MARGIN // 2, 0)
    strip = swatch_picture(used_colors(result) if colors is None else colors, inner, 170)
    strip_top = _MARGIN + step[1] + size[1] + _MARGIN // 2
    image = Image.new("RGB", (_CARD, strip_top + strip.height + 2 * _MARGIN), _PAPER)
    left = (_CARD - size[0] - step[0]) // 2
    for place, panel in enumerate((before, after)):
        corner = left + place * step[0], _MARGIN + place * step[1]
        image.paste(panel.resize(size, Image.Resampling.LANCZOS), corner)
    image.paste(ImageOps.expand(strip, 1, "#d8d4cc"), (_MARGIN - 1, strip_top - 1))
    at = _CARD - _MARGIN, image.height - _MARGIN
    ImageDraw.Draw(image).text(at, "made with kseg", _INK, ImageFont.load_default(26), "rm")
    return image


def ase(colors: Array, names: Sequence[str]) -> bytes:
    """An Adobe swatch exchange file, version 1.0: a big-endian block for each named colour."""
    blocks = []
    for color, name in zip(np.rint(colors) / 255, names, strict=True):
        text = f"{name}\0".encode("utf-16-be")
        body = struct.pack(f">H{len(text)}s4s3fH", len(text) // 2, text, b"RGB ", *color, 2)
        blocks.append(struct.pack(">HI", 1, len(body)) + body)
    return struct.pack(">4sHHI", b"ASEF", 1, 0, len(blocks)) + b"".join(blocks)
