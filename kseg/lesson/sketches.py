"""The engine's equations along one line of grey levels, for the small figures on Learn."""

import numpy as np

from kseg.cluster import fuzzy, mixture
from kseg.cluster.points import Clusters
from kseg.cluster.subtractive import influence, kernel_distances
from kseg.segmentation.settings import Settings
from kseg.support.arrays import Array

LEVELS = np.arange(256.0)
_LINE = np.array([LEVELS, 0 * LEVELS, 0 * LEVELS, 1 + 0 * LEVELS])
_CENTERS = np.array([[70.0, 0, 0], [180.0, 0, 0]])


def influences(ra: float, sigma: float) -> dict[str, Array]:
    """How much a neighbour adds to a colour's potential, by its distance."""
    kernels = {"Plain distance": "linear", "Gaussian kernel": "gaussian"}
    return {
        name: influence(kernel_distances(_LINE[:3, :1], _LINE[:3], kernel, sigma)[0], ra)
        for name, kernel in kernels.items()
    }


def belonging(fuzziness: float) -> dict[str, Array]:
    """How much each level belongs to a centre at 70, with another at 180."""
    settings = Settings(fuzziness=fuzziness)
    plain = Clusters(_CENTERS)
    shared = fuzzy.memberships(plain, _LINE, settings)[0]
    return {
        "K-means": mixture.memberships(plain, _LINE, settings)[0],
        "FCM": shared,
        "IFCM": fuzzy.HESITATIONS[settings.hesitation](shared, settings),
    }


def shifted_halves(shift: int) -> tuple[Array, Array]:
    """A picture split down the middle, and the same with its boundary moved by `shift` per cent."""
    columns = np.tile(np.arange(100), (40, 1))
    return (columns >= 50).astype(int), (columns >= 50 + shift).astype(int)
