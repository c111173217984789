"""Where a batch runs: on threads, in processes, on a Dask cluster, or on any other executor."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextvars import copy_context
from importlib import import_module
from typing import Any, Self, TypeVar

from kseg.support.arrays import (
    available_cores,
    checkpoint,
    stop_blas_threads,
    use_cores,
    work_alone,
)
from kseg.support.errors import KsegError, WeightsError

T = TypeVar("T")
R = TypeVar("R")

DIED = "The worker died on this picture, twice. It may have run out of memory."
_IDLE_SECONDS = 10
_MOST_ON_WINDOWS = 61
_POLL_SECONDS = 1


class Workers:
    """An executor that takes `count` jobs at once. Whoever made it shuts it down."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)
    shares_disk = True

    def __init__(self, executor: Executor, count: int) -> None:
        self.executor = executor
        self.count = count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        pass

    def revive(self) -> None:
        """Make ready for more jobs after a worker has died."""

    def submit(self, work: Callable[[T], R], job: T) -> Future[R]:
        return self.executor.submit(work, job)

    def wait_for(self, future: Future[R]) -> None:
        """Return once the job has ended, however it did."""
        future.exception()

    def in_order(self, work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[tuple[T, R | None]]:
        """Each job with its result, never far ahead of whoever takes them.

        The result is None if the job killed its worker, and did so again when it ran alone.
        """
        waiting: deque[tuple[T, Future[R]]] = deque()

        def start(job: T) -> Future[R]:
            try:
                return self.submit(work, job)
            except self.deaths as death:
                failed: Future[R] = Future()
                failed.set_exception(death)
                return failed

        def died(future: Future[R]) -> bool:
            self.wait_for(future)
            return isinstance(future.exception(), self.deaths)

        def finished() -> Iterator[tuple[T, R | None]]:
            checkpoint.get()()
            if not died(waiting[0][1]):
                job, future = waiting.popleft()
                yield job, future.result()
                return
            # One death fails its neighbours too. Only running each alone tells whose it was.
            is_lost = [died(future) for _, future in waiting]
            self.revive()
            for again in is_lost:
                job, future = waiting.popleft()
                if again and died(future := start(job)):
                    self.revive()
                yield job, None if died(future) else future.result()

        try:
            for job in jobs:
                waiting.append((job, start(job)))
                while len(waiting) > 2 * self.count:
                    yield from finished()
            while waiting:
                yield from finished()
        finally:
            for _, future in waiting:
                future.cancel()


class Threads(Workers):
    def __init__(self, count: int) -> None:
        super().__init__(ThreadPoolExecutor(count), count)
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        self.executor.shutdown(wait=False, cancel_futures=True)

    def submit(self, work: Callable[[T], R], job: T) -> Future[R]:
        callers_check, context = checkpoint.get(), copy_context()

        def check() -> None:
            callers_check()
            if self._is_closed:
                raise CancelledError

        context.run(checkpoint.set, check)
        if self.count > 1:  # A single job at a time spreads its own work over the cores.
            context.run(work_alone)
        return self.executor.submit(context.run, work, job)


def _begin_process(cores: int, closing: Any) -> None:
    def check() -> None:
        if closing.acquire(block=False):
            closing.release()
            raise CancelledError

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    warnings.filterwarnings("ignore", module="PIL")
    threading.Thread(target=end_with_parent, daemon=True).start()
    checkpoint.set(check)
    use_cores(cores)


def _can_fork() -> bool:
    """Forking starts a worker at once, but is safe only on Linux and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


class Processes(Workers):
    def __init__(self, count: int, cores_each: int = 1) -> None:
        self.count = min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
        self._cores_each = cores_each
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
        self._closing = context.Semaphore(0)  # An Event's lock could die with a worker.
        self.executor = ProcessPoolExecutor(
            self.count, context, _begin_process, (self._cores_each, self._closing)
        )
        self.executor.submit(int)  # Fork now, before the caller has threads or much memory.

    def close(self) -> None:
        # Killing a worker as it sends a result would hang the pool, so each is asked to stop.
        self._closing.release()
        self.executor.shutdown(cancel_futures=True)

    def revive(self) -> None:
        self.close()
        self._start()


class Embedded(Workers):
    """Processes that never import the caller's script, for a library or a page to start."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._start()

    def _start(self) -> None:
        from joblib.externals import loky

        # Those whose parent was killed end once they have been idle.
        self.executor = loky.ProcessPoolExecutor(
            self.count, timeout=_IDLE_SECONDS, initializer=_begin_embedded
        )

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def revive(self) -> None:
        self.close()
        self._start()


def _begin_embedded() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.filterwarnings("ignore", module="PIL")
    use_cores(1)
    stop_blas_threads()


def _alone(work: Callable[[T], R], job: T) -> R:
    work_alone()
    return work(job)


class Cluster(Workers):
    """Dask's workers need kseg, but not this machine's files: pictures and outputs are sent.

    `notify` is told whenever the jobs begin to wait because the cluster has no worker.
    """

    shares_disk = False

    def __init__(self, address: str, notify: Callable[[str], object] = warnings.warn) -> None:
        self._address, self._notify = address, notify
        try:
            dask: Any = import_module("distributed")
        except ImportError:
            raise KsegError("--scheduler needs Dask: pip install distributed") from None
        try:
            self._client = dask.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise KsegError(f"No Dask scheduler answers at {address}.") from None
        self.deaths = (dask.KilledWorker,)
        super().__init__(self._client.get_executor(pure=False), 1)

    def close(self) -> None:
        self._client.close()

    def submit(self, work: Callable[[T], R], job: T) -> Future[R]:
        self.count = max(1, sum(self._client.nthreads().values()))  # Workers come and go.
        return self.executor.submit(_alone, work, job)

    def wait_for(self, future: Future[R]) -> None:
        # No time limit: a cluster that scales on demand starts workers only once it has jobs.
        had_workers = True
        while not future.done() and not wait([future], _POLL_SECONDS).done:
            has_workers = bool(self._client.nthreads())
            if had_workers and not has_workers:
                self._notify(
                    "the Dask cluster has no workers, so kseg is waiting. "
                    f"Start one with: dask worker {self._address}"
                )
            had_workers = has_workers

    def in_order(self, work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[tuple[T, R | None]]:
        try:
            yield from super().in_order(work, jobs)
        except WeightsError as problem:
            raise WeightsError(
                "Each Dask worker needs its own copy of the network's weights: run “kseg download” "
                f"on its machine. One of them said: {problem}"
            ) from problem
        except KsegError:
            raise
        except Exception as problem:  # A lost scheduler, or whatever a worker raised.
            raise KsegError(
                f"The Dask cluster failed ({problem!r:.200}). Check that it is running, and that "
                "its workers have this version of kseg."
            ) from problem


def local_workers(jobs: int, cores: int | None = None) -> Workers:
    """The faster kind for that many jobs. A new process takes as long to start as a few photos."""
    cores = cores or available_cores()
    count = max(1, min(jobs, cores))
    if count > 1 and (_can_fork() or jobs > 8 * count):
        return Processes(count, cores // count)
    return Threads(count)


def embedded_workers(jobs: int, most_processes: float) -> Workers:
    """For jobs of many small steps, which threads would take in turn."""
    count = max(1, min(jobs, available_cores()))
    processes = 0 if multiprocessing.current_process().daemon else int(min(count, most_processes))
    return Embedded(processes) if processes > 1 and jobs > 4 * processes else Threads(count)
