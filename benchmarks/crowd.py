"""Thirty visitors on one local server, each with their own 12 MP photo, moving k together."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

import kseg
from pictures import jpeg, sized
from visitor import Visitor, watched_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--features", default="color")
    options = parser.parse_args()
    bases = [sized(photo, 12.5) for photo in options.photos]
    # A different crop each, so that a mix-up would show in the error.
    photos = [jpeg(bases[n % len(bases)][:, 4 * n :]) for n in range(options.visitors)]
    with watched_server() as (address, samples), ExitStack() as stack:
        crowd = stack.enter_context(ThreadPoolExecutor(len(photos)))
        visitors = [Visitor(address, f"k=3&features={options.features}", stack) for _ in photos]
        waits = {"upload": list(crowd.map(Visitor.upload, visitors, photos)), "slider": []}
        for k in range(4, 9):
            waits["slider"] += crowd.map(Visitor.move, visitors, [k] * len(visitors))
    for name, values in waits.items():
        median, high = np.quantile(values, [0.5, 0.95])
        print(f"{name}: median {median:.2f} s, 95th percentile {high:.2f} s")
    errors = [kseg.segment(kseg.load(data), 8, features=options.features).rmse for data in photos]
    wrong = sum(f"{e:.2f}".encode() not in v.shown for v, e in zip(visitors, errors, strict=True))
    print(f"{wrong} did not get their own result. The server held {max(samples) / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
