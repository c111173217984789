import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kseg
from drawings import blobs, encoded
from kseg.cli import main
from kseg.measuring import jobs, workers
from kseg.measuring.batch import Batch
from kseg.measuring.items import Item
from kseg.measuring.spec import MeasureSpec
from kseg.measuring.tables import picture_row
from kseg.measuring.workers import Cluster, Processes, Threads
from kseg.support import arrays
from kseg.support.arrays import without_blas_threads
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
    model = batch.fit(MeasureSpec(kseg.Settings(refine="em")))
    outcomes = [
        *batch.measure(MeasureSpec(model)),
        *batch.measure(MeasureSpec(exports=("labels",))),
    ]
    return model.digest, [(picture_row(outcome), outcome.files) for outcome in outcomes]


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
    expected = [picture_row(outcome) for outcome in Batch(ITEMS).measure(MeasureSpec())]
    for source, lost in (Fatal(tmp_path / "once.png"), []), (Fatal(), [2]):
        items = [*ITEMS[:2], ITEMS[2]._replace(source=source), *ITEMS[3:]]
        with Processes(2) as where:
            rows = list(map(picture_row, Batch(items, workers=where).measure(MeasureSpec())))
        assert [index for index, row in enumerate(rows) if row != expected[index]] == lost
    assert "died" in rows[2]["problem"]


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
    list(batch.measure(MeasureSpec(batch.fit(MeasureSpec()))))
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


@pytest.fixture
def empty_cluster():
    """Its workers, once it is scaled up, are threads of this process."""
    from distributed import LocalCluster

    options = {"processes": False, "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", n_workers=0, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_with_no_workers_says_so_once_and_goes_on_when_one_comes(empty_cluster):
    said = []

    def notify(text):
        said.append(text)
        empty_cluster.scale(1)

    with Cluster(empty_cluster.scheduler_address, notify) as where:
        assert list(where.in_order(abs, [-1, -2])) == [(-1, 1), (-2, 2)]
    assert len(said) == 1
    assert f"dask worker {empty_cluster.scheduler_address}" in said[0]


def lack_weights(_):
    raise kseg.WeightsError("offline mode is on")


def test_a_worker_without_weights_is_named_as_the_cause(empty_cluster):
    empty_cluster.scale(1)
    with (
        Cluster(empty_cluster.scheduler_address, print) as where,
        pytest.raises(kseg.WeightsError, match="Each Dask worker needs.*offline mode is on"),
    ):
        list(where.in_order(lack_weights, [0]))


def test_a_file_that_is_missing_here_is_not_read_from_the_workers_disk(tmp_path, monkeypatch):
    (tmp_path / "a.png").write_bytes(ITEMS[0].source)
    monkeypatch.chdir(tmp_path)
    items = [Item("a.png", Path("a.png"), "a")]
    with Processes(1) as where:
        where.shares_disk = False
        assert where.submit(os.path.exists, "a.png").result()
        monkeypatch.chdir(tmp_path.parent)
        far, near = (next(Batch(items, workers=w).measure(MeasureSpec())) for w in (where, None))
    assert far.problem == near.problem
    assert "no such file" in far.problem


def test_the_cores_are_joblibs_count_which_knows_quotas_and_is_not_loaded_on_import():
    code = """
import sys, kseg.cli
print(sorted({"joblib", "filelock"} & set(sys.modules)))
import joblib, os
os.cpu_count, os.sched_getaffinity, joblib.cpu_count = lambda: 64, lambda _: range(64), lambda: 3
with kseg.measuring.workers.local_workers(100) as workers:
    print(workers.count)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[]", "3"]


def test_worker_threads_round_as_the_caller_does(monkeypatch):
    seen = set()

    def load(*given):
        with without_blas_threads():
            seen.update(library["num_threads"] for library in arrays._blas().info())
        return kseg.load(*given)

    monkeypatch.setattr(jobs, "load", load)
    with threadpool_limits(2):
        list(Batch(ITEMS).measure(MeasureSpec()))
    assert seen == {1}
