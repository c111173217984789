"""One picture, in which examples are given and all that is like them is found."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kseg.color.spaces import to_lab
from kseg.counting.by_example.candidates import in_box
from kseg.counting.by_example.edges import settled
from kseg.counting.by_example.example import (
    Example,
    Place,
    added,
    check_kinds,
    checked_place,
    fingerprint,
)
from kseg.counting.by_example.likeness import Sought
from kseg.counting.by_example.pointing import SAME_SIZE, Pointed, Pointer
from kseg.counting.by_example.search import Find, Search, check_count, without_rivals
from kseg.counting.by_example.view import Report, View, gain_for, view_size, zoom_for
from kseg.counting.edits import shape_at
from kseg.counting.rules import Reference
from kseg.picture.picture import Picture
from kseg.picture.selection import Crop, window
from kseg.shapes.contours import Shape, shapes_in
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array, checkpoint, without_blas_threads
from kseg.support.caching import Key
from kseg.support.checks import Point
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property

Keep = Callable[[Key, Callable[[], View]], View]

_FLAT = 1  # in Lab: what differs less from its surroundings cannot be seen
_GIVEN = 99.0  # the logit of an example in its own picture
_CONTEXT = 320  # pixels of a view: the side of what the network sees when it describes an example
_COARSER, _FINER = 0.8, 1.5  # times the zoom that suits: a view between them will do
_REFERENCE_SIDE, _REFERENCE_TRIES = 200, 4


class Match(NamedTuple):
    """A thing, and how like the examples it is, from 0 to 1."""

    shape: Shape
    likeness: float


def _by_size(examples: Sequence[Example]) -> list[list[Example]]:
    """Groups of about one size. The first of each sets its zoom, so more examples keep the view."""
    groups: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: example.kind is None):

        def gap(group: list[Example], example: Example = example) -> float:
            low, high = example.sizes_in(group[0].pixels)
            return max(low / group[0].across, group[0].across / high)

        nearest = min(groups, key=gap, default=None)
        if nearest and (example.kind is None or gap(nearest) < SAME_SIZE):
            nearest.append(example)
        else:
            groups.append([example])
    return groups


def _fits(shape: Shape, corners: Array) -> bool:
    """Whether most of its box lies in the 2 x 2 one, and it fills a good part of that."""
    own = np.array([[shape.left, shape.top], [shape.box[1].stop, shape.box[0].stop]])
    shared = (np.minimum(own[1], corners[1]) - np.maximum(own[0], corners[0])).clip(0).prod()
    own_area, area = (np.diff(box, axis=0).prod() for box in (own, corners))
    return bool(shared > own_area / 2 and shared > area / 4)


def _unseen(done: float) -> None:
    pass


def _of_part(report: Report, number: int, parts: int, done: float) -> None:
    report((number + done) / parts)


class Counter:
    """It keeps the encoded picture, or has `keep` do so, so that a further example is quick."""

    def __init__(
        self,
        picture: Picture,
        crop: Crop = None,
        keep: Keep | None = None,
    ) -> None:
        self._picture, self._keep = picture.as_taken, keep
        self._size, self._count = np.array(picture.size), math.prod(picture.size)
        rows, columns = self._inside = window(picture, crop)
        self._frame = columns.start, rows.start, columns.stop, rows.stop
        self._views: dict[Key, View] = {}
        self._outlined: dict[tuple[Point, float], Shape | None] = {}

    @cached_property
    def _pixels(self) -> Array:
        return shown_pixels(self._picture)

    @cached_property
    def _gain(self) -> float:
        return gain_for(self._pixels[self._inside])

    @cached_property
    def _pointer(self) -> Pointer:
        return Pointer(self._pixels, self._frame, self._gain)

    @cached_property
    def fingerprint(self) -> str:
        """That of the examples that were given in this picture."""
        return fingerprint(self._pixels)

    def _width_here(self, example: Example) -> float:
        return math.sqrt(math.prod(example.sizes_in(self._count)))

    def _zoom(self, across: float, smallest: float = math.inf) -> float:
        return zoom_for(across, self._pixels[self._inside][..., 0].size, smallest)

    def _view(self, zoom: float) -> View:
        key = View, self.fingerprint, self._frame, view_size(self._frame, zoom)

        make = partial(View, self._pixels, self._frame, self._frame, zoom, self._gain)
        if self._keep:
            return self._keep(key, make)
        if key not in self._views:
            self._views[key] = make()
        return self._views[key]

    def _pointed(self, place: Array, is_wanted: bool, widths: Sequence[float]) -> Pointed | None:
        if len(place) == 2:
            return self._pointer.boxed(place)
        if is_wanted:
            return self._pointer.clicked(place[0], widths)
        # What was wrongly counted is of the examples' size, and may have no outline of its own.
        readings = (self._pointer.at_size(place[0], across) for across in widths)
        usual = place + np.array([[-0.5], [0.5]]) * min(widths)
        return next(filter(None, readings), None) or self._pointer.boxed(usual)

    @without_blas_threads()
    def example(self, place: Place, kind: str | None, earlier: Sequence[Example]) -> Example:
        """The thing at a click or in a box. Raises PictureError if there is none."""
        corners = np.reshape(place, (-1, 2)) * self._size
        point, (first, last) = corners.mean(axis=0), np.reshape(self._frame, (2, 2))
        if (point < first).any() or (point > last).any():
            raise PictureError("That example lies outside the crop.")
        widths = [self._width_here(group[0]) for group in _by_size(earlier)]
        pointed = self._pointed(corners.clip(first, last), kind is not None, widths)
        if pointed and (kind is None or np.linalg.norm(pointed.candidate.looks.contrast) > _FLAT):
            # It is described at the zoom at which it will be looked for.
            across = float(pointed.candidate.looks.across)
            usual = min(widths, key=lambda width: abs(math.log(width / across)), default=across)
            is_usual = kind is None or 1 / SAME_SIZE < usual / across < SAME_SIZE
            zoom = self._zoom(usual if is_usual else across, math.inf if kind is None else across)
            if described := self._pointer.boxed(pointed.corners, _CONTEXT / zoom, zoom):
                box = (pointed.corners / self._size).clip(0, 1).ravel()
                looks = described.candidate.looks._replace(across=np.array(across))
                return Example.of(kind, self._pixels, tuple(point / self._size), box, looks)
        raise PictureError(
            "Found no thing to outline there. Click inside one, or draw a box around it."
        )

    def taught(
        self, examples: Iterable[Example], places: Iterable[tuple[Place, str | None]]
    ) -> tuple[Example, ...]:
        """With one more for each click or box and its kind. It replaces any of the same thing."""
        known = tuple(examples)
        checked = [(checked_place(place), kind) for place, kind in places]
        check_kinds([*(example.kind for example in known), *(kind for _, kind in checked)])
        for place, kind in checked:
            known = added(known, self.example(place, kind, known))
        if checked and not known:
            raise ValueError("Every example was also given as one not to count.")
        return known

    def searches(
        self, examples: Sequence[Example], report: Report = _unseen
    ) -> Iterator[tuple[list[Example], Search]]:
        """One for each group of examples of about one size. They share a view where they can."""
        groups, zooms = _by_size(examples), list[float]()
        for number, group in enumerate(groups):
            widths = [self._width_here(each) for each in group if each.kind is not None]
            own = self._zoom(widths[0], min(widths))
            zooms.append(next((zoom for zoom in zooms if _COARSER < zoom / own < _FINER), own))
            sought = Sought.of(group, self._count)
            of_part = partial(_of_part, report, number, len(groups))
            yield group, Search(self._view(zooms[-1]), sought, of_part)

    def _finds(self, group: Sequence[Example], search: Search) -> list[Find]:
        view = search.view
        finds = search.finds()
        for example in group:
            if example.picture == self.fingerprint and example.kind is not None:
                corners = view.placed(np.reshape(example.box, (2, 2)) * self._size)
                if (corners[0] < view.size).all() and (corners[1] > 0).all():
                    given = in_box(view, corners.clip(0, view.size))
                    finds += [Find(_GIVEN, example.kind, given)] if given else []
        return without_rivals(finds, view)

    @without_blas_threads()
    def matches(self, examples: Sequence[Example], report: Report = _unseen) -> list[Match]:
        """All that is at all like the examples, the likeliest first. None overlaps another."""
        rated = list[tuple[float, Shape]]()
        for group, search in self.searches(examples, report):
            view, finds = search.view, self._finds(group, search)
            check_count(sum(find.logit > 0 for find in finds))
            things = np.zeros(view.lab.shape[:2], bool)
            for logit, _, candidate in finds:
                things[candidate.box] |= (candidate.logits > 0) & (logit > 0)
            for logit, kind, candidate in finds:
                checkpoint.get()()
                if shape := settled(candidate, view, self._pixels, things):
                    rated.append((logit, replace(shape, kind=kind)))
        unwanted = [
            np.reshape(example.box, (2, 2)) * self._size
            for example in examples
            if example.kind is None and example.picture == self.fingerprint
        ]
        return [
            match
            for match in self._apart(sorted(rated, key=lambda pair: -pair[0]))
            if match.likeness == 1 or not any(_fits(match.shape, box) for box in unwanted)
        ]

    def _apart(self, rated: Sequence[tuple[float, Shape]]) -> Iterable[Match]:
        """Each keeps the pixels that no likelier one has, unless those are the fewer."""
        visible = self._picture.visible
        is_free = np.ones(self._pixels.shape[:2], bool) if visible is None else visible.copy()
        for logit, shape in rated:
            own = shape.mask & is_free[shape.box]
            if 2 * np.count_nonzero(own) > shape.area:
                is_free[shape.box] &= ~own
                [kept] = shapes_in(own.view(np.uint8), shape.top, shape.left)
                yield Match(replace(kept, kind=shape.kind), 1 / (1 + math.exp(-logit)))

    @without_blas_threads()
    def outlined(self, point: Point, across: float = 0) -> Shape | None:
        """The one thing at a click, of whatever kind; with `across`, of about that width."""
        if (point, across) not in self._outlined:
            place, pointer = self._size * point, self._pointer
            pointed = pointer.at_size(place, across) if across else pointer.clicked(place)
            pointed = pointed and pointer.boxed(pointed.corners)
            self._outlined[point, across] = pointed and settled(*pointed, self._pixels, None)
        return self._outlined[point, across]

    def looking_like(self, reference: Reference) -> list[Shape]:
        """The things at the few places that have most nearly the reference's colour."""
        from scipy.ndimage import uniform_filter
        from skimage.feature import peak_local_max

        small = shrunk(self._pixels, _REFERENCE_SIDE)
        lab, wanted = to_lab(small.reshape(-1, 3).T), to_lab(np.array(reference.color)[:, None])
        gaps = np.linalg.norm(lab - wanted, axis=0).reshape(small.shape[:2])
        side = max(1, round(math.sqrt(reference.share * gaps.size) / 2))
        closeness = 1 / (1 + uniform_filter(gaps, side))
        cells = peak_local_max(closeness, side, exclude_border=False, num_peaks=_REFERENCE_TRIES)
        across, shapes = 2 * math.sqrt(reference.share * self._count / math.pi), list[Shape]()
        for x, y in ((cells + 0.5) / gaps.shape)[:, ::-1].tolist():
            is_known = shape_at(shapes, (x, y), self._picture.size)
            if not is_known and (shape := self.outlined((x, y), across)):
                shapes.append(shape)
        return shapes
