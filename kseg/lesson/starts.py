"""The frames in which the starts are chosen."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kseg.cluster.seeding import landscape_for
from kseg.cluster.subtractive import kernel_distances
from kseg.lesson.canvas import Canvas, Frame, rgb_text, share_text
from kseg.output import render
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.support.arrays import Array
from kseg.support.words import inflected

_SHADES = 48
_BLENDED = 4
_DIAGONAL = 255 * 3**0.5
_PEAKS = (
    "is the peak of the potential, the same every time.",
    "are the peaks of the potential, the same every time.",
)
# For one start, and for several.
_HOW_CHOSEN = {
    "random": (
        "is a pixel drawn at random, with seed {seed}. Another seed gives another start.",
        "are pixels drawn at random, with seed {seed}. Another seed gives other starts.",
    ),
    "kmeans++": (
        "is drawn at random (seed {seed}).",
        "are drawn at random, each favouring colours far from those before it (seed {seed}).",
    ),
    "subtractive": _PEAKS,
    "kernel-subtractive": _PEAKS,
}
_PICKED = "is the colour that you picked.", "are the colours that you picked."


def opening(canvas: Canvas, k: int) -> Frame:
    """The first frame: the picture, and how many pixels and colours it has."""
    pixels, colors = int(canvas.table.counts.sum()), len(canvas.table)
    subject = inflected(pixels, "The one pixel has", f"The {pixels:,} pixels have")
    variety = inflected(colors, "one colour", f"{colors:,} different colours")
    return canvas.plain(
        "Every pixel is a point",
        f"{subject} {variety}. We want just {k} to stand for them all.",
        on_the_cube="Each sits in the cube at its red, green and blue.",
    )


def all_at_once(canvas: Canvas, model: ClusteredModel) -> Frame:
    """One frame with all the starts, and a sentence on how they were chosen."""
    init = model.settings.init
    single, several = (
        _HOW_CHOSEN.get(init, ("is chosen.", "are chosen.")) if isinstance(init, str) else _PICKED
    )
    sentence = inflected(model.k, f"The one start {single}", f"The {model.k} starts {several}")
    return canvas.plain(
        "The starts",
        sentence.format(seed=model.settings.seed),
        model.seeds.centers,
        round=0,
    )


def felt_distances(center: Array, kernel: str, sigma: float) -> tuple[Array, Array]:
    """Distances in levels from a colour towards white, and the kernel's squared distance D."""
    levels = np.linspace(0, _DIAGONAL, 443)
    return levels, kernel_distances(
        center[:, None], center[:, None] + levels / 3**0.5, kernel, sigma
    )[0]


def _ring(
    center: Array, name: str, radius: float, model: ClusteredModel
) -> tuple[dict[str, Any], str]:
    """The sphere where D = radius^2 and a colour's influence is 2%, with its reach in words."""
    levels, felt = felt_distances(center, model.settings.kernel_in_use, model.settings.sigma)
    reach = float(np.interp(radius**2, felt, levels))
    words = "to every colour" if reach >= _DIAGONAL else f"about {reach:.0f} levels"
    return {"center": center.tolist(), "radius": reach, "label": f"{name} = {radius:g}"}, words


def _kernel_chart(center: Array, model: ClusteredModel) -> dict[str, Any]:
    lines = []
    for kernel in dict.fromkeys([model.settings.kernel_in_use, "linear"]):
        levels, felt = felt_distances(center, kernel, model.settings.sigma)
        name = "Plain distance" if kernel == "linear" else f"{kernel.capitalize()} kernel"
        lines.append(
            {
                "name": name,
                "points": np.column_stack([levels, np.sqrt(felt)])[::17].round(3).tolist(),
            }
        )
    top = max(line["points"][-1][1] for line in lines)
    return {
        "title": "Distance that counts",
        "x": "True distance (levels)",
        "lines": lines,
        "right": 442,
        "top": top,
    }


def _peak_chart(peaks: Array, k: int) -> dict[str, Any]:
    points = [
        [number, round(100 * peak / peaks[0], 1)]
        for number, peak in enumerate(peaks.tolist(), start=1)
    ]
    return {
        "title": "Peaks (% of the first)",
        "x": "Start",
        "lines": [{"points": points, "bars": True}],
        "right": k + 0.6,
        "top": 100,
    }


