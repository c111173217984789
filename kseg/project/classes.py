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
    usual, thing = USUAL_CLASSES[question], USUAL_CLASSES[question][1]
    before = {known.id: known for known in earlier}
    others = [
        # Spots are part of the thing, and classes of one name are one.
        known._replace(name=thing.name) if known.name in _USUAL_NAMES else known
        for known in earlier
        if known.id >= len(usual) and (known.id in painted or known.name not in _USUAL_NAMES)
    ]
    classes = []
    for new in usual:
        name = before.get(new.id, new).name
        # Beside a counted class of the user's own, "covered" would not be all that is covered.
        is_only_part = new == thing and any(
            not other.is_background and other.name != thing.name for other in others
        )
        classes.append(new._replace(name=name) if is_only_part or name not in _USUAL_NAMES else new)
    return *classes, *others
