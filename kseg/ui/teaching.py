"""What the Step by step page plays, and what a click on its picture does."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kseg.color.spaces import to_hex
from kseg.lesson import script, why_not
from kseg.lesson.stage import Frame, Stage, rgb_text
from kseg.measuring.batch import Item
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.settings import SPECS, Settings
from kseg.studies.experiments import TIE, beats
from kseg.ui import cache, choices, comparison, weights
from kseg.ui.workspace import Point, Start, Workspace

SEEDS_SEARCHED = 50
NO_UNLUCKY_START = (
    f"There is no unlucky start here: none of {SEEDS_SEARCHED} random starts ends with more error "
    f"than the kernel-subtractive one (within {TIE:.1%}). Luck matters more as k grows."
)
GET_THE_REST = "Get the rest"
_THE_REST = f"The next steps need a pretrained neural network: press “{GET_THE_REST}” above."
# A race that the random start plainly loses.
UNLUCKY_CASE = {"sample": "meadow", "k": "6", "view": "race"}


@dataclass(frozen=True)
class Lesson:
    space: Workspace
    settings: Settings
    stage: Stage
    lanes: dict[str, list[Frame]]
    models: list[ClusteredModel]  # one for each lane; none where no pixel can be worked out

    def pick(self, at: Point) -> None:
        space, color = self.space, self.stage.picture.color_at(*at)
        placed = _placed(space, self.settings)
        if space[choices.LESSON] == choices.WHY_NOT:
            return
        if not self.stage.counts(at):
            space.problems.append("That pixel is left out. Pick one that is not chequered.")
        elif self.models:
            space.keep(probe=None if at == space.own.probe else at)
        elif color in (start.color for start in placed):
            space.problems.append("A start has that very colour already. Pick another.")
        elif len(placed) < int(self.settings.k):
            space.place([*placed, Start(color, at)], int(self.settings.k))

    def undo(self) -> None:
        self.space.place(_placed(self.space, self.settings)[:-1], int(self.settings.k))

    def place_again(self) -> None:
        self.space.place((), int(self.settings.k))

    @property
    def has_placed(self) -> bool:
        return bool(_placed(self.space, self.settings))

    @property
    def probe(self) -> dict[str, Any] | None:
        at = self.space.own.probe
        if at is None or not self.models or not self.stage.counts(at):
            return None
        color = np.array(self.stage.picture.color_at(*at))
        sums = [
            [script.worked_out(color, frame, model) for frame in lane]
            for lane, model in zip(self.lanes.values(), self.models, strict=True)
        ]
        return {
            "at": at,
            "color": color.tolist(),
            "hex": to_hex(color),
            "text": rgb_text(color),
            "sums": sums,
        }

    def next_seed(self) -> None:
        self.space.change(seed=(self.settings.seed + 1) % int(SPECS["seed"].range[1]))

    def find_unlucky_seed(self) -> bool:
        """Adopt the worst seed, if it loses the race."""
        item = self.space.item
        errors = comparison.seed_errors(item, self.settings, SEEDS_SEARCHED)
        if is_found := beats(cache.rmse(item, self.models[-1].settings), max(errors)):
            self.space.change(seed=int(np.argmax(errors)))
        return is_found


def _placed(space: Workspace, settings: Settings) -> tuple[Start, ...]:
    """Those that the lesson shows. Unless they are in force, at least one is still to place."""
    is_complete = not isinstance(settings.init, str)
    return space.own.starts[: int(settings.k) - (not is_complete)]


def _why_not(item: Item, stage: Stage, settings: Settings) -> list[Frame]:
    """Without the weights it ends before the things."""

    def things() -> list[Frame]:
        own = settings.but(features="things")
        return list(why_not.ThingsReplay(cache.scene(item, own), cache.model(item, own)).frames())

    first = cache.remembered(
        item, ("why not", settings), lambda: list(why_not.by_color_and_place(stage, settings))
    )
    if not weights.are_here():
        return [*first[:-1], replace(first[-1], sentence=f"{first[-1].sentence} {_THE_REST}")]
    return first + cache.remembered(item, ("things replay", settings), things)


def prepare(space: Workspace) -> Lesson:
    item, settings = space.item, script.in_rgb(space.settings)
    k = cache.suggestion(item, space.settings).k if isinstance(settings.k, str) else settings.k
    settings = script.with_few_clusters(settings, min(k, len(cache.table(item, settings))))

    def remembered(*what: Any, compute: Callable[[], Any]) -> Any:
        return cache.remembered(item, what, compute)

    shown, table = cache.scene(item, settings).picture, cache.table(item, settings)
    stage = remembered(
        "stage", settings.selection, compute=lambda: Stage(shown, table, settings.crop)
    )
    placed, view = _placed(space, settings), space[choices.LESSON]
    spots = tuple(start.at or stage.locate(np.array(start.color)) for start in placed)
    if view == choices.PLACE and isinstance(settings.init, str):
        colors = [start.color for start in placed]
        frame = script.placing(stage, colors, spots, int(settings.k))
        return Lesson(space, settings, stage, {"": [frame]}, [])
    if view == choices.WHY_NOT:
        return Lesson(space, settings, stage, {"": _why_not(item, stage, settings)}, [])
    if view == choices.RACE:
        runs = {
            f"Random start, seed {settings.seed}": "random",
            "Kernel-subtractive start": "kernel-subtractive",
        }
        models = [cache.model(item, settings.but(init=init)) for init in runs.values()]
        lanes = remembered("race", settings, compute=lambda: script.race(stage, models))
        return Lesson(space, settings, stage, dict(zip(runs, lanes, strict=True)), models)
    model, spots = cache.model(item, settings), () if isinstance(settings.init, str) else spots
    frames = remembered("run", settings, spots, compute=lambda: script.one_run(stage, model, spots))
    return Lesson(space, settings, stage, {"": frames}, [model])
