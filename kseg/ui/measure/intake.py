"""Taking in files: what is new, what was passed over, and what never arrived."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from kseg.measuring.items import is_clutter
from kseg.project.project import File, Project
from kseg.reading.pairing import masks_among
from kseg.support.words import listed

Mark = tuple[str, int]  # a file's own name and its size, which browser and server both know


def with_reason(reasons: Mapping[str, str]) -> str:
    """Files by name, and what is wrong with the first."""
    first, why = next(iter(reasons.items()))
    return f"{listed(list(reasons))}. {first}: {why}" if len(reasons) > 1 else f"{first}. {why}"


def as_chosen(name: str) -> str:
    """A browser sends a quotation mark in a file's name as %22, and so too a line break."""
    return re.sub("%(22|0D|0A)", lambda code: chr(int(code[1], 16)), name)


def _base_name(name: str) -> str:
    return PurePosixPath(name).name


@dataclass
class Awaited:
    """The browser announces files as they are chosen, so those that never come can be named."""

    _chosen: dict[Mark, list[str]] = field(default_factory=dict)
    _arrived: dict[Mark, set[str]] = field(default_factory=dict)

    def announce(self, files: Iterable[tuple[str, int]]) -> None:
        """By name and size, as they are chosen."""
        alike: dict[Mark, list[str]] = {}
        for sent, size in files:
            name = as_chosen(sent)
            alike.setdefault((_base_name(name), size), []).append(name)
        for mark, names in alike.items():
            self._chosen[mark] = max(self._chosen.get(mark, []), names, key=len)

    def arrive(self, name: str, size: int) -> None:
        """It has been uploaded."""
        self._arrived.setdefault((_base_name(name), size), set()).add(name)

    def dismiss(self) -> None:
        """Stop waiting."""
        self._chosen = {}

    @property
    def missing(self) -> list[str]:
        """The names of those that were chosen and have not come."""
        missing = []
        for mark, names in self._chosen.items():
            here = self._arrived.get(mark, set())
            absent = [name for name in names if name not in here]
            missing += absent[: max(0, len(names) - len(here))]
        return [name for name in missing if not is_clutter(name)]


@dataclass
class Delivery:
    """Files that have come, by what becomes of each."""

    pictures: list[File] = field(default_factory=list)
    masks: list[File] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)  # those that a project was saved without
    repeats: list[str] = field(default_factory=list)
    clutter: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, files: Sequence[File], project: Project, coming: Sequence[str] = ()) -> "Delivery":
        """A file is a repeat if it is held under its name, with or without its folder."""
        masks = masks_among({*coming, *(file.name for file in (*project.pictures, *files))})
        absent = {file.key for file in project.files} - project.contents.keys()
        held, delivery = set(project.pictures), cls()
        held_by_base_name = {File(_base_name(name), key) for name, key in held}
        for file in files:
            if file.key in absent:
                delivery.restored.append(file.name)
            elif is_clutter(file.name):
                delivery.clutter.append(file.name)
            elif {file, File(_base_name(file.name), file.key)} & held or file in held_by_base_name:
                delivery.repeats.append(file.name)
            else:
                (delivery.masks if file.name in masks else delivery.pictures).append(file)
                held.add(file)
        return delivery

    @property
    def set_aside(self) -> dict[str, list[str]]:
        """The names of the files that get no row, by why not."""
        return {
            "Skipped, as not pictures": self.clutter,
            "Here already, so not added again": self.repeats,
            "Kept as true masks, for Accuracy under Check": [file.name for file in self.masks],
        }
