"""What every step of Measure works from: the pictures, the annotations, and the spec."""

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
from kseg.ui.measure.annotations import LEAVES, Annotations
from kseg.ui.measure.images import THUMBNAIL, BatchImages
from kseg.ui.measure.teacher import Teacher
from kseg.ui.workspace import Workspace

TEACHING = "Learning texture and shape"


class NotYetError(KsegError):
    """An earlier step is not done."""


class MeasureContext:
    def __init__(self, space: Workspace) -> None:
        store = space.store
        self.space, self.source = space, space[choices.CLASSES]
        self.is_sample = not store.batch
        self.annotations = store.sample_annotations if self.is_sample else store.annotations
        self.sizing = (
            store.saved_sizing if self.source == choices.SAVED else self.annotations.sizing
        )
        edits = self.annotations.edits
        # A mask that came before its picture is known for one only now.
        early = masks_among(item.name for item in store.batch)
        self.masks = [*store.masks, *(item for item in store.batch if item.name in early)]
        pictures = [item for item in store.batch or LEAVES if item.name not in early]
        items = [item._replace(edits=edits.get(item.key, ())) for item in pictures]
        self.images = BatchImages(items, "" if self.is_sample else store.owner)

    @cached_property
    def owner(self) -> str:
        """Whose the results are. Those of the sample, as it opens, are shared by all visitors."""
        is_untouched = self.is_sample and self.annotations == Annotations.for_the_leaves()
        is_shared = is_untouched and self.source not in (choices.SAVED, choices.CURRENT)
        return "" if is_shared else self.space.store.owner

    @property
    def item(self) -> Item:
        """The picture that is being painted or looked at."""
        readable, title = self.images.readable, self.space.local_state.get("measured")
        if not readable:
            raise NotYetError("None of these files can be read as a picture.")
        return next((item for item in readable if item.name == title), readable[0])

    def turn_to(self, title: str) -> None:
        self.space.local_state["measured"] = title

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
        return not self.annotations.is_color_only and (not self.is_sample or weights.are_here())

    @cached_property
    def teacher(self) -> Teacher:
        return Teacher(self.owner, self.images, self.annotations, self.space.settings, self.learns)

    @property
    def counts_objects(self) -> bool:
        return self.sizing.counts_objects or not self.has_classes

    @property
    def has_classes(self) -> bool:
        saved = self.space.store.saved_model
        if self.source == choices.SAVED and saved:
            return saved.has_classes
        return self.source != choices.OBJECTS

    def _fitted(self, settings: Settings) -> Model:
        done, images = count(1), self.images
        with widgets.progress("Reading the pictures…") as report:
            return _shared_model(
                images, settings, advance=lambda: report(next(done) / len(images.items))
            )

    @cached_property
    def model(self) -> Model | None:
        """Without its scale and rules. None if each picture is fitted on its own."""
        space, source = self.space, self.source
        _ = self.item  # There must be one.
        if source == choices.SAVED:
            if not (model := space.store.saved_model):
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
            model = self.annotations.described(
                self._fitted(space.settings)
                if is_shared
                else cache.model(space.item, space.settings)
            )
        return (
            model
            if model.levels or not self.images.levels
            else replace(model, levels=self.images.levels)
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
        edits = tuple(item.edits for item in self.images.items)
        return self.images.cache_key, self.spec.cache_key, edits

    @cached_property
    def measurements(self) -> dict[str, Measurement]:
        """By title."""
        spec, text = self.spec, f"Measuring {len(self.images.items):,} pictures…"
        with widgets.progress(text) as report:
            return survey.measurements(self.owner, self.images, spec, report)


@cache.STORE.cached
def _shared_model(
    images: BatchImages, settings: Settings, *, advance: Callable[[], object]
) -> Model:
    return images.batch().fit(MeasureSpec(settings, preview_side=THUMBNAIL), advance)


def _require_weights(are_needed: bool, by: str, otherwise: str) -> None:
    if are_needed and not weights.ready(by):
        raise NotYetError(f"Download the network first, or {otherwise}.")
