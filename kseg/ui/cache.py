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
from typing import TypeVar

from kseg.measuring.batch import Item
from kseg.output import export, records, render
from kseg.picture.picture import Picture, subsample
from kseg.picture.selection import Crop, cropped_table, restricted, without_background
from kseg.picture.table import ColorTable
from kseg.reading.decoding import load, pixel_count
from kseg.segmentation.fitting import fit_table
from kseg.segmentation.model import Model
from kseg.segmentation.result import Result, label
from kseg.segmentation.settings import Settings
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


def sketch(item: Item, crop: Crop) -> tuple[Picture, ColorTable]:
    def compute() -> tuple[Picture, ColorTable]:
        with whole(item) as picture:
            return picture.reduced(SCREEN), cropped_table(picture, crop)

    return remembered(item, ("sketch", crop), compute)


def picture(item: Item, side: int = SCREEN) -> Picture:
    return remembered(item, ("picture", side), lambda: sketch(item, None)[0].reduced(side))


def original(item: Item, side: int = SCREEN) -> bytes:
    return remembered(
        item, ("original", side), lambda: render.for_screen(render.original(picture(item, side)))
    )


def table(item: Item, settings: Settings) -> ColorTable:
    cropped = sketch(item, settings.crop)[1]
    if settings.background is None:
        return cropped
    what = "table", settings.selection
    return remembered(item, what, lambda: without_background(cropped, settings))


def model(item: Item, settings: Settings) -> Model:
    def compute() -> Model:
        colors = table(item, settings)
        with room_for(4 * len(colors)):
            return fit_table(colors, settings.uncleaned)

    return replace(remembered(item, ("model", settings.uncleaned), compute), settings=settings)


def at_full_size(item: Item, fitted: Model, use: Callable[[Result], T]) -> T:
    with whole(item) as full:
        return use(label(fitted, full, table(item, fitted.settings)))


def result(item: Item, fitted: Model, side: int = SCREEN) -> Result:
    """Labels at screen size, scores of the whole picture. `fitted` must come from `model`."""

    def compute() -> Result:
        if not fitted.settings.cleans:
            colors = table(item, fitted.settings)
            with room_for(4 * len(colors)):
                found = label(fitted, picture(item, side), colors)
                return replace(found, scoring=found.tally)
        if side != SCREEN:
            return result(item, fitted).reduced(side)
        return at_full_size(item, fitted, lambda full: full.reduced(side))

    return replace(
        remembered(item, ("result", fitted.settings, fitted.ignored, side), compute), model=fitted
    )


def segmented(item: Item, settings: Settings, side: int = SCREEN) -> Result:
    return result(item, model(item, settings), side)


def rmse(item: Item, settings: Settings) -> float:
    """Before any cleaning."""
    return remembered(
        item,
        ("rmse", settings),
        lambda: experiments.rmse_of(model(item, settings), table(item, settings)),
    )


@contextmanager
def whole_included(item: Item, settings: Settings) -> Iterator[Picture]:
    with whole(item) as full:
        yield restricted(full, table(item, settings), settings.crop)


def regions(item: Item, settings: Settings) -> tuple[Array, Array, records.Row]:
    def compute() -> tuple[Array, Array, records.Row]:
        with whole_included(item, settings) as full:
            labels, colors, row = experiments.run_regions(full)
            return subsample(labels, SCREEN), colors, row

    return remembered(item, ("regions", settings.selection), compute)


def class_pieces(item: Item, fitted: Model) -> dict[str, records.Row]:
    what = "pieces", fitted.settings, fitted.ignored, fitted.names, fitted.scale, fitted.unit
    return remembered(
        item, what, lambda: at_full_size(item, fitted, lambda full: records.class_rows(full, True))
    )


def exported(item: Item, fitted: Model, kind: str) -> bytes:
    how = export.EXPORTS[kind]
    return (
        at_full_size(item, fitted, how.make) if how.needs_pixels else how.make(result(item, fitted))
    )
