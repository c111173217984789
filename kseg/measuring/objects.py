"""A row for every leaf and seed."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np
from PIL import Image

from kseg.counting.by_example.counter import Counter, Keep
from kseg.counting.by_example.example import Place, Places, with_kinds
from kseg.counting.by_example.view import Report
from kseg.counting.edits import SPOTS, THINGS, Edit, checked_edits, edited, shape_at
from kseg.counting.finding import find_shapes, holes_in, in_reading_order
from kseg.counting.found import Found, lying_within
from kseg.counting.reference import NO_REFERENCE, describe, recognize
from kseg.counting.rules import Reference, RuleKeywords, Rules
from kseg.measuring.measurement import ObjectMeasurement
from kseg.measuring.object_masks import class_number, crop_of, pieces_of, things_in
from kseg.measuring.tables import OBJECT_COLUMNS, object_row
from kseg.output import notebook, overlay, render
from kseg.output.records import Row, class_labels
from kseg.picture.picture import Picture
from kseg.picture.scale import Scale
from kseg.picture.selection import window
from kseg.picture.table import LEFT_OUT
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.models.legend import Legend, scale_in_force
from kseg.segmentation.result import Result
from kseg.segmentation.scores import tally_pixels
from kseg.segmentation.settings.signatures import with_keywords
from kseg.shapes.contours import Shape
from kseg.support import words
from kseg.support.arrays import Array
from kseg.support.checks import Point, checked_point
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property
from kseg.support.notes import Note, NoteKind

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Objects:
    """What `objects` finds: a `table` with a row for each, and H x W `labels` with their ids.

    With the rule `spots`, `found.spots` are the spots that lie on them, as objects of their own.

    >>> found = kseg.objects("leaves/a.jpg")
    >>> len(found), found.labels.shape
    (1, (225, 300))
    >>> found.overlay().save("numbered.png")
    """

    picture: Picture
    result: Result | None
    rules: Rules
    found: Found  # before edits
    counter: Counter  # for examples
    found_spots: Found | None = None
    edits: tuple[Edit, ...] = ()
    whole: "Objects | None" = None  # for the pieces of a class, the things that they lie on
    _colors: dict[Shape, Array] = field(default_factory=dict, repr=False)

    def changed(
        self,
        edits: Iterable[Edit] | None = None,
        *,
        like: Places = (),
        unlike: Iterable[Place] = (),
        **rules: Unpack[RuleKeywords],
    ) -> "Objects":
        """With other edits or rules, or more examples. The picture is not encoded again."""
        edits = self.edits if edits is None else checked_edits(edits)
        new = _taught(replace(self.rules, **rules), self.counter, like, unlike)
        if new.finding != self.rules.finding:
            return objects_by(self.result or self.picture, new, edits, self.counter)
        whole = self.whole and self.whole.changed(_of_things(edits), **vars(_for_things(new)))
        return replace(self, rules=new, edits=edits, whole=whole)

    @property
    def specks(self) -> int:
        """How many pieces were passed over as dust."""
        return self.found.specks

    @cached_property
    def spots(self) -> "Objects | None":
        """The pieces of the class `rules.spots` that lie on these objects."""
        if not self.found_spots:
            return None
        rules = replace(self.rules, of_class=self.rules.spots, spots=None, drop_edge=False)
        edits = tuple(edit for edit in self.edits if edit.level == SPOTS)
        found = self.found_spots
        return Objects(self.picture, self.result, rules, found, self.counter, None, edits, self)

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
        """The shapes that the edits leave, and those that they drop."""
        level = THINGS if self.rules.of_class is None else SPOTS
        edits = [edit for edit in self.edits if edit.level in ("", level)]
        return edited(self.found.at_least(self.rules.alike), edits, self.picture.size)

    @cached_property
    def _uncounted(self) -> list[Shape]:
        """The reference, and what was dropped by hand or by the edge."""
        counted = set(self.shapes)
        return [shape for shapes in self._edited for shape in shapes if shape not in counted]

    def _is_cut_off(self, shape: Shape) -> bool:
        frame = window(self.picture, crop_of(self.result))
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
            return self._thing_at(pointed[-1].points[0])
        if self.rules.examples:  # It is not like them, so it is not among the things.
            shapes = self.counter.looking_like(self.rules.reference)
        entire = [shape for shape in shapes if not self._is_cut_off(shape)]
        return recognize(self.rules.reference, entire, self._color, size)

    def _thing_at(self, point: Point) -> Shape | None:
        if self.rules.examples:
            return self.counter.outlined(point)
        return shape_at(self._edited[0], point, self.picture.size)

    def reference_at(self, point: Point, area: float, unit: str = "mm") -> Reference:
        """For `Rules.reference`: the object under a click, which has this real area."""
        shape = (self.whole or self)._thing_at(checked_point(point))
        if shape is None:
            raise ValueError("There is no object at that point.")
        if self._is_cut_off(shape):
            raise ValueError("The picture's edge cuts that object, so it cannot be the reference.")
        return describe(shape, self._color(shape), self.picture.size, area, unit)

    @property
    def known_area(self) -> Shape | None:
        """The reference, or else the model's card."""
        return self.reference if self.rules.reference or not self.result else self.result.card

    @property
    def scale(self) -> Scale | None:
        """The one in force: the reference's, the rules', the model's, or else the file's."""
        legend = (self.result.model.legend if self.result else Legend()).with_rules(self.rules)
        area = self.known_area.area if self.known_area else None
        return scale_in_force(legend, self.picture.stated_scale, area)

    @cached_property
    def shapes(self) -> list[Shape]:
        """Those that count. The first has id 1."""
        shapes = [shape for shape in self._edited[0] if shape is not self.reference]
        if self.reference and self.rules.examples:
            on_it = _painted([self.reference], self.picture)
            shapes = [shape for shape in shapes if not _commonest(on_it, shape)]
        if self.whole and self.whole.rules.spots:
            shapes = [part for shape in shapes for part in _on_each(self.whole.labels, shape)]
        elif self.whole and self.whole._uncounted:
            gone = _painted(self.whole._uncounted, self.picture)
            shapes = [shape for shape in shapes if not _commonest(gone, shape)]
        if self.rules.drop_edge:
            shapes = [shape for shape in shapes if not self._is_cut_off(shape)]
        if self.rules.within:
            shapes = lying_within(shapes, self.rules.within, self.picture.size)
        return in_reading_order(shapes)

    @property
    def counts(self) -> dict[str, int]:
        """By name, how many there are of each kind; empty unless the examples name kinds."""
        kinds = () if self.whole else self.rules.kinds
        return {kind: sum(shape.kind == kind for shape in self.shapes) for kind in kinds}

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
        is_spot = self.whole and self.whole.rules.spots
        if self.result and self.result.model.has_classes and not is_spot:
            names = list(self.result.model.classes)
            classes = class_labels(replace(self.result, labels=self._corrected(self.result)))
        spot_areas: dict[int | None, list[int]] = defaultdict(list)
        for spot in self.spots.measurements if self.spots else ():
            spot_areas[spot.on_object].append(spot.area)
        measured, retouched = [], self._with_edited_spots()
        by_hand = set(self._edited[0]) - set(self.found.shapes)
        for number, shape in enumerate(self.shapes, start=1):
            shares = {}
            if names:
                counts = np.bincount(classes[shape.box][shape.mask] + 1, None, len(names) + 1)[1:]
                shares = dict(zip(names, (counts / max(1, counts.sum())).tolist(), strict=True))
            holes, solid_area = holes_in(shape, self.found.mask)
            measured.append(
                ObjectMeasurement(
                    id=number,
                    kind=shape.kind,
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
                    holes=holes,
                    solid_area=solid_area,
                    on_object=_commonest(self.whole.labels, shape) if self.whole else None,
                    shares=shares,
                    spot_areas=tuple(spot_areas[number]) if self.spots else None,
                    is_corrected=shape in by_hand or number in retouched,
                )
            )
        return tuple(measured)

    def _with_edited_spots(self) -> set[int]:
        """The ids of the objects on which a spot was corrected."""
        if not self.spots:
            return set()
        changed = set(self.spots.found.shapes).symmetric_difference(self.spots._edited[0])
        return {_commonest(self.labels, spot) for spot in changed}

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
            notes.append(Note(f"Objects that may be clumps of several: {clumps}.", NoteKind.CLUMPS))
        if doubt := (self.whole or self).found.doubt(self.rules.alike):
            notes.append(doubt)
        if cut_off := sum(map(self._is_cut_off, self.shapes)):
            notes.append(f"Objects cut by the picture's edge: {cut_off}.")
        return tuple(notes)

    def _corrected(self, result: Result) -> Array:
        """Its labels without the things that do not count. A false spot joins its surroundings."""
        spots = self if self.whole else self.spots
        false_spots = spots._edited[1] if spots else []
        gone = (self.whole or self)._uncounted
        if self.whole and not self.whole.rules.spots:
            gone = gone + [shape for shape in self._uncounted if shape not in false_spots]
        if not (gone or false_spots or self.rules.examples):
            return result.labels
        labels = result.labels.copy()
        if self.rules.examples:
            labels[(self.whole or self).labels == 0] = LEFT_OUT
        if name := self.rules.of_class or self.rules.spots:
            of_spots = list(result.model.classes.values())[class_number(result.model, name)]
            for spot in false_spots:
                labels[spot.box][spot.mask] = _surrounding(result.labels, spot, of_spots)
        for shape in gone:
            labels[shape.box][shape.mask] = LEFT_OUT
        return labels

    def counted(self, result: Result) -> Result:
        """The result at the scale in force, without the reference and whatever was dropped."""
        model = result.model.described(objects=self.rules).described(scale=self.scale)
        result = replace(result, model=model, warnings=(*result.warnings, *self.notes))
        if (labels := self._corrected(result)) is result.labels:
            return result
        tally = tally_pixels(self.picture.pixels, labels, result.centers)
        return replace(result, labels=labels, scoring=tally)

    def overlay(self, side: int = 1400, chosen: Iterable[int] = ()) -> Image.Image:
        """The picture with each object outlined and numbered, and the `chosen` ids lit up."""
        shapes, kinds = self.shapes, self.rules.kinds
        return overlay.numbered(self.picture, shapes, self.known_area, side, set(chosen), kinds)


