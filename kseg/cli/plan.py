"""Deciding what a run keeps, redoes and may replace. Nothing here touches the disk."""

import hashlib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from kseg.cli.files import OBJECTS_NAME, WORKBOOK_NAME
from kseg.cli.journal import PreviousRun, Recorded
from kseg.measuring.items import TABLE_NAME, Item, titles
from kseg.output import export
from kseg.support.lazy import cached_property

FINAL_TABLES = OBJECTS_NAME, WORKBOOK_NAME  # written once all the rows are there


@dataclass(frozen=True)
class Request:
    """What a command wants in its output folder."""

    folder: Path
    items: Sequence[Item]
    kinds: Sequence[str]  # of export, for each picture
    final_tables: Sequence[str]  # some of FINAL_TABLES
    recipe: list[Any]  # all that decides the results, besides the pictures
    overwrite: bool

    @cached_property
    def recipe_digest(self) -> str:
        """Equal for runs whose rows can stand in one table."""
        return hashlib.sha256(ascii(self.recipe).encode()).hexdigest()

    @cached_property
    def titles(self) -> list[tuple[str, str]]:
        """For each picture, the name of its row and the prefix of its exports."""
        return titles(self.items)

    @cached_property
    def prefixes(self) -> set[str]:
        """The prefixes of all the exports, case-folded."""
        return {prefix.casefold() for _, prefix in self.titles}

    def identity(self, number: int) -> list[str]:
        """What must be unchanged for a picture's row and exports to be kept."""
        return [self.items[number].key, self.titles[number][1]]

    def export_named(self, name: str) -> tuple[str, str]:
        """The prefix and kind of a file named like an export of these pictures, or else blanks."""
        readings = export.readings(name.casefold())
        return next((reading for reading in readings if reading[0] in self.prefixes), ("", ""))


class Contents(NamedTuple):
    """What the output folder holds before the run."""

    names: Sequence[str]
    inputs: Container[str]  # the names that are also inputs
    missing: Container[str]  # exports of the previous run that are gone
    digests: Mapping[str, str]  # of the tables that are there


class Plan(NamedTuple):
    """What to do about each thing in the folder."""

    resumed: PreviousRun  # empty if the run starts afresh
    kept: dict[int, Recorded]  # by picture: rows of files that have not changed
    done: set[int]  # those of them that succeeded and still have their exports
    replaced: list[str]  # the files that the run would write over
    foreign: set[str]  # those of them that are not as this same run left them
    stale: dict[str, list[str]]  # by prefix: exports to remove once a picture has new ones
    outdated: list[str]  # an earlier run's tables, to remove at the end


def make_plan(request: Request, previous: PreviousRun, contents: Contents) -> Plan:
    """Go on from the previous run if it had the same recipe and no other pictures."""
    resumes = (
        previous.recipe == request.recipe_digest
        and previous.pictures.keys() <= {name for name, _ in request.titles}
        and not (previous.is_finished and request.overwrite)
    )
    resumed = previous if resumes else PreviousRun()

    kept = {
        number: recorded
        for number, (name, _) in enumerate(request.titles)
        if (recorded := resumed.pictures.get(name))
        and recorded.identity == request.identity(number)
    }
    done = {
        number
        for number, recorded in kept.items()
        if recorded.succeeded and not any(name in contents.missing for name in recorded.files)
    }

    replaced = [name for name in (TABLE_NAME, *request.final_tables) if name in contents.digests]
    foreign = {name for name in replaced if not resumed.may_replace(name, contents.digests[name])}
    stale: dict[str, list[str]] = {}
    for name in contents.names:
        prefix, kind = request.export_named(name)
        if kind in request.kinds:
            replaced.append(name)
            if prefix not in resumed.prefixes:
                foreign.add(name)
        is_left_over = name in previous.files and (request.overwrite or resumes)
        if prefix and (kind in request.kinds or is_left_over) and name not in contents.inputs:
            stale.setdefault(prefix, []).append(name)

    outdated = [
        name
        for name in FINAL_TABLES
        if request.overwrite
        and name not in request.final_tables
        and contents.digests.get(name) in previous.final_digests
    ]
    return Plan(resumed, kept, done, replaced, foreign, stale, outdated)
