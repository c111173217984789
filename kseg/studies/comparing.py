"""Methods set against each other on one picture or many, with several values of k and seeds."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from kseg.measuring.items import Item, Notify, find_items, items_of
from kseg.measuring.workers import DIED, Workers, embedded_workers
from kseg.output.export import unique
from kseg.output.records import Row
from kseg.picture.picture import Picture
from kseg.reading.decoding import Source, load, pixel_count
from kseg.reading.masks import numbered
from kseg.reading.pairing import paired, truths_among
from kseg.reading.sources import PictureLike, as_picture, as_sequence
from kseg.reading.truth import load_truth
from kseg.segmentation.models.fitting import fit_scene
from kseg.segmentation.models.regional import RegionModel
from kseg.segmentation.result import Result, label
from kseg.segmentation.scene import Scene, prepare
from kseg.segmentation.scores import People
from kseg.segmentation.settings import Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.segmentation.settings.signatures import Keywords, combined, shows_settings
from kseg.studies.experiments import REGIONS, SIX, score_row, settings_for
from kseg.support.arrays import Array, without_blas_threads
from kseg.support.errors import PictureError
from kseg.support.memory import room_for
from kseg.support.version import __version__
from kseg.support.words import counted, listed

if TYPE_CHECKING:
    import pandas as pd

MOST_PICTURES, MOST_SEEDS = 500, 100
Truth = Source | Sequence[Array]


class Design(NamedTuple):
    """What is run on a picture. The seeds count up from that of the settings."""

    settings: Settings
    methods: tuple[str, ...]
    ks: tuple[int | str, ...]
    seeds: int = 1

    @classmethod
    def of(
        cls,
        settings: Settings,
        methods: Iterable[str],
        ks: Iterable[int | str] = (),
        seeds: int = 1,
    ) -> Design:
        """Checked, and without repeats. With no `ks` it takes the settings' own."""
        if not isinstance(seeds, Integral) or not 1 <= seeds <= MOST_SEEDS:
            raise ValueError(f"seeds must be a whole number from 1 to {MOST_SEEDS}")
        methods = [methods] if isinstance(methods, str) else methods
        checked = [settings.but(k=k).k for k in ks] or [settings.k]
        design = cls(
            settings, tuple(dict.fromkeys(methods)), tuple(dict.fromkeys(checked)), int(seeds)
        )
        if not list(design.runs()):
            raise ValueError("give at least one method")
        return design

    def runs(self) -> Iterator[tuple[Row, Settings]]:
        """Each one's method, k and seed, and its settings. A method with no luck has no seed."""
        for k in self.ks:
            for method in self.methods:
                settings = self.settings.but(k=k)
                settings = settings if method == REGIONS else settings_for(method, settings)
                if method == REGIONS or not settings.uses("seed"):
                    yield {"method": method, "k": k, "seed": None}, settings
                    continue
                for seed in range(settings.seed, settings.seed + self.seeds):
                    yield {"method": method, "k": k, "seed": seed}, settings.but(seed=seed)


class Case(NamedTuple):
    """One picture's share of a study."""

    item: Item
    design: Design
    truth: Truth | None = None
    truth_name: str = ""


class Outcome(NamedTuple):
    """A picture that cannot be used has no rows. One whose truth cannot has no agreement."""

    rows: list[Row]
    problem: str = ""


def in_words_of_links(settings: Settings) -> str:
    """Those not at their defaults, as in "ra=0.5 rb=1.2". A row gives its own k and seed."""
    changed = settings.changed().items()
    return " ".join(f"{name}={text}" for name, text in changed if name not in ("k", "seed"))


def _rows(picture: Picture, design: Design, people: People | None) -> Iterator[Row]:
    scenes: dict[Settings, Scene] = {}
    regions: list[Result] = []  # They are the same at every k.

    def scene_for(settings: Settings, needs_pixels: bool) -> Scene:
        if (key := settings.through(Stage.SCENE)) not in scenes:
            scenes[key] = prepare(picture, settings)
        # Without ground truth or cleaning the scores need no pixels, so only one is painted.
        return scenes[key] if needs_pixels else scenes[key].reduced(1)

    for run, settings in design.runs():
        if run["method"] != REGIONS:
            scene = scene_for(settings, people is not None or settings.cleans)
            result: Result = label(fit_scene(scene, settings), scene)
        elif not regions:
            model = RegionModel.of(picture, settings)
            regions.append(result := label(model, scene_for(model.scene_settings, True)))
        else:
            result = regions[0]
        scores = score_row(
            run["method"], result, people.agreement(result.labels) if people else None
        )
        yield {**run, **scores, "settings": in_words_of_links(settings)}


