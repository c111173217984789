"""Keeping memory bounded: queues for work on whole pictures."""

import ctypes
import platform
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from kseg.support.arrays import checkpoint
from kseg.support.errors import PictureError

SMALL_PIXELS = 4_000_000
_TABLE_OF_ALL_COLORS = 5_000_000  # Larger pictures need one, which weighs as so many pixels.


class Lane:
    """Admits jobs in turn while their sizes fit the limit. A larger one runs alone."""

    def __init__(self, limit: int) -> None:
        self.limit = self._free = limit
        self._waiting: deque[object] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def room_for(self, size: int = 1) -> Iterator[None]:
        """Wait until a job of that size fits, and hold its room for the `with` block."""
        need, ticket = min(size, self.limit), object()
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
    A job too large for every lane raises PictureError. `admit` has the last word on each job.
    """

    def __init__(
        self, lanes: Mapping[float, int], admit: Callable[[int], None] = lambda pixels: None
    ) -> None:
        self._admit = admit
        self._lanes = {largest: Lane(limit) for largest, limit in lanes.items()}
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
        lane, fixed = self._lanes[size], _TABLE_OF_ALL_COLORS if pixels > SMALL_PIXELS else 0
        with lane.room_for(max(pixels + fixed, lane.limit // 4)):  # so four at once, at most
            self._admit(pixels + fixed)
            self._thread.size = size
            try:
                yield
            finally:
                self._thread.size = held


ROOMY_LANES = {SMALL_PIXELS: 8_000_000, 26e6: 54_000_000, float("inf"): 100_000_000}
MOST_NETWORK_RUNS = 4
_gate, _networks = Gate(ROOMY_LANES), Lane(MOST_NETWORK_RUNS)


def limit_work(gate: Gate, network_runs: int) -> None:
    """Set how much this process works on at once. Call it before any work begins."""
    global _gate, _networks
    _gate, _networks = gate, Lane(network_runs)


def room_for(pixels: int) -> AbstractContextManager[None]:
    """Wait until there is memory to work on that many pixels."""
    return _gate.room_for(pixels)


def room_for_a_network() -> AbstractContextManager[None]:
    """Wait until there is memory to run one, which takes the same for a picture of any size."""
    return _networks.room_for()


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


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def allocate_frugally(is_tight: bool) -> None:
    """glibc keeps what each thread frees for that thread, which doubles a busy server's memory."""
    if libc := _glibc():
        arena_max, mmap_threshold = -8, -3
        libc.mallopt(arena_max, 1)
        if is_tight:  # Large arrays then go straight back to the system, which takes longer.
            libc.mallopt(mmap_threshold, 1 << 20)


def return_freed_memory() -> None:
    """glibc keeps it until asked."""
    if libc := _glibc():
        libc.malloc_trim(0)
