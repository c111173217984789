"""The engine's steps, remembered by content and settings within a fixed number of bytes.

Whole decoded pictures are rarely needed: a slider works on the colour table and a reduced copy.
"""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from PIL import ImageOps

from kseg.cluster.choosing_k import Suggestion, suggest
from kseg.features import learned
from kseg.measuring.batch import Item
from kseg.output import export, render
from kseg.picture.picture import Picture
from kseg.picture.selection import nothing_left
from kseg.picture.table import ColorTable
from kseg.reading.decoding import load, pixel_count
from kseg.reading.truth import load_truth
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.palette import palette_of, palette_table
from kseg.segmentation.result import AnyModel, Result, label
from kseg.segmentation.scene import Scene, cloud_of, included, prepare
from kseg.segmentation.scores import check_truth_size
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.studies import experiments
from kseg.studies.regions import Regions, find_regions
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.memory import ByteCache, Key, room_for

T = TypeVar("T")

SCREEN = 900
SHARP = 2400  # for zooming in
THUMBNAIL = 420
_OF_STARTS = ("ra", "rb", "kernel", "sigma", "seed")
_visitor: ContextVar[str | None] = ContextVar("visitor", default=None)
_computed_for: dict[str, set[int]] = {}  # the hashes of the keys, by visitor


class _Store(ByteCache):
    """Notes for whom each entry was made: one about a sample can hold a visitor's own model."""

    def get(self, key: Key, compute: Callable[[], T], keep: bool = True) -> T:
        def noted() -> T:
            value = compute()
            if keep and (owner := _visitor.get()):
                _computed_for.setdefault(owner, set()).add(hash(key))
            return value

        return super().get(key, noted, keep)


STORE = _Store(580_000_000)
_DECODED = ByteCache(320_000_000)  # enough for 100 megapixels


def remembered(item: Item, what: tuple[Hashable, ...], compute: Callable[[], T]) -> T:
    return STORE.get((item.key, item.bands, item.plane, *what), compute)


@contextmanager
def working_for(owner: str) -> Iterator[None]:
    """Whatever is computed in here is forgotten with that visitor."""
    token = _visitor.set(owner)
    try:
        yield
    finally:
        _visitor.reset(token)


def forget(owner: str) -> None:
    """All that was computed for a visitor or from their pictures, or from the one with that key."""
    theirs = _computed_for.pop(owner, set())
    learned.RECENT.discard(lambda key: True)  # It does not know whose its entries are.
    for store in (STORE, _DECODED):
        store.discard(lambda key: str(key[0]).startswith(owner) or hash(key) in theirs)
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
        read = partial(load, item.source, bands=item.bands, plane=item.plane)
        yield replace(_DECODED.get((item.key, item.bands, item.plane), read))


def scene(item: Item, settings: Settings = DEFAULTS) -> Scene:
    """At screen size, with the whole picture's table."""

    def compute() -> Scene:
        with whole(item) as picture:
            return prepare(picture, settings).reduced(SCREEN)

    found = remembered(item, ("scene", settings.scene_key), compute)
    if not len(found.table):
        raise nothing_left()
    return found


def picture(item: Item, side: int = SCREEN) -> Picture:
    def compute() -> Picture:
        if side <= SCREEN:
            return scene(item).picture.reduced(side)
        with whole(item) as full:
            return full.reduced(side)

    return remembered(item, ("picture", side), compute)


def original(item: Item, side: int = SCREEN) -> bytes:
    return remembered(
        item, ("original", side), lambda: render.for_screen(render.original(picture(item, side)))
    )


def face(item: Item) -> bytes:
    """A tiny square of it, for a button."""
    with whole(item) as full:
        return render.encode(ImageOps.fit(render.original(full), (88, 88)), "JPEG")


def palette(item: Item, settings: Settings, k: int) -> Array:
    """The picture's own colours, among the included pixels."""

    def sample() -> ColorTable:
        with whole(item) as full:
            return palette_table(included(full, settings))

    what = "palette", settings.selection
    return remembered(item, (*what, k), lambda: palette_of(remembered(item, what, sample), k))


def table(item: Item, settings: Settings) -> ColorTable:
    """The included colours, whatever describes the pixels."""
    return cast(ColorTable, scene(item, replace(settings, features="color")).table)


def suggestion(item: Item, settings: Settings) -> Suggestion:
    """The k that "auto" gives."""
    settings = settings.but(k="auto")
    what = "suggestion", settings.scene_key, settings.space, settings.lightness, settings.place
    return remembered(item, what, lambda: suggest(cloud_of(scene(item, settings).table, settings)))


def model(item: Item, settings: Settings) -> ClusteredModel:
    """A change to a setting that its start does not read needs no new fit."""
    unread = {name: getattr(DEFAULTS, name) for name in _OF_STARTS if not settings.uses(name)}
    needed = replace(settings.uncleaned, **unread)

    def compute() -> ClusteredModel:
        small = scene(item, settings)
        with room_for(4 * len(small.table)):
            return fit_scene(small, needed)

    return replace(remembered(item, ("model", needed), compute), settings=settings)


def at_full_size(item: Item, fitted: AnyModel, use: Callable[[Result[AnyModel]], T]) -> T:
    with whole(item) as full:
        return use(label(fitted, prepare(full, fitted.settings)))


def result(item: Item, fitted: AnyModel, side: int = SCREEN) -> Result[AnyModel]:
    """Labels at screen size, scores of the whole picture."""

    def compute() -> Result[AnyModel]:
        if not fitted.needs_whole and side <= SCREEN:
            small = scene(item, fitted.settings)
            with room_for(4 * len(small.table)):
                found = label(fitted, small if side == SCREEN else small.reduced(side))
                return replace(found, scoring=found.tally)
        if side < SCREEN:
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


def full_regions(item: Item, settings: Settings, use: Callable[[Regions], T]) -> T:
    with whole(item) as full:
        return use(find_regions(included(full, settings), settings.features))


def regions(item: Item, settings: Settings) -> Regions:
    """Labels at screen size, scores of the whole picture."""
    return remembered(
        item,
        ("regions", settings.selection, settings.features == "things"),
        lambda: full_regions(item, settings, lambda full: full.reduced(SCREEN)),
    )


def check_truth(item: Item, truth: Item) -> None:
    width, height = picture(item).size
    with room_for(width * height):
        for person in load_truth(truth.source):
            check_truth_size(person, (width, height))
            if person.max() < 0:
                raise PictureError("The ground truth is fully transparent: it marks no pixel.")


def exported(item: Item, fitted: AnyModel, kind: str) -> bytes:
    how = export.EXPORTS[kind]
    return (
        at_full_size(item, fitted, how.make) if how.needs_pixels else how.make(result(item, fitted))
    )
