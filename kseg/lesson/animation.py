"""A lesson as an animated GIF for slides."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

from PIL import Image, ImageDraw, ImageOps

from kseg.color.spaces import to_hex
from kseg.lesson.stage import Frame
from kseg.output import render
from kseg.studies.lettering import write

_SIZE = (1280, 720)
_COLUMN, _MARGIN = 600, 27
_MILLISECONDS = 3000
_GRAY = "#555555"


def _draw(sheet: Image.Image, column: int, frame: Frame, heading: str) -> None:
    left, draw = _MARGIN + column * (_COLUMN + _MARGIN), ImageDraw.Draw(sheet)
    image = ImageOps.contain(
        Image.open(io.BytesIO(frame.image)), (_COLUMN, 420), Image.Resampling.NEAREST
    )
    sheet.paste(image, (left, 100))
    write(draw, (left, 12), heading, 24, _GRAY)
    write(draw, (left, 42), frame.title, 34)
    for number, (x, y) in enumerate(frame.spots, start=1):
        x, y = left + x * image.width, 100 + y * image.height
        draw.circle((x, y), 18, "white", to_hex(frame.centers[number - 1]), 4)
        write(draw, (x - 6, y - 16), str(number), 24)
    write(draw, (left, 104 + image.height), frame.key, 20, _GRAY)
    for number, line in enumerate(textwrap.wrap(frame.sentence, 50)):
        write(draw, (left, 144 + image.height + 32 * number), line, 24)


def animation(lanes: Mapping[str, Sequence[Frame]]) -> bytes:
    """Two runs side by side, or one run beside its first frame."""
    sheets = []
    for frames in zip(*lanes.values(), strict=True):
        columns = list(zip(frames, lanes, strict=True))
        if len(columns) == 1:
            columns.insert(
                0,
                (replace(next(iter(lanes.values()))[0], title="Original", sentence="", key=""), ""),
            )
        sheet = Image.new("RGB", _SIZE, "white")
        for column, (frame, heading) in enumerate(columns):
            _draw(sheet, column, frame, heading)
        sheets.append(sheet.quantize(method=Image.Quantize.FASTOCTREE))
    return render.encode(
        sheets[0], "GIF", save_all=True, append_images=sheets[1:], duration=_MILLISECONDS, loop=0
    )
