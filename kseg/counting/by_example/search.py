"""Finding all that is like the examples in one view: prompt where it is likely, and rate each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from kseg.counting.by_example.candidates import BOX, CLICK, Candidate, candidates_at, window_for
from kseg.counting.by_example.likeness import Sought, rated
from kseg.counting.by_example.view import Report, View, unit_vectors
from kseg.features.sam.encoder import FINE_CELL
from kseg.shapes.morphology import dilated
from kseg.support.arrays import Array, checkpoint, spans
from kseg.support.errors import PictureError

MOST_THINGS = 5000
# Logits. A hopeless outline is forgotten, a likely one is not looked under, and a sure one needs
# no second prompt.
HOPELESS, _LIKELY, _SURE = -3.0, 0.0, 2.0
_PEAKS_FOR_EACH = 3  # thing, at most, by colour alone: a grainy background has peaks too
_ROUNDS, _PROMPTS_AT_ONCE = 3, 32
_LEAST_EVIDENCE, _CLEAR_EVIDENCE = 0.08, 0.5
# In widths of a thing: the side of its surroundings, the blur that gives it one peak, the least
# gap between peaks, and how near to an earlier prompt another would be wasted.
_AROUND, _BLUR, _GAP, _TRIED = 3, 0.14, 0.5, 0.2
_OVERLAP = 0.3  # of the smaller of two outlines: with more they are rivals for one thing
_ENCODING = 0.75  # of the time, for the progress bar


class Find(NamedTuple):
    """An outline that is worth keeping."""

    logit: float
    kind: str
    candidate: Candidate


def _color_evidence(view: View, wanted: Sought, across: float) -> Array:
    """0 to 1 on the fine grid: standing out from the surroundings as an example does."""
    from scipy.ndimage import uniform_filter

    side = int(_AROUND * across) | 1
    offsets = view.lab - uniform_filter(view.lab, (side, side, 1))
    lengths = np.sqrt(np.einsum("yxc,yxc->yx", offsets, offsets)) + 1e-3
    evidence = np.zeros_like(lengths)
    for contrast in wanted.looks.contrast.astype(np.float32):
        along = np.maximum(offsets @ unit_vectors(contrast), 0)
        strength = np.minimum(along / (np.linalg.norm(contrast) + 1e-3), 1)
        np.maximum(evidence, np.sqrt(strength) * np.square(along / lengths), out=evidence)
    return evidence


def _feature_evidence(view: View, wanted: Sought) -> Array:
    """The best cosine to an example's features, on the fine grid."""
    cells, theirs = map(view.directions, (view.embedding().coarse, wanted.looks.features))
    cosines = Image.fromarray((cells @ theirs.T).max(axis=2))
    size = view.size[0] // FINE_CELL, view.size[1] // FINE_CELL
    return np.asarray(cosines.resize(size, Image.Resampling.BILINEAR))


def _peaks(evidence: Array, across: float, least: float) -> Array:
    """n x 2 rows and columns, the strongest first."""
    from scipy.ndimage import gaussian_filter, maximum_filter

    smooth = gaussian_filter(evidence, _BLUR * across)
    is_peak = (smooth == maximum_filter(smooth, max(3, int(_GAP * across) | 1))) & (smooth > least)
    return np.argwhere(is_peak)[np.argsort(-smooth[is_peak], kind="stable")]


def check_count(count: int) -> None:
    """Raise a PictureError if that is too many things to outline."""
    if count > MOST_THINGS:
        raise PictureError(
            f"The picture has more things like the examples than the limit of {MOST_THINGS:,}. "
            "Crop it."
        )


class Search:
    """Of one view. Making it encodes the view, unless it plainly has too many things."""

    def __init__(self, view: View, sought: Sought, report: Report) -> None:
        self.view, self.sought, self._report = view, sought, report
        wanted, zoom = sought.wanted, view.zooms.mean()
        self._across = float(np.exp(np.log(wanted.sizes).mean()) * zoom)  # in the view's pixels
        lengths = wanted.sizes[:, 1] * np.sqrt(wanted.looks.elongation / wanted.looks.fullness)
        self._window = window_for(self._across, lengths.max() * zoom)
        by_color = _color_evidence(view, wanted, cells := self._across / FINE_CELL)
        check_count(len(_peaks(by_color, cells, _CLEAR_EVIDENCE)) // _PEAKS_FOR_EACH)
        view.embedding(lambda done: report(_ENCODING * done))
        self.evidence = (by_color + _feature_evidence(view, wanted)) / 2

    def _prompted(self, cells: Array) -> Iterator[Find]:
        """A click at each cell, then where that gives nothing sure, a box of the usual size too."""
        places = FINE_CELL * (cells[:, None, ::-1] + 0.5)
        for marks in CLICK, CLICK + BOX:
            outlined = candidates_at(self.view, places, marks, self._window)
            candidates = [candidate for each in outlined for candidate in each]
            logits, kinds = rated(candidates, self.sought, self.view, self.evidence)
            yield from map(Find, logits.tolist(), kinds, candidates)
            prompts = np.repeat(np.arange(len(places)), list(map(len, outlined)))
            places = np.delete(places[:, :1], prompts[logits > _SURE], axis=0)
            places = places + self._across / 2 * np.array([[0], [-1], [1]])

    def finds(self) -> list[Find]:
        """All that was outlined, rivals included. Each round looks at what is still uncovered."""
        across, finds = self._across / FINE_CELL, list[Find]()
        untried, reach = self.evidence.copy(), max(1, int(_TRIED * across))
        for number in range(_ROUNDS):
            uncovered = untried.copy()
            _cover(uncovered, without_rivals(finds, self.view))
            peaks, count = _peaks(uncovered, across, _LEAST_EVIDENCE), len(finds)
            for span in spans(min(len(peaks), 2 * MOST_THINGS), _PROMPTS_AT_ONCE):
                checkpoint.get()()
                finds += (new := list(self._prompted(peaks[span])))
                for row, column in peaks[span]:
                    top, left = max(0, row - reach), max(0, column - reach)
                    untried[top : row + reach + 1, left : column + reach + 1] = 0
                if not number:
                    self._report(_ENCODING + (1 - _ENCODING) * span.stop / len(peaks))
                if all(find.logit < _LIKELY for find in new):  # Later places are less likely still.
                    break
            if all(find.logit < _LIKELY for find in finds[count:]):
                break
        return finds


def _cover(evidence: Array, finds: Sequence[Find]) -> None:
    """Clear it under the likely ones, and under their blurred rims."""
    for logit, _, candidate in finds:
        if logit > _LIKELY:
            evidence[candidate.box][dilated(candidate.logits > 0)] = 0


def without_rivals(finds: Sequence[Find], view: View) -> list[Find]:
    """The best outline of each thing, the likeliest first."""
    owners, kept, areas = np.zeros(view.lab.shape[:2], np.int32), [], [0]
    for find in sorted(finds, key=lambda find: -find.logit):
        if find.logit < HOPELESS:
            break
        box, mask = owners[find.candidate.box], find.candidate.logits > 0
        under = box[mask]
        rivals, shared = np.unique(under[under > 0], return_counts=True)
        smaller = np.minimum([areas[rival] for rival in rivals], len(under))
        if (shared < _OVERLAP * smaller).all() and shared.sum() < len(under) / 2:
            kept.append(find)
            areas.append(len(under))
            box[mask & (box == 0)] = len(kept)
    return kept
