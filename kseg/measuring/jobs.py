"""The seam for batches: functions that each take one file, which any executor can run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from kseg.counting.edits import Edit
from kseg.features.superpixels import SuperpixelTable
from kseg.measuring.measurement import Measurement
from kseg.measuring.objects import Objects, objects
from kseg.measuring.spec import MeasureSpec
from kseg.output import export, records, render
from kseg.output.tints import tinted
from kseg.picture.levels import Extent
from kseg.picture.picture import Picture, subsample
from kseg.picture.scale import Scale
from kseg.picture.table import ColorTable, PackedTable, pack, unpack
from kseg.reading.decoding import Source, load, pixel_count
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.palette import palette_settings
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Scene, prepare
from kseg.support.errors import NeedsExampleError, PictureError
from kseg.support.memory import room_for

_OVERLAY_SIDES = 1400, 2800
_CLASS_MAP_SIDE = 96


class PackedScene(NamedTuple):
    """A scene made small: enough to fit and to score without decoding the file again."""

    thumbnail: Picture
    table: PackedTable | SuperpixelTable

    @staticmethod
    def of(scene: Scene, side: int) -> "PackedScene":
        """With a thumbnail of that longer side."""
        small = scene.reduced(side or 1)
        table = small.table
        return PackedScene(small.picture, pack(table) if isinstance(table, ColorTable) else table)

    def unpacked(self) -> Scene:
        """The scene, at the thumbnail's size."""
        table = self.table
        return Scene(self.thumbnail, unpack(table) if isinstance(table, tuple) else table)


class Job(NamedTuple):
    """One picture's share of a batch."""

    spec: MeasureSpec
    source: Source | Picture  # left empty where the packed scene is enough
    number: int = 0  # the picture's place in its batch
    packed: PackedScene | None = None  # from an earlier job on the same file
    edits: tuple[Edit, ...] = ()
    scale: Scale | None = None  # in place of the spec's
    returns_scene: bool = False  # for a caller that keeps it


@contextmanager
def _loaded(job: Job) -> Iterator[Picture]:
    """The job's picture, once there is room in memory to work on it."""
    spec, source, bands = job.spec, job.source, job.spec.bands
    if isinstance(source, Picture):
        yield source.at(spec.levels)
        return
    if not bands and spec.levels and max(spec.levels.bands, default=0) > 3:
        bands = spec.levels.bands  # The file may call one of them transparency.
    try:
        with room_for(pixel_count(source)):
            yield load(source, bands, spec.plane).at(spec.levels)
    except MemoryError:
        raise PictureError("There is not enough free memory for this picture.") from None


def survey_file(job: Job) -> PackedScene | Extent | None:
    """What a shared fit needs: the scene, or the extent of data that has no levels yet."""
    if job.packed:
        return job.packed
    try:
        with _loaded(job) as picture:
            if picture.data and not job.spec.levels:
                return picture.data.extent
            return PackedScene.of(prepare(picture, job.spec.settings), job.spec.preview_side)
    except PictureError:
        return None  # `measure_file` gives it a row with the reason.


def measure_file(job: Job) -> tuple[Measurement, PackedScene | None]:
    """The picture's measurement, without its name, and its scene if that is wanted and is new."""
    spec, packed = job.spec, job.packed
    try:
        if packed and not spec.needs_pixels:
            return _measured(packed.unpacked(), job), None
        with _loaded(job) as picture:
            if packed and isinstance(packed.table, tuple) and spec.settings.background != "auto":
                scene = Scene(picture, unpack(packed.table))  # Its colours are counted already.
            else:
                scene = prepare(picture, spec.settings)
            if spec.needs_pixels:
                return _measured(scene, job), None
            packed = PackedScene.of(scene, spec.preview_side) if job.returns_scene else None
            scene = scene.reduced(spec.preview_side or 1)
            del picture
        return _measured(scene, job), packed
    except PictureError as problem:
        return Measurement(problem=str(problem)), None


def labelled(scene: Scene, spec: MeasureSpec) -> Result:
    """By the spec's model, or else by one that is fitted to this scene."""
    model = spec.model
    if spec.objects and scene.is_empty:  # An empty tray has no colours to give classes.
        model = ForegroundModel.for_empty(spec.settings, spec.legend)
    elif not model:
        settings = palette_settings(scene, spec.settings) if spec.as_palette else spec.settings
        model = fit_scene(scene, settings).with_legend(spec.legend)
    return label(model, scene)


def _measured(scene: Scene, job: Job) -> Measurement:
    result = labelled(scene, spec := job.spec.with_scale(job.scale))
    try:
        found = objects(result, edits=job.edits) if spec.objects else None
    except NeedsExampleError as problem:  # The user must see the picture to give one.
        return _with_preview(Measurement(problem=str(problem)), result, None, spec.preview_side)
    result = found.counted(result) if found else result
    files = export.files(result, [kind for kind in spec.exports if kind != export.OVERLAY])
    if found and export.OVERLAY in spec.exports:
        side = min(max(_OVERLAY_SIDES[0], *result.picture.size), _OVERLAY_SIDES[1])
        files[export.OVERLAY_ENDING] = render.encode(found.overlay(side))
    measurement = replace(
        Measurement.of(result, spec.model is not None, spec.with_pieces),
        objects=found.measurements if found else None,
        kinds=tuple(found.counts) if found else (),
        spots=found.spots.measurements if found and found.spots else None,
        specks=found.specks if found else 0,
        record=records.record(result),
        files=files,
    )
    return _with_preview(measurement, result, found, spec.preview_side)


def _with_preview(
    measurement: Measurement, result: Result, found: Objects | None, side: int
) -> Measurement:
    if not side:
        return measurement
    small = result.reduced(side)
    image = found.overlay(side) if found else render.original(small.picture.as_taken)
    if result.model.has_classes:
        image = tinted(image, small.labels, result.model)
    class_map = subsample(records.class_labels(small), _CLASS_MAP_SIDE)
    return replace(measurement, preview=render.for_screen(image), class_map=class_map)
