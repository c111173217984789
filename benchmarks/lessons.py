"""Time Step by step in Chromium on 5,000 points: a step, and each kind of setting."""

import statistics
from typing import Any

import numpy as np

from dashboard import STAMP, WAIT

# isort: split
from browser import PROJECTOR, chromium, server, settle, upload

_PLAYER = "document.querySelector('.st-key-player [data-testid*=Isolated]').shadowRoot"
_STORY = f"{_PLAYER}.querySelector('.player').dataset.story"
_STEP = f"{_PLAYER}.querySelector('output').textContent"


def table() -> bytes:
    generator = np.random.default_rng(0)
    rows = generator.uniform(0, 10, (6, 2)).repeat(834, 0)[:5000] + generator.normal(size=(5000, 2))
    return "\n".join(["a,b", *(f"{a:.3f},{b:.3f}" for a, b in rows)]).encode()


def report(title: str, page: Any, key: str, shown: str, presses: int) -> None:
    times = []
    for _ in range(presses):
        before = page.evaluate(shown)
        page.keyboard.press(key)
        times.append(page.evaluate(WAIT, f"{shown} !== {before!r}") / 1000)
        settle(page)
    print(f"{title}: median {statistics.median(times):.3f} s, at worst {max(times):.3f}")


def main() -> None:
    with server() as (address, _), chromium() as browser:
        page = browser.new_context(viewport=PROJECTOR).new_page()
        page.add_init_script(STAMP)
        for refine in "kmeans", "fcm", "em":
            page.goto(f"{address}/steps?data=table&k=3&ra=0.15&rb=0.5&sigma=0.2&refine={refine}")
            settle(page)
            upload(page, {"points.csv": table()})
            report(f"{refine}, a step", page, "PageDown", _STEP, 12)
            for name in "Number of clusters", "radius, ra", "sigma":
                page.get_by_role("slider", name=name).focus()
                report(f"{refine}, {name}", page, "ArrowRight", _STORY, 4)


if __name__ == "__main__":
    main()
