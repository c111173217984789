"""What the Step by step page plays, and what a click on its picture does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kseg.color.spaces import to_hex
from kseg.lesson import script, why_not
from kseg.lesson.canvas import Canvas, Frame, rgb_text
from kseg.measuring.items import Item
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.settings import DESCRIPTIONS, Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.studies.experiments import TIE, beats
from kseg.ui import cache, choices, comparison, weights
from kseg.ui.workspace import PlacedStart, Point, Workspace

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
    """The frames on show, with the actions that the page's buttons and clicks call."""

    space: Workspace
    settings: Settings
    canvas: Canvas
    lanes: dict[str, list[Frame]]
    models: list[ClusteredModel]  # one for each lane; none where no pixel can be worked out

    def pick(self, at: Point) -> None:
        """A click on the picture: probe that pixel, or place a start while some are missing."""
        space, color = self.space, self.canvas.picture.color_at(*at)
        placed = _placed(space, self.settings)
        if space[choices.LESSON] == choices.WHY_NOT:
            return
        if not self.canvas.counts(at):
            space.problems.append("That pixel is left out. Pick one that is not chequered.")
        elif self.models:
            space.keep(probe=None if at == space.own.probe else at)
        elif color in (start.color for start in placed):
            space.problems.append("A start has that very colour already. Pick another.")
        elif len(placed) < int(self.settings.k):
            space.place([*placed, PlacedStart(color, at)], int(self.settings.k))

    def undo(self) -> None:
        """Take back the last start that was placed."""
        self.space.place(_placed(self.space, self.settings)[:-1], int(self.settings.k))

    def place_again(self) -> None:
        """Take back all the starts."""
        self.space.place((), int(self.settings.k))

    @property
    def has_placed(self) -> bool:
        """Whether there is a start to take back."""
        return bool(_placed(self.space, self.settings))

    @property
    def probe(self) -> dict[str, Any] | None:
        """For the player: the clicked pixel, and its distances in each frame of each lane."""
        at = self.space.own.probe
        if at is None or not self.models or not self.canvas.counts(at):
            return None
        color = np.array(self.canvas.picture.color_at(*at))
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
        """Race another random start."""
        self.space.change(seed=(self.settings.seed + 1) % int(DESCRIPTIONS["seed"].range[1]))

    def find_unlucky_seed(self) -> bool:
        """Adopt the worst seed, if it loses the race."""
        item = self.space.item
        errors = comparison.seed_errors(item, self.settings, SEEDS_SEARCHED)
        if is_found := beats(cache.rmse(item, self.models[-1].settings), max(errors)):
            self.space.change(seed=int(np.argmax(errors)))
        return is_found


def _placed(space: Workspace, settings: Settings) -> tuple[PlacedStart, ...]:
    """The placed starts on show: all k once they are in force, and until then at most k - 1."""
    is_complete = not isinstance(settings.init, str)
    k = int(settings.k)
    return space.own.starts[: k if is_complete else k - 1]


@cache.STORE.cached
def _canvas_of(item: Item, selection: Settings) -> Canvas:
    return Canvas(
        cache.scene(item, selection).picture, cache.table(item, selection), selection.crop
    )


def _canvas(item: Item, settings: Settings) -> Canvas:
    return _canvas_of(item, settings.through(Stage.SELECT))


@cache.STORE.cached
def _color_and_place_frames(item: Item, settings: Settings) -> list[Frame]:
    return list(why_not.by_color_and_place(_canvas(item, settings), settings))


@cache.STORE.cached
def _things_frames(item: Item, settings: Settings) -> list[Frame]:
    replay = why_not.ThingsReplay(cache.scene(item, settings), cache.model(item, settings))
    return list(replay.frames())


def _why_not(item: Item, settings: Settings) -> list[Frame]:
    """The lesson on objects. Without the network's weights, it stops before the part on things."""
    frames = _color_and_place_frames(item, settings)
    if not weights.are_here():
        return [*frames[:-1], replace(frames[-1], sentence=f"{frames[-1].sentence} {_THE_REST}")]
    return frames + _things_frames(item, settings.but(features="things"))


def _racers(item: Item, settings: Settings) -> dict[str, ClusteredModel]:
    starts = {
        f"Random start, seed {settings.seed}": "random",
        "Kernel-subtractive start": "kernel-subtractive",
    }
    return {title: cache.model(item, settings.but(init=init)) for title, init in starts.items()}


@cache.STORE.cached
def _race_lanes(item: Item, settings: Settings) -> dict[str, list[Frame]]:
    racers = _racers(item, settings)
    lanes = script.race(_canvas(item, settings), list(racers.values()))
    return dict(zip(racers, lanes, strict=True))


@cache.STORE.cached
def _run_frames(item: Item, settings: Settings, spots: tuple[Point, ...]) -> list[Frame]:
    return script.one_run(_canvas(item, settings), cache.model(item, settings), spots)


def prepare(space: Workspace) -> Lesson:
    """The lesson that is chosen, on the chosen picture."""
    item, settings = space.item, script.in_rgb(space.settings)
    k = min(cache.wanted_k(item, space.settings), len(cache.table(item, settings)))
    settings = script.with_few_clusters(settings, k)
    canvas, placed, view = _canvas(item, settings), _placed(space, settings), space[choices.LESSON]
    spots = tuple(start.at or canvas.locate(np.array(start.color)) for start in placed)
    has_given_starts = not isinstance(settings.init, str)
    if view == choices.PLACE and not has_given_starts:
        colors = [start.color for start in placed]
        frame = script.placing(canvas, colors, spots, int(settings.k))
        return Lesson(space, settings, canvas, {"": [frame]}, [])
    if view == choices.WHY_NOT:
        return Lesson(space, settings, canvas, {"": _why_not(item, settings)}, [])
    if view == choices.RACE:
        models = list(_racers(item, settings).values())
        return Lesson(space, settings, canvas, _race_lanes(item, settings), models)
    frames = _run_frames(item, settings, spots if has_given_starts else ())
    return Lesson(space, settings, canvas, {"": frames}, [cache.model(item, settings)])
