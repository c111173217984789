"""The one owner of what is chosen in a browser tab. Controls and the address are views of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from kseg.measuring.items import Item, is_clutter
from kseg.picture.selection import Crop
from kseg.project import actions
from kseg.project.project import File, Project
from kseg.project.project_file import load_project
from kseg.project.sheet import read_sheet
from kseg.reading.decoding import pixel_count
from kseg.reading.pairing import paired, truths_among
from kseg.segmentation.models.model_file import load_model
from kseg.segmentation.settings import DEFAULTS, DESCRIPTIONS, Settings, names_in
from kseg.segmentation.settings.kinds import Color, Stage
from kseg.studies import published
from kseg.studies.comparing import MOST_PICTURES
from kseg.support.errors import KsegError
from kseg.support.words import listed
from kseg.ui import cache, choices, views
from kseg.ui.choices import Choice
from kseg.ui.measure.intake import as_chosen
from kseg.ui.samples import SAMPLES
from kseg.ui.segment.making import CENTERS, OWN_COLORS, Making
from kseg.ui.upload_store import UploadStore

Point = tuple[float, float]  # fractions of a picture's width and height

FEW = 8  # Compare has a row of tiles for each of so many pictures.


class PlacedStart(NamedTuple):
    color: tuple[float, ...]
    at: Point | None = None  # a link gives only the colour


@dataclass(frozen=True)
class PictureChoices:
    """What belongs to one picture, and never carries over to another."""

    crop: Crop = None
    background: Color | str | None = None
    starts: tuple[PlacedStart, ...] = ()  # placed by hand
    are_starts_complete: bool = False
    probe: Point | None = None  # the pixel whose sums the lesson shows
    making: Making = field(default_factory=Making)


_PER_PICTURE = [name for name, described in DESCRIPTIONS.items() if described.is_per_picture]
_OF_A_METHOD = set(names_in(Stage.START, Stage.REFINE)) - {"k"}  # Own colours use none of them.


@dataclass
class Workspace:
    store: UploadStore = field(default_factory=UploadStore)
    page: str = ""
    shared: Settings = DEFAULTS  # what follows the visitor from picture to picture
    owned: dict[str, PictureChoices] = field(default_factory=dict)  # by picture
    picked: list[str] = field(default_factory=list)  # the chosen picture, then those beside it
    chosen_on_pages: dict[Choice, Any] = field(default_factory=dict)
    local_state: dict[str, Any] = field(default_factory=dict)  # remembered, but in no link
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # to tell once, like the problems

    def copy(self) -> "Workspace":
        """For another tab: the same files, and choices that start alike."""
        return replace(
            self,
            page="",
            owned=dict(self.owned),
            chosen_on_pages=dict(self.chosen_on_pages),
            local_state=dict(self.local_state),
            problems=[],
            notices=list(self.notices),
        )

    def __getitem__(self, choice: Choice) -> Any:
        return self.chosen_on_pages.get(choice, choice.default)

    def __setitem__(self, choice: Choice, value: Any) -> None:
        self.chosen_on_pages[choice] = choice.parse(choice.text(value))

    # Pictures

    @property
    def in_comparison(self) -> list[str]:
        """Another tab may have removed a picture."""
        pictures = self.store.pictures
        return [key for key in self.picked if key in pictures] or [next(iter(SAMPLES))]

    @property
    def chosen(self) -> str:
        return self.in_comparison[0]

    @property
    def item(self) -> Item:
        return self.store.pictures[self.chosen]

    def choose(self, key: str) -> None:
        self.picked = list(dict.fromkeys([key, *self.in_comparison[1:]]))

    def compare(self, keys: Sequence[str]) -> None:
        keys = list(dict.fromkeys(keys))
        if len(keys) > MOST_PICTURES:
            name = self.store.pictures[keys[-1]].name
            self.problems.append(f"{name}: at most {MOST_PICTURES} pictures can be compared.")
        elif not keys:
            self.problems.append("One picture must stay: add another before you remove the last.")
        else:
            self.picked = keys

    @contextmanager
    def receiving(self, name: str) -> Iterator[None]:
        """A file that is refused changes nothing but the problems."""
        try:
            yield
        except KsegError as problem:
            self.problems.append(f"{name}: {problem}")

    def _stored(self, name: str, data: bytes, is_decoded: bool = True) -> str:
        item = self.store.item_for(name, data)
        if is_decoded:
            cache.scene(item)
        else:
            pixel_count(data)
        self.store.add_picture(item)
        return item.key

    def upload(self, name: str, data: bytes) -> None:
        with self.receiving(name):
            self.choose(self._stored(name, data))

    def reread(self, **how: Any) -> None:
        """Take other bands, or another plane, of the chosen upload."""
        item = self.item._replace(**how)
        with self.receiving(item.name):
            cache.scene(item)
            self.store.uploads[item.key] = item

    @contextmanager
    def _as_one_problem(self) -> Iterator[None]:
        earlier = len(self.problems)
        yield
        if len(new := self.problems[earlier:]) > 2:
            self.problems[earlier:] = [
                f"{len(new):,} files were not added. {' '.join(new[:2])} And so on."
            ]

    def upload_to_compare(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Pictures, and any ground truth among them. They take the place of a lone sample."""
        files = sorted((as_chosen(name), data) for name, data in files if not is_clutter(name))
        names = truths_among(name for name, _ in files)
        truths = [file for file in files if file[0] in names]
        pictures = [file for file in files if file[0] not in names]
        kept, added = self.in_comparison, []
        is_lone_sample = len(kept) == 1 and kept[0] in SAMPLES
        with self._as_one_problem():
            for name, data in pictures:
                with self.receiving(name):
                    # Among many, one that is damaged past its header costs only its rows.
                    added.append(self._stored(name, data, is_decoded=len(pictures) <= FEW))
        if added:
            self.compare([*([] if is_lone_sample else kept), *added])
        if truths:
            self.upload_truths(truths)

    def remove_compared(self) -> None:
        """Back to a sample, with the uploads that were compared forgotten."""
        for key in self.in_comparison:
            self.remove(key)
        self.picked = []

    def upload_truths(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Each goes to the compared picture of its name. A sample is named as in a link."""
        files = [(as_chosen(name), data) for name, data in files if not is_clutter(name)]
        pictures, given = self.store.pictures, dict(files)
        keys = {
            f"{key}.jpg" if key in SAMPLES else pictures[key].name: key
            for key in self.in_comparison
        }
        with self._as_one_problem(), self.receiving("The ground truth was not added"):
            pairs = paired(keys, [name for name, _ in files])
            if len(keys) == len(files) == 1 and self.chosen not in self.store.truths:
                pairs = dict(zip(keys, given, strict=True))
            for picture, name in pairs.items():
                self._add_truth(pictures[keys[picture]], name, given[name])
            if strays := [name for name in given if name not in pairs.values()]:
                self.problems.append(
                    f"No compared picture has the name of {listed(strays)}. Name each truth file "
                    f"like its picture, with any ending: {listed(list(keys), FEW)}."
                )

    def _add_truth(self, picture: Item, name: str, data: bytes) -> None:
        with self.receiving(name):
            truth, earlier = self.store.item_for(name, data), self.store.truths.get(picture.key)
            if len(self.in_comparison) <= FEW:  # A study checks each as it comes to it.
                cache.check_truth(picture, truth)
            self.store.set_truth(picture.key, truth)
            if earlier and earlier.key != truth.key:
                self.notices.append(
                    f"{name} replaces {earlier.name} as the ground truth of {picture.name}."
                )

    def remove(self, key: str) -> None:
        if item := self.store.uploads.get(key):
            cache.forget_picture(item)
        self.store.remove_picture(key)
        self.owned.pop(key, None)

    def repeat_the_study(self) -> None:
        """On the chosen pictures, and as many samples as make three."""
        chosen = self.in_comparison
        self.compare(list(dict.fromkeys([*chosen, *SAMPLES]))[: max(3, len(chosen))])
        self.start_from(published.SETTINGS)
        for choice in (choices.COMPARED, choices.COMPARED_METHODS):
            self[choice] = choice.default

    # Measure's project

    def act(self, title: str, action: Callable[[Project], Project]) -> None:
        """Take a step that can be undone."""
        with self.receiving(title):
            self.store.act(title, action)

    def upload_to_batch(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Pictures, and any masks among them. A saved project that comes alone is opened."""
        if len(files) == 1 and files[0][0].lower().endswith(".kseg"):
            self.open_project(*files[0])
        elif files:
            with self.receiving(f"{files[0][0]} and the files with it"):
                self.store.take_delivery(files)

    def remove_from_batch(self, file: File | None = None) -> None:
        """One picture, or all."""
        if file:
            self.act(f"Remove {file.name}", lambda project: actions.without_picture(project, file))
        else:
            self.act("Remove all pictures", actions.without_pictures)
            self.store.awaited.dismiss()
        self.store.set_aside = {}

    def upload_masks(self, files: Sequence[tuple[str, bytes]]) -> None:
        """True masks, for Accuracy."""
        masks = [File.of(as_chosen(name), data) for name, data in files]
        contents = {mask.key: data for mask, (_, data) in zip(masks, files, strict=True)}
        earlier = dict(self.store.project.masks)
        with self.receiving("The masks were not added"):
            self.store.act(
                "Add masks", lambda project: actions.with_masks(project, masks, contents)
            )
            if replaced := [name for name, key in masks if earlier.get(name, key) != key]:
                self.notices.append(f"These replace the masks of their names: {listed(replaced)}.")

    def open_model(self, name: str, data: bytes) -> None:
        """A saved model, for the project to measure with."""
        with self.receiving(name):
            model = load_model(data)
            self.store.act(f"Open {name}", lambda project: actions.with_model(project, model, name))

    def open_project(self, name: str, data: bytes) -> None:
        """In place of the present one. It takes from that any files that it was saved without."""
        with self.receiving(name):
            opened = load_project(data)
            self.store.act(f"Open {name}", lambda old: actions.with_contents(opened, old.contents))
            self.store.mark_saved()
            self.store.awaited.dismiss()
            self.store.set_aside = {}

    def open_sheet(self, name: str, data: bytes) -> None:
        """A sheet of the pictures' treatments and dates."""
        with self.receiving(name):
            sheet = read_sheet(data, [file.name for file in self.store.project.pictures])
            self.store.act(f"Add {name}", lambda project: actions.with_sheet(project, sheet, name))

    # Settings

    @property
    def _is_measuring(self) -> bool:
        """On Measure the controls act on the project's settings, which no other page shares."""
        return self.page == "measure"

    @property
    def _on_screen(self) -> list[str]:
        return self.in_comparison if self.page == "compare" else [self.subject]

    @property
    def subject(self) -> str:
        """What has the placed starts and the like: the chosen picture, or a lesson's points."""
        has_points = self.page == "steps" and self[choices.DATA] != choices.PICTURE
        return str(self[choices.DATA]) if has_points else self.chosen

    @property
    def own(self) -> PictureChoices:
        return self.owned.get(self.subject, PictureChoices())

    @property
    def paint(self) -> str:
        """Only the poster is painted. Every other view has the centres' colours."""
        return self.own.making.paint if self[choices.VIEW] == views.POSTER else CENTERS

    def keep(self, **values: Any) -> None:
        """Change what belongs to the picture."""
        self.owned[self.subject] = replace(self.own, **values)

    def settings_of(self, picture: str) -> Settings:
        own = self.owned.get(picture, PictureChoices())
        values = {name: getattr(own, name) for name in _PER_PICTURE}
        if own.are_starts_complete and len(own.starts) == self.shared.k:
            values["init"] = tuple(start.color for start in own.starts)
        return self.shared.but(**values)

    @property
    def settings(self) -> Settings:
        """Those that the page's controls show."""
        if self._is_measuring:
            return self.store.project.settings_in_force
        return self.settings_of(self.subject)

    def change(self, **values: Any) -> None:
        """Change those settings."""
        if self._is_measuring:
            self.act("Change the settings", lambda now: actions.with_settings(now, **values))
            return
        new, starts = self.settings.but(**values), self.own.starts
        is_palette = self.paint == OWN_COLORS and new.features == "color"
        if is_palette and values.keys() & _OF_A_METHOD:
            self.keep(making=replace(self.own.making, paint=CENTERS))
        if "init" in values and values["init"] != self.settings.init:
            starts = () if isinstance(new.init, str) else tuple(map(PlacedStart, new.init))
        elif new.k != self.shared.k:
            is_placing = self.page == "steps" and self[choices.LESSON] == choices.PLACE
            starts = starts[: new.k] if is_placing and isinstance(new.k, int) else ()
        if starts != self.own.starts or new.k != self.shared.k:
            self.keep(starts=starts, are_starts_complete=len(starts) == new.k)
        self.keep(**{name: getattr(new, name) for name in _PER_PICTURE})
        init = new.init if isinstance(values.get("init"), str) else self.shared.init
        self.shared = new.but(init=init, **dict.fromkeys(_PER_PICTURE))

    def place(self, starts: Sequence[PlacedStart], k: int) -> None:
        """The starts placed so far, of the k that are wanted."""
        self.keep(starts=tuple(starts), are_starts_complete=len(starts) == k, probe=None)
        if len(starts) == k:
            self.shared = self.shared.but(k=k)

    def start_from(self, settings: Settings) -> None:
        """Exactly these settings, for every picture on screen."""
        self.shared = DEFAULTS
        self.owned |= dict.fromkeys(self._on_screen, PictureChoices())
        self.change(**{name: getattr(settings, name) for name in settings.changed()})

    @property
    def can_reset(self) -> bool:
        """Whether `reset` would change anything."""
        if self._is_measuring:
            return actions.with_usual_settings(self.store.project) != self.store.project
        owned = (
            replace(self.owned.get(key, PictureChoices()), probe=None) for key in self._on_screen
        )
        return self.shared != DEFAULTS or any(own != PictureChoices() for own in owned)

    def reset(self) -> None:
        """Back to the defaults, for every picture on screen."""
        if self._is_measuring:
            self.act("Reset the settings", actions.with_usual_settings)
            return
        self.shared = DEFAULTS
        self.owned |= dict.fromkeys(self._on_screen, PictureChoices())
