"""One visitor's files, which all their tabs share, and the limits on them."""

import hashlib
import os
import re
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from weakref import WeakSet

from kseg.measuring.items import Item
from kseg.output.export import unique
from kseg.segmentation.models.base import Model
from kseg.support.errors import KsegError
from kseg.ui.measure.annotations import Annotations
from kseg.ui.measure.intake import Awaited, Sorted
from kseg.ui.measure.sizing import Sizing
from kseg.ui.samples import ASSETS, SAMPLES

SAMPLE_ITEMS = {
    key: Item(sample.title, ASSETS / f"{key}.jpg", key) for key, sample in SAMPLES.items()
}
MOST_UPLOADS = 100
UPLOAD_BYTES = 1_000_000_000
BATCH_FILES = 2000
BATCH_BYTES = 1_000_000_000


class NoRoomError(KsegError):
    pass


class Allowance:
    """The bytes that all visitors' files may take together."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.stores: WeakSet[UploadStore] = WeakSet()
        self.lock = threading.Lock()


SERVER = Allowance(float(os.environ.get("KSEG_UPLOADS_MB", 2000)) * 1e6)


def _size(item: Item | None) -> int:
    return len(item.source) if item and isinstance(item.source, bytes) else 0


def _natural_order(item: Item) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), item.name.casefold())


@dataclass(eq=False)
class UploadStore:
    allowance: Allowance = SERVER
    owner: str = field(default_factory=lambda: secrets.token_hex(8))
    uploads: dict[str, Item] = field(default_factory=dict)  # the newest first
    truths: dict[str, Item] = field(default_factory=dict)  # by their pictures' keys
    batch: list[Item] = field(default_factory=list)
    masks: list[Item] = field(default_factory=list)  # true ones, for the batch
    awaited: Awaited = field(default_factory=Awaited)
    set_aside: dict[str, list[str]] = field(default_factory=dict)  # of the latest files, by why
    annotations: Annotations = field(default_factory=Annotations)
    sample_annotations: Annotations = field(default_factory=Annotations.for_the_leaves)
    saved_model: Model | None = None
    saved_name: str = ""  # of its file
    saved_sizing: Sizing = field(default_factory=Sizing)
    size: int = 0  # of the files, in bytes
    _is_mid_delivery: bool = False

    @property
    def pictures(self) -> dict[str, Item]:
        return self.uploads | SAMPLE_ITEMS

    def item_for(self, name: str, data: bytes) -> Item:
        """It has an owner, so that visitors never share cached uploads."""
        return Item(name, data, hashlib.sha256(data).hexdigest(), owner=self.owner)

    @contextmanager
    def _changing(self, growth: int = 0) -> Iterator[None]:
        with self.allowance.lock:
            self.allowance.stores.add(self)
            held = sum(store.size for store in self.allowance.stores)
            if growth > 0 and held + growth > self.allowance.limit:
                raise NoRoomError(
                    f"The server is full: it keeps {self.allowance.limit / 1e6:,.0f} MB of uploads "
                    "for all its visitors. Remove some of yours, or try again later."
                )
            yield
            self.size = sum(
                map(
                    _size, [*self.uploads.values(), *self.truths.values(), *self.batch, *self.masks]
                )
            )

    def add_picture(self, item: Item) -> None:
        """Past the limits it is refused: an earlier upload never makes way."""
        others = {key: other for key, other in self.uploads.items() if key != item.key}
        if len(others) >= MOST_UPLOADS or sum(map(_size, [item, *others.values()])) > UPLOAD_BYTES:
            raise NoRoomError(
                f"kseg keeps up to {MOST_UPLOADS} of your pictures and {UPLOAD_BYTES // 10**9} GB. "
                "Remove one first, or add them on Measure."
            )
        with self._changing(_size(item) - _size(self.uploads.get(item.key))):
            names = [other.name for other in (others | SAMPLE_ITEMS).values()]
            self.uploads = {item.key: item._replace(name=unique([*names, item.name])[-1])} | others

    def remove_picture(self, key: str) -> None:
        with self._changing():
            self.uploads.pop(key, None)
            self.truths.pop(key, None)

    def set_truth(self, key: str, truth: Item | None) -> None:
        with self._changing(_size(truth) - _size(self.truths.get(key))):
            self.truths.pop(key, None)
            self.truths |= {key: truth} if truth else {}

    def add_to_batch(self, pictures: Sequence[Item], masks: Sequence[Item] = ()) -> None:
        """All or none. A mask takes the place of one with its name."""
        batch = sorted([*self.batch, *pictures], key=_natural_order)
        kept = list({item.name: item for item in (*self.masks, *masks)}.values())
        size = sum(map(_size, [*batch, *kept]))
        if max(len(batch), len(kept)) > BATCH_FILES or size > BATCH_BYTES:
            raise NoRoomError(
                f"Measure holds up to {BATCH_FILES:,} files and {BATCH_BYTES // 10**9} GB. Save "
                "the model and measure the rest with it, or use the command line."
            )
        with self._changing(size - sum(map(_size, [*self.batch, *self.masks]))):
            self.batch, self.masks = batch, kept

    def take_delivery(self, files: Sequence[Item]) -> None:
        """Many files come in several deliveries, which are told of as one."""
        delivery = Sorted.of(files, self.batch, self.awaited.missing)
        self.add_to_batch(delivery.pictures, delivery.masks)
        before = self.set_aside if self._is_mid_delivery else {}
        self.set_aside = {why: before.get(why, []) + own for why, own in delivery.set_aside.items()}
        for item in files:
            self.awaited.arrive(item.name, _size(item))
        self._is_mid_delivery = bool(self.awaited.missing)

    def remove_from_batch(self, item: Item) -> None:
        with self._changing():
            self.batch = [one for one in self.batch if (one.name, one.key) != (item.name, item.key)]
            self.set_aside = {}
            self.awaited.forget(item.name, _size(item))

    def clear_masks(self) -> None:
        with self._changing():
            self.masks = []

    def clear_batch(self) -> None:
        """The classes stay, but the next pictures may be at another scale."""
        with self._changing():
            self.batch, self.masks, self.set_aside = [], [], {}
            self.awaited, self.annotations.sizing = Awaited(), Sizing()

    def clear(self) -> None:
        """Everything goes back to how a new visitor has it."""
        with self._changing():
            vars(self).update(vars(UploadStore(self.allowance, self.owner)))
