"""Many pictures, measured alike, in memory that does not grow with their number."""

import os
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from kseg.counting.edits import Edit
from kseg.counting.rules import Rules
from kseg.measuring.jobs import Job, Measured, Recipe, Sketch, measure_file, survey_file
from kseg.measuring.spool import Spool
from kseg.measuring.workers import Threads, Workers
from kseg.output import export
from kseg.output.records import Row
from kseg.picture.levels import Extent, Levels, shared_levels
from kseg.picture.table import ColorTable
from kseg.reading.decoding import Source, for_sending, has_data
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.fitting import fit_table
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.palette import painted_in, palette_of, wanted_k
from kseg.segmentation.result import Result
from kseg.segmentation.scene import Table, pooled
from kseg.segmentation.settings import Settings
from kseg.support.arrays import available_cores
from kseg.support.errors import PictureError
from kseg.support.memory import ByteCache, Key

R = TypeVar("R")

_TEXTS = (".csv", ".json", ".txt", ".md", ".xlsx", ".css", ".gpl", ".ase")
_SIDECARS = (".xmp", ".aae", ".db", ".ini", ".xml", ".tfw", ".prj", ".ovr", ".msk")
_DIED = "The worker died on this picture, twice. It may have run out of memory."


def is_clutter(name: str) -> bool:
    """Whether a file found in a folder is plainly not meant as a picture."""
    path = Path(name)
    is_hidden = any(part.startswith(".") for part in path.parts)
    return is_hidden or path.suffix.lower() in _TEXTS + _SIDECARS


class Item(NamedTuple):
    """A picture file that has not been decoded."""

    name: str
    source: Source
    key: str  # differs whenever the content does
    edits: tuple[Edit, ...] = ()  # to its objects
    bands: tuple[int, ...] | None = None  # as chosen for this picture alone; a batch has its own
    plane: int = 1


@dataclass(frozen=True)
class _Unreadable:
    """Sent in place of a path that failed here, since the worker's disk may have another file."""

    problem: OSError

    def __fspath__(self) -> str:
        raise self.problem


def titles(items: Sequence[Item]) -> list[tuple[str, str]]:
    """For each picture, the name of its row and how the names of its output files begin."""
    names = export.unique(item.name for item in items)
    return list(zip(names, export.unique(export.stem(item.name) for item in items), strict=True))


@dataclass(frozen=True)
class Outcome:
    name: str
    row: Row
    result: Result | None = None  # reduced to a thumbnail; None if the picture failed
    files: dict[str, bytes] = field(default_factory=dict)
    objects: tuple[Row, ...] = ()  # each begins with the picture's name
    overlay: bytes | None = None  # the numbered objects, at the thumbnail's size


