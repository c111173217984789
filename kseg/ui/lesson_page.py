"""What the Step by step page plays, and what a click on its picture does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from kseg.color.spaces import to_hex
from kseg.lesson import code, limits, script, why_not
from kseg.lesson.canvas import Canvas, Frame
from kseg.lesson.plane import Plane
from kseg.measuring.items import Item
from kseg.reading.plane import PointSet
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.settings import DESCRIPTIONS, Settings
from kseg.segmentation.settings.kinds import Stage
from kseg.studies.experiments import TIE, beats
from kseg.ui import cache, choices, comparison, points, weights
from kseg.ui.code_button import as_file
from kseg.ui.components import Act, point_of
from kseg.ui.hosting import host
from kseg.ui.workspace import PlacedStart, Point, Workspace

SEEDS_SEARCHED = 50
NO_UNLUCKY_START = (
    f"There is no unlucky start here: none of {SEEDS_SEARCHED} random starts ends with more error "
    f"than the kernel-subtractive one (within {TIE:.1%}). Luck matters more as k grows."
)
_MOVES = "dragged starts"  # in `Workspace.local_state`: the starts before and after each drag
_RACERS = "random", "kernel-subtractive"
GET_THE_REST = "Get the rest"
_THE_REST = f"The next steps need a pretrained neural network: press “{GET_THE_REST}” above."
_NO_REST = "The next steps need a neural network, which this server has switched off."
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
    item: Item
    source: str  # the picture or the points, in Python

    @property
    def has_steps(self) -> bool:
        """Whether there is a run to show, and no more to place or draw first."""
        return len(next(iter(self.lanes.values()))) > 1

    def act(self, act: Act) -> None:
        """Something that was done in the player."""
        if act["kind"] == "leave":
            self.space[choices.PRESENT] = False
        elif act["kind"] == "draw":
            points.spray(self.space, list(map(point_of, act["path"])))
        elif act["kind"] == "move":
            self.move(int(act["index"]), point_of(act["at"]))
        else:
            self.pick(point_of(act["at"]))

    def _start_at(self, at: Point, others: Sequence[PlacedStart]) -> list[PlacedStart]:
        """One, or none if another is there."""
        if (color := self.canvas.color_at(at)) not in (start.color for start in others):
            return [PlacedStart(color, at)]
        self.space.problems.append(
            f"A start has that very {self.canvas.words.place} already. Pick another."
        )
        return []

    def pick(self, at: Point) -> None:
        """A click on the picture: probe that pixel, or place a start while some are missing."""
        space, placed = self.space, _placed(self.space, self.settings)
        if space[choices.LESSON] == choices.WHY_NOT:
            return
        if not self.canvas.counts(at):
            space.problems.append("That pixel is left out. Pick one that is not chequered.")
        elif self.models:
            space.keep(probe=None if at == space.own.probe else at)
        elif len(placed) < int(self.settings.k):
            space.place([*placed, *self._start_at(at, placed)], int(self.settings.k))

    def move(self, index: int, at: Point) -> None:
        """Drag one start. The others stay where they were, however they were chosen."""
        starts = list(_placed(self.space, self.settings))
        if self.models:
            colors = self.models[0].seeds.centers.round().tolist()
            starts = [PlacedStart(tuple(color)) for color in colors]
        if index in range(len(starts)) and (moved := self._start_at(at, starts)):
            after = *starts[:index], *moved, *starts[index + 1 :]
            self.space.local_state[_MOVES] = (
                *self.space.local_state.get(_MOVES, ()),
                (starts, after),
            )
            self.space.place(after, int(self.settings.k))

    def undo(self) -> None:
        """Take back the last drag, or else the last start that was placed."""
        placed, moves = _placed(self.space, self.settings), self.space.local_state.get(_MOVES, ())
        earlier = placed[:-1]
        if moves and moves[-1][1] == placed:
            earlier, self.space.local_state[_MOVES] = moves[-1][0], moves[:-1]
        self.space.place(earlier, int(self.settings.k))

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
        color = np.array(self.canvas.color_at(at))
        sums = [
            [script.worked_out(color, frame, model) for frame in lane]
            for lane, model in zip(self.lanes.values(), self.models, strict=True)
        ]
        return {
            "at": at,
            "color": color.tolist(),
            "hex": "#8a8f98" if self.canvas.is_plane else to_hex(color),
            "text": f"This {self.canvas.words.point} is {self.canvas.text(color)}",
            "sums": sums,
        }

    @property
    def for_player(self) -> dict[str, Any]:
        """What it needs besides the frames."""
        view = self.space[choices.LESSON]
        drag = "move" if view in (choices.RUN, choices.PLACE) else None
        return {
            "probe": self.probe,
            "presenting": self.space[choices.PRESENT],
            "subject": f"{view} {self.item.key}",
            "drag": "draw" if points.is_drawing(self.space) else drag,
        }

    def code(self) -> code.Code:
        """That makes the runs on show."""
        view, is_plane = self.space[choices.LESSON], self.canvas.is_plane
        if view != choices.WHY_NOT:
            starts = _RACERS if view == choices.RACE else ()
            return code.stepping(self.source, self.settings, starts, is_plane)
        if is_plane:
            return code.following_neighbours(self.source, self.settings)
        groupings = ["color", "place", "things"][: 2 + weights.are_here()]
        return code.trying(self.source, self.settings, [{"features": name} for name in groupings])

    def next_seed(self) -> None:
        """Race another random start."""
        self.space.change(seed=(self.settings.seed + 1) % int(DESCRIPTIONS["seed"].range[1]))

    def find_unlucky_seed(self) -> bool:
        """Adopt the worst seed, if it loses the race."""
        item = self.item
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
        rest = _THE_REST if host().has_networks else _NO_REST
        return [*frames[:-1], replace(frames[-1], sentence=f"{frames[-1].sentence} {rest}")]
    return frames + _things_frames(item, settings.but(features="things"))


def _racers(item: Item, settings: Settings) -> dict[str, ClusteredModel]:
    titles = f"Random start, seed {settings.seed}", "Kernel-subtractive start"
    models = (cache.model(item, settings.but(init=init)) for init in _RACERS)
    return dict(zip(titles, models, strict=True))


@cache.STORE.cached
def _race_lanes(item: Item, settings: Settings, *, canvas: Canvas) -> dict[str, list[Frame]]:
    racers = _racers(item, settings)
    return dict(zip(racers, script.race(canvas, list(racers.values())), strict=True))


@cache.STORE.cached
def run_frames(
    item: Item, settings: Settings, spots: tuple[Point, ...], *, canvas: Canvas
) -> list[Frame]:
    """One run's, on the item's own canvas. `spots` are those of any placed starts."""
    return script.one_run(canvas, cache.model(item, settings), spots)


@cache.STORE.cached
def limit_frames(item: Item, settings: Settings, *, canvas: Plane) -> list[Frame]:
    """The lesson on shapes, on the item's own canvas."""
    return limits.frames(canvas, settings, partial(cache.model, item))


