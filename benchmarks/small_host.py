"""A crowd that tries every costly thing at once, on a server with little memory.

Run it in a container or cgroup with that limit, or compare the peak that it prints.
"""

import argparse
import io
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from pictures import jpeg, sized
from visitor import Visitor, watched_server

# A page, a link, and a download to ask for.
VISITS = [
    ("", "k=8&three=1", "Picture as PNG"),
    ("", "k=4&view=poster&smooth=0.2&min_piece=0.01", "Vector shapes as SVG"),
    ("", "k=5&paint=own", "Card to share: before and after"),
    ("", "k=64&view=outlines&smooth=0.2", "Picture as PNG"),
    ("", "view=regions", "Label map"),
    ("", "k=4&features=place&crop=0,0,0.9,0.9", "Cut-out"),
    ("", "k=6&refine=em&space=lab", "A mask per class"),
    ("compare", "k=4", None),
    ("tune", "k=4", None),
    ("tune", "k=4&tab=file-size", None),
    ("steps", "k=4&view=race", None),
    ("learn", "tab=how-many", None),
    ("measure", "classes=all&step=check", None),
]
WITH_NETWORKS = [
    ("", "k=4&features=things", "Picture as PNG"),
    ("", "view=cut-out&keep=0.5,0.5", None),
    ("measure", "step=check", None),
]


def awkward(photo: str) -> list[bytes]:
    """Files at and past a gigabyte's limits: by size, by colours, by depth and by format."""
    deep, heic = io.BytesIO(), io.BytesIO()
    tifffile.imwrite(deep, sized(photo, 6).astype(np.uint16) * 16)
    pillow_heif.from_pillow(Image.fromarray(sized(photo, 24.5))).save(
        heic, enc_params={"preset": "ultrafast"}
    )
    large = [jpeg(sized(photo, megapixels)) for megapixels in (24.5, 48)]
    return [*large, jpeg(sized("noise", 12)), deep.getvalue(), heic.getvalue()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--visitors", type=int, default=10)
    parser.add_argument("--memory", type=int, default=1000, help="in MB")
    parser.add_argument("--visits", type=int, default=6, help="for each visitor")
    parser.add_argument("--awkward", action="store_true", help="five of them bring costly files")
    options = parser.parse_args()
    bases = [sized(photo, 12.5) for photo in options.photos]
    files = awkward(options.photos[0]) if options.awkward else []
    files += [jpeg(bases[n % len(bases)][:, 4 * n :]) for n in range(len(files), options.visitors)]
    visits, said = VISITS + WITH_NETWORKS, Counter()

    def wander(visitor: Visitor, number: int) -> list[float]:
        if "file_uploader" not in visitor.widgets:
            said.update(visitor.alerts)
            return []
        waits = [visitor.upload(files[number])]
        said.update(visitor.alerts)
        for page, query, label in random.Random(number).sample(visits, options.visits):
            waits.append(visitor.follow(page, query))
            said.update(visitor.alerts)
            if label and not visitor.alerts:
                said.update(["Downloaded" if visitor.download(label) else "Download refused"])
        return waits

    with (
        watched_server(KSEG_MEMORY_MB=str(options.memory)) as (address, held),
        ExitStack() as stack,
    ):
        visitors, began = [Visitor(address, "k=3", stack) for _ in files], time.perf_counter()
        with ThreadPoolExecutor(len(files)) as crowd:
            waits = sum(crowd.map(wander, visitors, range(len(files))), [])
    for text, count in said.most_common():
        print(f"{count:4} x {text}")
    print(
        f"{len(waits)} pages in {time.perf_counter() - began:.0f} s: median {np.median(waits):.1f} "
        f"s, longest {max(waits):.1f} s. The server held at most {max(held) / 1e6:.0f} MB."
    )


if __name__ == "__main__":
    main()
