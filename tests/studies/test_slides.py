import io
from xml.etree import ElementTree

import numpy as np
from PIL import Image

import kseg
from kseg.studies import charts, compression, tuning_charts
from kseg.studies.slides import chart_file

NAME = "_a <b>&amp; $x$.jpg"


def words(chart):
    root = ElementTree.fromstring(chart_file(chart, "svg"))
    return {text.text for text in root.iter("{http://www.w3.org/2000/svg}text")}


def test_a_slide_has_the_charts_numbers_and_names_as_text():
    rows = [{"picture": name, "method": "EM", "rmse": e} for name, e in ((NAME, 3.25), ("b", 7))]
    assert {NAME, "EM", "3.25", "7.00"} <= words(charts.score_bars(rows, "rmse"))
    assert {NAME, "leaf"} <= words(charts.stacked_shares([NAME], {"leaf": ([40], "#00ff00")}))
    grid = tuning_charts.error_grid(np.eye(2), [("ra", [0.35, 0.45]), ("rb", ["low", "high"])])
    assert {"ra", "0.35", "high", "RMSE (levels)"} <= words(grid)


def test_a_png_fills_a_wide_slide():
    file = chart_file(tuning_charts.error_by_k({1: 9, 2: 4}), "png")
    assert Image.open(io.BytesIO(file)).size == (1920, 1080)


def test_noise_in_k_colours_takes_about_log_k_bits():
    pixels = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    two, sixteen = compression.in_colors(pixels, kseg.Settings(), (2, 16))
    assert 1 < two.bits < 1.1 and 3.9 < sixteen.bits < 4.1
    assert abs(sixteen.psnr - kseg.segment(pixels, 16).psnr) < 0.02
