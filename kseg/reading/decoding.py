"""From a file to a picture: upright, in sRGB, 8 bits a channel, with its transparency."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageFile

from kseg.picture.picture import (
    MAX_PIXELS,
    Picture,
    assemble,
    check_size,
    too_large,
)
from kseg.picture.table import rows_per_span
from kseg.reading.depth import eight_bit
from kseg.reading.profiles import transform_for
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import KsegError, PictureError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
FORMAT_NAMES = "JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF and HEIC"


@cache
def _prepare_pillow() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    # Pillow's own limit would warn about a 108-megapixel phone photo.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@contextmanager
def opened(source: Source, error: type[KsegError] = PictureError) -> Iterator[IO[bytes]]:
    """A path, bytes or a binary file as a file at its start, known not to be empty."""
    file: IO[bytes]
    try:
        if isinstance(source, str | os.PathLike):
            file = open(source, "rb")  # noqa: SIM115
            file.seek(0)  # A pipe fails here, with a message.
        elif isinstance(source, bytes | bytearray | memoryview):
            file = io.BytesIO(source)
        else:
            if source.seekable():
                source.seek(0)
            file = io.BytesIO(source.read())
    except OSError as problem:
        raise error(
            f"The file cannot be opened: {(problem.strerror or str(problem)).lower()}."
        ) from None
    except (AttributeError, TypeError, ValueError):
        raise error("Expected a path, bytes or a file open for binary reading.") from None
    with file:
        if not file.read(1):
            raise error("The file is empty.")
        file.seek(0)
        yield file


@contextmanager
def open_image(file: IO[bytes]) -> Iterator[ImageFile.ImageFile]:
    """The image with only its header read. Whatever goes wrong with it becomes a PictureError."""
    _prepare_pillow()
    try:
        image = Image.open(file, formats=FORMATS)
        check_size(*image.size)
        yield image
    except PictureError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as problem:
        raise too_large(int(re.findall(r"\d+", str(problem))[0])) from None
    except Exception as problem:  # Decoders raise many kinds of error for a damaged file.
        raise PictureError(_why_unreadable(file)) from problem


def _why_unreadable(file: IO[bytes]) -> str:
    file.seek(0)
    start = file.read(16)
    Image.init()  # Pillow loads the rarer formats' plugins only once a file has needed them.
    claims = [name for name in FORMATS if (accept := Image.OPEN[name][1]) and accept(start)]
    if not claims:
        return f"This file is not a picture that kseg reads. It reads {FORMAT_NAMES}."
    also = ", or it is a kind of TIFF that kseg cannot read, such as float colour" * (
        claims == ["TIFF"]
    )
    return f"The file is cut short or damaged{also}. Save or copy it again."


def pixel_count(source: Source) -> int:
    """From the header alone."""
    with opened(source) as file, open_image(file) as header:
        return header.width * header.height


def load(source: Source) -> Picture:
    """Read a path, bytes or a binary file. Raises PictureError with a plain message."""
    with opened(source) as file, open_image(file) as header:
        notes: list[str] = []
        # A phone's JPEG (MPO) carries previews and depth maps, which nobody thinks of as frames.
        if header.format != "MPO" and getattr(header, "is_animated", False):
            notes.append("Used the first frame of several.")
        image, opacity = eight_bit(header, file, notes)
        pixels, alpha = _srgb(image, transform_for(header, file, image.mode, notes), notes)
    pixels.flags.writeable = False  # its colour table is kept
    return assemble(pixels, alpha if opacity is None else opacity, notes)


def _srgb(
    image: Image.Image, transform: ImageCms.ImageCmsTransform | None, notes: list[str]
) -> tuple[Array, Array | None]:
    """Pixels and alpha. Going strip by strip avoids two further copies of a large picture."""
    if image.mode == "CMYK" and not transform:
        notes.append("Converted CMYK without a profile, so the colours are approximate.")
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    alpha = np.empty(pixels.shape[:2], np.uint8) if image.has_transparency_data else None
    mode = transform.input_mode if transform else "RGB"

    def convert(rows: slice) -> None:
        strip = image.crop((0, rows.start, image.width, rows.stop))
        if alpha is not None:
            strip = strip.convert("RGBA")
            alpha[rows] = strip.getchannel("A")
        if strip.mode != mode:
            strip = strip.convert(mode)
        pixels[rows] = np.asarray(transform.apply(strip) if transform else strip)

    map_spans(convert, image.height, rows_per_span(pixels, 1 << 18))
    return pixels, alpha
