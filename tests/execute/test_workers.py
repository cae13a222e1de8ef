import asyncio
import subprocess
import sys
import time
from contextlib import closing

import pytest

from scnetbench import resources
from scnetbench.execute import coordinator, inputs
from scnetbench.execute.pool import LocalPool

GRID = {
    "networks": [{"n_genes": 40, "n_pcs": 5, "n_neighbors": [5, 10], "reduce": ["pca", "none"], "graph": "snn"}],
    "methods": {
        "leiden": {"resolution": [0.5, 3]},
        "infomap": {"markov_time": [0.5, 2]},
        "wgcna": {"deep_split": [0, 4], "only": {"reduce": "pca"}},
    },
    "robustness": {"subsamples": 4},
}


def test_neither_workers_nor_batch_sizes_change_a_table(bench, monkeypatch):
    monkeypatch.setattr(inputs, "FEWEST_ROWS_SEARCHED", 10)
    alone = bench.run(GRID, out=None, jobs=1)
    bench.assert_same(bench.run(GRID, out=None, jobs=2), alone)

    def one_item(*arguments):
        from scnetbench.execute.tasks import fit_items

        return fit_items(*arguments[:-1], arguments[-1][:1])

    monkeypatch.setattr("scnetbench.execute.batches.fit_items", one_item)
    monkeypatch.setattr(coordinator, "LABELS_HELD", 1)
    monkeypatch.setattr(coordinator, "LABELS_A_TASK", 1)
    bench.assert_same(bench.run(GRID, out=None, jobs=2), alone)


@pytest.mark.parametrize(
    ("method", "network"), [("meet", {"use_graph": "links"}), ("meet_embedded", {"use_rep": "X_pca"})]
)
def test_a_single_network_keeps_every_worker_busy(bench, method, network):
    """On all cells, and again on subsamples, a fit times out unless both workers are in one."""
    grid = bench.grid(2, **{method: {"timeout": 30}}) | {"networks": [network]}
    assert bench.run(grid, jobs=2).runs["status"].tolist() == ["ok", "ok"]


def test_a_script_needs_no_main_guard_and_may_define_its_backend(bench):
    bench.adata.write_h5ad(bench.folder / "data.h5ad")
    (bench.folder / "script.py").write_text(
        "import numpy as np, scnetbench as snb\n"
        "print('top')\n"
        "@snb.method(grid={'k': [2, 3]})\n"
        "def stripes(network, *, k=2): return np.arange(network.n_cells) % k\n"
        "grid = {'networks': {'use_graph': 'links'}, 'methods': {'stripes': {'subsamples': 2}}}\n"
        "print(sorted(snb.run('data.h5ad', grid=grid, jobs=2, out='out', report=False).runs['n_clusters'].tolist()))\n"
    )
    for n_done in (0, 2):
        done = subprocess.run([sys.executable, "script.py"], cwd=bench.folder, capture_output=True, text=True)
        assert done.stdout == "top\n[2, 3]\n" and f"{n_done} done already" in done.stderr, done.stderr


def test_it_runs_inside_an_event_loop_as_in_a_notebook(bench):
    async def cell():
        return bench.run(bench.grid(dice={}), jobs=2)

    assert (asyncio.run(cell()).runs["status"] == "ok").all()


def test_tasks_that_do_not_fit_side_by_side_take_turns(tmp_path):
    def alone(marker):
        marker.mkdir()
        time.sleep(0.2)
        marker.rmdir()

    with closing(LocalPool(2, 4e9)) as pool:
        for future in [pool.submit(0.6 * pool.task_memory, alone, tmp_path / "marker") for _ in range(4)]:
            future.result()


def test_slurm_and_control_groups_limit_the_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "400")
    (tmp_path / "memory.max").write_text("max\n")
    assert (resources.granted_cores(), resources.granted_memory()) == (4, 1600 << 20)
    with closing(LocalPool()) as pool:
        assert pool.slots == 2
    (tmp_path / "memory.max").write_text("800000000\n")
    with closing(LocalPool(8)) as pool:
        assert pool.slots == 1 and pool.task_memory < 8e8
