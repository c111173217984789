"""Connected regions as a model, so that they are shown, scored and saved like any result."""

import time
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np

from kseg.picture.picture import Picture
from kseg.segmentation.models.base import Document, Marked, Model
from kseg.segmentation.regions import regions
from kseg.segmentation.scene import Scene, included
from kseg.segmentation.scores import Tally, tally_sums
from kseg.segmentation.settings import Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.shapes.pieces import label_sums
from kseg.support.arrays import Array, run_starts
from kseg.support.lazy import cached_property


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RegionModel(Model):
    """The regions of one picture, each with its mean colour. It fits no other, and is not saved."""

    kind = "regions"

    run_labels: Array  # The label map, row by row, as runs of one label.
    run_lengths: Array
    tally: Tally

    @staticmethod
    def reads(settings: Settings) -> Settings:
        """The settings that decide the regions: crop, background, and whether things are used."""
        features = "things" if settings.features == "things" else "color"
        return settings.through(Stage.SELECT).but(features=features)

    @classmethod
    def of(cls, picture: Picture, settings: Settings) -> Self:
        """Find the regions."""
        counted, began = included(picture, settings), time.perf_counter()
        labels = regions(counted, settings.features)
        seconds = time.perf_counter() - began
        sums = label_sums(picture.pixels, labels, int(labels.max()) + 1)
        flat = labels.ravel()
        starts = run_starts(flat[1:] != flat[:-1])
        return cls(
            settings=cls.reads(settings),
            centers=(centers := (sums[1:4] / sums[0]).T),
            tally=tally_sums(sums, centers),
            seconds=seconds,
            run_labels=flat[starts],
            run_lengths=np.diff(starts, append=len(flat)),
        )

    @property
    def needs_whole(self) -> bool:
        """True: its labels are stored at full size."""
        return True

    @property
    def scene_settings(self) -> Settings:
        """Only the crop and background, so that preparing a scene never runs the network."""
        return self.settings.through(Stage.SELECT)

    @cached_property
    def digest(self) -> str:
        """A hash of the labels and their colours, since there is no saved form to hash."""
        parts = self.run_labels, self.run_lengths, self.centers
        return sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def mark(self, scene: Scene, kept: Array) -> Marked:
        """The stored labels, mapped through `kept`. The scene must be of the same picture."""
        lookup = np.append(kept.astype(np.int32), np.int32(-1))  # The last entry is for label -1.
        labels = lookup[self.run_labels].repeat(self.run_lengths)
        return Marked(labels.reshape(scene.picture.size[::-1]), lambda: self.tally)

    def saved(self) -> tuple[list[Document], Document]:
        """Always a ValueError, as regions fit no other picture."""
        raise ValueError("regions belong to one picture, so they cannot be saved as a model")

    @classmethod
    def restored(cls, settings: Settings, entries: list[Document], document: Document) -> Self:
        """Always a KeyError, as no sound file holds regions."""
        raise KeyError("kind")
