"""From a colour table and settings to a fitted model."""

import time

import numpy as np

from kseg.cluster.choosing_k import suggest
from kseg.cluster.loop import refine
from kseg.cluster.methods import STARTS
from kseg.cluster.seeding import Seeds
from kseg.color.spaces import to_working
from kseg.picture.selection import nothing_left
from kseg.picture.table import ColorTable
from kseg.segmentation.model import Model, dark_to_light
from kseg.segmentation.settings import Settings


def fit_table(table: ColorTable, settings: Settings) -> Model:
    if not len(table):
        raise nothing_left()
    cloud = table.cloud(settings.space, settings.lightness)
    k = suggest(cloud).k if isinstance(settings.k, str) else settings.k
    cloud.candidates(k)  # Every method shares the cells, so building them is not timed.
    began = time.perf_counter()
    notes = []
    if is_short := len(table) < k:
        colors = "1 colour" if len(table) == 1 else f"{len(table)} colours"
        notes.append(f"The picture has only {colors}, fewer than k = {k}: each is its own cluster.")
    if isinstance(settings.init, str):
        seeds = STARTS[settings.init].pick(cloud, min(k, len(table)), settings)
    elif is_short:
        seeds = Seeds(cloud.colors.values.T.astype(float))
    else:
        seeds = Seeds(to_working(np.array(settings.init).T, settings.space, settings.lightness).T)
    trace = refine(cloud, seeds.centers, settings)
    if trace.stop == "round limit":
        notes.append(
            f"Stopped at the limit of rounds ({trace.rounds}), before the centres had settled."
        )
    clusters = trace.states[-1].reordered(dark_to_light(trace.states[-1], settings))
    return Model(settings, clusters, seeds, trace, time.perf_counter() - began, tuple(notes))
