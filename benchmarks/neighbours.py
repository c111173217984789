"""How long a visitor on a sample waits while another moves k on 100 megapixels, with cleaning."""

import io
import time

import psutil
from PIL import Image

import pictures  # noqa: F401 (it puts tests/ on the path)

# isort: split
from browser import PROJECTOR, chromium, server, settle, upload
from kseg.ui.samples import ASSETS

PATIENCE = 300_000


def main() -> None:
    Image.open(ASSETS / "meadow.jpg").resize((12_240, 8_160)).save(giant := io.BytesIO(), "JPEG")
    with server() as (address, process), chromium() as browser:
        large, small = (browser.new_page(viewport=PROJECTOR) for _ in range(2))
        for page, query in ((large, "?smooth=0.2&min_piece=0.01"), (small, "?sample=fig")):
            page.goto(f"{address}/{query}")
            settle(page)
        upload(large, {"giant.jpg": giant.getvalue()})
        watched = psutil.Process(process.pid)
        began, cpu, memory = time.monotonic(), sum(watched.cpu_times()[:2]), 0
        for _ in range(6):
            large.get_by_role("slider").first.press("ArrowRight")
            large.wait_for_timeout(500)
            memory = max(memory, watched.memory_info().rss)
        for k in (4, 5, 6):
            asked = time.monotonic()
            small.get_by_role("slider").first.press("ArrowRight")
            small.get_by_text(f"{k} clusters").wait_for(timeout=PATIENCE)
            print(f"The second visitor waits {time.monotonic() - asked:.2f} s for k = {k}.")
        while not large.get_by_text("9 clusters").count():
            large.wait_for_timeout(50)
            memory = max(memory, watched.memory_info().rss)
        print(
            f"The first has k = 9 {time.monotonic() - began:.1f} s after the first move, for "
            f"{sum(watched.cpu_times()[:2]) - cpu:.1f} s of CPU and {memory / 1e9:.1f} GB."
        )


if __name__ == "__main__":
    main()