class Batch:
    """Keeps each picture's sketch in `cache`, or else in a temporary file, to decode it only once.

    It runs on threads, unless given `workers`: those of this folder, or any executor.
    """

    def __init__(
        self,
        items: Sequence[Item],
        cache: ByteCache | None = None,
        thumbnail: int = 1,
        workers: Workers | Executor | None = None,
        bands: Iterable[int] | None = None,
        plane: int = 1,
    ) -> None:
        self.items = items
        self._cache = Spool() if cache is None else cache
        if isinstance(workers, Executor):
            workers = Workers(workers, available_cores())
        self._workers = workers
        self._reading = Recipe(
            Settings(),
            bands=None if bands is None else tuple(bands),
            plane=plane,
            thumbnail=thumbnail,
            keeps_sketch=cache is not None,
        )
        self._is_plain = False  # known to hold nothing but 8-bit colour

    def _key(self, number: int, recipe: Recipe) -> Key:
        reading = recipe.thumbnail, recipe.bands, recipe.plane, recipe.levels
        return self.items[number].key, "sketch", reading, recipe.settings.scene_key

    def _keep(self, number: int, recipe: Recipe, sketch: Sketch) -> None:
        self._cache.get(self._key(number, recipe), lambda: sketch)

    def _run(
        self, work: Callable[[Job], R], recipe: Recipe, numbers: Iterable[int], is_whole: bool
    ) -> Iterator[tuple[int, R | None]]:
        """Unless `work` needs the whole picture, a sketch that was kept stands for its file."""

        def job(number: int, shares_disk: bool) -> Job:
            source = self.items[number].source
            sketch = self._cache.get(self._key(number, recipe), _no_sketch, keep=False)
            if sketch and not is_whole:
                source = b""
            elif not shares_disk and isinstance(source, str | os.PathLike):
                try:
                    source = for_sending(source)
                except OSError as problem:
                    source = _Unreadable(problem)
            return Job(recipe, source, number, sketch, self.items[number].edits)

        count = max(1, min(len(self.items), available_cores()))
        with nullcontext(self._workers) if self._workers else Threads(count) as workers:
            jobs = (job(number, workers.shares_disk) for number in numbers)
            for done, result in workers.in_order(work, jobs):
                yield done.number, result

    def _surveyed(
        self, recipe: Recipe, numbers: Iterable[int]
    ) -> Iterator[tuple[int, Sketch | Extent | None]]:
        for number, found in self._run(survey_file, recipe, numbers, is_whole=False):
            if isinstance(found, Sketch):
                self._keep(number, recipe, found)
                # One kept from a fit of its own is at its own levels, which may not be shared.
                if (data := found.thumbnail.data) and not recipe.levels:
                    found = data.extent
            yield number, found

    def fit(
        self,
        settings: Settings,
        advance: Callable[[], object] = lambda: None,
        as_palette: bool = False,
    ) -> Model:
        """One model for all the pictures that can be read: their clusters, or their palette."""
        recipe = replace(self._reading, settings=settings)
        extents: dict[int, Extent] = {}

        def tables(recipe: Recipe, numbers: Iterable[int]) -> Iterator[Table]:
            for number, found in self._surveyed(recipe, numbers):
                if isinstance(found, Extent):
                    extents[number] = found
                    continue
                advance()
                if found:
                    yield found.scene().table

        def plain_then_data() -> Iterator[Table]:
            nonlocal recipe
            yield from tables(recipe, range(len(self.items)))
            recipe = replace(recipe, levels=shared_levels(list(extents.values())))
            self._is_plain = not extents
            yield from tables(recipe, list(extents))

        table = pooled(plain_then_data(), settings)
        if as_palette and isinstance(table, ColorTable):
            settings = settings.but(**painted_in(palette_of(table, wanted_k(table, settings))))
        return fit_table(table, settings, recipe.levels)

    def data_levels(self, settings: Settings) -> Levels | None:
        """The range that the pictures share, where they are not all plain 8-bit colour."""
        if self._is_plain:
            return None
        recipe = replace(self._reading, settings=settings)
        numbers = [n for n, item in enumerate(self.items) if recipe.bands or _has_data(item.source)]
        found = [one for _, one in self._surveyed(recipe, numbers) if isinstance(one, Extent)]
        self._is_plain = not found
        return shared_levels(found)

    def with_levels(self, model: Model) -> Model:
        """A model that has seen only 8-bit colour takes the range of this batch's other data."""
        levels = None if model.levels else self.data_levels(model.scene_settings)
        return replace(model, levels=levels) if levels else model

    def measure(
        self,
        how: Model | Settings,
        exports: Sequence[str] = (),
        with_pieces: bool = False,
        skip: Container[int] = (),
        objects: Rules | None = None,
        own_palette: bool = False,
        legend: Legend = Legend(),  # noqa: B008
    ) -> Generator[Outcome, None, None]:
        """An outcome for each picture, in order: from one model, or from each one's own fit.

        Objects are measured by the rules given, or else by the model's if it has some. `legend`
        gives the scale and unit of pictures that are fitted on their own.
        """
        objects = objects or (how.legend.objects if isinstance(how, Model) else None)
        recipe = replace(
            self._reading, exports=tuple(exports), with_pieces=with_pieces, objects=objects
        )
        if isinstance(how, Model):
            model = self.with_levels(how)
            recipe = replace(
                recipe, settings=model.scene_settings, model=model, levels=model.levels
            )
        else:
            recipe = replace(recipe, settings=how, own_palette=own_palette, legend=legend)
        titled = titles(self.items)
        numbers = (number for number in range(len(self.items)) if number not in skip)
        for number, found in self._run(measure_file, recipe, numbers, recipe.needs_pixels):
            row, result, files, sketch, rows, overlay = found or Measured({"problem": _DIED})
            if sketch:
                self._keep(number, recipe, sketch)
            if result and recipe.model:
                result = replace(result, model=recipe.model)
            name, prefix = titled[number]
            named = {f"{prefix}-{ending}": data for ending, data in (files or {}).items()}
            rows = tuple({"file": name, **one} for one in rows)
            yield Outcome(name, {"file": name, **row}, result, named, rows, overlay)


def _no_sketch() -> Sketch | None:
    return None


def _has_data(source: Source) -> bool:
    try:
        return has_data(source)
    except PictureError:
        return False
