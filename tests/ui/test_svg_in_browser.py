import io

import numpy as np
from PIL import Image

import kseg
from drawings import FLAT, rings
from kseg.output.svg import svg


def rendered(browser, result):
    width, height = result.picture.size
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        page = context.new_page()
        page.set_content(
            f"<style>body {{margin: 0}} svg {{display: block}}</style>{svg(result).decode()}"
        )
        shot = page.screenshot(omit_background=True)
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGBA")).astype(int)


def test_the_svg_looks_like_the_result(browser, photo):
    larger = np.asarray(Image.fromarray(photo).resize((1201, 803), Image.Resampling.BICUBIC))
    result = kseg.segment(larger, 5, smooth=0.3, min_piece=0.01)
    pixels = rendered(browser, result)
    assert (np.abs(pixels[..., :3] - result.image).max(axis=2) < 12).mean() > 0.96
    assert pixels[..., 3].min() == 255
    result = kseg.segment(rings(1600), 4, background=FLAT[4])
    assert ((rendered(browser, result)[..., 3] > 127) == (result.labels >= 0)).mean() > 0.998
    dot = kseg.segment(np.zeros((1, 1, 3), np.uint8))
    assert rendered(browser, dot).tolist() == [[[0, 0, 0, 255]]]
