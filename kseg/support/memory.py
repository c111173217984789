"""Keeping memory bounded: a cache limited in bytes, and queues for work on whole pictures."""

import gc
import sys
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from PIL.Image import Image

from kseg.support.arrays import checkpoint

T = TypeVar("T")
Key = tuple[Hashable, ...]


def size_of(value: Any) -> int:
    """The bytes of all that it refers to, each counted once. `nbytes` is taken at its word."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        one = waiting.pop()
        if id(one) in seen or isinstance(one, type | ModuleType):
            continue
        seen.add(id(one))
        if hasattr(one, "nbytes"):
            total += int(one.nbytes) + 100
        elif isinstance(one, Image):
            total += 4 * one.width * one.height
        else:
            total += sys.getsizeof(one)
            # A function's globals are the whole program's.
            is_function = isinstance(one, FunctionType)
            waiting += (one.__closure__ or ()) if is_function else gc.get_referents(one)
    return total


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


class _Lane:
    """Admits jobs in turn, up to four at once, while their pixels fit. A larger one runs alone."""

    def __init__(self, limit: int) -> None:
        self._limit = self._free = limit
        self._waiting: deque[object] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def room_for(self, pixels: int) -> Iterator[None]:
        need, ticket = min(max(pixels, self._limit // 4), self._limit), object()
        with self._changed:
            self._waiting.append(ticket)
            try:
                while True:
                    checkpoint.get()()
                    if self._waiting[0] is ticket and self._free >= need:
                        break
                    self._changed.wait(0.05)
                self._free -= need
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._free += need
                self._changed.notify_all()


class Gate:
    """A queue for each size of job, so that small work never waits behind large.

    `lanes` maps the most pixels of a job to the pixels in hand at once among jobs of that size.
    """

    def __init__(self, lanes: Mapping[float, int]) -> None:
        self._lanes = {largest: _Lane(limit) for largest, limit in lanes.items()}
        self._thread = threading.local()

    @contextmanager
    def room_for(self, pixels: int) -> Iterator[None]:
        """Inside another job, it waits only if it is of a larger size."""
        size = min(largest for largest in self._lanes if pixels <= largest)
        held = getattr(self._thread, "size", 0)
        if size <= held:
            yield
            return
        with self._lanes[size].room_for(pixels):
            self._thread.size = size
            try:
                yield
            finally:
                self._thread.size = held


room_for = Gate({4e6: 8_000_000, 26e6: 40_000_000, float("inf"): 100_000_000}).room_for


class Turns:
    """Lets short jobs go in order, so that half of a crowd is served in half the time.

    Sharing the interpreter would finish them all together. A job holds up the rest only for its
    first `seconds`, so a long one is never waited for.
    """

    def __init__(self, at_once: int, seconds: float) -> None:
        self._at_once, self._seconds = at_once, seconds
        self._expiries: dict[object, float] = {}
        self._next = threading.Lock()
        self._changed = threading.Condition()

    def _holding(self) -> list[float]:
        """For how much longer each job may hold its turn."""
        now = time.monotonic()
        return [expiry - now for expiry in self._expiries.values() if expiry > now]

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._next, self._changed:
            while len(left := self._holding()) >= self._at_once:
                self._changed.wait(min(left))
            self._expiries[ticket := object()] = time.monotonic() + self._seconds
        try:
            yield
        finally:
            with self._changed:
                del self._expiries[ticket]
                self._changed.notify()
