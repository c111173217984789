import io
import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import kseg
from drawings import FLAT, encoded, rings
from kseg.cli import main
from kseg.color.spaces import from_hex
from kseg.output import export
from kseg.output.cutout import NOTHING_CHOSEN, UNCHANGED
from kseg.output.inks import INKS, inks_for
from kseg.output.svg import svg
from kseg.output.swatches import card
from kseg.segmentation.palette import painted_in

LAYER = "{http://www.w3.org/2000/svg}g"


def gaps(colors, wanted):
    return np.abs(np.array(colors)[:, None] - wanted).max(axis=2).min(axis=0)


@pytest.mark.parametrize("width", [200, 330, 1600])
def test_flat_inks_come_back_without_their_fringes(width):
    assert gaps(kseg.palette(rings(width)), FLAT).max() <= 3


def test_inks_survive_jpeg_and_noise_gets_no_swatch():
    assert gaps(kseg.palette(kseg.load(encoded(rings(800), "JPEG"))), FLAT).max() <= 5
    noisy = rings(800).copy()
    noisy[np.random.default_rng(0).random(noisy.shape[:2]) < 0.01] = 200, 0, 255
    assert gaps(kseg.palette(noisy), FLAT).max() <= 3


def test_a_small_accent_is_kept_and_every_colour_is_real(photo):
    pixels = np.repeat(np.asarray(Image.fromarray(photo).convert("L"))[..., None], 3, axis=2)
    side = round((0.005 * pixels[..., 0].size) ** 0.5)
    pixels[9 : 9 + side, 9 : 9 + side] = 0, 170, 170
    assert [0, 170, 170] in kseg.palette(pixels).tolist()
    colors = kseg.palette(photo, 12)
    assert len(np.unique(colors, axis=0)) == 12
    assert all((photo == color).all(axis=2).any() for color in colors)
    result = kseg.segment(photo, **painted_in(colors))
    assert np.array_equal(result.centers, colors)


def test_few_or_hidden_colours():
    assert kseg.palette(np.full((1, 1, 3), 7, np.uint8)).tolist() == [[7, 7, 7]]
    pixels = np.dstack([rings(), np.full((150, 400), 255, np.uint8)])
    pixels[:, :105, 3] = 0
    assert gaps(kseg.palette(pixels, 4), FLAT).round(-1).astype(bool).tolist() == [1, 0, 0, 0, 0]
    with pytest.raises(ValueError, match="k"):
        kseg.palette(pixels, 0)


def test_every_export_follows_the_inks_and_the_scores_do_not(photo):
    plain = kseg.segment(photo, 4)
    inked = kseg.apply(plain.model.described(colors=inks_for(plain.model, "riso")), photo)
    files, ink = export.files(inked, export.EXPORTS), INKS["riso"][1]
    assert inked.rmse == plain.rmse
    for ending in "palette.csv", "palette.json", "palette.css", "shapes.svg":
        assert ink.encode() in files[ending]
    assert "{:3} {:3} {:3}".format(*from_hex(ink)).encode() in files["palette.gpl"]
    for ending in "segmented.png", "swatches.png", "card.png":
        pixels = np.asarray(Image.open(io.BytesIO(files[ending])).convert("RGB"))
        assert (pixels == from_hex(ink)).all(axis=2).mean() > 0.01
    data = files["palette.ase"]
    assert data[:12] == b"ASEF\0\1\0\0\0\0\0\4" and data[-18:-14] == b"RGB "
    last = np.multiply(struct.unpack(">3f", data[-14:-2]), 255)
    assert last == pytest.approx(from_hex(INKS["riso"][3]), abs=1e-3)
    assert len(set(inks_for(kseg.segment(photo, 7).model, ["#000000", "#ffffff"]))) == 7


def test_the_svg_has_named_layers_a_real_size_and_a_bounded_length():
    names = ['<a & "b">\1', "2é"]
    model = kseg.fit(rings(), k=2).described(names, scale=40, unit="cm")
    root = ElementTree.fromstring(svg(kseg.apply(model, rings())))
    assert (root.get("width"), root.get("height")) == ("100mm", "37.5mm")
    assert {layer[0].text for layer in root.iter(LAYER)} == {'<a & "b">', "2é"}
    noise = np.random.default_rng(0).integers(256, size=(900, 1200, 3), dtype=np.uint8)
    assert len(svg(kseg.segment(noise, 4))) < 2_000_000


def test_a_cut_out_is_soft_blanked_and_never_the_whole_photo():
    pixels = rings(800)
    labels = kseg.segment(pixels, init=FLAT, refine="none").labels
    ring, middle = (70 / 1600, 0.5), (230 / 1600, 0.5)
    cut = np.asarray(kseg.cut_out(pixels, labels[::2, ::2], [ring, middle]).image())
    assert cut[..., 3].sum() / 255 == pytest.approx(np.pi * 85**2, rel=0.03)
    assert cut[150, 115].tolist() == [255] * 4 and not cut[cut[..., 3] == 0].any()
    assert np.count_nonzero(cut[..., 3] % 255) > 500
    assert kseg.cut_out(pixels, labels, []).problem == NOTHING_CHOSEN
    with pytest.raises(kseg.PictureError, match=UNCHANGED):
        kseg.cut_out(pixels, labels * 0, [ring]).png()


def test_a_cut_out_follows_the_pictures_edge_and_not_a_rough_mask():
    y, x = np.ogrid[:600, :800]
    radii = np.hypot(x - 400, y - 300)
    pixels = np.uint8([(240, 240, 235), (180, 40, 40)])[np.int8(radii < 150)]
    rough = np.int8(np.hypot(x - 403, y - 300) < 150)
    opaque = np.asarray(kseg.cut_out(pixels, rough, [(0.5, 0.5)]).image())[..., 3] > 127
    assert np.argwhere(opaque).mean(axis=0) == pytest.approx([300, 400], abs=0.5)


def test_a_card_does_not_show_what_was_cropped_away():
    pixels = np.asarray(card(kseg.segment(rings(), 3, crop=(0.3, 0, 1, 1))))
    assert gaps(pixels.reshape(-1, 3), FLAT[:2]).astype(bool).tolist() == [True, False]


@pytest.mark.parametrize("settings", [{"crop": (0.4, 0, 1, 1)}, {"background": (255, 0, 0)}])
def test_a_card_has_no_chequerboard(settings):
    pixels = np.zeros((60, 90, 3), np.uint8)
    pixels[:, :30, 0] = pixels[:, 30:, 2] = 255
    shown = np.asarray(card(kseg.segment(pixels, 1, **settings)))
    assert (shown == 205).all(axis=2).mean() < 1e-4
    assert (shown == (0, 0, 255)).all(axis=2).mean() > 0.4


@pytest.mark.parametrize("more", [[], ["--shared"]])
def test_the_command_line_paints_in_the_palette(tmp_path, more):
    (file := tmp_path / "a.png").write_bytes(encoded(rings()))
    words = ["segment", str(file), "--k", "5", "--palette", "--out", str(tmp_path / "out"), *more]
    assert main([*words, "--export", "json,svg"]) == 0
    colors = json.loads((tmp_path / "out/a-palette.json").read_bytes())["colors"]
    assert gaps([from_hex(one["hex"]) for one in colors], FLAT).max() <= 3
    assert main([*words, "--overwrite", "--export", "svg", "--inks", "sepia"]) == 0
    assert INKS["sepia"][0] in (tmp_path / "out/a-shapes.svg").read_text("utf-8")
    assert main([*words, "--overwrite", "--inks", "plaid"]) == 2
