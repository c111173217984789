"""Working through long arrays in cache-sized spans, on several threads where that pays."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")

# Fewer spans than this finish before another thread has started.
_SPANS_WORTH_A_THREAD = 12
_is_alone = ContextVar("is_alone", default=False)
# Called between spans and rounds. A caller that no longer wants the result raises from it.
checkpoint: ContextVar[Callable[[], object]] = ContextVar("checkpoint", default=lambda: None)


# With several jobs at once the cores are busy already, so the whole process shares its helpers.
_free_helpers: threading.Semaphore | None = None


def available_cores() -> int:
    """How many cores this process may use, given its affinity and any container's CPU quota."""
    from joblib import cpu_count

    return cpu_count()


def _helpers() -> threading.Semaphore:
    """The semaphore of free helper threads. It is made on first use, as joblib loads slowly."""
    global _free_helpers
    if _free_helpers is None:
        _free_helpers = threading.Semaphore(available_cores() - 1)
    return _free_helpers


def use_cores(count: int) -> None:
    """Limit this process's threads, BLAS's among them."""
    from threadpoolctl import threadpool_limits

    global _free_helpers
    _free_helpers = threading.Semaphore(count - 1)
    threadpool_limits(count)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_blas_users: list[Any] = []  # the limit is the whole process's, so the last to leave lifts it
_blas_lock = threading.Lock()


@contextmanager
def _turn_to_set_blas() -> Iterator[None]:
    """Unless cleared, threadpoolctl ignores other threads, and keeps this one and all it holds."""
    from threadpoolctl import OpenBLASController

    with _blas_lock:
        yield
        OpenBLASController.clear_controlling_thread()


def stop_blas_threads() -> None:
    """Run BLAS on one thread from now on."""
    with _turn_to_set_blas():
        _blas().limit(limits=1)


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread, so that rounding does not depend on the number of cores.

    If the caller's own program has set a limit, threadpoolctl heeds only the thread that did so.
    So whoever starts threads must hold this around them.
    """
    with _turn_to_set_blas():
        _blas_users.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _turn_to_set_blas():
            _blas_users.pop().restore_original_limits()


def work_alone() -> None:
    """Keep this thread from starting helper threads, as it is one of several workers."""
    _is_alone.set(True)


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices that cover `length` items, `size` at a time."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def run_starts(is_break: Array) -> Array:
    """Where each run of n items starts, given the n - 1 flags of the gaps that end one."""
    return np.flatnonzero(np.concatenate([[True], is_break]))


def share_out(
    queue: deque[T], in_caller: Callable[[T], object], in_helper: Callable[[T], object]
) -> None:
    """Run every job in the queue: with `in_caller` on this thread, `in_helper` on free ones."""

    def take(work: Callable[[T], object]) -> None:
        try:
            for job in _drain(queue):
                checkpoint.get()()
                work(job)
        finally:
            queue.clear()  # after an error, the others stop too

    free, count = _helpers(), 0
    while not _is_alone.get() and count < len(queue) // 2 and free.acquire(blocking=False):
        count += 1
    if not count:
        take(in_caller)
        return
    try:
        with ThreadPoolExecutor(count) as threads:
            helping = [threads.submit(take, in_helper) for _ in range(count)]
            take(in_caller)
            for helper in helping:
                helper.result()
    finally:
        free.release(count)


def map_spans(
    work: Callable[[slice], T], length: int, size: int, are_long: bool = False
) -> list[T]:
    """`work` on each span, in order. The spans never depend on the threads, so nor do the sums.

    Spans that take a millisecond or more `are_long`: even two of them are worth a thread.
    """
    parts = spans(length, size)
    if len(parts) < _SPANS_WORTH_A_THREAD and not are_long:
        return [work(part) for part in parts]
    results: dict[int, T] = {}

    def take(index: int) -> None:
        results[index] = work(parts[index])

    share_out(deque(range(len(parts))), take, take)
    return [results[index] for index in range(len(parts))]


def _drain(queue: deque[T]) -> Iterator[T]:
    """Take from a queue that other threads are also emptying."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()
