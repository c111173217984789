"""Keeping memory bounded: queues for work on whole pictures."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from kseg.support.arrays import checkpoint
from kseg.support.errors import PictureError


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
    A job too large for every lane raises PictureError.
    """

    def __init__(self, lanes: Mapping[float, int]) -> None:
        self._lanes = {largest: _Lane(limit) for largest, limit in lanes.items()}
        self._thread = threading.local()

    @contextmanager
    def room_for(self, pixels: int) -> Iterator[None]:
        """Wait until a job of that many pixels fits. A nested job waits only for a larger lane."""
        if pixels > (most := max(self._lanes)):
            raise PictureError(
                "The picture is too large for this server's memory, which takes photos of up to "
                f"{most // 10**6:.0f} megapixels. Save a smaller copy."
            )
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


ROOMY_LANES = {4e6: 8_000_000, 26e6: 40_000_000, float("inf"): 100_000_000}
MOST_NETWORK_RUNS = 4
_gate, _networks = Gate(ROOMY_LANES), _Lane(MOST_NETWORK_RUNS)


def limit_work(lanes: Mapping[float, int], network_runs: int) -> None:
    """Set how much this process works on at once. Call it before any work begins."""
    global _gate, _networks
    _gate, _networks = Gate(lanes), _Lane(network_runs)


def room_for(pixels: int) -> AbstractContextManager[None]:
    """Wait until there is memory to work on that many pixels."""
    return _gate.room_for(pixels)


def room_for_a_network() -> AbstractContextManager[None]:
    """Wait until there is memory to run one, which takes the same for a picture of any size."""
    return _networks.room_for(1)


class RerunLimiter:
    """Runs short jobs a few at a time, so that the first to come are the first to finish.

    Run all together, they would share the interpreter and all finish late. A job blocks the rest
    only for its first `seconds`, so nobody waits for a long one.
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
        """Wait for a turn, and hold it for the `with` block or until it expires."""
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
