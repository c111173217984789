"""A model with no classes, for when only the objects are wanted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kseg.segmentation.models.base import Document, Marked, Model
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.scene import Scene
from kseg.segmentation.settings import Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.support.arrays import Array


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ForegroundModel(Model):
    """Its one label is whatever is not background, of any colour."""

    kind = "foreground"
    has_classes = False

    @classmethod
    def of(cls, settings: Settings, is_by_example: bool = False) -> Self:
        """With the crop and background of these settings; a plain background, if they have none.

        Examples need no background to be told from.
        """
        background = None if is_by_example else settings.background or "auto"
        selection = settings.through(Stage.SELECT).but(k=1, background=background)
        return cls(settings=selection, centers=np.full((1, 3), 128.0)).described(["objects"])

    @classmethod
    def for_empty(cls, settings: Settings, legend: Legend) -> Self:
        """In place of any model, for a picture that is all background. It keeps the scale."""
        model, rules = cls.of(settings), legend.objects
        rules = rules and replace(rules, of_class=None, spots=None)
        return model.with_legend(Legend(model.names, (), (), legend.scale, legend.unit, rules))

    def mark(self, scene: Scene, kept: Array) -> Marked:
        """Give `kept[0]` to every pixel, but for those of a background colour."""
        if not isinstance(self.settings.background, tuple):
            return Marked(np.full(scene.picture.pixels.shape[:2], kept[0], np.int16))
        return Marked(scene.table.paint(scene.picture.pixels, kept.repeat(len(scene.table))))

    def saved(self) -> tuple[list[Document], Document]:
        """One empty entry, as the settings are the whole model."""
        return [{}], {}

    @classmethod
    def restored(cls, settings: Settings, entries: list[Document], document: Document) -> Self:
        """The model for those settings."""
        return cls.of(settings, bool((document.get("objects") or {}).get("examples")))
