"""From a file to a picture: upright, in sRGB, 8 bits a channel, with its transparency."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from numbers import Integral
from pathlib import Path
from typing import IO

from kseg.picture.levels import checked_bands
from kseg.picture.picture import Picture, assemble
from kseg.reading.photos import PhotoFile
from kseg.reading.refusals import damaged, refuse_raw
from kseg.reading.tiff import MAX_BANDS, SIGNATURES, TiffFile
from kseg.support.arrays import Array
from kseg.support.errors import KsegError, PictureError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

MASK_ENDING = ".msk"  # after the whole name of the picture
FORMAT_NAMES = "JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF and HEIC"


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
def header_of(file: IO[bytes]) -> Iterator[PhotoFile | TiffFile]:
    """The file with only its header read. Whatever goes wrong with it becomes a PictureError."""
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    refuse_raw(start)
    if not start.startswith(SIGNATURES) and not PhotoFile.formats_of(start):
        raise PictureError(f"This file is not a picture that kseg reads. It reads {FORMAT_NAMES}.")
    try:
        yield TiffFile(file) if start.startswith(SIGNATURES) else PhotoFile(file, start)
    except PictureError:
        raise
    except MemoryError:
        raise PictureError("There is not enough free memory to read the picture.") from None
    except Exception as problem:  # Decoders raise many kinds of error for a damaged file.
        raise damaged() from problem


def pixel_count(source: Source) -> int:
    """The picture's pixels, from the header alone. Every three bands count as one picture."""
    with opened(source) as file, header_of(file) as header:
        return header.pixel_count


def has_data(source: Source) -> bool:
    """From the header alone: whether the picture may be other than plain 8-bit colour."""
    with opened(source) as file, header_of(file) as header:
        return header.has_data


def load(source: Source, bands: Iterable[int] | None = None, plane: int = 1) -> Picture:
    """Read a path, bytes or a binary file as a picture: H x W x 3 uint8 sRGB, upright.

    `bands` are one to three bands or channels, and `plane` a place in a stack, all from 1. Raises
    PictureError with a plain message.

    >>> kseg.load("leaves/a.jpg")
    <kseg.Picture: 300 x 225 pixels>
    """
    with opened(source) as file, header_of(file) as header:
        if not isinstance(plane, Integral) or plane < 1:
            raise PictureError(f"The plane must be a whole number from 1, not {plane!r:.40}.")
        if plane > header.planes:
            raise PictureError(f"Cannot read plane {plane}: the file has only {header.planes}.")
        bands = None if bands is None else checked_bands(bands, MAX_BANDS)
        raster = header.read(plane - 1, bands)
    if raster.opacity is None and (mask := _mask_beside(source)):
        raster.opacity = _sidecar_opacity(mask, raster.values.shape[:2])
    return assemble(raster, bands)


class SentFile(bytes):
    """A file's content on its way to another machine, with the mask that lay beside it."""

    mask: bytes | None = None


def for_sending(path: str | os.PathLike[str]) -> SentFile:
    """All that `load` would read from that path. Raises OSError."""
    sent = SentFile(Path(path).read_bytes())
    if os.path.isfile(mask := f"{os.fspath(path)}{MASK_ENDING}"):
        sent.mask = Path(mask).read_bytes()
    return sent


def _mask_beside(source: Source) -> Source | None:
    """GDAL may keep a picture's transparency in a file of its own."""
    if isinstance(source, str | os.PathLike):
        return path if os.path.isfile(path := f"{os.fspath(source)}{MASK_ENDING}") else None
    return source.mask if isinstance(source, SentFile) else None


def _sidecar_opacity(mask: Source, shape: tuple[int, ...]) -> Array:
    with suppress(PictureError), opened(mask) as file, header_of(file) as header:
        if isinstance(header, TiffFile) and (values := header.first_plane()[0]).shape[:2] == shape:
            return values.max(axis=2)
    raise PictureError("The .msk file beside this picture is damaged, or is of another size.")
