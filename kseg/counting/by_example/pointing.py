"""What a click or a box means: the one thing that it points at."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.counting.by_example.candidates import CLICK, Candidate, candidates_at, in_box
from kseg.counting.by_example.view import Region, View
from kseg.features.sam.encoder import CELL
from kseg.support.arrays import Array, map_spans

SAME_SIZE = 2.5  # Things whose widths differ by less than this factor are looked for together.
_SIDE = 256  # of a view around a click, in its own pixels
_SMALLEST_SIDE, _STEP = 40, 3  # of the part of the picture that it shows, and of the next one
_WIDTHS = 3.5  # how many of a known thing's widths such a part spans
# Score times stability: under the first a click met only background, and from the second on an
# outline of the expected size is taken at once.
_NOTHING, _SURE = 0.1, 0.6
# For the log of each. A click on a seed is also on its heap and its tray, which stand out less.
_FOR_CONTRAST, _FOR_WIDTH = 0.5, -0.4
_MOST_OF_PICTURE = 0.9  # A wider and taller outline is the background.


class Pointed(NamedTuple):
    """An outline, with the view that it was found in."""

    candidate: Candidate
    view: View

    @property
    def corners(self) -> Array:
        """2 x 2: those of its tight box, as x and y in the picture's pixels."""
        return self.view.unplaced(self.candidate.corners)


class Pointer:
    """Outlines single things in the `frame` of H x W x 3 pixels. Places are in those pixels."""

    def __init__(self, pixels: Array, frame: Region, gain: float) -> None:
        self._pixels, self._frame, self._gain = pixels, frame, gain
        self._first, self._last = np.reshape(frame, (2, 2))

    def view_around(self, center: Array, side: float, zoom: float | None = None) -> View:
        """Of a square, moved or cut to lie in the frame."""
        first, last = self._first, self._last
        sides = np.minimum(max(math.ceil(side), 2), last - first)
        corner = np.clip(np.rint(center - sides / 2), first, last - sides).astype(int)
        left, top, right, bottom = map(int, (*corner, *(corner + sides)))
        zoom = zoom or _SIDE / max(math.sqrt(sides.prod()), sides.max() / 2)
        return View(self._pixels, (left, top, right, bottom), self._frame, zoom, self._gain)

    def _readings(self, point: Array, side: float) -> list[Pointed]:
        view = self.view_around(point, side)
        place = view.placed(point)
        [candidates] = candidates_at(view, place[None, None], CLICK, max(view.size) // CELL)
        most = _MOST_OF_PICTURE * (self._last - self._first)
        readings = [Pointed(each, view) for each in candidates if each.holds(place)]
        return [
            reading
            for reading in readings
            if not (
                reading.candidate.is_cut_off and (np.diff(reading.corners, axis=0) > most).all()
            )
        ]

    def at_size(self, point: Array, across: float) -> Pointed | None:
        """The thing at a click, if one of about this width is there."""

        def off_size(reading: Pointed) -> float:
            return abs(math.log(reading.candidate.looks.across / across))

        readings = self._readings(point, _WIDTHS * across)
        readings = [each for each in readings if off_size(each) < math.log(SAME_SIZE)]
        return max(
            readings, key=lambda each: each.candidate.score - off_size(each) / 4, default=None
        )

    def clicked(self, point: Array, expected: Sequence[float] = ()) -> Pointed | None:
        """The thing at a click. It is first tried at each `expected` width, and then at any."""
        for across in expected:
            if (reading := self.at_size(point, across)) and _sureness(reading) > _SURE:
                return reading
        sides = [_SMALLEST_SIDE]
        while sides[-1] < max(self._last - self._first):
            sides.append(_STEP * sides[-1])
        each = map_spans(lambda n: self._readings(point, sides[n.start]), len(sides), 1, True)
        best = max((reading for readings in each for reading in readings), key=_merit, default=None)
        return best if best and _sureness(best) > _NOTHING else None

    def boxed(self, corners: Array, side: float = 0, zoom: float | None = None) -> Pointed | None:
        """The thing that a 2 x 2 box fits, in a view of its own unless one is described."""
        sides = corners[1] - corners[0]
        side = max(side, _WIDTHS * math.sqrt(sides.prod()), 1.5 * sides.max())
        view = self.view_around(corners.mean(axis=0), side, zoom)
        candidate = in_box(view, view.placed(corners))
        return candidate and Pointed(candidate, view)


def _sureness(reading: Pointed) -> float:
    return reading.candidate.score * reading.candidate.stability


def _merit(reading: Pointed) -> float:
    candidate, looks = reading.candidate, reading.candidate.looks
    by_contrast = _FOR_CONTRAST * math.log(np.linalg.norm(looks.contrast) + 2)
    by_width = _FOR_WIDTH * math.log(looks.across)
    return candidate.score + candidate.stability + float(looks.fullness) + by_contrast + by_width