def _pointing(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    return tuple(edit for edit in edits if edit.kind == "reference")


def _of_things(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    return tuple(edit for edit in edits if edit.kind == "reference" or edit.level == THINGS)


def _commonest(ids: Array, shape: Shape) -> int:
    """The id that most of the shape lies on."""
    return int(np.bincount(ids[shape.box][shape.mask]).argmax())


def _on_each(ids: Array, shape: Shape) -> list[Shape]:
    """Its part on each object, so that a spot's area always counts for the thing that it is on."""
    under = ids[shape.box][shape.mask]
    if under.min() == under.max():
        return [shape] if under[0] else []
    return shape.parts(ids[shape.box] * shape.mask)


def _surrounding(labels: Array, shape: Shape, besides: list[int]) -> int:
    """The commonest counted label around the shape, besides those."""
    around = labels[tuple(slice(max(0, side.start - 2), side.stop + 2) for side in shape.box)]
    counts = np.bincount(around[(around >= 0) & ~np.isin(around, besides)])
    return int(counts.argmax()) if counts.any() else LEFT_OUT


def _painted(shapes: list[Shape], picture: Picture) -> Array:
    labels = np.zeros(picture.pixels.shape[:2], np.int32)
    for number, shape in enumerate(shapes, start=1):
        np.copyto(labels[shape.box], number, where=shape.mask)
    return labels


@with_keywords(Rules)
def objects(
    source: PictureLike | Result,
    rules: Rules | None = None,
    edits: Iterable[Edit] = (),
    *,
    like: Places = (),
    unlike: Iterable[Place] = (),
    **changes: Unpack[RuleKeywords],
) -> Objects:
    """Find and size things: on a plain background, in a result's included pixels, or by example.

    `like` and `unlike` are clicks (x, y) or boxes (left, top, right, bottom), as fractions of the
    picture. `like` may map the names of several kinds to theirs. The first use fetches 156 MB.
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
    counter = counter_for(result or picture)
    rules = _taught(rules, counter, like, unlike)
    return objects_by(result or picture, rules, checked_edits(edits), counter)


def counter_for(source: Picture | Result, keep: Keep | None = None) -> Counter:
    """For examples in a picture, or within a result's crop."""
    if isinstance(source, Result):
        return Counter(source.picture, crop_of(source), keep)
    return Counter(source, None, keep)


def _taught(rules: Rules, counter: Counter, like: Places, unlike: Iterable[Place]) -> Rules:
    if not (places := with_kinds(like, unlike)):
        return rules
    return replace(rules, examples=counter.taught(rules.examples, places))


def _for_things(rules: Rules) -> Rules:
    """For what the pieces of a class lie on."""
    return Rules(reference=rules.reference, examples=rules.examples, alike=rules.alike)


def objects_by(
    source: Picture | Result,
    rules: Rules,
    edits: tuple[Edit, ...],
    counter: Counter,
    report: Report = lambda done: None,
) -> Objects:
    """`objects`, for checked arguments. A count by example reports the fraction that is done."""
    result, picture = (source, source.picture) if isinstance(source, Result) else (None, source)
    whole, spots = None, None
    if rules.of_class is not None:
        found = pieces_of(result, rules.of_class, rules.split, rules.smallest, fills_holes=True)
        with suppress(PictureError):  # With no background, the pieces lie on nothing.
            whole = objects_by(source, _for_things(rules), _of_things(edits), counter, report)
    elif rules.examples:
        matches = counter.matches(rules.examples, report)
        found = Found.of_matches(matches, rules.smallest, picture.pixels.shape[:2])
    else:
        mask = things_in(picture, result, has_spots=bool(rules.spots))
        shapes, specks = find_shapes(mask, rules.split, rules.smallest)
        found = Found(tuple(shapes), specks, mask)
    if rules.spots:
        # Without their holes, so that the spots' areas add up to their class's share.
        spots = pieces_of(result, rules.spots, rules.split, rules.smallest_spot, fills_holes=False)
    return Objects(picture, result, rules, found, counter, spots, edits, whole)
