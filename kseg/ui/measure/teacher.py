"""From strokes to a taught model, its live result, its doubts and its honest score."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kseg.measuring.items import Item
from kseg.picture.levels import Levels
from kseg.picture.selection import Crop
from kseg.project.project import Project
from kseg.project.strokes import marks_of
from kseg.segmentation.models.taught.example import UNPAINTED, Example
from kseg.segmentation.models.taught.merging import merged
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import HeldOut, held_out, teach
from kseg.segmentation.settings import DEFAULTS
from kseg.segmentation.verbs import apply
from kseg.support.arrays import Array, checkpoint
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property
from kseg.ui import cache
from kseg.ui.measure.images import BatchImages, network_input, working
from kseg.ui.measure.truth import was_taught_on

ReportProgress = Callable[[float], object]

MOST_CONSIDERED = 150  # when choosing which to paint next: their features fit in the cache


class Teacher:
    """The model of a project's strokes. It is the `owner`'s, and the files the `visitor`'s."""

    def __init__(self, owner: str, project: Project, images: BatchImages, visitor: str) -> None:
        self.owner, self._project, self._images = owner, project, images
        self._learns, self._crop = not project.is_color_only, project.settings.crop
        self._labels = {painted.id: label for label, painted in enumerate(project.classes)}
        self.painted = [
            project.item(f, visitor) for f in project.painted if f.key in project.contents
        ]
        known = project.given_model or project.earlier
        self.levels = (known and known.levels) or BatchImages(self._all_items).levels

    @property
    def _all_items(self) -> list[Item]:
        retired = {file.key for file in self._project.retired}
        return [*self._images.items, *(item for item in self.painted if item.key in retired)]

    def _blank(self, item: Item) -> Example:
        return _unpainted(item, item.name, self.levels, self._crop, self._learns)

    @cached_property
    def _earlier(self) -> dict[bytes, Example]:
        """The saved model's examples under today's classes, by their pictures."""
        if not (model := self._project.earlier):
            return {}
        labels = [self._labels.get(id, UNPAINTED) for id in self._project.earlier_ids]
        relabelled = np.array([*labels, UNPAINTED], np.int8)
        return {
            example.packed.picture: example.repainted(relabelled[example.marks])
            for example in examples_of(self.owner, model, self._learns)
        }

    def earlier_marks(self, item: Item) -> Array | None:
        """Those that the saved model has for this very picture, at working size inside the crop."""
        example = self._earlier.get(self._blank(item).packed.picture) if self._earlier else None
        return example.marks if example else None

    @cached_property
    def examples(self) -> list[Example]:
        """New strokes, and the eraser, act on top of the saved model's marks."""
        earlier, painted = dict(self._earlier), []
        for item in self.painted:
            blank = self._blank(item)
            under = earlier.pop(blank.packed.picture, blank).marks
            strokes = self._project.strokes[item.key]
            painted.append(blank.repainted(marks_of(strokes, self._labels, under, self._crop)))
        examples = merged([*earlier.values(), *painted])
        return [example for example in examples if example.marks.max() > UNPAINTED]

    @cached_property
    def cache_key(self) -> Hashable:
        """Differs whenever the model could."""
        project = self._project
        models = tuple(
            model and model.cache_key for model in (project.earlier, project.given_model)
        )
        files = tuple((item.name, item.key) for item in self.painted)
        return project.model_key, models, files, self.levels

    @cache.STORE.cached
    def _taught(self) -> tuple[TaughtModel | None, list[str]]:
        """The model, and the classes that were never painted."""
        classes = self._project.classes
        lacking = [
            painted.title
            for label, painted in enumerate(classes)
            if not any((example.marks == label).any() for example in self.examples)
        ]
        if isinstance(saved := self._project.given_model, TaughtModel):
            packed = tuple(example.packed for example in self.examples)
            is_complete = len(self.painted) == len(self._project.painted)
            return replace(saved, packed=packed), lacking if is_complete else []
        if len(classes) - len(lacking) < 2:
            return None, lacking
        model = teach(
            self.examples,
            [painted.title for painted in classes],
            [label for label, painted in enumerate(classes) if painted.is_background],
            "things" if self._learns else "color",
            self.levels,
            settings=self._project.settings,
        )
        return model, lacking

    @cached_property
    def model(self) -> TaughtModel | None:
        """None until two classes are painted."""
        return self._taught()[0]

    @property
    def unpainted_classes(self) -> list[str]:
        """Their titles."""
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
        return model.labels_of(self._blank(item))

    def study(self, report: ReportProgress) -> None:
        """The slow part of a first teaching, so that it can have a progress bar."""
        for done, item in enumerate(self.painted):
            report(done / len(self.painted))
            self._blank(item)

    def get_ready(self, item: Item) -> None:
        """Run the network while the visitor is still choosing where to paint."""
        self._blank(item)

    def most_in_doubt(self, besides: Item, report: ReportProgress) -> Item | None:
        """Of the pictures that neither the strokes nor the saved model have been on."""
        done = {besides.key, *(item.key for item in self.painted)}
        readable = self._images.readable
        others = [item for item in readable if item.key not in done]
        if not (model := self.model):
            return None
        considered = {item.name for item in readable[:: -(-len(readable) // MOST_CONSIDERED)]}
        others = [item for item in others if item.name in considered] or others[:1]
        uncropped = replace(
            model, settings=DEFAULTS.but(k=model.k, features=model.settings.features)
        )
        earlier, doubts = self._project.earlier, {}
        for number, item in enumerate(others):
            checkpoint.get()()
            report(number / len(others))
            try:
                small = network_input(item, self.levels, self._crop)
            except PictureError:
                continue
            if not (earlier and was_taught_on(self.owner, earlier, small)):
                doubts[number] = _doubt(uncropped, small)
        return others[max(doubts, key=doubts.__getitem__)] if doubts else None

    @cache.STORE.cached
    def held_out(self, *, report: ReportProgress) -> list[HeldOut]:
        """The model's test on each painted picture."""
        return held_out(self.model, self.examples, report) if self.model else []


def _doubt(model: TaughtModel, pixels: Array) -> float:
    try:
        return apply(model, pixels).doubt or 0.0
    except PictureError:  # All of it looks like background, which is doubt enough.
        return 1.0


@cache.STORE.cached
def _unpainted(item: Item, name: str, levels: Levels | None, crop: Crop, learns: bool) -> Example:
    with cache.whole(item) as whole:
        marks = np.full(whole.pixels.shape[:2], UNPAINTED, np.int8)
        example = Example.of(whole.at(levels), marks, crop, name)
    return _prepared(example, learns)


def _prepared(example: Example, learns: bool) -> Example:
    """With its features and its JPEG computed, since `repainted` hands them on."""
    example.features(learns, with_details=True)
    _ = example.packed
    return example


@cache.STORE.cached
def examples_of(owner: str, model: TaughtModel, learns: bool) -> list[Example]:
    """Those that a saved model holds, ready to teach from."""
    return [_prepared(example, learns) for example in model.examples]
