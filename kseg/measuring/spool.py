"""A cache in a temporary file, so that a long batch decodes once and its memory stays flat."""

import pickle
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import IO, TypeVar

from kseg.support.memory import Key

T = TypeVar("T")

_MOST_BYTES = 4_000_000_000


class Spool:
    """Used like a ByteCache, by one thread. When it is full it keeps what it has."""

    def __init__(self) -> None:
        self._places: dict[Key, tuple[int, int]] = {}
        self._size = 0

    @cached_property
    def _limit(self) -> int:
        return min(_MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def get(self, key: Key, compute: Callable[[], T], keep: bool = True) -> T:
        if key in self._places:
            start, length = self._places[key]
            self._file.seek(start)
            return pickle.loads(self._file.read(length))
        value = compute()
        with suppress(OSError):  # What cannot be kept is computed again.
            if keep and self._size < self._limit:
                data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
                self._file.seek(self._size)
                if self._file.write(data) == len(data):
                    self._places[key] = self._size, len(data)
                    self._size += len(data)
        return value
