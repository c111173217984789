"""What the Compare page shows, gathered from the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from kseg.lesson import code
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
from kseg.studies.comparing import in_words_of_links
from kseg.studies.experiments import REGIONS, REPEATABLE
from kseg.support.errors import PictureError
from kseg.ui import cache, views, widgets
from kseg.ui.code_button import as_file
from kseg.ui.workspace import Workspace

SEEDS = 100


@dataclass
class Comparison:
    """The results of several methods on several pictures. Each mapping is by picture name."""

    grid: dict[str, dict[str, bytes]] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    results: dict[str, dict[str, Result[ClusteredModel]]] = field(default_factory=dict)
    settings: dict[str, Settings] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def _errors(self) -> dict[str, dict[str, float]]:
        """RMSE by picture and method. Regions is left out, as it is not held to k colours."""
        return {
            name: {method: result.rmse for method, result in by_method.items()}
            for name, by_method in self.results.items()
        }

    @property
    def _mean_errors(self) -> dict[str, float]:
        errors = list(self._errors.values())
        return {
            method: float(np.mean([by_method[method] for by_method in errors]))
            for method in errors[0]
        }

    @property
    def is_published(self) -> bool:
        """Whether every picture was run with the published study's methods and settings."""
        methods = {row["method"] for row in self.rows}
        return all(
            published.is_repeated_by(settings, methods) for settings in self.settings.values()
        )

    @property
    def beside_the_published(self) -> list[dict[str, str]]:
        """Our mean errors beside the study's figures; no rows unless it was repeated."""
        return published.side_by_side(self._mean_errors) if self.is_published else []

    @property
    def _features(self) -> set[str]:
        """What the clustering methods grouped by."""
        return {
            result.model.settings.features
            for by_method in self.results.values()
            for result in by_method.values()
        }

    @property
    def sentences(self) -> list[str]:
        """The verdicts under the pictures: on ground truth if there is any, then on RMSE."""
        if self.is_published:
            return [
                *published.findings(self._errors),
                published.WHAT_IT_IS,
                published.SCALE_NOTE,
                published.LIMITS_NOTE,
            ]
        return [*self._on_covering(), *self._on_error()]

    def _on_covering(self) -> Iterator[str]:
        scored = [row for row in self.rows if "covering" in row]
        coverings: dict[str, list[float]] = {}
        for row in scored:
            coverings.setdefault(row["method"], []).append(row["covering"])
        if len(coverings) > 1:
            means = {method: float(np.mean(values)) for method, values in coverings.items()}
            pictures = list(dict.fromkeys(row["picture"] for row in scored))
            yield experiments.agreement_verdict(means, pictures, len(self.grid))

    def _on_error(self) -> Iterator[str]:
        regions = [row["rmse"] for row in self.rows if row["method"] == REGIONS]
        if self._mean_errors:
            over = f"On average over {len(self.grid)} pictures: " if len(self.grid) > 1 else ""
            apart = "Regions apart, " if regions else ""
            yield over + apart + experiments.verdict(self._mean_errors)
        if regions:
            yield (
                f"Regions has an RMSE of {np.mean(regions):.2f}, but it takes a colour for each "
                "region that it finds, whatever k is."
            )
        if self._features - {"color"}:
            yield "RMSE scores colours alone, so it says nothing of how well things are found."

    @property
    def captions(self) -> dict[tuple[str, str], str]:
        """The scores to show under each tile, by picture and method."""
        return {
            (row["picture"], row["method"]): f"RMSE {row['rmse']:.2f}"
            + (f", covering {row['covering']:.2f}" if "covering" in row else "")
            for row in self.rows
        }

    @property
    def has_things(self) -> bool:
        """Whether any method used the pretrained network."""
        return "things" in self._features

    def has(self, score: str) -> bool:
        """Whether any row has that score."""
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
            about = {
                "k": settings.k,
                "seed": settings.seed,
                "settings": in_words_of_links(result.model.settings),
            }
            rows.append(
                {"picture": item.name, **row, **about, "truth": truth.name if truth else ""}
            )
        self.rows += rows
        self.grid[item.name], self.results[item.name] = tiles, results
        self.settings[item.name] = settings


