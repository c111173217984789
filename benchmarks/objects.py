"""Count objects in photos, leaves and drawn trays, beside a plain scikit-image pipeline."""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import measure

import kseg
from kseg.support.arrays import Array
from matching import f1, otsu_watershed
from pictures import timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from trays import OUTLINES, tray  # noqa: E402

TRAYS = {20: (1600, 1200), 100: (1600, 1200), 300: (2000, 1500), 2000: (4000, 3000)}
MEASURES = "area", "axis_major_length", "axis_minor_length", "perimeter", "intensity_mean"


def plain(pixels: Array) -> int:
    return len(measure.regionprops_table(otsu_watershed(pixels), pixels, MEASURES)["area"])


def labels(pixels: Array) -> Array | None:
    """None if kseg asks for an example."""
    try:
        return kseg.objects(pixels).labels
    except kseg.PictureError:
        return None


def ours(pixels: Array) -> int:
    found = kseg.objects(pixels)
    assert found.labels.max() == len(found.table)
    return len(found)


def true_mask(file: Path) -> Array:
    return np.asarray(Image.open(file.with_name(f"{file.stem}_mask.png")))


def score_leaves(folder: Path) -> None:
    overlaps, wrong = [], {}
    for file in sorted(folder.glob("*.jpg")):
        found, leaf = labels(kseg.load(file).pixels), true_mask(file)[..., :3].max(axis=2) > 60
        found = np.zeros(leaf.shape, int) if found is None else found
        overlaps.append((leaf & (found > 0)).sum() / (leaf | (found > 0)).sum())
        if found.max() != 1:
            wrong[file.name] = int(found.max())
    print(f"One object in {len(overlaps) - len(wrong)} of {len(overlaps)} leaves; others: {wrong}")
    print(f"IoU with people's masks: mean {np.mean(overlaps):.4f}, least {min(overlaps):.3f}")


def score_nuclei(folder: Path) -> None:
    """On the odd numbers, as the even ones are for tuning."""
    scores, peers = [], []
    for file in sorted(folder.glob("*[13579].jpg")):
        pixels, true = kseg.load(file).pixels, true_mask(file)
        peers.append(f1(true, otsu_watershed(pixels)))
        if (found := labels(pixels)) is not None:
            scores.append(f1(true, found))
    print(
        f"{folder.name}: F1 {sum(scores) / len(peers):.3f} with {len(peers) - len(scores)} of "
        f"{len(peers)} refused, {sum(scores) / max(1, len(scores)):.3f} on the rest; "
        f"plain pipeline {np.mean(peers):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="a folder of photos to count")
    parser.add_argument("--leaves", type=Path, help="a folder of photos of one leaf each")
    parser.add_argument("--nuclei", type=Path, nargs="*", default=[], help="folders with masks")
    parser.add_argument("--seed", type=int, default=100, help="of the drawn trays")
    options = parser.parse_args()
    for file in sorted(options.photos.glob("*.jpg")) if options.photos else ():
        pixels = kseg.load(file).pixels
        answer = "asks for an example" if (found := labels(pixels)) is None else found.max()
        print(f"{file.name}: {answer}; plain pipeline {plain(pixels)}")
    if options.leaves:
        score_leaves(options.leaves)
    for folder in options.nuclei:
        score_nuclei(folder)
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
