"""A workspace as the query of an address, and back, so that a link opens the same view."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kseg.project import actions
from kseg.project.classes import Question
from kseg.project.project import Method, Project
from kseg.reading.plane import SHAPES
from kseg.segmentation.settings import DEFAULTS, NAMES, parse
from kseg.ui import choices, views
from kseg.ui.choices import Choice
from kseg.ui.samples import SAMPLES
from kseg.ui.segment.making import CENTERS, PARSERS, Making
from kseg.ui.workspace import Point, Workspace

Query = Mapping[str, str]
_KNOWN = {
    *NAMES,
    *PARSERS,
    "sample",
    "with",
    "pixel",
    "classes",
    *(choice.name for choice in choices.ALL),
}


def query_of(space: Workspace, page: str) -> dict[str, str]:
    """Uploads are never part of it, nor is what belongs to one: it would land on a sample."""
    chosen = {
        choice.name: choice.text(space[choice])
        for choice in choices.ALL
        if choice.page == page and space[choice] != choice.default
    }
    if page == "measure":  # All else is the project's.
        return chosen
    first, *others = space.in_comparison
    query = {"sample": first} if first in SAMPLES else {}
    if page == "compare" and (beside := [key for key in others if key in SAMPLES]):
        query["with"] = ",".join(beside)
    is_sample = space.subject in (*SAMPLES, *(shape.title for shape in SHAPES.values()))
    query |= (space.settings if is_sample else space.shared).changed()
    if page == "segment" and is_sample:
        query |= space.own.making.query(space[choices.VIEW] == views.POSTER)
    return query | chosen


def _samples(name: str, text: str) -> list[str]:
    keys = text.split(",") if name == "with" else [text]
    if not set(keys) <= SAMPLES.keys():
        raise ValueError(f"{name} must be one of {', '.join(SAMPLES)}")
    return keys


def _pixel(text: str) -> Point:
    if not (place := re.fullmatch(r"(0(?:\.[0-9]{1,9})?),(0(?:\.[0-9]{1,9})?)", text)):
        raise ValueError("pixel must be two fractions, like 0.5,0.25")
    return float(place[1]), float(place[2])


def _method(text: str) -> Method:
    if text not in list(Method):
        raise ValueError(f"classes must be one of {', '.join(Method)}")
    return Method(text)


def _begun(sample: Project, method: Method | None, settings: dict[str, Any]) -> Project:
    if method and method != Method.PAINT:
        sample = actions.with_method(replace(sample, question=Question.COVER), method)
    return actions.with_settings(sample, **settings)


def _chosen(page: str, name: str, text: str) -> dict[Choice, Any]:
    """A name that several pages use means this page's choice, unless only another's fits."""
    named = [choice for choice in choices.ALL if choice.name == name]
    named.sort(key=lambda choice: choice.page != page)
    for choice in named:
        with suppress(ValueError):
            return {choice: choice.parse(text)}
    return {named[0]: named[0].parse(text)}


def follow(space: Workspace, query: Query) -> list[str]:
    """Open a link on the workspace's page. Returns a note for each value that was refused.

    Whatever it leaves unsaid goes back to its default, except the chosen picture.
    """
    if not query.keys() & _KNOWN:
        return []
    values, made, problems, probe, method = {}, {}, [], None, None
    pictures = {"sample": [space.chosen], "with": []}
    chosen = {choice: choice.default for choice in choices.ALL if choice.page == space.page}
    for name, text in query.items():
        try:
            if name in NAMES:
                # A plus typed in a link, as in kmeans++, arrives as a space.
                values[name] = parse(name, text.replace(" ", "+"))
            elif name in PARSERS:
                made[name] = PARSERS[name](text)
            elif name == "pixel":
                probe = _pixel(text)
            elif name == "classes":
                method = _method(text)
            elif name in pictures:
                pictures[name] = _samples(name, text)
            elif name in _KNOWN:
                chosen |= _chosen(space.page, name, text)
        except ValueError as problem:
            problems.append(f"The link has a bad value, so the default is used: {problem}.")
    if made.keys() & {"paint", "swatches"}:
        made.setdefault("paint", CENTERS)
        if chosen.get(choices.VIEW, views.COLORS) == views.COLORS:
            chosen[choices.VIEW] = views.POSTER
    space.chosen_on_pages |= chosen
    if space.page == "measure":
        # A link can say how to begin, but never changes the numbers of a visitor's own pictures.
        if (method or values) and space.store.project.is_sample:
            space.act("Follow the link", lambda now: _begun(now, method, values))
        return problems
    if space.page == "compare" and "sample" not in query:  # No link can name the uploads.
        uploads = [key for key in space.in_comparison if key not in SAMPLES]
        space.compare([space.chosen, *uploads, *pictures["with"]])
    elif space.page == "compare" or pictures["with"]:
        space.compare([*pictures["sample"], *pictures["with"]])
    else:
        space.choose(pictures["sample"][0])
    space.start_from(DEFAULTS)
    space.change(**values)
    space.keep(making=Making(**made), probe=probe)
    return problems
