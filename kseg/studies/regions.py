"""Regions as one more method: scored, painted and saved with each region's mean colour."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from kseg.color.names import color_names
from kseg.color.spaces import to_bytes, to_hex
from kseg.output import export, render
from kseg.picture.picture import Picture, subsample
from kseg.segmentation.regions import regions
from kseg.segmentation.scores import Tally, tally_pixels
from kseg.shapes.pieces import label_sums
from kseg.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Regions:
    labels: Array  # H x W: 0 .. k-1, or -1 where a pixel is left out
    centers: Array  # k x 3 sRGB levels
    tally: Tally
    seconds: float

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def shares(self) -> Array:
        return self.tally.counts / self.tally.counts.sum()

    def reduced(self, side: int) -> "Regions":
        return replace(self, labels=subsample(self.labels, side))


def find_regions(picture: Picture, features: str) -> Regions:
    began = time.perf_counter()
    labels = regions(picture, features)
    seconds = time.perf_counter() - began
    sums = label_sums(picture.pixels, labels, int(labels.max()) + 1)
    colors = (sums[1:4] / sums[0]).T
    return Regions(labels, colors, tally_pixels(picture.pixels, labels, colors), seconds)


def _painted_png(found: Regions) -> bytes:
    opaque = np.column_stack([found.centers, np.full(found.k, 255)])
    return render.encode(Image.fromarray(to_bytes(np.vstack([opaque, [0] * 4]))[found.labels]))


def _labels_png(found: Regions) -> bytes:
    """As for clusters, but 16-bit, with 65535 for left out, if there are more than 255."""
    if found.k > 255:
        return render.encode(Image.fromarray(found.labels.astype(np.uint16)))
    return render.encode(render.indexed(found.labels, render.distinct_colors(found.k)))


def _palette_csv(found: Regions) -> bytes:
    columns = {
        "label": range(found.k),
        "name": color_names(found.centers),
        "hex": map(to_hex, found.centers),
        **dict(zip(("red", "green", "blue"), to_bytes(found.centers).T.tolist(), strict=True)),
        "pixels": found.tally.counts.tolist(),
        "share": found.shares.tolist(),
    }
    rows = zip(*columns.values(), strict=True)
    return export.csv_bytes([dict(zip(columns, row, strict=True)) for row in rows])


# By their kinds in `export.EXPORTS`.
FILES: dict[str, Callable[[Regions], bytes]] = {
    "image": _painted_png,
    "labels": _labels_png,
    "csv": _palette_csv,
}
