"""The project that Measure opens with, and one to count."""

import json
from dataclasses import replace
from functools import cache

from kseg.project.classes import PaintedClass, Question, classes_for
from kseg.project.project import File, Method, Project
from kseg.project.strokes import Stroke
from kseg.ui.hosting import host
from kseg.ui.samples import ASSETS

_LEAVES_CREDIT = (
    "Coffee leaves by Esgario, de Castro, Tassis and Krohling (2022), MIT licence, resized. "
    "An AI model placed the strokes, so they are model-labelled."
)
_NUCLEI_CREDIT = "Nuclei from the 2018 Data Science Bowl, by the Carpenter lab, CC0."
_NUMBERS = "28", "288", "1737", "397", "73", "157", "920", "1152"


def new_project() -> Project:
    """An empty one, which needs no network on a server that has none."""
    return Project(is_color_only=not host().has_networks)


@cache
def sample_project() -> Project:
    """Eight leaves, some of them painted."""
    paths = {number: ASSETS / "leaves" / f"{number}.jpg" for number in _NUMBERS}
    files = {n: File.of(f"leaf-{n}.jpg", path.read_bytes()) for n, path in paths.items()}
    painted = json.loads((ASSETS / "leaves" / "strokes.json").read_bytes())
    return replace(
        new_project(),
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


@cache
def counting_sample() -> Project:
    """Three pictures of nuclei, which need no example."""
    paths = sorted((ASSETS / "nuclei").glob("*.jpg"))
    files = [File.of(f"nuclei-{path.name}", path.read_bytes()) for path in paths]
    return replace(
        new_project(),
        is_sample=True,
        pictures=tuple(files),
        contents={file.key: path for file, path in zip(files, paths, strict=True)},
        question=Question.COUNT,
        method=Method.PLAIN,
        classes=classes_for(Question.COUNT, (), ()),
    )


def is_of_nuclei(project: Project) -> bool:
    """Which of the two samples it began as."""
    return project.pictures == counting_sample().pictures


def credit(project: Project) -> str:
    """For a sample's pictures."""
    return _NUCLEI_CREDIT if is_of_nuclei(project) else _LEAVES_CREDIT
