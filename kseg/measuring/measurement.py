"""One picture's numbers, as values. `tables.py` turns them into rows. Sizes are in pixels."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from kseg.output.records import Row, center_values, class_labels
from kseg.picture.scale import Scale
from kseg.segmentation.result import Result
from kseg.shapes.cleaning import limited_pieces
from kseg.support.arrays import Array


class PieceSizes(NamedTuple):
    """The connected pieces of one class."""

    number: int
    median: float
    largest: float


class ClassMeasurement(NamedTuple):
    """One class in one picture."""

    name: str
    color: Array  # in which it is painted, in sRGB levels
    pixels: int
    center: dict[int, float]  # by band, in the data's own units; empty for a photo
    pieces: PieceSizes | None = None


class ObjectMeasurement(NamedTuple):
    """One leaf, seed or lesion."""

    id: int
    kind: str  # "" unless several are counted by example
    area: int
    length: float
    width: float
    perimeter: float
    roundness: float
    x: float
    y: float
    color: tuple[float, ...]  # its mean, in sRGB levels
    is_cut_off: bool  # by the edge of the picture or the crop
    is_clump: bool
    holes: int
    solid_area: int  # without the holes
    on_object: int | None  # for a piece of a class: the id of what it lies on, or 0 for nothing
    shares: dict[str, float]  # of each class within it, as fractions
    spot_areas: tuple[int, ...] | None  # of each spot on it; None if they were not looked for
    is_corrected: bool  # it, or a spot on it, was edited by hand


@dataclass(frozen=True)
class Measurement:
    """All that was measured in one picture. If that failed, it has only its name and `problem`."""

    name: str = ""
    problem: str = ""
    size: tuple[int, int] = (0, 0)
    included: int = 0  # the pixels that count
    classes: tuple[ClassMeasurement, ...] = ()  # none, if only objects were wanted
    are_classes_shared: bool = False  # with the other pictures, so that their names are columns
    rmse: float = 0.0
    scale: Scale | None = None
    notes: tuple[str, ...] = ()
    objects: tuple[ObjectMeasurement, ...] | None = None  # None if they were not looked for
    kinds: tuple[str, ...] = ()  # the names of those that are counted apart
    spots: tuple[ObjectMeasurement, ...] | None = None  # on those objects
    specks: int = 0  # passed over as dust
    record: Row | None = None  # the fit itself, as `kseg segment --json` prints it
    files: dict[str, bytes] = field(default_factory=dict)  # exports, by name
    preview: bytes | None = None  # a JPEG, with the classes tinted and the objects numbered
    class_map: Array | None = None  # a small one, with each pixel's place among `classes`

    @classmethod
    def of(cls, result: Result, are_classes_shared: bool, with_pieces: bool = False) -> Self:
        """Without objects. Counting pieces needs a result at full size."""
        model, classes = result.model, []
        pieces = limited_pieces(class_labels(result)) if with_pieces else None
        for index, (name, pixels) in enumerate(result.class_pixels.items()):
            labels, sizes = model.classes[name], None
            if pieces:
                areas = pieces.sizes[pieces.labels == index].tolist()
                sizes = PieceSizes(
                    len(areas), float(np.median(areas or 0)), float(max(areas or [0]))
                )
            center = center_values(result, labels)
            classes.append(ClassMeasurement(name, model.colors[labels[0]], pixels, center, sizes))
        return cls(
            size=result.picture.size,
            included=result.included,
            classes=tuple(classes) if model.has_classes and result.included else (),
            are_classes_shared=are_classes_shared,
            rmse=result.rmse,
            scale=result.scale,
            notes=result.notes,
        )

    @property
    def shares(self) -> dict[str, float]:
        """Each class's percentage of the pixels that count."""
        return {measured.name: 100 * measured.pixels / self.included for measured in self.classes}
