import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from PIL import Image

from kseg.support.arrays import checkpoint
from kseg.support.caching import ByteCache, size_of
from kseg.support.lazy import cached_property
from kseg.support.memory import Gate, RerunLimiter


def test_the_cache_is_bounded_in_bytes_and_recomputes_what_it_dropped():
    cache, computed = ByteCache(2500), []

    def get(name, size=1000):
        return cache.get(
            (name,), lambda: computed.append(name) or np.full(size, ord(name), np.uint8)
        )[0]

    assert [get(name) for name in "abacab"] == list(b"abacab")
    assert get("z", 9000) == ord("z")
    assert computed == list("abcbz")
    assert 2000 <= cache.size <= 2500
    cache.discard(lambda key: True)
    assert cache.size == 0


def test_eight_threads_that_want_one_value_compute_it_once():
    cache, computed, arrived = ByteCache(10**6), [], threading.Barrier(8, timeout=30)

    @cache.cached
    def slow(owner, number, *, report):
        computed.append(report)
        time.sleep(0.1)
        return 2 * number

    def ask(thread):
        arrived.wait()
        return slow("visitor", 21, report=thread)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, range(8))) == [42] * 8
    assert len(computed) == 1
    assert slow("another", 21, report=0) == 42 and slow("visitor", 1, report=0) == 2
    assert len(computed) == 3


def test_a_failure_is_not_kept_and_nor_is_what_was_discarded_midway():
    cache = ByteCache(10**6)
    with pytest.raises(ZeroDivisionError):
        cache.get(("a",), lambda: 1 / 0)
    assert cache.get(("a",), lambda: cache.discard(lambda key: True) or 5) == 5
    assert cache.size == 0


def test_whatever_an_object_holds_is_counted_once():
    class Plain:
        def __init__(self, held):
            self.held = self.again = held

    block = np.zeros(10**6, np.uint8)
    for holder in (Plain(block), partial(len, block), lambda: block, Image.new("RGB", (500, 500))):
        assert 10**6 <= size_of([holder]) < 1.1 * 10**6


class Job(threading.Thread):
    """Holds its room until it is let go."""

    def __init__(self, gate, size):
        super().__init__(daemon=True)
        self.gate, self.size, self.is_wanted = gate, size, True
        self.inside, self.let_go = threading.Event(), threading.Event()
        self.checks = threading.Semaphore(0)
        self.start()
        assert self.checks.acquire(timeout=20)

    def check(self):
        self.checks.release()
        if not self.is_wanted:
            raise InterruptedError

    def run(self):
        checkpoint.set(self.check)
        with suppress(InterruptedError), self.gate.room_for(self.size), self.gate.room_for(1):
            self.inside.set()
            self.let_go.wait(20)

    def waits(self):
        """It has been turned away, as it is checked again."""
        return self.checks.acquire(timeout=5) and not self.inside.is_set()

    def finish(self):
        self.let_go.set()
        self.join()


def test_the_gate_runs_what_fits_together_and_holds_back_the_rest():
    gate = Gate({math.inf: 100})
    first, second, third, giant = (Job(gate, size) for size in (40, 40, 40, 500))
    assert first.inside.wait(20) and second.inside.wait(20)
    assert third.waits()
    first.finish()
    assert third.inside.wait(20) and giant.waits()
    second.finish()
    third.finish()
    assert giant.inside.wait(20)
    assert (last := Job(gate, 1)).waits()
    giant.finish()
    last.finish()
    assert last.inside.is_set()


def test_small_work_passes_large_and_unwanted_work_leaves_the_queue():
    gate = Gate({10: 40, math.inf: 100})
    running, stale, wanted, small = (Job(gate, size) for size in (100, 100, 100, 5))
    assert small.inside.wait(20) and wanted.waits()
    stale.is_wanted = False
    stale.join()
    running.finish()
    assert wanted.inside.wait(20) and not stale.inside.is_set()
    wanted.finish()
    small.finish()


@pytest.mark.parametrize(("seconds", "is_held_up"), [(60, True), (0.01, False)])
def test_a_job_waits_its_turn_but_not_for_a_long_one(seconds, is_held_up):
    turns, entered = RerunLimiter(1, seconds), threading.Event()

    def second():
        with turns.take():
            entered.set()

    with turns.take():
        threading.Thread(target=second).start()
        assert entered.wait(0.2 if is_held_up else 30) != is_held_up
    assert entered.wait(30)


def test_one_objects_slow_property_holds_up_no_other():
    both_inside = threading.Barrier(2, timeout=20)

    class Slow:
        @cached_property
        def value(self):
            return both_inside.wait()

    objects = Slow(), Slow()
    with ThreadPoolExecutor(2) as threads:
        first = list(threads.map(lambda slow: slow.value, objects))
    assert sorted(first) == [0, 1] and [slow.value for slow in objects] == first
