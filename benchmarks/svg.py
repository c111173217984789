"""The SVG export's time, size and match with its result, as librsvg's rsvg-convert draws it."""

import argparse
import io
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import kseg
from kseg.output.svg import svg
from kseg.segmentation.settings import CLEANING
from pictures import timed

SAME = 8  # levels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--k", type=int, default=8)
    options = parser.parse_args()
    for file in options.photos:
        for name in ("light", "off"):
            result = kseg.segment(kseg.load(file), options.k, **CLEANING[name])
            seconds, data = timed(partial(svg, result), 1)
            png = subprocess.run(["rsvg-convert"], input=data, capture_output=True, check=True)
            drawn = np.asarray(Image.open(io.BytesIO(png.stdout)).convert("RGBA"), np.int16)
            match = (np.abs(drawn[..., :3] - result.image).max(axis=2) <= SAME).mean()
            print(
                f"{file.name}, cleaning {name}: {seconds:.2f} s, {len(data) / 1e6:.2f} MB, "
                f"{match:.1%} match, {np.count_nonzero(drawn[..., 3] < 255)} pixels of gap"
            )


if __name__ == "__main__":
    main()
