"""The pictures being measured, and the copies of them that the cache keeps."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from PIL import Image

from kseg.features import learned
from kseg.measuring.batch import Batch
from kseg.measuring.items import Item
from kseg.measuring.spec import MeasureSpec
from kseg.output import render
from kseg.picture.levels import Levels
from kseg.picture.picture import Picture, resample
from kseg.picture.selection import Crop, cropped
from kseg.reading.decoding import pixel_count
from kseg.segmentation.models.taught.pixel_features import SIDE, network_view
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property
from kseg.ui import cache

THUMBNAIL, ENLARGED = 400, 2048


class Working(NamedTuple):
    """A picture's reduced copies."""

    picture: Picture  # at most SIDE a side, as a taught model sees it
    photo: bytes  # to show enlarged
    size: tuple[int, int]  # of the whole picture


class BatchImages:
    """Items whose names are all different."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = list(items)
        self.owner = max((item.owner for item in items), default="")  # empty for the sample
        listing = repr([(item.name, item.key) for item in items]).encode()
        self.cache_key = hashlib.sha256(listing).hexdigest()

    def batch(self, items: Sequence[Item] | None = None) -> Batch:
        """Of them all, or of those."""
        return Batch(self.items if items is None else items, cache.STORE)

    @contextmanager
    def keeping_features(self) -> Iterator[None]:
        """The network's own small cache would not hold a batch."""
        token = learned.keeper.set(lambda key, run: cache.STORE.get((self.owner, *key), run))
        try:
            yield
        finally:
            learned.keeper.reset(token)

    @cached_property
    def refusals(self) -> dict[str, str]:
        """By title, why a file is not even the start of a picture."""
        return _refusals(self)

    @cached_property
    def readable(self) -> list[Item]:
        """The items that are not refused."""
        return [item for item in self.items if item.name not in self.refusals]

    @cached_property
    def levels(self) -> Levels | None:
        """The range that the pictures share, unless they are all plain 8-bit colour."""
        return _shared_levels(self)


@cache.STORE.cached
def _refusals(images: BatchImages) -> dict[str, str]:
    refusals = {}
    for item in images.items:
        try:
            pixel_count(item.file)
        except PictureError as problem:
            refusals[item.name] = str(problem)
    return refusals


@cache.STORE.cached
def _shared_levels(images: BatchImages) -> Levels | None:
    return images.batch().data_levels(MeasureSpec(preview_side=THUMBNAIL))


def _smaller(picture: Picture, side: int) -> Image.Image:
    return Image.fromarray(shrunk(shown_pixels(picture), side))


@cache.STORE.cached
def thumbnail(item: Item) -> bytes | str:
    """A JPEG, or why there is none."""
    try:
        with cache.whole(item) as picture:
            return render.for_screen(_smaller(picture, THUMBNAIL))
    except PictureError as problem:
        return str(problem)


@cache.STORE.cached
def _working(item: Item, levels: Levels | None) -> Working:
    with cache.whole(item) as whole:
        picture = whole.at(levels)
        pixels, visible = shrunk(shown_pixels(picture), SIDE), picture.visible
        small = Picture(pixels, None if visible is None else resample(visible, *pixels.shape[:2]))
        return Working(small, render.for_screen(_smaller(picture, ENLARGED)), picture.size)


def working(item: Item, levels: Levels | None) -> Working:
    """The copies that are painted on and shown."""
    kept = _working(item, levels)
    return kept._replace(picture=replace(kept.picture))  # so that no colour table is kept


@cache.STORE.cached
def network_input(item: Item, levels: Levels | None, crop: Crop) -> Array:
    """Just what the network is shown, so its features serve the whole picture too."""
    with cache.whole(item) as whole:
        return network_view(shrunk(shown_pixels(cropped(whole.at(levels), crop)), SIDE))
