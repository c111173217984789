"""Objects outlined and numbered on their picture."""

from collections.abc import Container, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kseg.output.render import original
from kseg.picture.picture import Picture
from kseg.shapes.contours import Shape

_PLAIN, _CLUMP, _REFERENCE, _CHOSEN = "#fff03c", "#ff5ad2", "#46e6ff", "#ffffff"


def numbered(
    picture: Picture,
    shapes: Sequence[Shape],
    reference: Shape | None,
    side: int,
    chosen: Container[int] = (),
) -> Image.Image:
    """The picture, `side` pixels on its longer side, with each object outlined and numbered.

    Numbers count from 1, and those in `chosen` stand out. A clump's number has a question mark,
    and the reference says "ref".
    """
    factor = side / max(picture.size)
    size = max(1, round(picture.size[0] * factor)), max(1, round(picture.size[1] * factor))
    image = original(picture.as_taken.reduced(2 * side)).resize(size, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image, "RGBA")
    marks = []
    for number, shape in enumerate(shapes, start=1):
        text, color = (f"{number}?", _CLUMP) if shape.is_clump else (str(number), _PLAIN)
        marks.append((shape, text, color, number in chosen))
    if reference:
        marks.append((reference, "ref", _REFERENCE, False))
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
