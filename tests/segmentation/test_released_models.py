"""Files that released versions saved, with the numbers that those versions gave."""

import io
from pathlib import Path

import numpy as np
import pytest
import tifffile

import kseg
from drawings import flag, leaf
from kseg.segmentation.models.model_file import model_json

RELEASED = Path(__file__).parents[1] / "released"


def opened_and_saved_again(name):
    model = kseg.load_model(RELEASED / name)
    return model, kseg.load_model(model_json(model))


def test_of_two_scales_the_one_that_was_used_is_kept():
    for model in opened_and_saved_again("two-scales-v2.json"):
        assert kseg.apply(model, flag()).scale == kseg.Scale(10, "mm", "254 dpi")
        assert (model.scale, model.unit, model.legend.objects.split) == (10, "mm", False)


def test_a_range_of_stored_values_still_fits_a_calibrated_file():
    stored = np.uint16(np.tile(np.repeat([31768, 33168], [30, 70]), (60, 1)))
    tifffile.imwrite(
        file := io.BytesIO(), stored, imagej=True, metadata={"cf": 0, "c0": -32768.0, "c1": 1.0}
    )
    for model in opened_and_saved_again("signed-v2.json"):
        result = kseg.apply(model, kseg.load(file))
        assert (result.shares.tolist(), result.rmse) == ([0.3, 0.7], 0)
        assert result.values[:, 0] == pytest.approx([-1000, 400])
        assert result.scale == kseg.Scale(4, "um", "saved with the model")


@pytest.mark.parametrize(
    ("name", "healthy", "diseased"),
    [
        ("taught-color-v2.json", 242_421, 38_385),
        ("taught-things-v2.json", 242_391, 38_415),
        ("taught-color-v3.json", 242_443, 38_363),
        ("taught-color-v4.json", 242_382, 38_424),
    ],
)
def test_a_taught_model_gives_the_numbers_that_it_gave(name, healthy, diseased):
    picture = kseg.load(leaf(2, 8, (1200, 900))[0])
    for model in opened_and_saved_again(name):
        pixels = kseg.apply(model, picture).class_pixels
        assert pixels == pytest.approx({"healthy": healthy, "diseased": diseased}, abs=20)
        assert len(model.examples) == 1
