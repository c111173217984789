"""The project that Measure opens with."""

import json
from functools import cache

from kseg.project.classes import PaintedClass, Question
from kseg.project.project import File, Project
from kseg.project.strokes import Stroke
from kseg.ui.samples import ASSETS

CREDIT = (
    "Coffee leaves by Esgario, de Castro, Tassis and Krohling (2022), MIT licence, resized. "
    "An AI model placed the strokes, so they are model-labelled."
)
_NUMBERS = "28", "288", "1737", "397", "73", "157", "920", "1152"


@cache
def sample_project() -> Project:
    """Eight leaves, some of them painted."""
    paths = {number: ASSETS / "leaves" / f"{number}.jpg" for number in _NUMBERS}
    files = {n: File.of(f"leaf-{n}.jpg", path.read_bytes()) for n, path in paths.items()}
    painted = json.loads((ASSETS / "leaves" / "strokes.json").read_bytes())
    return Project(
        is_sample=True,
        pictures=tuple(files.values()),
        contents={files[number].key: path for number, path in paths.items()},
        question=Question.AFFECTED,
        classes=(
            PaintedClass(0, "background", True),
            PaintedClass(1, "healthy"),
            PaintedClass(2, "diseased"),
        ),
        target="diseased",
        strokes={
            files[number].key: tuple(Stroke.of(*stroke) for stroke in strokes)
            for number, strokes in painted.items()
        },
    )
