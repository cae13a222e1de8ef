import pytest

import scnetbench as snb
from scnetbench.plan import fingerprints


def test_a_grown_grid_computes_only_what_is_new(bench):
    bench.run(bench.grid(2, dice={"k": [2, 3]}))
    assert bench.take_fits() == [(2, 120), (2, 120), (2, 150), (3, 120), (3, 120), (3, 150)]
    grid = bench.grid(2, dice={"k": [2, 3, 4]})
    grown = bench.run(grid, labels=["type", "lineage"])
    assert bench.take_fits() == [(4, 120), (4, 120), (4, 150)]
    bench.assert_same(grown, bench.run(grid, labels=["type", "lineage"], out=None))


def test_changed_data_or_libraries_are_computed_afresh_and_the_old_job_stays(bench, monkeypatch, capsys):
    grid = bench.grid(dice={"k": 2})
    first = bench.run(grid).runs
    bench.adata.obsp["links"] *= 2
    bench.run(grid, verbose=True)
    assert "--job 1" in capsys.readouterr().err
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "_engine_code", fingerprints._engine_code.__wrapped__)
        patch.setattr(fingerprints, "library_version", lambda name: "99")
        bench.run(grid)
    assert len(bench.take_fits()) == 3
    assert snb.load(bench.out, 1).runs.equals(first)
    bench.adata.obsp["links"] /= 2
    assert bench.run(grid).runs.equals(first) and not bench.take_fits()


def test_an_edit_to_a_plugins_helper_is_computed_afresh(bench):
    (bench.folder / "stripes.py").write_text(
        "import stripe_count\nfrom scnetbench import method\n"
        "@method()\ndef stripes(network): return [cell % stripe_count.K for cell in range(network.n_cells)]"
    )
    for k in (2, 3):
        (bench.folder / "stripe_count.py").write_text(f"K = {k}")
        grid = bench.grid(stripes={}) | {"plugins": [bench.folder / "stripes.py"]}
        assert bench.run(grid).runs["n_clusters"].tolist() == [k]


def test_a_changed_variable_of_a_notebook_is_computed_afresh(bench):
    notebook = {"__name__": "__main__", "snb": snb}
    exec("@snb.method()\ndef stripes(network): return [cell % K for cell in range(network.n_cells)]", notebook)
    for notebook["K"] in (2, 3):
        assert bench.run(bench.grid(stripes={})).runs["n_clusters"].tolist() == [notebook["K"]]


def test_a_dry_run_counts_the_work_that_a_run_then_does_and_writes_nothing(bench):
    def estimate(grid):
        return snb.estimate(bench.adata, grid=grid, out=bench.out, jobs=1, verbose=False)

    small, grown = (
        bench.grid(2, dice={"k": 2, "pause": 0.05}),
        bench.grid(2, dice={"k": [2, 3, 4], "pause": 0.05}, enormous={}),
    )
    before = estimate(small)
    assert (before.networks, before.runs, before.done, before.untimed) == (1, 1, 0, ("dice",))
    assert not bench.out.exists()
    bench.run(small)
    assert len(bench.take_fits()) == before.fits

    stored = (bench.out / "store.sqlite").read_bytes()
    after, pace = estimate(grown), snb.load(bench.out).runs["seconds"].iloc[0]
    assert (after.runs, after.done, after.fits, after.untimed) == (4, 1, 6, ())
    assert after.seconds == pytest.approx(2 * 2.6 * pace, abs=0.03)
    output = bench.start(grown, "--dry-run", "--jobs", "1").communicate()[0]
    assert "4, of which 1 are done already" in output and "1 run of enormous. It needs about" in output
    assert (bench.out / "store.sqlite").read_bytes() == stored


def test_a_dry_run_names_the_trained_embedding_that_its_time_leaves_out(blobs):
    blobs.obs["donor"] = ["a", "b"] * (blobs.n_obs // 2)
    grid = {"networks": [{"reduce": ["pca", "harmony"], "n_pcs": 5}], "methods": {"leiden": {}}}
    assert "plus harmony, for which" in str(snb.estimate(blobs, grid=grid, batch="donor", verbose=False))
