"""Time `kseg segment` on 40 JPEGs of 12 MP against decoding them, and see how it grows."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from PIL import Image

from pictures import jpeg, sized, timed

JOBS = {
    "each on its own, CSV": ["--export", "none"],
    "shared classes, CSV": ["--export", "none", "--shared"],
    "each on its own, CSV and pictures": [],
    "shared classes, CSV and pictures": ["--shared"],
}


def linked(folder: Path, photos: list[bytes], count: int) -> Path:
    """A folder of `count` files, which take those photos in turn."""
    folder.mkdir()
    for index in range(count):
        if index < len(photos):
            (folder / f"{index}.jpg").write_bytes(photos[index])
        else:
            os.link(folder / f"{index % len(photos)}.jpg", folder / f"{index}.jpg")
    return folder


def started(folder: Path, options: list[str]) -> psutil.Popen:
    line = ["segment", folder, "--out", f"{folder}-out", "--overwrite", *options]
    return psutil.Popen([sys.executable, "-m", "kseg", *line], stdout=subprocess.DEVNULL)


def seconds(folder: Path, options: list[str]) -> float:
    elapsed, status = timed(lambda: started(folder, options).wait())
    if status:
        raise SystemExit("kseg failed")
    return elapsed


def megabytes(folder: Path, options: list[str]) -> float:
    """The peaks of the command and of each of its workers, added up."""
    process, peaks = started(folder, options), {}
    while process.poll() is None:
        with suppress(psutil.Error):
            for one in (process, *process.children()):
                peaks[one.pid] = max(peaks.get(one.pid, 0), one.memory_info().rss)
        time.sleep(0.01)
    return sum(peaks.values()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--growth", action="store_true", help="also run 20 to 2,000 photos")
    options = parser.parse_args()
    large, small = ([jpeg(sized(one, size)) for one in options.photos] for size in (12, 1))
    with tempfile.TemporaryDirectory() as root:
        forty = linked(Path(root, "forty"), large, 40)
        decoding = timed(lambda: all(Image.open(file).load() for file in forty.iterdir()))[0]
        print(f"decoding 40 with Pillow, one after another: {decoding:.2f} s")
        for name, flags in JOBS.items():
            took = seconds(forty, flags)
            print(f"{name}: {took:.2f} s ({took / decoding:.2f}x)", flush=True)
        if not options.growth:
            return
        shared = JOBS["shared classes, CSV"]
        for count in (20, 200):
            peak = megabytes(linked(Path(root, f"large-{count}"), large, count), shared)
            print(f"shared classes, {count} of 12 MP: {peak:.0f} MB", flush=True)
        for count in (400, 2000):
            each = seconds(linked(Path(root, f"small-{count}"), small, count), shared) / count
            print(f"shared classes, {count} of 1 MP: {1000 * each:.1f} ms each", flush=True)


if __name__ == "__main__":
    main()
