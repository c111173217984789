import numpy as np
import pytest
from PIL import Image, ImageDraw

import kseg


def lines(shift, width, count=4):
    image = Image.new("L", (600, 400))
    for row in range(count):
        path = [(x, 50 + shift + 90 * row + x % 47) for x in range(20, 600, 70)]
        ImageDraw.Draw(image).line(path, 1, width)
    return np.asarray(image)


def photo(truth):
    noise = np.random.default_rng(0).integers(-5, 6, (*truth.shape, 1))
    return (np.array([(60, 120, 50), (190, 200, 120)])[truth] + noise).astype(np.uint8)


@pytest.mark.parametrize("brush", [2, 7, 15])
def test_a_brush_wider_than_a_line_teaches_the_line(brush):
    marks = np.where(lines(0, brush, 2), 1, -1)
    marks[10:25, 50:400] = 0
    model = kseg.teach([(photo(lines(0, 2)), marks)], ["ground", "line"], features="color")
    found, truth = kseg.apply(model, photo(lines(9, 2))).labels == 1, lines(9, 2) == 1
    assert (found & truth).sum() / (found | truth).sum() > 0.95


def test_a_stroke_down_a_midrib_teaches_the_leaf():
    pixels, marks = photo(lines(0, 2)), np.where(lines(0, 15, 1), 1, -1)
    pixels[:30], marks[10:25, 50:400] = 250, 0
    model = kseg.teach([(pixels, marks)], ["paper", "leaf"], features="color")
    assert (kseg.apply(model, pixels).labels[35:] == 1).mean() > 0.99
