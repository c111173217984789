"""Time the dashboard in Chromium: an upload, the k slider, each view and each page."""

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pictures import jpeg, sized

# isort: split
from browser import PROJECTOR, chromium, server, settle

# Resolves, with the time since the last input, once the condition holds and a frame is painted.
WAIT = """(condition) => new Promise((done, fail) => {
  setTimeout(() => fail(`${location.href} never showed ${condition}`), 60000);
  const holds = new Function(`return ${condition}`);
  const finish = () => done(performance.now() - window.began);
  const look = () => holds() ? requestAnimationFrame(finish) : setTimeout(look, 4);
  look();
})"""
STAMP = (
    "for (const kind of ['keydown', 'click', 'change']) addEventListener(kind, () => "
    "window.began = performance.now(), true)"
)
# Segment's picture is drawn by the browser, and says which caption it goes with once it is.
LOADED = (
    "[...document.querySelectorAll('[data-testid=stMain] img')].every((image) => image.complete)"
    " && [...document.querySelectorAll('[data-shown]')].every((stage) =>"
    " document.querySelector('[data-testid=stMain]').textContent.includes(stage.dataset.shown))"
)
_IDLE = (
    "document.querySelector('[data-test-script-state=notRunning]') && "
    "!document.querySelector('[data-stale=true]')"
)
PAGES = {
    "Compare": "Scores",
    "Tune": "Suggested: k",
    "Step by step": "Place the starts",
    "Measure": "Add your pictures",
    "Learn": "Paint it with",
    "Segment": "The error is",
}
MODES = {  # what the page says once each is on, and what it then counts
    "Things": ("A neural network tells", "clusters"),
    "Own colours": ("3 own colours", "own colours"),
}
VIEWS = {
    "Segment": {
        "All three side by side": "Random error",
        "Clusters": "Outlines",
        "Each cluster": "1. ",
        "Regions": "connected regions",
    },
    "Compare": {
        "Error by iteration": "Each chart is",
        "Disagreement": "They disagree",
        "Luck of random starts": "Unluckiest",
    },
    "Tune": {"Radii": "Paler is better", "Kernel": "Automatic radii adapt"},
    "Step by step": {"Race": "Another random start"},
}


def seconds(page: Any, act: Callable[[], object], text: str, is_idle: bool = True) -> float:
    act()
    shown = f"document.querySelector('[data-testid=stApp]')?.textContent.includes({text!r})"
    waited = page.evaluate(WAIT, " && ".join([shown, LOADED, *[_IDLE] * is_idle])) / 1000
    settle(page)
    page.wait_for_timeout(700)
    return waited


def cut_out(page: Any) -> None:
    """The first click comes as soon as it can, so the wait includes encoding the picture."""
    preview = "document.querySelector('.st-key-lifted img')"

    def click(x: float, y: float) -> float:
        before = page.evaluate(f"{preview}?.src ?? ''")
        box = page.locator(".stage[style*='--ratio']").bounding_box()
        page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
        shown = f"{preview}?.complete && {preview}.src != {before!r}"
        return page.evaluate(WAIT, shown) / 1000

    page.get_by_text("Cut-out", exact=True).click()
    print(f"first outline: {click(0.5, 0.5):.2f} s")
    waits = []
    for x, y in (0.3, 0.6), (0.7, 0.6), (0.5, 0.7), (0.35, 0.4), (0.65, 0.4):
        settle(page)
        page.wait_for_timeout(700)
        waits.append(click(x, y))
    print(f"further clicks: median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s")
    page.get_by_text("Colours", exact=True).click()
    settle(page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", help='a photo, or "noise"')
    parser.add_argument("--sizes", type=float, nargs="+", default=[12], help="megapixels")
    options = parser.parse_args()
    with server() as (address, _), chromium() as browser:
        for megapixels in options.sizes:
            pixels = sized(
                options.photo if options.photo == "noise" else Path(options.photo), megapixels
            )
            print(f"\n{megapixels:g} megapixels")
            visit(browser.new_page(viewport=PROJECTOR), address, jpeg(pixels))


def visit(page: Any, address: str, data: bytes) -> None:
    received: list[int] = []
    page.on(
        "websocket",
        lambda socket: socket.on("framereceived", lambda frame: received.append(len(frame))),
    )
    page.on(
        "response", lambda response: received.append(int(response.headers.get("content-length", 0)))
    )
    page.add_init_script(STAMP)
    page.goto(address)
    settle(page)
    page.wait_for_timeout(2000)
    file = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": data}
    waited = seconds(
        page, lambda: page.set_input_files("input[type=file]", file), "Remove this picture"
    )
    print(f"upload to result: {waited:.2f} s")

    def slide(key: str, k: int, what: str = "clusters") -> float:
        return seconds(
            page, lambda: page.get_by_role("slider").first.press(key), f"{k} {what}", False
        )

    def slide_up(title: str, what: str = "clusters") -> None:
        received.clear()
        waits = [slide("ArrowRight", k, what) for k in range(4, 9)]
        print(
            f"{title}, k = 4 to 8: median {statistics.median(waits):.2f} s, "
            f"worst {max(waits):.2f} s, {sum(received) / 5000:.0f} kB a move"
        )

    def reset() -> None:
        page.get_by_role("button", name="Reset the settings").click()
        settle(page)

    slide_up("slider")
    print(
        f"slider, k = 32: {[slide('ArrowRight', k) for k in (*range(9, 17), 20, 24, 32)][-1]:.2f} s"
    )
    reset()
    for choice, (text, what) in MODES.items():
        if choice == "Own colours":
            seconds(page, page.get_by_text("Poster", exact=True).click, "3 clusters")
        press = page.get_by_text(choice, exact=True).click
        print(f"{choice}: {seconds(page, press, text):.2f} s")
        slide_up(f"slider with {choice}", what)
        reset()
    cut_out(page)

    def open_page(name: str) -> float:
        return seconds(page, page.get_by_role("link", name=name).first.click, PAGES[name])

    first = {name: open_page(name) for name in PAGES}
    for name in PAGES:
        print(f"{name}: first visit {first[name]:.2f} s, again {open_page(name):.2f} s")
    for name, views in VIEWS.items():
        open_page(name)
        for view, text in views.items():
            control = page.get_by_test_id("stMain").get_by_text(view, exact=True).first
            print(f"{name}, {view}: {seconds(page, control.click, text):.2f} s")
    page.close()


if __name__ == "__main__":
    main()
