"""A row for every leaf and seed."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from kseg.color.spaces import to_hex
from kseg.counting.edits import Edit, checked_edits, edited, shape_at
from kseg.counting.finding import find_shapes, in_reading_order
from kseg.counting.reference import describe, recognize
from kseg.counting.rules import Reference, Rules
from kseg.output import overlay
from kseg.output.records import Row, class_labels, in_units
from kseg.picture.picture import Picture, as_picture, rim_of
from kseg.picture.scale import Scale
from kseg.picture.selection import Crop, cropped, window
from kseg.picture.table import LEFT_OUT
from kseg.segmentation.models.base import Model
from kseg.segmentation.models.legend import Legend, scale_in_force
from kseg.segmentation.result import Result
from kseg.segmentation.scores import tally_pixels
from kseg.shapes.background import plain_background
from kseg.shapes.contours import Shape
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
_COLUMNS = "id area length width perimeter roundness x y red green blue hex edge clump".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Objects:
    picture: Picture
    result: Result | None
    rules: Rules
    found: tuple[Shape, ...]  # before edits
    specks: int  # passed over as dust
    edits: tuple[Edit, ...] = ()
    whole: "Objects | None" = None  # for the patches of a class, the things that they lie on
    _colors: dict[Shape, Array] = field(default_factory=dict, repr=False)

    def changed(self, edits: Iterable[Edit] | None = None, **rules: Any) -> "Objects":
        """With other edits or rules. It is quick unless the objects must be found afresh."""
        edits = self.edits if edits is None else checked_edits(edits)
        new = replace(self.rules, **rules)
        if any(
            getattr(new, n) != getattr(self.rules, n) for n in ("of_class", "split", "smallest")
        ):
            return objects(self.result or self.picture, new, edits)
        whole = self.whole and self.whole.changed(_pointing(edits), reference=new.reference)
        return replace(self, rules=new, edits=edits, whole=whole)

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
            own.start <= edge.start or own.stop >= edge.stop
            for own, edge in zip(shape.box, frame, strict=True)
        )

    def _color(self, shape: Shape) -> Array:
        if shape not in self._colors:
            own, visible = shape.mask, self.picture.visible
            if visible is not None and (shown := own & visible[shape.box]).any():
                own = shown
            pixels = self.picture.pixels[shape.box].reshape(-1, 3).compress(own.ravel(), axis=0)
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
        shape = shape_at(self.shapes, checked_point(point), self.picture.size)
        return self.shapes.index(shape) + 1 if shape else None

    @cached_property
    def rows(self) -> list[Row]:
        scale, rows = self.scale, []
        classes = class_labels(self.result) if self.result else None
        names = list(self.result.model.classes) if self.result else []
        for number, shape in enumerate(self.shapes, start=1):
            lengths = dict(zip(_COLUMNS[2:5], (*shape.extent, shape.perimeter), strict=True))
            color, center = self._color(shape), shape.center
            values = (
                number,
                shape.area,
                *(round(length, 2) for length in lengths.values()),
                round(shape.roundness, 3),
                *(round(value, 1) for value in (center.real, center.imag, *color.tolist())),
                to_hex(color),
                self._is_cut_off(shape),
                shape.is_clump,
            )
            row: Row = dict(zip(_COLUMNS, values, strict=True))
            row |= in_units("area", shape.area, scale, 2)
            for name, length in lengths.items():
                row |= in_units(name, length, scale, 1)
            if scale:
                row["scale"] = str(scale)
            if self.whole:
                under = np.bincount(self.whole.labels[shape.box][shape.mask])
                row["on object"] = int(under.argmax()) or None
            if classes is not None:
                counts = np.bincount(classes[shape.box][shape.mask] + 1, None, len(names) + 1)[1:]
                shares = (100 * counts / max(1, counts.sum())).round(4).tolist()
                row |= {f"{n}: share (%)": one for n, one in zip(names, shares, strict=True)}
            rows.append(row)
        return rows

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=None if self.rows else _COLUMNS)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [NO_REFERENCE] if self.rules.reference and not self.reference else []
        if clumps := sum(shape.is_clump for shape in self.shapes):
            notes.append(f"Objects that may be clumps of several: {clumps}.")
        if cut_off := sum(map(self._is_cut_off, self.shapes)):
            notes.append(f"Objects cut by the picture's edge: {cut_off}.")
        return tuple(notes)

    @property
    def summary(self) -> Row:
        """What the objects add to their picture's row."""
        areas, scale = [shape.area for shape in self.shapes], self.scale
        row: Row = {"objects": len(areas)}
        for title, area in ("objects' area", sum(areas)), ("median object", np.median(areas or 0)):
            row |= {f"{title} (pixels)": float(area)} | in_units(title, float(area), scale, 2)
        return row | {"specks ignored": self.specks, "scale": str(scale or "")}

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
    names = [one.casefold() for one in model.classes]
    if name.casefold() not in names:
        raise PictureError(f"No class is {name!r}; they are {', '.join(model.classes)}.")
    return names.index(name.casefold())


def objects(
    source: Picture | Array | Result,
    rules: Rules | None = None,
    edits: Iterable[Edit] = (),
    **changes: Any,
) -> Objects:
    """The things on a picture's plain background, or in a result's included pixels.

    The rules are the model's unless given; keywords change single ones, as in `Rules`.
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
