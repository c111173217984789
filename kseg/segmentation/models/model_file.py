"""Saving a model as readable JSON, and loading it. docs/measuring.md describes the format."""

import json
import os
from dataclasses import asdict, replace

import numpy as np

from kseg.color.spaces import to_hex
from kseg.counting.rules import Card, Rules
from kseg.picture.levels import EACH_ALONE, Levels
from kseg.picture.scale import Scale
from kseg.reading.decoding import Source, opened
from kseg.segmentation.models.base import Document, Model, numbers
from kseg.segmentation.models.clustered import ClusteredModel
from kseg.segmentation.models.foreground import ForegroundModel
from kseg.segmentation.models.taught.example import MAX_EXAMPLES, MAX_PACKED_BYTES
from kseg.segmentation.models.taught.model import TaughtModel, with_details_and_classes
from kseg.segmentation.settings import NAMES, Settings, checked
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.errors import ModelError
from kseg.support.files import write_whole

FORMAT = "kseg-model"
VERSION = 4
# Room for the largest model that teaching can make: its examples in base64, and all the rest.
MAX_BYTES = MAX_EXAMPLES * MAX_PACKED_BYTES * 4 // 3 + 10_000_000
_MAX_VALUES = 1_000_000  # Parsed, each takes many times its room in the file.
_HEAD_BYTES = 4096
_BLANKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # with byte-order marks, and UTF-16's padding
KINDS: dict[str, type[Model]] = {
    kind.kind: kind for kind in (ClusteredModel, TaughtModel, ForegroundModel)
}


def model_json(model: Model) -> bytes:
    """The model's file, in UTF-8."""
    entries, whole = model.saved()
    inks = model.legend.colors or ("",) * model.k
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": model.kind,
        "clusters": [
            {
                "name": model.names[index],
                "background": index in model.ignored,
                "hex": to_hex(model.centers[index]),
                "ink": inks[index],
                **entry,
            }
            for index, entry in enumerate(entries)
        ],
        "scale": model.legend.scale and asdict(model.legend.scale),
        "unit": model.legend.unit,
        "objects": model.legend.objects and model.legend.objects.saved(),
        "card": model.legend.card and asdict(model.legend.card),
        "levels": model.levels and model.levels.saved(),
        "settings": {name: getattr(model.settings, name) for name in NAMES},
        **whole,
    }
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the model as JSON, whole or not at all. A taught one holds small copies of its photos.

    >>> kseg.save_model(kseg.fit("photo.jpg", k=3), "model.json")
    """
    write_whole(path, model_json(model))


def _read(source: Source) -> bytes:
    """The file's bytes, unless it is plain without parsing them that they are no model."""
    with opened(source, ModelError) as file:
        head, size = file.read(_HEAD_BYTES), file.seek(0, os.SEEK_END)
        if size > MAX_BYTES:
            raise ModelError(f"This is not a kseg model: it is over {MAX_BYTES // 10**6:,} MB.")
        if size > _HEAD_BYTES and head.lstrip(_BLANKS)[:1] not in (b"{", b""):
            raise ModelError("This is not a kseg model.")
        file.seek(0)
        data = file.read(size)
    if data.count(b",") > _MAX_VALUES:
        raise ModelError(f"This is not a kseg model: it has over {_MAX_VALUES:,} values.")
    return data