def _fitting(item: Item, settings: Settings) -> Settings:
    """The nearest settings that a lesson can show."""
    k = min(cache.wanted_k(item, settings), len(cache.table(item, settings)))
    return script.with_few_clusters(script.in_rgb(settings), k)


def _into_the_cube(space: Workspace, settings: Settings) -> Frame:
    init = settings.init if isinstance(settings.init, str) else space.shared.init
    model = cache.model(space.item, settings.but(init=init))
    return script.into_the_cube(_canvas(space.item, settings), model)


def prepare(space: Workspace) -> Lesson | None:
    """The lesson that is chosen, on the chosen picture or points. None until a table is given."""
    item, source, view = space.item, code.loading(as_file(space.item)), space[choices.LESSON]
    canvas: Canvas
    if points.is_drawing(space):
        canvas = Plane(PointSet(points.drawn(space)))
        return Lesson(space, space.settings, canvas, {"": [script.drawing(canvas)]}, [], item, "")
    if space[choices.DATA] == choices.PICTURE:
        canvas = _canvas(item, settings := _fitting(item, space.settings))
    elif chosen := points.chosen(space, source):
        item, source, canvas = chosen.item, code.of_points(chosen.source), chosen.canvas
        settings = _fitting(item, script.in_a_plane(space.settings))
    else:
        return None

    def lesson(lanes: dict[str, list[Frame]], *models: ClusteredModel) -> Lesson:
        return Lesson(space, settings, canvas, lanes, list(models), item, source)

    placed, has_given_starts = _placed(space, settings), not isinstance(settings.init, str)
    spots = tuple(start.at or canvas.locate(np.array(start.color)) for start in placed)
    if view == choices.PLACE and not has_given_starts:
        colors = [start.color for start in placed]
        return lesson({"": [script.placing(canvas, colors, spots, int(settings.k))]})
    if view == choices.WHY_NOT:
        if isinstance(canvas, Plane):
            return lesson({"": limit_frames(item, settings, canvas=canvas)})
        return lesson({"": _why_not(item, settings)})
    if view == choices.RACE:
        return lesson(_race_lanes(item, settings, canvas=canvas), *_racers(item, settings).values())
    frames = run_frames(item, settings, spots if has_given_starts else (), canvas=canvas)
    if space[choices.DATA] == choices.CHANNELS:
        frames = [*frames, _into_the_cube(space, settings)]
    return lesson({"": frames}, cache.model(item, settings))
