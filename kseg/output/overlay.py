"""Objects outlined and numbered on their picture."""

from collections.abc import Container, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kseg.output.render import original
from kseg.picture.picture import Picture
from kseg.shapes.contours import Shape

KIND_COLORS = "#fff03c", "#3dff6e", "#ff7a1a", "#7a9bff", "#ff3b30", "#c9a0ff", "#b6ffe9", "#c98f5a"
REFERENCE_COLOR, _CLUMP, _CHOSEN = "#46e6ff", "#ff5ad2", "#ffffff"


def color_of(shape: Shape, kinds: Sequence[str]) -> str:
    """That of its outline, in hex."""
    if shape.is_clump:
        return _CLUMP
    return KIND_COLORS[kinds.index(shape.kind) if shape.kind else 0]


def numbered(
    picture: Picture,
    shapes: Sequence[Shape],
    reference: Shape | None,
    side: int,
    chosen: Container[int] = (),
    kinds: Sequence[str] = (),
) -> Image.Image:
    """The picture, `side` pixels on its longer side, with each object outlined and numbered.

    Numbers count from 1, and those in `chosen` stand out. A clump's number has a question mark,
    and the reference says "ref". Each of the `kinds` has a colour of its own.
    """
    factor = side / max(picture.size)
    size = max(1, round(picture.size[0] * factor)), max(1, round(picture.size[1] * factor))
    image = original(picture.as_taken.reduced(2 * side)).resize(size, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image, "RGBA")
    marks = []
    for number, shape in enumerate(shapes, start=1):
        text = f"{number}?" if shape.is_clump else str(number)
        marks.append((shape, text, color_of(shape, kinds), number in chosen))
    if reference:
        marks.append((reference, "ref", REFERENCE_COLOR, False))
    for shape, _, color, is_chosen in marks:
        weight = 2 if shape.area * factor**2 > 900 else 1
        if is_chosen:
            weight += 3
        for line in shape.lines:  # Points are complex numbers, x + yj.
            points = (line + complex(shape.left + 0.5, shape.top + 0.5)) * factor - (0.5 + 0.5j)
            points = np.append(points[:: max(1, int(1 / factor))], points[0])
            path = points.view(float).round().tolist()
            pen.line(path, (0, 0, 0, 150), weight + 2)
            pen.line(path, _CHOSEN if is_chosen else color, weight)
    font_of = cache(ImageFont.load_default)
    for shape, text, _, is_chosen in marks:
        across = factor * shape.area**0.5
        height = round(max(side / 60 if is_chosen else 9, min(0.5 * across, side / 30)))
        font = font_of(height)
        at = shape.center * factor
        if across < 1.6 * height:  # The number would hide the object, so put it above.
            at -= 1j * (factor * len(shape.mask) + height) / 2
        stroke = 1 + height // 16
        pen.text(
            (at.real, at.imag), text, "white", font, "mm", stroke_width=stroke, stroke_fill="black"
        )
    return image
