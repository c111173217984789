"""From a table of colours or superpixels to a fitted model."""

import time
from dataclasses import replace

import numpy as np

from kseg.cluster.cells import Cloud
from kseg.cluster.choosing_k import suggest
from kseg.cluster.loop import refine
from kseg.cluster.methods import STARTS
from kseg.cluster.points import Clusters, nearest_to
from kseg.cluster.seeding import Seeds
from kseg.color.spaces import luma, to_working
from kseg.features.superpixels import SuperpixelTable
from kseg.picture.levels import Levels
from kseg.picture.selection import nothing_left
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.scene import Scene, Table, cloud_of, in_cube
from kseg.segmentation.settings import DEFAULTS, Settings
from kseg.support.words import counted


def wanted_k(table: Table, settings: Settings) -> int:
    """The number of clusters, with "auto" resolved."""
    return suggest(cloud_of(table, settings)).k if isinstance(settings.k, str) else settings.k


def fit_scene(scene: Scene, settings: Settings) -> ClusteredModel:
    """Cluster one picture."""
    return fit_table(scene.for_k(settings.k).table, settings, scene.picture.levels)


def fit_table(table: Table, settings: Settings, levels: Levels | None = None) -> ClusteredModel:
    """Choose the starts, refine them, and order the clusters from dark to light.

    `levels` are those at which the table's pictures were read, for the model to keep.
    """
    if not len(table):
        raise nothing_left()
    cloud = cloud_of(table, settings)
    k = wanted_k(table, settings)
    cloud.candidates(k)  # Every method shares the cells, so building them is not timed.
    began = time.perf_counter()
    seeds = _seeds(table, cloud, k, settings)
    trace = refine(cloud, seeds.centers, settings)
    seconds = time.perf_counter() - began

    starts = in_cube(seeds.centers, settings)
    if isinstance(table, SuperpixelTable):
        starts = table.rgb.T[nearest_to(cloud.points.values, seeds.centers)]
    model = ClusteredModel(
        settings=settings,
        centers=starts,
        levels=levels,
        clusters=Clusters(seeds.centers),
        seeds=seeds,
        starts=starts,
        axes=table.axes if isinstance(table, SuperpixelTable) else None,
    ).with_clusters(trace.states[-1], table)
    notes = []
    if len(table) < k:
        what = counted(len(table), "colour" if settings.features == "color" else "part")
        notes.append(f"The picture has only {what}, fewer than k = {k}: each is its own cluster.")
    if trace.stop == "round limit":
        notes.append(
            f"Stopped at the limit of rounds ({trace.rounds}), before the centres had settled."
        )
    # With the usual start and radii, this is just part of how starts are chosen.
    is_usual = (settings.init, settings.ra, settings.rb) == (DEFAULTS.init, "auto", "auto")
    if seeds.ran_out and not is_usual:
        notes.append(
            f"The potential ran out, so {seeds.ran_out} of the {model.k} starts are the farthest "
            "colours instead."
        )
    order = np.lexsort((*model.centers.T[::-1], luma(model.centers)))
    return replace(
        model,
        centers=model.centers[order],
        clusters=model.clusters.reordered(order),
        trace=trace,
        order=order,
        spreads=model.radii_in(table)[0][order].round(2),
        seconds=seconds,
        notes=tuple(notes),
    )


def _seeds(table: Table, cloud: Cloud, k: int, settings: Settings) -> Seeds:
    if isinstance(settings.init, str):
        return STARTS[settings.init].pick(cloud, min(k, len(table)), settings)
    if len(table) < k:
        return Seeds(cloud.points.values.T.astype(float))
    colors = np.array(settings.init)
    if isinstance(table, SuperpixelTable):  # Start from the superpixel nearest to each colour.
        return Seeds(cloud.points.values.T[nearest_to(table.rgb, colors)].astype(float))
    return Seeds(to_working(colors.T, settings.space, settings.lightness).T)
