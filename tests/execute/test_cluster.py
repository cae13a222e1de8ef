import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from distributed import Client

import scnetbench as snb
from scnetbench.execute import cluster as module
from scnetbench.execute.cluster import ClusterPool

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A real scheduler and its workers, in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.processes, self.file = folder, [], folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0")

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", self.file]
        environment = os.environ | {"TEST_NOTES": str(self.folder / "notes"), "TMPDIR": str(self.folder)}
        with (self.folder / "log").open("a") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stderr=log))
        return self.processes[-1]

    def add_worker(self):
        self._start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "2GB")

    @property
    def address(self):
        return json.loads(self.file.read_text())["address"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.add_worker()
        cluster.add_worker()
        with Client(scheduler_file=cluster.file, set_as_default=False, timeout=120) as cluster.client:
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(running, bench):
    (running.folder / "notes").unlink(missing_ok=True)
    (running.folder / "notes").symlink_to(bench.folder)
    running.client.wait_for_workers(2, timeout=120)
    return running


def test_a_cluster_gives_the_same_tables_and_leaves_nothing_behind(bench, cluster, small_grid):
    bench.assert_same(bench.run(small_grid, client=cluster.client), bench.run(small_grid, out=None))
    bench.until(lambda: not list(cluster.folder.rglob("scnetbench-*")))
    assert cluster.client.status == "running"


def test_workers_need_no_file_and_survive_a_backends_faults(bench, cluster):
    private = bench.folder / "private"
    private.mkdir()
    grid = bench.grid(faulty={"fault": ["segfault", "hang", "none"], "timeout": 2})
    grid["plugins"] = [shutil.copy(grid["plugins"][0], private)]
    workers = cluster.client.nthreads()

    class Vanishing(dict):
        """Data that removes the plugin's file as it is read, which is after the grid."""

        def items(self):
            shutil.rmtree(private)
            return super().items()

    runs = snb.run(Vanishing(data=bench.adata), grid=grid, client=cluster.address, verbose=False).runs
    assert dict(zip(runs["fault"], runs["status"], strict=True)) == {
        "segfault": "error",
        "hang": "timeout",
        "none": "ok",
    }
    assert cluster.client.nthreads() == workers


def test_a_large_array_reaches_each_worker_once(bench, cluster, monkeypatch):
    def total(array):
        return os.getppid(), int(array.sum())

    sent, run = [], cluster.client.run

    def spy(function, *arguments, **options):
        sent.extend([len(arguments[3])] if function.__name__ == "receive" else [])
        return run(function, *arguments, **options)

    monkeypatch.setattr(cluster.client, "run", spy)
    monkeypatch.setattr(module, "PIECE_BYTES", 3_000_000)
    array = np.arange(1_000_000)
    with closing(ClusterPool(cluster.client, print)) as pool:
        shared = pool.share(array)
        answers = {future.result() for future in [pool.submit(0, total, shared) for _ in range(20)]}
        assert [value for _, value in answers] == [array.sum()] * 2
        assert sum(sent) == pytest.approx(2 * array.nbytes, rel=0.001)
        pool.release(shared)
        bench.until(lambda: not list(cluster.folder.rglob(shared.key)))


def test_a_worker_with_another_library_version_is_refused(bench, cluster, monkeypatch):
    environment = module.environment
    monkeypatch.setattr(module, "environment", lambda modules: environment(modules) | {"scipy": "0.1"})
    with pytest.raises(snb.InputError, match=r"has scipy .*, and this process 0.1"):
        bench.run(bench.grid(dice={}), client=cluster.client)


def set_lease(cluster, seconds):
    cluster.client.run(exec, f"from scnetbench.execute import remote; remote.LEASE_SECONDS = {seconds}")


@pytest.mark.parametrize(("how", "status", "lease"), [(signal.SIGKILL, -9, 2), (signal.SIGINT, 130, 600)])
def test_stopping_the_command_stops_its_fits_on_the_workers(bench, cluster, how, status, lease):
    process = bench.start(
        bench.grid(gated={}),
        *("--scheduler", cluster.address),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    worker, *fitting = bench.waiting()
    assert worker.pid in [each.pid for each in cluster.processes]
    set_lease(cluster, lease)
    process.send_signal(how)
    output = process.communicate()[0]
    assert process.returncode == status and "Traceback" not in output, output
    bench.assert_ended(fitting)


def test_a_worker_that_is_killed_costs_no_result_and_another_may_join(bench, cluster):
    grid = bench.grid(4, gated={}, dice={})
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(bench.run, grid, client=cluster.address)
        worker, *fitting = bench.waiting()
        worker.kill()
        bench.assert_ended(fitting)
        (bench.folder / "gate").touch()
    bench.assert_same(results.result(), bench.run(grid, out=None))
    with closing(ClusterPool(cluster.client, print)) as pool:
        assert pool.slots == 1
        cluster.add_worker()
        bench.until(lambda: pool.slots == 2)


def test_a_lost_scheduler_ends_the_run_with_one_message(bench, cluster, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "3s")
    process = bench.start(bench.grid(gated={}), "--scheduler", cluster.address)
    bench.waiting()
    cluster.client.close()
    cluster.scheduler.kill()
    output = process.communicate()[0]
    assert process.returncode == 2 and "scheduler was lost" in output and "Traceback" not in output, output
    with pytest.raises(snb.InputError, match="Cannot reach a Dask scheduler"):
        snb.run(client="nonsense://127.0.0.1")
