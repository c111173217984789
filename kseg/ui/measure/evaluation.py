"""From a project to its model and its numbers, through the cache. It draws nothing."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import count

from kseg.features.weights import DINOV2, SAM, Weights
from kseg.measuring.items import Item
from kseg.measuring.measurement import Measurement
from kseg.measuring.spec import MeasureSpec
from kseg.project import archives
from kseg.project.project import Method, Project
from kseg.project.report import Report
from kseg.segmentation.models.base import Model
from kseg.segmentation.settings import Settings
from kseg.support.caching import Key
from kseg.support.errors import KsegError
from kseg.support.lazy import cached_property
from kseg.ui import cache, weights
from kseg.ui.hosting import host
from kseg.ui.measure.images import THUMBNAIL, BatchImages
from kseg.ui.measure.sample import counting_sample, sample_project
from kseg.ui.measure.teacher import Teacher
from kseg.ui.upload_store import UploadStore

Progress = Callable[[str], AbstractContextManager[Callable[[float], object]]]

TEACHING, BY_EXAMPLE = "Learning texture and shape", "Counting by example"


class NotYetError(KsegError):
    """An earlier step is not done."""


class NoWeightsError(NotYetError):
    """The network must be downloaded first. `needed_by` begins the offer to do so."""

    def __init__(self, needed_by: str, otherwise: str, network: Weights = DINOV2) -> None:
        first = "Download the network first, or" if host().has_networks else "To go on,"
        super().__init__(f"{first} {otherwise}.")
        self.needed_by, self.network = needed_by, network


def _unseen(text: str) -> AbstractContextManager[Callable[[float], object]]:
    return nullcontext(lambda fraction: None)


class Evaluation:
    """Of the store's project as it is now. `progress` shows a bar with a text."""

    def __init__(self, store: UploadStore, progress: Progress = _unseen) -> None:
        project, self.progress = store.project, progress
        # The sample's results, as it opens, are shared by all visitors.
        self.owner = "" if project in (sample_project(), counting_sample()) else store.owner
        if project.is_sample and not project.earlier and not weights.are_here():
            project = replace(project, is_color_only=True)
        self.project: Project = project
        self.images = BatchImages(project.items(store.owner))
        self.masks = [
            project.item(f, store.owner) for f in project.masks if f.key in project.contents
        ]
        self.lost = tuple(store.awaited.missing)
        self._visitor = store.owner

    @cached_property
    def teacher(self) -> Teacher:
        """For painted classes."""
        return Teacher(self.owner, self.project, self.images, self._visitor)

    def require_pictures(self) -> None:
        """Raises NotYetError unless there is one to work on."""
        if not self.images.items:
            raise NotYetError("Add your pictures first, under 1 Pictures.")
        if not self.images.readable:
            raise NotYetError("None of these files can be read as a picture.")

    def _taught(self) -> Model:
        if not self.project.is_color_only and not weights.are_here():
            raise NoWeightsError(TEACHING, "use colour alone under Classes")
        with self.progress("Studying each painted picture, just once…") as report:
            self.teacher.study(report)
        if not self.teacher.model:
            raise NotYetError("Paint at least two classes first, or choose another way.")
        return self.teacher.model

    def _clustered(self) -> Model | None:
        project, images, done = self.project, self.images, count(1)
        if project.settings.features == "things" and not weights.are_here():
            raise NoWeightsError(weights.THINGS, "group by colour under More settings")
        if project.method == Method.OWN or project.given_model:
            return project.given_model
        with self.progress("Reading the pictures…") as report:
            return _shared_model(
                images, project.settings, advance=lambda: report(next(done) / len(images.items))
            )

    @cached_property
    def model(self) -> Model | None:
        """Without its scale and rules. None if each picture is fitted on its own."""
        self.require_pictures()
        project = self.project
        if not project.question:
            raise NotYetError("Say what you are measuring first, under 1 Pictures.")
        if project.method == Method.PAINT:
            with self.images.keeping_features():
                model: Model | None = self._taught()
        elif project.method in (Method.SHARED, Method.OWN):
            model = self._clustered()
        elif not (model := project.given_model):
            raise NotYetError("Open a saved model first, under 2 Classes.")
        elif model.needs_weights and not weights.are_here():
            raise NoWeightsError("This model", "open a model of colour alone")
        if model and model.has_classes and not model.levels and self.images.levels:
            return replace(model, levels=self.images.levels)
        return model

    @cached_property
    def spec(self) -> MeasureSpec:
        """All that decides the pictures' numbers, but for what each `Item` carries."""
        spec = replace(self.project.spec(self.model), preview_side=THUMBNAIL)
        if spec.objects and spec.objects.examples and not weights.are_here(SAM):
            raise NoWeightsError(BY_EXAMPLE, "start a new project", SAM)
        return spec

    @cached_property
    def measurements(self) -> dict[str, Measurement]:
        """By title. An interrupted run keeps what it has done."""
        spec, spec_key, items = self.spec, self.spec.cache_key, self.images.items

        def key(item: Item) -> Key:
            owner = self.owner or item.owner
            edits = item.edits if spec.objects else ()
            return owner, item.cache_key, Measurement, spec_key, edits, item.scale

        known = {item.name: cache.STORE.peek(key(item)) for item in items}
        wanted = [item for item in items if not known[item.name]]
        with self.progress(f"Measuring {len(items):,} pictures…") as report:
            measured = zip(wanted, self.images.batch(wanted).measure(spec), strict=True)
            for done, (item, measurement) in enumerate(measured if wanted else (), start=1):
                known[item.name] = measurement
                cache.STORE.put(key(item), measurement)
                report(done / len(wanted))
        return {title: replace(measurement, name=title) for title, measurement in known.items()}

    @cached_property
    def report(self) -> Report:
        """The tables and the figure."""
        with self.images.keeping_features():
            return Report(self.project, self.spec, self.measurements, self.lost)

    @property
    def cache_key(self) -> Hashable:
        """Differs whenever the measurements could."""
        per_picture = tuple((item.edits, item.scale) for item in self.images.items)
        return self.images.cache_key, self.spec.cache_key, per_picture

    def _archive_key(self, kinds: tuple[str, ...]) -> Key:
        return self.owner, archives.archive, self.cache_key, kinds

    def made_archive(self, kinds: tuple[str, ...]) -> bytes | None:
        """The zip of those exports, if it has been made."""
        return cache.STORE.peek(self._archive_key(kinds))

    def archive(self, kinds: tuple[str, ...]) -> bytes:
        """The zip of those exports."""
        batch = self.images.batch()
        with self.progress("Making the files…") as report, self.images.keeping_features():
            return cache.STORE.get(
                self._archive_key(kinds), lambda: archives.archive(batch, self.spec, kinds, report)
            )


@cache.STORE.cached
def _shared_model(
    images: BatchImages, settings: Settings, *, advance: Callable[[], object]
) -> Model:
    return images.batch().fit(MeasureSpec(settings, preview_side=THUMBNAIL), advance)
