"""The formats that Pillow knows: all but TIFF."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageFile

from kseg.picture.picture import MAX_PIXELS, Raster, check_size
from kseg.picture.table import rows_per_span
from kseg.reading import profiles
from kseg.reading.orientation import TURNED, turns, upright
from kseg.reading.refusals import damaged, refuse_rare_kinds
from kseg.reading.scale import from_resolution
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import PictureError

_PLUGINS = ("Jpeg", "Png", "WebP", "Gif", "Bmp", "Avif")


@cache
def _register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


@cache
def _prepare_pillow() -> None:
    for plugin in _PLUGINS:
        import_module(f"PIL.{plugin}ImagePlugin")
    # Pillow's own limit would warn about a 108-megapixel phone photo.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def frame_note(index: int, count: int) -> str:
    """The note on which frame of a file was read. `index` counts from 0."""
    frame = f"frame {index + 1}" if index else "the first frame"
    return f"Used {frame} of {count}."


class PhotoFile:
    """A file that Pillow opens, with only its header read until `read` is called."""

    @staticmethod
    def formats_of(start: bytes) -> list[str]:
        """Pillow's names for the formats that a file with these first bytes may have."""
        _prepare_pillow()
        names = [plugin.upper() for plugin in _PLUGINS]
        if start[4:8] == b"ftyp":  # HEIF's container. Its decoder loads slowly, so only if needed.
            _register_heif()
            names.append("HEIF")
        return [name for name in names if (accept := Image.OPEN[name][1]) and accept(start)]

    def __init__(self, file: IO[bytes], start: bytes) -> None:
        self._file = file
        self.image = image = self._open(start)
        self._header_end = file.tell()
        check_size(*image.size)
        self.pixel_count = image.width * image.height
        self._chunks = self._png_chunks() if image.format == "PNG" else {}
        self.has_data = self._chunks.get(b"IHDR", b"")[8:9] == b"\x10"  # 16 bits a channel

    def _open(self, start: bytes) -> ImageFile.ImageFile:
        for name in self.formats_of(start):
            self._file.seek(0)
            try:
                # Not `Image.open`, which refuses a huge picture without giving its size.
                return Image.OPEN[name][0](self._file, "")
            except (Image.DecompressionBombError, Image.DecompressionBombWarning):
                raise PictureError("The picture is too large: a frame is past the limit.") from None
            except (SyntaxError, OSError):
                continue
        refuse_rare_kinds(self._file)
        raise damaged()

    def _png_chunks(self) -> dict[bytes, bytes]:
        """The first bytes of each chunk before the pixels. Pillow passes over some of them."""
        chunks, place = {}, 8
        while self._file.seek(place) and (head := self._file.read(8))[4:] not in (b"IDAT", b""):
            length = int.from_bytes(head[:4])
            chunks[head[4:]] = self._file.read(min(length, 16))
            place += 12 + length
        return chunks

    @property
    def planes(self) -> int:
        """The number of frames."""
        # A phone's JPEG (MPO) carries previews and depth maps, which nobody thinks of as frames.
        return 1 if self.image.format == "MPO" else getattr(self.image, "n_frames", 1)

    def _bytes(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def tags(self) -> dict[int, Any]:
        """EXIF, flattened, with the interoperability index as tag 1."""
        tags: dict[int, Any] = {}
        with suppress(Exception):  # A damaged tag is no reason to refuse good pixels.
            exif = self.image.getexif()
            tags |= {tag: exif[tag] for tag in exif}
            tags |= exif.get_ifd(ExifTags.IFD.Exif)
            tags |= exif.get_ifd(ExifTags.IFD.Interop)
        return tags

    def sixteen_bits(self) -> tuple[Array, Array | None]:
        """A PNG's values and alpha, of which Pillow would keep only the high bytes."""
        from imagecodecs import png_decode

        values = np.atleast_3d(png_decode(self._bytes()))
        return (values[..., :-1], values[..., -1]) if values.shape[2] in (2, 4) else (values, None)

    def _eight_bits(self, mode: str) -> tuple[Array, Array | None]:
        """Values and alpha. Going strip by strip avoids two further copies of a large picture."""
        image = self.image
        if image.format in ("JPEG", "MPO") and image.mode == "RGB":
            from imagecodecs import jpeg8_decode

            # This decodes straight into an array, but would paint a missing end grey.
            if (data := self._bytes()).rfind(b"\xff\xd9", self._header_end) >= 0:
                return jpeg8_decode(data, outcolorspace="RGB"), None
        image.load()
        values = np.empty((image.height, image.width, Image.getmodebands(mode)), np.uint8)
        alpha = np.empty(values.shape[:2], np.uint8) if image.has_transparency_data else None

        def convert(rows: slice) -> None:
            strip = image.crop((0, rows.start, image.width, rows.stop))
            if alpha is not None:
                strip = strip.convert("RGBA")
                alpha[rows] = strip.getchannel("A")
            strip = strip if strip.mode == mode else strip.convert(mode)
            values[rows] = np.atleast_3d(np.asarray(strip))

        map_spans(convert, image.height, rows_per_span(values, 1 << 18))
        return values, alpha

    def _color_codes(self) -> tuple[int, int] | None:
        """The numbers that ITU-T H.273 gives to the primaries and the curve."""
        if code := self._chunks.get(b"cICP"):
            return code[0], code[1]
        if self.image.info.get("icc_profile"):
            return None
        if named := self.image.info.get("nclx_profile"):
            return named["color_primaries"], named["transfer_characteristics"]
        if self.image.format == "AVIF":
            self._file.seek(0)
            box = self._file.read(1 << 16).partition(b"colrnclx")[2]
            return int.from_bytes(box[:2]), int.from_bytes(box[2:4])
        return None

    def _profile(self, tags: dict[int, Any], mode: str) -> profiles.Profile | None:
        info = self.image.info
        if codes := self._color_codes():
            return profiles.from_codes(*codes, mode)
        if info.get("icc_profile"):
            return profiles.Profile(info["icc_profile"])
        if "srgb" not in info and ("gamma" in info or "chromaticity" in info):
            return profiles.from_png(info.get("gamma"), info.get("chromaticity"), mode)
        return profiles.from_exif(tags.get(ExifTags.Base.ColorSpace), tags.get(1), mode)

    def read(self, plane: int, bands: tuple[int, ...] | None = None) -> Raster:
        """Decode one frame, counted from 0. `bands` matter only to TIFF."""
        image, planes, notes = self.image, self.planes, []
        if planes > 1:
            notes.append(frame_note(plane, planes))
        if plane:
            image.seek(plane)
            check_size(*image.size)
        is_grey = image.mode in ("1", "L", "LA", "I", "I;16")
        mode = "CMYK" if image.mode == "CMYK" else "L" if is_grey else "RGB"
        is_deep = self.has_data and not plane
        values, alpha = self.sixteen_bits() if is_deep else self._eight_bits(mode)
        mode = "L" if values.shape[2] == 1 else mode
        tags = self.tags()
        tag = tags.get(ExifTags.Base.Orientation)
        # HEIC turns itself as it loads, and clears the tag.
        if turns(tag) or turns(image.info.get("original_orientation")):
            notes.append(TURNED)
        values = upright(values, tag)
        to_srgb = profiles.converter(self._profile(tags, mode), mode, notes)
        if mode == "CMYK" and to_srgb:
            values, to_srgb = to_srgb(values), None
        bits = max(self._chunks.get(b"sBIT", b"")[:3], default=16)
        stated = from_resolution(image.info.get("dpi"), tags)
        return Raster(
            values,
            is_color=mode != "L",
            opacity=None if alpha is None else upright(alpha, tag),
            notes=(*notes, *stated.notes),
            scale=stated.scale,
            stated=(0, 2**bits - 1) if bits < 16 else None,
            to_srgb=to_srgb,
            planes=planes,
        )
