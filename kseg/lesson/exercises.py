"""Exercises whose figures and answers are worked out from the student's own picture."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from kseg.cluster import fuzzy
from kseg.cluster.points import Clusters
from kseg.cluster.subtractive import kernel_distances
from kseg.color.spaces import to_bytes, to_hex
from kseg.lesson.canvas import SIDE, rgb_text
from kseg.output import render
from kseg.picture.picture import Picture
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.shapes.pieces import find_pieces
from kseg.studies.experiments import beats
from kseg.studies.report import html_page, picture_row
from kseg.support.arrays import Array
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


def _a_pixel(picture: Picture, seed: int) -> tuple[Array, str]:
    """Its colour, and its place as a link gives it."""
    shown = picture.reduced(SIDE)
    height, width = shown.pixels.shape[:2]
    places = np.argwhere(np.ones((height, width)) if shown.visible is None else shown.visible)
    row, column = np.random.default_rng(seed).choice(places)
    return shown.pixels[row, column], f"{(column + 0.5) / width:.4f},{(row + 0.5) / height:.4f}"


def _distances(segment: Segmenter, pixel: Array, place: str) -> Exercise:
    centers = to_bytes((result := segment(k=3)).centers)
    query = {
        "k": result.k,
        "init": ",".join(to_hex(center)[1:] for center in centers),
        "refine": "none",
        "pixel": place,
    }
    distances = np.linalg.norm(centers - pixel.astype(float), axis=1)
    listed = ", ".join(map(rgb_text, centers))
    return Exercise(
        "Distances by hand",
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
        "Running out of potential",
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
        "Error against the eye",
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


def _luck(segment: Segmenter, seed: int) -> Exercise:
    random, repeatable = segment(k=6, init="random", seed=seed), segment(k=6)
    if beats(repeatable.rmse, random.rmse):
        why = "The random run is stuck: no round can lower its error, yet better centres exist."
    elif beats(random.rmse, repeatable.rmse):
        why = "The random start was lucky: a repeatable start is not always the best."
    else:
        why = "They tie, but another seed may not."
    return Exercise(
        "The start",
        f"Race the random start of seed {seed} against the kernel-subtractive one, at k = 6. What "
        "error does each end with? Why can they differ, when both take the same steps?",
        {f"Random, seed {seed}": _painted(random), "Kernel-subtractive": _painted(repeatable)},
        f"{random.rmse:.2f} from the random start, and {repeatable.rmse:.2f} from the other. {why} "
        "K-means only goes downhill from where it starts.",
        ("steps", "Run the race", {"k": 6, "view": "race", "seed": seed}),
    )


def _kernel(pixel: Array, centers: Array) -> Exercise:
    center, sigma = centers[np.linalg.norm(centers - pixel, axis=1).argmax()], 0.25
    plain, bent = (
        kernel_distances(center[:, None], pixel[:, None].astype(float), kernel, sigma).item()
        for kernel in ("linear", "gaussian")
    )
    return Exercise(
        "The kernel",
        f"Take the colours {rgb_text(pixel)} and {rgb_text(center)}, and divide each level by 255. "
        "Work out their squared distance d², the Gaussian kernel K = exp(−d² / 2σ²) at σ = "
        f"{sigma}, and D = 2 (1 − K). How large can D ever be?",
        {},
        f"d² = {plain:.3f}, K = {1 - bent / 2:.3f} and D = {bent:.3f}. D never passes 2, so all "
        "distant colours count as about equally far.",
        ("steps", "See the kernel bend distance", {"sigma": sigma, "ra": 0.5, "rb": 0.7}),
    )


def _fuzzy(segment: Segmenter, pixel: Array, place: str) -> Exercise:
    centers = to_bytes((result := segment(k=3, refine="fcm")).centers).astype(float)
    shares = fuzzy.memberships(
        Clusters(centers), np.append(pixel, 1.0)[:, None], result.model.settings
    )
    return Exercise(
        "Fuzzy c-means",
        f"FCM ends with the centres {', '.join(map(rgb_text, centers))}. At m = 2, a pixel belongs "
        f"to each in proportion to 1 / d². How much does {rgb_text(pixel)} belong to each?",
        {"FCM": _painted(result)},
        f"{in_words([f'{share:.0%}' for share in shares[:, 0]])}. Together they make one whole.",
        ("steps", "See its memberships", {"refine": "fcm", "pixel": place}),
    )


def _mixture(segment: Segmenter, seed: int) -> Exercise:
    runs = {
        title: segment(k=3, init="random", seed=seed, refine=refine)
        for title, refine in (("K-means", "kmeans"), ("EM", "em"))
    }
    errors = in_words([f"{result.rmse:.2f} by {title}" for title, result in runs.items()])
    return Exercise(
        "EM",
        f"Step through EM from the random start of seed {seed}, at k = 3, and then through "
        "k-means. What final error does each give? Why is the higher one no proof of a worse "
        "method?",
        {title: _painted(result) for title, result in runs.items()},
        f"{errors}. That error is what k-means makes smaller. EM makes the surprise smaller, and "
        "may put a pixel in a long ellipsoid whose centre is not the nearest.",
        ("steps", "Step through EM", {"init": "random", "seed": seed, "refine": "em"}),
    )


def _how_many(segment: Segmenter) -> Exercise:
    runs, chosen = {k: segment(k=k) for k in range(1, 7)}, segment(k="auto")
    errors = ", ".join(f"{result.rmse:.1f}" for result in runs.values())
    return Exercise(
        "Choosing k",
        "Note the RMSE for k = 1 to 6 on kseg's Tune page. Which k would you choose? Why not the "
        "one with the least error?",
        {f"k = {k}": _painted(runs[k]) for k in (2, 6)},
        f"The errors are {errors}, and kseg suggests k = {chosen.k}. The error falls until each "
        "colour has a centre of its own, so look for the knee, or for clusters that stand apart.",
        ("tune", "Open Tune", {}),
    )


def exercises(
    segment: Segmenter, picture: Picture, has_things: bool, seed: int = 0
) -> list[Exercise]:
    """The homework, worked out on one picture and the student's seed.

    `segment` segments it, given settings as keywords. `picture` is the copy that the lessons show.
    """
    pixel, place = _a_pixel(picture, seed)
    tasks = [
        _distances(segment, pixel, place),
        _luck(segment, seed),
        _running_out(segment),
        _kernel(pixel, to_bytes(segment(k=3).centers).astype(float)),
        _fuzzy(segment, pixel, place),
        _mixture(segment, seed),
        _how_many(segment),
        _error_against_the_eye(segment, "things" if has_things else "place"),
    ]
    return [task._replace(title=f"{chr(65 + n)}. {task.title}") for n, task in enumerate(tasks)]


def answer_sheet(name: str, seed: int, tasks: Sequence[Exercise]) -> bytes:
    """One HTML page, for the picture of that name."""
    parts = [f"<h2>{task.title}</h2><p>{escape(task.answer)}</p>" for task in tasks]
    return html_page("Answers", [f"<p>For {escape(name)}, with seed {seed}.</p>", *parts])


def worksheet(
    student: str, name: str, original: bytes, tasks: Sequence[Exercise], answers: Sequence[str]
) -> bytes:
    """One HTML page to print or hand in, with what the student has typed, or room to write."""
    parts = [f"<p>Name: {escape(student)}</p>", picture_row({name: original}, least=2)]
    for task, answer in zip(tasks, answers, strict=True):
        parts += [
            f"<section><h2>{task.title}</h2><p>{escape(task.question)}</p>",
            picture_row(task.figures, least=2) if task.figures else "",
            f'<p class="answer">{escape(answer)}</p></section>',
        ]
    return html_page("K-means worksheet", parts)
