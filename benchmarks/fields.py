"""Pictures with people's masks from several fields, and the draws that a learner is taught on."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

import kseg
from kseg.reading.mask_classes import MaskClasses
from kseg.reading.masks import load_mask
from kseg.support.arrays import Array
from strokes import along_skeleton, strokes

CLASSES = {"blood": 3, "clouds": 2, "cracks": 2, "fluorescent": 2, "stained": 2, "leaves": 3}
THIN = {"cracks": 1}


class Field(NamedTuple):
    name: str
    train: list[Path]
    val: list[Path]

    @classmethod
    def of(cls, name: str, fields: Path, leaves: Path) -> "Field":
        """In `fields`, the even numbers are train."""
        if name == "leaves":
            return cls(name, *(sorted((leaves / part).glob("*.jpg")) for part in ("train", "val")))
        files = sorted((fields / name).glob("*.jpg"))
        return cls(name, files[::2], files[1::2])

    def picture(self, path: Path) -> tuple[Array, Array]:
        """Its pixels and true classes, of which 0 is the background."""
        return _loaded(path, self.name)

    def draws(
        self, count: int, is_whole: bool, size: int = 6, brush: int = 0
    ) -> Iterator[tuple[list[Path], list[tuple[Array, Array]]]]:
        """Some train pictures, each with its whole mask or four strokes in each class.

        A thin class is painted down its middle, and `brush` pixels to either side.
        """
        for generator in map(np.random.default_rng, range(count)):
            chosen, painted = list(generator.choice(self.train, size, replace=False)), []
            for pixels, truth in map(self.picture, chosen):
                marks = truth if is_whole else strokes(truth, 4, generator)
                if (thin := THIN.get(self.name)) and not is_whole:
                    marks[marks == thin] = -1
                    middle = along_skeleton(truth == thin, 4, generator)
                    marks[distance_transform_edt(~middle) <= brush] = thin
                painted.append((pixels, marks))
            yield chosen, painted

    def scores(self, pairs: Iterator[tuple[Array, Array]]) -> tuple[float, float, float]:
        """IoU, the error of shares in points, and Lin's concordance, from found and true labels.

        They are means over the classes but the background. For leaves they are the lesions', whose
        share is of the leaf.
        """
        k = CLASSES[self.name]
        tables = np.array(
            [np.bincount((k * true + found).ravel(), minlength=k * k) for found, true in pairs]
        ).reshape(-1, k, k)
        first = int(self.name == "leaves")
        ours, theirs = tables.sum(axis=1), tables.sum(axis=2)
        both = tables.sum(axis=0).diagonal()
        overlap = (both / ((ours + theirs).sum(axis=0) - both))[first + 1 :]
        ours, theirs = (
            100 * sizes[:, first + 1 :] / np.maximum(sizes[:, first:].sum(axis=1, keepdims=True), 1)
            for sizes in (ours, theirs)
        )
        apart = ours.var(axis=0) + theirs.var(axis=0) + (ours - theirs).mean(axis=0) ** 2
        concordance = 1 - np.square(ours - theirs).mean(axis=0) / apart
        return overlap.mean(), np.abs(ours - theirs).mean(), concordance.mean()


@cache
def _loaded(path: Path, field: str) -> tuple[Array, Array]:
    mask = path.with_name(f"{path.stem}_mask.png")
    if field == "leaves":
        truth = MaskClasses([(0, 0, 0), (0, 176, 0), (255, 0, 0)]).of_pixels(load_mask(mask))
    else:  # Each nucleus has a number of its own.
        truth = np.minimum(np.asarray(Image.open(mask)), CLASSES[field] - 1)
    return kseg.load(path).pixels, truth.astype(np.int8)
