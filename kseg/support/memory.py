"""Keeping memory bounded: a cache limited in bytes, and a queue for work on whole pictures."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Key = tuple[Hashable, ...]


def size_of(value: Any) -> int:
    if hasattr(value, "nbytes"):
        return int(value.nbytes) + 100
    if isinstance(value, bytes | str):
        return len(value) + 50
    if is_dataclass(value):
        return size_of(vars(value))
    if isinstance(value, dict | tuple | list):
        return 60 + sum(map(size_of, value.values() if isinstance(value, dict) else value))
    return 30


class ByteCache:
    """Drops the least recently used entries; whatever was dropped is computed again."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._entries: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key, compute: Callable[[], T], keep: bool = True) -> T:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][0]
        value = compute()
        size = size_of(value)
        with self._lock:
            if keep and size <= self.limit and key not in self._entries:
                self._entries[key] = value, size
                self.size += size
            while self.size > self.limit:
                self.size -= self._entries.popitem(last=False)[1][1]
        return value

    def discard(self, is_unwanted: Callable[[Key], bool]) -> None:
        with self._lock:
            for key in list(filter(is_unwanted, self._entries)):
                self.size -= self._entries.pop(key)[1]


class Gate:
    """Admits jobs in turn while their pixels fit. One that is larger than the limit runs alone."""

    def __init__(self, limit: int) -> None:
        self._limit = self._free = limit
        self._turn = threading.Lock()
        self._changed = threading.Condition()
        self._thread = threading.local()

    @contextmanager
    def room_for(self, pixels: int) -> Iterator[None]:
        if getattr(self._thread, "is_inside", False):
            yield
            return
        need = min(max(pixels, self._limit // 4), self._limit)
        with self._turn, self._changed:
            self._changed.wait_for(lambda: self._free >= need)
            self._free -= need
        self._thread.is_inside = True
        try:
            yield
        finally:
            self._thread.is_inside = False
            with self._changed:
                self._free += need
                self._changed.notify_all()


room_for = Gate(40_000_000).room_for
