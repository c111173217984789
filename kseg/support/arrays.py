"""Working through long arrays in cache-sized spans, on two threads where that pays."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")

# Fewer spans than this finish before a second thread has started.
_SPANS_WORTH_A_THREAD = 12
# With several jobs at once the cores are busy already, so one helper serves the whole process.
_helper_is_free = threading.Lock()
_is_alone = ContextVar("is_alone", default=False)


def work_alone() -> None:
    """For a thread that is one of several workers: it never starts a helper of its own."""
    _is_alone.set(True)


def spans(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def with_helper(own: Callable[[], object], helpers: Callable[[], object]) -> None:
    """Run both at once, or only `own` if the helper is busy; they must share one queue of work."""
    if _is_alone.get() or not _helper_is_free.acquire(blocking=False):
        own()
        return
    try:
        with ThreadPoolExecutor(1) as helper:
            helping = helper.submit(helpers)
            own()
            helping.result()
    finally:
        _helper_is_free.release()


def map_spans(work: Callable[[slice], T], length: int, size: int) -> list[T]:
    """`work` on each span, in order. The spans never depend on the threads, so nor do the sums."""
    parts = spans(length, size)
    if len(parts) < _SPANS_WORTH_A_THREAD:
        return [work(part) for part in parts]
    queue, results = deque(enumerate(parts)), dict[int, T]()

    def take_spans() -> None:
        for index, part in drain(queue):
            results[index] = work(part)

    with_helper(take_spans, take_spans)
    return [results[index] for index in range(len(parts))]


def drain(queue: deque[T]) -> Iterator[T]:
    """Take from a queue that another thread is also emptying."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()
