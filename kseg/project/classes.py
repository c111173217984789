"""What is being measured, and the classes that each answer brings."""

from collections.abc import Container, Sequence
from enum import StrEnum
from typing import NamedTuple

MOST_CLASSES = 12


class Question(StrEnum):
    """It decides the classes, what a share is a share of, and the columns."""

    COVER = "cover"
    AFFECTED = "affected"
    COUNT = "count"


QUESTION_TITLES = {
    Question.COVER: "How much of the picture is covered",
    Question.AFFECTED: "How much of each thing is affected",
    Question.COUNT: "How many there are, and how large",
}


class PaintedClass(NamedTuple):
    """Strokes refer to its id, so it can be renamed and others removed."""

    id: int
    name: str
    is_background: bool = False

    @property
    def title(self) -> str:
        """Its name, or a number if it has none."""
        return " ".join(self.name.split()) or f"class {self.id + 1}"


# In each, 0 is the surroundings, 1 the thing, and the last is what is reported.
USUAL_CLASSES = {
    Question.COVER: (PaintedClass(0, "uncovered"), PaintedClass(1, "covered")),
    Question.AFFECTED: (
        PaintedClass(0, "background", True),
        PaintedClass(1, "unaffected"),
        PaintedClass(2, "affected"),
    ),
    Question.COUNT: (PaintedClass(0, "background", True), PaintedClass(1, "things")),
}
_USUAL_NAMES = {usual.name for classes in USUAL_CLASSES.values() for usual in classes}


def classes_for(
    question: Question, earlier: Sequence[PaintedClass], painted: Container[int]
) -> tuple[PaintedClass, ...]:
    """The question's classes. Names that were typed stay, and so do classes that were painted."""
    others = {known.id: known for known in earlier}
    classes = []
    for usual in USUAL_CLASSES[question]:
        known = others.pop(usual.id, usual)
        classes.append(usual if known.name in _USUAL_NAMES else usual._replace(name=known.name))
    classes += [
        known for known in others.values() if known.id in painted or known.name not in _USUAL_NAMES
    ]
    return tuple(classes)