def load_model(source: Source) -> Model:
    """Read a saved model from a path, bytes or a binary file. Raises ModelError if it is not one.

    >>> kseg.save_model(kseg.fit("photo.jpg", k=3), "model.json")
    >>> kseg.load_model("model.json").centers.shape
    (3, 3)
    """
    data = _read(source)
    try:
        document = json.loads(data)
    except UnicodeDecodeError:
        raise ModelError(
            "This is not a kseg model, or an editor changed its encoding: save it as UTF-8."
        ) from None
    except json.JSONDecodeError as problem:
        raise ModelError(
            f"The model is damaged: it is not valid JSON at line {problem.lineno}."
        ) from None
    except (RecursionError, ValueError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelError("This is not a kseg model.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ModelError(
            f"The model has format version {version}, from a newer kseg. Update kseg to open it."
        )
    try:
        if not isinstance(version, int) or version < 1:
            raise KeyError("version")
        for migrate in (_from_version_1, _from_version_2, _from_version_3)[version - 1 :]:
            document = migrate(document)
        return _model(document)
    except KeyError as problem:
        raise ModelError(f"The model is damaged: it has no valid {problem}.") from None
    except (TypeError, AttributeError, OverflowError):
        raise ModelError("The model is damaged: a value in it is of the wrong kind.") from None
    except ValueError as problem:
        raise ModelError(f"The model is damaged: {problem}.") from None


def _from_version_1(document: Document) -> Document:
    """It had only clustered models, with no inks or levels. Missing settings are the defaults."""
    centers = numbers("center", [entry["center"] for entry in document["clusters"]], (-1, 3))
    if len(centers) > MAX_K:
        raise KeyError("clusters")
    # Nor did it keep the clusters' spreads. A third of the way to the next centre is usual.
    gaps = [np.sort(np.linalg.norm(centers - c, axis=1))[:2].max() or 100 for c in centers]
    entries = [
        entry | {"ink": "", "spread": gap / 3}
        for entry, gap in zip(document["clusters"], gaps, strict=True)
    ]
    return document | {
        "kind": ClusteredModel.kind,
        "clusters": entries,
        "levels": EACH_ALONE.saved(),
    }


def _from_version_2(document: Document) -> Document:
    """It kept a bare scale, and perhaps another among the rules, which won. Levels were raw.

    A taught model said "color", even if it used the network.
    """
    rules, levels = dict(document.get("objects") or {}), document["levels"]
    scale = rules.pop("scale", None)
    if not scale and document["scale"] is not None:
        scale = asdict(Scale(document["scale"], document["unit"], "saved with the model"))
    settings = document["settings"]
    if document["kind"] == TaughtModel.kind and all(document["head"]["from_patch"]["shape"]):
        settings = settings | {"features": "things"}
    # For counting objects alone, the dashboard saved one cluster that was too wide to be real.
    is_foreground = [entry.get("spread") for entry in document["clusters"]] == [500]
    return document | {
        "kind": ForegroundModel.kind if is_foreground else document["kind"],
        "settings": settings,
        "scale": None if rules.get("reference") else scale,
        "unit": None,
        "objects": rules or None,
        "levels": levels | {"as_stored": True} if isinstance(levels, dict) else levels,
    }


def _from_version_3(document: Document) -> Document:
    is_taught = document["kind"] == TaughtModel.kind
    return with_details_and_classes(document) if is_taught else document


def _model(document: Document) -> Model:
    settings = Settings(**{n: checked(n, value) for n, value in document["settings"].items()})
    entries = document["clusters"]
    if not 1 <= len(entries) <= MAX_K:
        raise ValueError(f"it must have 1 to {MAX_K} clusters")
    if not all(isinstance(entry["background"], bool) for entry in entries):
        raise ValueError("a cluster's background must be true or false")
    if document["kind"] not in KINDS:
        raise KeyError("kind")
    model = KINDS[document["kind"]].restored(settings, entries, document)
    levels = None if document["levels"] is None else Levels.restored(document["levels"])
    model = replace(model, levels=levels).described(
        names=[entry["name"] for entry in entries],
        ignored=[index for index, entry in enumerate(entries) if entry["background"]],
        scale=None if document["scale"] is None else Scale(**document["scale"]),
        unit=document["unit"],
        colors=[entry["ink"] for entry in entries],
        objects=Rules.restored(rules) if (rules := document.get("objects")) else None,
    )
    card = Card(**document["card"]) if document.get("card") else None
    return model.with_legend(replace(model.legend, card=card))
