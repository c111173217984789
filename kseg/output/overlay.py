"""Objects outlined and numbered on their picture."""

from collections.abc import Container, Sequence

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
    """A clump's number has a question mark, and the reference says "ref"."""
    factor = side / max(picture.size)
    size = max(1, round(picture.size[0] * factor)), max(1, round(picture.size[1] * factor))
    image = original(picture.as_taken.reduced(2 * side)).resize(size, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image, "RGBA")
    marks = [
        (shape, f"{n}{'?' * shape.is_clump}", _CLUMP if shape.is_clump else _PLAIN, n in chosen)
        for n, shape in enumerate(shapes, start=1)
    ] + ([(reference, "ref", _REFERENCE, False)] if reference else [])
    for shape, _, color, is_chosen in marks:
        weight = 1 + (shape.area * factor**2 > 900) + 3 * is_chosen
        for line in shape.lines:
            points = (line + complex(shape.left + 0.5, shape.top + 0.5)) * factor - (0.5 + 0.5j)
            points = np.append(points[:: max(1, int(1 / factor))], points[0])
            path = points.view(float).round().tolist()
            pen.line(path, (0, 0, 0, 150), weight + 2)
            pen.line(path, _CHOSEN if is_chosen else color, weight)
    fonts: dict[int, ImageFont.FreeTypeFont | ImageFont.ImageFont] = {}
    for shape, text, _, is_chosen in marks:
        across = factor * shape.area**0.5
        height = round(max(side / 60 if is_chosen else 9, min(0.5 * across, side / 30)))
        font = fonts.get(height) or fonts.setdefault(height, ImageFont.load_default(height))
        at = shape.center * factor
        if across < 1.6 * height:  # A number on top would hide it.
            at -= 1j * (factor * len(shape.mask) + height) / 2
        stroke = 1 + height // 16
        pen.text(
            (at.real, at.imag), text, "white", font, "mm", stroke_width=stroke, stroke_fill="black"
        )
    return image
