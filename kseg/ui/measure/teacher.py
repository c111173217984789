"""From strokes to a taught model, its live result, its doubts and its honest score."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from kseg.measuring.items import Item
from kseg.picture.levels import Levels
from kseg.picture.selection import Crop
from kseg.segmentation.models.taught.example import UNPAINTED, Example
from kseg.segmentation.models.taught.head import most_likely
from kseg.segmentation.models.taught.merging import merged
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import TAKEN, HeldOut, held_out, teach
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.segmentation.verbs import apply
from kseg.support.arrays import Array, checkpoint
from kseg.support.errors import PictureError
from kseg.ui import cache
from kseg.ui.measure.annotations import Annotations
from kseg.ui.measure.images import BatchImages, network_input, working
from kseg.ui.measure.strokes import marks_of

Report = Callable[[float], object]

MOST_CONSIDERED = 150  # when choosing which to paint next: their features fit in the cache


class Teacher:
    """The model of one set of strokes. `owner` is whose they are."""

    def __init__(
        self,
        owner: str,
        images: BatchImages,
        annotations: Annotations,
        settings: Settings,
        learns: bool,
    ) -> None:
        self.owner = owner
        self._images, self._annotations, self._learns = images, annotations, learns
        self._settings = {name: getattr(settings, name) for name in TAKEN}
        self._crop = settings.crop
        self._places = {one.id: index for index, one in enumerate(annotations.classes)}
        self.levels = (annotations.earlier and annotations.earlier.levels) or images.levels
        painted = {
            item.key: item for item in images.readable[::-1] if annotations.strokes.get(item.key)
        }
        self.painted = list(painted.values())[::-1]

    def _blank(self, item: Item) -> Example:
        return _unpainted(item, item.name, self.levels, self._crop, self._learns)

    def _earlier(self) -> list[Example]:
        if not (model := self._annotations.earlier):
            return []
        places = [self._places.get(id, UNPAINTED) for id in self._annotations.earlier_ids]
        marks = np.array([*places, UNPAINTED], np.int8)
        examples = examples_of(self.owner, model, self._learns)
        return [one.repainted(marks[one.marks]) for one in examples]

    @cached_property
    def examples(self) -> list[Example]:
        examples = self._earlier()
        for item in self.painted:
            blank, strokes = self._blank(item), self._annotations.strokes[item.key]
            marks = marks_of(strokes, self._places, blank.marks.shape, self._crop)
            examples.append(blank.repainted(marks))
        return [one for one in merged(examples) if one.marks.max() > UNPAINTED]

    @cached_property
    def cache_key(self) -> Hashable:
        """Differs whenever the model could."""
        annotations = self._annotations
        return (
            tuple((item.name, item.key, annotations.strokes[item.key]) for item in self.painted),
            annotations.classes,
            annotations.earlier and annotations.earlier.digest,
            (self._learns, self.levels, *self._settings.values()),
        )

    @cache.STORE.cached
    def _taught(self) -> tuple[TaughtModel | None, list[str]]:
        """The model, and the classes that were never painted."""
        classes = self._annotations.classes
        lacking = [
            painted.title
            for label, painted in enumerate(classes)
            if not any((example.marks == label).any() for example in self.examples)
        ]
        if len(classes) - len(lacking) < 2:
            return None, lacking
        model = teach(
            self.examples,
            [painted.title for painted in classes],
            [label for label, painted in enumerate(classes) if painted.is_background],
            "things" if self._learns else "color",
            self.levels,
            **self._settings,
        )
        return model, lacking

    @cached_property
    def model(self) -> TaughtModel | None:
        """None until two classes are painted."""
        return self._taught()[0]

    @property
    def unpainted_classes(self) -> list[str]:
        return self._taught()[1]

    def preview(self, item: Item) -> Array | None:
        """The model's labels on the working copy; -1 where left out."""
        if not (model := self.model):
            return None
        picture = working(item, self.levels).picture
        if picture.visible is not None or model.scene_settings != DEFAULTS.but(k=model.k):
            with suppress(PictureError):
                return apply(model, picture).labels
            return np.full(picture.pixels.shape[:2], -1, np.int8)
        return most_likely(model.logits(self._blank(item).features(self._learns)))

    def study(self, report: Report) -> None:
        """The slow part of a first teaching, so that it can have a progress bar."""
        for done, item in enumerate(self.painted):
            report(done / len(self.painted))
            self._blank(item)

    def get_ready(self, item: Item) -> None:
        """Run the network while the visitor is still choosing where to paint."""
        self._blank(item)

    def most_in_doubt(self, besides: Item, report: Report) -> Item | None:
        others = [
            item
            for item in self._images.readable
            if item.key != besides.key and not self._annotations.strokes.get(item.key)
        ]
        if not (self.model and others):
            return None
        everything = self._images.readable
        considered = {item.name for item in everything[:: -(-len(everything) // MOST_CONSIDERED)]}
        others = [item for item in others if item.name in considered] or others[:1]
        plain, doubts = (
            replace(
                self.model,
                settings=DEFAULTS.but(k=self.model.k, features=self.model.settings.features),
            ),
            [],
        )
        for item in others:
            checkpoint.get()()
            try:
                small = network_input(item, self.levels, self._crop)
            except PictureError:
                doubts.append(-1.0)
                continue
            try:
                doubts.append(apply(plain, small).doubt or 0.0)
            except PictureError:  # All of it looks like background, which is doubt enough.
                doubts.append(1.0)
            report(len(doubts) / len(others))
        return others[int(np.argmax(doubts))]

    @cache.STORE.cached
    def held_out(self, *, report: Report) -> list[HeldOut]:
        """The model's test on each painted picture."""
        return held_out(self.model, self.examples, report) if self.model else []


@cache.STORE.cached
def _unpainted(item: Item, name: str, levels: Levels | None, crop: Crop, learns: bool) -> Example:
    with cache.whole(item) as whole:
        marks = np.full(whole.pixels.shape[:2], UNPAINTED, np.int8)
        example = Example.of(whole.at(levels), marks, crop, name)
    return _prepared(example, learns)


def _prepared(example: Example, learns: bool) -> Example:
    """With all worked out that `repainted` hands on."""
    example.features(learns)
    _ = example.packed
    return example


@cache.STORE.cached
def examples_of(owner: str, model: TaughtModel, learns: bool) -> list[Example]:
    """Those that a saved model holds, ready to teach from."""
    return [_prepared(example, learns) for example in model.examples]
