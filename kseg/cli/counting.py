"""The options of `kseg segment` that find and size objects."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import Any

import kseg
from kseg.cli.console import about
from kseg.counting.by_example.example import checked_place
from kseg.counting.rules import Reference
from kseg.measuring.items import Item
from kseg.measuring.object_masks import class_number
from kseg.measuring.objects import counter_for
from kseg.measuring.spec import MeasureSpec

OPTIONS = (
    *("objects", "objects_of", "no_split", "smallest", "drop_edge", "reference"),
    *("like", "unlike", "alike", "within"),
)


def _reference(text: str) -> tuple[float, float, float]:
    try:
        x, y, area = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError("give X,Y,AREA, such as 0.5,0.9,4") from None
    return x, y, area


def _fractions(text: str) -> tuple[float, ...]:
    try:
        return checked_place(list(map(float, text.split(","))))
    except ValueError:
        raise ArgumentTypeError(
            "give X,Y or LEFT,TOP,RIGHT,BOTTOM as fractions from 0 to 1, such as 0.5,0.25"
        ) from None


def _example(text: str) -> tuple[str, tuple[float, ...]]:
    kind, _, place = text.rpartition("=")
    return kind.strip(), _fractions(place)


def add_options(command: ArgumentParser) -> None:
    """Add the group of options on objects to the command's parser."""
    add = command.add_argument_group("objects", "Each of these implies --objects.").add_argument
    add("--objects", action="store_true", help="a row for each object, in objects.csv")
    add("--objects-of", metavar="CLASS", help="the objects are the pieces of this class")
    add("--no-split", action="store_true", help="leave objects that touch as one")
    add("--smallest", type=float, metavar="PIXELS", help="ignore objects of less area")
    add("--drop-edge", action="store_true", help="ignore objects that the picture's edge cuts")
    add(
        "--like",
        action="append",
        type=_example,
        metavar="[KIND=]X,Y",
        help="count all that is like the thing at these fractions of the first picture, or in the "
        "box LEFT,TOP,RIGHT,BOTTOM; repeat it for more examples, or for more kinds",
    )
    add("--unlike", action="append", type=_fractions, metavar="X,Y", help="a thing not to count")
    add("--alike", type=float, metavar="0.5", help="how like the examples a thing must be")
    add("--within", type=_fractions, metavar="L,T,R,B", help="count only in this box")
    add(
        "--reference",
        type=_reference,
        metavar="X,Y,AREA",
        help="an object of known area in the first picture, at these fractions of its width and "
        "height; it is found again in each picture, and gives the scale",
    )


def is_asked(options: Namespace) -> bool:
    """Whether any option implies objects."""
    return any(
        getattr(options, name) is not None and getattr(options, name) is not False
        for name in OPTIONS
    )


def given_rules(options: Namespace, saved: kseg.Rules | None) -> kseg.Rules | None:
    """The `saved` rules of a model, or the defaults, as the options change them.

    None if no objects are wanted. New examples and references need a picture: see `completed`.
    """
    if not saved and not is_asked(options):
        return None
    changes: dict[str, Any] = {
        "of_class": options.objects_of,
        "smallest": options.smallest,
        "split": False if options.no_split else None,
        "drop_edge": options.drop_edge or None,
        "alike": options.alike,
        "within": options.within,
    }
    changes = {name: value for name, value in changes.items() if value is not None}
    return replace(saved or kseg.Rules(), **changes)


def _result_for(first: Item, spec: MeasureSpec) -> kseg.Result:
    picture = kseg.load(first.name, spec.bands, spec.plane)
    return kseg.apply(spec.model, picture) if spec.model else kseg.segment(picture, spec.settings)


def _with_examples(rules: kseg.Rules, result: kseg.Result, options: Namespace) -> kseg.Rules:
    places = [(place, kind) for kind, place in options.like or ()]
    places += [(place, None) for place in options.unlike or ()]
    return replace(rules, examples=counter_for(result).taught(rules.examples, places))


def _reference_in(result: kseg.Result, rules: kseg.Rules, options: Namespace) -> Reference:
    x, y, area = options.reference
    things = kseg.objects(result, kseg.Rules(split=rules.split, examples=rules.examples))
    return things.reference_at((x, y), area, options.unit or "mm")


def completed(spec: MeasureSpec, options: Namespace, first: Item) -> MeasureSpec:
    """The spec with what the options point at in the first picture. It checks --objects-of."""
    if not (rules := spec.objects):
        return spec
    if rules.of_class is not None and spec.model:
        class_number(spec.model, rules.of_class)
    if options.alike is not None and not (options.like or rules.examples):
        raise ValueError("--alike needs an example, from --like or a model")
    if not points_at_first(options):
        return spec
    with about(first.name):
        result = _result_for(first, spec)
        rules = _with_examples(rules, result, options)
        if options.reference:
            try:
                rules = replace(rules, reference=_reference_in(result, rules, options))
            except kseg.KsegError:
                raise
            except ValueError as problem:
                raise ValueError(f"--reference in {first.name}: {problem}") from None
    return spec.with_legend(spec.legend.with_rules(rules))


def points_at_first(options: Namespace) -> bool:
    """Whether the results depend on which picture comes first."""
    return bool(options.reference or options.like or options.unlike)
