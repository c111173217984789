"""Over a Berkeley folder: each start's error against scikit-learn's best of ten, and choosing k."""

import time
from collections import Counter
from functools import partial

import pandas as pd

from berkeley import parser, pictures
from speed import rmse, with_kseg, with_sklearn

# isort: split
import kseg
from drawings import patches
from kseg.cluster.choosing_k import suggest

TOOLS = {
    "scikit-learn, best of ten": partial(with_sklearn, n_init=10),
    "scikit-learn, one run": partial(with_sklearn, n_init=1),
    "default (Gaussian)": with_kseg,
    **{
        kernel: partial(with_kseg, kernel=kernel)
        for kernel in ("laplacian", "cauchy", "polynomial")
    },
    **{init: partial(with_kseg, init=init) for init in ("subtractive", "kmeans++", "random")},
    "published radii": partial(with_kseg, ra=0.5, rb=1.2),
}
RULES = ("k", "silhouette", "knee", "chiu")


def main() -> None:
    rows, opinions = [], []
    for picture, _ in pictures(parser(__doc__).parse_args()):
        opinions.append(suggest(picture.table.cloud()))
        for k in (3, 5, 8, 16):
            for name, tool in TOOLS.items():
                began = time.perf_counter()
                found = tool(picture.pixels, k)
                seconds = time.perf_counter() - began
                rows.append(
                    {
                        "k": k,
                        "tool": name,
                        "ms": 1000 * seconds,
                        "rmse": rmse(picture.pixels, *found),
                    }
                )
    means = pd.DataFrame(rows).pivot_table(index="tool", columns="k", sort=False)
    print("Mean RMSE above the best of ten (%)")
    print((100 * (means.rmse / means.rmse.iloc[0] - 1)).round(3).to_string())
    print(f"\nMean time (ms)\n{means.ms.round().to_string()}\n")

    cases = [
        (count, seed % 2 == 1, 50_000 + 100 * count + seed)
        for count in range(2, 11)
        for seed in range(20)
    ]
    drawn = [
        (count, rare, suggest(kseg.load(patches(seed, count, rare)).table.cloud()))
        for count, rare, seed in cases
    ]
    for rule in RULES:
        right = Counter(rare for count, rare, found in drawn if getattr(found, rule) == count)
        on_photos = sorted(Counter(getattr(found, rule) or 0 for found in opinions).items())
        print(
            f"{rule}: right on {right[False]} of 90, and {right[True]} of 90 with a 2% colour; "
            f"photos {on_photos}"
        )


if __name__ == "__main__":
    main()
