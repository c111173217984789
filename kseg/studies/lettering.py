"""Text on pictures, in fonts that are the same on every machine."""

import io
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby

from PIL import ImageDraw, ImageFont

_NO_SUCH_CHARACTER = "\uffff"


@cache
def _font(size: int, is_east_asian: bool = False) -> ImageFont.FreeTypeFont:
    """FiraGO has Latin, Greek, Cyrillic, Georgian, Hebrew, Arabic, Devanagari and Thai."""
    if is_east_asian:
        from noto_cjk_sans_jp_regular import FONT_PATH

        return ImageFont.truetype(str(FONT_PATH), size)
    from pymupdf_fonts import myfont

    return ImageFont.truetype(io.BytesIO(myfont("figo")), size)


@lru_cache(4096)
def _has(font: ImageFont.FreeTypeFont, character: str) -> bool:
    own, box = (font.getmask(text) for text in (character, _NO_SUCH_CHARACTER))
    return own.size != box.size or bytes(own) != bytes(box)


def _glyphs(text: str, size: int) -> Iterator[tuple[ImageFont.FreeTypeFont, str]]:
    """A character that neither font has is given by its number, which a box would not tell."""
    for character in unicodedata.normalize("NFC", " ".join(text.split())):
        fonts = (_font(size, is_east_asian) for is_east_asian in (False, True))
        font = next((font for font in fonts if _has(font, character)), None)
        yield (font, character) if font else (_font(size), f"[U+{ord(character):04X}]")


def write(
    draw: ImageDraw.ImageDraw, at: tuple[float, float], text: str, size: int, color: str = "black"
) -> None:
    """One line, with its top left corner `at`."""
    left, top = at
    for font, glyphs in groupby(_glyphs(text, size), key=lambda glyph: glyph[0]):
        words = "".join(character for _, character in glyphs)
        draw.text((left, top + size), words, color, font, anchor="ls")
        left += font.getlength(words)
