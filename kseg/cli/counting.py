"""The options of `kseg segment` that find and size objects."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import Any

import kseg
from kseg.cli.console import about
from kseg.counting.rules import Reference
from kseg.measuring.items import Item
from kseg.measuring.objects import class_number
from kseg.measuring.spec import MeasureSpec

OPTIONS = "objects", "objects_of", "no_split", "smallest", "drop_edge", "reference"


def _reference(text: str) -> tuple[float, float, float]:
    try:
        x, y, area = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError("give X,Y,AREA, such as 0.5,0.9,4") from None
    return x, y, area


def add_options(command: ArgumentParser) -> None:
    """Add the group of options on objects to the command's parser."""
    add = command.add_argument_group("objects", "Each of these implies --objects.").add_argument
    add("--objects", action="store_true", help="a row for each object, in objects.csv")
    add("--objects-of", metavar="CLASS", help="the objects are the pieces of this class")
    add("--no-split", action="store_true", help="leave objects that touch as one")
    add("--smallest", type=float, metavar="PIXELS", help="ignore objects of less area")
    add("--drop-edge", action="store_true", help="ignore objects that the picture's edge cuts")
    add(
        "--reference",
        type=_reference,
        metavar="X,Y,AREA",
        help="an object of known area in the first picture, at these fractions of its width and "
        "height; it is found again in each picture, and gives the scale",
    )


def is_asked(options: Namespace) -> bool:
    """Whether any option implies objects."""
    return any(getattr(options, name) for name in OPTIONS) or options.smallest is not None


def given_rules(options: Namespace, saved: kseg.Rules | None) -> kseg.Rules | None:
    """The `saved` rules of a model, or the defaults, as the options change them.

    None if no objects are wanted. A new reference needs a picture, so `completed` adds it.
    """
    if not saved and not is_asked(options):
        return None
    changes: dict[str, Any] = {
        "of_class": options.objects_of,
        "smallest": options.smallest,
        "split": False if options.no_split else None,
        "drop_edge": options.drop_edge or None,
    }
    changes = {name: value for name, value in changes.items() if value is not None}
    return replace(saved or kseg.Rules(), **changes)


def _reference_in(first: Item, spec: MeasureSpec, options: Namespace) -> Reference:
    x, y, area = options.reference
    with about(first.name):
        picture = kseg.load(first.name, spec.bands, spec.plane)
        result = (
            kseg.apply(spec.model, picture) if spec.model else kseg.segment(picture, spec.settings)
        )
        objects = kseg.objects(result, kseg.Rules(split=not options.no_split))
    try:
        return objects.reference_at((x, y), area, options.unit or "mm")
    except ValueError as problem:
        raise ValueError(f"--reference in {first.name}: {problem}") from None


def completed(spec: MeasureSpec, options: Namespace, first: Item) -> MeasureSpec:
    """The spec with --reference found in the first picture, once --objects-of is checked."""
    if not (rules := spec.objects):
        return spec
    if rules.of_class is not None and spec.model:
        class_number(spec.model, rules.of_class)
    if not options.reference:
        return spec
    rules = replace(rules, reference=_reference_in(first, spec, options))
    return spec.with_legend(spec.legend.with_rules(rules))
