"""The six methods on a folder with ten seeds, beside a plain loop over scikit-learn and skfuzzy."""

import time

import numpy as np
import skfuzzy
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix
from sklearn.mixture import GaussianMixture

import berkeley
import kseg
from kseg.support.arrays import Array

SEEDS = 10
PEER_EVERY, PEER_SEEDS = 25, 2  # The loop is too slow to run whole.


def plain_runs(x: Array, seed: int) -> dict[str, tuple[Array, Array]]:
    means = KMeans(3, init="random", n_init=1, random_state=seed).fit(x)
    centers, shares = skfuzzy.cmeans(x.T, 3, 2, error=0.005, maxiter=300, seed=seed)[:2]
    mixture = GaussianMixture(3, init_params="random_from_data", random_state=seed).fit(x)
    return {
        "K-means": (means.cluster_centers_, means.labels_),
        "FCM": (centers, shares.argmax(axis=0)),
        "EM": (mixture.means_, mixture.predict(x)),
    }


def main() -> None:
    options = berkeley.parser(__doc__).parse_args()
    images, truths = (options.folder / name / options.part for name in ("images", "groundTruth"))
    began = time.perf_counter()
    scores = kseg.compare(images, k=3, truth=truths, seeds=SEEDS)
    summary = kseg.summarize(scores)
    ours = time.perf_counter() - began
    print(summary[summary["score"].isin(["rmse", "covering"])].round(3).to_string())

    options.every, errors, began = PEER_EVERY, {}, time.perf_counter()
    for picture, people in berkeley.pictures(options):
        x = picture.pixels.reshape(-1, 3).astype(float)
        for seed in range(PEER_SEEDS):
            for method, (centers, labels) in plain_runs(x, seed).items():
                errors.setdefault(method, []).append(np.square(x - centers[labels]).mean() ** 0.5)
                for truth in people:  # All three scores of agreement follow from this table.
                    contingency_matrix(labels, truth.ravel())
    theirs = (time.perf_counter() - began) * PEER_EVERY * SEEDS / PEER_SEEDS
    print(
        f"kseg {ours:.1f} s; the loop, for three of the six, {theirs:.0f} s: {theirs / ours:.0f}x"
    )
    same = scores[scores["picture"].isin(scores["picture"].unique()[::PEER_EVERY])]
    for method, values in errors.items():
        mean = same["rmse"][same["method"] == method].mean()
        print(f"{method}: RMSE {mean:.2f}, against the loop's {np.mean(values):.2f}")


if __name__ == "__main__":
    main()
