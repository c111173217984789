"""Many pictures, two at a time, in memory that does not grow with their number."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from kseg.features.pieces import PieceTable
from kseg.output import export
from kseg.output.records import Row, picture_row
from kseg.picture.picture import Picture
from kseg.picture.table import ColorTable, PackedTable, pack, unpack
from kseg.reading.decoding import Source, load, pixel_count
from kseg.segmentation.fitting import fit_table
from kseg.segmentation.model import Model
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Scene, Table, pooled, prepare
from kseg.segmentation.settings import Settings
from kseg.support.arrays import work_alone
from kseg.support.errors import PictureError
from kseg.support.memory import ByteCache, room_for

T = TypeVar("T")
R = TypeVar("R")

_WORKERS = 2
_COMPANIONS = {
    ".csv",
    ".json",
    ".txt",
    ".md",
    ".xlsx",
    ".xmp",
    ".aae",
    ".db",
    ".ini",
    ".css",
    ".gpl",
}


def is_clutter(name: str) -> bool:
    """Whether a file found in a folder is plainly not meant as a picture."""
    path = Path(name)
    return any(part.startswith(".") for part in path.parts) or path.suffix.lower() in _COMPANIONS


class Item(NamedTuple):
    """A picture file that has not been decoded."""

    name: str
    source: Source
    key: str  # differs whenever the content does


@dataclass(frozen=True)
class Outcome:
    name: str
    row: Row
    result: Result | None = None  # reduced to a thumbnail; None if the picture failed
    files: dict[str, bytes] = field(default_factory=dict)


def _in_order(work: Callable[[T], R], inputs: Iterable[T]) -> Iterator[R]:
    """Like `Executor.map`, but it never runs far ahead of whoever takes the results."""
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(_WORKERS, initializer=work_alone) as workers:
        for one in inputs:
            waiting.append(workers.submit(work, one))
            if len(waiting) > _WORKERS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class Batch:
    """Keeps each picture's packed colour table while `cache` has room, to decode it only once."""

    def __init__(
        self, items: Sequence[Item], cache: ByteCache | None = None, thumbnail: int = 1
    ) -> None:
        self.items = items
        self._cache = cache or ByteCache(48_000_000)
        self._is_revisited = cache is not None
        self._thumbnail = thumbnail

    def _sketch(self, item: Item, settings: Settings, keep: bool) -> Scene:
        def read() -> tuple[Picture, PackedTable | PieceTable]:
            with room_for(pixel_count(item.source)):
                picture, table = prepare(load(item.source), settings).reduced(self._thumbnail)
                return picture, pack(table) if isinstance(table, ColorTable) else table

        key = item.key, "packed", self._thumbnail, settings.scene_key
        thumbnail, table = self._cache.get(key, read, keep)
        return Scene(thumbnail, unpack(table) if isinstance(table, tuple) else table)

    def fit(self, settings: Settings, advance: Callable[[], object] = lambda: None) -> Model:
        """One model for all the pictures that can be read."""

        def table_of(item: Item) -> Table | None:
            try:
                return self._sketch(item, settings, keep=True).table
            except PictureError:
                return None  # `measure` gives it a row with the reason.

        def tables() -> Iterator[Table]:
            for table in _in_order(table_of, self.items):
                advance()
                if table is not None:
                    yield table

        return fit_table(pooled(tables(), settings), settings)

    def measure(
        self, how: Model | Settings, exports: Sequence[str] = (), with_pieces: bool = False
    ) -> Iterator[Outcome]:
        """An outcome for each picture, in order: from one model, or from each one's own fit."""
        is_shared = isinstance(how, Model)
        settings = how.settings if isinstance(how, Model) else how
        needs_pixels = (
            (how.needs_whole if isinstance(how, Model) else settings.cleans)
            or with_pieces
            or any(export.EXPORTS[kind].needs_pixels for kind in exports)
        )

        def finish(name: str, prefix: str, scene: Scene) -> Outcome:
            result = label(how if isinstance(how, Model) else fit_table(scene.table, how), scene)
            row = {"file": name, **picture_row(result, is_shared, with_pieces), "problem": ""}
            files = {
                f"{prefix}-{ending}": data for ending, data in export.files(result, exports).items()
            }
            return Outcome(name, row, result.reduced(self._thumbnail), files)

        def one(job: tuple[Item, str, str]) -> Outcome:
            item, name, prefix = job
            try:
                if not needs_pixels:
                    return finish(name, prefix, self._sketch(item, settings, self._is_revisited))
                with room_for(pixel_count(item.source)):
                    return finish(name, prefix, prepare(load(item.source), settings))
            except PictureError as problem:
                return Outcome(name, {"file": name, "problem": str(problem)})

        names = export.unique(item.name for item in self.items)
        return _in_order(one, zip(self.items, names, self.prefixes(), strict=True))

    def prefixes(self) -> list[str]:
        """How each picture's output files begin."""
        return export.unique(export.stem(item.name) for item in self.items)
