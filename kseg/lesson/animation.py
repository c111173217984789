"""A lesson as an animated GIF for slides."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

from PIL import Image, ImageDraw, ImageFont, ImageOps

from kseg.color.spaces import to_hex
from kseg.lesson.canvas import Frame
from kseg.output import render

_SIZE = (1280, 720)
_COLUMN, _MARGIN = 600, 27
_MILLISECONDS = 3000


def _draw(sheet: Image.Image, column: int, frame: Frame, heading: str) -> None:
    left, draw = _MARGIN + column * (_COLUMN + _MARGIN), ImageDraw.Draw(sheet)
    image = ImageOps.contain(
        Image.open(io.BytesIO(frame.image)), (_COLUMN, 420), Image.Resampling.NEAREST
    )
    sheet.paste(image, (left, 100))
    small = ImageFont.load_default(24)
    draw.text((left, 14), heading, "#555555", small)
    draw.text((left, 46), frame.title, "black", ImageFont.load_default(34))
    for number, (x, y) in enumerate(frame.spots, start=1):
        place = left + x * image.width, 100 + y * image.height
        draw.circle(place, 18, "white", to_hex(frame.centers[number - 1]), 4)
        draw.text(place, str(number), "black", small, "mm")
    draw.text((left, 106 + image.height), frame.key, "#555555", ImageFont.load_default(20))
    draw.multiline_text(
        (left, 150 + image.height), textwrap.fill(frame.sentence, 50), "black", small, spacing=8
    )


def animation(lanes: Mapping[str, Sequence[Frame]]) -> bytes:
    """A GIF of two runs side by side, or of one beside the original. `lanes` are by heading."""
    sheets = []
    first_frame = next(iter(lanes.values()))[0]
    original = replace(first_frame, title="Original", sentence="", key="")
    for frames in zip(*lanes.values(), strict=True):
        columns = list(zip(frames, lanes, strict=True))
        if len(columns) == 1:
            columns.insert(0, (original, ""))
        sheet = Image.new("RGB", _SIZE, "white")
        for column, (frame, heading) in enumerate(columns):
            _draw(sheet, column, frame, heading)
        sheets.append(sheet.quantize(method=Image.Quantize.FASTOCTREE))
    return render.encode(
        sheets[0], "GIF", save_all=True, append_images=sheets[1:], duration=_MILLISECONDS, loop=0
    )