@cache.STORE.cached
def _agreement(truth: Item, item: Item, model: Model) -> Agreement:
    people = load_truth(truth.file)
    return cache.at_full_size(item, model, lambda full: agreement(full.labels, people))


def show_grid(compared: Comparison, may_wrap: bool = True) -> None:
    """A row of tiles for each picture. A lone picture's may wrap."""
    captions = compared.captions
    for name, tiles in compared.grid.items():
        across = len(tiles)
        if may_wrap and len(compared.grid) == 1 and len(tiles) >= 4:
            across = 5 if len(tiles) > 8 else 4
        for (title, image), slot in zip(
            tiles.items(), widgets.slots(len(tiles), max(across, 2)), strict=True
        ):
            with slot:
                widgets.tile(
                    image, name if title == "Original" else title, captions.get((name, title), "")
                )


def gather(space: Workspace, methods: Sequence[str], view: str) -> Comparison:
    """Run the methods on each picture that is being compared, without any cleaning."""
    comparison = Comparison()
    for key in widgets.each(space.in_comparison, "Going through the pictures…"):
        item, settings = space.store.pictures[key], space.settings_of(key).uncleaned
        try:
            comparison.add(item, settings, methods, view, space.store.truths.get(key))
        except PictureError as problem:
            comparison.problems[item.name] = str(problem)
    return comparison


@cache.STORE.cached
def _aim_by_round(item: Item, settings: Settings) -> dict[int, float]:
    return experiments.aim_by_round(cache.model(item, settings), cache.scene(item, settings).table)


def aims_by_round(
    item: Item, results: dict[str, Result[ClusteredModel]]
) -> dict[str, dict[str, dict[int, float]]]:
    """What the methods make smaller: by its title, then by method, then by round."""
    aims: dict[str, dict[str, dict[int, float]]] = {}
    for method in widgets.each(list(results), "Scoring each round…"):
        settings = results[method].model.settings
        aims.setdefault(experiments.aim_of(settings), {})[method] = _aim_by_round(item, settings)
    return aims


def code_of(space: Workspace, methods: Sequence[str]) -> code.Code:
    """That makes the table of scores."""
    pictures, truths = space.store.pictures, space.store.truths
    return code.comparing(
        [
            (
                as_file(pictures[key]),
                space.settings_of(key).uncleaned,
                truths[key].name if key in truths else "",
            )
            for key in space.in_comparison
        ],
        methods,
    )


def disagreement(item: Item, first: ClusteredModel, second: ClusteredModel) -> tuple[bytes, float]:
    """A picture that marks where two models disagree, and that share of the pixels."""
    first_result, second_result = cache.result(item, first), cache.result(item, second)
    if first.settings.features == second.settings.features:
        table = cache.scene(item, first.settings).table
        partners, share = experiments.disagreement(first, second, table)
    else:  # They have no table in common, so the pixels on screen stand for all.
        partners, counted = (
            experiments.partners_in(first_result, second_result),
            first_result.labels >= 0,
        )
        share = (first_result.labels != partners[second_result.labels])[counted].mean()
    differs = first_result.labels != np.append(partners, -1)[second_result.labels]
    return render.for_screen(render.highlighted(first_result.picture, differs)), share


def seed_errors(item: Item, settings: Settings, count: int = SEEDS) -> list[float]:
    """The RMSE from each seed's random start. Each is kept, so an interrupted run resumes."""
    seeds = widgets.each(range(count), f"Trying {count} random starts…")
    return [cache.rmse(item, settings.but(init="random", seed=seed)) for seed in seeds]


@dataclass(frozen=True)
class Luck:
    """How the RMSE of k-means varies with the seed, beside that of the repeatable starts."""

    by_seed: list[float]
    repeatable: dict[str, float]
    verdict: str
    extremes: list[tuple[bytes, str, str]]  # tiles of the luckiest and the unluckiest


def luck(item: Item, settings: Settings) -> Luck:
    """Run k-means from each of SEEDS random starts."""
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
