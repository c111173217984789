"""Many pictures, measured alike, in memory that does not grow with their number."""

import os
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TypeVar

from kseg.measuring.items import Item, titles
from kseg.measuring.jobs import Job, PackedScene, measure_file, survey_file
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.spool import Spool
from kseg.measuring.workers import DIED, Threads, Workers
from kseg.picture.levels import Extent, Levels, shared_levels
from kseg.picture.picture import Picture
from kseg.picture.table import ColorTable
from kseg.reading.decoding import for_sending, has_data
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_table, wanted_k
from kseg.segmentation.palette import in_own_colors, palette_of
from kseg.segmentation.scene import Table, pooled
from kseg.segmentation.settings.kinds import Stage
from kseg.support.arrays import available_cores, without_blas_threads
from kseg.support.caching import ByteCache, Key
from kseg.support.errors import PictureError

R = TypeVar("R")


@dataclass(frozen=True)
class _Unreadable:
    """Sent in place of a path that failed here, since the worker's disk may have another file."""

    problem: OSError

    def __fspath__(self) -> str:
        raise self.problem


class Batch:
    """Keeps each picture's scene in `cache`, or else in a temporary file, to decode it only once.

    It runs on threads, unless given `workers`: those of this folder, or any executor.
    """

    def __init__(
        self,
        items: Sequence[Item],
        cache: ByteCache | None = None,
        workers: Workers | Executor | None = None,
    ) -> None:
        self.items = items
        self._scenes = Spool() if cache is None else cache
        if isinstance(workers, Executor):
            workers = Workers(workers, available_cores())
        self._workers = workers
        self._is_plain = False  # known to hold nothing but 8-bit colour

    def _key(self, number: int, spec: MeasureSpec) -> Key:
        item, reading = self.items[number], (spec.preview_side, spec.bands, spec.plane, spec.levels)
        return item.owner, item.cache_key, PackedScene, reading, spec.settings.through(Stage.SCENE)

    def _run(
        self, work: Callable[[Job], R], spec: MeasureSpec, numbers: Iterable[int], is_whole: bool
    ) -> Iterator[tuple[int, R | None]]:
        """Unless `work` needs the whole picture, a scene that was kept stands for its file."""

        def job(number: int, shares_disk: bool) -> Job:
            item = self.items[number]
            source, packed = item.source, self._scenes.peek(self._key(number, spec))
            if packed and not is_whole:
                source = b""
            elif not shares_disk and isinstance(source, str | os.PathLike):
                try:
                    source = for_sending(source)
                except OSError as problem:
                    source = _Unreadable(problem)
            returns_scene = isinstance(self._scenes, ByteCache)
            return Job(spec, source, number, packed, item.edits, item.scale, returns_scene)

        count = max(1, min(len(self.items), available_cores()))
        chosen = nullcontext(self._workers) if self._workers else Threads(count)
        with without_blas_threads(), chosen as workers:
            jobs = (job(number, workers.shares_disk) for number in numbers)
            for done, result in workers.in_order(work, jobs):
                yield done.number, result

    def _surveyed(
        self, spec: MeasureSpec, numbers: Iterable[int]
    ) -> Iterator[tuple[int, PackedScene | Extent | None]]:
        for number, survey in self._run(survey_file, spec, numbers, is_whole=False):
            if isinstance(survey, PackedScene):
                self._scenes.put(self._key(number, spec), survey)
                # A scene from a picture's own fit is at its own levels, which may not be shared.
                if (data := survey.thumbnail.data) and not spec.levels:
                    survey = data.extent
            yield number, survey

    def fit(
        self, spec: MeasureSpec, advance: Callable[[], object] = lambda: None
    ) -> ClusteredModel:
        """One model for all the pictures that can be read: their clusters, or their palette."""
        settings = spec.settings
        extents: dict[int, Extent] = {}

        def tables(numbers: Iterable[int]) -> Iterator[Table]:
            for number, survey in self._surveyed(spec, numbers):
                if isinstance(survey, Extent):
                    extents[number] = survey
                    continue
                advance()
                if survey:
                    yield survey.unpacked().table

        def photos_then_data() -> Iterator[Table]:
            """Other data must wait for the range that all of it will share."""
            nonlocal spec
            yield from tables(range(len(self.items)))
            spec = replace(spec, shared_levels=spec.levels or shared_levels(list(extents.values())))
            self._is_plain = not spec.levels
            yield from tables(list(extents))

        table = pooled(photos_then_data(), settings)
        if spec.as_palette and isinstance(table, ColorTable):
            settings = in_own_colors(settings, palette_of(table, wanted_k(table, settings)))
        return fit_table(table, settings, spec.levels)

    def data_levels(self, spec: MeasureSpec) -> Levels | None:
        """The range that the pictures share, where they are not all plain 8-bit colour."""
        if self._is_plain:
            return None
        numbers = [n for n, item in enumerate(self.items) if spec.bands or _has_data(item)]
        extents = [
            extent for _, extent in self._surveyed(spec, numbers) if isinstance(extent, Extent)
        ]
        self._is_plain = not extents
        return shared_levels(extents)

    def with_levels(self, spec: MeasureSpec) -> MeasureSpec:
        """A model that has seen only 8-bit colour takes the range of this batch's other data.

        One with no classes compares no colours, so each picture keeps the range that suits it.
        """
        if not spec.model or spec.levels or not spec.has_classes:
            return spec
        if not (levels := self.data_levels(spec)):
            return spec
        return replace(spec, classes=replace(spec.model, levels=levels))

    def measure(
        self, spec: MeasureSpec, skip: Container[int] = ()
    ) -> Generator[Measurement, None, None]:
        """Each picture's measurement, in order, but for those whose numbers are in `skip`."""
        spec, titled = self.with_levels(spec), titles(self.items)
        numbers = (number for number in range(len(self.items)) if number not in skip)
        for number, outcome in self._run(measure_file, spec, numbers, spec.needs_pixels):
            measurement, packed = outcome or (Measurement(problem=DIED), None)
            if packed:
                self._scenes.put(self._key(number, spec), packed)
            name, prefix = titled[number]
            files = {f"{prefix}-{ending}": data for ending, data in measurement.files.items()}
            yield replace(measurement, name=name, files=files)


def _has_data(item: Item) -> bool:
    if isinstance(item.source, Picture):
        return item.source.data is not None
    try:
        return has_data(item.source)
    except PictureError:
        return False
