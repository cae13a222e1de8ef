from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from scipy.sparse import csr_matrix
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.neighbors import kneighbors_graph
from typer.testing import CliRunner

import scnetbench as snb
from scnetbench.cli import app
from scnetbench.datasets.simulated import simulate

QUICK = {"subsamples": 3, "jobs": 1, "verbose": False}


def poisson_types(sizes, depth_spread=0.3):
    random = np.random.default_rng(0)
    types = np.repeat(np.arange(len(sizes)), sizes)
    rates = random.gamma(0.6, 1.5, 300) * np.where(random.random((len(sizes), 300)) < 0.1, 5, 1)
    counts = random.poisson(rates[types] * random.lognormal(0, depth_spread, (len(types), 1)))
    return AnnData(csr_matrix(counts, dtype=np.float32), pd.DataFrame({"type": types}, map(str, range(len(types)))))


def test_keeps_a_type_of_one_percent_and_adds_only_its_keys(tmp_path):
    adata = poisson_types([500, 300, 190, 10])
    before = deepcopy(adata)
    snb.recommend(adata, **QUICK)
    found = adata.uns["recommended"]
    assert ari(adata.obs["type"], adata.obs["recommended"]) == 1
    assert found["clusters"]["size"].tolist() == [500, 300, 190, 10]
    assert found["clusters"]["silhouette"].min() > 0.5
    assert len(set(found["finer"]["labels"])) == found["finer"]["n_clusters"] > 4
    assert (list(adata.obs), list(adata.uns), list(adata.obsm)) == (["type", "recommended"], ["recommended"], [])
    assert (adata.X != before.X).nnz == 0
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_depth_alone_makes_no_clusters(tmp_path):
    poisson_types([400], depth_spread=0.8).write_h5ad(tmp_path / "noise.h5ad")
    arguments = [tmp_path / "noise.h5ad", "--out", tmp_path / "out", "--to", tmp_path / "new.h5ad", "--jobs", 1]
    result = CliRunner().invoke(app, ["recommend", *map(str, arguments)])
    assert result.exit_code == 0 and "No clusters" in result.stdout
    assert set(read_h5ad(tmp_path / "new.h5ad").obs["recommended"]) == {"0"}


def test_finds_donors_without_the_batch_and_types_with_it():
    adata = simulate(700, n_genes=300, n_batches=2, depth=1000)
    adata = adata[adata.obs["cell_type"].isin(["A1", "B1", "C1"])].copy()
    snb.recommend(adata, key_added="plain", **QUICK)
    snb.recommend(adata, batch="batch", **QUICK)
    assert pd.crosstab(adata.obs["plain"], adata.obs["batch"]).max(axis=1).sum() > 0.95 * adata.n_obs
    assert adata.uns["recommended"]["batch_mixing"] > 0.9
    assert ari(adata.obs["cell_type"], adata.obs["recommended"]) > 0.95


def test_a_subset_of_an_embedding_needs_no_counts(blobs):
    adata = AnnData(obs=blobs.obs, obsm=blobs.obsm)
    snb.recommend(adata, use_rep="X_pca", subset="lineage=T or NK", labels="type", **QUICK)
    assert adata.obs["recommended"].isna().tolist() == (adata.obs["type"] == "B").tolist()
    assert adata.uns["recommended"]["ari"] == 1
    assert np.isnan(adata.uns["recommended"]["silhouette"]).sum() == 70


def test_a_given_graph_on_the_command_line(blobs, tmp_path):
    graph = kneighbors_graph(blobs.obsm["X_pca"], 10)
    blobs.obsp["wnn"] = graph + graph.T
    blobs.write_h5ad(tmp_path / "data.h5ad")
    arguments = [tmp_path / "data.h5ad", "--use-graph", "wnn", "--out", tmp_path, "--jobs", 1, "--subsamples", 3]
    assert CliRunner().invoke(app, ["recommend", *map(str, arguments)]).exit_code == 0
    table = pd.read_csv(tmp_path / "recommended.csv")
    assert table["cell"].tolist() == blobs.obs_names.tolist()
    assert ari(table["cluster"], blobs.obs["type"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [({"subsamples": 0}, "from 1 to"), ({"batch": "donor"}, "donor"), ({"layer": "raw counts"}, "raw counts")],
)
def test_bad_input_is_refused(blobs, options, message):
    with pytest.raises(snb.InputError, match=message):
        snb.recommend(blobs, **QUICK | options)
