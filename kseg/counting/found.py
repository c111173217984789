"""What the rules find in a picture, before any correction by hand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kseg.counting.by_example.counter import Match
from kseg.shapes.contours import Shape
from kseg.support.arrays import Array
from kseg.support.checks import Point
from kseg.support.notes import Note, NoteKind

_NEARLY = 0.15  # of likeness, to either side of the limit: such a thing could go either way
_LEAST_DOUBTFUL, _DOUBTFUL_SHARE = 2, 0.1  # Fewer of those, or a smaller share, is usual.


class Found(NamedTuple):
    """The shapes have their holes filled. Where they are solid, `mask` is true."""

    shapes: tuple[Shape, ...]
    specks: int  # passed over as dust
    mask: Array
    likeness: tuple[float, ...] | None = None  # of each to the examples, if there are any

    @classmethod
    def of_matches(
        cls, matches: Sequence[Match], smallest: float | None, size: tuple[int, ...]
    ) -> "Found":
        """In a picture of that height and width."""
        from scipy.ndimage import binary_fill_holes

        mask = np.zeros(size, bool)
        for shape, _ in matches:
            mask[shape.box] |= shape.mask

        def filled(shape: Shape) -> Shape:
            return replace(
                shape, mask=shape.mask | binary_fill_holes(shape.mask) & ~mask[shape.box]
            )

        kept = [(filled(shape), likeness) for shape, likeness in matches]
        kept = [(shape, likeness) for shape, likeness in kept if shape.area >= (smallest or 0)]
        shapes, likeness = zip(*kept, strict=True) if kept else ((), ())
        return cls(shapes, len(matches) - len(kept), mask, likeness)

    def at_least(self, alike: float) -> list[Shape]:
        """Those that are so like the examples, or all of them if there are no examples."""
        likeness = self.likeness or [1] * len(self.shapes)
        return [shape for shape, own in zip(self.shapes, likeness, strict=True) if own >= alike]

    def doubt(self, alike: float) -> Note | None:
        """Why a count by example needs a look, if it does."""
        if self.likeness is None:
            return None
        if not (count := len(self.at_least(alike))):
            return Note("Found nothing like the examples.", NoteKind.DOUBTFUL_COUNT)
        nearly = min(_NEARLY, alike / 2, (1 - alike) / 2)
        close = sum(abs(likeness - alike) < nearly for likeness in self.likeness)
        if close < max(_LEAST_DOUBTFUL, _DOUBTFUL_SHARE * count):
            return None
        return Note(
            f"Things that were only just counted or left out: {close}.", NoteKind.DOUBTFUL_COUNT
        )


def lying_within(
    shapes: Sequence[Shape], polygon: Sequence[Point], size: tuple[int, int]
) -> list[Shape]:
    """Those whose centres it encloses. Its corners are fractions of that width and height."""
    from skimage.measure import points_in_poly

    centers = np.array([shape.center for shape in shapes], complex).view(float).reshape(-1, 2)
    inside = points_in_poly(centers / size, np.array(polygon))
    return [shape for shape, is_inside in zip(shapes, inside, strict=True) if is_inside]
