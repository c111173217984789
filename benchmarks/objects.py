"""Count objects in photos, leaves and drawn trays, beside a plain scikit-image pipeline."""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

import kseg
from kseg.support.arrays import Array
from pictures import timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from trays import OUTLINES, tray  # noqa: E402

TRAYS = {20: (1600, 1200), 100: (1600, 1200), 300: (2000, 1500), 2000: (4000, 3000)}
MEASURES = "area", "axis_major_length", "axis_minor_length", "perimeter", "intensity_mean"


def plain(pixels: Array) -> int:
    """Otsu's threshold on the difference from the rim, then a watershed over the whole picture."""
    unlike = np.linalg.norm(pixels - np.median(pixels[0], axis=0).astype(np.float32), axis=2)
    mask = ndimage.binary_fill_holes(unlike > filters.threshold_otsu(unlike))
    distance = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(distance, max(3, int(np.quantile(distance[mask], 0.95))))
    markers = mask * 0
    markers[*peaks.T] = range(1, len(peaks) + 1)
    labels = segmentation.watershed(-distance, markers, mask=mask)
    return len(measure.regionprops_table(labels, pixels, MEASURES)["area"])


def ours(pixels: Array) -> int:
    found = kseg.objects(pixels)
    assert found.labels.max() == len(found.table)
    return len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="a folder of photos to count")
    parser.add_argument("--leaves", type=Path, help="a folder of photos of one leaf each")
    parser.add_argument("--seed", type=int, default=100, help="of the drawn trays")
    options = parser.parse_args()
    for file in sorted(options.photos.glob("*.jpg")) if options.photos else ():
        pixels = kseg.load(file).pixels
        print(f"{file.name}: {ours(pixels)}; plain pipeline {plain(pixels)}")
    if options.leaves:
        counts = {file.name: ours(kseg.load(file).pixels) for file in options.leaves.glob("*.jpg")}
        wrong = {name: count for name, count in counts.items() if count != 1}
        print(f"One object in {len(counts) - len(wrong)} of {len(counts)} leaves; others: {wrong}")
    for count, size in TRAYS.items():
        found = {
            kind: ours(kseg.load(tray(count, kind, size, options.seed + count + n)).pixels)
            for n, kind in enumerate([*OUTLINES, "mixed"])
        }
        print(f"{count} seeds: {found}")
    pixels = kseg.load(tray(1000, "oval", (4000, 3000), options.seed)).pixels
    (fast, count), (slow, theirs) = timed(partial(ours, pixels)), timed(partial(plain, pixels), 1)
    print(f"12 MP, 1,000 seeds: {count} in {fast:.2f} s; plain pipeline {theirs} in {slow:.2f} s")


if __name__ == "__main__":
    main()
