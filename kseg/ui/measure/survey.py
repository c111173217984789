"""Every picture's numbers and its place on the contact sheet, measured once and remembered."""

import io
from collections.abc import Callable, Hashable
from typing import NamedTuple

from PIL import Image

from kseg.counting.rules import Rules
from kseg.measuring.batch import Item, Outcome
from kseg.output import render
from kseg.output.records import UNLIKE_COLUMN, Row, class_labels
from kseg.picture.picture import subsample
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.settings import Settings
from kseg.support.arrays import Array
from kseg.ui import cache
from kseg.ui.measure.album import Album
from kseg.ui.measure.tints import tinted

_SKETCH = 96


class Method(NamedTuple):
    """All that decides a picture's numbers."""

    how: Model | Settings
    objects: Rules | None = None
    with_pieces: bool = False
    has_classes: bool = True  # if not, the one class is whatever is not background
    legend: Legend = Legend()  # the scale and unit, where there is no model to have them

    @property
    def model(self) -> Model | None:
        return self.how if isinstance(self.how, Model) else None

    @property
    def settings(self) -> Settings:
        return self.how.settings if isinstance(self.how, Model) else self.how

    @property
    def key(self) -> tuple[Hashable, ...]:
        model = self.model
        return (model.digest, model.legend) if model else self.how, *self[1:]


class Card(NamedTuple):
    row: Row  # without the file's name
    image: bytes | None = None  # None if the picture failed
    shares: dict[str, float] = {}  # percentages
    objects: tuple[Row, ...] = ()
    classes: Array | None = None  # a small map of them


def _card(outcome: Outcome, method: Method) -> Card:
    row = {name: value for name, value in outcome.row.items() if name != "file"}
    if (result := outcome.result) is None:
        return Card(row)
    objects = outcome.objects
    photo = render.original(result.picture.as_taken)
    if outcome.overlay:
        photo = Image.open(io.BytesIO(outcome.overlay))
    if method.has_classes:
        photo = tinted(photo, result.labels, result.model)
    else:
        row, objects = classless(row), tuple(map(classless, objects))
    return Card(
        row,
        render.for_screen(photo),
        {name: 100 * share for name, share in result.class_shares.items() if method.has_classes},
        objects,
        subsample(class_labels(result), _SKETCH),
    )


def classless(row: Row) -> Row:
    """Without the columns that only mean something for classes."""
    return {
        name: value
        for name, value in row.items()
        if ": " not in name and name not in ("rmse", UNLIKE_COLUMN)
    }


def cards(album: Album, method: Method, report: Callable[[float], object]) -> dict[str, Card]:
    """By title. An interrupted run keeps what it has done."""
    what = "card", method.key

    def key(item: Item) -> tuple[Hashable, ...]:
        return item.key, *what, item.edits if method.objects else ()

    found: dict[str, Card | None] = {
        item.name: cache.STORE.get(key(item), lambda: None, keep=False) for item in album.items
    }
    if wanted := [item for item in album.items if not found[item.name]]:
        outcomes = album.batch(wanted).measure(
            method.how, with_pieces=method.with_pieces, objects=method.objects, legend=method.legend
        )
        for done, (item, outcome) in enumerate(zip(wanted, outcomes, strict=True), start=1):
            card = _card(outcome, method)
            found[item.name] = cache.STORE.get(key(item), lambda: card)  # noqa: B023
            report(done / len(wanted))
    return {title: card for title, card in found.items() if card}


def picture_rows(measured: dict[str, Card]) -> list[Row]:
    return [{"file": title, **card.row} for title, card in measured.items()]


def object_rows(measured: dict[str, Card]) -> list[Row]:
    return [one | {"file": title} for title, card in measured.items() for one in card.objects]
