"""What the Compare page shows, gathered from the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kseg.measuring.items import Item
from kseg.output import render
from kseg.output.records import Row
from kseg.reading.truth import load_truth
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.result import Result
from kseg.segmentation.scores import Agreement, agreement
from kseg.segmentation.settings import Settings
from kseg.studies import experiments, published
from kseg.studies.experiments import REGIONS, REPEATABLE
from kseg.support.errors import PictureError
from kseg.ui import cache, views, widgets
from kseg.ui.workspace import Workspace

SEEDS = 100


@dataclass
class Comparison:
    """Each mapping is by the pictures' names."""

    grid: dict[str, dict[str, bytes]] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    results: dict[str, dict[str, Result[ClusteredModel]]] = field(default_factory=dict)
    settings: dict[str, Settings] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def _errors(self) -> dict[str, dict[str, float]]:
        """Regions paints with as many colours as it finds, so its error is no fair rival."""
        return {
            name: {method: result.rmse for method, result in own.items()}
            for name, own in self.results.items()
        }

    @property
    def _mean_errors(self) -> dict[str, float]:
        errors = list(self._errors.values())
        return {method: float(np.mean([own[method] for own in errors])) for method in errors[0]}

    @property
    def is_published(self) -> bool:
        methods = {row["method"] for row in self.rows}
        return all(published.is_repeated_by(one, methods) for one in self.settings.values())

    @property
    def beside_the_published(self) -> list[dict[str, str]]:
        return published.side_by_side(self._mean_errors) if self.is_published else []

    @property
    def sentences(self) -> list[str]:
        if self.is_published:
            return [*published.findings(self._errors), published.SCALE_NOTE, published.LIMITS_NOTE]
        over = f"On average over {len(self.grid)} pictures: " if len(self.grid) > 1 else ""
        regions = [row["rmse"] for row in self.rows if row["method"] == REGIONS]
        told = []
        if self._mean_errors:
            apart = "Regions apart, " if regions else ""
            told.append(over + apart + experiments.verdict(self._mean_errors))
        if regions:
            told.append(
                f"Regions has an RMSE of {np.mean(regions):.2f}, but it takes a colour for each "
                "region that it finds, whatever k is."
            )
        if any(
            one.model.settings.features != "color"
            for own in self.results.values()
            for one in own.values()
        ):
            told.append(
                "RMSE scores colours alone, so it says nothing of how well things are found."
            )
        coverings: dict[str, list[float]] = {}
        for row in filter(lambda row: "covering" in row, self.rows):
            coverings.setdefault(row["method"], []).append(row["covering"])
        means = {method: float(np.mean(own)) for method, own in coverings.items()}
        if len(means) < 2:
            return told
        scored = list(dict.fromkeys(row["picture"] for row in self.rows if "covering" in row))
        return [experiments.agreement_verdict(means, scored, len(self.grid)), *told]

    @property
    def captions(self) -> dict[tuple[str, str], str]:
        return {
            (row["picture"], row["method"]): f"RMSE {row['rmse']:.2f}"
            + (f", covering {row['covering']:.2f}" if "covering" in row else "")
            for row in self.rows
        }

    @property
    def has_things(self) -> bool:
        results = (one for own in self.results.values() for one in own.values())
        return any(one.model.settings.features == "things" for one in results)

    def has(self, score: str) -> bool:
        return any(score in row for row in self.rows)

    def add(
        self, item: Item, settings: Settings, methods: Sequence[str], view: str, truth: Item | None
    ) -> None:
        """Run the methods on one more picture."""
        tiles, rows = {"Original": cache.original(item, cache.THUMBNAIL)}, []
        results: dict[str, Result[ClusteredModel]] = {}
        for method in widgets.each(methods, "Running the methods…"):
            result: Result
            if method == REGIONS:
                result = cache.regions(item, settings, cache.THUMBNAIL)
                tiles[method] = views.drawn(result, view)
            else:
                chosen = experiments.settings_for(method, settings)
                result = results[method] = cache.segmented(item, chosen, cache.THUMBNAIL)
                tiles[method] = views.drawn(result, view, like=next(iter(results.values())))
            against_people = None
            try:
                against_people = truth and _agreement(truth, item, result.model)
            except PictureError as problem:
                self.problems[item.name] = str(problem)
            row = experiments.score_row(method, result, against_people)
            rows.append({"picture": item.name, **row})
        self.rows += rows
        self.grid[item.name], self.results[item.name] = tiles, results
        self.settings[item.name] = settings


@cache.STORE.cached
def _agreement(truth: Item, item: Item, model: Model) -> Agreement:
    people = load_truth(truth.file)
    return cache.at_full_size(item, model, lambda full: agreement(full.labels, people))


def gather(space: Workspace, methods: Sequence[str], view: str) -> Comparison:
    """Methods are compared on what they give, before any cleaning."""
    found = Comparison()
    for key in widgets.each(space.in_comparison, "Going through the pictures…"):
        item, settings = space.store.pictures[key], space.settings_of(key).uncleaned
        try:
            found.add(item, settings, methods, view, space.store.truths.get(key))
        except PictureError as problem:
            found.problems[item.name] = str(problem)
    return found


@cache.STORE.cached
def _error_by_round(item: Item, settings: Settings) -> dict[int, float]:
    table = cache.scene(item, settings).table
    return experiments.error_by_round(cache.model(item, settings), table)


def errors_by_round(
    item: Item, results: dict[str, Result[ClusteredModel]]
) -> dict[str, dict[int, float]]:
    """For each method, the RMSE after each round."""
    methods = widgets.each(list(results), "Scoring each round…")
    return {method: _error_by_round(item, results[method].model.settings) for method in methods}


def disagreement(item: Item, first: ClusteredModel, second: ClusteredModel) -> tuple[bytes, float]:
    one, other = cache.result(item, first), cache.result(item, second)
    if first.settings.features == second.settings.features:
        table = cache.scene(item, first.settings).table
        partners, share = experiments.disagreement(first, second, table)
    else:  # They have no table in common, so the pixels on screen stand for all.
        partners, counted = experiments.partners_in(one, other), one.labels >= 0
        share = (one.labels != partners[other.labels])[counted].mean()
    differs = one.labels != np.append(partners, -1)[other.labels]
    return render.for_screen(render.highlighted(one.picture, differs)), share


def seed_errors(item: Item, settings: Settings, count: int = SEEDS) -> list[float]:
    """The RMSE from each seed's random start. Each is kept, so an interrupted run resumes."""
    seeds = widgets.each(range(count), f"Trying {count} random starts…")
    return [cache.rmse(item, settings.but(init="random", seed=seed)) for seed in seeds]


@dataclass(frozen=True)
class Luck:
    by_seed: list[float]
    repeatable: dict[str, float]
    verdict: str
    extremes: list[tuple[bytes, str, str]]  # tiles of the luckiest and the unluckiest


def luck(item: Item, settings: Settings) -> Luck:
    base = experiments.settings_for("K-means", settings)
    errors = seed_errors(item, base)
    marks = {
        name: cache.rmse(item, experiments.settings_for(name, settings)) for name in REPEATABLE
    }
    extremes = [
        (
            views.drawn(cache.segmented(item, base.but(seed=int(seed)))),
            title,
            f"seed {seed}, RMSE {errors[seed]:.2f}",
        )
        for title, seed in (("Luckiest", np.argmin(errors)), ("Unluckiest", np.argmax(errors)))
    ]
    return Luck(errors, marks, experiments.luck_verdict(errors, marks[REPEATABLE[0]]), extremes)
