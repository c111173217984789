"""One visitor's pictures, settings and class names, which follow them from page to page."""

import hashlib
import re
import secrets
from bisect import insort
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from kseg.measuring.batch import Item
from kseg.output.export import unique
from kseg.segmentation.model import Model
from kseg.segmentation.result import AnyModel
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.ui import cache
from kseg.ui.samples import ASSETS, SAMPLES

SAMPLE_ITEMS = {
    key: Item(sample.title, ASSETS / f"{key}.jpg", key) for key, sample in SAMPLES.items()
}
KEPT_UPLOADS = 4  # beside those in use
MOST_COMPARED = 8
BATCH_FILES = 2000
BATCH_BYTES = 1_000_000_000
# After a change of settings, a cluster within this many levels of a named one keeps its name.
_SAME_CLUSTER = 40


class Described(NamedTuple):
    centers: Array
    names: tuple[str, ...]
    ignored: tuple[int, ...]


@dataclass
class Workspace:
    owner: str = field(default_factory=lambda: secrets.token_hex(8))
    page: str = ""
    settings: Settings = DEFAULTS
    chosen: str = next(iter(SAMPLES))
    uploads: dict[str, Item] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    described: dict[str, Described] = field(default_factory=dict)
    scale: float | None = None
    unit: str = "mm"
    compared: list[str] = field(default_factory=list)  # beside the chosen picture
    truths: dict[str, Item] = field(default_factory=dict)
    batch: list[Item] = field(default_factory=list)
    saved_model: Model | None = None
    lesson_view: str = "run"
    presenting: bool = False
    placed: list[Any] = field(default_factory=list)
    probe: tuple[float, float] | None = None

    @property
    def pictures(self) -> dict[str, Item]:
        return self.uploads | SAMPLE_ITEMS

    @property
    def in_comparison(self) -> list[str]:
        return list(dict.fromkeys([self.chosen, *self.compared]))[:MOST_COMPARED]

    @property
    def for_experiments(self) -> Settings:
        """Methods are compared on what they give, before any cleaning."""
        return self.settings.uncleaned

    @property
    def item(self) -> Item:
        return self.pictures[self.chosen]

    def item_for(self, name: str, data: bytes) -> Item:
        """Keys begin with the owner, so that visitors never share cached uploads."""
        return Item(name, data, f"{self.owner}:{hashlib.sha256(data).hexdigest()}")

    def change(self, **values: Any) -> None:
        """Hand-placed starts fix k, so another k goes back to the default start."""
        if "k" in values and not isinstance(self.settings.init, str):
            values.setdefault("init", DEFAULTS.init)
        self.settings = replace(self.settings, **values)

    def choose(self, key: str) -> None:
        self.chosen, self.placed, self.probe = key, [], None

    def compare(self, keys: list[str]) -> None:
        if len(keys) > MOST_COMPARED:
            self.problems.append(
                f"{self.pictures[keys[-1]].name}: at most {MOST_COMPARED} pictures can be compared."
            )
        elif not keys:
            self.problems.append("One picture must stay: add another before you remove the last.")
        else:
            self.choose(keys[0])
            self.compared = keys[1:]

    def add_to_batch(self, name: str, data: bytes) -> None:
        held = sum(len(item.source) for item in self.batch if isinstance(item.source, bytes))
        if len(self.batch) < BATCH_FILES and held + len(data) <= BATCH_BYTES:
            insort(
                self.batch,
                self.item_for(name, data),
                key=lambda item: re.sub(
                    r"\d+", lambda digits: digits[0].zfill(12), item.name.casefold()
                ),
            )
        elif not self.problems:
            self.problems.append(
                f"{name} and some files after it were not added: a batch holds up to "
                f"{BATCH_FILES:,} files and {BATCH_BYTES // 10**9} GB. Save the model and measure "
                "the rest with it, or use the command line."
            )

    def add(self, name: str, data: bytes) -> str | None:
        """Keep an upload and return its key. A bad file only adds to the problems."""
        item = self.item_for(name, data)
        try:
            cache.scene(item)
        except PictureError as problem:
            self.problems.append(f"{name}: {problem}")
            return None
        self.uploads.pop(item.key, None)
        name = unique([*(other.name for other in self.pictures.values()), name])[-1]
        self.uploads = {item.key: item._replace(name=name)} | self.uploads
        in_use = (item.key, self.chosen, *self.compared)
        for key in [key for key in self.uploads if key not in in_use][KEPT_UPLOADS:]:
            del self.uploads[key]
        return item.key

    def describe(self, subject: str, model: AnyModel) -> AnyModel:
        """The model with the names, background marks and scale given for a picture or the batch."""
        names, ignored = list(model.legend.names) or [""] * model.k, set(model.ignored)
        if known := self.described.get(subject):
            for index, center in enumerate(model.centers):
                distances = np.linalg.norm(known.centers - center, axis=1)
                if distances[twin := distances.argmin()] < _SAME_CLUSTER:
                    names[index] = known.names[twin]
                    (ignored.add if twin in known.ignored else ignored.discard)(index)
        if len(ignored) == model.k:
            ignored.clear()
        return model.described(names, ignored, *((self.scale, self.unit) if self.scale else ()))

    def remember(self, subject: str, model: Model) -> None:
        self.described[subject] = Described(model.centers, model.legend.names, model.ignored)


@st.cache_resource(scope="session", on_release=cache.forget, show_spinner=False)
def _until_they_leave(owner: str) -> str:
    return owner


def current() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    space: Workspace = st.session_state["workspace"]
    _until_they_leave(space.owner)
    return space
