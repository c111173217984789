"""What every step of Measure works from: the pictures, the plan, and the method they add up to."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from itertools import count

import streamlit as st

from kseg.measuring.items import Item
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.reading.pairing import masks_among
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.settings import Settings
from kseg.support.errors import KsegError
from kseg.ui import cache, choices, weights, widgets
from kseg.ui.measure import survey
from kseg.ui.measure.album import THUMBNAIL, Album
from kseg.ui.measure.plan import LEAVES, Plan
from kseg.ui.measure.teacher import Teacher
from kseg.ui.workspace import Workspace

TEACHING = "Learning texture and shape"


class NotYetError(KsegError):
    """An earlier step is not done."""


class Bench:
    def __init__(self, space: Workspace) -> None:
        shelf = space.shelf
        self.space, self.source = space, space[choices.CLASSES]
        self.is_sample = not shelf.batch
        self.plan = shelf.sample_plan if self.is_sample else shelf.plan
        self.sizing = shelf.saved_sizing if self.source == choices.SAVED else self.plan.sizing
        edits = self.plan.edits
        # A mask that came before its picture is known for one only now.
        early = masks_among(item.name for item in shelf.batch)
        self.masks = [*shelf.masks, *(item for item in shelf.batch if item.name in early)]
        pictures = [item for item in shelf.batch or LEAVES if item.name not in early]
        items = [item._replace(edits=edits.get(item.key, ())) for item in pictures]
        self.album = Album(items, "" if self.is_sample else shelf.owner)

    @cached_property
    def owner(self) -> str:
        """Whose the results are. Those of the sample, as it opens, are shared by all visitors."""
        is_untouched = self.is_sample and self.plan == Plan.for_the_leaves()
        is_shared = is_untouched and self.source not in (choices.SAVED, choices.CURRENT)
        return "" if is_shared else self.space.shelf.owner

    @property
    def item(self) -> Item:
        """The picture that is being painted or looked at."""
        readable, title = self.album.readable, self.space.jottings.get("measured")
        if not readable:
            raise NotYetError("None of these files can be read as a picture.")
        return next((item for item in readable if item.name == title), readable[0])

    def turn_to(self, title: str) -> None:
        self.space.jottings["measured"] = title

    def go_to(self, step: str, view: str | None = None) -> None:
        self.space[choices.STEP] = step
        if view:
            self.space[choices.CHECK_VIEW] = view

    def enlarge(self, title: str) -> None:
        self.turn_to(title)
        self.go_to(choices.CHECK, choices.ONE)

    def lead_on(self, step: str) -> None:
        label = f"Next: {step.split()[-1].lower()}"
        st.button(label, on_click=self.go_to, args=(step,), type="primary")

    @property
    def learns(self) -> bool:
        """The sample opens on a result even without the network."""
        return not self.plan.is_color_only and (not self.is_sample or weights.are_here())

    @cached_property
    def teacher(self) -> Teacher:
        return Teacher(self.owner, self.album, self.plan, self.space.settings, self.learns)

    @property
    def counts_objects(self) -> bool:
        return self.sizing.counts_objects or not self.has_classes

    @property
    def has_classes(self) -> bool:
        saved = self.space.shelf.saved_model
        if self.source == choices.SAVED and saved:
            return saved.has_classes
        return self.source != choices.OBJECTS

    def _fitted(self, settings: Settings) -> Model:
        done, album = count(1), self.album
        with widgets.progress("Reading the pictures…") as report:
            return _shared_model(
                album, settings, advance=lambda: report(next(done) / len(album.items))
            )

    @cached_property
    def model(self) -> Model | None:
        """Without its scale and rules. None if each picture is fitted on its own."""
        space, source = self.space, self.source
        _ = self.item  # There must be one.
        if source == choices.SAVED:
            if not (model := space.shelf.saved_model):
                raise NotYetError("Open a saved model first.")
            _require_weights(model.needs_weights, "This model", "open a model of colour alone")
        elif source == choices.PAINT:
            _require_weights(self.learns, TEACHING, "use colour alone under Classes")
            with widgets.progress("Studying each painted picture, just once…") as report:
                self.teacher.study(report)
            with st.container(), st.spinner("Learning from the strokes…"):
                model = self.teacher.model
            if not model:
                raise NotYetError("Paint at least two classes first, or choose another way.")
        elif source == choices.OBJECTS:
            model = ForegroundModel.of(space.settings)
        else:
            needs_them = space.settings.features == "things"
            _require_weights(needs_them, weights.THINGS, "group by colour under More settings")
            if source == choices.OWN:
                return None
            is_shared = source == choices.SHARED
            model = self.plan.described(
                self._fitted(space.settings)
                if is_shared
                else cache.model(space.item, space.settings)
            )
        return (
            model
            if model.levels or not self.album.levels
            else replace(model, levels=self.album.levels)
        )

    @cached_property
    def spec(self) -> MeasureSpec:
        """All that decides the pictures' numbers."""
        counts, with_pieces = self.counts_objects, self.space[choices.PIECES] and self.has_classes
        spec = MeasureSpec(self.space.settings, with_pieces=with_pieces, preview_side=THUMBNAIL)
        if self.model:
            return replace(spec, classes=self.sizing.applied(self.model, counts))
        rules = replace(self.sizing.in_force, of_class=None)
        legend = Legend(scale=rules.scale, unit=None if rules.reference else rules.unit)
        return spec.with_legend(legend.with_rules(rules) if counts else legend)

    @property
    def cache_key(self) -> Hashable:
        """Differs whenever the results could."""
        edits = tuple(item.edits for item in self.album.items)
        return self.album.cache_key, self.spec.cache_key, edits

    @cached_property
    def measurements(self) -> dict[str, Measurement]:
        """By title."""
        spec, text = self.spec, f"Measuring {len(self.album.items):,} pictures…"
        with widgets.progress(text) as report:
            return survey.measurements(self.owner, self.album, spec, report)


@cache.STORE.cached
def _shared_model(album: Album, settings: Settings, *, advance: Callable[[], object]) -> Model:
    return album.batch().fit(MeasureSpec(settings, preview_side=THUMBNAIL), advance)


def _require_weights(are_needed: bool, by: str, otherwise: str) -> None:
    if are_needed and not weights.ready(by):
        raise NotYetError(f"Download the network first, or {otherwise}.")
