"""The engine's steps, remembered by content and settings within a fixed number of bytes.

Whole decoded pictures are rarely needed: a slider works on the colour table and a reduced copy.
A public function trims the settings to those that matter, so that its cached twin is shared more.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from typing import TypeVar, cast

from PIL import ImageOps

from kseg.cluster.choosing_k import Suggestion, suggest
from kseg.features import learned
from kseg.measuring.items import Item
from kseg.output import export, render
from kseg.picture.picture import Picture
from kseg.picture.selection import nothing_left
from kseg.picture.table import ColorTable
from kseg.reading.decoding import load, pixel_count
from kseg.reading.truth import load_truth
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.models.regional import RegionModel
from kseg.segmentation.outlining import Outliner
from kseg.segmentation.palette import palette_of, palette_table
from kseg.segmentation.result import AnyModel, Result, label
from kseg.segmentation.scene import Scene, cloud_of, included, prepare
from kseg.segmentation.scores import check_truth_size
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.studies import experiments
from kseg.support.arrays import Array, checkpoint
from kseg.support.caching import ByteCache, Key
from kseg.support.errors import KsegError, PictureError
from kseg.support.memory import return_freed_memory, room_for
from kseg.ui.hosting import host

T = TypeVar("T")

SCREEN = 900
SHARP = 2400  # for zooming in
THUMBNAIL = 420
_TIDY_AFTER_SECONDS = 3
_PATIENCE_SECONDS = 4

STORE = ByteCache(host().cache)
_DECODED = ByteCache(host().decoded)
_tidying = threading.Lock()  # held while a tidying is due


def forget(owner: str) -> None:
    """Drop all that was computed from a visitor's files, strokes and models."""
    _discard(lambda key: key[0] == owner)


def forget_picture(item: Item) -> None:
    """Drop all that was computed from this picture, in any of its bands and planes."""

    def is_of_picture(key: Key) -> bool:
        return any(isinstance(part, tuple) and part[:1] == (item.key,) for part in key)

    _discard(lambda key: key[0] == item.owner and is_of_picture(key))


def _discard(is_unwanted: Callable[[Key], bool]) -> None:
    learned.RECENT.discard(lambda key: True)  # It does not know whose its entries are.
    STORE.discard(is_unwanted)
    _DECODED.discard(is_unwanted)
    if _tidying.acquire(blocking=False):
        timer = threading.Timer(_TIDY_AFTER_SECONDS, _return_memory)
        timer.daemon = True
        timer.start()


def _return_memory() -> None:
    _tidying.release()
    gc.collect()
    return_freed_memory()


def make_room(pixels: int) -> None:
    """Before a job: the limits are estimates, so this goes by what the server really holds.

    It gives up cached work, waits a little for other jobs to end, and then raises KsegError.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while host().shortfall(pixels) > 0:
        return_freed_memory()
        if (shortfall := host().shortfall(pixels)) <= 0:
            return
        if holder := next((store for store in (_DECODED, STORE) if store.size), None):
            holder.shrink_to(holder.size - shortfall)
        elif time.monotonic() < deadline:
            checkpoint.get()()
            gc.collect()
            time.sleep(0.5)
        else:
            raise KsegError(
                "The server is too busy for a picture of this size just now. Try again in a "
                "minute, or use a smaller copy."
            )


@_DECODED.cached
def _decoded(item: Item) -> Picture:
    return load(item.file, item.bands, item.plane)


@contextmanager
def whole(item: Item) -> Iterator[Picture]:
    """The picture at full size, once the server has room to work on it."""
    with room_for(pixel_count(item.file)):
        # A copy, so that a colour table made from it is not kept outside the cache's count.
        yield replace(_decoded(item))


@STORE.cached
def _scene(item: Item, settings: Settings) -> Scene:
    with whole(item) as full:
        return prepare(full, settings).reduced(SCREEN)


def scene(item: Item, settings: Settings = DEFAULTS) -> Scene:
    """At screen size, with the whole picture's table."""
    prepared = _scene(item, settings.through(Stage.SCENE))
    if not len(prepared.table):
        raise nothing_left()
    return prepared.for_k(settings.k)


@STORE.cached
def picture(item: Item, side: int = SCREEN) -> Picture:
    """With that longer side, at most."""
    if side <= SCREEN:
        return scene(item).picture.reduced(side)
    with whole(item) as full:
        return full.reduced(side)


@STORE.cached
def original(item: Item, side: int = SCREEN) -> bytes:
    """The picture as a file for the browser."""
    return render.for_screen(render.original(picture(item, side)))


