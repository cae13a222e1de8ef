"""A real results folder: rescoring it, printing it and exporting from it."""

import io
import re

import anndata
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import scnetbench as snb
from scnetbench.cli import app
from scnetbench.errors import InputError
from scnetbench.plugins.methods import METHODS
from scnetbench.plugins.scores import SCORES, score

BACKEND = """
from pathlib import Path
import numpy as np
from scnetbench import Network, method

@method(grid={"resolution": [0.1, 1, 3]})
def logged(network: Network, *, resolution: float = 1.0, seed: int):
    with Path(%r).open("a") as log:
        log.write("fit ")
    labels = np.array(network.to_igraph().community_leiden("modularity", resolution=resolution).membership)
    return np.where(np.arange(len(labels)) < 12, -1, labels)
"""
METRIC = """
import numpy as np
from scnetbench import score

@score("labels")
def purity(clusters, labels):
    return sum(np.bincount(labels[clusters == each]).max() for each in np.unique(clusters)) / len(labels)
"""
AWKWARD = ["=SUM(A1)", "[x]_y_ <b>|\\ 5% & $z$", "\x1b[31m[red]T\ncell"]


def command(*arguments, columns=200):
    result = CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": str(columns)}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def job(tmp_path, blobs, small_grid, monkeypatch):
    """Run a backend that logs its fits and leaves some cells unassigned, always into one folder."""
    for registry in (METHODS, SCORES):
        monkeypatch.setattr(registry, "_plugins", registry.all())
    (tmp_path / "backend.py").write_text(BACKEND % str(tmp_path / "fits"))
    blobs.obs["awkward"] = blobs.obs["type"].map(dict(zip(["B", "T", "NK"], AWKWARD, strict=True)))
    blobs.obs_names = ["007", "NA", "a,b", "1e3", *(f"AAAC{number}-1" for number in range(146))]
    blobs.write_h5ad(tmp_path / "data.h5ad")

    def run(*plugins, **options):
        networks = [small_grid["networks"][0] | {"transform": ["log1p", "none"], "n_neighbors": [6, 10]}]
        grid = {"networks": networks, "methods": {"logged": {}}, "plugins": [tmp_path / "backend.py", *plugins]}
        options |= {"grid": small_grid | grid, "out": tmp_path / "out", "jobs": 1, "report": False}
        return snb.run(tmp_path / "data.h5ad", **options)

    return run


def test_new_labels_markers_and_metrics_rescore_without_clustering(job, blobs, tmp_path):
    first = job()
    fits = (tmp_path / "fits").read_text()
    assert fits
    assert set(first.ranking()["ranked_by"]).isdisjoint({"ari_chosen", "omega_chosen"})
    assert first.ranking()["tied"].isna().all()
    with pytest.raises(InputError, match="has no labels"):
        first.type_scores()
    with pytest.raises(InputError, match="No pipeline has a value for ari"):
        first.ranking("ari")

    (tmp_path / "metric.py").write_text(METRIC)
    genes = ["gene1", "gene2", "gene3"]
    second = job(tmp_path / "metric.py", labels=["type", "lineage"], markers=genes)
    assert (tmp_path / "fits").read_text() == fits
    assert set(second.runs.query("chosen")["run"]) == set(first.runs.query("chosen")["run"])

    ranking, membership = pd.read_csv(tmp_path / "out" / "ranking.csv", dtype={"run": str}), blobs[:, genes].X > 0
    assert ranking["labels"].tolist() == ["type"] * 4 + ["lineage"] * 4
    for row in ranking.itertuples():
        clusters, types = second.labels(row.run).to_numpy(), blobs.obs[row.labels]
        alone = np.where(clusters < 0, -1 - np.arange(150), clusters)
        assert row.score_low < row.ari_chosen == pytest.approx(adjusted_rand_score(types, alone))
        assert row.regret == pytest.approx(row.ari_best - row.ari_chosen)
        assert row.chosen_at_edge == (row.setting != 1)
        assert row.purity_chosen == pytest.approx(pd.crosstab(alone, types.to_numpy()).max(axis=1).sum() / 150)
        assert row.omega_chosen == pytest.approx(snb.omega(clusters, membership.toarray()))
        assert row.annotation_omega == pytest.approx(snb.omega(pd.factorize(types)[0], membership.toarray()))
    by_omega = second.ranking("omega")
    assert (by_omega["score_low"] < by_omega["omega_chosen"]).all()
    assert second.ranking("purity")["score_low"].isna().all()
    assert "Only ARI and Omega have intervals" in second.caveats("purity")[0]
    pd.testing.assert_frame_equal(snb.load(tmp_path / "out").ranking(), second.ranking(), check_exact=True)


def test_a_score_cannot_take_a_column_of_the_tables():
    for name in ("seconds", "n_neighbors", "resolution"):
        with pytest.raises(InputError, match="have a column"):
            score(name=name)(lambda clusters, labels: 0)


def test_an_exported_partition_keeps_its_barcodes_and_its_score(job, blobs, tmp_path):
    results = job(labels="type")
    expected = results.ranking()["ari_chosen"][0]
    for name in ("top.csv", "top.h5ad"):
        command("export", results.folder, "top", "--to", tmp_path / name)
    table = pd.read_csv(tmp_path / "top.csv", dtype={"cell": str}, keep_default_na=False)
    assert table["cell"].tolist() == anndata.read_h5ad(tmp_path / "top.h5ad").obs_names.tolist() == [*blobs.obs_names]
    assert adjusted_rand_score(blobs.obs["type"], table["cluster"]) == pytest.approx(expected)
    grid = {"methods": {"kmeans": {"k": 2}}, "networks": {"n_pcs": 5}, "robustness": {"subsamples": 0}}
    again = snb.run(tmp_path / "top.h5ad", labels="type", partitions="cluster", grid=grid, jobs=1).runs
    assert again.query("method == 'given'")["ari"].item() == expected


def test_tables_keep_text_as_text_and_fit_the_screen(job):
    folder = job(labels="awkward").folder
    types = ("rank", folder, "--types", "top", "--format")
    assert set(pd.read_csv(io.StringIO(command(*types, "csv")))["type"]) == {f"'{AWKWARD[0]}", *AWKWARD[1:]}
    page = MarkdownIt().enable("table").render(command(*types, "markdown"))
    assert "<td>[x]_y_ &lt;b&gt;|\\ 5% &amp; $z$</td>" in page
    latex = command(*types, "latex")
    assert r"{[}x{]}\_y\_ \textless{}b\textgreater{}\textbar{}\textbackslash{} 5\% \& \$z\$ & 50" in latex
    assert " [31m[red]T cell" in command(*types, "table")

    for columns in (80, 120):
        text = command("rank", folder, columns=columns) + command("rank", folder, "--effects", columns=columns)
        assert max(map(len, text.splitlines())) <= columns
        assert re.search(r"^1\* .* \d\.\d{3}, \d\.\d{3}", text, re.MULTILINE)
        assert "transform: log1p vs none" in text
    for flags, name in (([], "ranking.csv"), (["--effects"], "effects.csv")):
        assert command("rank", folder, *flags, "--format", "csv") == (folder / name).read_text()
    assert "mean_rank" in command("rank", folder, "--overall")
    assert len(command("rank", folder, "--top", 2, "--format", "latex").split(r"\\")) == 4
