"""Teaching against people's masks, beside the ways of pliman and ilastik, from the same strokes."""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import berkeley
import kseg
from kseg.features.learned import RECENT
from kseg.picture.picture import resample
from kseg.reading.mask_classes import MaskClasses
from kseg.reading.masks import load_mask
from kseg.shapes.working_copy import shrunk
from kseg.support.arrays import Array
from pictures import sized, timed
from strokes import strokes

NAMES = ["paper", "healthy", "diseased"]
Labeller = Callable[[Array], Array]


@cache
def leaf(path: Path) -> tuple[kseg.Picture, Array]:
    mask = load_mask(path.with_name(f"{path.stem}_mask.png"))
    return kseg.load(path), MaskClasses([(0, 0, 0), (0, 176, 0), (255, 0, 0)]).of_pixels(mask)


def with_kseg(painted: list, **options: str) -> Labeller:
    names = list(map(str, range(max(3, *(marks.max() + 1 for _, marks in painted)))))
    model = kseg.teach(painted, names, **options)
    return lambda pixels: kseg.apply(model, pixels).labels


def with_peer(make: Callable, describe: Callable, painted: list, side: int = 512) -> Labeller:
    small = [shrunk(pixels, side) for pixels, _ in painted]
    marks = [resample(own, *one.shape[:2]) for one, (_, own) in zip(small, painted, strict=True)]
    x = np.vstack([describe(one)[own >= 0] for one, own in zip(small, marks, strict=True)])
    learner = make().fit(x, np.concatenate([own[own >= 0] for own in marks]))

    def label(pixels: Array) -> Array:
        cues = describe(shrunk(pixels, side))
        found = learner.predict(cues.reshape(-1, cues.shape[2])).reshape(cues.shape[:2])
        return resample(found, *pixels.shape[:2])

    return label


TOOLS: dict[str, Callable[[list], Labeller]] = {
    "kseg": with_kseg,
    "kseg, colour alone": partial(with_kseg, features="color"),
    "logistic on RGB": partial(
        with_peer, partial(LogisticRegression, C=100, max_iter=500), lambda p: p / 255
    ),
    "forest on filters": partial(
        with_peer,
        partial(RandomForestClassifier, 100, n_jobs=-1, random_state=0),
        partial(multiscale_basic_features, channel_axis=-1, sigma_min=1, sigma_max=8),
    ),
}


def scores(label: Labeller, paths: list[Path]) -> tuple[float, float, float]:
    """Mean severity error in points, Lin's concordance, and the IoU of all the lesion pixels."""
    rows = []
    for picture, truth in map(leaf, paths):
        found = label(picture.pixels)
        ours, theirs = found == 2, truth == 2
        shares = ours.sum() / max((found > 0).sum(), 1), theirs.sum() / (truth > 0).sum()
        rows.append((*np.multiply(shares, 100), (ours & theirs).sum(), (ours | theirs).sum()))
    ours, theirs, both, either = np.array(rows).T
    apart = ours.var() + theirs.var() + (ours.mean() - theirs.mean()) ** 2
    concordance = 2 * np.cov(ours, theirs, bias=True)[0, 1] / apart
    return np.abs(ours - theirs).mean(), concordance, both.sum() / either.sum()


def report(title: str, rows: list) -> None:
    error, concordance, overlap = np.mean(rows, axis=0)
    each = ", ".join(f"{row[0]:.2f}" for row in rows)
    print(
        f"{title}: {error:.2f} points ({each}), concordance {concordance:.3f}, IoU {overlap:.3f}",
        flush=True,
    )


def on_leaves(train: list[Path], val: list[Path], tools: list[str], whole: bool) -> None:
    for name in tools:
        rows = []
        for generator in map(np.random.default_rng, range(5)):
            chosen = map(leaf, generator.choice(train, 40 if whole else 6, replace=False))
            painted = [(p.pixels, t if whole else strokes(t, 4, generator)) for p, t in chosen]
            rows.append(scores(TOOLS[name](painted), val))
        report(f"{'Forty masks' if whole else 'Six leaves'}, {name}", rows)


