"""Taking in files: what is new, what was passed over, and what never arrived."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from kseg.measuring.items import Item, is_clutter
from kseg.reading.pairing import masks_among
from kseg.support.words import listed

Mark = tuple[str, int]  # a file's own name and its size, which browser and server both know


def with_reason(reasons: Mapping[str, str]) -> str:
    """Files by name, and what is wrong with the first."""
    first, why = next(iter(reasons.items()))
    return f"{listed(list(reasons))}. {f'{first}: ' * (len(reasons) > 1)}{why}"


def _own_name(name: str) -> str:
    return PurePosixPath(name).name


@dataclass
class Awaited:
    """The browser announces files as they are chosen, so those that never come can be named."""

    _chosen: dict[Mark, list[str]] = field(default_factory=dict)
    _arrived: dict[Mark, set[str]] = field(default_factory=dict)

    def announce(self, files: Iterable[tuple[str, int]]) -> None:
        alike: dict[Mark, list[str]] = {}
        for name, size in files:
            alike.setdefault((_own_name(name), size), []).append(name)
        for mark, names in alike.items():
            self._chosen[mark] = max(self._chosen.get(mark, []), names, key=len)

    def arrive(self, name: str, size: int) -> None:
        self._arrived.setdefault((_own_name(name), size), set()).add(name)

    def forget(self, name: str, size: int) -> None:
        """It was removed, so it is neither here nor missed."""
        mark = _own_name(name), size
        self._arrived.get(mark, set()).discard(name)
        names = self._chosen.get(mark, [])
        self._chosen[mark] = [one for one in names if one != name] if name in names else names[1:]

    def dismiss(self) -> None:
        self._chosen = {}

    @property
    def missing(self) -> list[str]:
        missing = []
        for mark, names in self._chosen.items():
            here = self._arrived.get(mark, set())
            absent = [name for name in names if name not in here]
            missing += absent[: max(0, len(names) - len(here))]
        return [name for name in missing if not is_clutter(name)]


@dataclass
class Sorted:
    """A delivery of files, by what becomes of each."""

    pictures: list[Item] = field(default_factory=list)
    masks: list[Item] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)
    clutter: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, files: Sequence[Item], held: Sequence[Item], coming: Sequence[str] = ()
    ) -> "Sorted":
        """A file is a repeat if it is held under its name, with or without its folder."""
        masks, result = masks_among({*coming, *(item.name for item in (*held, *files))}), cls()
        whole = {(item.name, item.key) for item in held}
        short = {(_own_name(name), key) for name, key in whole}
        for item in files:
            name, key, own = item.name, item.key, _own_name(item.name)
            if is_clutter(name):
                result.clutter.append(name)
            elif {(name, key), (own, key)} & whole or (name, key) in short:
                result.repeats.append(name)
            else:
                (result.masks if name in masks else result.pictures).append(item)
                whole.add((name, key))
        return result

    @property
    def set_aside(self) -> dict[str, list[str]]:
        """The names of the files that get no row, by why not."""
        return {
            "Skipped, as not pictures": self.clutter,
            "Here already, so not added again": self.repeats,
            "Kept as true masks, for Accuracy under Check": [item.name for item in self.masks],
        }
