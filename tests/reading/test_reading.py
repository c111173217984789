import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from coloraide import Color
from PIL import Image, ImageCms

import kseg
from drawings import BLUE, RED, encoded, flag, noisy

pillow_heif.register_heif_opener()
KINDS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"]
GREY = flag()[..., 0]


def assert_reads_as(data, expected, tolerance=0, note=None):
    picture = kseg.load(data)
    expected = np.broadcast_to(np.atleast_3d(expected), (*expected.shape[:2], 3))
    assert picture.pixels.shape == expected.shape
    assert (
        np.quantile(np.abs(picture.pixels.astype(int) - expected), 0.8 if tolerance > 1 else 1)
        <= tolerance
    )
    assert note is None or note in " ".join(picture.notes)
    return picture


def tiff(array, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return buffer.getvalue()


def png(width, height, depth, kind, rows):
    def chunk(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_is_told_by_content(kind, tmp_path):
    path = tmp_path / "Été 1.TXT"
    path.write_bytes(encoded(flag(), kind))
    with path.open("rb") as file:
        file.read()
        for source in (path, str(path), path.read_bytes(), file):
            assert assert_reads_as(source, flag(), 5).notes == ()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_rotation_is_applied_once(kind, tag):
    upright = flag()
    stored = [
        upright,
        upright[:, ::-1],
        upright[::-1, ::-1],
        upright[::-1],
        upright.swapaxes(0, 1),
        np.rot90(upright),
        np.rot90(upright, 2).swapaxes(0, 1),
        np.rot90(upright, 3),
    ][tag - 1]
    exif = Image.Exif()
    exif[0x0112] = tag
    assert_reads_as(
        encoded(stored, kind, exif=exif.tobytes()), upright, 6, "upright" if tag > 1 else None
    )


def swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    data = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return data.replace(b"rXYZ", b"@@@@").replace(b"bXYZ", b"rXYZ").replace(b"@@@@", b"bXYZ")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_profiles_are_converted(kind):
    assert_reads_as(
        encoded(flag()[..., ::-1], kind, icc_profile=swapped_profile()), flag(), 5, "Converted"
    )


def test_display_p3_named_by_its_code():
    stored = np.uint8(
        [
            [
                np.rint(np.multiply(Color("srgb", c / 255).convert("display-p3").coords(), 255))
                for c in flag()[0]
            ]
        ]
        * 48
    )
    data = encoded(
        stored, "HEIF", quality=-1, chroma=444, color_primaries=12, save_nclx_profile=True
    )
    assert_reads_as(data, flag()[:1].repeat(48, axis=0), 3, "Display P3")


def test_profiles_with_palettes_alpha_and_damage():
    swapped = Image.fromarray(flag()[..., ::-1])
    for image in (swapped.quantize(3), swapped.convert("RGBA")):
        assert_reads_as(encoded(image, icc_profile=swapped_profile()), flag(), 1, "Converted")
    assert_reads_as(encoded(flag(), icc_profile=b"rubbish"), flag(), note="Ignored")
    assert_reads_as(encoded(Image.fromarray(flag()).convert("CMYK"), "TIFF"), flag(), note="CMYK")


TWELVE = np.uint16(flag() / 255 * 4095)
OPAQUE = np.full(GREY.shape, 65535, np.uint16)


def deep_png(array, kind):
    return png(80, 48, 16, kind, b"".join(b"\0" + row.astype(">u2").tobytes() for row in array))


def planes(array, **options):
    return tiff(array.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **options)


DEEP = {
    "planes": (planes(flag().astype(np.uint16) * 257), flag()),
    "planes, deflated": (planes(flag().astype(np.uint16) * 257, compression="zlib"), flag()),
    "12-bit planes": (planes(TWELVE, byteorder=">"), flag()),
    "12-bit with alpha": (tiff(np.dstack([TWELVE, OPAQUE]), extrasamples=["unassalpha"]), flag()),
    "12-bit PNG with alpha": (deep_png(np.dstack([TWELVE, OPAQUE]), 6), flag()),
    "12-bit grey with alpha": (deep_png(np.dstack([TWELVE[..., 0], OPAQUE]), 4), GREY),
    "big-endian float, deflated": (
        tiff(np.float32(GREY / 255), byteorder=">", compression="zlib"),
        GREY,
    ),
    "big-endian signed, deflated": (
        tiff(GREY.astype(np.int16) * 16, byteorder=">", compression="zlib"),
        GREY,
    ),
    "unsigned 32-bit": (tiff(np.uint32([[0, 2**32 - 1]])), np.array([[0, 255]])),
    "signed 8-bit": (tiff(np.int8([[-100, 100]])), np.array([[0, 255]])),
    "float past white": (tiff(np.float32([[0, 0.8, 2]])), np.array([[0, 102, 255]])),
    "16-bit": (encoded(GREY.astype(np.uint16) * 257), GREY),
    "big-endian": (tiff(GREY.astype(np.uint16) * 257, byteorder=">"), GREY),
    "white is zero": (tiff(65535 - GREY.astype(np.uint16) * 257, photometric="miniswhite"), GREY),
    "12-bit": (tiff(np.uint16(GREY / 255 * 4095)), GREY),
    "32-bit": (tiff(GREY.astype(np.int32) * 257), GREY),
    "float": (tiff(np.float32(GREY / 255)), GREY),
    "float levels": (tiff(np.float32(GREY)), GREY),
    "signed": (tiff(np.int16([[-1000, 0, 1550]])), np.array([[0, 100, 255]])),
    "1-bit": (encoded(GREY > 99), (GREY > 99) * 255),
    "16-bit colour": (tiff(flag().astype(np.uint16) * 257), flag()),
    "12-bit colour": (tiff(np.uint16(flag() / 255 * 4095)), flag()),
    "12-bit colour, deflated": (tiff(np.uint16(flag() / 255 * 4095), compression="zlib"), flag()),
    "12-bit colour PNG": (deep_png(TWELVE, 2), flag()),
}


@pytest.mark.parametrize("name", DEEP)
def test_depths_are_scaled(name):
    assert_reads_as(*DEEP[name], tolerance=1)


def test_transparent_pixels_are_left_out_whatever_their_colour():
    alpha = np.full(GREY.shape, 255, np.uint8)
    alpha[:, 56:] = 0
    files = [
        encoded(np.dstack([flag(), alpha]), kind, lossless=True)
        for kind in ("PNG", "WEBP", "TIFF", "GIF")
    ]
    files += [
        encoded(np.dstack([GREY, alpha])),
        tiff(np.float32(np.where(alpha, GREY / 255, np.nan))),
    ]
    for data in files:
        result = kseg.segment(kseg.load(data))
        assert np.array_equal(result.labels == -1, alpha == 0)
        assert sorted(result.shares) == pytest.approx([2 / 7, 2 / 7, 3 / 7])
    assert kseg.segment(kseg.load(encoded(flag(), transparency=BLUE))).left_out == pytest.approx(
        0.6
    )


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF", "WEBP"])
def test_the_first_frame_is_used(kind):
    data = encoded(
        flag(), kind, save_all=True, append_images=[Image.new("RGB", (80, 48), RED)], lossless=True
    )
    assert_reads_as(data, flag(), note="first frame")


REFUSED = {
    "is empty": [b""],
    "not a picture": [
        b"<html>Not found</html>",
        encoded(flag(), "PPM"),
        encoded(flag(), "ICO"),
        b"%!PS-Adobe-3.0",
    ],
    "no visible pixel": [encoded(np.zeros((4, 4, 4), np.uint8))],
    "400 megapixels is past the limit": [png(20000, 20000, 1, 0, b"")],
    "169 megapixels is past the limit": [png(13000, 13000, 1, 0, b"")],
    "side of 70,000": [png(70000, 1, 1, 0, b"")],
    "cannot be opened": ["no such file.png", "."],
    "Expected a path": [None, 3, io.StringIO("text")],
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_their_cause(cause):
    for source in REFUSED[cause]:
        with pytest.raises(kseg.PictureError, match=cause):
            kseg.load(source)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_file_cut_short_is_refused(kind, kept):
    data = encoded(noisy(flag(), np.random.default_rng(0), 30), kind)
    with pytest.raises(kseg.PictureError, match="cut short"):
        kseg.load(data[: max(16, int(len(data) * kept))])


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_a_result_or_our_own_error(kind):
    data, refused = encoded(flag(), kind), 0
    for seed in range(60):
        generator, damaged = np.random.default_rng(seed), bytearray(data)
        for place in generator.integers(0, min(len(data), (60, 400)[seed % 2]), 3):
            damaged[place] = generator.integers(256)
        try:
            assert kseg.segment(kseg.load(damaged).reduced(50)).shares.sum() == pytest.approx(1)
        except kseg.PictureError:
            refused += 1
    assert refused


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_whole", [True, False])
def test_each_format_is_the_first_file_of_a_new_process(kind, is_whole, tmp_path):
    """In this process, other tests have loaded every decoder already."""
    data, path = encoded(noisy(flag(), np.random.default_rng(0), 30), kind), tmp_path / "picture"
    path.write_bytes(data if is_whole else data[: len(data) // 2])
    done = subprocess.run(
        [sys.executable, "-m", "kseg", "segment", path], capture_output=True, text=True
    )
    refusal = f"kseg: {path}: The file is cut short or damaged. Save or copy it again.\n"
    assert (done.returncode, done.stderr) == ((0, "") if is_whole else (1, refusal))
    assert ("RMSE" in done.stdout) == is_whole


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"keep_rgb": True}, {"subsampling": 1}]
)
def test_jpegs_have_the_pixels_that_pillow_gives(photo, options):
    data = encoded(photo, "JPEG", **options)
    assert np.array_equal(kseg.load(data).pixels, Image.open(io.BytesIO(data)))


def test_a_result_keeps_its_own_pixels():
    for array in (flag(), GREY.copy(), flag() / 255, np.dstack([flag(), GREY * 0 + 255])):
        view = array.view()
        view.flags.writeable = False
        results = [kseg.segment(one) for one in (array, view)]
        before = results[0].picture.pixels.copy()
        array[:] = 0
        for result in results:
            assert np.array_equal(result.picture.pixels, before)
            assert result.picture.data is None or result.picture.data.values.any()


def test_the_heic_decoder_loads_only_for_its_own_files(tmp_path):
    for kind in ("JPEG", "HEIF"):
        (tmp_path / kind).write_bytes(encoded(flag(), kind))
    code = (
        "import sys, kseg\n"
        "for path in sys.argv[1:]: print(kseg.load(path).size, 'pillow_heif' in sys.modules)"
    )
    line = [sys.executable, "-c", code, tmp_path / "JPEG", tmp_path / "HEIF"]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    size = GREY.shape[::-1]
    assert printed.splitlines() == [f"{size} False", f"{size} True"]
