"""Time kseg beside its peers in one run: a uint8 array in, a label for every pixel out."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import faiss
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.cluster import KMeans

import kseg
from kseg.segmentation.scores import tally_pixels
from kseg.support.arrays import Array
from pictures import sized, timed


def with_kseg(pixels: Array, k: int, **settings: object) -> tuple[Array, Array]:
    result = kseg.segment(pixels, k=k, **settings)
    return result.labels, result.centers


def with_faiss(pixels: Array, k: int) -> tuple[Array, Array]:
    points, model = pixels.reshape(-1, 3).astype(np.float32), faiss.Kmeans(3, k)
    model.train(points)
    return model.assign(points)[1], model.centroids


def with_sklearn(pixels: Array, k: int, **options: object) -> tuple[Array, Array]:
    model = KMeans(k, random_state=0, **options).fit(pixels.reshape(-1, 3).astype(np.float32))
    return model.labels_, model.cluster_centers_


def with_opencv(pixels: Array, k: int) -> tuple[Array, Array]:
    until = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 100, 1.0
    cv2.setRNGSeed(0)
    return cv2.kmeans(
        pixels.reshape(-1, 3).astype(np.float32), k, None, until, 1, cv2.KMEANS_PP_CENTERS
    )[1:]


def with_pillow(method: Image.Quantize, pixels: Array, k: int) -> tuple[Array, Array]:
    image = Image.fromarray(pixels).quantize(k, method)
    return np.asarray(image), np.reshape(image.getpalette(), (-1, 3))


TOOLS: dict[str, Callable[[Array, int], tuple[Array, Array]]] = {
    "kseg": with_kseg,
    "faiss": with_faiss,
    "scikit-learn": with_sklearn,
    "OpenCV": with_opencv,
    "median cut": partial(with_pillow, Image.Quantize.MEDIANCUT),
    "octree": partial(with_pillow, Image.Quantize.FASTOCTREE),
}


def rmse(pixels: Array, labels: Array, centers: Array) -> float:
    return tally_pixels(
        pixels, labels.reshape(pixels.shape[:2]).astype(np.int16), centers.astype(float)
    ).rmse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", help='photos, or "noise"')
    parser.add_argument(
        "--sizes", type=float, nargs="+", default=[0.15, 4, 12], help="megapixels; 0 for as it is"
    )
    parser.add_argument("--k", type=int, nargs="+", default=[3, 8])
    parser.add_argument("--peers", nargs="*", choices=list(TOOLS)[1:], default=list(TOOLS)[1:])
    parser.add_argument(
        "--same-starts", action="store_true", help="also run scikit-learn from kseg's starts"
    )
    options, rows = parser.parse_args(), []
    for photo in options.photos:
        for size in options.sizes:
            pixels = sized(photo, size) if size else kseg.load(photo).pixels
            for k in options.k:
                tools = {name: TOOLS[name] for name in ("kseg", *options.peers)}
                if options.same_starts:
                    tools["same starts"] = partial(
                        with_sklearn, init=kseg.segment(pixels, k=k).starts, n_init=1
                    )
                for name, tool in tools.items():
                    seconds, found = timed(partial(tool, pixels, k), 7 if 0 < size < 1 else 3)
                    rows.append(
                        {
                            "MP": size,
                            "k": k,
                            "tool": name,
                            "seconds": seconds,
                            "rmse": rmse(pixels, *found),
                        }
                    )
                    rows[-1]["times kseg"] = (
                        seconds
                        / next(row for row in rows[::-1] if row["tool"] == "kseg")["seconds"]
                    )
                latest = rows[-len(tools) :]
                cells = [
                    f"{row['tool']} {row['seconds']:.3f} s ({row['times kseg']:.1f}x) RMSE "
                    f"{row['rmse']:.3f}"
                    for row in latest
                ]
                print(f"{Path(photo).name}, {size:g} MP, k = {k}: {'; '.join(cells)}", flush=True)
    means = {
        "seconds": "mean",
        "times kseg": lambda ratios: np.exp(np.log(ratios).mean()),
        "rmse": "mean",
    }
    print("\nMeans over the pictures (geometric for the ratio)")
    print(
        pd.DataFrame(rows).groupby(["MP", "k", "tool"], sort=False).agg(means).round(3).to_string()
    )


if __name__ == "__main__":
    main()
