"""How like the examples a candidate is, and of which kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kseg.counting.by_example.candidates import Candidate
from kseg.counting.by_example.example import Example, Looks
from kseg.counting.by_example.view import View, unit_vectors
from kseg.support.arrays import Array

# A logistic model of whether an outline is one of the things. docs/methods.md tells its source.
# Each of these lowers the logit by how far a candidate is from an example:
DIFFERENCES = {
    "fainter": 0.6,  # the log of the ratio of their contrasts
    "hue": 0.15,  # CIE's difference in hue
    "smaller": 4.8,  # the squared log of the ratio of their widths
    "larger": 2.8,  # that log itself
    "elongation": 2.2,  # the log of the ratio
    "ragged": 3.4,  # the root of the shortfall in fullness
    "plumper": 20.0,  # the square of the excess in fullness
    "paler": 0.5,  # the log of the ratio of their chromas
    "features": 1.8,  # one less the cosine
}
# And each of these is the candidate's own:
MERITS = {"score": 2.8, "is_boxed": -1.15, "leak": -2.2, "evidence": 4.5, "bias": -1.0}
_GRAY = 10  # the chroma under which differences in it mean little
_OF_CUT_OFF = 0.25  # Being smaller counts this much against a thing that the edge cuts.

# The weights of what tells kinds apart, each about the inverse of its spread within a kind.
_FEATURES, _TINT, _CONTRAST, _COLOR, _SIZE, _ELONGATION, _FULLNESS = (
    0.7,
    1.5,
    0.7,
    0.033,
    0.7,
    1.5,
    5.6,
)
# An example of what not to count repels those that are this many times nearer to it, squared.
_CLEARLY_NEARER, _REPULSION = 1.5, 3


class Sought(NamedTuple):
    """Examples of about one size, as they apply to one view."""

    kinds: list[str | None]
    looks: Looks
    sizes: Array  # n x 2: the least and greatest width that each may have here

    @classmethod
    def of(cls, examples: Sequence[Example], pixels: int) -> "Sought":
        """In a picture of so many pixels."""
        sizes = np.array([example.sizes_in(pixels) for example in examples])
        looks = Looks.stacked(example.looks for example in examples)
        return cls([example.kind for example in examples], looks, sizes)

    @property
    def wanted(self) -> "Sought":
        """Without the examples of what not to count."""
        rows = [row for row, kind in enumerate(self.kinds) if kind is not None]
        looks = Looks(*(values[rows] for values in self.looks))
        return Sought([self.kinds[row] for row in rows], looks, self.sizes[rows])

    def size_gaps(self, across: Array) -> Array:
        """m x n: the log of how far each of m widths lies past each example's range."""
        return np.log(across[:, None] / np.clip(across[:, None], *self.sizes.T))


def differences(candidates: Sequence[Candidate], wanted: Sought, view: View) -> Array:
    """Candidates x examples x DIFFERENCES."""
    own, theirs = Looks.stacked(each.looks for each in candidates), wanted.looks
    is_cut_off = np.array([[each.is_cut_off] for each in candidates])
    strength, their_strength = (np.linalg.norm(x.contrast, axis=1) + 1 for x in (own, theirs))
    tint, their_tint = own.color[:, None, 1:], theirs.color[:, 1:]
    chroma, their_chroma = np.linalg.norm(tint, axis=2), np.linalg.norm(their_tint, axis=1)
    size_gap = wanted.size_gaps(own.across)
    terms = (
        np.maximum(np.log(their_strength / strength[:, None]), 0),
        np.sqrt(
            np.maximum(np.square(tint - their_tint).sum(axis=2) - (chroma - their_chroma) ** 2, 0)
        ),
        np.minimum(size_gap, 0) ** 2 * np.where(is_cut_off, _OF_CUT_OFF, 1),
        np.maximum(size_gap, 0),
        np.abs(np.log(own.elongation[:, None] / theirs.elongation)) * ~is_cut_off,
        np.sqrt(np.maximum(theirs.fullness - own.fullness[:, None], 0)),
        np.maximum(own.fullness[:, None] - theirs.fullness, 0) ** 2,
        np.maximum(np.log((their_chroma + _GRAY) / (chroma + _GRAY)), 0),
        1 - view.directions(own.features) @ view.directions(theirs.features).T,
    )
    return np.stack(terms, axis=2)


def merits(candidates: Sequence[Candidate], evidence: Array) -> Array:
    """Candidates x MERITS. `evidence` is the map of likely places."""
    return np.array(
        [
            (each.score, each.is_boxed, each.leak, evidence[each.box][each.logits > 0].mean(), 1)
            for each in candidates
        ]
    )


def _squared_distances(candidates: Sequence[Candidate], sought: Sought, view: View) -> Array:
    """Candidates x examples."""
    from scipy.spatial.distance import cdist

    def placed(looks: Looks) -> Array:
        return np.column_stack(
            [
                _FEATURES * view.directions(looks.features),
                _TINT * unit_vectors(looks.contrast),
                _CONTRAST * np.log1p(np.linalg.norm(looks.contrast, axis=1)),
                _COLOR * looks.color,
                _ELONGATION * np.log(looks.elongation),
                _FULLNESS * looks.fullness,
            ]
        )

    own = Looks.stacked(each.looks for each in candidates)
    by_size = np.square(_SIZE * sought.size_gaps(own.across))
    return cdist(placed(own), placed(sought.looks), "sqeuclidean") + by_size


def rated(
    candidates: Sequence[Candidate], sought: Sought, view: View, evidence: Array
) -> tuple[Array, list[str]]:
    """Each candidate's logit, by the example that suits it best, and the kind nearest to it."""
    if not candidates:
        return np.empty(0), []
    wanted = sought.wanted
    logits = merits(candidates, evidence) @ list(MERITS.values())
    logits -= (differences(candidates, wanted, view) @ list(DIFFERENCES.values())).min(axis=1)
    distances = _squared_distances(candidates, sought, view)
    is_wanted = np.array([kind is not None for kind in sought.kinds])
    to_wanted = distances[:, is_wanted]
    to_unwanted = distances[:, ~is_wanted].min(axis=1, initial=np.inf)
    logits -= _REPULSION * np.maximum(to_wanted.min(axis=1) - _CLEARLY_NEARER * to_unwanted, 0)
    return logits, [wanted.kinds[row] or "" for row in to_wanted.argmin(axis=1)]
