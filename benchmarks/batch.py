"""Time `kseg segment` on 40 JPEGs of 12 MP against decoding them, and its memory at 20 and 200."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image

from pictures import jpeg, sized, timed


def run(files: list[Path], options: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "kseg", "segment", *files, *options], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit("kseg failed")
    return time.perf_counter() - began, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    photos = [jpeg(sized(photo, 12)) for photo in parser.parse_args().photos]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{index}.jpg" for index in range(200)]
        for index, file in enumerate(files):
            file.write_bytes(photos[index % len(photos)])
        decoding = timed(lambda: all(Image.open(file).load() for file in files[:40]))[0]
        print(f"decoding 40 with Pillow, one after another: {decoding:.1f} s")
        out = ["--out", f"{folder}/out", "--overwrite"]
        jobs = {
            "each on its own, CSV": [*out, "--export", "none"],
            "shared classes, CSV": [*out, "--export", "none", "--shared"],
            "each on its own, CSV and pictures": out,
            "shared classes, CSV and pictures": [*out, "--shared"],
        }
        for name, options in jobs.items():
            seconds = run(files[:40], options)[0]
            memory = " and ".join(
                f"{run(files[:count], options)[1]:.0f} MB for {count}"
                for count in (20, 200)
                if "CSV and" not in name
            )
            print(f"{name}: {seconds:.1f} s ({seconds / decoding:.2f}x) {memory}", flush=True)


if __name__ == "__main__":
    main()
