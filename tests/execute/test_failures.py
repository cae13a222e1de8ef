import numpy as np
import pytest

import scnetbench as snb

REASONS = {
    "raise": ("error", "KeyError: 'no such cell' (backends.py, line "),
    "exit": ("error", "SystemExit: 3"),
    "quit": ("error", "exited with status 0"),
    "segfault": ("error", "killed by SIGSEGV"),
    "hang": ("timeout", "longer than its timeout"),
    "short": ("error", "labels of shape (1,) for 150 cells"),
    "absent": ("skipped", "It needs a licence."),
    "subsample": ("error", "On a subsample: ValueError: too few"),
    "noisy": ("ok", ""),
    "once": ("ok", ""),
    "none": ("ok", ""),
}


def outcomes(results, key):
    return {row[key]: (row["status"], row["message"]) for _, row in results.runs.iterrows()}


def test_a_fault_costs_its_own_run_and_is_tried_again_on_the_next_call(bench):
    grid = bench.grid(2, faulty={"fault": list(REASONS), "timeout": 2}, dice={})
    results = bench.run(grid, jobs=2)
    found = outcomes(results, "fault")
    for fault, (status, reason) in REASONS.items():
        assert found[fault][0] == status and reason in found[fault][1], fault
    assert results.runs.query("method == 'dice'")["status"].tolist() == ["ok"] * 4
    assert results.runs.query("fault == 'subsample'")["ari"].notna().all()

    bench.take_fits()
    (bench.folder / "cured").touch()
    assert (bench.run(grid).runs["status"] == "ok").all()
    assert bench.take_fits() == []


def test_a_backend_or_its_program_that_outgrows_the_granted_memory_is_stopped(bench, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "700")
    found = outcomes(
        bench.run(bench.grid(faulty={"fault": ["hog", "hogging program", "none"], "timeout": 60})), "fault"
    )
    assert "ran out of memory" in found["hog"][1] and "ran out of memory" in found["hogging program"][1]
    assert found["none"] == ("ok", "")


def test_a_run_that_cannot_fit_is_skipped_with_the_amount(bench):
    [(status, message)] = outcomes(bench.run(bench.grid(enormous={})), "method").values()
    assert status == "skipped" and "needs about 150,000.0 GB" in message


def test_a_failing_step_or_score_costs_only_what_depends_on_it(bench):
    @snb.step("graph", takes=[])
    def broken(sample):
        raise OSError("no network")

    @snb.step("normalize")
    def wrong(features):
        return 1 / 0

    @snb.score()
    def picky(clusters, reference):
        return float(np.arange(3)[clusters.max()])

    grid = bench.grid(dice={"k": 2})
    grid["networks"] += [{"graph": "broken"}, {"normalize": "wrong"}]
    runs = bench.run(grid).runs
    assert runs.query("graph == 'broken'")["message"].tolist() == ["OSError: no network"]
    assert runs.query("normalize == 'wrong'")["message"].tolist() == ["ZeroDivisionError: division by zero"]
    given = runs.query("graph == 'given'").sort_values("n_clusters")
    assert given["status"].tolist() == ["ok", "error"] and given["message"].iloc[1].startswith("picky: IndexError")


def test_the_command_writes_its_tables_and_exits_with_1_when_a_run_fails(bench):
    process = bench.start(bench.grid(faulty={"fault": ["raise", "none"]}), "--jobs", "1")
    output = process.communicate()[0]
    assert process.returncode == 1 and "no such cell" in output and "Traceback" not in output
    assert (bench.out / "runs.csv").exists()


def test_a_grid_past_the_limit_is_refused_before_the_data_is_read(bench):
    grid = bench.grid(dice={"k": list(range(1001)), "pause": list(range(1000))})
    with pytest.raises(snb.InputError, match=r"1,001,000 runs .* limit is 1,000,000"):
        snb.run("no-such-file.h5ad", grid=grid, jobs=1)
