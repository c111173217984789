"""What microscopes, scanners and drones save. Each picture has zones of 20%, 30% and 50%."""

import io
import json
import pickle
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import kseg
from drawings import BLUE, GREEN, RED, encoded, flag
from kseg.cli import main
from kseg.measuring.batch import Batch
from kseg.measuring.items import Item
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.tables import picture_row
from kseg.output import records
from kseg.reading.decoding import for_sending
from kseg.segmentation.models.model_file import model_json
from kseg.support.caching import ByteCache

ZONES = np.tile(np.repeat([0, 1, 2], [20, 30, 50]), (60, 1))
BORDER = np.arange(60)[:, None] + 0 * ZONES < 15
COLORS = np.uint8([RED, GREEN, BLUE])[ZONES]
ALPHA = np.where(BORDER, 0, 255)


def tiff(*arrays, **options):
    buffer = io.BytesIO()
    kinds = {name: options.pop(name) for name in ("imagej", "ome", "bigtiff") if name in options}
    with tifffile.TiffWriter(buffer, **kinds) as writer:
        for array in arrays:
            array, own = array if isinstance(array, tuple) else (array, {})
            writer.write(array, **options | own)
    return buffer.getvalue()


def zones(values, dtype, noise=0.0):
    clean = np.array(values, float)[ZONES]
    return (clean + np.random.default_rng(0).uniform(-noise, noise, clean.shape)).astype(dtype)


def bands(values, dtype=np.uint16, noise=10):
    return zones(np.transpose(values), dtype, noise)


def channels(values):
    return np.moveaxis(bands(values), 2, 0)


def no_data(text):
    return {"extratags": [(42113, "s", 0, text)]}


def many(array, **options):
    return tiff(array, photometric="minisblack", planarconfig="contig", **options)


def blanked(array, value):
    array = array.copy()
    array[BORDER] = value
    return array


NDVI = zones([-0.2, -0.1, 0.8], np.float32, 0.01)
FIVE = bands([[500] * 3, [900] * 3, [700] * 3, [1500, 3000, 3000], [2000, 2000, 5000]])
CMYK = np.asarray(Image.fromarray(COLORS).convert("CMYK"))
HOT = zones([600, 900, 3000], np.uint16, 10)
HOT[5, 5] = 65535
WHOLE = {
    "ImageJ channels": tiff(
        channels([[3000, 200, 200], [200, 200, 2500]]), imagej=True, metadata={"axes": "CYX"}
    ),
    "a dim channel": tiff(
        channels([[60000, 900, 900], [30, 30, 130]]), imagej=True, metadata={"axes": "CYX"}
    ),
    "OME channels": tiff(
        channels([[9000, 300, 300], [300, 14000, 300], [300] * 3]),
        ome=True,
        photometric="minisblack",
        metadata={"axes": "CYX"},
    ),
    "only the last bands differ": many(FIVE),
    "bands in planes": tiff(
        np.moveaxis(FIVE, 2, 0), photometric="minisblack", planarconfig="separate"
    ),
    "colour and infrared": tiff(
        np.dstack([COLORS, ALPHA]).astype(np.uint8), photometric="rgb", extrasamples=[0]
    ),
    "index": tiff(NDVI, compression="lzw", predictor=True),
    "half floats": tiff(NDVI.astype(np.float16)),
    "narrow index": tiff(zones([0.701, 0.703, 0.705], np.float32, 0.0002)),
    "heights": tiff(zones([612, 612.6, 613.3], np.float32, 0.02), tile=(32, 32), bigtiff=True),
    "low heights": tiff(zones([12, 12.01, 12.03], np.float64, 0.001)),
    "thermal": tiff(zones([29000, 29040, 29100], np.uint16, 4), compression="zstd"),
    "hot pixel": tiff(HOT),
    "float colour": tiff(COLORS / 255, photometric="rgb"),
    "12-bit compressed planes": tiff(
        np.moveaxis(COLORS * np.uint16(16), 2, 0),
        photometric="rgb",
        planarconfig="separate",
        compression="zlib",
    ),
    "marked preview": tiff((COLORS[::10, ::10], {"subfiletype": 1}), COLORS, metadata=None),
    "unmarked preview": tiff(COLORS[::10, ::10], COLORS, metadata=None),
    "as in DNG": tiff(
        (COLORS[::10, ::10], {"subfiletype": 1, "subifds": 1}), COLORS, metadata=None
    ),
    "pyramid": tiff((COLORS, {"subifds": 1}), (COLORS[::2, ::2], {"subfiletype": 1})),
}


