"""A picture in memory, and turning arrays of any depth into one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kseg.picture.levels import Calibration, Data, Levels, Range, extent_of, levels_for, usual_white
from kseg.picture.scale import Scale
from kseg.picture.table import ColorTable, count_colors, rows_per_span
from kseg.support.arrays import Array, map_spans
from kseg.support.errors import PictureError
from kseg.support.lazy import cached_property

MAX_PIXELS = 150_000_000
MAX_SIDE = 65_535


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """A decoded picture: H x W x 3 uint8 `pixels` in sRGB, and what its file said about them.

    `visible` is H x W, or None if every pixel is. `scale` is in pixels per mm, or None.

    >>> picture = kseg.load("leaves/a.jpg")
    >>> picture.size, picture.pixels.shape
    ((300, 225), (225, 300, 3))
    """

    pixels: Array  # H x W x 3 uint8, sRGB, upright
    visible: Array | None = None  # H x W, false where transparent; None if no pixel is
    notes: tuple[str, ...] = ()  # the choices made in reading it
    reduced_from: tuple[int, int] | None = None  # for a reduced copy, the original's size
    stated_scale: Scale | None = None  # of the whole picture, where its file can be trusted
    data: Data | None = None  # the values behind the pixels, unless they are plain 8-bit colour
    planes: int = 1  # how many the file has, in depth or time
    is_opaque_file: bool = False  # only a plain background, found afterwards, is not `visible`
    band_order: tuple[int, ...] = (1, 2, 3)  # the file's bands that are red, green and blue

    def __repr__(self) -> str:
        scale = f", {self.stated_scale}" if self.stated_scale else ""
        return f"<kseg.Picture: {self.size[0]} x {self.size[1]} pixels{scale}>"

    @property
    def scale(self) -> float | None:
        """Pixels per millimetre, where the file states that and can be trusted."""
        return self.stated_scale.in_unit("mm").pixels if self.stated_scale else None

    @property
    def as_taken(self) -> "Picture":
        """The picture with any plain background that was left out in view again."""
        return replace(self, visible=None) if self.is_opaque_file else self

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the whole picture, also when this is a reduced copy."""
        return self.reduced_from or (self.pixels.shape[1], self.pixels.shape[0])

    @property
    def nbytes(self) -> int:
        """The size of its arrays, for caches."""
        arrays = self.pixels, self.visible, self.data.values if self.data else None
        return sum(array.nbytes for array in arrays if array is not None)

    @property
    def levels(self) -> Levels | None:
        """The bands and the range of values that the pixels show; None for plain 8-bit colour."""
        return self.data.levels if self.data else None

    @cached_property
    def table(self) -> ColorTable:
        """The distinct colours of its visible pixels, with their counts."""
        return count_colors(self.pixels, self.visible)

    def color_at(self, x: float, y: float) -> tuple[int, ...]:
        """The sRGB levels of the pixel at these fractions, below 1, of the width and height."""
        height, width = self.pixels.shape[:2]
        return tuple(self.pixels[int(y * height), int(x * width)].tolist())

    def reduced(self, side: int) -> "Picture":
        """A copy of at most `side` pixels a side.

        It is a subset of the pixels, never a blend, so its labels are those of the whole picture.
        """
        visible = None if self.visible is None else subsample(self.visible, side)
        data = self.data and replace(self.data, values=subsample(self.data.values, side))
        pixels = subsample(self.pixels, side)
        return replace(self, pixels=pixels, visible=visible, reduced_from=self.size, data=data)

    def at(self, shared: Levels | None) -> "Picture":
        """The picture in the bands and range that it shares with others. None changes nothing."""
        data = self.data
        if data is None and shared and shared.count >= 3 and shared.bands != (1, 2, 3):
            values = self.pixels[..., np.argsort(self.band_order)]
            extent = extent_of(values, self.visible, is_color=True)
            data = Data(values, extent, levels_for(extent))
        if not data or not shared or (levels := levels_for(data.extent, shared)) == data.levels:
            return self
        outdated, data = data.notes(), replace(data, levels=levels)
        notes = *(note for note in self.notes if note not in outdated), *data.notes()
        return replace(self, pixels=data.pixels(), notes=notes, data=data)

    def in_units(self, colors: Array) -> Array | None:
        """n x 3 colours as n x bands in the data's own units; None where levels are the units."""
        return self.data.in_units(colors) if self.data and not self.data.to_srgb else None


