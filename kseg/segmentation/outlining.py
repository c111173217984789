"""The whole thing under a click, by SAM 2.1."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from kseg.features.sam.decoder import Mark, Masks, stability
from kseg.features.sam.encoder import STRIDE
from kseg.features.sam.network import network
from kseg.picture.picture import Picture, rim_of
from kseg.reading.sources import PictureLike, as_picture
from kseg.segmentation.settings import checked
from kseg.shapes.pieces import find_pieces
from kseg.shapes.snapping import enlarged
from kseg.shapes.working_copy import shown_pixels, shrunk
from kseg.support.arrays import Array, checkpoint, without_blas_threads
from kseg.support.checks import Point, checked_points

Box = tuple[float, float, float, float]

MOST_CLICKS = 50
SIDE = 1024  # of the working copy
_NETWORK_PIXELS, _NETWORK_SIDE = 768 * 512, 1024
_FOR_THE_WHOLE = 0.3  # times the log of a first mask's area, added to its score
_SAME = 0.9  # the IoU above which two masks are not worth stepping between
_ISLAND, _HOLE = 0.05, 0.01  # of a mask's area: a smaller one is noise, unless it was clicked
_MOST_REMEMBERED = 2 * MOST_CLICKS


class Prompt(NamedTuple):
    """What was said of one thing. Places are fractions of the picture's width and height."""

    on: tuple[Point, ...] = ()
    off: tuple[Point, ...] = ()
    box: Box | None = None
    reading: int = 0  # which meaning of the first click, counted from the likeliest


def _network_size(height: int, width: int) -> tuple[int, int]:
    """Its width and height: of much the same area for any picture, and in whole strides."""
    factor = min((_NETWORK_PIXELS / (height * width)) ** 0.5, _NETWORK_SIDE / max(height, width))
    across, down = (STRIDE * max(2, round(side * factor / STRIDE)) for side in (width, height))
    return across, down


def _cell(grid: Array, point: Point) -> tuple[int, int]:
    rows, columns = grid.shape[-2:]
    return min(int(point[1] * rows), rows - 1), min(int(point[0] * columns), columns - 1)


def _merits(masks: Masks, prompt: Prompt) -> Array:
    """Each mask's score, less one for each click that it gets wrong."""
    merits = masks.scores.copy()
    for points, is_on in (prompt.on, True), (prompt.off, False):
        for point in points:
            merits -= (masks.logits[:, *_cell(masks.logits, point)] > 0) != is_on
    return merits


def _without_specks(mask: Array, prompt: Prompt) -> Array:
    pieces = find_pieces(mask)
    piece_of_pixel = pieces.painted(np.arange(len(pieces.sizes)))
    is_speck = pieces.sizes < np.where(pieces.labels, _ISLAND, _HOLE) * np.count_nonzero(mask)
    rim = rim_of(piece_of_pixel)
    is_speck[rim[~pieces.labels[rim].astype(bool)]] = False  # A gap that is open is no hole.
    for points, is_on in (prompt.on, True), (prompt.off, False):
        for cell in (_cell(mask, point) for point in points):
            is_speck[piece_of_pixel[cell]] &= mask[cell] != is_on
    return mask ^ is_speck[piece_of_pixel]


