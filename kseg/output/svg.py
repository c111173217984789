"""A result as vector shapes, with a named layer for each colour."""

import re
from collections.abc import Sequence
from html import escape

import numpy as np
from PIL import Image

from kseg.color.spaces import to_hex
from kseg.picture.scale import millimetres
from kseg.picture.table import LEFT_OUT
from kseg.segmentation.result import Result
from kseg.shapes.morphology import border_length
from kseg.shapes.tracing import Rings, coarsened, coverages, layers, winners

MAX_BYTES = 1_900_000
_MOST_BORDER = 520_000  # in cells: about the length of border that fits in MAX_BYTES
_STEPS = 8  # units of a path in one cell, so that coordinates can be short whole numbers
# Editors refuse a page of more than about 5.7 metres, and show nothing of a tiny one.
_PAGE_MILLIMETRES, _LONGEST_PAGE_PIXELS = (5, 5000), 16_000


def _path(rings: Rings) -> str:
    """Path data of quadratic curves that meet midway between the rings' control points.

    Each control is then the reflection of the one before, which SVG's `t` command leaves unwritten.
    """
    controls = 2 * np.round(rings.controls * _STEPS / 2)  # even, so that midpoints are whole
    starts = (controls + controls[rings.following(-1)]) / 2
    firsts = rings.sizes.cumsum() - rings.sizes
    heads = np.column_stack([starts[firsts], (controls - starts)[firsts]]).ravel()
    numbers = np.insert(starts[rings.following(1)] - starts, firsts.repeat(2), heads)
    pattern = "".join(
        f"M%d %dq%d %d %d %dt{'%d %d ' * (n - 2)}%d %dz" for n in rings.sizes.tolist()
    )
    return (pattern % tuple(numbers.view(float).astype(int).tolist())).replace(" -", "-")


def _paths(covers: Sequence[Image.Image]) -> tuple[list[str], tuple[int, int]]:
    """Each layer's path, traced on the finest grid that fits in MAX_BYTES, and that grid's size.

    Specks too fine for the grid take the colour around them.
    """
    factor, grid = 1.0, covers
    while True:
        if (excess := border_length(winners(grid)) / _MOST_BORDER) <= 1:
            paths = [_path(rings) for rings in layers(grid)]
            if (excess := sum(map(len, paths)) / MAX_BYTES) <= 1:
                return paths, grid[0].size
        factor *= 1.05 * excess**0.5
        grid = coarsened(covers, factor)


def _size(result: Result) -> str:
    """The width and height attributes: true to scale, if an editor can open such a page."""
    scale, (width, height) = result.scale, result.picture.size
    if scale and (unit := millimetres(scale.unit)):
        pixel = unit / scale.pixels
        if _PAGE_MILLIMETRES[0] <= pixel * max(width, height) <= _PAGE_MILLIMETRES[1]:
            return f'width="{width * pixel:.7g}mm" height="{height * pixel:.7g}mm"'
    shrink = min(1, _LONGEST_PAGE_PIXELS / max(width, height))
    return f'width="{width * shrink:g}" height="{height * shrink:g}"'


def svg(result: Result) -> bytes:
    """The result as an SVG file. Large colours lie underneath; what is left out is transparent."""
    counts, model = result.tally.counts, result.model
    order = [int(label) for label in np.argsort(-counts, kind="stable") if counts[label]]
    paths, grid = _paths(coverages(result.labels, [LEFT_OUT, *order]))
    width, height = result.picture.size
    stretch = f"scale({width / grid[0] / _STEPS:.8g} {height / grid[1] / _STEPS:.8g})"
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg" '
        'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f'{_size(result)} viewBox="0 0 {width} {height}">',
    ]
    for label, path in zip(order, paths, strict=True):
        name = "".join(filter(str.isprintable, model.names[label]))
        word = re.sub("[^A-Za-z0-9]+", "-", name).strip("-")
        lines += [
            f'<g id="{word if word[:1].isalpha() else "colour"}-{label + 1}" '
            f'inkscape:groupmode="layer" inkscape:label="{escape(name)}" '
            f'fill="{to_hex(model.colors[label])}"><title>{escape(name)}</title>',
            f'<path fill-rule="evenodd" transform="{stretch}" d="{path}"/></g>',
        ]
    return "\n".join([*lines, "</svg>\n"]).encode()
