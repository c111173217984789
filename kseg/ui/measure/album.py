"""The pictures being measured, and the copies of them that the cache keeps."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from PIL import Image

from kseg.features import learned
from kseg.measuring.batch import Batch, Item, titles
from kseg.output import render
from kseg.picture.levels import Levels
from kseg.picture.picture import Picture, resample
from kseg.picture.selection import Crop, cropped
from kseg.reading.decoding import pixel_count
from kseg.segmentation.models.taught.pixel_features import SIDE, network_view
from kseg.segmentation.settings import DEFAULTS
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.ui import cache

T = TypeVar("T")

THUMBNAIL, ENLARGED = 400, 2048


class Working(NamedTuple):
    picture: Picture  # at most SIDE a side, as a taught model sees it
    photo: bytes  # to show enlarged
    size: tuple[int, int]  # of the whole picture


class Album:
    """Each item's name is its title: no two are the same."""

    def __init__(self, items: Sequence[Item], owner: str) -> None:
        named = zip(items, titles(items), strict=True)
        self.items = [item._replace(name=title) for item, (title, _) in named]
        self.given = dict(zip(self.titles, items, strict=True))
        self.owner = owner
        listing = repr([(item.name, item.key) for item in self.items]).encode()
        self.key = f"{owner}:{hashlib.sha256(listing).hexdigest()}"

    @property
    def titles(self) -> list[str]:
        return [item.name for item in self.items]

    def remembered(self, what: tuple[Hashable, ...], compute: Callable[[], T]) -> T:
        """For what depends on all the pictures."""
        return cache.STORE.get((self.key, *what), compute)

    def batch(self, items: Sequence[Item] | None = None) -> Batch:
        return Batch(self.items if items is None else items, cache.STORE, THUMBNAIL)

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

        def refusal(item: Item) -> str:
            try:
                pixel_count(item.source)
            except PictureError as problem:
                return str(problem)
            return ""

        return self.remembered(
            ("refusals",), lambda: {one.name: why for one in self.items if (why := refusal(one))}
        )

    @cached_property
    def readable(self) -> list[Item]:
        return [item for item in self.items if item.name not in self.refusals]

    @cached_property
    def levels(self) -> Levels | None:
        return self.remembered(("levels",), lambda: self.batch().data_levels(DEFAULTS))


def _smaller(picture: Picture, side: int) -> Image.Image:
    return Image.fromarray(shrunk(shown_pixels(picture), side))


def thumbnail(item: Item) -> bytes | str:
    """A JPEG, or why there is none."""

    def compute() -> bytes | str:
        try:
            with cache.whole(item) as picture:
                return render.for_screen(_smaller(picture, THUMBNAIL))
        except PictureError as problem:
            return str(problem)

    return cache.remembered(item, ("thumbnail",), compute)


def working(item: Item, levels: Levels | None) -> Working:
    def compute() -> Working:
        with cache.whole(item) as whole:
            picture = whole.at(levels)
            pixels, visible = shrunk(shown_pixels(picture), SIDE), picture.visible
            small = Picture(
                pixels, None if visible is None else resample(visible, *pixels.shape[:2])
            )
            return Working(small, render.for_screen(_smaller(picture, ENLARGED)), picture.size)

    found = cache.remembered(item, ("working", levels), compute)
    return found._replace(picture=replace(found.picture))  # so that no colour table is kept


def glimpse(item: Item, levels: Levels | None, crop: Crop) -> Array:
    """Just what the network is shown, so its features serve the whole picture too."""

    def compute() -> Array:
        with cache.whole(item) as whole:
            return network_view(shrunk(shown_pixels(cropped(whole.at(levels), crop)), SIDE))

    return cache.remembered(item, ("glimpse", levels, crop), compute)
