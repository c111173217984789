"""What a visitor waits for on Measure, in Chromium: python benchmarks/measuring.py FOLDER"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from browser import PROJECTOR, chromium, server, settle

# From lifting the brush until the new overlay is about to be drawn.
WATCH = """stage => {
    window.waits = [];
    let lifted;
    stage.addEventListener("pointerup", () => (lifted = performance.now()), true);
    new MutationObserver(() => {
        if (!lifted || stage.ariaBusy) return;
        waits.push((performance.now() - lifted) / 1000);
        lifted = 0;
    }).observe(stage, { attributeFilter: ["aria-busy"] });
}"""


def timed(title: str, act: Callable[[], object], done: Any) -> None:
    began = time.perf_counter()
    act()
    while not done.count():
        if time.perf_counter() - began > 120:
            raise TimeoutError(title)
        time.sleep(0.03)
    print(f"{title}: {time.perf_counter() - began:.1f} s")


def strokes(page: Any, count: int = 10) -> list[float]:
    """Along the top edge, which is paper in every sample."""
    stage = page.locator(".stage")
    stage.evaluate(WATCH)
    box = stage.bounding_box()
    for number in range(count):
        left = box["x"] + box["width"] * (0.2 + 0.05 * number)
        page.mouse.move(left, box["y"] + 15)
        page.mouse.down()
        page.mouse.move(left + 30, box["y"] + 20, steps=5)
        page.mouse.up()
        page.wait_for_function(f"waits.length > {number}")
        page.wait_for_timeout(300)
    return page.evaluate("waits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of JPEG photos of leaves")
    photos = sorted(parser.parse_args().folder.glob("*.jpg"))
    with server() as (address, _), chromium() as browser:
        page = browser.new_page(viewport=PROJECTOR)
        for title in ("opening, on a fresh server", "opening again"):
            timed(title, lambda: page.goto(f"{address}/measure"), page.locator(".contact img"))
        page.get_by_role("tab", name="Classes").click()
        settle(page)
        page.get_by_role("button", name="Which should I paint next").click()
        settle(page)
        waits = strokes(page)
        painted = page.get_by_text("Painted ").inner_text().split()[1]
        print(
            f"stroke to overlay, with {painted} painted: median {statistics.median(waits):.2f} s, "
            f"worst {max(waits):.2f} s"
        )
        page.get_by_role("tab", name="Download").click()
        with page.expect_download(timeout=90_000) as waiting:
            page.get_by_role("button", name="Save the model").click()
        page = browser.new_page(viewport=PROJECTOR)
        page.goto(f"{address}/measure?classes=saved&step=classes")
        page.get_by_test_id("stMain").locator("input[type=file]").last.set_input_files(
            waiting.value.path()
        )
        page.locator(".contact img").first.wait_for()
        page.get_by_role("tab", name="Pictures").click()
        settle(page)
        timed(
            f"adding {len(photos)} photos",
            lambda: page.locator(".st-key-intake input[type=file]").set_input_files(photos),
            page.get_by_role("button", name=f"Open {photos[0].name}"),
        )
        check = page.get_by_role("tab", name="Check").click
        timed("measuring them", check, page.get_by_text(f"Measured {len(photos)} of"))


if __name__ == "__main__":
    main()
