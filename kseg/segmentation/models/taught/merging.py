"""Merging examples of the same picture, which arise when it is painted again."""

from collections.abc import Iterable

import numpy as np

from kseg.segmentation.models.taught.example import UNPAINTED, Example


def merged(examples: Iterable[Example]) -> list[Example]:
    """One example for each picture, in which later marks cover earlier ones.

    Otherwise a held-out picture could also be among those that the model is taught from.
    """
    by_picture: dict[bytes, Example] = {}
    for example in examples:
        if earlier := by_picture.get(key := example.packed.picture):
            example = example.repainted(
                np.where(example.marks == UNPAINTED, earlier.marks, example.marks)
            )
        by_picture[key] = example
    return list(by_picture.values())
