"""The command line's options."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kseg
from kseg.cli import counting, project
from kseg.output.export import EXPORTS, OVERLAY
from kseg.output.inks import INKS
from kseg.picture.scale import UNITS
from kseg.segmentation.models.taught.teaching import TAKEN
from kseg.segmentation.settings import CLEANING, DESCRIPTIONS, GROUPS, NAMES, parse

_KINDS = *EXPORTS, OVERLAY


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="kseg",
        description="Segment and measure pictures. With no command, open the dashboard.",
    )
    top.add_argument("--version", action="version", version=f"kseg {kseg.__version__}")
    top.add_argument(
        "--host", default="127.0.0.1", help="address to listen on (default: 127.0.0.1)"
    )
    top.add_argument(
        "--port",
        type=_whole(1, 65535),
        help="port to listen on (default: 8501, or the next free one)",
    )
    top.add_argument("--no-browser", action="store_true", help="do not open a browser")
    commands = top.add_subparsers(dest="command")

    segment = commands.add_parser("segment", help="segment and measure pictures")
    add = segment.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="pictures, or folders of them")
    add("--json", action="store_true", help="print one line of JSON for each picture")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="write measurements.csv and each picture's files here",
    )
    kinds = f"files for each picture: {', '.join(_KINDS)} or none (default: image or objects)"
    add("--export", type=_export_kinds, metavar="KINDS", help=kinds)
    add(
        "--overwrite",
        action="store_true",
        help="replace earlier outputs; inputs are never replaced",
    )
    add("--shared", action="store_true", help="fit one set of classes on all the pictures")
    add("--model", type=Path, metavar="JSON", help="take the classes and settings of a saved model")
    add(
        "--save-model",
        type=Path,
        metavar="JSON",
        help="fit on all the pictures, and save the model",
    )
    add(
        "--names",
        metavar="A,B,...",
        help="a name per cluster, dark to light; equal names make a class",
    )
    add(
        "--ignore", metavar="A,...", help="clusters that are background, by name or by label from 0"
    )
    add("--scale", type=float, help="pixels per unit of length, to report areas")
    units = f"the unit of all sizes, and of --scale and --reference: {', '.join(UNITS)}"
    add("--unit", help=f"{units} (default: the model's, or one that suits the file, or mm)")
    add("--dpi", type=float, help="the scale of a scan, in pixels per inch")
    add("--pieces", action="store_true", help="count and size each class's pieces in the CSV")
    add("--palette", action="store_true", help="paint in the picture's own colours, with accents")
    inks = f"recolour with {', '.join(INKS)}, or with hex colours from dark to light"
    add("--inks", metavar="INKS", help=inks)
    add("--xlsx", action="store_true", help="also write measurements.xlsx, as --objects does")
    counting.add_options(segment)
    _add_reading(segment)
    add("--jobs", type=_whole(1), metavar="N", help="the most cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add("--clean", choices=CLEANING, help="set --smooth, --min-piece and --merge together")
    _add_settings(segment, skip=())

    _add_teach(commands.add_parser("teach", help="learn classes from pictures and their masks"))

    project.add_options(commands.add_parser("project", help="measure a saved project"))

    _add_compare(commands.add_parser("compare", help="set the methods against each other"))

    commands.add_parser(
        "download", help="fetch the networks' weights, for use without a connection"
    )
    return top


def _whole(low: int, high: float = math.inf) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.strip().isdecimal() or not low <= int(text) <= high:
            limits = f"from {low} to {high}" if high < math.inf else f"from {low}"
            raise argparse.ArgumentTypeError(f"give a whole number {limits}")
        return int(text)

    return whole


def _add_compare(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "files", nargs="+", type=Path, metavar="FILE", help="up to 500 pictures, or folders of them"
    )
    add("--truth", type=Path, help="a Berkeley .mat file or a PNG, or a folder to match by name")
    add("--k", dest="ks", metavar="K,...", help="the numbers of clusters, or auto (default: 3)")
    add("--seeds", type=_whole(1), metavar="N", help="runs of each random method, from --seed up")
    add(
        "--methods",
        metavar="A,B,...",
        help="by name (default: the six of the published comparison)",
    )
    add("--against", metavar="METHOD", help="what the others are tested against (default: K-means)")
    add(
        "--out", type=Path, metavar="DIR", help="write scores.csv, summary.csv and report.html here"
    )
    add("--overwrite", action="store_true", help="replace earlier outputs")
    add("--jobs", type=_whole(1), metavar="N", help="the most cores to use (default: all)")
    add("--json", action="store_true", help="print one line of JSON for each run")
    _add_reading(command)
    _add_settings(command, skip=("k", "init", "refine"))


def _add_teach(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="pictures and masks, or folders")
    add("--masks", nargs="+", type=Path, metavar="FILE", help="masks that are kept elsewhere")
    classes = "the classes, each with its colour or number in the masks (default: 0, 1, ...)"
    add("--names", required=True, metavar="A=black,B=00b000,...", help=classes)
    add("--ignore", metavar="A,...", help="classes that are background")
    add("--save-model", "--out", required=True, type=Path, metavar="JSON", help="where to write")
    add("--overwrite", action="store_true", help="replace an earlier model")
    add("--model", type=Path, metavar="JSON", help="a taught model to go on from")
    add("--features", metavar="VALUE", help="things (the default), or color to use no network")
    add("--check", action="store_true", help="report agreement on pictures held out of the fit")
    _add_reading(command)
    _add_settings(command, skip=tuple(name for name in NAMES if name not in TAKEN))


def _bands(text: str) -> tuple[int, ...]:
    if len(bands := tuple(map(_whole(1), text.split(",")))) > 3:
        raise argparse.ArgumentTypeError("give at most three bands")
    return bands


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--bands", type=_bands, metavar="N,...", help="one to three bands or channels, from 1")
    add("--plane", type=_whole(1), default=1, metavar="N", help="the plane of a stack (default: 1)")


def _export_kinds(text: str) -> list[str]:
    kinds = [] if text == "none" else [kind.strip().lower() for kind in text.split(",")]
    if not set(kinds) <= set(_KINDS):
        raise argparse.ArgumentTypeError(f"choose among {', '.join(_KINDS)}, or none")
    return kinds


def _add_settings(command: argparse.ArgumentParser, skip: tuple[str, ...]) -> None:
    for step in GROUPS:
        names = [
            name for name in DESCRIPTIONS if name in step.__dataclass_fields__ and name not in skip
        ]
        if not names:
            continue
        group = command.add_argument_group(step.__name__.lower(), step.__doc__)
        for name in names:
            spec, flag = DESCRIPTIONS[name], f"--{name.replace('_', '-')}"
            default = "" if spec.default is None else f" (default: {spec.default})"
            text = f"{spec.label}: {spec.allowed}{default}. {spec.help}"
            group.add_argument(flag, metavar="VALUE", help=text.replace("%", "%%"))


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    typed = {name: getattr(options, name, None) for name in NAMES}
    cleaning = CLEANING.get(getattr(options, "clean", ""), {})
    return cleaning | {name: parse(name, text) for name, text in typed.items() if text is not None}
