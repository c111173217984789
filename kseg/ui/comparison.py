"""What the Compare page shows, gathered from the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kseg.measuring.batch import Item
from kseg.output import render
from kseg.output.records import Row
from kseg.picture.picture import subsample
from kseg.reading.truth import load_truth
from kseg.segmentation.clustered import ClusteredModel
from kseg.segmentation.regions import regions
from kseg.segmentation.result import Result
from kseg.segmentation.scores import Agreement, agreement, check_truth_size
from kseg.segmentation.settings import Settings
from kseg.studies import experiments, published
from kseg.studies.experiments import REGIONS, SIX, settings_for
from kseg.support.arrays import Array
from kseg.support.errors import PictureError
from kseg.support.memory import room_for
from kseg.ui import cache, views, widgets

SEEDS = 100


@dataclass
class Comparison:
    grid: dict[str, dict[str, bytes]] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    results: dict[str, dict[str, Result[ClusteredModel]]] = field(default_factory=dict)

    @property
    def mean_rmse(self) -> dict[str, float]:
        methods = dict.fromkeys(row["method"] for row in self.rows)
        return {
            name: float(np.mean([row["rmse"] for row in self.rows if row["method"] == name]))
            for name in methods
        }

    def sentences(self, is_published: bool) -> list[str]:
        # Regions paints with as many colours as it finds, so its error is no fair rival.
        errors = {method: error for method, error in self.mean_rmse.items() if method != REGIONS}
        if is_published:
            by_picture = [
                {method: result.rmse for method, result in own.items()}
                for own in self.results.values()
            ]
            return [
                *published.findings(errors, by_picture),
                published.SCALE_NOTE,
                published.LIMITS_NOTE,
            ]
        over = f"On average over {len(self.grid)} pictures: " if len(self.grid) > 1 else ""
        return [over + experiments.verdict(errors)] if errors else []


def is_published(settings: Settings, methods: Sequence[str]) -> bool:
    neutral = replace(
        settings, init=published.SETTINGS.init, refine=published.SETTINGS.refine, seed=0
    )
    return neutral == published.SETTINGS and set(methods) == set(SIX)


def truth_problem(item: Item, truth: Item) -> str | None:
    try:
        width, height = cache.picture(item).size
        with room_for(width * height):
            for person in load_truth(truth.source):
                check_truth_size(person, (width, height))
    except PictureError as problem:
        return f"{truth.name}: {problem}"
    return None


def _agreement(
    item: Item, truth: Item, settings: Settings, result: Result[ClusteredModel] | None
) -> Agreement:
    def score(labels: Array) -> Agreement:
        return agreement(labels, load_truth(truth.source))

    def compute() -> Agreement:
        if result:
            return cache.at_full_size(item, result.model, lambda full: score(full.labels))
        with cache.whole_included(item, settings) as picture:
            return score(regions(picture))

    return cache.remembered(
        item,
        ("agreement", truth.key, result.model.settings if result else settings.selection),
        compute,
    )


def gather(
    items: Sequence[Item],
    methods: Sequence[str],
    settings: Settings,
    view: str,
    truths: Mapping[str, Item],
) -> Comparison:
    found = Comparison()
    for item, method in widgets.each(
        [(item, method) for item in items for method in methods], "Running the methods…"
    ):
        tiles = found.grid.setdefault(
            item.name, {"Original": cache.original(item, cache.THUMBNAIL)}
        )
        results, result = found.results.setdefault(item.name, {}), None
        if method == REGIONS:
            labels, colors, row = cache.regions(item, settings)
            colors = render.distinct_colors(len(colors)) if view == views.MAP else colors
            tiles[method] = render.for_screen(
                render.painted(subsample(labels, cache.THUMBNAIL), colors)
            )
        else:
            result = results[method] = cache.segmented(
                item, settings_for(method, settings), cache.THUMBNAIL
            )
            tiles[method] = views.drawn(result, view, like=next(iter(results.values())))
            row = experiments.score_row(method, result)
        scores = (
            _agreement(item, truths[item.key], settings, result)._asdict()
            if item.key in truths
            else {}
        )
        found.rows.append({"picture": item.name, **row, **scores})
    return found


def error_by_round(item: Item, result: Result[ClusteredModel]) -> dict[int, float]:
    settings = result.model.settings
    return cache.remembered(
        item,
        ("rounds", settings),
        lambda: experiments.error_by_round(result.model, cache.table(item, settings)),
    )


def disagreement(
    item: Item, first: Result[ClusteredModel], second: Result[ClusteredModel]
) -> tuple[bytes, float]:
    share = experiments.disagreement(
        first.model, second.model, cache.table(item, first.model.settings)
    )
    differs = first.labels != experiments.matched_labels(first, second)
    return render.for_screen(render.highlighted(first.picture, differs)), share


def seed_errors(item: Item, settings: Settings, count: int = SEEDS) -> list[float]:
    """The RMSE from each seed's random start. Each is kept, so an interrupted run resumes."""
    seeds = widgets.each(range(count), f"Trying {count} random starts…")
    return [cache.rmse(item, replace(settings, init="random", seed=seed)) for seed in seeds]