def lerc_with_nan():
    encoded_strips = (
        imagecodecs.lerc_encode(NDVI[rows], masks=~BORDER[rows], version=4)
        for rows in (slice(0, 30), slice(30, 60))
    )
    described = {"shape": NDVI.shape, "dtype": NDVI.dtype, "rowsperstrip": 30}
    return tiff(encoded_strips, compression="lerc", **described, **no_data("nan"))


def lerc_with_nan_in_one_band():
    """As libtiff writes it: band after band, each with a mask."""
    planes, valid = np.float32([NDVI] * 3), np.array([BORDER | True, ~BORDER, BORDER | True])
    strip = imagecodecs.lerc_encode(planes, masks=valid, version=4, planar=True)
    return many(iter([strip]), compression="lerc", shape=(60, 100, 3), dtype="f4", rowsperstrip=60)


def sparse():
    strips = iter([b"", *(zlib.compress(NDVI[top : top + 15].tobytes()) for top in (15, 30, 45))])
    described = {"shape": NDVI.shape, "dtype": NDVI.dtype, "rowsperstrip": 15}
    return tiff(strips, compression="zlib", **described, **no_data("-3.4028234663852886e+38"))


def one_band_blanked():
    values = FIVE.copy()
    values[BORDER, 3] = 65535
    return many(values, **no_data("65535"))


BORDERED = {
    "LERC": lerc_with_nan(),
    "LERC, in one band": lerc_with_nan_in_one_band(),
    "sparse": sparse(),
    "no data in one band": one_band_blanked(),
    "orthomosaic": tiff(blanked(COLORS * np.uint8([1, 1, 0]), 0), **no_data("0")),
    "index with no data": tiff(blanked(NDVI, -9999), **no_data("-9999")),
    "the lowest float": tiff(blanked(NDVI, np.finfo("f4").min), **no_data("-3.40282e+38")),
    "whole heights": tiff(blanked(zones([3, 9, 20], np.int16), -32768), **no_data("-32768")),
    "index with alpha": many(np.float32(np.dstack([NDVI, ALPHA])), extrasamples=[2]),
    "CMYK with alpha": tiff(
        np.uint8(np.dstack([CMYK, ALPHA])),
        photometric="separated",
        planarconfig="contig",
        extrasamples=[2],
    ),
    "mask page": tiff(COLORS, (~BORDER, {"subfiletype": 4, "photometric": "mask"}), metadata=None),
}


@pytest.mark.parametrize("name", WHOLE | BORDERED)
def test_the_three_zones_are_found(name):
    picture = kseg.load((WHOLE | BORDERED)[name])
    result = kseg.segment(picture)
    assert (picture.size, picture.scale) == ((100, 60), None)
    assert sorted(result.shares) == pytest.approx([0.2, 0.3, 0.5], abs=0.001)
    assert result.left_out == (0.25 if name in BORDERED else 0)


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "CMYK", "YCbCr", "LAB"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "packbits"])
def test_editors_tiffs_read_as_pillow_shows_them(mode, compression):
    image = Image.fromarray(flag()).convert(mode)
    picture = kseg.load(encoded(image, "TIFF", compression=compression))
    assert np.abs(picture.pixels - np.asarray(image.convert("RGB"), int)).max() <= 1


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "group3"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("L", "jpeg")],
)
def test_fax_and_jpeg_compression(mode, compression):
    image = Image.fromarray(flag()).convert(mode)
    picture = kseg.load(encoded(image, "TIFF", compression=compression))
    assert np.abs(picture.pixels - np.asarray(image.convert("RGB"), int)).mean() < 3


def test_premultiplied_colours_are_restored():
    stored = np.uint8([[[200, 100, 40, 255], [150, 75, 30, 191]]])
    assert kseg.load(tiff(stored, extrasamples=[1])).pixels.tolist() == [[[200, 100, 40]] * 2]


DARK = zones([100, 500, 900], np.uint16)


