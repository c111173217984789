"""Exercises whose figures and answers are worked out from the student's own picture."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from kseg.color.spaces import to_bytes, to_hex
from kseg.lesson.canvas import SIDE, rgb_text
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.shapes.pieces import find_pieces
from kseg.studies.report import html_page, picture_row
from kseg.support.words import in_words

Segmenter = Callable[..., Result[ClusteredModel]]


class Exercise(NamedTuple):
    """A question with its figures and its worked answer."""

    title: str
    question: str
    figures: dict[str, bytes]  # by their captions
    answer: str
    link: tuple[str, str, dict[str, Any]]  # a page, a label and settings, to try it further


def _painted(result: Result) -> bytes:
    return render.for_screen(render.painted(result.labels, result.centers))


def _distances(segment: Segmenter, picture: Picture) -> Exercise:
    result, shown = segment(k=3), picture.reduced(SIDE)
    height, width = shown.pixels.shape[:2]
    places = np.argwhere(np.ones((height, width)) if shown.visible is None else shown.visible)
    row, column = places[len(places) * 5 // 9]
    pixel, centers = shown.pixels[row, column], to_bytes(result.centers)
    query = {
        "k": result.k,
        "init": ",".join(to_hex(center)[1:] for center in centers),
        "refine": "none",
        "pixel": f"{(column + 0.5) / width:.4f},{(row + 0.5) / height:.4f}",
    }
    distances = np.linalg.norm(centers - pixel.astype(float), axis=1)
    listed = ", ".join(map(rgb_text, centers))
    return Exercise(
        "A. Distances by hand",
        f"The centres are {listed}. One pixel is {rgb_text(pixel)}. Work out its distance to each. "
        "Which does it join?",
        {f"k = {result.k}": _painted(result)},
        f"The distances are {', '.join(f'{distance:.1f}' for distance in distances)}, so it joins "
        f"{rgb_text(centers[distances.argmin()])}.",
        ("steps", "See this pixel and its sums", query),
    )


def _running_out(segment: Segmenter) -> Exercise:
    runs = {rb: segment(k=6, ra=0.5, rb=rb, refine="none") for rb in (3, 0.6)}
    wide, narrow = (result.k - result.model.seeds.ran_out for result in runs.values())
    if wide < narrow:
        why = "A wide rb flattens the other crowds along with the one just taken."
    elif wide > narrow:
        why = "A wide rb usually leaves fewer peaks, but this picture is an exception."
    else:
        why = "The counts are equal: in this picture a wide rb wipes out no further crowd."
    if any(result.model.seeds.ran_out for result in runs.values()):
        why += " Once no peak is left, kseg takes the farthest colours."
    return Exercise(
        "B. Running out of potential",
        "Both pictures show subtractive starts at k = 6 and ra = 0.5. Step through both runs on "
        "kseg's Step by step page, where rb is under Method details. How many starts are true "
        "peaks at rb = 3, and how many at rb = 0.6? Why?",
        {f"rb = {rb}, RMSE {result.rmse:.1f}": _painted(result) for rb, result in runs.items()},
        f"{wide} at rb = 3, and {narrow} at rb = 0.6. {why}",
        ("steps", "Step through it", {"k": 6, "ra": 0.5, "rb": 3}),
    )


def _error_against_the_eye(segment: Segmenter, features: str) -> Exercise:
    rival = "things" if features == "things" else "colour and place"
    runs = {"colour": segment(k=4), rival: segment(k=4, features=features)}
    errors = [f"{result.rmse:.1f} by {name}" for name, result in runs.items()]
    pieces = [
        f"{np.count_nonzero(find_pieces(result.labels).labels >= 0):,} by {name}"
        for name, result in runs.items()
    ]
    return Exercise(
        "C. Error against the eye",
        "Which of these is nearer to the outlines that you would draw? Which do you expect to have "
        "the lower RMSE? Can RMSE tell you which segmentation is better?",
        {
            f"By {name}": render.for_screen(render.outlined(result.picture, result.labels))
            for name, result in runs.items()
        },
        f"The RMSE is {in_words(errors)}. The separate pieces number {in_words(pieces)}. "
        "Clustering by colour aims at RMSE and nothing else, so it wins on that however speckled "
        "it is. To score outlines you need people's own.",
        ("compare", "Set them side by side", {"k": 4, "of": "groupings"}),
    )


def exercises(segment: Segmenter, picture: Picture, has_things: bool) -> list[Exercise]:
    """The three exercises, worked out on one picture.

    `segment` segments it, given settings as keywords. `picture` is the copy that the lessons show.
    """
    last = _error_against_the_eye(segment, "things" if has_things else "place")
    return [_distances(segment, picture), _running_out(segment), last]


def worksheet(
    student: str, name: str, original: bytes, tasks: Sequence[Exercise], answers: Sequence[str]
) -> bytes:
    """One HTML page to print or hand in, with what the student has typed, or room to write."""
    parts = [f"<p>Name: {escape(student)}</p>", picture_row({name: original}, least=2)]
    for task, answer in zip(tasks, answers, strict=True):
        parts += [
            f"<section><h2>{task.title}</h2><p>{escape(task.question)}</p>",
            picture_row(task.figures, least=2),
            f'<p class="answer">{escape(answer)}</p></section>',
        ]
    return html_page("K-means worksheet", parts)
