"""Whole lessons: one run, a race, placing starts by hand, and one pixel's sums."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kseg.cluster.methods import REFINEMENTS
from kseg.cluster.points import Clusters
from kseg.color.spaces import to_bytes, to_hex
from kseg.lesson import starts
from kseg.lesson.canvas import LARGEST_K, Canvas, Frame
from kseg.lesson.rounds import Replay, rounds_to_tell, schedule
from kseg.output.records import Row
from kseg.picture.table import count_colors
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.settings import Settings
from kseg.studies.experiments import beats, rmse_of
from kseg.support.arrays import Array
from kseg.support.words import counted

Spots = Sequence[tuple[float, float]]  # places in the picture, as fractions of its size


def in_rgb(settings: Settings) -> Settings:
    """The nearest settings that the RGB cube can show truthfully."""
    return settings.uncleaned.but(features="color", space="rgb")


def in_a_plane(settings: Settings) -> Settings:
    """The nearest settings for points, which have no blue and no background."""
    init = settings.init
    flat = init if isinstance(init, str) else tuple((x, y, 0) for x, y, _ in init)
    return in_rgb(settings).but(init=flat, crop=None, background=None)


def with_few_clusters(settings: Settings, k: int) -> Settings:
    """The settings with k clusters, or with as many as a lesson can show legibly."""
    k = min(k, LARGEST_K)
    return settings.but(
        k=k, init=settings.init if isinstance(settings.init, str) else settings.init[:k]
    )


def _refinements(canvas: Canvas, models: Sequence[ClusteredModel]) -> list[list[Frame]]:
    last = max(map(rounds_to_tell, models))
    lanes = [list(Replay(canvas, model).frames(schedule(last))) for model in models]
    values = [
        y for lane in lanes if (chart := lane[-1].chart) for _, y in chart["lines"][0]["points"]
    ]
    axes = {"right": max(last, 1), "top": max(*values, 1)}
    if models[0].settings.refine == "em":  # Its surprise has no natural zero.
        axes |= {"bottom": math.floor(min(values)), "top": math.ceil(max(values) + 1e-6)}
    return [[replace(frame, chart=(frame.chart or {}) | axes) for frame in lane] for lane in lanes]


def one_run(canvas: Canvas, model: ClusteredModel, spots: Spots = ()) -> list[Frame]:
    """The frames of one run, from the picture through the starts to the last round.

    `spots` are where starts were placed by hand. They stay marked throughout.
    """
    chosen = (
        [starts.all_at_once(canvas, model)]
        if model.seeds.peaks is None
        else list(starts.subtractive(canvas, model))
    )
    frames = [starts.opening(canvas, model.k), *chosen, *_refinements(canvas, [model])[0]]
    if not spots:
        return frames
    frames[0] = replace(frames[0], centers=model.seeds.centers, colors=chosen[0].colors)
    return [replace(frame, spots=list(spots)) for frame in frames]


def race(canvas: Canvas, models: Sequence[ClusteredModel]) -> list[list[Frame]]:
    """Two runs in step. The first to finish waits, and the last frame gives the outcome."""
    lanes = _refinements(canvas, models)
    errors, length = (
        [canvas.error(rmse_of(model, canvas.table)) for model in models],
        max(map(len, lanes)),
    )
    for lane, model, error, rival_error in zip(lanes, models, errors, errors[::-1], strict=True):
        lane += lane[-1:] * (length - len(lane))
        if not beats(min(errors), max(errors)):
            outcome = "a tie"
        elif error < rival_error:
            outcome = "lower error"
        else:
            outcome = f"{error - rival_error:.1f} {canvas.words.units} more error"
        lane[-1] = replace(lane[-1], title=f"Finished: {outcome}")
        lane.insert(0, starts.all_at_once(canvas, model))
    return lanes


def placing(canvas: Canvas, placed: Sequence[Sequence[float]], spots: Spots, k: int) -> Frame:
    """The frame that asks for the next of k starts. `placed` are the colours picked so far."""
    where = "anywhere in the plane" if canvas.is_plane else "a colour in the picture"
    sentence = f"Click {where}. Or move the cross with the arrow keys and press Enter."
    return canvas.plain(
        f"Place start {len(placed) + 1} of {k}",
        sentence,
        np.reshape(placed, (-1, 3)),
        spots=list(spots),
    )


def drawing(canvas: Canvas) -> Frame:
    """The frame on which points are drawn."""
    sentence = (
        "Drag to scatter points, or click for a small crowd. By keyboard, the arrows move the "
        f"cross and Enter dabs. So far: {counted(int(canvas.table.counts.sum()), 'point')}."
    )
    return canvas.plain("Draw some points", sentence)


def into_the_cube(canvas: Canvas, model: ClusteredModel) -> Frame:
    """From a plane of red and green to the picture's own cube and clusters."""
    sentence = (
        "Blue lifts each point out of the plane, into the cube. With three numbers in place of "
        "two, the very same steps give these centres, and paint the picture."
    )
    image, cloud = canvas.draw(model.assign(canvas.shown), model.centers)
    key = "Each pixel in its centre's colour"
    return Frame(
        "Now add blue", sentence, image, cloud, key, model.centers, other_cells=canvas.cells
    )


def worked_out(color: Array, frame: Frame, model: ClusteredModel) -> list[Row]:
    """A pixel's distance to each of the frame's centres, with the numbers that go into it."""
    if not len(frame.centers) or frame.other_cells:
        return []
    centers = frame.centers[:, : 2 if frame.ground else 3].round(1)
    offsets = np.abs(centers - color[: centers.shape[1]])
    inks = frame.centers if frame.colors is None else frame.colors
    pixel = count_colors(to_bytes(color)[None, None])
    model_then = (
        model.with_clusters(Clusters(frame.centers))
        if frame.round is None
        else model.at_round(frame.round)
    )
    winner = model_then.assign(pixel)[0]
    remarks = ["nearest" if index == winner else "" for index in range(model_then.k)]
    memberships = REFINEMENTS[model.settings.refine].memberships
    if memberships and frame.round is not None:
        shares = memberships(model_then.clusters, pixel.cloud().points.whole.x, model.settings)[
            :, 0
        ]
        remarks = [f"belongs {share:.0%}" for share in shares]
    return [
        {
            "hex": to_hex(inks[index]),
            "center": f"({', '.join(f'{level:g}' for level in center)})",
            "sum": (
                f"√({' + '.join(f'{round(part, 1):g}²' for part in offset)}) = "
                f"{np.linalg.norm(offset):.1f}"
            ),
            "remark": remark,
            "wins": bool(index == winner),
        }
        for index, (center, offset, remark) in enumerate(
            zip(centers, offsets, remarks, strict=True)
        )
    ]