@pytest.mark.parametrize(
    ("data", "white"),
    [
        (tiff(DARK), 1023),
        (tiff(DARK * 16), 16383),
        (tiff(DARK, bitspersample=12), 4095),
        (tiff(DARK, extratags=[(281, "H", 1, 4095)]), 4095),
        (tiff(DARK, ome=True, metadata={"SignificantBits": 14}), 16383),
        (tiff(DARK, imagej=True, metadata={"min": 0, "max": 2000}), 2000),
        (tiff(DARK, extratags=[(281, "H", 1, 255)]), 1023),
        (tiff(NDVI + 0.5, extratags=[(340, "f", 1, 0), (341, "f", 1, 2)]), 2),
    ],
    ids=range(8),
)
def test_the_range_is_the_files_own_if_it_holds_the_values(data, white):
    levels = kseg.load(data).levels
    assert (levels.black, levels.white) == ((0,), (white,))


def row_of(result):
    return picture_row(Measurement.of(result, are_classes_shared=False))


def test_a_class_of_several_clusters_has_the_mean_value_of_its_pixels():
    values = np.repeat(np.uint16([1000, 2000, 4000]), [600, 200, 800]).reshape(40, 40)
    model = kseg.fit(values).described(["low", "low", "high"])
    row = picture_row(Measurement.of(kseg.apply(model, values), are_classes_shared=True))
    one_level = 4095 / 255
    assert row["low: centre (band 1)"] == pytest.approx(1250, abs=one_level)


def test_centres_are_given_in_the_datas_units():
    result = kseg.segment(kseg.load(WHOLE["heights"]))
    assert result.values[:, 0] == pytest.approx([612, 612.6, 613.3], abs=0.005)
    assert [row["centre (band 1)"] for row in records.palette_rows(result)] == pytest.approx(
        [612, 612.6, 613.3], abs=0.005
    )
    assert row_of(result)["cluster 3: centre (band 1)"] == pytest.approx(613.3, abs=0.01)
    assert kseg.segment(flag()).values is None


