"""What the Step by step page plays, and what a click on its picture does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kseg.color.spaces import to_hex
from kseg.lesson import script
from kseg.lesson.stage import Frame, Stage, rgb_text
from kseg.segmentation.clustered import ClusteredModel
from kseg.segmentation.settings import DEFAULTS, SPECS, Settings
from kseg.ui import cache, comparison
from kseg.ui.components import Point
from kseg.ui.workspace import Workspace

_SEEDS_SEARCHED = 50


@dataclass(frozen=True)
class Lesson:
    space: Workspace
    settings: Settings
    stage: Stage
    lanes: dict[str, list[Frame]]
    models: list[ClusteredModel]  # one for each lane; none while starts are being placed

    def pick(self, at: Point) -> None:
        space = self.space
        if self.models:
            space.probe = None if at == space.probe else at
            return
        space.placed.append(self.stage.picture.color_at(*at))
        if len(space.placed) >= int(self.settings.k):
            space.change(init=tuple(space.placed), k=len(space.placed))
            space.placed = []

    @property
    def probe(self) -> dict[str, Any] | None:
        if self.space.probe is None or not self.models:
            return None
        color = np.array(self.stage.picture.color_at(*self.space.probe))
        sums = [
            [script.worked_out(color, frame, model) for frame in lane]
            for lane, model in zip(self.lanes.values(), self.models, strict=True)
        ]
        return {
            "at": self.space.probe,
            "color": color.tolist(),
            "hex": to_hex(color),
            "text": rgb_text(color),
            "sums": sums,
        }

    def next_seed(self) -> None:
        self.space.change(seed=(self.settings.seed + 1) % int(SPECS["seed"].range[1]))

    def find_unlucky_seed(self) -> None:
        errors = comparison.seed_errors(
            self.space.item, replace(self.settings, seed=0), _SEEDS_SEARCHED
        )
        self.space.change(seed=int(np.argmax(errors)))

    def place_again(self) -> None:
        self.space.placed, self.space.probe = [], None
        self.space.change(init=DEFAULTS.init)


def prepare(space: Workspace) -> Lesson:
    item = space.item
    settings = script.teachable(space.for_experiments, cache.model(item, space.settings).k)
    what = "stage", settings.selection
    stage = cache.remembered(
        item, what, lambda: Stage(cache.picture(item), cache.table(item, settings), settings.crop)
    )
    if space.lesson_view == "place" and isinstance(settings.init, str):
        return Lesson(
            space, settings, stage, {"": [script.placing(stage, space.placed, int(settings.k))]}, []
        )
    if space.lesson_view == "race":
        runs = {
            f"Random start, seed {settings.seed}": "random",
            "Kernel-subtractive start": "kernel-subtractive",
        }
        models = [cache.model(item, replace(settings, init=init)) for init in runs.values()]
        lanes = cache.remembered(
            item,
            ("race", settings),
            lambda: dict(zip(runs, script.race(stage, models), strict=True)),
        )
    else:
        models = [cache.model(item, settings)]
        lanes = cache.remembered(
            item, ("run", settings), lambda: {"": script.one_run(stage, models[0])}
        )
    return Lesson(space, settings, stage, lanes, models)
