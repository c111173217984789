"""What to measure in each picture of a batch. Every interface builds this."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from kseg.counting.rules import Rules
from kseg.output.export import EXPORTS
from kseg.picture.levels import Levels
from kseg.picture.scale import Scale
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.legend import Legend
from kseg.segmentation.settings import DEFAULTS, Settings


@dataclass(frozen=True)
class MeasureSpec:
    """All that decides a picture's numbers and files."""

    # A model that all the pictures share, or the settings with which each is fitted on its own.
    classes: Model | Settings = DEFAULTS
    own_legend: Legend = Legend()  # without a model: the scale, the unit and the rules for objects
    as_palette: bool = False  # a fit picks the pictures' own colours, in place of clusters
    with_pieces: bool = False
    exports: tuple[str, ...] = ()
    bands: tuple[int, ...] | None = None
    plane: int = 1
    shared_levels: Levels | None = None  # for data that is not a photo, unless the model has some
    preview_side: int = 0  # in pixels; 0 for no preview

    @property
    def model(self) -> Model | None:
        """None if each picture is fitted on its own."""
        return self.classes if isinstance(self.classes, Model) else None

    @property
    def settings(self) -> Settings:
        """Those with which each picture is prepared."""
        return self.classes.scene_settings if isinstance(self.classes, Model) else self.classes

    @property
    def legend(self) -> Legend:
        """The model's, or else the spec's own."""
        return self.model.legend if self.model else self.own_legend

    @property
    def objects(self) -> Rules | None:
        """The rules for objects, if they are measured."""
        return self.legend.objects

    @property
    def levels(self) -> Levels | None:
        """The bands and range at which every picture is read."""
        return (self.model and self.model.levels) or self.shared_levels

    @property
    def has_classes(self) -> bool:
        """False if only the objects are wanted."""
        return not self.model or self.model.has_classes

    @property
    def needs_pixels(self) -> bool:
        """Whether a picture must be decoded even if its colours have been counted."""
        return (
            (self.model.needs_whole if self.model else self.settings.cleans or self.as_palette)
            or self.with_pieces
            or self.objects is not None
            or any(EXPORTS[kind].needs_pixels for kind in self.exports)
        )

    @property
    def cache_key(self) -> Hashable:
        """Differs whenever a measurement could."""
        return self.model and self.model.cache_key, replace(self, classes=self.settings)

    def with_legend(self, legend: Legend) -> "MeasureSpec":
        """With another scale, unit or rules, wherever those are kept."""
        if self.model:
            return replace(self, classes=self.model.with_legend(legend))
        return replace(self, own_legend=legend.checked(0))

    def with_scale(self, scale: Scale | None) -> "MeasureSpec":
        """With one picture's own scale, if it has one, and sizes still in the spec's unit."""
        if not scale:
            return self
        return self.with_legend(replace(self.legend.with_scale(scale), unit=self.legend.unit))
