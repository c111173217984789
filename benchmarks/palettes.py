"""Draw kseg's palette beside its cluster centres and Pillow's median cut, for some photos."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import kseg
from kseg.color.spaces import luma, to_lab
from kseg.output.swatches import swatch_picture
from kseg.picture.picture import subsample
from kseg.support.arrays import Array
from pictures import timed

ACCENTS = (0, 170, 170), (230, 20, 140), (250, 210, 0), (130, 40, 220), (240, 30, 20)
WIDTH, HEIGHT = 440, 110


def median_cut(pixels: Array, k: int) -> Array:
    reduced = Image.fromarray(pixels).quantize(k, Image.Quantize.MEDIANCUT)
    colors = np.reshape(reduced.getpalette()[: 3 * k], (-1, 3))
    return colors[np.argsort(luma(colors))]


METHODS = {
    "kseg.palette": kseg.palette,
    "cluster centres": lambda pixels, k: kseg.segment(pixels, k).centers,
    "Pillow's median cut": median_cut,
}


def with_accent(pixels: Array, color: tuple[int, ...]) -> Array:
    """The photo at half its saturation, with a noisy patch on half a per cent of it."""
    dull = (subsample(pixels, 1000) + luma(subsample(pixels, 1000))[..., None]) / 2
    side = round((0.005 * dull[..., 0].size) ** 0.5)
    dull[50 : 50 + side, 50 : 50 + side] = np.random.default_rng(0).normal(
        color, 4, (side, side, 3)
    )
    return dull.clip(0, 255).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--k", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("palettes.png"))
    options = parser.parse_args()
    sheet = Image.new(
        "RGB", (170 + 3 * (WIDTH + 10), 30 + len(options.photos) * (HEIGHT + 6)), "gray"
    )
    seconds, kept = dict.fromkeys(METHODS, 0.0), dict.fromkeys(METHODS, 0)
    for row, file in enumerate(options.photos):
        pixels, top = kseg.load(file).pixels, 30 + row * (HEIGHT + 6)
        sheet.paste(ImageOps.contain(Image.fromarray(pixels), (160, HEIGHT)), (0, top))
        for column, (name, method) in enumerate(METHODS.items()):
            took, colors = timed(partial(method, pixels, options.k), 1)
            seconds[name] += took
            left = 170 + column * (WIDTH + 10)
            sheet.paste(swatch_picture(colors, WIDTH, HEIGHT), (left, top))
            ImageDraw.Draw(sheet).text((left, 4), name, font_size=18)
            accent = ACCENTS[row % len(ACCENTS)]
            lab = to_lab(np.vstack([accent, method(with_accent(pixels, accent), options.k)]).T)
            kept[name] += np.linalg.norm(lab[:, 1:] - lab[:, :1], axis=0).min() < 10
    sheet.save(options.out)
    for name in METHODS:
        print(
            f"{name}: {seconds[name]:.2f} s; accent kept in {kept[name]} of {len(options.photos)}"
        )


if __name__ == "__main__":
    main()
