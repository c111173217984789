"""A cache in a temporary file, so that a long batch decodes once and its memory stays flat."""

import pickle
import shutil
import tempfile
import weakref
from contextlib import suppress
from typing import IO, Any

from kseg.support.caching import Key
from kseg.support.lazy import cached_property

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

    def peek(self, key: Key) -> Any:
        """The value, or None if it was not kept."""
        if key not in self._places:
            return None
        start, length = self._places[key]
        self._file.seek(start)
        return pickle.loads(self._file.read(length))

    def put(self, key: Key, value: Any) -> None:
        """Keep the value if there is room. What cannot be kept is computed again."""
        with suppress(OSError):
            if key not in self._places and self._size < self._limit:
                data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
                self._file.seek(self._size)
                if self._file.write(data) == len(data):
                    self._places[key] = self._size, len(data)
                    self._size += len(data)
