"""The seam for batches: functions that each take one file, which any executor can run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from kseg.counting.edits import Edit
from kseg.counting.rules import Rules
from kseg.features.superpixels import SuperpixelTable
from kseg.measuring.objects import objects
from kseg.output import export, render
from kseg.output.records import Row, picture_row
from kseg.picture.levels import Extent, Levels
from kseg.picture.picture import Picture
from kseg.picture.table import ColorTable, PackedTable, pack, unpack
from kseg.reading.decoding import Source, load, pixel_count
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.palette import palette_settings
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Scene, prepare
from kseg.segmentation.settings import Settings
from kseg.support.errors import PictureError
from kseg.support.memory import room_for

_OVERLAY_SIDES = 1400, 2800


@dataclass(frozen=True)
class Recipe:
    """What is done to every picture of a batch."""

    settings: Settings
    model: Model | None = None  # without one, each picture is fitted on its own
    levels: Levels | None = None
    bands: tuple[int, ...] | None = None
    plane: int = 1
    exports: tuple[str, ...] = ()
    with_pieces: bool = False
    objects: Rules | None = None
    legend: Legend = Legend()  # the scale and unit of pictures that are fitted on their own
    own_palette: bool = False  # each picture is painted in its palette, in place of a fit
    thumbnail: int = 1  # its longer side
    keeps_sketch: bool = False

    @property
    def needs_pixels(self) -> bool:
        return (
            (self.model.needs_whole if self.model else self.settings.cleans)
            or self.with_pieces
            or self.own_palette
            or self.objects is not None
            or any(export.EXPORTS[kind].needs_pixels for kind in self.exports)
        )


class Sketch(NamedTuple):
    """A scene packed small: enough to fit and to score without decoding the file again."""

    thumbnail: Picture
    table: PackedTable | SuperpixelTable

    @staticmethod
    def of(scene: Scene, side: int) -> "Sketch":
        thumbnail, table = scene.reduced(side)
        return Sketch(thumbnail, pack(table) if isinstance(table, ColorTable) else table)

    def scene(self) -> Scene:
        table = self.table
        return Scene(self.thumbnail, unpack(table) if isinstance(table, tuple) else table)


class Job(NamedTuple):
    recipe: Recipe
    source: Source  # left empty where the sketch is enough
    number: int = 0  # the picture's place in its batch
    sketch: Sketch | None = None  # from an earlier job on the same file
    edits: tuple[Edit, ...] = ()


class Measured(NamedTuple):
    row: Row
    result: Result | None = None  # reduced to a thumbnail; None if the picture failed
    files: dict[str, bytes] | None = None  # by the endings of their names
    sketch: Sketch | None = None
    objects: tuple[Row, ...] = ()
    overlay: bytes | None = None  # the numbered objects, as a JPEG of the thumbnail's size


@contextmanager
def _loaded(source: Source, recipe: Recipe) -> Iterator[Picture]:
    try:
        with room_for(pixel_count(source)):
            bands = recipe.bands
            if not bands and recipe.levels and max(recipe.levels.bands, default=0) > 3:
                bands = recipe.levels.bands  # The file may call one of them transparency.
            yield load(source, bands, recipe.plane).at(recipe.levels)
    except MemoryError:
        raise PictureError("There is not enough free memory for this picture.") from None


def survey_file(job: Job) -> Sketch | Extent | None:
    """What a shared fit needs: the sketch, or the extent of data that has no levels yet."""
    recipe, source, _, sketch, _ = job
    if sketch:
        return sketch
    try:
        with _loaded(source, recipe) as picture:
            if picture.data and not recipe.levels:
                return picture.data.extent
            return Sketch.of(prepare(picture, recipe.settings), recipe.thumbnail)
    except PictureError:
        return None  # `measure_file` gives it a row with the reason.


def measure_file(job: Job) -> Measured:
    recipe, source, _, sketch, edits = job
    try:
        if sketch and not recipe.needs_pixels:
            return _measured(sketch.scene(), recipe)
        with _loaded(source, recipe) as picture:
            if sketch and isinstance(sketch.table, tuple) and recipe.settings.background != "auto":
                return _measured(
                    sketch.scene()._replace(picture=picture), recipe, edits
                )  # no recount
            scene = prepare(picture, recipe.settings)
            if recipe.needs_pixels:
                return _measured(scene, recipe, edits)
            sketch = Sketch.of(scene, recipe.thumbnail) if recipe.keeps_sketch else None
            scene = scene.reduced(recipe.thumbnail)
            del picture
        return _measured(scene, recipe)._replace(sketch=sketch)
    except PictureError as problem:
        return Measured({"problem": str(problem)})


def _measured(scene: Scene, recipe: Recipe, edits: tuple[Edit, ...] = ()) -> Measured:
    settings = palette_settings(scene, recipe.settings) if recipe.own_palette else recipe.settings
    result = label(recipe.model or fit_scene(scene, settings).with_legend(recipe.legend), scene)
    found = objects(result, recipe.objects, edits) if recipe.objects else None
    result = found.counted(result) if found else result
    row = picture_row(result, recipe.model is not None, recipe.with_pieces) | {"problem": ""}
    small = result.reduced(recipe.thumbnail)
    if recipe.model:  # The caller has it, and it may be large to send back.
        small = replace(small, model=None)  # type: ignore[arg-type]
    files = export.files(result, [kind for kind in recipe.exports if kind != export.OVERLAY])
    if not found:
        return Measured(row, small, files)
    if export.OVERLAY in recipe.exports:
        side = min(max(_OVERLAY_SIDES[0], *result.picture.size), _OVERLAY_SIDES[1])
        files[export.OVERLAY_ENDING] = render.encode(found.overlay(side))
    overlay = render.for_screen(found.overlay(recipe.thumbnail)) if recipe.thumbnail > 1 else None
    return Measured(found.summary | row, small, files, None, tuple(found.rows), overlay)
