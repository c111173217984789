"""Finding, fetching and checking the weights of pretrained networks."""

import errno
import os
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from kseg.support.errors import WeightsError
from kseg.support.files import file_digest

FOLDER_VARIABLE = "KSEG_WEIGHTS"
HUB_FILE = "model.safetensors"  # Nearly every network on the hub has this name.
_STILL_WORKS = "Colour, colour and place, and counting on a plain background work without them."
_DISK_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class Weights(NamedTuple):
    """One exact file of weights on the Hugging Face hub."""

    repository: str
    revision: str
    digest: str  # SHA-256
    size: int  # in bytes

    @property
    def file_name(self) -> str:
        """Its name in the folder that KSEG_WEIGHTS names, which other networks may share."""
        return f"{self.repository.rpartition('/')[2]}.safetensors"

    @property
    def megabytes(self) -> int:
        """Its size, as users are told it."""
        return round(self.size / 1e6)


DINOV2 = Weights(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    digest="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    size=88_249_960,
)
SAM = Weights(
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    digest="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    size=155_908_064,
)


def _named_folder() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return Path(os.path.expanduser(folder)) if folder else None


@lru_cache(maxsize=8)
def _digest(path: Path, *state: int) -> str | None:
    """Hashing takes as long as loading, so it is repeated only when the file's state changes."""
    return file_digest(path)


def _is_sound(path: Path, weights: Weights) -> bool:
    try:
        stat = path.stat()
        state = stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns
        return stat.st_size == weights.size and _digest(path, *state) == weights.digest
    except OSError as problem:
        raise WeightsError(f"{path} cannot be read: {problem.strerror}. {_STILL_WORKS}") from None


def _stored_copy(weights: Weights) -> Path | None:
    """The file where kseg itself keeps these weights, sound or not."""
    if folder := _named_folder():
        return path if os.path.isfile(path := folder / weights.file_name) else None
    from huggingface_hub import try_to_load_from_cache

    for revision in (weights.revision, "main"):
        cached = try_to_load_from_cache(weights.repository, HUB_FILE, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
    return None


def _sound_copy(weights: Weights) -> Path | None:
    if (path := _stored_copy(weights)) and _is_sound(path, weights):
        return path
    # A user may have put it there under the hub's name. Any other file so named is not kseg's.
    if (folder := _named_folder()) and os.path.isfile(placed := folder / HUB_FILE):
        return placed if _is_sound(placed, weights) else None
    return None


def on_disk(weights: Weights = DINOV2) -> Path | None:
    """Where this machine has the weights, even if they are damaged. It asks nobody."""
    return _sound_copy(weights) or _stored_copy(weights)


def are_sound(weights: Weights = DINOV2) -> bool:
    """Whether this machine has a copy with the right digest."""
    return _sound_copy(weights) is not None


def located(weights: Weights = DINOV2) -> Path:
    """The checked weights, fetched first if they are missing."""
    if path := _sound_copy(weights):
        return path
    if path := _stored_copy(weights):
        raise WeightsError(
            f"The network's weights in {path} are damaged or cut short. Run “kseg download” to "
            f"fetch them again. {_STILL_WORKS}"
        )
    return download(weights)


def download(weights: Weights = DINOV2) -> Path:
    """Fetch the weights, unless a sound copy is here already."""
    if path := _sound_copy(weights):
        return path
    try:
        if not (folder := _named_folder()):
            return _fetch(weights, None)
        folder.mkdir(parents=True, exist_ok=True)
        # The hub writes under its own name, so it gets a folder to itself.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".kseg-") as draft:
            return _fetch(weights, draft).replace(folder / weights.file_name)
    except Exception as problem:  # The hub, its HTTP client and the disk each have their own.
        raise WeightsError(
            f"The network's weights ({weights.megabytes} MB) could not be downloaded: "
            f"{_cause(problem)}. Try again, or set {FOLDER_VARIABLE} to a folder that holds "
            f"{HUB_FILE} from huggingface.co/{weights.repository}. {_STILL_WORKS}"
        ) from problem


def _fetch(weights: Weights, folder: str | None) -> Path:
    """Download into the folder, or else into the hub's cache."""
    from huggingface_hub import constants, hf_hub_download

    # The hub reads its environment variable only on import, which may have happened already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    fetched = hf_hub_download(
        weights.repository,
        HUB_FILE,
        revision=weights.revision,
        local_dir=folder,
        force_download=_stored_copy(weights) is not None,
        token=False,
    )
    if not _is_sound(Path(fetched), weights):
        raise WeightsError("the file that arrived is damaged, or is another one")
    return Path(fetched)


def _cause(problem: BaseException) -> str:
    """Why a download failed. The hub wraps most causes in advice to check the connection."""
    from urllib.request import getproxies, proxy_bypass

    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    hub = urlsplit(constants.ENDPOINT)
    route = str(hub.hostname)
    if getproxies().keys() & {hub.scheme, "all"} and not proxy_bypass(route):
        route += ", reached through a proxy,"  # Its address may hold a password.
    while problem.__cause__ and not isinstance(problem, HfHubHTTPError):
        problem = problem.__cause__
    if isinstance(problem, WeightsError):
        return str(problem)
    if isinstance(problem, OfflineModeIsEnabled):
        return "offline mode is on (HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set)"
    if isinstance(problem, HfHubHTTPError):
        return f"{route} answered {problem.response.status_code} {problem.response.reason_phrase}"
    if isinstance(problem, OSError) and (problem.filename or problem.errno in _DISK_FULL):
        folder = _named_folder() or constants.HF_HUB_CACHE
        return f"{folder} cannot be written to ({problem.strerror})"
    return f"{route} failed ({str(problem) or type(problem).__name__:.200})"