def subtractive(canvas: Canvas, model: ClusteredModel) -> Iterator[Frame]:
    """The potential, then each peak taken and its neighbourhood flattened."""
    from scipy.spatial import KDTree

    settings, seeds = model.settings, model.seeds
    starts, peaks, ra, rb = seeds.centers, seeds.peaks, seeds.ra, seeds.rb
    assert peaks is not None and ra is not None and rb is not None
    landscape = landscape_for(canvas.table.cloud(), model.k, settings)
    # The potential is known only at the candidates, so interpolate it for the colours on show.
    distances, around = KDTree(landscape.points.values.T).query(
        canvas.shown.rgb.T, range(1, min(_BLENDED, len(landscape.points)) + 1)
    )
    blend = 1 / (distances**2 + 1e-6)
    blend /= blend.sum(axis=1, keepdims=True)
    potential = landscape.potential(ra)
    picks = landscape.pick(model.k, np.array([ra]), np.array([rb])).indices[0]
    spots = [canvas.locate(start) for start in starts]
    palette = render.heat_colors(np.linspace(0, 1, _SHADES))

    def frame(title: str, sentence: str, taken: int, **more: Any) -> Frame:
        # The square root keeps the lower peaks visible beside the first.
        shade = np.sqrt(np.clip((potential[around] * blend).sum(axis=1) / peaks[0], 0, 1))
        image, cloud = canvas.draw(np.rint(shade * (_SHADES - 1)).astype(np.int16), palette)
        more.setdefault("chart", _peak_chart(peaks[:taken], model.k) if taken else None)
        return Frame(
            title,
            sentence,
            image,
            cloud,
            "Bright: high potential. Dark: none",
            starts[:taken],
            spots=spots[:taken],
            **more,
        )

    ring, reach = _ring(starts[0], "ra", ra, model)
    sentence = (
        f"A colour's potential counts the pixels near it: ra reaches {reach}. The "
        "crowded colours glow."
    )
    yield frame("Where are the crowds?", sentence, 0, ring=ring, on_the_cube="The circle is ra.")
    if settings.kernel_in_use != "linear":
        levels, felt = felt_distances(starts[0], settings.kernel, settings.sigma)
        near, far = np.sqrt(np.interp([50, 400], levels, felt))
        sentence = (
            f"The {settings.kernel.capitalize()} kernel changes what “near” means: a colour 400 "
            f"levels away counts as {far / near:.1f} times as far as one 50 away. By plain "
            "distance it is 8 times."
        )
        yield frame(
            "The kernel bends distance",
            sentence,
            0,
            ring=ring,
            chart=_kernel_chart(starts[0], model),
        )
    for number, (start, peak) in enumerate(zip(starts, peaks, strict=True), start=1):
        if peak <= 0:
            sentence = (
                f"No potential is left, so start {number} is {rgb_text(start)}: a common colour "
                "that is far from every start so far."
            )
            yield canvas.plain(
                f"Start {number}: the potential has run out",
                sentence,
                starts[:number],
                chart=_peak_chart(peaks[:number], model.k),
            )
            continue
        if number == 1:
            subject, height = "The highest peak", "the most crowded of all"
        else:
            subject = "The highest peak left"
            height = f"{share_text(peak / peaks[0])} as high as the first"
        sentence = (
            f"{subject} is the colour {rgb_text(start)}, {height}. It becomes start {number}."
        )
        yield frame(f"Take peak {number}", sentence, number, ring=_ring(start, "ra", ra, model)[0])
        if number < model.k:
            potential = landscape.flattened(potential[None], picks[[number - 1]], np.array([rb]))[0]
            ring, reach = _ring(start, "rb", rb, model)
            sentence = (
                f"Potential is taken away around start {number}, as far as rb reaches: {reach}. "
                "Those colours go dark, so the next start lands elsewhere."
            )
            yield frame(f"Flatten around start {number}", sentence, number, ring=ring)
