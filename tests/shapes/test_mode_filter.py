import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, uniform_filter

from kseg.shapes.cleaning import smooth
from kseg.shapes.pieces import find_pieces


@pytest.mark.parametrize(("k", "radius"), [(3, 7), (14, 10), (4, 40)])
def test_a_wide_vote_agrees_with_counting_each_square(k, radius):
    random = np.random.default_rng(k)
    field = gaussian_filter(random.normal(size=(403, 611)), 2 * radius)
    labels = np.digitize(field, np.quantile(field, np.arange(1, k) / k)).astype(np.int16)
    noisy = np.where(
        random.random(labels.shape) < 0.3, random.integers(-1, k, labels.shape), labels
    )
    votes = [uniform_filter(1.0 * (noisy == n), 2 * radius + 1, mode="nearest") for n in range(k)]
    smoothed = smooth(noisy.astype(np.int16), k, radius)
    assert np.array_equal(smoothed < 0, noisy < 0)
    behind = np.max(votes, axis=0) - np.take_along_axis(np.array(votes), smoothed[None], 0)[0]
    assert (behind[noisy >= 0] < 0.03).mean() > 0.99  # It may differ only in a near tie.


def test_relabelling_pieces_is_finding_them_afresh():
    pieces = find_pieces(np.random.default_rng(0).integers(5, size=(30, 40)))
    quick, afresh = (
        pieces.relabeled(pieces.labels // 2),
        find_pieces(pieces.painted(pieces.labels // 2)),
    )
    assert np.array_equal(quick.numbered(), afresh.numbered())
    assert np.array_equal(quick.sizes, afresh.sizes)
    assert quick.contacts[2].sum() == afresh.contacts[2].sum()
