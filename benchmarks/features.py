"""Time each feature through the library and the command line, and FCM and EM beside their peers."""

import argparse
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import skfuzzy
from PIL import Image
from sklearn.mixture import GaussianMixture

import kseg
from kseg.cluster.points import VARIANCE_FLOOR
from kseg.features.learned import RECENT
from kseg.output import export
from kseg.segmentation.settings import CLEANING
from kseg.support.arrays import Array
from pictures import jpeg, sized, timed


def python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def afresh(work: Callable[..., object], *arguments: object, **settings: object) -> None:
    RECENT.discard(lambda key: True)
    work(*arguments, **settings)


def features(pixels: Array, file: Path) -> dict[str, Callable[[], object]]:
    segment, result = partial(kseg.segment, pixels), kseg.segment(pixels)
    return {
        "Pillow: decode": lambda: Image.open(file).load(),
        "Pillow: decode to an array": lambda: np.asarray(Image.open(file)),
        "file to labels": lambda: kseg.segment(kseg.load(file)),
        **{f"k = {k}": partial(segment, k) for k in (3, 8, 32, "auto")},
        "k = 3 with scores and image": lambda: ((found := segment()).rmse, found.image),
        **{refine: partial(segment, refine=refine) for refine in ("fcm", "ifcm", "em")},
        "lab": partial(segment, space="lab"),
        "compare": partial(kseg.compare, pixels),
        "strong cleaning": partial(segment, **CLEANING["strong"]),
        "k = 64, light cleaning": partial(segment, 64, **CLEANING["light"]),
        "regions": partial(kseg.regions, pixels),
        "place": partial(segment, 4, features="place"),
        "things": partial(afresh, segment, 4, features="things"),
        "regions with things": partial(afresh, kseg.regions, pixels, "things"),
        "plain background": partial(segment, background="auto"),
        "palette": partial(kseg.palette, pixels, 5),
        "SVG": partial(export.files, kseg.segment(pixels, 4, **CLEANING["light"]), ["svg"]),
        "label map and masks": partial(export.files, result, ["labels", "masks"]),
        **{
            f"kseg segment --k {k}": partial(python, "-m", "kseg", "segment", file, "--k", k)
            for k in (3, 8, 32)
        },
        "kseg segment --features things": partial(
            python, "-m", "kseg", "segment", file, "--features", "things"
        ),
        "kseg compare": partial(python, "-m", "kseg", "compare", file),
    }


def peak_megabytes(pixels: Array) -> float:
    tracemalloc.start()
    kseg.segment(pixels).rmse  # noqa: B018
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def soft_peers(pixels: Array) -> None:
    """From the same starts. scikit-fuzzy stops at its documentation's usual 0.005."""
    points, starts = pixels.reshape(-1, 3).astype(float), kseg.segment(pixels, init="random").starts
    nearness = 1 / (np.square(points - starts[:, None]).sum(axis=2) + 1e-9)
    groups = [points[nearness.argmax(axis=0) == index] for index in range(3)]

    def fcm() -> Array:
        return skfuzzy.cmeans(points.T, 3, 2, 0.005, 1000, init=nearness / nearness.sum(axis=0))[0]

    def em(**options: float) -> Array:
        mixture = GaussianMixture(
            3,
            reg_covar=VARIANCE_FLOOR,
            init_params="random_from_data",
            means_init=[group.mean(axis=0) for group in groups],
            weights_init=[len(group) / len(points) for group in groups],
            precisions_init=[np.linalg.inv(np.cov(group.T)) for group in groups],
            **options,
        )
        mixture.fit_predict(points)
        return mixture.means_

    peers = {"fcm": fcm, "em": em, "em, with scikit-learn run to 1e-5": partial(em, tol=1e-5)}
    for name, peer in peers.items():
        refine = name.split(",")[0]
        ours, result = timed(partial(kseg.segment, pixels, init=starts, refine=refine))
        theirs, centers = timed(peer)
        gap = np.abs(result.trace.states[-1].centers - centers).max()
        print(
            f"{name} at 1.5 MP: {ours:.3f} s against {theirs:.1f} s ({theirs / ours:.0f}x); "
            f"centres within {gap:.1f} levels"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", help='a photo, or "noise"')
    parser.add_argument("--sizes", type=float, nargs="+", default=[0.15, 1.5, 4, 12, 48])
    options, columns = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as folder:
        for size in options.sizes:
            (file := Path(folder) / "photo.jpg").write_bytes(jpeg(sized(options.photo, size)))
            pixels = sized("noise", size) if options.photo == "noise" else kseg.load(file).pixels
            columns[size] = {name: timed(work)[0] for name, work in features(pixels, file).items()}
            columns[size]["peak MB beyond the picture"] = peak_megabytes(pixels)
    print(f"Seconds, by megapixels\n{pd.DataFrame(columns).round(3).to_string()}\n")
    for words in (
        ("-c", "import numpy, PIL.Image"),
        ("-c", "import kseg"),
        ("-m", "kseg", "--help"),
    ):
        print(f"python {' '.join(words)}: {timed(partial(python, *words), 9)[0]:.3f} s")
    if options.photo != "noise":
        soft_peers(sized(options.photo, 1.5))


if __name__ == "__main__":
    main()
