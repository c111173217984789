"""A row for every leaf and seed."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np
from PIL import Image

from kseg.counting.edits import Edit, checked_edits, edited, shape_at
from kseg.counting.finding import find_shapes, in_reading_order
from kseg.counting.reference import describe, recognize
from kseg.counting.rules import Reference, RuleKeywords, Rules
from kseg.measuring.measurement import ObjectMeasurement
from kseg.measuring.tables import OBJECT_COLUMNS, object_row
from kseg.output import notebook, overlay, render
from kseg.output.records import Row, class_labels
from kseg.picture.picture import Picture, rim_of
from kseg.picture.scale import Scale
from kseg.picture.selection import Crop, cropped, window
from kseg.picture.table import LEFT_OUT
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.legend import Legend, scale_in_force
from kseg.segmentation.result import Result
from kseg.segmentation.scores import tally_pixels
from kseg.segmentation.settings.signatures import with_keywords
from kseg.shapes.background import plain_background
from kseg.shapes.contours import Shape
from kseg.support import words
from kseg.support.arrays import Array
from kseg.support.checks import Point, checked_point
from kseg.support.errors import PictureError
from kseg.support.notes import Note, NoteKind

if TYPE_CHECKING:
    import pandas as pd

NO_REFERENCE = Note(
    "The reference was not found, so there are no real sizes.", NoteKind.NO_REFERENCE
)
_PATCH = 1e-5  # of the picture: the smallest patch of a class, as lesions come in every size


@dataclass(frozen=True, eq=False, repr=False)
class Objects:
    """What `objects` finds: a `table` with a row for each, and H x W `labels` with their ids.

    >>> found = kseg.objects("leaves/a.jpg")
    >>> len(found), found.labels.shape
    (1, (225, 300))
    >>> found.overlay().save("numbered.png")
    """

    picture: Picture
    result: Result | None
    rules: Rules
    found: tuple[Shape, ...]  # before edits
    specks: int  # passed over as dust
    edits: tuple[Edit, ...] = ()
    whole: "Objects | None" = None  # for the patches of a class, the things that they lie on
    _colors: dict[Shape, Array] = field(default_factory=dict, repr=False)

    def changed(
        self, edits: Iterable[Edit] | None = None, **rules: Unpack[RuleKeywords]
    ) -> "Objects":
        """With other edits or rules. It is quick unless the objects must be found afresh."""
        edits = self.edits if edits is None else checked_edits(edits)
        new = replace(self.rules, **rules)
        if any(
            getattr(new, n) != getattr(self.rules, n) for n in ("of_class", "split", "smallest")
        ):
            return objects(self.result or self.picture, new, edits)
        whole = self.whole and self.whole.changed(_pointing(edits), reference=new.reference)
        return replace(self, rules=new, edits=edits, whole=whole)

    def __repr__(self) -> str:
        scale = f", {self.scale}" if self.scale else ", in pixels"
        return f"<kseg.Objects: {words.counted(len(self), 'object')}{scale}>"

    def _repr_html_(self) -> str:
        images = {
            "The picture": render.original(self.picture.as_taken.reduced(notebook.SIDE)),
            "Its objects": self.overlay(notebook.SIDE),
        }
        return notebook.pictures_html(self, images, self.table.to_html(index=False, max_rows=10))

    def __len__(self) -> int:
        return len(self.shapes)

    def __bool__(self) -> bool:
        return True

    @cached_property
    def _edited(self) -> tuple[list[Shape], list[Shape]]:
        return edited(self.found, self.edits, self.picture.size)

    def _is_cut_off(self, shape: Shape) -> bool:
        frame = window(self.picture, _crop(self.result))
        return any(
            span.start <= edge.start or span.stop >= edge.stop
            for span, edge in zip(shape.box, frame, strict=True)
        )

    def _color(self, shape: Shape) -> Array:
        if shape not in self._colors:
            mask, visible = shape.mask, self.picture.visible
            if visible is not None and (shown := mask & visible[shape.box]).any():
                mask = shown
            pixels = self.picture.pixels[shape.box].reshape(-1, 3).compress(mask.ravel(), axis=0)
            self._colors[shape] = np.einsum("nc->c", pixels, dtype=np.int64) / len(pixels)
        return self._colors[shape]

    @cached_property
    def reference(self) -> Shape | None:
        """The object of known area, if the rules have one and it is in this picture."""
        if self.whole or not self.rules.reference:
            return self.whole.reference if self.whole else None
        shapes, size = self._edited[0], self.picture.size
        if pointed := _pointing(self.edits):
            return shape_at(shapes, pointed[-1].points[0], size)
        entire = [shape for shape in shapes if not self._is_cut_off(shape)]
        return recognize(self.rules.reference, entire, self._color, size)

    def reference_at(self, point: Point, area: float, unit: str = "mm") -> Reference:
        """For `Rules.reference`: the object under a click, which has this real area."""
        things = self.whole or self
        shape = shape_at(things._edited[0], checked_point(point), self.picture.size)
        if shape is None:
            raise ValueError("There is no object at that point.")
        if self._is_cut_off(shape):
            raise ValueError("The picture's edge cuts that object, so it cannot be the reference.")
        return describe(shape, self._color(shape), self.picture.size, area, unit)

    @property
    def scale(self) -> Scale | None:
        """The one in force: the reference's, the rules', the model's, or else the file's."""
        legend = (self.result.model.legend if self.result else Legend()).with_rules(self.rules)
        area = self.reference.area if self.reference else None
        return scale_in_force(legend, self.picture.stated_scale, area)

    @cached_property
    def shapes(self) -> list[Shape]:
        """Those that count. The first has id 1."""
        shapes = [shape for shape in self._edited[0] if shape is not self.reference]
        if self.whole and self.reference:
            on_it = _painted([self.reference], self.picture)
            shapes = [shape for shape in shapes if not on_it[shape.box][shape.mask].any()]
        if self.rules.drop_edge:
            shapes = [shape for shape in shapes if not self._is_cut_off(shape)]
        return in_reading_order(shapes)

    @cached_property
    def labels(self) -> Array:
        """H x W int32: 0 for none, then each object's id."""
        return _painted(self.shapes, self.picture)

    def id_at(self, point: Point) -> int | None:
        """The id of the object under a click, if there is one."""
        shape = shape_at(self.shapes, checked_point(point), self.picture.size)
        return self.shapes.index(shape) + 1 if shape else None

    @cached_property
    def measurements(self) -> tuple[ObjectMeasurement, ...]:
        """Each object's numbers, in the order of their ids."""
        names: list[str] = []
        if self.result and self.result.model.has_classes:
            names, classes = list(self.result.model.classes), class_labels(self.result)
        measured = []
        for number, shape in enumerate(self.shapes, start=1):
            on_object, shares = None, {}
            if self.whole:
                on_object = int(np.bincount(self.whole.labels[shape.box][shape.mask]).argmax())
            if names:
                counts = np.bincount(classes[shape.box][shape.mask] + 1, None, len(names) + 1)[1:]
                shares = dict(zip(names, (counts / max(1, counts.sum())).tolist(), strict=True))
            measured.append(
                ObjectMeasurement(
                    id=number,
                    area=shape.area,
                    length=shape.extent[0],
                    width=shape.extent[1],
                    perimeter=shape.perimeter,
                    roundness=shape.roundness,
                    x=shape.center.real,
                    y=shape.center.imag,
                    color=tuple(self._color(shape).tolist()),
                    is_cut_off=self._is_cut_off(shape),
                    is_clump=shape.is_clump,
                    on_object=on_object,
                    shares=shares,
                )
            )
        return tuple(measured)

    @cached_property
    def rows(self) -> list[Row]:
        """The table, as a dictionary for each object."""
        scale = self.scale
        return [object_row(measured, scale) for measured in self.measurements]

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each object. Sizes are in pixels, and with a scale also in its unit."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=None if self.rows else OBJECT_COLUMNS)

    @property
    def notes(self) -> tuple[str, ...]:
        """Reasons to check the count."""
        notes: list[str] = [NO_REFERENCE] if self.rules.reference and not self.reference else []
        if clumps := sum(shape.is_clump for shape in self.shapes):
            notes.append(f"Objects that may be clumps of several: {clumps}.")
        if cut_off := sum(map(self._is_cut_off, self.shapes)):
            notes.append(f"Objects cut by the picture's edge: {cut_off}.")
        return tuple(notes)

    def counted(self, result: Result) -> Result:
        """The result at the scale in force, without the reference and whatever was dropped."""
        model = result.model.described(objects=self.rules).described(scale=self.scale)
        result = replace(result, model=model, warnings=(*result.warnings, *self.notes))
        gone = {*self._edited[0], *self._edited[1], self.reference} - {*self.shapes, None}
        if not gone:
            return result
        labels = result.labels.copy()
        for shape in filter(None, gone):
            labels[shape.box][shape.mask] = LEFT_OUT
        tally = tally_pixels(self.picture.pixels, labels, result.centers)
        if not tally.counts.any():
            raise PictureError(
                "Nothing is left to measure besides the reference and dropped objects."
            )
        return replace(result, labels=labels, scoring=tally)

    def overlay(self, side: int = 1400, chosen: Iterable[int] = ()) -> Image.Image:
        """The picture with each object outlined and numbered, and the `chosen` ids lit up."""
        return overlay.numbered(self.picture, self.shapes, self.reference, side, set(chosen))


