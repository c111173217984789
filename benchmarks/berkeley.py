"""Reading a folder laid out like BSDS500: images/PART and groundTruth/PART."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import kseg
from kseg.support.arrays import Array


def parser(description: str | None, part: str = "val") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds images/ and groundTruth/")
    parser.add_argument("--part", default=part)
    parser.add_argument("--every", type=int, default=1, help="take only every nth picture")
    return parser


def pictures(options: argparse.Namespace) -> Iterator[tuple[kseg.Picture, list[Array]]]:
    paths = sorted((options.folder / "images" / options.part).glob("*.jpg"))
    if not paths:
        raise SystemExit(f"No pictures in {options.folder / 'images' / options.part}")
    for path in paths[:: options.every]:
        truth = options.folder / "groundTruth" / options.part / f"{path.stem}.mat"
        yield kseg.load(path), kseg.load_truth(truth)
