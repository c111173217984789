"""From a file to a picture: upright, in sRGB, 8 bits a channel, with its transparency."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import IO

from kseg.picture.picture import Picture, assemble
from kseg.reading.photos import PhotoFile
from kseg.reading.refusals import damaged, refuse_raw
from kseg.reading.tiff import SIGNATURES, TiffFile
from kseg.support.errors import KsegError, PictureError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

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
    """From the header alone. Every three bands count as a picture."""
    with opened(source) as file, header_of(file) as header:
        return header.pixel_count


def has_data(source: Source) -> bool:
    """From the header alone: whether the picture may be other than plain 8-bit colour."""
    with opened(source) as file, header_of(file) as header:
        return header.has_data


def load(source: Source, bands: Iterable[int] | None = None, plane: int = 1) -> Picture:
    """Read a path, bytes or a binary file. Raises PictureError with a plain message.

    `bands` are one to three bands or channels, and `plane` a place in a stack, all from 1.
    """
    with opened(source) as file, header_of(file) as header:
        if not isinstance(plane, Integral) or plane < 1:
            raise PictureError(f"The plane must be a whole number from 1, not {plane!r:.40}.")
        if plane > header.planes:
            raise PictureError(f"Cannot read plane {plane}: the file has only {header.planes}.")
        return assemble(header.read(plane - 1), bands)
