"""Decoding to 8 bits a channel, upright, with the deep layouts that Pillow alone misreads."""

import re
from contextlib import suppress
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from kseg.picture.picture import to_levels, value_range, white_level
from kseg.support.arrays import Array
from kseg.support.errors import PictureError

_TAGS = ExifTags.Base


def _tag(image: Image.Image, tag: int) -> Any:
    """A TIFF tag's first value."""
    value = getattr(image, "tag_v2", {}).get(tag)
    return value[0] if isinstance(value, tuple) else value


def _decode(image: ImageFile.ImageFile, low_bytes: bool = False) -> bool:
    """Load the pixels upright, and say whether that turned them.

    Of 16-bit colour Pillow keeps the high bytes. Told the other byte order, it keeps the low.
    """

    def corrected(tile: Any) -> Any:
        layout = tile.args if isinstance(tile.args, str) else tile.args[0]
        if tile.codec_name == "libtiff":  # It has already put the bytes in the machine's order.
            layout = re.sub(r"^([FI];\d+)B(?=[FS])", r"\1N", layout)
        elif len(layout) == 1 and _tag(image, _TAGS.BitsPerSample) == 16:  # one plane of several
            layout += ";16B" if image.tag_v2.prefix == b"MM" else ";16L"  # type: ignore[attr-defined]
        if low_bytes:
            layout = "RGBA" if layout == "LA;16B" else layout[:-1] + "BL"[layout.endswith("B")]
        return tile._replace(
            args=layout if isinstance(tile.args, str) else (layout, *tile.args[1:])
        )

    if image.format in ("PNG", "TIFF"):
        image.tile = list(map(corrected, image.tile))
    # TIFF and HEIC turn themselves as they load, and clear the tag.
    tags = [image.info.get("original_orientation"), _tag(image, _TAGS.Orientation)]
    image.load()
    with suppress(Exception):  # A damaged tag is no reason to refuse good pixels.
        tags.append(image.getexif().get(_TAGS.Orientation))
        ImageOps.exif_transpose(image, in_place=True)
    return any(tag in range(2, 9) for tag in tags)


def _sixteen_bit_color(high: Image.Image, file: IO[bytes], layouts: str) -> Array:
    if "libtiff" in layouts and _tag(high, _TAGS.PlanarConfiguration) == 2:
        raise PictureError(
            "kseg cannot read 12-bit colour in compressed planes. Save the TIFF uncompressed or "
            "interleaved."
        )
    low = Image.open(file, formats=("PNG", "TIFF"))
    _decode(low, low_bytes=True)
    channels = [1, 1, 1] if "LA;16B" in layouts else [0, 1, 2]
    return np.asarray(high)[..., :3].astype(np.uint16) << 8 | np.asarray(low)[..., channels]


def eight_bit(
    image: ImageFile.ImageFile, file: IO[bytes], notes: list[str]
) -> tuple[Image.Image, Array | None]:
    """The image, and its opacity if that is no longer in the image."""
    layouts = str(image.tile[:1])
    is_deep = _tag(image, _TAGS.BitsPerSample) == 16 or (image.format == "PNG" and ";16" in layouts)
    if _decode(image):
        notes.append("Turned upright, as its rotation tag asks.")
    sample = _tag(image, _TAGS.SampleFormat) or 1, _tag(image, _TAGS.BitsPerSample)
    opacity = None
    if is_deep and image.mode in ("RGB", "RGBA") and np.max(image.getextrema()[:3]) < 16:
        values = _sixteen_bit_color(image, file, layouts)
        opacity = np.asarray(image.getchannel("A")) if image.mode == "RGBA" else None
    elif image.mode[0] in "IF" or sample == (2, 8):
        values = np.asarray(image)
        values = values.view({(1, 32): np.uint32, (2, 8): np.int8}.get(sample, values.dtype))
        opacity = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    else:
        return image, None
    white = white_level(values)
    levels, note = to_levels(values, *((0, white) if white else value_range(values)))
    notes.append(note)
    # "White is zero", which Pillow applies only up to 8 bits.
    return Image.fromarray(
        255 - levels if _tag(image, _TAGS.PhotometricInterpretation) == 0 else levels
    ), opacity
