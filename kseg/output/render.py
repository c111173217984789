"""From labels to pictures."""

import base64
import colorsys
import io
from typing import Any

import numpy as np
from PIL import Image

from kseg.color.spaces import from_hex, to_bytes
from kseg.picture.picture import Picture
from kseg.shapes.morphology import dilated, label_edges
from kseg.support.arrays import Array

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_LEAST_SHOWN = 400  # pixels: a smaller picture is enlarged before a browser can blur it
_FIRST_DISTINCT = ("0072b2", "e69f00", "009e73", "f0e442", "cc79a7", "56b4e9", "d55e00", "333333")
_CHECKS = np.array([[205] * 3, [238] * 3], np.uint8)
_HEAT = np.array([(12, 10, 48), (88, 24, 118), (190, 56, 92), (248, 142, 32), (255, 250, 180)])


def distinct_colors(count: int) -> Array:
    """`count` x 3 sRGB levels that are easy to tell apart."""
    further = []
    for index in range(count - len(_FIRST_DISTINCT)):
        # Steps of the golden angle keep each new hue far from the earlier ones.
        hue, lightness = index * 0.382 % 1, (0.32, 0.52, 0.75)[index % 3]
        further.append([255 * level for level in colorsys.hls_to_rgb(hue, lightness, 0.65)])
    return np.array([*map(from_hex, _FIRST_DISTINCT), *further], float)[:count]


def heat_colors(values: Array) -> Array:
    """Values from 0 to 1 as sRGB levels from dark to bright, along a new last axis."""
    stops = np.linspace(0, 1, len(_HEAT))
    return np.stack([np.interp(values, stops, channel) for channel in _HEAT.T], axis=-1)


def indexed(indices: Array, colors: Array) -> Image.Image:
    """An 8-bit palette image, in which -1 becomes 255."""
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(to_bytes(colors).tobytes().ljust(768, b"\xff"))
    return image


def _chequer(shape: tuple[int, ...]) -> Array:
    size = max(2, max(shape[:2]) // 60)
    rows, columns = ((np.arange(length) // size & 1).astype(np.int16) for length in shape[:2])
    return rows[:, None] ^ columns


def painted(labels: Array, colors: Array) -> Image.Image:
    """Labels in flat colours, with a chequerboard where pixels are left out."""
    if labels.min() < 0:
        labels = np.where(labels < 0, _chequer(labels.shape) + len(colors), labels)
        colors = np.vstack([colors, _CHECKS])
    if len(colors) <= 256:
        return indexed(labels, colors)
    return Image.fromarray(to_bytes(colors)[labels])


def masked(pixels: Array, shown: Array | None) -> Image.Image:
    """The pixels where `shown`, and a chequerboard elsewhere."""
    if shown is None:
        return Image.fromarray(pixels)
    checks = indexed(_chequer(shown.shape), _CHECKS).convert("RGB")
    return Image.composite(Image.fromarray(pixels), checks, Image.fromarray(shown))


def original(picture: Picture) -> Image.Image:
    """The picture as an image, with a chequerboard where it is not visible."""
    return masked(picture.pixels, picture.visible)


def outlined(picture: Picture, labels: Array) -> Image.Image:
    """The picture with its labels' borders in bright lines, whose shadow shows on any colour."""
    edges = label_edges(labels)
    lines = dilated(edges, down_and_right=True) if max(labels.shape) > 700 else edges
    image = original(picture)
    image.paste((0, 0, 0), Image.fromarray(dilated(lines, down_and_right=True)))
    image.paste((255, 240, 60), Image.fromarray(lines))
    return image


def highlighted(picture: Picture, marked: Array) -> Image.Image:
    """The picture in pale grey, with the marked pixels in one strong colour."""
    image = original(picture).convert("L").point(lambda level: 150 + level * 2 // 5).convert("RGB")
    image.paste((190, 0, 130), Image.fromarray(marked))
    return image


def encode(image: Image.Image, kind: str = "PNG", **options: Any) -> bytes:
    """The image as a file. Only pixels are written, so no tag of the original goes with them."""
    buffer = io.BytesIO()
    if kind == "PNG":
        options.setdefault("compress_level", 1)
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def magnified(labels: Array) -> Array:
    """A tiny map with its pixels repeated, so that an outline does not cover them."""
    if (factor := _LEAST_SHOWN // max(labels.shape)) > 1:
        return labels.repeat(factor, axis=0).repeat(factor, axis=1)
    return labels


def for_screen(image: Image.Image) -> bytes:
    """PNG for flat colours, which JPEG would smear; JPEG for photographs."""
    if (factor := _LEAST_SHOWN // max(image.size)) > 1:
        image = image.resize(
            (image.width * factor, image.height * factor), Image.Resampling.NEAREST
        )
    return (
        encode(image, compress_level=4) if image.mode == "P" else encode(image, "JPEG", quality=85)
    )


def screen_format(data: bytes) -> str:
    """Which of its two formats `for_screen` gave."""
    return "PNG" if data.startswith(b"\x89PNG") else "JPEG"


def data_url(data: bytes) -> str:
    """A file from `for_screen` as a URL that holds it."""
    return f"data:image/{screen_format(data).lower()};base64,{base64.b64encode(data).decode()}"