def resample(array: Array, height: int, width: int) -> Array:
    """Nearest-neighbour resizing, which invents no colours or labels."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(np.intp)
        for new, old in zip((height, width), array.shape, strict=False)
    )
    return array[rows].take(columns, axis=1)


def rim_of(array: Array) -> Array:
    """The entries along the four edges of an H x W x ... array; corners come twice."""
    return np.concatenate([array[0], array[-1], array[:, 0], array[:, -1]])


def subsample(array: Array, side: int) -> Array:
    """The array with no side longer than `side`."""
    factor = min(1, side / max(array.shape[:2]))
    height, width = (max(1, round(length * factor)) for length in array.shape[:2])
    return resample(array, height, width)


def check_size(width: int, height: int, layers: int = 1) -> None:
    """Raise a PictureError if a picture is empty or past a limit.

    `layers` counts every band of every plane. Three of them count as one picture.
    """
    if (pixels := width * height * max(1, layers / 3)) > MAX_PIXELS:
        counted = f", counting its {layers:,} bands and pages," if layers > 3 else ""
        raise PictureError(
            f"The picture is too large: {math.ceil(pixels / 1e6)} megapixels{counted} is past the "
            f"limit of {MAX_PIXELS // 10**6}. Save a smaller copy."
        )
    if max(width, height) > MAX_SIDE:
        raise PictureError(
            f"A side of {max(width, height):,} pixels is past the limit of {MAX_SIDE:,}."
        )
    if width * height == 0:
        raise PictureError("The picture is empty: it has no pixels.")


@dataclass
class Raster:
    """Values as a file or an array holds them, with what it says about them."""

    values: Array  # H x W x bands, upright
    is_color: bool  # the first three bands are red, green and blue
    opacity: Array | None = None
    has_data: Array | None = None
    picture_rows: int | None = None  # below them is an instrument's bar of text
    notes: tuple[str, ...] = ()
    scale: Scale | None = None
    stated: Range | None = None
    calibration: Calibration | None = None
    is_inverted: bool = False
    to_srgb: Callable[[Array], Array] | None = None
    named_bands: tuple[int, ...] | None = None  # those that the file calls red, green and blue
    planes: int = 1


def _visible(raster: Raster) -> tuple[Array | None, list[str]]:
    """A pixel counts if it has data, and is at least half as opaque as the most opaque one."""
    masks = {}
    if raster.opacity is not None:
        if not (most := np.fmax.reduce(raster.opacity, axis=None)) > 0:
            raise PictureError("The picture is fully transparent: it has no visible pixel.")
        masks["transparent pixels"] = raster.opacity >= most / 2
    if raster.has_data is not None:
        masks["pixels with no data"] = raster.has_data
    if raster.picture_rows:
        is_picture = np.arange(len(raster.values))[:, None] < raster.picture_rows
        masks["the microscope's bar of text"] = np.broadcast_to(is_picture, raster.values.shape[:2])
    masks = {name: mask for name, mask in masks.items() if not mask.all()}
    visible = np.logical_and.reduce(list(masks.values())) if masks else None
    if visible is not None and not visible.any():
        raise PictureError("The picture has no data: it has no visible pixel.")
    return visible, [f"Left out {name} ({1 - mask.mean():.1%})." for name, mask in masks.items()]


def assemble(raster: Raster, bands: tuple[int, ...] | None = None) -> Picture:
    """Turn stored values into a picture: leave out gaps, pick bands and levels, go to sRGB."""
    values, data = raster.values, None
    values.flags.writeable = False  # The cached colour table would go stale if they changed.
    visible, notes = _visible(raster)
    is_plain = (
        values.dtype == np.uint8
        and values.shape[2] == (3 if raster.is_color else 1)
        and not (raster.is_inverted or raster.calibration or bands)
    )
    order: tuple[int, ...] = 1, 2, 3
    if is_plain:
        if raster.named_bands:
            order = raster.named_bands
            values = copied(values[..., np.subtract(order, 1)])
            notes.append(
                "Read bands {}, {} and {} as red, green and blue, as named.".format(*order)
            )
        pixels = raster.to_srgb(values) if raster.to_srgb else values
    else:
        extent = extent_of(
            values, visible, raster.is_color, bands or raster.named_bands, raster.stated
        )
        extent = extent.calibrated(raster.calibration) if raster.calibration else extent
        data = Data(values, extent, levels_for(extent), raster.is_inverted, raster.to_srgb)
        pixels, notes = data.pixels(), notes + data.notes()
    return Picture(
        np.broadcast_to(pixels, (*values.shape[:2], 3)),
        visible,
        (*raster.notes, *notes),
        stated_scale=raster.scale,
        data=data,
        planes=raster.planes,
        band_order=order,
    )


def copied(array: Array) -> Array:
    """A packed copy, made on threads."""
    copy = np.empty(array.shape, array.dtype)
    map_spans(lambda rows: np.copyto(copy[rows], array[rows]), len(copy), rows_per_span(copy))
    return copy


def _can_change(array: Array) -> bool:
    """A read-only view changes with the array or buffer that it looks at."""
    owner: object = array
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        owner = owner.base
    return not (owner is None or isinstance(owner, bytes))


def from_array(source: Array) -> Picture:
    """A picture from H x W, H x W x 3 or H x W x 4 numbers. The array is never changed."""
    if source.dtype.kind not in "buif":
        raise PictureError(f"Expected an array of numbers, not of {source.dtype}.")
    array = np.asarray(source[..., None] if source.ndim == 2 else source)
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise PictureError(f"An array must be H x W, H x W x 3 or H x W x 4, not {source.shape}.")
    check_size(array.shape[1], array.shape[0])
    has_alpha = array.shape[2] in (2, 4)
    colors, opacity = (array[..., :-1], array[..., -1]) if has_alpha else (array, None)
    if np.ma.is_masked(source):
        is_masked = np.atleast_3d(np.ma.getmaskarray(source)).any(axis=2)
        opacity = np.where(is_masked, 0, 1 if opacity is None else opacity)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise PictureError("The array holds NaN or infinite values.")
    values = copied(colors) if _can_change(colors) else colors.view()
    picture = assemble(Raster(values, values.shape[2] == 3, opacity))
    if picture.data:
        low, high = picture.data.extent.extremes[0].min(), picture.data.extent.extremes[1].max()
        if usual_white(low, high, array.dtype.kind == "f") is None:
            raise PictureError(
                f"The array's values run from {low:g} to {high:g}; scale them to 0-255."
            )
    return picture
