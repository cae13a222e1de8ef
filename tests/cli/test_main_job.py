"""The whole job, as users call it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import scnetbench as snb

GRID = """
[[networks]]
n_genes = 40
n_pcs = 5
n_neighbors = 10

[methods.leiden]
resolution = [0.1, 1, 3]

[robustness]
subsamples = 5
"""


def command(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "scnetbench", *arguments], cwd=folder, capture_output=True, text=True)


def run(data, grid, **options):
    return snb.run(data, grid=grid, jobs=1, verbose=False, **{"labels": "type"} | options)


@pytest.fixture
def project(tmp_path, blobs):
    blobs.write_h5ad(tmp_path / "cells.h5ad")
    (tmp_path / "grid.toml").write_text(GRID)
    return tmp_path


def test_bad_input_exits_with_2_and_one_message_and_keeps_earlier_results(project):
    assert command(project, "run", "cells.h5ad", "--labels", "type", "--grid", "grid.toml").returncode == 0
    assert pd.read_csv(project / "results" / "ranking.csv")["ari_chosen"].tolist() == [1]
    before = {file: file.read_bytes() for file in (project / "results").iterdir()}
    (project / "broken.toml").write_text("[methods.leiden\n")
    for arguments, named in [
        (["missing.h5ad"], "missing.h5ad"),
        (["cells.h5ad", "--labels", "kind"], "lineage"),
        (["cells.h5ad", "--grid", "broken.toml"], "broken.toml"),
    ]:
        done = command(project, "run", *arguments)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
        assert named in done.stderr
    assert {file: file.read_bytes() for file in (project / "results").iterdir()} == before


def test_help_imports_no_heavy_library():
    code = "import sys, scnetbench.cli; print(*{'numba', 'pandas', 'anndata', 'scipy'} & sys.modules.keys())"
    assert not subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_scores_are_those_of_the_partitions(blobs, small_grid):
    results = run(blobs, small_grid, labels=["type", "lineage"])
    assert len(results.runs) == 6
    for row in results.runs.itertuples():
        assert row.ari == pytest.approx(adjusted_rand_score(blobs.obs[row.labels], results.labels(row.run)), abs=1e-12)


def test_shuffled_labels_change_no_partition_and_no_choice(blobs, small_grid):
    shuffled = blobs.copy()
    shuffled.obs["type"] = np.random.default_rng(0).permutation(blobs.obs["type"])
    first, second = run(blobs, small_grid), run(shuffled, small_grid)
    tables = [each.runs.set_index("run").sort_index() for each in (first, second)]
    pd.testing.assert_frame_equal(*(each[["objective", "robustness", "chosen"]] for each in tables))
    assert all(first.labels(each).equals(second.labels(each)) for each in tables[0].index)
    assert tables[1]["ari"].max() < 0.1 < 0.9 < tables[0]["ari"].max()


def test_the_input_is_not_changed(blobs, small_grid):
    before = blobs.copy()
    run(blobs, small_grid)
    assert repr(blobs) == repr(before)
    assert (blobs.X != before.X).nnz == 0


def test_every_network_builder_and_fast_backend_finds_clear_types(blobs):
    grid = {
        "networks": [
            {"reduce": ["pca", "none"], "n_pcs": 5, "graph": ["knn", "snn", "umap"], "weighted": [True, False]}
        ],
        "methods": {"leiden": {"resolution": 0.2}, "louvain": {"resolution": 0.2}, "infomap": {"markov_time": 3}},
        "robustness": {"subsamples": 3},
    }
    ranking = run(blobs, grid).ranking()
    assert len(ranking) == 36
    assert (ranking["ari_chosen"] > 0.9).all()


def test_embeddings_graphs_and_partitions_join_one_ranking_without_counts(blobs, tmp_path):
    blobs.X = None
    blobs.obsm["X_noise"] = np.random.default_rng(0).normal(size=(150, 4))
    blobs.obsp["wnn"] = kneighbors_graph(blobs.obsm["X_pca"], 10)
    mmwrite(tmp_path / "bbknn.mtx", blobs.obsp["wnn"])
    given = {"use_rep": ["X_pca", "X_noise"], "use_graph": ["wnn", tmp_path / "bbknn.mtx"], "partitions": "lineage"}
    grid = {"networks": [{"graph": "given"}], "methods": {"leiden": {}}, "robustness": {"subsamples": 3}}
    results = run(blobs, grid, **given)
    best = results.ranking().set_index("pipeline")["ari_best"]

    def of(name):
        return best[best.index.str.contains(name)].item()

    assert of("X_pca") == of("wnn") == of("bbknn.mtx") == 1
    assert of("X_noise") < 0.1
    assert of("lineage") == pytest.approx(adjusted_rand_score(blobs.obs["type"], blobs.obs["lineage"]))
    assert results.runs.query("graph == 'given' and chosen")["message"].str.contains("induced").all()


def test_a_subset_is_fitted_as_if_it_were_the_whole_file(blobs, small_grid):
    part = run(blobs, small_grid, subset="lineage=T or NK").runs
    whole = run(blobs[blobs.obs["lineage"] == "T or NK"].copy(), small_grid).runs
    pd.testing.assert_frame_equal(*(each[["run", "objective", "ari", "robustness"]] for each in (part, whole)))


def test_ignored_cells_are_clustered_and_not_scored(blobs, small_grid):
    results = run(blobs, small_grid, ignore_labels="NK")
    assert (results.runs["n_scored"] == 120).all()
    assert results.labels(results.runs["run"].iloc[0]).notna().sum() == 150


def test_verify_adds_the_leader_on_its_authors_library(blobs, small_grid):
    runs = run(blobs, small_grid, verify=1).runs
    assert runs["engine"].value_counts().to_dict() == {"native": 3, "leidenalg": 3}


def test_too_few_cells_are_refused_with_the_reason(blobs):
    with pytest.raises(snb.InputError, match="12 cells"):
        run(blobs[:12].copy(), {"methods": {"leiden": {}}})


def test_a_messy_copy_gives_the_tables_of_the_clean_one(blobs, small_grid, tmp_path):
    blobs.obs_names = [f"{''.join('ACGT'[n >> 2 * place & 3] for place in range(14))}-1" for n in range(150)]
    blobs.to_df().astype(int).T.to_csv(tmp_path / "counts.csv.gz", sep=";", lineterminator="\r\n")
    labels = blobs.obs["type"].rename(lambda name: name.replace("-1", ".1")).iloc[::-1]
    (tmp_path / "labels.tsv").write_text("My labels\n\n" + labels.to_csv(sep="\t", index_label="Barcode"), "utf-8-sig")
    (tmp_path / "markers.csv").write_text("Cell Type;Gene\nB; GENE1\n\nT;Gene2\n")
    clean = run(blobs, small_grid, markers={"B": ["gene1"], "T": ["gene2"]})
    messy = run(
        tmp_path / "counts.csv.gz", small_grid, labels=tmp_path / "labels.tsv", markers=tmp_path / "markers.csv"
    )
    pd.testing.assert_frame_equal(
        *(each.runs.drop(columns=["dataset", "labels", "seconds"]) for each in (clean, messy))
    )
