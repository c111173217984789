"""Counting by example on nuclei, drawn scenes and photos, beside Otsu with a watershed."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import find_objects

import kseg
from kseg.support.arrays import Array
from matching import f1, otsu_watershed
from scenes import scene

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from trays import tray  # noqa: E402

# The clicks and boxes on each photo, which an AI model placed: what to count, and what not to.
PHOTOS = {
    "dish": ([(0.2436, 0.2125), (0.4469, 0.6996)], []),
    "dim-seeds": ([(0.3791, 0.304), (0.804, 0.8278)], []),
    "oysters-1": ([(0.4615, 0.6172), (0.5421, 0.8132)], [(0.3663, 0.315)]),
    "oysters-2": ([(0.7143, 0.4524), (0.4121, 0.4249), (0.3022, 0.4908), (0.4725, 0.3022)], []),
    "rosette-in-pot": ([(0.4396, 0.6667)], []),
    "rosette-on-bark": ([(0.3223, 0.5055, 0.7253, 0.8059)], []),
    "dish-with-bubbles": (
        {"large": [(0.315, 0.5421)], "small": [(0.4744, 0.3718)]},
        [(0.3297, 0.2454), (0.7912, 0.3077)],
    ),
    "yeast": (
        {"red": [(0.5073, 0.6538), (0.5916, 0.315)], "white": [(0.4907, 0.4543), (0.4739, 0.3871)]},
        [],
    ),
}


def boxes(labels: Array, seed: int) -> list[tuple[float, ...]]:
    """Around three things that the edge does not cut, picked at random."""
    height, width = labels.shape
    every = [
        (columns.start / width, rows.start / height, columns.stop / width, rows.stop / height)
        for rows, columns in filter(None, find_objects(labels))
    ]
    whole = [box for box in every if min(box) > 0 and max(box) < 1] or every
    return [whole[n] for n in np.random.default_rng(seed).permutation(len(whole))[:3]]


def odd_pictures(folder: Path) -> Iterator[tuple[str, Array, Array]]:
    for file in sorted(folder.glob("*[13579].jpg")):
        labels = np.asarray(Image.open(file.with_name(f"{file.stem}_mask.png")), int)
        yield f"{folder.name}-{file.stem}", kseg.load(file).pixels, labels


def keep(found: kseg.Objects, name: str, out: Path | None) -> None:
    if out:
        found.overlay(min(1600, 2 * max(found.picture.size))).save(out / f"{name}.png")


def score(title: str, pictures: Iterator[tuple[str, Array, Array]], out: Path | None) -> None:
    ours, peer = {}, []
    for seed, (name, pixels, labels) in enumerate(pictures):
        found = kseg.objects(pixels, like=boxes(labels, seed))
        ours[name] = f1(labels, found.labels)
        peer.append(f1(labels, otsu_watershed(pixels)))
        keep(found, name, out)
    worst = [f"{name} {ours[name]:.2f}" for name in sorted(ours, key=ours.__getitem__)[:3]]
    print(f"{title}: F1 {np.mean([*ours.values()]):.3f}, Otsu {np.mean(peer):.3f}; worst {worst}")


def speed() -> None:
    picture = kseg.load(tray(100, "pointed", (1632, 1224), seed=41))
    clicks = [(row["x"] / 1632, row["y"] / 1224) for row in kseg.objects(picture).rows[30::30]]
    kseg.objects(picture.pixels[:400, :400], like=[(0.4, 0.4, 0.6, 0.6)])  # loads the network
    began = time.perf_counter()
    first = len(found := kseg.objects(picture, like=clicks[:1]))
    between = time.perf_counter()
    second = len(found.changed(like=clicks[1:2]))
    print(
        f"100 seeds in 2 MP: {first} in {between - began:.2f} s; "
        f"with a further example, {second} in {time.perf_counter() - between:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nuclei", type=Path, nargs="*", default=[], help="folders with masks")
    parser.add_argument("--clutter", type=Path, help="a folder of photos to draw scenes on")
    parser.add_argument("--photos", type=Path, help="the folder of the photos that are listed here")
    parser.add_argument("--out", type=Path, help="a folder for the overlays")
    options = parser.parse_args()
    speed()
    for folder in options.nuclei:
        score(folder.name, odd_pictures(folder), options.out)
    if options.clutter:
        photos = sorted(options.clutter.glob("*.jpg"))
        drawn = ((f"scene-{seed}", *scene(photos, seed)) for seed in range(100, 116))
        score("drawn scenes", drawn, options.out)
    for name, (like, unlike) in PHOTOS.items() if options.photos else ():
        found = kseg.objects(options.photos / f"{name}.jpg", like=like, unlike=unlike)
        peer = otsu_watershed(found.picture.pixels).max()
        print(f"{name}: {found.counts or len(found)}, Otsu {peer}. {' '.join(found.notes)}")
        keep(found, name, options.out)


if __name__ == "__main__":
    main()