def _people(truth: Truth) -> People:
    if isinstance(truth, np.ndarray) and truth.ndim == 3 and truth.shape[2] in (3, 4):
        return People(numbered(truth[..., :3], None)[0])  # a mask in colours
    is_file = isinstance(truth, str | os.PathLike | bytes)
    return People(load_truth(truth) if is_file else truth)  # type: ignore[arg-type]


def run_case(case: Case) -> Outcome:
    """The job for a worker."""
    item, source = case.item, case.item.source
    try:
        with nullcontext() if isinstance(source, Picture) else room_for(pixel_count(source)):
            picture = (
                source if isinstance(source, Picture) else load(source, item.bands, item.plane)
            )
            problem = ""
            if case.truth is not None:
                try:
                    return Outcome(list(_rows(picture, case.design, _people(case.truth))))
                except PictureError as error:
                    problem = f"{case.truth_name} cannot be used. {error}"
            return Outcome(list(_rows(picture, case.design, None)), problem)
    except PictureError as error:
        return Outcome([], str(error))
    except MemoryError:
        return Outcome([], "There is not enough free memory for this picture.")


def outcomes(
    cases: Sequence[Case], workers: Workers | None = None, most_processes: float = math.inf
) -> Iterator[Outcome]:
    """In order, on every core."""
    if not cases:
        return
    with without_blas_threads(), workers or embedded_workers(len(cases), most_processes) as running:
        for _, outcome in running.in_order(run_case, cases):
            yield outcome or Outcome([], DIED)


class Study(NamedTuple):
    """A row for each run, and what went wrong by picture."""

    scores: pd.DataFrame
    problems: dict[str, str]

    @classmethod
    def of(cls, cases: Sequence[Case], done: Iterable[Outcome]) -> Study:
        """From the cases' outcomes, in order."""
        import pandas as pd

        rows, problems = [], {}
        has_truth = any(case.truth is not None for case in cases)
        for case, outcome in zip(cases, done, strict=True):
            truth = "" if outcome.problem else case.truth_name
            about = {"truth": truth, "version": __version__}
            rows += [{"picture": case.item.name, **row, **about} for row in outcome.rows]
            if outcome.problem or (has_truth and case.truth is None):
                problems[case.item.name] = outcome.problem or "No ground truth has its name."
        if not rows:
            raise PictureError(f"No picture could be used. {_summed_up(problems)}")
        columns = max((list(row) for row in rows), key=len)
        return cls(pd.DataFrame(rows, columns=columns).astype({"seed": "Int64"}), problems)

    @property
    def trouble(self) -> str:
        """One message, or none."""
        if not self.problems:
            return ""
        skipped = len(self.problems.keys() - set(self.scores["picture"]))
        counts = {"skipped": skipped, "scored without ground truth": len(self.problems) - skipped}
        lead = ", and ".join(f"{counted(n, 'picture')} {what}" for what, n in counts.items() if n)
        return f"{lead}. {_summed_up(self.problems)}"


def _summed_up(problems: Mapping[str, str], most: int = 4) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in problems.items():
        by_reason.setdefault(reason, []).append(name)
    told = [f"{listed(names, 3)}: {reason}" for reason, names in by_reason.items()]
    return " ".join([*told[:most], *["And others."] * (len(told) > most)])


def _short_names(paths: Sequence[str]) -> list[str]:
    """Without the folders that they all share."""
    folders = [Path(path).parent.parts for path in paths]
    shared = len(os.path.commonprefix(folders))
    return unique(Path(*Path(path).parts[shared:]).as_posix() for path in paths)


def matched(
    items: Sequence[Item], truths: Sequence[Path], design: Design, notify: Notify
) -> list[Case]:
    """Each picture with the truth of its name, from those paths or else from among the items."""
    if missing := [path for path in truths if not path.exists()]:
        raise ValueError(f"{missing[0]}: there is no such file or folder of ground truth")
    names = {item.name for item in items}
    beside = truths_among(names)
    files = {item.name for item in find_items(truths, None, notify)} if truths else beside
    if truths and names <= files:  # They share a folder, so only the name can tell.
        files = truths_among(files)
    items = [item for item in items if item.name not in files and item.name not in beside]
    pairs = paired([item.name for item in items], sorted(files))
    if len(items) == len(truths) == 1 and not truths[0].is_dir():
        pairs = {items[0].name: str(truths[0])}
    if truths and not pairs:
        raise ValueError("no ground truth has a picture's name, as a.mat or a_mask.png has a.jpg's")
    if strays := sorted(beside & files - set(pairs.values())):
        notify(f"passed over {listed(strays)}: no picture has that name")
    titles = dict(zip(pairs.values(), _short_names(list(pairs.values())), strict=True))
    given = [pairs.get(item.name) for item in items]
    return cases_of(items, design, given, [titles.get(name or "", "") for name in given])