def _pointing(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    return tuple(edit for edit in edits if edit.kind == "reference")


def _painted(shapes: list[Shape], picture: Picture) -> Array:
    labels = np.zeros(picture.pixels.shape[:2], np.int32)
    for number, shape in enumerate(shapes, start=1):
        np.copyto(labels[shape.box], number, where=shape.mask)
    return labels


def _crop(result: Result | None) -> Crop:
    return result.model.settings.crop if result else None


def _things(picture: Picture, result: Result | None) -> Array:
    """What a result includes, or if it has left out no background, what is on the plain one."""
    crop = _crop(result)
    inside, part = window(picture, crop), cropped(picture, crop)
    if result:
        has_rule = result.model.ignored or result.model.settings.background is not None
        if has_rule and (included := result.labels >= 0)[inside].mean() < 1:
            return included
    mask, shown = np.zeros(picture.pixels.shape[:2], bool), part.visible
    if shown is not None and shown.mean() < 0.7:
        rim = rim_of(shown)
        if rim.mean() < 0.1:  # It has been cut out already.
            mask[inside] = shown
            return mask
    if (background := plain_background(part)) is None:
        raise PictureError(
            "Found no plain background to tell the objects from. Crop the picture to it, or mark "
            "a colour or a class as background."
        )
    mask[inside] = ~background if shown is None else shown & ~background
    return mask


def class_number(model: Model, name: str) -> int:
    """A class's place among the model's, whatever its case. Raises PictureError."""
    names = [known.casefold() for known in model.classes]
    if name.casefold() not in names:
        raise PictureError(f"No class is {name!r}; they are {', '.join(model.classes)}.")
    return names.index(name.casefold())


@with_keywords(Rules)
def objects(
    source: PictureLike | Result,
    rules: Rules | None = None,
    edits: Iterable[Edit] = (),
    **changes: Unpack[RuleKeywords],
) -> Objects:
    """Find and size the things on a picture's plain background, or in a result's included pixels.

    The rules are the model's unless given; keywords change single ones, as in `Rules`. `edits` are
    corrections by hand. Sizes are in pixels, and with a scale also in its unit.

    >>> found = kseg.objects("leaves/a.jpg", scale=kseg.Scale.of_dpi(300), unit="cm")
    >>> "area (cm²)" in found.table
    True
    """
    result = source if isinstance(source, Result) else None
    picture = source.picture if isinstance(source, Result) else as_picture(source)
    if picture.size != picture.pixels.shape[1::-1]:
        raise ValueError("objects are measured at full size, not on a reduced copy")
    rules = replace(rules or (result and result.model.legend.objects) or Rules(), **changes)
    edits, smallest, whole = checked_edits(edits), rules.smallest, None
    if rules.of_class is None:
        mask = _things(picture, result)
    elif result is None:
        raise ValueError("of_class needs a result, from kseg.segment or kseg.apply")
    else:
        mask = class_labels(result) == class_number(result.model, rules.of_class)
        smallest = max(5, _PATCH * mask.size) if smallest is None else smallest
        with suppress(PictureError):  # With no background, patches lie on nothing.
            whole = objects(source, Rules(reference=rules.reference), _pointing(edits))
    shapes, specks = find_shapes(mask, rules.split, smallest)
    return Objects(picture, result, rules, tuple(shapes), specks, edits, whole)
