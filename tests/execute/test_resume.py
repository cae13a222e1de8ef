import os
import resource
import runpy
import signal
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import scnetbench as snb
from scnetbench.execute import coordinator
from scnetbench.store.writer import writing


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_behind_and_resumes(bench, how):
    bench.adata.obsp["others"], scratch = 2 * bench.adata.obsp["links"], bench.folder / "scratch"
    grid = bench.grid(3, dice={"only": {"use_graph": "links"}}, gated={"only": {"use_graph": "others"}})
    grid["networks"] = [{"use_graph": ["links", "others"]}]
    scratch.mkdir()
    process = bench.start(
        grid,
        *("--jobs", "2"),
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    family = bench.waiting()[0].children(recursive=True)

    def statuses():
        return set(snb.load(bench.out).runs.query("method == 'dice'")["status"])

    bench.until(lambda: statuses() == {"ok"})  # The folder can be read meanwhile, and not written.
    assert len(snb.load(bench.out).ranking()) == 2
    with pytest.raises(snb.InputError, match="Another job is writing"):
        bench.run(grid)

    process.send_signal(how)
    output = process.communicate()[0]
    bench.assert_ended(family)
    bench.until(lambda: not any(scratch.iterdir()))
    assert "Traceback" not in output
    if how == signal.SIGINT:
        assert process.returncode == 130 and "The same command resumes" in output

    bench.take_fits()
    (bench.folder / "gate").touch()
    assert (bench.run(grid).runs["status"] == "ok").all()
    assert bench.take_fits() == []


def test_kills_at_random_moments_change_no_table(bench):
    survive = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "kills.py"))["survive"]
    arguments = bench.arguments(bench.grid(5, dice={"k": [2, 3, 4, 5], "pause": 0.1}))
    survive([*arguments, "--jobs", "2"], 3, 0, bench.folder)


def test_subsamples_that_were_stored_are_not_fitted_again(bench, monkeypatch):
    grid = bench.grid(6, dice={})
    with monkeypatch.context() as patch:
        patch.setattr(coordinator, "UNSAVED_SECONDS", 0)
        patch.setattr("scnetbench.store.writer.Writer.add_robustness", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            bench.run(grid)
    bench.take_fits()
    resumed = bench.run(grid)
    assert bench.take_fits() == []
    bench.assert_same(resumed, bench.run(grid, out=None))


def test_a_full_disk_stops_the_run_with_one_message_and_it_resumes(bench):
    grid = bench.grid(3, dice={"k": list(range(2, 40))})
    for size in (20_000, 100_000):  # Too small for the store, then for its results.
        process = bench.start(
            grid, "--jobs", "1", preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        )
        output = process.communicate()[0]
        assert process.returncode == 2 and "the same command resumes" in output and "Traceback" not in output, output
    bench.assert_same(bench.run(grid), bench.run(grid, out=None))


def test_a_write_that_fails_half_way_stores_no_part_of_its_result(tmp_path):
    with pytest.raises(sqlite3.IntegrityError), writing(tmp_path) as store:
        store.add_fit("whole", [np.array([0, 1])], None, None)
        store.commit()
        store.rows("CREATE TRIGGER full BEFORE INSERT ON levels WHEN new.level = 2 BEGIN SELECT raise(FAIL, ''); END")
        store.add_fit("half", [np.array([0, 0]), np.array([0, 1])], None, None)
    with writing(tmp_path) as store:
        assert store.rows("SELECT fit FROM levels") == [("whole",)]


@pytest.mark.parametrize("name", ["runs.csv", "report.html", "store.sqlite"])
@pytest.mark.parametrize("text", ["", "someone's own"])
def test_a_folder_that_is_not_ours_is_left_as_it_is(bench, name, text):
    bench.out.mkdir()
    (bench.out / name).write_text(text)
    for out in (bench.out, bench.out / name):
        with pytest.raises(snb.InputError, match=name):
            bench.run(bench.grid(dice={}), out=out)
    assert [(file.name, file.read_text()) for file in bench.out.iterdir()] == [(name, text)]