def cases_of(
    items: Sequence[Item],
    design: Design,
    truths: Sequence[Truth | None],
    truth_names: Sequence[str],
) -> list[Case]:
    """Each picture with the truth in the same place of the list."""
    if not 0 < len(items) <= MOST_PICTURES:
        raise ValueError(
            f"compare takes 1 to {MOST_PICTURES} pictures, and there are {len(items):,}"
        )
    if len(truths) != len(items):
        raise ValueError(f"there are {len(items)} pictures, but {len(truths)} ground truths")
    names = _short_names([item.name for item in items])
    return [
        Case(item._replace(name=name), design, truth, truth_name)
        for item, name, truth, truth_name in zip(items, names, truths, truth_names, strict=True)
    ]


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _cases(pictures: Sequence[Any], truth: Any, design: Design) -> list[Case]:
    if pictures and all(map(_is_path, pictures)) and (truth is None or _is_path(truth)):
        items = find_items(list(map(Path, pictures)), None, warnings.warn)  # with any masks
    else:
        items = items_of(pictures, warnings.warn)
    if isinstance(truth, Mapping):
        by_name = {str(Path(name)): each for name, each in truth.items()}
        truth = [by_name.get(item.name, by_name.get(Path(item.name).name)) for item in items]
    else:
        truth = [] if truth is None else [truth] if _is_path(truth) else list(truth)
        if not truth or all(map(_is_path, [*truth, *pictures])):
            return matched(items, list(map(Path, truth)), design, warnings.warn)
    names = [
        os.fspath(each) if _is_path(each) else "" if each is None else "the given truth"
        for each in truth
    ]
    return cases_of(items, design, truth, names)


def of_one(picture: Picture, design: Design, truth: Truth | None) -> pd.DataFrame:
    """A row for each method, with only its scores."""
    import pandas as pd

    rows = _rows(picture, design, None if truth is None else _people(truth))
    return pd.DataFrame(rows).drop(columns=["k", "seed", "settings"])


@shows_settings(Keywords)
def compare(
    picture: PictureLike | Iterable[PictureLike],
    k: int | str | Iterable[int | str] | None = None,
    methods: Iterable[str] = SIX,
    truth: Any = None,
    *,
    seeds: int | None = None,
    progress: Callable[[float], object] = lambda done: None,
    settings: Settings | None = None,
    **keywords: Unpack[Keywords],
) -> pd.DataFrame:
    """Run several methods on a picture, a list of up to 500 or a folder, with a row for each run.

    The columns are method, rmse (sRGB levels), psnr (dB), iterations and seconds, the time to fit.
    `truth` adds pri, vi and covering. For one picture it is an H x W label map from each person,
    or their file. For many it is a folder or files to match by name, a list in the same order,
    or a dict by the pictures' file names.

    Many pictures, several values of `k` or a number of `seeds` add picture, k, seed, settings,
    truth and version, for `summarize`. A bad picture then gets no rows, and one warning sums up.

    >>> kseg.compare("photo.jpg", k=3, methods=["K-means", "EM"])["method"].tolist()
    ['K-means', 'EM']
    """
    if keywords.keys() & {"init", "refine"}:
        raise ValueError("init and refine are set by each method; choose with methods instead")
    ks = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else None
    shared = combined(settings, k if ks is None else None, **keywords)
    design = Design.of(shared, methods, ks or (), 1 if seeds is None else seeds)
    is_one = hasattr(picture, "columns") or (pictures := as_sequence(picture)) is not picture
    if is_one and not (_is_path(picture) and os.path.isdir(picture)):  # type: ignore[arg-type]
        if ks is None and seeds is None:
            return of_one(as_picture(picture), design, truth)  # type: ignore[arg-type]
        truth = truth if truth is None or _is_path(truth) else [truth]
    cases, done = _cases([picture] if is_one else list(pictures), truth, design), []
    for outcome in outcomes(cases):
        done.append(outcome)
        progress(len(done) / len(cases))
    study = Study.of(cases, done)
    if study.trouble:
        warnings.warn(study.trouble, stacklevel=2)
    return study.scores
