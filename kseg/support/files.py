"""Atomic writes and appends, and the digest of a file."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = ".kseg-*.part"


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Add this path to any OSError raised inside. One from a full disk names no file."""
    try:
        yield
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror, os.fspath(path)) from None


def write_whole(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    """Write a file atomically: if this is cut short, an earlier file is left as it was."""
    parts = [data] if isinstance(data, bytes) else data
    with writing(path):
        if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/stdout
            Path(path).write_bytes(b"".join(parts))
            return
        target = Path(os.path.realpath(path))  # A link stays a link.
        draft = target.with_name(UNFINISHED.replace("*", secrets.token_hex(6)))
        try:
            with draft.open("xb") as file:
                file.writelines(parts)
                file.flush()
                if target.exists():
                    os.fsync(file.fileno())  # A power cut must not cost both versions.
                    shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def append_whole(path: Path, data: bytes, end: int | None = None) -> int:
    """Add all of `data` or none of it, after the first `end` bytes. Gives the new length."""
    with writing(path), path.open("r+b", buffering=0) as file:
        end = file.seek(0, os.SEEK_END) if end is None else file.seek(end)
        try:
            while data:
                data = data[file.write(data) :]
            end = file.tell()
        finally:
            file.truncate(end)
    return end


def file_digest(path: Path) -> str | None:
    """The file's SHA-256 in hex, or None if there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
