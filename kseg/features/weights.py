"""Finding, fetching and checking the pretrained network's weights."""

import hashlib
import os
from pathlib import Path

from kseg.support.errors import WeightsError

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
DIGEST = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
MEGABYTES = 88
FOLDER_VARIABLE = "KSEG_WEIGHTS"
_STILL_WORKS = "Colour, and colour and place, work without them."


def _named_folder() -> str | None:
    return os.environ.get(FOLDER_VARIABLE) or None


def on_disk() -> Path | None:
    """Where the weights are, if this machine has them. It asks nobody."""
    if folder := _named_folder():
        return path if (path := Path(folder, FILE)).is_file() else None
    from huggingface_hub import try_to_load_from_cache

    for revision in (REVISION, "main"):
        if isinstance(found := try_to_load_from_cache(REPOSITORY, FILE, revision=revision), str):
            return Path(found)
    return None


def _is_whole(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == DIGEST
    except OSError as problem:
        raise WeightsError(f"{path} cannot be read: {problem.strerror}. {_STILL_WORKS}") from None


def are_sound() -> bool:
    return bool((path := on_disk()) and _is_whole(path))


def download() -> Path:
    """Fetch the weights, unless a sound copy is here already."""
    from huggingface_hub import hf_hub_download

    if (path := on_disk()) and _is_whole(path):
        return path
    try:
        path = Path(
            hf_hub_download(
                REPOSITORY,
                FILE,
                revision=REVISION,
                local_dir=_named_folder(),
                force_download=path is not None,
                token=False,
            )
        )
    except Exception as problem:  # The hub, its HTTP client and the disk each have their own.
        raise WeightsError(
            f"The network's weights ({MEGABYTES} MB) could not be downloaded from huggingface.co. "
            f"Check the connection and the disk, then try again. Or set {FOLDER_VARIABLE} to a "
            f"folder that holds {FILE}. {_STILL_WORKS}"
        ) from problem
    return _checked(path)


def _checked(path: Path) -> Path:
    if not _is_whole(path):
        raise WeightsError(
            f"The network's weights in {path} are damaged or cut short. Run “kseg download” to "
            f"fetch them again. {_STILL_WORKS}"
        )
    return path


def located() -> Path:
    """The checked weights, fetched first if they are missing."""
    return _checked(path) if (path := on_disk()) else download()
