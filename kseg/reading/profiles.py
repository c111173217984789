"""Converting a file's own colours to sRGB, through LittleCMS."""

import io
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageCms

from kseg.picture.table import rows_per_span
from kseg.reading.refusals import unsupported
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import PictureError

_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_D65 = (0.3127, 0.3290)
_SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_NTSC = ("BT.601", (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070))
# By their codes in ITU-T H.273: x and y of white, red, green and blue. 0 and 2 are "not stated".
_PRIMARIES = {
    **dict.fromkeys((0, 1, 2), ("BT.709", _SRGB)),
    5: ("BT.601", (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06)),
    6: _NTSC,
    7: _NTSC,
    9: ("BT.2020", (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ("DCI-P3", (0.314, 0.351, *_P3)),
    12: ("Display P3", (*_D65, *_P3)),
}
_LEVELS = np.linspace(0, 1, 1021)
_SRGB_CURVE = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_VIDEO_CURVE = np.where(_LEVELS < 0.081, _LEVELS / 4.5, ((_LEVELS + 0.099) / 1.099) ** (1 / 0.45))
_VIDEO_CODES = (1, 6, 14, 15)
_CURVES = {
    **dict.fromkeys((0, 2, 13), _SRGB_CURVE),
    **dict.fromkeys(_VIDEO_CODES, _VIDEO_CURVE),
    4: _LEVELS**2.2,
    5: _LEVELS**2.8,
    8: _LEVELS,
}
_HDR_CURVES = {16: "PQ", 18: "HLG"}


class Profile(NamedTuple):
    """An ICC profile, with a name for the notes if it was built from a file's tags."""

    icc: bytes
    name: str = ""


def _built(name: str, points: Sequence[float], curve: Array, mode: str) -> Profile:
    from imagecodecs import cms_profile

    white, *primaries = ([*points[place : place + 2], 1.0] for place in range(0, 8, 2))
    options: dict[str, Any] = {"whitepoint": white, "transferfunction": np.float32(curve)}
    if mode == "L":
        return Profile(cms_profile("gray", **options), name)
    return Profile(cms_profile("rgb", primaries=np.ravel(primaries).tolist(), **options), name)


def _refuse_hdr(curve: int) -> None:
    if curve in _HDR_CURVES:
        raise PictureError(
            f"The picture has an HDR curve ({_HDR_CURVES[curve]}), which kseg cannot convert. "
            "Save a copy in standard dynamic range."
        )


def from_codes(primaries: int, curve: int, mode: str) -> Profile | None:
    """The profile for H.273's codes of primaries and curve; None if they mean sRGB."""
    _refuse_hdr(curve)
    if primaries not in _PRIMARIES or curve not in _CURVES:
        raise unsupported(f"the colour space with primaries {primaries} and curve {curve} (H.273)")
    name, points = _PRIMARIES[primaries]
    if curve in _VIDEO_CODES and name != "BT.2020":
        curve = 13  # Encoders put these codes on sRGB stills, and viewers show them as such.
    if points is _SRGB and _CURVES[curve] is _SRGB_CURVE:
        return None
    return _built(name, points, _CURVES[curve], mode)


def from_png(gamma: float | None, points: Sequence[float] | None, mode: str) -> Profile | None:
    """The profile for a PNG's gAMA and cHRM chunks; None if they mean sRGB."""
    if points is None or len(points) != 8 or min(points[1::2]) <= 0:
        points = _SRGB
    # A gamma of 1 / 2.2 is how a PNG without the sRGB chunk says sRGB.
    if (not gamma or abs(gamma - 1 / 2.2) < 0.01) and np.allclose(points, _SRGB, atol=0.002):
        return None
    curve = _LEVELS ** (1 / gamma) if gamma else _SRGB_CURVE
    return _built("the PNG's gamma and primaries", points, curve, mode)


def from_exif(color_space: object, interoperability: object, mode: str) -> Profile | None:
    """Adobe RGB if these EXIF tags name it, as cameras do without embedding it; else None."""
    if mode != "RGB" or not (color_space == 2 or (color_space != 1 and interoperability == "R03")):
        return None
    points = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
    return _built("Adobe RGB", points, _LEVELS ** (563 / 256), mode)


@lru_cache(maxsize=4)  # A batch's photos share one profile.
def _transform(icc: bytes) -> tuple[ImageCms.ImageCmsTransform | None, str, str]:
    """What takes a profile's colours to sRGB, if they are not so already; its mode and name."""
    profile = ImageCms.ImageCmsProfile(io.BytesIO(icc))
    mode = _MODES[profile.profile.xcolor_space.strip()]
    transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    # Most profiles are sRGB under some name, and converting takes longer than decoding.
    probe = np.mgrid[:256:15, :256:15, :256:15].reshape(3, 1, -1).T.astype(np.uint8)
    is_srgb = mode == "RGB" and np.allclose(
        np.asarray(transform.apply(Image.fromarray(probe))), probe, atol=1, rtol=0
    )
    name = (profile.profile.profile_description or "its own profile").strip()[:60]
    return None if is_srgb else transform, mode, name


def _convert(icc: bytes | None, mode: str, values: Array) -> Array:
    transform = _transform(icc)[0] if icc else None
    # One band that was chosen from a colour picture is grey.
    if values.shape[2] == 1:
        mode = "L"
    elif mode == "L":
        mode = "RGB"
    pixels = np.empty((*values.shape[:2], 3), np.uint8)

    def convert(rows: slice) -> None:
        part = np.ascontiguousarray(values[rows])
        strip = Image.frombytes(mode, part.shape[1::-1], part.data)
        wanted = transform.input_mode if transform else "RGB"
        strip = strip if strip.mode == wanted else strip.convert(wanted)
        pixels[rows] = np.asarray(transform.apply(strip) if transform else strip)

    map_spans(convert, len(pixels), rows_per_span(pixels, 1 << 18))
    return pixels


def converter(
    profile: Profile | None, mode: str, notes: list[str]
) -> Callable[[Array], Array] | None:
    """A function from H x W x bands uint8 in one of Pillow's modes to sRGB.

    None if the values are sRGB already. What was decided is added to `notes`.
    """
    if profile and mode != "LAB":
        if (coded := profile.icc.find(b"cicp\0\0\0\0")) > 0:
            _refuse_hdr(int.from_bytes(profile.icc[coded + 9 : coded + 10]))
        try:
            transform, profile_mode, name = _transform(profile.icc)
            if profile_mode != mode and (profile_mode, mode) != ("RGB", "L"):
                raise KeyError(profile_mode)
        except (OSError, KeyError, TypeError, ValueError, ImageCms.PyCMSError):
            notes.append("Ignored a colour profile that is damaged or does not fit the picture.")
        else:
            if transform is None:
                return None
            notes.append(f"Converted the colours from {profile.name or name} to sRGB.")
            return partial(_convert, profile.icc, mode)
    if mode == "CMYK":
        notes.append("Converted CMYK without a profile, so the colours are approximate.")
    return None if mode in ("RGB", "L") else partial(_convert, None, mode)
