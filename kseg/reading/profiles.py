"""Converting a file's own colours to sRGB."""

import io
import struct
from typing import IO

import numpy as np
from PIL import Image, ImageCms

_PROFILE_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
# Display P3 is sRGB with these primaries, as XYZ adapted to D50.
_DISPLAY_P3 = {
    b"rXYZ": (0.51512, 0.24120, -0.00105),
    b"gXYZ": (0.29198, 0.69225, 0.04189),
    b"bXYZ": (0.15710, 0.06657, 0.78407),
}
_CODED_AS_P3 = b"colrnclx\x00\x0c"


def _display_p3() -> bytes:
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in _DISPLAY_P3.items():
        (offset,) = struct.unpack_from(">I", data, data.index(tag) + 4)
        struct.pack_into(">3i", data, offset + 8, *(round(part * 65536) for part in xyz))
    return bytes(data)


def transform_for(
    header: Image.Image, file: IO[bytes], mode: str, notes: list[str]
) -> ImageCms.ImageCmsTransform | None:
    """What takes the file's pixels, decoded in `mode`, to sRGB; None if nothing need be done."""
    embedded, name = header.info.get("icc_profile"), ""
    # AVIF and HEIC may name Display P3 by a code, which their decoders do not act on.
    if not embedded and header.format in ("AVIF", "HEIF"):
        file.seek(0)
        if _CODED_AS_P3 in file.read(1 << 16):
            embedded, name = _display_p3(), "Display P3"
    if not embedded:
        return None
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
        own = _PROFILE_MODES[profile.profile.xcolor_space.strip()]
        fits = {"L": Image.getmodebase(mode) == "L", "CMYK": mode == "CMYK"}
        if not fits.get(own, mode not in ("CMYK", "LAB")):
            raise KeyError(own)
        transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), own, "RGB")
    except (OSError, KeyError, TypeError, ValueError, ImageCms.PyCMSError):
        notes.append("Ignored a colour profile that is damaged or does not fit the picture.")
        return None
    # Most profiles are sRGB under some name, and converting takes longer than decoding.
    probe = np.mgrid[:256:15, :256:15, :256:15].reshape(3, 1, -1).T.astype(np.uint8)
    if own == "RGB" and np.allclose(
        np.asarray(transform.apply(Image.fromarray(probe))), probe, atol=1, rtol=0
    ):
        return None
    name = name or (profile.profile.profile_description or "its own profile").strip()[:60]
    notes.append(f"Converted the colours from {name} to sRGB.")
    return transform
