"""What a visitor has told kseg about a set of pictures: classes, strokes, names and corrections."""

import json
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from kseg.counting.edits import Edit
from kseg.measuring.items import Item
from kseg.segmentation.models.taught.model import TaughtModel
from kseg.segmentation.result import AnyModel
from kseg.ui.measure.sizing import Sizing
from kseg.ui.measure.strokes import ERASER, Stroke
from kseg.ui.samples import ASSETS

MOST_CLASSES = 12
LEAVES = [
    Item(f"leaf-{number}.jpg", ASSETS / "leaves" / f"{number}.jpg", f"leaves:{number}")
    for number in (28, 288, 1737, 397, 73, 157, 920, 1152)
]
LEAVES_CREDIT = (
    "Coffee leaves by Esgario, de Castro, Tassis and Krohling (2022), MIT licence, resized. "
    "An AI model placed the strokes, so they are model-labelled."
)
_SAME_COLOR = 3  # levels: adding a picture moves every centre a little


class Class(NamedTuple):
    id: int
    name: str
    is_background: bool = False

    @property
    def title(self) -> str:
        return self.name.strip() or f"class {self.id + 1}"


_FIRST_CLASSES = Class(0, "background", True), Class(1, "healthy"), Class(2, "diseased")


@dataclass
class Annotations:
    """Strokes and edits are kept by their picture's key, so they return with the picture."""

    classes: tuple[Class, ...] = _FIRST_CLASSES
    strokes: dict[str, tuple[Stroke, ...]] = field(default_factory=dict)
    edits: dict[str, tuple[Edit, ...]] = field(default_factory=dict)
    earlier: TaughtModel | None = None  # teaching goes on from its examples
    earlier_ids: tuple[int, ...] = ()  # the class of each of its labels
    is_color_only: bool = False
    named: dict[tuple[float, ...], Class] = field(default_factory=dict)  # clusters, by centre
    sizing: Sizing = field(default_factory=Sizing)

    @classmethod
    def for_the_leaves(cls) -> "Annotations":
        painted = json.loads((ASSETS / "leaves" / "strokes.json").read_bytes())
        return cls(
            strokes={
                f"leaves:{stem}": tuple(Stroke.of(*one) for one in own)
                for stem, own in painted.items()
            }
        )

    # Painting

    def paint(self, key: str, stroke: Stroke) -> None:
        if stroke.label in (ERASER, *(one.id for one in self.classes)):
            self.strokes[key] = *self.strokes.get(key, ()), stroke

    def undo(self, key: str) -> None:
        self.strokes[key] = self.strokes.get(key, ())[:-1]

    def _new_id(self) -> int:
        return 1 + max([*(one.id for one in self.classes), *self.earlier_ids])

    def add_class(self) -> None:
        if len(self.classes) < MOST_CLASSES:
            self.classes += (Class(self._new_id(), ""),)

    def put_class(self, new: Class) -> None:
        self.classes = tuple(new if one.id == new.id else one for one in self.classes)

    def remove_class(self, id: int) -> None:
        self.classes = tuple(one for one in self.classes if one.id != id)
        for key, own in self.strokes.items():
            self.strokes[key] = tuple(stroke for stroke in own if stroke.label != id)

    def go_on_from(self, model: TaughtModel) -> None:
        """Its classes come first. Strokes made already stay, under the class of their name."""
        known, new = {one.title.casefold(): one for one in self.classes}, self._new_id()
        theirs = []
        for index, name in enumerate(model.names):
            same = known.pop(name.casefold(), None)
            theirs.append(Class(same.id if same else new + index, name, index in model.ignored))
        painted = {stroke.label for own in self.strokes.values() for stroke in own}
        painted -= {one.id for one in theirs}
        self.classes = *theirs, *(one for one in self.classes if one.id in painted)
        self.earlier, self.earlier_ids = model, tuple(one.id for one in theirs)
        self.is_color_only = not model.needs_weights

    # Naming

    def name_cluster(self, center: tuple[float, ...], said: Class) -> None:
        self.named[center] = said

    def said_of(self, center: tuple[float, ...]) -> Class:
        """Only the very colour that was named has the name: none is ever guessed."""
        nearest = min(self.named, key=lambda known: math.dist(known, center), default=None)
        is_same = nearest is not None and math.dist(nearest, center) <= _SAME_COLOR
        return self.named[nearest] if nearest and is_same else Class(0, "")

    def described(self, model: AnyModel) -> AnyModel:
        said = [self.said_of(tuple(center)) for center in model.centers.tolist()]
        ignored = [index for index, one in enumerate(said) if one.is_background]
        return model.described([one.name for one in said], ignored * (len(ignored) < model.k))

    # Objects

    def edit(self, key: str, edit: Edit) -> None:
        self.edits[key] = *self.edits.get(key, ()), edit

    def undo_edit(self, key: str) -> None:
        self.edits[key] = self.edits.get(key, ())[:-1]

    def forget_references(self) -> None:
        for key, own in self.edits.items():
            self.edits[key] = tuple(edit for edit in own if edit.kind != "reference")
