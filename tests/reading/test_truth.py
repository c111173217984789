import imagecodecs
import numpy as np
import pytest
from PIL import Image

import kseg
from drawings import BLUE, encoded, flag
from kseg.output import export

LABELS = kseg.segment(flag()).labels


def test_the_rotation_tag_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    (truth,) = kseg.load_truth(encoded(np.rot90(np.uint8(LABELS)), exif=exif))
    assert np.array_equal(truth, LABELS)


@pytest.mark.parametrize("channels", [[0], [2, 1, 0], [0, 0, 1]])
def test_sixteen_bit_labels_stay_apart(channels):
    colors = np.uint16(
        LABELS[..., None] * channels + (LABELS if channels == [0] else 0 * LABELS)[..., None]
    )
    (truth,) = kseg.load_truth(imagecodecs.png_encode(colors))
    assert np.array_equal(truth, LABELS)


def test_what_our_own_label_map_leaves_out_is_not_scored():
    result = kseg.segment(flag(), k=2, background=BLUE)
    assert np.array_equal(kseg.load_truth(export.labels_png(result))[0], result.labels)
    mask = np.uint8(LABELS == 1) * 255
    for image in (Image.fromarray(mask), Image.fromarray(mask).convert("P")):
        assert np.array_equal(kseg.load_truth(encoded(image))[0], LABELS == 1)


def test_fully_transparent_truth_is_refused():
    with pytest.raises(kseg.PictureError, match="fully transparent"):
        kseg.load_truth(encoded(np.zeros((4, 4, 4), np.uint8)))
