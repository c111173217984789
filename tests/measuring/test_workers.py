import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

import kseg
from drawings import blobs, encoded
from kseg.cli import main
from kseg.measuring import jobs, workers
from kseg.measuring.batch import Batch, Item
from kseg.measuring.workers import Cluster, Processes, Threads
from kseg.support.files import write_whole

ITEMS = [Item(f"{seed}.png", encoded(blobs(seed, 60)), str(seed)) for seed in range(9)]
ITEMS[4] = ITEMS[4]._replace(source=b"")


class Fatal(os.PathLike):
    """A file that kills whichever process opens it, as a decoder's crash would."""

    def __init__(self, only_once=None):
        self.only_once = only_once

    def __fspath__(self):
        if self.only_once and self.only_once.exists():
            return str(self.only_once)
        if self.only_once:
            write_whole(self.only_once, ITEMS[2].source)  # The pool may end this worker midway.
        os._exit(1)


def measured(items, where):
    batch = Batch(items, workers=where)
    model = batch.fit(kseg.Settings(refine="em"))
    outcomes = [*batch.measure(model), *batch.measure(kseg.Settings(), ["labels"])]
    return model.digest, [(outcome.row, outcome.files) for outcome in outcomes]


def test_results_do_not_depend_on_the_workers(monkeypatch):
    expected = measured(ITEMS, None)
    monkeypatch.setattr(workers, "_can_fork", lambda: False)  # as on Windows and macOS
    for make in (lambda: Threads(1), lambda: Threads(5), lambda: Processes(3), ThreadPoolExecutor):
        with make() as where:
            assert measured(ITEMS, where) == expected


def blas_threads(_):
    return {one["num_threads"] for one in threadpool_info()}


def test_worker_processes_share_the_cores_with_blas():
    with Processes(2) as where:
        assert [threads for _, threads in where.in_order(blas_threads, range(2))] == [{1}, {1}]


def test_a_dead_worker_costs_one_row_at_most(tmp_path):
    expected = [outcome.row for outcome in Batch(ITEMS).measure(kseg.Settings())]
    items = list(ITEMS)
    items[2] = items[2]._replace(source=Fatal(tmp_path / "once.png"))
    items[6] = items[6]._replace(source=Fatal())
    with Processes(2) as where:
        rows = [outcome.row for outcome in Batch(items, workers=where).measure(kseg.Settings())]
    assert "died" in rows.pop(6)["problem"]
    assert rows == expected[:6] + expected[7:]


def test_workers_run_together_but_never_far_ahead():
    together, started = threading.Barrier(3, timeout=30), []

    def work(job):
        started.append(job)
        return together.wait() if job < 3 else 0

    with Threads(3) as where:
        for job, _ in where.in_order(work, range(50)):
            assert len(started) <= job + 7


def test_shared_classes_decode_each_file_once(monkeypatch):
    loads = []
    monkeypatch.setattr(jobs, "load", lambda *given: loads.append(1) or kseg.load(*given))
    batch = Batch(ITEMS)
    list(batch.measure(batch.fit(kseg.Settings())))
    assert len(loads) == len(ITEMS) - 1


def test_dask_gives_the_same_files_though_a_worker_is_killed(tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    (tmp_path / "in").mkdir()
    for seed in range(24):
        (tmp_path / "in" / f"{seed}.png").write_bytes(encoded(blobs(seed, 60)))
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        monkeypatch.chdir(tmp_path)  # The workers stay where there is no folder "in".
        victim, submit = min(client.run(os.getpid).values()), Cluster.submit

        def submit_and_kill(self, work, job):
            if work is jobs.measure_file and job.number == 10:
                os.kill(victim, 9)
            return submit(self, work, job)

        monkeypatch.setattr(Cluster, "submit", submit_and_kill)
        line = "segment in --shared --out"
        assert main(f"{line} far --scheduler {cluster.scheduler_address}".split()) == 0
        assert victim not in client.run(os.getpid).values()
    assert main(f"{line} near --jobs 1".split()) == 0
    far, near = (
        {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}
        for folder in ("far", "near")
    )
    assert (len(far), far) == (25, near)


def test_a_bad_scheduler_address_is_named():
    with pytest.raises(kseg.KsegError, match="No Dask scheduler answers at nonsense://"):
        Cluster("nonsense://127.0.0.1:1")
