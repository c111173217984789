"""The seam for models: whatever labels a picture and carries a legend."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from kseg.color.names import color_names
from kseg.color.spaces import from_hex
from kseg.counting.rules import Rules
from kseg.picture.levels import Levels
from kseg.picture.scale import Scale
from kseg.segmentation.models.legend import Legend, scale_in_force
from kseg.segmentation.scene import Scene
from kseg.segmentation.scores import Tally
from kseg.segmentation.settings import Settings
from kseg.support.arrays import Array
from kseg.support.checks import check_number
from kseg.support.lazy import cached_property
from kseg.support.notes import Note, NoteKind
from kseg.support.words import listed

Document = dict[str, Any]

UNLIKE = Note(
    "This picture is unlike those that the model was made from, so check its result.",
    NoteKind.UNLIKE_MODEL,
)


class Marked(NamedTuple):
    """What a model makes of one picture."""

    labels: Array  # H x W int16, at the size of the scene's picture
    scoring: Callable[[], Tally] | None = None  # if the whole picture's scores need no pixels
    notes: tuple[str, ...] = ()
    doubt: float | None = None  # the share of pixels of which the model is unsure
    belonging: Callable[[], Array] | None = None  # H x W x k, where a pixel belongs in part


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model(ABC):
    """All that is needed to give any picture the same classes. `fit` and `teach` make one.

    Its k labels have k x 3 `centers` in sRGB levels, and `names`. Labels of one name are one class.

    >>> model = kseg.fit("leaves/a.jpg", k=2).described(["leaf", "paper"], ignored=[1], scale=11.8)
    >>> model
    <kseg.Model, clustered: leaf, paper (background); 11.8 pixels per mm (typed in)>
    """

    kind: ClassVar[str]  # its name in a model file
    has_classes: ClassVar[bool] = True  # If not, its one label only marks the objects.

    settings: Settings
    centers: Array  # k x 3 sRGB levels: the colour that each label stands for
    legend: Legend = field(default_factory=Legend)
    levels: Levels | None = None  # how to read data that is not plain 8-bit colour
    seconds: float = 0.0
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        names = [
            f"{name} (background)" if label in self.ignored else name
            for label, name in enumerate(self.names)
        ]
        scale = f"; {self.legend.scale}" if self.legend.scale else ""
        return f"<kseg.Model, {self.kind}: {listed(names, 8)}{scale}>"

    def _repr_html_(self) -> str:
        from kseg.output.notebook import model_html

        return model_html(self)

    def first_example(self) -> tuple[Array, Array] | None:
        """The pixels and marks of a picture that it was taught on, if it keeps any."""
        return None

    @abstractmethod
    def mark(self, scene: Scene, kept: Array) -> Marked:
        """Give each pixel of label i the value `kept[i]`, and -1 to colours that are left out."""

    @abstractmethod
    def saved(self) -> tuple[list[Document], Document]:
        """What the model file needs besides the settings and legend: for each label, and in all."""

    @classmethod
    @abstractmethod
    def restored(cls, settings: Settings, entries: list[Document], document: Document) -> Self:
        """The reverse of `saved`. A KeyError names what is missing or not valid."""

    @property
    def needs_whole(self) -> bool:
        """Whether labelling needs every pixel, so that a reduced scene will not do."""
        return self.settings.cleans or self.legend.card is not None

    @property
    def scene_settings(self) -> Settings:
        """Those with which to prepare a picture for `mark`."""
        return self.settings

    @property
    def needs_weights(self) -> bool:
        """Whether labelling runs the pretrained network."""
        return self.settings.features == "things"

    @cached_property
    def digest(self) -> str:
        """Differs whenever the labels or scores could."""
        parts = [
            repr((self.settings, self.levels)),
            self.centers.tolist(),
            self.ignored,
            self.legend.card and self.legend.card.label,
            self.saved(),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @property
    def cache_key(self) -> Hashable:
        """Differs whenever anything made with the model could."""
        return self.digest, self.legend

    @property
    def k(self) -> int:
        """The number of labels."""
        return len(self.centers)

    @cached_property
    def colors(self) -> Array:
        """k x 3 sRGB levels in which the labels are painted: the centres, unless recoloured."""
        given = zip(self.legend.colors or ("",) * self.k, self.centers, strict=True)
        return np.array([from_hex(text) if text else center for text, center in given], float)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each label's: as given, or else that of its colour."""
        given = zip(self.legend.names or ("",) * self.k, color_names(self.colors), strict=True)
        return tuple(name or plain for name, plain in given)

    @property
    def ignored(self) -> tuple[int, ...]:
        """The labels that are background."""
        return self.legend.ignored

    @property
    def scale(self) -> float | None:
        """Pixels per `unit`, if the model has a scale of its own."""
        scale = scale_in_force(self.legend, None)
        return scale.pixels if scale else None

    @property
    def unit(self) -> str:
        """That of `scale`."""
        return self.legend.unit or (self.legend.scale.unit if self.legend.scale else "mm")

    @property
    def classes(self) -> dict[str, list[int]]:
        """Each class with its labels. Names that differ only in case are one class."""
        spelling: dict[str, str] = {}
        classes: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            if index not in self.ignored:
                classes.setdefault(spelling.setdefault(name.casefold(), name), []).append(index)
        return classes

    def described(
        self,
        names: Iterable[str] | None = None,
        ignored: Iterable[int] | None = None,
        scale: Scale | float | None = None,
        unit: str | None = None,
        colors: Iterable[Any] | None = None,
        objects: Rules | None = None,
    ) -> Self:
        """A copy with a name or a colour for each label, some marked as background, or a scale.

        A number for `scale` is pixels per `unit`. Otherwise `unit` converts the sizes.
        """
        lists = {"names": names, "ignored": ignored, "colors": colors}
        given: Document = {name: tuple(v) for name, v in lists.items() if v is not None}
        legend = replace(self.legend, **given)
        if scale is not None and not isinstance(scale, Scale):
            check_number("scale", scale)
            scale, unit = Scale(float(scale), self.unit if unit is None else unit), None
        if scale:
            legend = legend.with_scale(scale)
        if objects:
            legend = legend.with_rules(objects)
        return self.with_legend(legend if unit is None else replace(legend, unit=unit))

    def with_legend(self, legend: Legend) -> Self:
        """A copy with this legend, or a ValueError if it does not fit."""
        return replace(self, legend=legend.checked(self.k))


def numbers(name: str, values: Any, shape: tuple[int, ...], may_be_empty: bool = False) -> Array:
    """Values from a model file as an array of that shape, where -1 is any length."""
    try:
        array = np.array(values, float)
    except ValueError:
        raise KeyError(name) from None
    fits = array.ndim == len(shape) and all(
        wanted in (-1, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits or not (array.size or may_be_empty) or not (np.abs(array) < 1e6).all():
        raise KeyError(name)
    return array
