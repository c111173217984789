"""Remembering what was computed, within a fixed number of bytes."""

import gc
import inspect
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any, ParamSpec, TypeVar

from PIL.Image import Image

from kseg.support.arrays import checkpoint

P = ParamSpec("P")
T = TypeVar("T")
Key = tuple[Hashable, ...]

_MISSING = object()
_POLL_SECONDS = 0.05


def size_of(value: Any) -> int:
    """The bytes of a value and all that it refers to, each counted once. `nbytes` is trusted."""
    total, visited, waiting = 0, set(), [value]
    while waiting:
        part = waiting.pop()
        if id(part) in visited or isinstance(part, type | ModuleType):
            continue
        visited.add(id(part))
        if hasattr(part, "nbytes"):
            total += int(part.nbytes) + 100
        elif isinstance(part, Image):
            total += 4 * part.width * part.height
        else:
            total += sys.getsizeof(part)
            # Follow only a function's closure: its globals would lead to the whole program.
            is_function = isinstance(part, FunctionType)
            waiting += (part.__closure__ or ()) if is_function else gc.get_referents(part)
    return total


def _key_part(argument: Any) -> Hashable:
    return getattr(argument, "cache_key", argument)


class ByteCache:
    """A thread-safe cache of at most `limit` bytes, which drops the least recently used entries."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._entries: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._computing: dict[Key, threading.Event] = {}
        self._lock = threading.RLock()

    def peek(self, key: Key, default: Any = None) -> Any:
        """The value, if it is here."""
        with self._lock:
            if key not in self._entries:
                return default
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Key, value: Any) -> None:
        """Keep the value, unless the key has one already."""
        size = size_of(value)
        with self._lock:
            if size <= self.limit and key not in self._entries:
                self._entries[key] = value, size
                self.size += size
            self.shrink_to(self.limit)

    def shrink_to(self, size: float) -> None:
        """Drop the least recently used entries until no more than that many bytes are left."""
        with self._lock:
            while self._entries and self.size > size:
                self.size -= self._entries.popitem(last=False)[1][1]

    def get(self, key: Key, compute: Callable[[], T]) -> T:
        """The value, computed if need be. Other threads that want it wait for the first."""
        while True:
            with self._lock:
                if (value := self.peek(key, _MISSING)) is not _MISSING:
                    return value
                if not (finished := self._computing.get(key)):
                    finished = self._computing[key] = threading.Event()
                    break
            while not finished.wait(_POLL_SECONDS):
                checkpoint.get()()
        try:
            value = compute()
            if self._computing.get(key) is finished:  # Otherwise it was discarded meanwhile.
                self.put(key, value)
            return value
        finally:
            with self._lock:
                if self._computing.get(key) is finished:
                    del self._computing[key]
            finished.set()

    def discard(self, is_unwanted: Callable[[Key], bool]) -> None:
        """Drop those entries, also any that are still being computed."""
        with self._lock:
            for key in list(filter(is_unwanted, self._entries)):
                self.size -= self._entries.pop(key)[1]
            for key in list(filter(is_unwanted, self._computing)):
                del self._computing[key]

    def cached(self, function: Callable[P, T]) -> Callable[P, T]:
        """A decorator. The key is the owner, the function and its arguments.

        The first argument is the owner, or has one as `.owner`. An argument with a `cache_key`
        counts as that. Keyword-only arguments, such as a progress callback, are not in the key.
        """
        signature = inspect.signature(function)

        @wraps(function)
        def remembering(*args: P.args, **kwargs: P.kwargs) -> T:
            call = signature.bind(*args, **kwargs)
            call.apply_defaults()
            owner = getattr(call.args[0], "owner", call.args[0])
            key = owner, function, *map(_key_part, call.args)
            return self.get(key, lambda: function(*args, **kwargs))

        return remembering
