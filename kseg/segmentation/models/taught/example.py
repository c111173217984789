"""A painted picture, small enough to keep with the model."""

import io
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL import Image

from kseg.picture.picture import Picture
from kseg.picture.selection import Crop, cropped, window
from kseg.reading.decoding import load
from kseg.segmentation.models.taught.detail import detail_planes
from kseg.segmentation.models.taught.pixel_features import (
    SIDE,
    PixelFeatures,
    early_and_late_patches,
    lab_planes,
)
from kseg.segmentation.models.taught.tracing import Stroke, strokes_in
from kseg.shapes.thin import shrunk_keeping_lines
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array
from kseg.support.errors import KsegError, ModelError, PictureError
from kseg.support.lazy import cached_property

T = TypeVar("T")

UNPAINTED = -1
MAX_EXAMPLES = 200
_MASK_SHARE = 0.9
# No real example is larger: pure noise takes under 3 bytes a pixel as JPEG, and its marks under 1.
MAX_PACKED_BYTES = 4 * SIDE**2


class Packed(NamedTuple):
    """An example as a model keeps it."""

    name: str
    picture: bytes  # a JPEG
    marks: bytes  # a grey PNG: 0 where nothing is painted, otherwise the class plus 1

    def checked(self) -> "Packed":
        """Itself, or a ValueError if its headers show that teaching cannot have made it."""
        from PIL.JpegImagePlugin import JpegImageFile
        from PIL.PngImagePlugin import PngImageFile

        if len(self.picture) + len(self.marks) > MAX_PACKED_BYTES:
            raise ValueError(f"a painted picture takes over {MAX_PACKED_BYTES // 10**6} MB")
        try:
            size = JpegImageFile(io.BytesIO(self.picture)).size
            marks_size = PngImageFile(io.BytesIO(self.marks)).size
        except (OSError, SyntaxError, ValueError):
            raise ValueError("a painted picture cannot be read") from None
        if (side := max(*size, *marks_size)) > SIDE:
            raise ValueError(f"a painted picture is {side:,} pixels a side; the most is {SIDE:,}")
        if size != marks_size:
            raise ValueError("its strokes do not fit their picture")
        return self

    def unpacked(self, classes: int) -> "Example":
        """Decoded, for a model with that many classes."""
        try:
            pixels, marks = load(self.picture).pixels, load(self.marks).pixels[..., 0]
        except PictureError:
            raise ModelError("The model is damaged: a painted picture cannot be read.") from None
        if marks.shape != pixels.shape[:2] or marks.max() > classes:
            raise ModelError("The model is damaged: its strokes do not fit their picture.")
        example = Example(self.name, pixels, marks.astype(np.int8) - 1)
        # Keep the original JPEG, so that saving again loses no more quality.
        vars(example).update(packed=self, _jpeg=self.picture)
        return example


@dataclass(frozen=True, eq=False)
class Example:
    """A picture at working size with its marks, and its features once they are computed."""

    name: str
    pixels: Array  # at most SIDE a side; only what is visible and inside the crop
    marks: Array  # int8 of the same size: a class, or UNPAINTED
    # Cached values that depend on the set of pictures, not on the strokes. See `cached_for`.
    shared_cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, picture: Picture, marks: Array, crop: Crop = None, name: str = "") -> "Example":
        """The example for a picture's crop. `marks` has the whole picture's size."""
        if marks.shape != picture.pixels.shape[:2]:
            raise KsegError(
                f"{name or 'A picture'} is {picture.pixels.shape[1]} x {len(picture.pixels)} "
                f"pixels, but its marks are {' x '.join(map(str, marks.shape[::-1]))}."
            )
        if picture.visible is not None:
            marks = np.where(picture.visible, marks, UNPAINTED)
        marks = marks[window(picture, crop)]
        pixels = shrunk(shown_pixels(cropped(picture, crop)), SIDE)
        small = shrunk_keeping_lines(marks, *pixels.shape[:2]).astype(np.int8)
        if (small >= 0).mean() < 0.2:  # Strokes, not a mask: resampling could skip a thin one.
            y, x = np.nonzero(marks >= 0)
            small[y * len(small) // len(marks), x * small.shape[1] // marks.shape[1]] = marks[y, x]
        return cls(name, pixels, small)

    def repainted(self, marks: Array) -> "Example":
        """With other marks of the same size, keeping all that was cached for the picture."""
        example = Example(self.name, self.pixels, marks, self.shared_cache)
        vars(example).update({n: v for n, v in vars(self).items() if n.startswith("_")})
        return example

    @property
    def nbytes(self) -> int:
        """An upper estimate that includes its features, for caches."""
        return 29 * self.marks.size + 2_500_000

    @cached_property
    def _lab(self) -> Array:
        return lab_planes(self.pixels)

    @cached_property
    def _patches(self) -> Array:
        return early_and_late_patches(self.pixels)

    @cached_property
    def is_mask(self) -> bool:
        """Whether nearly all of it is marked, where strokes mark a little."""
        return bool((self.marks >= 0).mean() > _MASK_SHARE)

    @cached_property
    def strokes(self) -> list[Stroke]:
        """None in a mask."""
        return [] if self.is_mask else list(strokes_in(self._lab, self.marks))

    @cached_property
    def _details(self) -> Array:
        return detail_planes(self._lab[0])

    def features(self, learns: bool, with_details: bool = False) -> PixelFeatures:
        """Its features, with those of the network if the model `learns`."""
        details = None
        if with_details:  # Masks come by the hundred, and are not painted on again.
            details = detail_planes(self._lab[0]) if self.is_mask else self._details
        return PixelFeatures(self._lab, self._patches if learns else None, details)

    @cached_property
    def _jpeg(self) -> bytes:
        return _encoded(self.pixels, "JPEG", quality=90, subsampling=0)

    @cached_property
    def packed(self) -> Packed:
        """Compressed, as a model keeps it."""
        marks = (self.marks + 1).astype(np.uint8)
        return Packed(self.name, self._jpeg, _encoded(marks, "PNG", compress_level=1))


def cached_for(examples: Sequence[Example], what: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, cached under `what` for this list of pictures, whatever their marks."""
    members = [example.shared_cache.setdefault("self", object()) for example in examples]
    cached = examples[0].shared_cache.get(what)
    if not cached or cached[0] != members:
        cached = examples[0].shared_cache[what] = members, compute()
    return cached[1]


def _encoded(array: Array, kind: str, **options: Any) -> bytes:
    Image.fromarray(array).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()
