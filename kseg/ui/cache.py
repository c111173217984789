"""The engine's steps, remembered by content and settings within a fixed number of bytes.

Whole decoded pictures are rarely needed: a slider works on the colour table and a reduced copy.
"""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar, cast

from kseg.measuring.batch import Item
from kseg.output import export, records, render
from kseg.picture.picture import Picture, subsample
from kseg.picture.table import ColorTable
from kseg.reading.decoding import load, pixel_count
from kseg.segmentation.clustered import ClusteredModel
from kseg.segmentation.fitting import fit_table
from kseg.segmentation.result import AnyModel, Result, label
from kseg.segmentation.scene import Scene, included, prepare
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.studies import experiments
from kseg.support.arrays import Array
from kseg.support.memory import ByteCache, room_for

T = TypeVar("T")

SCREEN = 900
THUMBNAIL = 420
STORE = ByteCache(700_000_000)
_DECODED = ByteCache(200_000_000)


def remembered(item: Item, what: tuple[Hashable, ...], compute: Callable[[], T]) -> T:
    return STORE.get((item.key, *what), compute)


def forget(owner: str) -> None:
    for store in (STORE, _DECODED):
        store.discard(lambda key: str(key[0]).startswith(owner))
    if _tidying.acquire(blocking=False):
        timer = threading.Timer(3, _return_memory)
        timer.daemon = True
        timer.start()


_tidying = threading.Lock()


def _return_memory() -> None:
    _tidying.release()
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # It keeps freed memory until asked.
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def whole(item: Item) -> Iterator[Picture]:
    """The picture at full size, once the server has room to work on it."""
    with room_for(pixel_count(item.source)):
        # A copy, so that a colour table made from it is not kept outside the cache's count.
        yield replace(_DECODED.get((item.key,), lambda: load(item.source)))


def scene(item: Item, settings: Settings = DEFAULTS) -> Scene:
    """At screen size, with the whole picture's table."""

    def compute() -> Scene:
        with whole(item) as picture:
            return prepare(picture, settings).reduced(SCREEN)

    return remembered(item, ("scene", settings.scene_key), compute)


def picture(item: Item, side: int = SCREEN) -> Picture:
    return remembered(item, ("picture", side), lambda: scene(item).picture.reduced(side))


def original(item: Item, side: int = SCREEN) -> bytes:
    return remembered(
        item, ("original", side), lambda: render.for_screen(render.original(picture(item, side)))
    )


def table(item: Item, settings: Settings) -> ColorTable:
    """The included colours, whatever describes the pixels."""
    return cast(ColorTable, scene(item, replace(settings, features="color")).table)


def model(item: Item, settings: Settings) -> ClusteredModel:
    def compute() -> ClusteredModel:
        points = scene(item, settings).table
        with room_for(4 * len(points)):
            return fit_table(points, settings.uncleaned)

    return replace(remembered(item, ("model", settings.uncleaned), compute), settings=settings)


def at_full_size(item: Item, fitted: AnyModel, use: Callable[[Result[AnyModel]], T]) -> T:
    with whole(item) as full:
        return use(label(fitted, prepare(full, fitted.settings)))


def result(item: Item, fitted: AnyModel, side: int = SCREEN) -> Result[AnyModel]:
    """Labels at screen size, scores of the whole picture."""

    def compute() -> Result[AnyModel]:
        if not fitted.needs_whole:
            small = scene(item, fitted.settings)
            with room_for(4 * len(small.table)):
                found = label(fitted, small if side == SCREEN else small.reduced(side))
                return replace(found, scoring=found.tally)
        if side != SCREEN:
            return result(item, fitted).reduced(side)
        return at_full_size(item, fitted, lambda full: full.reduced(side))

    return replace(remembered(item, ("result", fitted.digest, side), compute), model=fitted)


def segmented(item: Item, settings: Settings, side: int = SCREEN) -> Result[ClusteredModel]:
    return result(item, model(item, settings), side)


def rmse(item: Item, settings: Settings) -> float:
    """Before any cleaning."""
    return remembered(
        item,
        ("rmse", settings),
        lambda: experiments.rmse_of(model(item, settings), scene(item, settings).table),
    )


@contextmanager
def whole_included(item: Item, settings: Settings) -> Iterator[Picture]:
    with whole(item) as full:
        yield included(full, settings)


def regions(item: Item, settings: Settings) -> tuple[Array, Array, records.Row]:
    def compute() -> tuple[Array, Array, records.Row]:
        with whole_included(item, settings) as full:
            labels, colors, row = experiments.run_regions(full)
            return subsample(labels, SCREEN), colors, row

    return remembered(item, ("regions", settings.selection), compute)


def class_pieces(item: Item, fitted: AnyModel) -> dict[str, records.Row]:
    what = "pieces", fitted.digest, fitted.legend
    return remembered(
        item, what, lambda: at_full_size(item, fitted, lambda full: records.class_rows(full, True))
    )


def exported(item: Item, fitted: AnyModel, kind: str) -> bytes:
    how = export.EXPORTS[kind]
    return (
        at_full_size(item, fitted, how.make) if how.needs_pixels else how.make(result(item, fitted))
    )
