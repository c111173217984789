"""Reading a model has the limits of making one, and whatever is saved opens."""

import base64
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFile

import kseg
from drawings import flag
from kseg.segmentation.models.model_file import MAX_BYTES, model_json
from kseg.segmentation.models.taught.example import MAX_EXAMPLES, MAX_PACKED_BYTES, Example


@pytest.fixture(scope="module")
def model():
    return kseg.teach([(flag(), kseg.segment(flag()).labels)], list("abc"), features="color")


def noise():
    """The example that packs worst: every channel at random 0 or 255, and 64 classes."""
    generator = np.random.default_rng(0)
    pixels = 255 * generator.integers(0, 2, (1024, 1024, 3), np.uint8)
    return Example("noise", pixels, generator.integers(-1, 64, (1024, 1024), np.int8))


def text(data):
    return base64.b64encode(data).decode()


def blank(size, kind):
    Image.new("L", size).save(file := io.BytesIO(), kind)
    return text(file.getvalue())


def test_the_largest_model_that_teaching_can_make_is_within_the_limit(model):
    worst = noise().packed.checked()
    empty, single = (len(model_json(replace(model, packed=kept))) for kept in ((), (worst,)))
    assert empty + MAX_EXAMPLES * (single - empty) < MAX_BYTES


def test_a_model_of_200_pictures_and_over_100_mb_opens_whole(model, tmp_path):
    packed = (noise().packed,) * 25 + model.packed * 175
    kseg.save_model(replace(model, packed=packed), path := tmp_path / "large.json")
    assert path.stat().st_size > 104_000_000
    assert kseg.load_model(path).packed == packed


@pytest.mark.parametrize(
    ("count", "change", "cause"),
    [
        (201, {}, "201 painted pictures; the most is 200"),
        (1, {"picture": blank((1025, 8), "JPEG")}, "1,025 pixels a side; the most is 1,024"),
        (1, {"marks": blank((8, 20_000), "PNG")}, "20,000 pixels a side"),
        (1, {"marks": blank((8, 8), "PNG")}, "do not fit"),
        (1, {"picture": blank((80, 48), "TIFF")}, "cannot be read"),
        (1, {"picture": ""}, "cannot be read"),
        (1, {"picture": text(bytes(MAX_PACKED_BYTES))}, "over 4 MB"),
    ],
)
def test_examples_past_a_limit_are_refused_undecoded(model, monkeypatch, count, change, cause):
    document = json.loads(model_json(model))
    document["examples"] = [document["examples"][0] | change] * count
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    with pytest.raises(kseg.ModelError, match=cause):
        kseg.load_model(json.dumps(document).encode())


def test_more_seen_colours_than_teaching_keeps_are_refused(model):
    reference = model.novelty_reference._replace(colors=np.zeros((257, 3), np.float32))
    with pytest.raises(kseg.ModelError, match="seen"):
        kseg.load_model(model_json(replace(model, novelty_reference=reference)))


def test_what_cannot_be_a_model_is_refused_unparsed(tmp_path, monkeypatch):
    monkeypatch.delattr(json, "loads")
    for start, size in ((b"{", MAX_BYTES + 1), (b"a film", 500_000_000)):
        with (path := tmp_path / "sparse").open("wb") as file:
            file.write(start)
            file.truncate(size)
        with pytest.raises(kseg.ModelError, match="not a kseg model"):
            kseg.load_model(path)
    path.unlink()
    with pytest.raises(kseg.ModelError, match="1,000,000 values"):
        kseg.load_model(b'{"examples": [' + b"[]," * 1_000_001)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_an_editor_may_change_the_encoding(model, encoding):
    data = ("\n" * 3 + model_json(model).decode() + " " * 5000).encode(encoding)
    assert kseg.load_model(data).digest == model.digest