def test_bands_are_named_and_can_be_chosen():
    data = WHOLE["only the last bands differ"]
    assert "4 and 5 of 5" in kseg.load(data).notes[0]
    chosen = kseg.segment(kseg.load(data, bands=[5]), k=2)
    assert chosen.values[:, 0] == pytest.approx([2000, 5000], abs=20)
    assert np.array_equal(kseg.apply(chosen.model, kseg.load(data)).labels, ZONES == 2)
    items = "".join(
        f'<Item name="DESCRIPTION" sample="{band}">{name}</Item>'
        for band, name in enumerate(["Blue", "Green", "Red", "Red edge", "NIR"])
    )
    named = many(FIVE, extratags=[(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")])
    assert kseg.load(named).levels.bands == (3, 2, 1)
    green = kseg.segment(kseg.load(encoded(COLORS), bands=[2]))
    assert np.array_equal(kseg.apply(green.model, COLORS).picture.pixels[..., 0], COLORS[..., 1])
    for wrong in ([6], [0], [1, 2, 3, 4], "123"):
        with pytest.raises(kseg.PictureError, match="band"):
            kseg.load(data, bands=wrong)
    with pytest.raises(kseg.PictureError, match="has only 1"):
        kseg.apply(chosen.model, kseg.load(WHOLE["heights"]))


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_the_plane_is_named_and_can_be_chosen(kind):
    stack = np.arange(24, dtype=np.uint8).reshape(2, 4, 3, 1, 1) + np.zeros((6, 5), np.uint8)
    data = tiff(stack, metadata={"axes": "TZCYX"}, photometric="minisblack", **{kind: True})
    assert kseg.load(data).notes[0] == "Used plane 1 of 8 (time 1 of 2, depth 1 of 4)."
    picture = kseg.load(data, plane=7)
    assert (picture.planes, picture.pixels[0, 0].tolist()) == (8, [18, 19, 20])
    assert "time 2 of 2, depth 3 of 4" in picture.notes[0]
    with pytest.raises(kseg.PictureError, match="has only 8"):
        kseg.load(data, plane=9)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF", "WEBP"])
def test_a_frame_can_be_chosen(kind):
    second = Image.new("RGB", (80, 48), RED)
    data = encoded(flag(), kind, save_all=True, append_images=[second], lossless=True)
    assert (kseg.load(data, plane=2).pixels == RED).all()


def geotiff(
    model=1, unit=9001, system=32633, array=COLORS, at=(5e5, 5e6), more=(), slant=0, **options
):
    stated = {1024: model, 3072: system, 3076: unit} | dict(more)
    keys = [n for key in sorted(stated) if stated[key] for n in (key, 0, 1, stated[key])]
    tags = [
        (34735, "H", len(keys) + 4, [1, 1, 0, len(keys) // 4, *keys]),
        (33550, "d", 3, (0.05, 0.05, 0)),
        (33922, "d", 6, (0, 0, 0, *at, 0)),
    ]
    if slant:
        matrix = 0.05, slant, 0, at[0], 0, -0.04, 0, at[1], *[0] * 7, 1
        tags[1:] = [(34264, "d", 16, matrix)]
    return tiff(array, extratags=tags, resolution=(600, 600), **options)


def fei(rows=45, columns=100):
    text = "[Scan]\r\nPixelWidth=2e-09\r\nPixelHeight=2e-09\r\n"
    text += f"[Image]\r\nResolutionX={columns}\r\nResolutionY={rows}\r\n"
    return tiff(COLORS, extratags=[(34682, "s", 0, text)], resolution=(600, 600))


def zeiss(key, value):
    text = f"0\r\nAP_PIXEL_SIZE\r\nPixel Size = 9 nm\r\n{key}\r\nSize = {value}\r\n"
    return tiff(COLORS, extratags=[(34118, "s", 0, text)])


def imagej(per_unit, unit, **more):
    return tiff(DARK, imagej=True, resolution=(per_unit,) * 2, metadata={"unit": unit, **more})


def photo(dpi, kind="JPEG", exposure=False, make=None, software=None):
    exif = Image.Exif()
    if exposure:
        exif.get_ifd(0x8769)[0x829A] = 0.01
    if make:
        exif[0x010F] = make
    if software:
        exif[0x0131] = software
    return encoded(COLORS, kind, dpi=(dpi, dpi), exif=exif.tobytes())


# Pixels per mm, and the unit of the sizes.
SCALES = {
    "scan": (tiff(COLORS, resolution=(600, 600)), 600 / 25.4, "mm"),
    "in centimetres": (tiff(COLORS, resolution=(500, 500), resolutionunit=3), 50, "mm"),
    "JPEG scan": (photo(300, make="EPSON"), 300 / 25.4, "mm"),
    "edited scan": (photo(300, make="EPSON", software="GIMP 3"), 300 / 25.4, "mm"),
    "ImageJ": (imagej(2, "micron"), 2000, "µm"),
    "ImageJ, by a ruler": (imagej(143.5, "cm"), 14.35, "mm"),
    "ImageJ, two units": (
        tiff(DARK, imagej=True, resolution=(2, 0.002), metadata={"unit": "um", "yunit": "nm"}),
        2000,
        "µm",
    ),
    "OME": (
        tiff(DARK, ome=True, metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}),
        4000,
        "µm",
    ),
    "metres": (geotiff(), 0.02, "m"),
    "feet": (geotiff(unit=9002, at=(1.6e6, 1.6e7)), 1 / 15.24, "m"),
    "feet, unsaid": (geotiff(unit=None, system=2263, at=(1e6, 2e5)), 1 / 15.24003, "m"),
    "a projection of its own": (geotiff(system=32767, more={3075: 1}), 0.02, "m"),
    "ångströms": (imagej(0.1, "\\u00C5"), 1e6, "nm"),
    "FEI": (fei(60), 5e5, "nm"),
    "Zeiss": (zeiss("AP_IMAGE_PIXEL_SIZE", "50 nm"), 2e4, "µm"),
    "Zeiss, by its width": (zeiss("AP_WIDTH", "0.005 mm"), 2e4, "µm"),
}
# What the note says; a file that makes no claim gets none.
NO_SCALES = {
    **{f"edited at {dpi}": (photo(dpi, "PNG"), "names no scanner") for dpi in (150, 200, 300)},
    "edited for print": (photo(600, software="Adobe Photoshop 25"), "names no scanner"),
    "a phone's scan": (photo(300, software="CamScanner"), "names no scanner"),
    "camera's TIFF": (photo(300, "TIFF", make="NIKON CORPORATION"), "names no scanner"),
    "camera": (photo(300, exposure=True), ""),
    **{f"screen at {dpi}": (photo(dpi, "PNG"), "") for dpi in (72, 96, 144, 192)},
    "ImageJ, uncalibrated": (imagej(1, "pixel"), ""),
    "saved again by ImageJ": (imagej(96, "inch"), ""),
    "saved again in cm": (imagej(118.11, "cm"), "names no scanner"),
    "kymograph": (imagej(2, "\\u00B5m", yunit="ms"), "µm by ms"),
    "not square": (tiff(COLORS, resolution=(600, 1200)), "not square"),
    "slanted": (geotiff(slant=0.03), "slanted"),
    "degrees": (geotiff(2), "degrees"),
    **{f"map {n}": (geotiff(system=n), "stretches") for n in (3857, 3395, 4087)},
    "far outside its zone": (geotiff(at=(3e6, 5e6)), "stretches"),
    "a Mercator of its own": (geotiff(system=32767, more={3075: 7}), "stretches"),
    "an unknown projection": (geotiff(system=12), "not known"),
    "FEI, resized": (fei(120, 200), "resized"),
    "Zeiss, only the monitor's": (zeiss("AP_MAG", "5 X"), "no pixel size"),
}


@pytest.mark.parametrize("name", SCALES)
def test_a_scale_that_can_be_trusted(name):
    data, per_mm, unit = SCALES[name]
    picture = kseg.load(data)
    assert picture.scale == picture.reduced(9).scale == pytest.approx(per_mm)
    row = row_of(kseg.segment(picture))
    per_unit = per_mm * {"nm": 1e-6, "µm": 1e-3, "mm": 1, "m": 1e3}[unit]
    assert row[f"area counted ({unit}²)"] == pytest.approx(6000 / per_unit**2)
    assert f"pixels per {unit}" in row["scale"] and "file" in row["scale"]


@pytest.mark.parametrize("name", NO_SCALES)
def test_a_scale_that_cannot_is_left_out_with_a_note(name):
    data, cause = NO_SCALES[name]
    result = kseg.segment(kseg.load(data))
    row = row_of(result)
    assert result.picture.scale is None and not any("area" in column for column in row)
    assert cause in row["notes"] and ("no real sizes" in row["notes"]) == bool(cause)
    scaled = kseg.apply(result.model.described(scale=3), result.picture)
    assert "no real sizes" not in " ".join(scaled.notes)


def test_each_image_of_an_ome_file_has_its_own_scale_and_channels():
    def image(size, names):
        described = {"axes": "CYX", "PhysicalSizeX": size, "Channel": {"Name": names.split()}}
        return np.moveaxis(COLORS, 2, 0), {"metadata": described}

    images = image(0.65, "red green blue"), image(0.1625, "blue green red")
    data = tiff(*images, ome=True, photometric="minisblack")
    first, second = (kseg.load(data, plane=plane) for plane in (1, 2))
    assert (first.scale, second.scale) == pytest.approx((1000 / 0.65, 1000 / 0.1625))
    assert np.array_equal(first.pixels, second.pixels[..., ::-1])


def test_an_electron_microscopes_bar_of_text_is_left_out():
    assert np.array_equal(kseg.load(fei(45)).visible, ~BORDER[::-1])


def gdal(*items):
    text = "".join(f'<Item sample="{n}" role="{role}">{value}</Item>' for n, role, value in items)
    return {"extratags": [(42112, "s", 0, f"<GDALMetadata>{text}</GDALMetadata>")]}


def straight_line(array, offset, gain):
    return tiff(array, imagej=True, metadata={"cf": 0, "c0": offset, "c1": gain})


@pytest.mark.parametrize(
    ("data", "values"),
    [
        (straight_line(zones([31768, 32768, 33168], np.uint16), -32768, 1), [-1000, 0, 400]),
        (straight_line(zones([10, 100, 250], np.uint8), 5, -0.1), [-20, -5, 4]),
        (tiff(zones([2000, 4000, 8000], np.int16), **gdal((0, "scale", 1e-4))), [0.2, 0.4, 0.8]),
    ],
    ids=range(3),
)
def test_centres_follow_the_files_calibration(data, values):
    result = kseg.segment(kseg.load(data))
    assert result.values[:, 0] == pytest.approx(values, abs=np.ptp(values) / 400)


def test_files_with_different_calibrations_share_their_classes():
    stored = zones([1000, 2000, 4000], np.uint16)
    pictures = [kseg.load(straight_line(stored * n + n, -0.01, 0.01 / n)) for n in (1, 5)]
    model = kseg.load_model(model_json(kseg.fit(pictures)))
    assert all(np.array_equal(kseg.apply(model, picture).labels, ZONES) for picture in pictures)


def test_colour_bands_are_read_as_they_are_named():
    names = gdal(*((n, "colorinterp", name) for n, name in enumerate(["Blue", "Green", "Red"])))
    data = tiff(COLORS[..., ::-1], **names)
    assert np.array_equal(kseg.load(data).pixels, COLORS)
    for model in (
        kseg.fit([kseg.load(data), COLORS]),
        kseg.segment(kseg.load(data, bands=[3, 2, 1])).model,
    ):
        assert kseg.apply(model, kseg.load(data)).rmse == 0


def test_infrared_that_is_marked_as_alpha(tmp_path, capsys):
    four = np.dstack([COLORS, zones([70, 150, 220], np.uint8)])
    mapped = kseg.load(geotiff(array=four, extrasamples=[2]))
    assert mapped.visible is None and "--bands 4" in mapped.notes[0]
    assert kseg.load(geotiff(array=np.uint8(np.dstack([COLORS, ALPHA])))).visible.mean() == 0.75
    (path := tmp_path / "layer.tif").write_bytes(tiff(four, extrasamples=[2]))
    assert kseg.load(path).visible.mean() == 0.8 and "--bands 4" in kseg.load(path).notes[0]
    model = str(tmp_path / "m.json")
    for options in (["--bands", "4", "--save-model", model], ["--model", model]):
        assert main(["segment", str(path), "--json", *options]) == 0
        assert json.loads(capsys.readouterr().out)["values"] == [[70], [150], [220]]


def test_gdals_mask_beside_the_picture(tmp_path, capsys):
    (path := tmp_path / "field.tif").write_bytes(tiff(COLORS))
    flags = '<GDALMetadata><Item name="INTERNAL_MASK_FLAGS_1">2</Item></GDALMetadata>'
    sidecar = tmp_path / "field.tif.msk"
    sidecar.write_bytes(tiff(np.uint8(ALPHA), extratags=[(42112, "s", 0, flags)]))
    for source in (path, pickle.loads(pickle.dumps(for_sending(path)))):
        assert np.array_equal(kseg.load(source).visible, ~BORDER)
    for given in ([tmp_path], [path, sidecar]):
        assert main(["segment", *map(str, given), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["left_out"] == 0.25
    with pytest.raises(kseg.PictureError, match="GDAL's mask"):
        kseg.load(sidecar)
    sidecar.write_bytes(b"?")
    with pytest.raises(kseg.PictureError, match=".msk file beside"):
        kseg.load(path)


def with_tag(data, name, value):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for page in opened.pages:
            page.tags[name].overwrite(value)
    return file.getvalue()


def declared(array, side, **options):
    data = tiff(array, metadata=None, photometric="minisblack", compression="zlib", **options)
    return with_tag(with_tag(data, "ImageWidth", side), "ImageLength", side)


REFUSED = {
    "raw sensor data": [
        tiff(
            (COLORS[::10, ::10], {"subfiletype": 1, "subifds": 1}), (DARK, {"photometric": 32803})
        ),
        b"II*\0\x10\0\0\0CR\2\0" + bytes(99),
    ],
    "complex numbers": [tiff(DARK.astype(np.complex64))],
    "JBIG compression": [with_tag(tiff(DARK), "Compression", 34661)],
    "12-bit JPEG": [imagecodecs.jpeg8_encode(DARK, bitspersample=12)],
    "400 megapixels is past": [declared(DARK, 20000)],
    "counting its 5 bands and pages": [
        declared(FIVE, 10000, planarconfig="contig"),
        declared(np.moveaxis(FIVE, 2, 0), 10000),
    ],
    "no data": [tiff(DARK * np.nan), tiff(DARK * 0, **no_data("0"))],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_sound_files_are_refused_by_name(cause):
    for data in REFUSED[cause]:
        with pytest.raises(kseg.PictureError, match=cause):
            kseg.load(data)


@pytest.mark.parametrize("name", WHOLE | BORDERED)
def test_damage_gives_a_picture_or_our_own_error(name):
    data, generator = (WHOLE | BORDERED)[name], np.random.default_rng(0)
    with pytest.raises(kseg.PictureError, match="cut short"):
        kseg.load(data[:200])
    for _ in range(15):
        damaged = bytearray(data)
        damaged[generator.integers(250)] = generator.integers(256)
        try:
            picture = kseg.load(damaged)
        except kseg.PictureError:
            continue
        assert picture.pixels.shape == (*picture.size[::-1], 3)


def frames():
    first = np.uint16(np.where(ZONES == 2, 3000, 1000))
    second = first.copy()
    second[0, -1] = 4200
    return first, second


def test_pictures_fitted_together_share_one_range(tmp_path):
    arrays = frames()
    files = [tiff(array) for array in arrays]
    items = [Item(str(index), data, str(index)) for index, data in enumerate(files)]
    cached = Batch(items, ByteCache(10**8))
    list(
        cached.measure(MeasureSpec(kseg.Settings(k=2)))
    )  # This leaves each in the cache at its own levels.
    models = [
        kseg.fit(arrays, k=2),
        kseg.fit(map(kseg.load, files[::-1]), k=2),
        Batch(items).fit(MeasureSpec(kseg.Settings(k=2))),
        cached.fit(MeasureSpec(kseg.Settings(k=2))),
        kseg.segment(arrays[0], k=2).model,
    ]
    assert len({model.digest for model in models[:4]}) == 1
    for model in [*models, *(kseg.load_model(model_json(model)) for model in models)]:
        results = [kseg.apply(model, one) for one in (*arrays, *map(kseg.load, files))]
        assert [result.shares.tolist() for result in results] == [[0.5, 0.5]] * 4
        measured = cached.measure(MeasureSpec(model))
        assert [list(picture.shares.values()) for picture in measured] == [[50, 50]] * 2
        assert results[1].values[:, 0] == pytest.approx([1000, 3000], abs=30)
    assert "Clipped" in " ".join(kseg.apply(models[-1], arrays[1]).notes)
    from_photos = kseg.segment(np.uint8(arrays[0] / 20), k=2).model
    first, second = Batch(items).measure(MeasureSpec(from_photos))
    assert [one.center for one in first.classes] == [one.center for one in second.classes] != []


def test_pictures_fitted_together_share_their_bands():
    other = bands([[500, 4000, 500], [900, 900, 4000], [700] * 3, [1500] * 3, [2000] * 3])
    pictures = [kseg.load(many(one)) for one in (FIVE, other)]
    model = kseg.fit(pictures)
    assert pictures[0].levels.bands != pictures[1].levels.bands
    assert {kseg.apply(model, one).picture.levels for one in pictures} == {model.levels}


def test_a_photo_means_the_same_in_bytes_fractions_and_sixteen_bits():
    kinds = [flag(), flag() / 255, flag() * np.uint16(257)]
    for model in (kseg.fit(kinds), *(kseg.segment(one).model for one in kinds)):
        assert [kseg.apply(model, one).rmse for one in kinds] == [0, 0, 0]


def test_a_version_1_model_reads_depth_as_it_did():
    model = kseg.load_model(Path(__file__).parents[1] / "released" / "model-v1.json")
    for again in (model, kseg.load_model(model_json(model))):
        ten_bits = kseg.apply(again, kseg.load(tiff(DARK))).picture
        assert np.array_equal(ten_bits.pixels[..., 0], np.rint(DARK / 4095 * 255))
        deep = np.random.default_rng(0).integers(0, 65536, (60, 100, 3), np.uint16)
        assert np.array_equal(kseg.apply(again, kseg.load(tiff(deep))).picture.pixels, deep >> 8)
        assert kseg.apply(again, kseg.load(WHOLE["ImageJ channels"])).picture.levels.bands == (1,)


def test_the_command_line_takes_bands_and_a_plane(tmp_path, capsys):
    path = tmp_path / "stack.tif"
    stack = np.stack([channels([[9] * 3] * 2) * 0, channels([[99] * 3, [100, 500, 900]])])
    path.write_bytes(tiff(stack, imagej=True, metadata={"axes": "ZCYX"}))
    assert main(["segment", str(path), "--bands", "2", "--plane", "2", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["bands"] == [2]
    assert np.ravel(record["values"]) == pytest.approx([100, 500, 900], abs=4)
