import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import find_boundaries

from kseg.shapes.morphology import dilated, eroded, label_edges

LABELS = np.random.default_rng(0).integers(3, size=(6, 7)).repeat(5, axis=0).repeat(6, axis=1)


@pytest.mark.parametrize("steps", [1, 2])
def test_dilation_and_erosion_match_scipy(steps):
    mask = LABELS == 0
    assert (dilated(mask, steps) == ndimage.binary_dilation(mask, iterations=steps)).all()
    shrunk = ndimage.binary_erosion(mask, iterations=steps, border_value=1)
    assert (eroded(mask, steps) == shrunk).all()


def test_edges_lie_on_one_side_of_a_border_or_on_both():
    assert (label_edges(LABELS, both_sides=True) == find_boundaries(LABELS)).all()
    line = label_edges(np.array([[0, 0, 1, 1]]))
    assert line.tolist() == [[False, True, False, False]]
    assert dilated(line, down_and_right=True).tolist() == [[False, True, True, False]]