def choosing(paths: list[Path]) -> None:
    """Paint six of a set, each chosen by kseg or at random, and measure the whole set."""
    small = {path: shrunk(leaf(path)[0].pixels, 1024) for path in paths}
    for is_advised in (False, True):
        rows = []
        for generator in map(np.random.default_rng, range(8)):
            left, painted, model = list(generator.permutation(paths)), [], None
            for _ in range(6):
                if model and is_advised:
                    left.sort(key=lambda path, m=model: -kseg.apply(m, small[path]).doubt)
                picture, truth = leaf(left.pop(0))
                painted.append((picture, strokes(truth, 4, generator)))
                model = kseg.teach(painted, NAMES, [0])
            rows.append(scores(lambda pixels, m=model: kseg.apply(m, pixels).labels, paths))
        report("Chosen by kseg" if is_advised else "Chosen at random", rows)


def on_berkeley(folder: Path, tools: list[str]) -> None:
    """Two strokes in each segment of over 3%, of the first person's segmentation."""
    errors, generator = [], np.random.default_rng(0)
    for picture, truths in berkeley.pictures(
        argparse.Namespace(folder=folder, part="val", every=2)
    ):
        is_large = np.bincount(truths[0].ravel()) > 0.03 * truths[0].size
        truth = np.where(is_large, np.cumsum(is_large) - 1, -1)[truths[0]]
        if is_large.sum() > 1:
            painted = [(picture.pixels, strokes(truth, 2, generator, truth.shape[1]))]
            found = [TOOLS[name](painted)(picture.pixels) for name in tools]
            errors.append([(one != truth)[truth >= 0].mean() for one in found])
    for name, error in zip(tools, np.mean(errors, axis=0), strict=True):
        print(f"Within {len(errors)} Berkeley pictures, {name}: {error:.1%} wrong")


def backgrounds(paths: list[Path]) -> None:
    overlaps = []
    for picture, truth in map(leaf, paths):
        found = kseg.segment(picture, background="auto").labels >= 0
        overlaps.append((found & (truth > 0)).sum() / (found | (truth > 0)).sum())
    print(f"Plain background: IoU {np.mean(overlaps):.4f}, at worst {min(overlaps):.4f}")


def speed(train: list[Path]) -> None:
    generator = np.random.default_rng(0)
    painted = [(p.pixels, strokes(t, 4, generator)) for p, t in map(leaf, train[:6])]
    label, large = with_kseg(painted), sized(train[6], 12)
    print(f"Teaching six, features known: {timed(partial(with_kseg, painted))[0]:.2f} s")

    def afresh(pixels: Array) -> None:
        RECENT.discard(lambda key: True)
        label(pixels)

    print(f"Applying at 12 MP: {timed(partial(afresh, large))[0]:.2f} s")
    pixels, forest = leaf(train[6])[0].pixels, TOOLS["forest on filters"]
    own = timed(partial(afresh, pixels))[0]
    for side in (1024, 2048):
        peer = timed(partial(forest(painted, side=side), pixels))[0]
        print(f"At 2 MP: {own:.2f} s; the forest working {side} wide takes {peer / own:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("leaves", type=Path, help="holds train/ and val/")
    parser.add_argument("berkeley", type=Path)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument(
        "--only", nargs="+", help="strokes, masks, berkeley, next, background, speed"
    )
    options = parser.parse_args()
    train, val = (sorted((options.leaves / part).glob("*.jpg")) for part in ("train", "val"))
    RECENT.limit = 2_000_000_000  # Every draw sees the same pictures.
    parts = {
        "strokes": partial(on_leaves, train, val, options.tools, False),
        "masks": partial(on_leaves, train, val, ["kseg"], True),
        "berkeley": partial(on_berkeley, options.berkeley, options.tools),
        "next": partial(choosing, val),
        "background": partial(backgrounds, val),
        "speed": partial(speed, train),
    }
    for name in options.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
