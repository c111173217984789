"""Agreement with people on Berkeley pictures: by colour, place and things, and of Regions."""

import numpy as np

import kseg
from berkeley import parser, pictures

WAYS = {
    "segment, k = 3, color": lambda picture: kseg.segment(picture).labels,
    "segment, k = 3, place": lambda picture: kseg.segment(picture, features="place").labels,
    "segment, k = 3, things": lambda picture: kseg.segment(picture, features="things").labels,
    "segment, k = 6, things": lambda picture: kseg.segment(picture, 6, features="things").labels,
    "regions, color": kseg.regions,
    "regions, things": lambda picture: kseg.regions(picture, features="things"),
}


def main() -> None:
    scores = [
        [kseg.agreement(way(picture), truths) for way in WAYS.values()]
        for picture, truths in pictures(parser(__doc__).parse_args())
    ]
    for name, (pri, vi, covering) in zip(WAYS, np.mean(scores, axis=0), strict=True):
        print(f"{name}: covering {covering:.3f}, PRI {pri:.3f}, VI {vi:.2f}")


if __name__ == "__main__":
    main()
