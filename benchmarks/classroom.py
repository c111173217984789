"""Thirty Chromium visitors on one local server, each with their own 12 MP photo, moving k."""

import argparse
import threading
import time
from typing import Any

import numpy as np
import psutil

from dashboard import LOADED, PLAIN, STAMP, WAIT
from pictures import jpeg, sized

# isort: split
import kseg
from browser import PROJECTOR, chromium, server, settle


def together(pages: list[Any], acts: list[Any], texts: list[str]) -> list[float]:
    """Everyone acts as nearly at once as can be driven. Returns each one's wait."""
    for page, act, text in zip(pages, acts, texts, strict=True):
        condition = (
            f"document.querySelector('[data-testid=stMain]').textContent.includes({text!r}) && "
            f"{LOADED}"
        )
        page.evaluate(f"(condition) => {{ window.waited = ({WAIT})(condition) }}", condition)
        act(page)
    return [page.evaluate("window.waited") / 1000 for page in pages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--visitors", type=int, default=30)
    options = parser.parse_args()
    bases = [sized(photo, 12.5) for photo in options.photos]
    # A different crop each, so that a mix-up would show in the width and in the error.
    photos = [jpeg(bases[n % len(bases)][:, 4 * n :]) for n in range(options.visitors)]
    widths = [bases[n % len(bases)].shape[1] - 4 * n for n in range(options.visitors)]
    with server() as (address, process), chromium() as browser:
        memory, samples, done = psutil.Process(process.pid).memory_info, [0], threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                samples.append(memory().rss)

        threading.Thread(target=watch, daemon=True).start()
        pages = [browser.new_page(viewport=PROJECTOR) for _ in photos]
        for page in pages:
            page.set_default_timeout(120_000)
            page.add_init_script(STAMP)
            page.goto(f"{address}/{PLAIN}")
            settle(page)
        before = memory().rss
        files = [{"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": data} for data in photos]
        uploads = [
            lambda page, file=file: page.set_input_files("input[type=file]", file) for file in files
        ]
        waits = {
            "upload": together(pages, uploads, [f"{width} ×" for width in widths]),
            "slider": [],
        }
        ks = np.full(len(pages), 3)
        for turn in range(8):
            steps = [-1 if turn > 4 and n % 2 else 1 for n in range(len(pages))]
            ks += steps
            moves = [
                lambda page, step=step: page.keyboard.press(
                    "ArrowRight" if step > 0 else "ArrowLeft"
                )
                for step in steps
            ]
            for page in pages[: len(pages) * (turn == 0)]:
                page.get_by_role("slider").first.focus()
            waits["slider"] += together(pages, moves, [f"{k} clusters" for k in ks])
        wrong = 0
        for page, data, k in zip(pages, photos, ks, strict=True):
            expected = f"{kseg.segment(kseg.load(data), k).rmse:.2f}"
            wrong += (
                page.get_by_test_id("stMetricValue").first.inner_text() != expected
                or page.get_by_test_id("stException").count() > 0
            )
            page.close()
        time.sleep(15)
        done.set()
        for name, values in waits.items():
            print(
                f"{name}: median {np.median(values):.2f} s, 95th percentile "
                f"{np.quantile(values, 0.95):.2f} s"
            )
        print(f"visitors with an error or a result that is not their own: {wrong}")
        print(
            f"server: {before / 1e6:.0f} MB before the uploads, {max(samples) / 1e6:.0f} MB at "
            f"most, {memory().rss / 1e6:.0f} MB after they left"
        )


if __name__ == "__main__":
    main()
