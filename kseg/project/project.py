"""The project, and what follows from it. `actions.py` makes one from another."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import msgspec

from kseg.counting.edits import SPOTS, Edit
from kseg.counting.rules import Rules
from kseg.measuring.items import Item
from kseg.measuring.spec import MeasureSpec
from kseg.output.export import unique
from kseg.picture.scale import Scale
from kseg.project.classes import PaintedClass, Question
from kseg.project.groups import Grouping
from kseg.project.scaling import Scaling
from kseg.project.strokes import Stroke
from kseg.reading.decoding import pixel_count
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.models.taught.teaching import TAKEN
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property

MOST_FILES = 2000
MOST_BYTES = 1_000_000_000


class Method(StrEnum):
    """How kseg is told what the classes look like. The values are those of a link."""

    PAINT = "paint"
    SHARED = "all"  # colours that all the pictures share, named by the user
    OWN = "own"  # each picture's own colours
    PLAIN = "objects"  # no classes: things on a plain background, or like the examples
    SAVED = "saved"  # a model from a file, or copied from Segment


class File(NamedTuple):
    """A picture or a mask. Work is kept by its key, the SHA-256 of its bytes."""

    name: str
    key: str

    @classmethod
    def of(cls, name: str, data: bytes) -> "File":
        """For a file with this content."""
        return cls(name, hashlib.sha256(data).hexdigest())


@dataclass(frozen=True, kw_only=True)
class Work:
    """All that the user has said. Its fields are those of a saved project's `project.json`."""

    is_sample: bool = False
    pictures: tuple[File, ...] = ()
    masks: tuple[File, ...] = ()  # true ones, to check the accuracy against
    retired: tuple[File, ...] = ()  # painted pictures that were removed, and still teach
    question: Question | None = None
    method: Method = Method.PAINT
    settings: Settings = DEFAULTS
    classes: tuple[PaintedClass, ...] = ()
    strokes: Mapping[str, tuple[Stroke, ...]] = field(default_factory=dict)
    is_color_only: bool = False
    earlier_ids: tuple[int, ...] = ()  # the class of each label of the `earlier` model
    model_name: str = ""  # where the `opened` model came from
    target: str = ""  # the class that is reported
    rules: Rules = Rules()
    edits: Mapping[str, tuple[Edit, ...]] = field(default_factory=dict)
    scaling: Scaling = Scaling()
    grouping: Grouping = Grouping()


@dataclass(frozen=True, kw_only=True)
class Project(Work):
    """The work, with the files and models that it refers to. Nothing else decides its numbers."""

    contents: Mapping[str, bytes | Path] = field(default_factory=dict)  # by key
    opened: Model | None = None
    earlier: TaughtModel | None = None  # teaching goes on from its examples
    # By `model_key`: models that are used as they are, because they were named or saved.
    pinned: Mapping[str, Model] = field(default_factory=dict)

    @property
    def files(self) -> tuple[File, ...]:
        """All that it refers to, whether their contents are here or not."""
        return *self.pictures, *self.masks, *self.retired

    @cached_property
    def titled(self) -> dict[str, File]:
        """The pictures, under names that are all different."""
        return dict(zip(unique(file.name for file in self.pictures), self.pictures, strict=True))

    @property
    def absent(self) -> list[str]:
        """The names of the files that a project saved without them is still waiting for."""
        return [file.name for file in self.files if file.key not in self.contents]

    def edits_in_force(self, key: str) -> tuple[Edit, ...]:
        """A picture's corrections, but for those to things or spots that the question lacks."""
        if self.question not in (Question.AFFECTED, Question.COUNT):
            return ()
        has_spots = self.question == Question.AFFECTED or self.rules.of_class
        return tuple(edit for edit in self.edits.get(key, ()) if has_spots or edit.level != SPOTS)

    def item(self, file: File, owner: str = "") -> Item:
        """The file, ready to measure. Only what is held in memory has an owner."""
        source = self.contents[file.key]
        return Item(
            file.name,
            source,
            file.key,
            self.edits_in_force(file.key),
            scale=self._own_scale(file.key),
            owner=owner if isinstance(source, bytes) else "",
        )

    def items(self, owner: str = "") -> list[Item]:
        """The pictures that are here, under their titles."""
        return [
            self.item(file._replace(name=title), owner)
            for title, file in self.titled.items()
            if file.key in self.contents
        ]

    def _own_scale(self, key: str) -> Scale | None:
        with suppress(PictureError):
            count = pixel_count(self.contents[key]) if self.scaling.shared_ruler else 0
            return self.scaling.scale_of(key, count)
        return None

    @property
    def painted(self) -> list[File]:
        """The pictures with strokes. A picture that was added twice counts once."""
        by_key: dict[str, File] = {}
        for file in (*self.pictures, *self.retired):
            if self.strokes.get(file.key):
                by_key.setdefault(file.key, file)
        return list(by_key.values())

    @cached_property
    def model_key(self) -> str:
        """Differs whenever the user has asked for another model, but not for adding pictures."""
        asked: object = self.settings.through(Stage.CLEAN)
        if self.method == Method.PAINT:
            asked = (
                [getattr(self.settings, name) for name in TAKEN],
                sorted((file.key, self.strokes[file.key]) for file in self.painted),
                (self.classes, self.is_color_only, self.earlier_ids),
            )
        return hashlib.sha256(msgspec.json.encode((self.method, asked))).hexdigest()

    @property
    def given_model(self) -> Model | None:
        """The model, where it needs no teaching or fitting."""
        if self.method == Method.PLAIN:
            return ForegroundModel.of(self.settings, is_by_example=bool(self.rules.examples))
        return self.opened if self.method == Method.SAVED else self.pinned.get(self.model_key)

    @property
    def settings_in_force(self) -> Settings:
        """A saved model brings its own, and things on a plain background need it left out."""
        model = self.given_model if self.method in (Method.PLAIN, Method.SAVED) else None
        return model.settings if model else self.settings

    def spec(self, model: Model | None) -> MeasureSpec:
        """What to measure with the project's model, or with none for `Method.OWN`."""
        spec = MeasureSpec(model or self.settings)
        names = model.names if model else ()
        spec = spec.with_legend(self.scaling.applied(replace(spec.legend, objects=None), names))
        if self.question not in (Question.AFFECTED, Question.COUNT):
            return spec
        classes = spec.model.classes if spec.model and spec.has_classes else {}
        is_count = self.question == Question.COUNT
        rules = replace(
            self.rules,
            of_class=self.rules.of_class if is_count and self.rules.of_class in classes else None,
            spots=None if is_count or len(classes) < 2 else self.target_of(spec.model),
            reference=self.scaling.known_reference,
        )
        return spec.with_legend(replace(spec.legend, objects=rules))

    def target_of(self, model: Model | None) -> str | None:
        """The class that is reported: the chosen one, or else the last."""
        names = list(model.classes) if model and model.has_classes else []
        return self.target if self.target in names else next(reversed(names), None)
