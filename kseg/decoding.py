"""From a file to a picture: upright, in sRGB, 8 bits a channel, with its transparency."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps

from kseg.arrays import Array, map_spans
from kseg.errors import KsegError, PictureError
from kseg.picture import (
    MAX_PIXELS,
    Picture,
    assemble,
    check_size,
    to_levels,
    too_large,
    value_range,
    white_level,
)
from kseg.table import rows_per_span

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
FORMAT_NAMES = "JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF and HEIC"
_ORIENTATION = ExifTags.Base.Orientation
_PROFILE_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}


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
    claims = [name for name in FORMATS if (accept := Image.OPEN[name][1]) and accept(start)]
    if not claims:
        return f"This file is not a picture that kseg reads. It reads {FORMAT_NAMES}."
    also = ", or it is a rare kind of TIFF, such as float colour" if claims == ["TIFF"] else ""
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
        image, opacity = _eight_bit(header, file, notes)
        pixels, alpha = _srgb(image, header.info.get("icc_profile"), notes)
    pixels.flags.writeable = False  # its colour table is kept
    return assemble(pixels, alpha if opacity is None else opacity, notes)


def _turn_upright(image: Image.Image) -> bool:
    # TIFF and HEIC turn themselves as they load, and clear the tag.
    tags = [image.info.get("original_orientation"), getattr(image, "tag_v2", {}).get(_ORIENTATION)]
    image.load()
    with suppress(Exception):  # A damaged tag is no reason to refuse good pixels.
        tags.append(image.getexif().get(_ORIENTATION))
        ImageOps.exif_transpose(image, in_place=True)
    return any(tag in range(2, 9) for tag in tags)


def _eight_bit(
    image: ImageFile.ImageFile, file: IO[bytes], notes: list[str]
) -> tuple[Image.Image, Array | None]:
    """The image decoded, upright and at 8 bits, and a mask if deep data had missing values."""
    is_deep_color = image.mode == "RGB" and any(";16" in str(tile.args) for tile in image.tile)
    is_deep_color &= image.format in ("PNG", "TIFF")
    if _turn_upright(image):
        notes.append("Turned upright, as its rotation tag asks.")
    if is_deep_color and np.max(image.getextrema()) < 16:
        values = np.asarray(image).astype(np.uint16) << 8 | _low_bytes(file)
    elif image.mode[0] in "IF":
        values = np.asarray(image)
    else:
        return image, None
    white = white_level(values)
    levels, note = to_levels(values, *((0, white) if white else value_range(values)))
    notes.append(note)
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0:
        levels = 255 - levels  # "white is zero", which Pillow applies only up to 8 bits
    known = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    return Image.fromarray(levels), known if known.ndim == 2 else known.any(axis=2)


def _low_bytes(file: IO[bytes]) -> Array:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""

    def swapped(args: Any) -> Any:
        if not isinstance(args, str):
            return (swapped(args[0]), *args[1:])
        return args[:-1] + ("L" if args.endswith("B") else "B")

    image = Image.open(file, formats=FORMATS)
    image.tile = [tile._replace(args=swapped(tile.args)) for tile in image.tile]
    _turn_upright(image)
    return np.asarray(image)


def _to_srgb(
    image: Image.Image, embedded: bytes, notes: list[str]
) -> ImageCms.ImageCmsTransform | None:
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
        mode = _PROFILE_MODES[profile.profile.xcolor_space.strip()]
        fits = {"L": Image.getmodebase(image.mode) == "L", "CMYK": image.mode == "CMYK"}
        if not fits.get(mode, image.mode not in ("CMYK", "LAB")):
            raise KeyError(mode)
        transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, KeyError, TypeError, ValueError, ImageCms.PyCMSError):
        notes.append("Ignored a colour profile that is damaged or does not fit the picture.")
        return None
    # Most profiles are sRGB under some name, and converting takes longer than decoding.
    probe = np.mgrid[:256:15, :256:15, :256:15].reshape(3, 1, -1).T.astype(np.uint8)
    if mode == "RGB" and np.allclose(
        np.asarray(transform.apply(Image.fromarray(probe))), probe, atol=1, rtol=0
    ):
        return None
    name = (profile.profile.profile_description or "its own profile").strip()[:60]
    notes.append(f"Converted the colours from {name} to sRGB.")
    return transform


def _srgb(
    image: Image.Image, profile: bytes | None, notes: list[str]
) -> tuple[Array, Array | None]:
    """Pixels and alpha. Going strip by strip avoids two further copies of a large picture."""
    transform = _to_srgb(image, profile, notes) if profile else None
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
