"""A fitted model: all that is needed to give any picture the same classes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from kseg.cluster import mixture
from kseg.cluster.loop import Trace
from kseg.cluster.points import Clusters, cheapest
from kseg.cluster.seeding import Seeds
from kseg.color.names import color_names
from kseg.color.spaces import from_working, luma
from kseg.picture.table import ColorTable
from kseg.segmentation.settings import Settings
from kseg.support.arrays import Array

MAX_NAME = 100


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    clusters: Clusters  # in the working space, dark to light
    seeds: Seeds
    trace: Trace | None = None  # in the order of the starts; a loaded model has none
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    given_names: tuple[str, ...] = ()
    ignored: tuple[int, ...] = ()  # clusters that are background
    scale: float | None = None  # pixels per unit of length
    unit: str = "mm"

    @property
    def k(self) -> int:
        return len(self.clusters.centers)

    @cached_property
    def centers(self) -> Array:
        return to_srgb(self.clusters.centers, self.settings)

    @cached_property
    def names(self) -> tuple[str, ...]:
        given = self.given_names or ("",) * self.k
        return tuple(
            name or plain for name, plain in zip(given, color_names(self.centers), strict=True)
        )

    @property
    def classes(self) -> dict[str, list[int]]:
        """Each class with its clusters. Names that differ only in case are one class."""
        spelling: dict[str, str] = {}
        classes: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            if index not in self.ignored:
                classes.setdefault(spelling.setdefault(name.casefold(), name), []).append(index)
        return classes

    def described(
        self,
        names: Iterable[str] | None = None,
        ignored: Iterable[int] | None = None,
        scale: float | None = None,
        unit: str | None = None,
    ) -> "Model":
        """A copy with a name for each cluster, clusters marked as background, or a scale."""
        names = self.given_names if names is None else tuple(names)
        ignored = self.ignored if ignored is None else tuple(ignored)
        scale = self.scale if scale is None else scale
        unit = self.unit if unit is None else unit
        if len(names) not in (0, self.k):
            raise ValueError(
                f"names must have one name for each of the {self.k} clusters, not {len(names)}"
            )
        if not all(isinstance(text, str) and len(text) <= MAX_NAME for text in (*names, unit)):
            raise ValueError(f"names and the unit must be text of at most {MAX_NAME} characters")
        if not all(index in range(self.k) for index in ignored):
            raise ValueError(f"ignored clusters must be numbers from 0 to {self.k - 1}")
        if scale is not None and not (isinstance(scale, Real) and 1e-9 <= scale <= 1e9):
            raise ValueError("scale must be a number of pixels per unit, from 1e-9 to 1e9")
        return replace(
            self,
            given_names=tuple(map(_one_line, names)),
            ignored=tuple(sorted(set(map(int, ignored)))),
            scale=None if scale is None else float(scale),
            unit=_one_line(unit),
        )

    def assign(self, table: ColorTable) -> Array:
        """The cluster of each colour in the table."""
        colors = table.cloud(self.settings.space, self.settings.lightness).colors
        return np.concatenate(
            colors.map(lambda block: cheapest(mixture.costs(self.clusters, block.x)), self.k)
        )

    @property
    def paths(self) -> Array:
        """k x (rounds + 1) x 3 sRGB levels: how each centre came from its start."""
        assert self.trace is not None
        order = dark_to_light(self.trace.states[-1], self.settings)
        return np.stack(
            [to_srgb(state.centers[order], self.settings) for state in self.trace.states], axis=1
        )

    def at_round(self, index: int) -> "Model":
        """The model as it stood after that many rounds, its clusters in the order of the starts."""
        assert self.trace is not None
        return Model(self.settings, self.trace.states[index], self.seeds)


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def to_srgb(centers: Array, settings: Settings) -> Array:
    return from_working(centers.T, settings.space, settings.lightness).T


def dark_to_light(clusters: Clusters, settings: Settings) -> Array:
    colors = to_srgb(clusters.centers, settings)
    return np.lexsort((*colors.T[::-1], luma(colors)))
