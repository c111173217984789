"""A picture that is painted again, as when teaching goes on, is still one example."""

from collections.abc import Iterable

import numpy as np

from kseg.segmentation.models.taught.example import UNPAINTED, Example


def merged(examples: Iterable[Example]) -> list[Example]:
    """Later marks cover earlier ones. Kept apart, a held-out picture would teach itself."""
    by_picture: dict[bytes, Example] = {}
    for one in examples:
        if earlier := by_picture.get(key := one.packed.picture):
            one = one.repainted(np.where(one.marks == UNPAINTED, earlier.marks, one.marks))
        by_picture[key] = one
    return list(by_picture.values())
