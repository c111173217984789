"""The frames in which the starts are chosen."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kseg.cluster.seeding import landscape_for
from kseg.cluster.subtractive import Landscape, kernel_distances
from kseg.lesson.canvas import Canvas, Frame, share_text
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.support.arrays import Array
from kseg.support.words import counted, inflected

_BLENDED = 4
_DIAGONAL = 255 * 3**0.5
_PEAKS = (
    "is the peak of the potential, the same every time.",
    "are the peaks of the potential, the same every time.",
)
# For one start, and for several.
_HOW_CHOSEN = {
    "random": (
        "is a {point} drawn at random, with seed {seed}. Another seed gives another start.",
        "are {point}s drawn at random, with seed {seed}. Another seed gives other starts.",
    ),
    "kmeans++": (
        "is drawn at random (seed {seed}).",
        "are drawn at random, each favouring {place}s far from those before it (seed {seed}).",
    ),
    "subtractive": _PEAKS,
    "kernel-subtractive": _PEAKS,
}
_PICKED = "is the {place} that you picked.", "are the {place}s that you picked."


def opening(canvas: Canvas, k: int) -> Frame:
    """The first frame: the picture, and how many pixels and colours it has."""
    pixels, colors = int(canvas.table.counts.sum()), len(canvas.table)
    if canvas.is_plane:
        wish = f"We want {counted(k, 'centre')} to stand for {inflected(pixels, 'it', 'them')}."
        if colors == k:
            wish = f"With {counted(colors, 'place')} in all, k can be no more than {k}."
        sentence = " ".join([f"We have {counted(pixels, 'point')}.", wish, *canvas.notes])
        return canvas.plain("Points in a plane", sentence)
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
        sentence.format(seed=model.settings.seed, **canvas.words._asdict()),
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
    canvas: Canvas, center: Array, name: str, radius: float, model: ClusteredModel
) -> tuple[dict[str, Any], str]:
    """The sphere where D = radius^2 and a colour's influence is 2%, with its reach in words."""
    levels, felt = felt_distances(center, model.settings.kernel_in_use, model.settings.sigma)
    reach = float(np.interp(radius**2, felt, levels))
    words = f"about {reach:.0f} {canvas.words.units}"
    if reach >= _DIAGONAL:
        words = f"to every {canvas.words.place}"
    return {"center": center.tolist(), "radius": reach, "label": f"{name} = {radius:g}"}, words


def _kernel_chart(center: Array, units: str, model: ClusteredModel) -> dict[str, Any]:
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
        "x": f"True distance ({units})",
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


def _potentials(canvas: Canvas, landscape: Landscape, k: int, ra: float, rb: float) -> Array:
    """k x the colours on show: the potential before each pick."""
    from scipy.spatial import KDTree

    if canvas.is_plane:
        return landscape.heights_at(canvas.shown.rgb, ra, rb, k)
    # A picture has too many, so theirs is interpolated between the candidates'.
    candidates = landscape.points.values
    distances, around = KDTree(candidates.T).query(
        canvas.shown.rgb.T, range(1, min(_BLENDED, len(landscape.points)) + 1)
    )
    blend = 1 / (distances**2 + 1e-6)
    blend /= blend.sum(axis=1, keepdims=True)
    heights = landscape.heights_at(candidates, ra, rb, k)
    return np.array([(row[around] * blend).sum(axis=1) for row in heights])


def _kernel_sentence(canvas: Canvas, start: Array, model: ClusteredModel) -> str:
    settings, (_, place, units) = model.settings, canvas.words
    short, long = (25, 200) if canvas.is_plane else (50, 400)
    levels, felt = felt_distances(start, settings.kernel, settings.sigma)
    near, far = np.sqrt(np.interp([short, long], levels, felt))
    return (
        f"The {settings.kernel.capitalize()} kernel changes what “near” means: a {place} {long} "
        f"{units} away counts as {far / near:.1f} times as far as one {short} away. By plain "
        "distance it is 8 times."
    )


def subtractive(canvas: Canvas, model: ClusteredModel) -> Iterator[Frame]:
    """The potential, then each peak taken and its neighbourhood flattened."""
    settings, seeds, (point, place, units) = model.settings, model.seeds, canvas.words
    starts, peaks, ra, rb = seeds.centers, seeds.peaks, seeds.ra, seeds.rb
    assert peaks is not None and ra is not None and rb is not None
    landscape = landscape_for(canvas.table.cloud(), model.k, settings)
    potentials = _potentials(canvas, landscape, model.k, ra, rb) / peaks[0]
    drawn = list(map(canvas.draw_heat, potentials))
    spots = [canvas.locate(start) for start in starts]

    def frame(title: str, sentence: str, taken: int, flattened: int, **more: Any) -> Frame:
        more.setdefault("chart", _peak_chart(peaks[:taken], model.k) if taken else None)
        return Frame(
            title,
            sentence,
            *drawn[flattened],
            "Bright: high potential. Dark: none",
            starts[:taken],
            spots=spots[:taken],
            colors=canvas.inks(starts[:taken]),
            ground="heat" if canvas.is_plane else None,
            **more,
        )

    ring, reach = _ring(canvas, starts[0], "ra", ra, model)
    glow = "Each crowd is a hill." if canvas.is_plane else "The crowded colours glow."
    sentence = f"A {place}'s potential counts the {point}s near it: ra reaches {reach}. {glow}"
    yield frame("Where are the crowds?", sentence, 0, 0, ring=ring, on_the_cube="The circle is ra.")
    if settings.kernel_in_use != "linear":
        sentence, chart = (
            _kernel_sentence(canvas, starts[0], model),
            _kernel_chart(starts[0], units, model),
        )
        yield frame("The kernel bends distance", sentence, 0, 0, ring=ring, chart=chart)
    for number, (start, peak) in enumerate(zip(starts, peaks, strict=True), start=1):
        if peak <= 0:
            sentence = (
                f"No potential is left, so start {number} is {canvas.text(start)}: a common "
                f"{place} that is far from every start so far."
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
            f"{subject} is the {place} {canvas.text(start)}, {height}. It becomes start {number}."
        )
        ring = _ring(canvas, start, "ra", ra, model)[0]
        yield frame(f"Take peak {number}", sentence, number, number - 1, ring=ring)
        if number < model.k:
            ring, reach = _ring(canvas, start, "rb", rb, model)
            gone = "Its hill goes flat" if canvas.is_plane else "Those colours go dark"
            sentence = (
                f"Potential is taken away around start {number}, as far as rb reaches: {reach}. "
                f"{gone}, so the next start lands elsewhere."
            )
            yield frame(f"Flatten around start {number}", sentence, number, number, ring=ring)