class Outliner:
    """One picture, encoded. Making it is the slow step, and each click is then quick."""

    @without_blas_threads()
    def __init__(self, picture: Picture) -> None:
        self.small = shrunk(shown_pixels(picture), SIDE)
        self._size = _network_size(*self.small.shape[:2])
        seen = Image.fromarray(self.small).resize(self._size, Image.Resampling.BICUBIC)
        self._embedding = network().encode(np.asarray(seen))
        self._remembered: dict[Prompt, list[Array]] = {}

    @property
    def nbytes(self) -> int:
        """An upper estimate, for caches."""
        masks = _MOST_REMEMBERED * self._embedding.fine[..., 0].nbytes
        return self.small.nbytes + sum(grid.nbytes for grid in self._embedding) + masks

    @without_blas_threads()
    def _decoded(self, prompt: Prompt, earlier: Array | None) -> Masks:
        checkpoint.get()()
        corners = [prompt.box[:2], prompt.box[2:]] if prompt.box else []
        marks = [Mark.ON for _ in prompt.on] + [Mark.OFF for _ in prompt.off]
        marks += [Mark.TOP_LEFT, Mark.BOTTOM_RIGHT][: len(corners)]
        places = np.array([*prompt.on, *prompt.off, *corners]) * self._size
        return network().decode.one(self._embedding, places, marks, earlier)

    def _first_readings(self, prompt: Prompt) -> list[Array]:
        """The likeliest meaning of one click or a box, then the other ones in order of size."""
        masks = self._decoded(prompt, None)
        if prompt.box:
            return [masks.logits[masks.scores.argmax()]]
        logits, is_inside = masks.logits[1:], masks.logits[1:] > 0
        areas = is_inside.mean(axis=(1, 2))
        merits = _merits(masks, prompt)[1:] + stability(logits)
        best = int((merits + _FOR_THE_WHOLE * np.log(areas + 1e-4)).argmax())
        kept = [best]
        for index in sorted(range(3), key=lambda n: (areas[n] < areas[best], areas[n])):
            shared = (is_inside[index] & is_inside[kept]).mean(axis=(1, 2))
            if areas[index] and (shared < _SAME * (areas[index] + areas[kept] - shared)).all():
                kept.append(index)
        return list(logits[kept])

    def readings(self, prompt: Prompt) -> list[Array]:
        """The logits of each meaning that the prompt may have. Only a lone click has several.

        The clicks are taken one at a time, and each improves on the mask of those before it.
        """
        if (known := self._remembered.get(prompt)) is not None:
            return known
        if prompt.off:
            before = prompt._replace(off=prompt.off[:-1])
        else:
            before = prompt._replace(on=prompt.on[:-1])
        if before == prompt or not (before.on or before.box):
            readings = self._first_readings(prompt)
        else:
            masks = self._decoded(prompt, self._logits(before))
            readings = [masks.logits[_merits(masks, prompt).argmax()].copy()]
        if len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered = {}
        self._remembered[prompt] = readings
        return readings

    def _logits(self, prompt: Prompt) -> Array:
        readings = self.readings(prompt)
        return readings[prompt.reading % len(readings)]

    def mask(self, prompt: Prompt) -> Array:
        """True on the thing, at the size of the working copy `small`."""
        height, width = self.small.shape[:2]
        if not (prompt.on or prompt.box):
            return np.zeros((height, width), bool)
        logits = Image.fromarray(self._logits(prompt))
        mask = np.asarray(logits.resize((width, height), Image.Resampling.BICUBIC)) > 0
        return _without_specks(mask, prompt)


def outline(
    picture: PictureLike,
    on: Iterable[Point] = (),
    off: Iterable[Point] = (),
    box: Sequence[float] | None = None,
) -> Array:
    """H x W bool: the whole thing that was clicked, by the pretrained network SAM 2.1.

    `on` and `off` are (x, y) clicks on the thing and beside it, and `box` is (left, top, right,
    bottom) around it, all as fractions of the width and height. The first call fetches 156 MB.

    >>> mask = kseg.outline("leaves/a.jpg", on=[(0.5, 0.5)])
    >>> mask.shape, bool(mask[112, 150]), bool(mask[0, 0])
    ((225, 300), True, False)
    """
    clicks = checked_points("on", on), checked_points("off", off)
    try:
        prompt = Prompt(*clicks, checked("crop", box))
    except ValueError as problem:
        raise ValueError(str(problem).replace("crop", "box", 1)) from None
    if not (prompt.on or prompt.box):
        raise ValueError("give a click on the thing, or a box around it")
    if len(prompt.on + prompt.off) > MOST_CLICKS:
        raise ValueError(f"an outline takes at most {MOST_CLICKS} clicks")
    picture = as_picture(picture)
    outliner = Outliner(picture)
    mask = enlarged(outliner.mask(prompt), outliner.small, shown_pixels(picture))
    return mask if picture.visible is None else mask & picture.visible
