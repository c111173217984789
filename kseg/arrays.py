"""Working through long arrays in cache-sized spans, on two threads where that pays."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")

# Fewer spans than this finish before a second thread has started.
_SPANS_WORTH_A_THREAD = 12
# With several jobs at once the cores are busy already, so one helper serves the whole process.
_helper_is_free = threading.Lock()


def spans(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def map_spans(work: Callable[[slice], T], length: int, size: int) -> list[T]:
    """`work` on each span, in order. The spans never depend on the threads, so nor do the sums."""
    parts = spans(length, size)
    if len(parts) < _SPANS_WORTH_A_THREAD or not _helper_is_free.acquire(blocking=False):
        return [work(part) for part in parts]
    half = len(parts) // 2
    try:
        with ThreadPoolExecutor(1) as helper:
            second = helper.submit(lambda: [work(part) for part in parts[half:]])
            return [work(part) for part in parts[:half]] + second.result()
    finally:
        _helper_is_free.release()
