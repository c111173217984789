"""One visitor's files and project, which all their tabs share, and the limits on them."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from weakref import WeakSet

from kseg.measuring.items import Item
from kseg.output.export import unique
from kseg.project import actions
from kseg.project.history import History
from kseg.project.project import MOST_BYTES, File, Project
from kseg.studies.comparing import MOST_PICTURES
from kseg.support.errors import KsegError
from kseg.ui.hosting import host
from kseg.ui.measure.intake import Awaited, Delivery, as_chosen
from kseg.ui.measure.sample import sample_project
from kseg.ui.samples import ASSETS, SAMPLES

SAMPLE_ITEMS = {
    key: Item(sample.title, ASSETS / f"{key}.jpg", key) for key, sample in SAMPLES.items()
}
MOST_UPLOADS = MOST_PICTURES
UPLOAD_BYTES = 1_000_000_000
_ADDING = "Add pictures"


class NoRoomError(KsegError):
    """A file would take a visitor, or the server, past a limit."""


class Allowance:
    """The bytes that all visitors' files may take together."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.stores: WeakSet[UploadStore] = WeakSet()
        self.lock = threading.RLock()

    @property
    def room(self) -> float:
        """How many more bytes the server can take."""
        with self.lock:
            return self.limit - sum(store.size for store in self.stores)

    @property
    def refusal(self) -> str:
        """For a file that does not fit."""
        return (
            f"The server is full: it keeps {self.limit / 1e6:,.0f} MB of uploads for all its "
            "visitors. Remove some of yours, or try again later."
        )


SERVER = Allowance(host().uploads)


def _size(item: Item | None) -> int:
    return len(item.source) if item and isinstance(item.source, bytes) else 0


@dataclass(eq=False)
class UploadStore:
    """`uploads` and `truths` serve the pages about one picture. The rest serves Measure."""

    allowance: Allowance = SERVER
    owner: str = field(default_factory=lambda: secrets.token_hex(8))
    uploads: dict[str, Item] = field(default_factory=dict)  # the newest first
    truths: dict[str, Item] = field(default_factory=dict)  # by their pictures' keys
    history: History = field(default_factory=lambda: History(sample_project()))
    saved: Project | None = None  # as it was last downloaded or opened
    awaited: Awaited = field(default_factory=Awaited)
    set_aside: dict[str, list[str]] = field(default_factory=dict)  # of the latest files, by why
    size: int = 0  # of the files, in bytes
    _is_mid_delivery: bool = False

    @property
    def pictures(self) -> dict[str, Item]:
        """The uploads and the samples, by key."""
        return self.uploads | SAMPLE_ITEMS

    def item_for(self, name: str, data: bytes) -> Item:
        """It has an owner, so that visitors never share cached uploads."""
        return Item(as_chosen(name), data, File.of(name, data).key, owner=self.owner)

    @contextmanager
    def _changing(self, growth: int = 0) -> Iterator[None]:
        with self.allowance.lock:
            self.allowance.stores.add(self)
            if growth > max(0, self.allowance.room):
                raise NoRoomError(self.allowance.refusal)
            yield
            singles = *self.uploads.values(), *self.truths.values()
            self.size = sum(map(_size, singles)) + self.history.size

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
        """With its ground truth."""
        with self._changing():
            self.uploads.pop(key, None)
            self.truths.pop(key, None)

    def set_truth(self, key: str, truth: Item | None) -> None:
        """For the picture with that key."""
        with self._changing(_size(truth) - _size(self.truths.get(key))):
            self.truths.pop(key, None)
            self.truths |= {key: truth} if truth else {}

    @property
    def project(self) -> Project:
        """As it is now."""
        return self.history.present

    @property
    def is_unsaved(self) -> bool:
        """Whether leaving would lose work on the visitor's own pictures."""
        project = self.project
        if project.is_sample or not project.files:
            return False
        # Adding again the files that a project was saved without is no new work.
        return not self.saved or replace(project, contents={}) != self.saved

    def mark_saved(self) -> None:
        """The project has just been downloaded or opened."""
        self.saved = replace(self.project, contents={})

    def act(
        self, title: str, action: Callable[[Project], Project], continues: bool = False
    ) -> None:
        """Take a step that can be undone, or with `continues` add to the last one of that title.

        Removed pictures are kept for undo only while their memory is not needed for new ones.
        """
        with self.allowance.lock:
            old = self.history
            if continues and old.past and old.past[-1].title == title and not old.future:
                new = replace(old, present=action(old.present))
            else:
                new = old.after(title, action(old.present))
            if new.present.contents is old.present.contents:
                self.history = new
                return
            new = new.within(min(MOST_BYTES, old.size + max(0, self.allowance.room)))
            with self._changing(new.size - old.size):
                self.history = new

    def travel(self, is_undo: bool) -> str:
        """Undo or redo. Gives the step's title, or "" if there was none."""
        with self.allowance.lock:
            steps = self.history.past if is_undo else self.history.future
            self.history = self.history.undone() if is_undo else self.history.redone()
            self.set_aside = {}
        return steps[-1].title if steps else ""

    def take_delivery(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Many files come in several deliveries, which are undone and told of as one."""
        arrived = [(File.of(as_chosen(name), data), data) for name, data in files]
        with self.allowance.lock:
            held = actions.without_sample(self.project)
            delivery = Delivery.of([file for file, _ in arrived], held, self.awaited.missing)
            if delivery.pictures or delivery.masks or delivery.restored:
                contents = {file.key: data for file, data in arrived}
                self.act(
                    _ADDING,
                    lambda now: actions.with_files(
                        now, delivery.pictures, delivery.masks, contents
                    ),
                    continues=self._is_mid_delivery,
                )
        before = self.set_aside if self._is_mid_delivery else {}
        self.set_aside = {
            why: before.get(why, []) + names for why, names in delivery.set_aside.items()
        }
        for file, data in arrived:
            self.awaited.arrive(file.name, len(data))
        self._is_mid_delivery = bool(self.awaited.missing)

    def clear(self) -> None:
        """Everything goes back to how a new visitor has it."""
        with self._changing():
            vars(self).update(vars(UploadStore(self.allowance, self.owner)))