def face(item: Item) -> bytes:
    """A tiny square of it, for a button."""
    with whole(item) as full:
        return render.encode(ImageOps.fit(render.original(full), (88, 88)), "JPEG")


@STORE.cached
def _palette_table(item: Item, selection: Settings) -> ColorTable:
    with whole(item) as full:
        return palette_table(included(full, selection))


@STORE.cached
def _palette(item: Item, selection: Settings, k: int) -> Array:
    return palette_of(_palette_table(item, selection), k)


def palette(item: Item, settings: Settings) -> Array:
    """The picture's own colours, among the included pixels."""
    return _palette(item, settings.through(Stage.SELECT), wanted_k(item, settings))


def table(item: Item, settings: Settings) -> ColorTable:
    """The included colours, whatever describes the pixels."""
    return cast(ColorTable, scene(item, replace(settings, features="color")).table)


@STORE.cached
def _suggestion(item: Item, settings: Settings) -> Suggestion:
    return suggest(cloud_of(scene(item, settings).table, settings))


def suggestion(item: Item, settings: Settings) -> Suggestion:
    """The k that "auto" gives, with the evidence."""
    return _suggestion(item, settings.but(k="auto").through(Stage.POINTS))


def wanted_k(item: Item, settings: Settings) -> int:
    """The number of clusters, with "auto" resolved."""
    return suggestion(item, settings).k if isinstance(settings.k, str) else settings.k


@STORE.cached
def _model(item: Item, settings: Settings) -> ClusteredModel:
    prepared = scene(item, settings)
    with room_for(4 * len(prepared.table)):
        return fit_scene(prepared, settings)


def model(item: Item, settings: Settings) -> ClusteredModel:
    """The picture's clusters."""
    return replace(_model(item, settings.through(Stage.REFINE)), settings=settings)


@STORE.cached
def _region_model(item: Item, settings: Settings) -> RegionModel:
    with whole(item) as full:
        return RegionModel.of(full, settings)


def regions(item: Item, settings: Settings, side: int = SCREEN) -> Result[RegionModel]:
    """The picture's connected regions."""
    return result(item, _region_model(item, RegionModel.reads(settings)), side)


@STORE.cached
def outliner(item: Item) -> Outliner:
    """The picture encoded for outlines. A click must not interrupt that, as it needs the result."""
    context = copy_context()
    context.run(checkpoint.set, lambda: None)
    with whole(item) as full:
        return context.run(Outliner, full)


def at_full_size(item: Item, fitted: AnyModel, use: Callable[[Result[AnyModel]], T]) -> T:
    """What `use` makes of the whole result, which is too large to keep."""
    with whole(item) as full:
        return use(label(fitted, prepare(full, fitted.scene_settings)))


@STORE.cached
def _result(item: Item, digest: str, side: int, *, fitted: Model) -> Result:
    if not fitted.needs_whole and side <= SCREEN:
        prepared = scene(item, fitted.scene_settings)
        with room_for(4 * len(prepared.table)):
            return label(fitted, prepared if side == SCREEN else prepared.reduced(side)).scored()
    if side < SCREEN:
        return result(item, fitted).reduced(side)
    return at_full_size(item, fitted, lambda full: full.reduced(side))


def result(item: Item, fitted: AnyModel, side: int = SCREEN) -> Result[AnyModel]:
    """Labels at screen size, scores of the whole picture."""
    # Names and colours change no label, and a sample's results are shared between visitors.
    bare = replace(fitted, legend=Legend(ignored=fitted.ignored, card=fitted.legend.card))
    shared = _result(item, fitted.digest, side, fitted=bare)
    return replace(cast(Result[AnyModel], shared), model=fitted)


def segmented(item: Item, settings: Settings, side: int = SCREEN) -> Result[ClusteredModel]:
    """The picture's clusters, on the picture."""
    return result(item, model(item, settings), side)


@STORE.cached
def rmse(item: Item, settings: Settings) -> float:
    """Before any cleaning."""
    return experiments.rmse_of(model(item, settings), scene(item, settings).table)


def check_truth(item: Item, truth: Item) -> None:
    """Raises PictureError unless it can be that picture's ground truth."""
    width, height = picture(item).size
    with room_for(width * height):
        for person in load_truth(truth.file):
            check_truth_size(person, (width, height))
            if person.max() < 0:
                raise PictureError("The ground truth is fully transparent: it marks no pixel.")


def exported(item: Item, fitted: Model, kind: str) -> bytes:
    """The file of one of `export.EXPORTS`."""
    how = export.EXPORTS[kind]
    if how.needs_pixels:
        return at_full_size(item, fitted, how.make)
    return how.make(result(item, fitted))
