"""Why a file cannot be read. A sound file of a kind that kseg lacks is never called damaged."""

import struct
from typing import IO

from kseg.support.errors import PictureError

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def damaged() -> PictureError:
    """The error for a file that breaks its own format."""
    return PictureError("The file is cut short or damaged. Save or copy it again.")


def unsupported(what: str) -> PictureError:
    """The error for a sound file of a kind that kseg lacks, such as "a 12-bit JPEG"."""
    return PictureError(f"kseg cannot read {what}. Save the picture as an ordinary TIFF or PNG.")


def raw_data() -> PictureError:
    """The error for a camera's raw file."""
    return PictureError(
        "The file holds a camera's raw sensor data. Develop it, and save a TIFF or JPEG."
    )


def refuse_raw(start: bytes) -> None:
    """Raise a PictureError if a file's first 16 bytes show it to be a camera's raw file."""
    is_canon = start[4:12] == b"ftypcrx " or (start[:4] == b"II*\0" and start[8:11] == b"CR\2")
    if is_canon or start.startswith((b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM")):
        raise raw_data()


def refuse_rare_kinds(file: IO[bytes]) -> None:
    """Raise `unsupported` if a file that Pillow would not open is a rare kind of BMP or JPEG."""
    file.seek(0)
    start = file.read(34)
    if start[:2] == b"BM" and start[30:] in (b"\4\0\0\0", b"\5\0\0\0"):
        raise unsupported("a BMP that wraps a JPEG or PNG")
    place = 2
    while start[:2] == b"\xff\xd8":
        file.seek(place)
        lead, marker, length, bits = struct.unpack(">BBHB", file.read(5))
        if marker in _JPEG_FRAMES and 8 < bits <= 16:
            raise unsupported(f"a {bits}-bit JPEG")
        if lead != 0xFF or marker in _JPEG_FRAMES:
            return
        place += 2 + length
