"""What the Batch page shows, gathered from the cache."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import median
from typing import TypeVar

from PIL import Image

from kseg.color.spaces import to_hex
from kseg.measuring.batch import Batch, Item, Outcome
from kseg.output import export, render
from kseg.output.records import Row
from kseg.segmentation.model import Model
from kseg.segmentation.model_file import model_json
from kseg.segmentation.result import Result
from kseg.segmentation.settings import Settings
from kseg.ui import cache, widgets

T = TypeVar("T")

_THUMBNAIL = 200


@dataclass(frozen=True)
class Card:
    """One picture's place on the contact sheet and in the chart."""

    name: str
    row: Row
    image: bytes | None  # the picture beside its clusters; None if it failed
    shares: dict[str, tuple[float, str]]  # each class's percentage and colour


def _pair(result: Result) -> bytes:
    left, right = render.original(result.picture), render.painted(result.labels, result.centers)
    pair = Image.new("RGB", (2 * left.width + 2, left.height), "grey")
    pair.paste(left)
    pair.paste(right, (left.width + 2, 0))
    return render.for_screen(pair)


def _card(outcome: Outcome) -> Card:
    if (result := outcome.result) is None:
        return Card(outcome.name, outcome.row, None, {})
    colors = {
        name: to_hex(result.centers[own].mean(axis=0)) for name, own in result.model.classes.items()
    }
    return Card(
        outcome.name,
        outcome.row,
        _pair(result),
        {name: (100 * share, colors[name]) for name, share in result.class_shares.items()},
    )


class Survey:
    def __init__(self, items: Sequence[Item], owner: str) -> None:
        self._batch = Batch(items, cache.STORE, _THUMBNAIL)
        listing = repr([(item.name, item.key) for item in items]).encode()
        self._key = f"{owner}:{hashlib.sha256(listing).hexdigest()}"

    def _remembered(
        self, what: tuple[Hashable, ...], text: str, compute: Callable[[Callable[[], None]], T]
    ) -> T:
        done = count(1)
        with widgets.progress(text) as report:
            return cache.STORE.get(
                (self._key, *what),
                lambda: compute(lambda: report(next(done) / len(self._batch.items))),
            )

    def fit(self, settings: Settings) -> Model:
        return self._remembered(
            ("model", settings),
            "Reading the pictures…",
            lambda advance: self._batch.fit(settings, advance),
        )

    def cards(self, how: Model | Settings, with_pieces: bool) -> list[Card]:
        def measure(advance: Callable[[], None]) -> list[Card]:
            cards = []
            for outcome in self._batch.measure(how, with_pieces=with_pieces):
                cards.append(_card(outcome))
                advance()
            return cards

        what = "cards", model_json(how) if isinstance(how, Model) else how, with_pieces
        return self._remembered(what, "Measuring the pictures…", measure)

    def masks_zip(self, how: Model | Settings) -> bytes:
        outcomes = self._batch.measure(how, ("masks", "labels"))
        return export.zip_bytes(file for outcome in outcomes for file in outcome.files.items())


def chart_series(
    cards: Sequence[Card], is_shared: bool
) -> dict[str, tuple[list[float], list[str]]]:
    """For each class, or else each cluster number, every picture's percentage and colour."""
    widest = max(cards, key=lambda card: len(card.shares)).shares
    names = (
        list(widest) if is_shared else [f"Cluster {number + 1}" for number in range(len(widest))]
    )
    padded = [[*card.shares.values(), *[(0.0, "#888888")] * len(names)] for card in cards]
    return {
        name: ([own[index][0] for own in padded], [own[index][1] for own in padded])
        for index, name in enumerate(names)
    }


def misfits(cards: Sequence[Card]) -> list[str]:
    """Pictures with well over twice the usual error."""
    usual = median(card.row["rmse"] for card in cards) if cards else 0
    return [card.name for card in cards if card.row["rmse"] > 2.5 * usual + 2]
