"""Exercises whose figures and answers are worked out from the student's own picture."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from kseg.color.spaces import to_bytes
from kseg.lesson.stage import rgb_text
from kseg.output import render
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.shapes.pieces import find_pieces
from kseg.studies.report import html_page, picture_row

Segmenter = Callable[..., Result[ClusteredModel]]


class Exercise(NamedTuple):
    title: str
    question: str
    figures: dict[str, bytes]  # by their captions
    answer: str
    link: tuple[str, str, dict[str, Any]]  # a page, a label and settings, to try it further


def _painted(result: Result) -> bytes:
    return render.for_screen(render.painted(result.labels, result.centers))


def _distances(segment: Segmenter) -> Exercise:
    result = segment(k=3)
    pixels = result.picture.pixels[result.labels >= 0]
    pixel, centers = pixels[len(pixels) * 5 // 9], to_bytes(result.centers)
    gaps = np.linalg.norm(centers - pixel.astype(float), axis=1)
    listed = ", ".join(map(rgb_text, centers))
    return Exercise(
        "A. Distances by hand",
        f"The centres are {listed}. One pixel is {rgb_text(pixel)}. Work out its distance to each. "
        "Which does it join?",
        {f"k = {result.k}": _painted(result)},
        f"The distances are {', '.join(f'{gap:.1f}' for gap in gaps)}, so it joins "
        f"{rgb_text(centers[gaps.argmin()])}.",
        ("steps", "Click any pixel to see its sums", {"init": "random"}),
    )


def _running_out(segment: Segmenter) -> Exercise:
    runs = {rb: segment(k=6, ra=0.5, rb=rb, refine="none") for rb in (3, 0.6)}
    wide, narrow = (result.k - result.model.seeds.ran_out for result in runs.values())
    return Exercise(
        "B. Running out of potential",
        "Both pictures show six subtractive starts at ra = 0.5. Follow the link and step through. "
        "How many starts are true peaks at rb = 3, and how many at rb = 0.6? Why?",
        {f"rb = {rb}, RMSE {result.rmse:.1f}": _painted(result) for rb, result in runs.items()},
        f"{wide} at rb = 3, and {narrow} at rb = 0.6. A wide rb flattens the other crowds along "
        "with the one just taken. Once no peak is left, kseg takes the farthest colours.",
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
        f"The RMSE is {' and '.join(errors)}. The separate pieces number {' and '.join(pieces)}. "
        "Clustering by colour aims at RMSE and nothing else, so it wins on that however speckled "
        "it is. To score outlines you need people's own.",
        ("compare", "Set them side by side", {"k": 4, "of": "groupings"}),
    )


def exercises(segment: Segmenter, has_things: bool) -> list[Exercise]:
    """`segment` takes settings as keywords."""
    last = _error_against_the_eye(segment, "things" if has_things else "place")
    return [_distances(segment), _running_out(segment), last]


def worksheet(
    name: str, original: bytes, tasks: Sequence[Exercise], answers: Sequence[str]
) -> bytes:
    """One HTML page to print or hand in, with what the student has typed, or room to write."""
    parts = ["<p>Name:</p>", picture_row({name: original}, least=2)]
    for task, answer in zip(tasks, answers, strict=True):
        parts += [
            f"<section><h2>{task.title}</h2><p>{escape(task.question)}</p>",
            picture_row(task.figures, least=2),
            f'<p class="answer">{escape(answer)}</p></section>',
        ]
    return html_page("K-means worksheet", parts)
