import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kseg.support.memory import ByteCache, Gate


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


def test_the_gate_bounds_the_work_in_hand_and_lets_a_giant_through_alone():
    gate, inside, seen, lock = Gate(100), [], [], threading.Lock()

    def work(size):
        with gate.room_for(size), gate.room_for(size):
            with lock:
                inside.append(size)
                seen.append(list(inside))
            time.sleep(0.005)
            with lock:
                inside.remove(size)

    with ThreadPoolExecutor(8) as workers:
        list(workers.map(work, [40, 40, 500, 40, 70] * 4))
    assert len(seen) == 20
    assert all(sum(sizes) <= 100 or sizes == [500] for sizes in seen)
