"""Saving a model as readable JSON, and loading it. docs/measuring.md describes the format."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from kseg.cluster.points import Clusters
from kseg.cluster.seeding import Seeds
from kseg.color.spaces import to_hex
from kseg.reading.decoding import Source, opened
from kseg.segmentation.model import Model
from kseg.segmentation.settings import MAX_K, Settings, checked
from kseg.support.arrays import Array
from kseg.support.errors import ModelError

FORMAT = "kseg-model"
VERSION = 1
MAX_BYTES = 1_000_000


def model_json(model: Model) -> bytes:
    fitted = model.clusters
    clusters = []
    for index, name in enumerate(model.names):
        cluster = {
            "name": name,
            "background": index in model.ignored,
            "hex": to_hex(model.centers[index]),
            "center": fitted.centers[index].tolist(),
        }
        if fitted.covariances is not None and fitted.priors is not None:
            cluster |= {
                "covariance": fitted.covariances[index].tolist(),
                "prior": fitted.priors[index],
            }
        clusters.append(cluster)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "clusters": clusters,
        "scale": model.scale,
        "unit": model.unit,
        "settings": asdict(model.settings),
        "starts": model.seeds.centers.tolist(),
        "radii": {"ra": model.seeds.ra, "rb": model.seeds.rb},
    }
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    Path(path).write_bytes(model_json(model))


def load_model(source: Source) -> Model:
    """Read a path, bytes or a binary file. Raises ModelError with a plain message."""
    with opened(source, ModelError) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ModelError("This is not a kseg model: a model is under 1 MB.")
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
        if version != VERSION:
            raise KeyError("version")
        return _model(document)
    except KeyError as problem:
        raise ModelError(f"The model is damaged: it has no valid {problem}.") from None
    except (TypeError, AttributeError, OverflowError):
        raise ModelError("The model is damaged: a value in it is of the wrong kind.") from None
    except ValueError as problem:
        raise ModelError(f"The model is damaged: {problem}.") from None


def _model(document: dict[str, Any]) -> Model:
    settings, entries = (
        Settings(**{n: checked(n, v) for n, v in document["settings"].items()}),
        document["clusters"],
    )
    k = len(entries)
    if not 1 <= k <= MAX_K:
        raise ValueError(f"it must have 1 to {MAX_K} clusters")

    def column(name: str, *shape: int) -> Array:
        return _numbers(name, [entry[name] for entry in entries], (k, *shape))

    clusters = Clusters(column("center", 3))
    if settings.refine == "em":
        covariances, priors = column("covariance", 3, 3), column("prior")
        is_symmetric = np.allclose(covariances, covariances.transpose(0, 2, 1))
        if not is_symmetric or np.linalg.eigvalsh(covariances).min() < 1e-6 or priors.min() <= 0:
            raise ValueError("its covariances and priors must be positive")
        clusters = Clusters(clusters.centers, covariances, priors)
    if not all(isinstance(entry["background"], bool) for entry in entries):
        raise ValueError("a cluster's background must be true or false")
    ra, rb = (
        None if (r := document["radii"][name]) is None else checked(name, r)
        for name in ("ra", "rb")
    )
    model = Model(settings, clusters, Seeds(_numbers("starts", document["starts"], (k, 3)), ra, rb))
    return model.described(
        names=[entry["name"] for entry in entries],
        ignored=[index for index, entry in enumerate(entries) if entry["background"]],
        scale=document["scale"],
        unit=document["unit"],
    )


def _numbers(name: str, values: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.array(values, float)
    except ValueError:
        raise KeyError(name) from None
    if array.shape != shape or not (np.abs(array) < 1e6).all():
        raise KeyError(name)
    return array
