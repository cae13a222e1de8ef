import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.neighbors import kneighbors_graph
from typer.testing import CliRunner

import scnetbench as snb
from scnetbench.cli import app

QUICK = {"subsamples": 5, "jobs": 1, "verbose": False}


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("n_neighbors", {"n_neighbors": [3, 15], "resolution": 0.5}),
        ("n_pcs", {"n_pcs": [1, 5], "resolution": 0.3, "preset": "seurat"}),
        ("k", {"method": "kmeans", "k": [2, 3, 8]}),
    ],
)
def test_any_parameter_can_be_chosen(blobs, key, options):
    snb.choose(blobs, **options, **QUICK)
    found = blobs.uns["chosen"]
    assert found["settings"][key].tolist() == options[key]
    assert found["params"][key] == options[key][1]
    assert ari(blobs.obs["type"], blobs.obs["chosen"]) == 1
    assert found["coclustering"].to_numpy() == pytest.approx(np.eye(3), abs=0.05)
    assert found["sc3_k"] == 3
    assert (list(blobs.obs), list(blobs.uns)) == (["type", "lineage", "chosen"], ["chosen"])


def test_weak_clusters_are_merged_and_clustered_alone(tmp_path):
    """Three groups on a triangle share two of k = 3 clusters, which is unstable. The far group has its own."""
    random = np.random.default_rng(0)
    centres, types = np.array([[0, 0], [20, 0], [10, 17.3], [300, 300]]), np.repeat(np.arange(4), 40)
    adata = AnnData(obs=pd.DataFrame(index=map(str, range(160))))
    adata.obsm["X_pca"] = centres[types] + random.normal(0, 0.1, (160, 2))
    snb.choose(adata, "kmeans", k=3, restarts=3, refine=0.9, **QUICK | {"subsamples": 10})
    refined, before = adata.uns["chosen"]["refined"], adata.obs["chosen"].astype(int).to_numpy()
    weak = np.isin(before, refined["merged"]["cluster"])
    assert 80 <= weak.sum() <= 120 and not weak[types == 3].any()
    assert (refined["labels"][~weak] == before[~weak]).all()
    assert set(refined["labels"][weak]) == set(refined["clusters"]["cluster"]) == {3, 4, 5}
    assert pd.Series(types).groupby(refined["labels"]).nunique().max() == 1
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_layer_subset_batch_and_ignored_labels(blobs):
    blobs.layers["spliced"], blobs.layers["unspliced"] = blobs.X, blobs.X[::-1]
    blobs.X, blobs.obs["donor"] = None, ["a", "b"] * 75
    blobs.obs["noisy"] = ["Doublet" if number % 5 == 0 else name for number, name in enumerate(blobs.obs["type"])]
    options = {"layer": "spliced", "subset": "lineage=T or NK", "labels": "noisy", "ignore_labels": "Doublet"}
    snb.choose(blobs, resolution=[0.3, 0.5], batch="donor", reduce="harmony", n_pcs=5, **options, **QUICK)
    assert blobs.obs["chosen"].notna().sum() == 80
    assert blobs.uns["chosen"]["settings"]["ari"].tolist() == [1, 1]


def test_the_command_line_writes_clusters_and_coclustering(blobs, tmp_path):
    graph = kneighbors_graph(blobs.obsm["X_pca"], 10)
    blobs.obsp["wnn"] = graph + graph.T
    blobs.write_h5ad(tmp_path / "data.h5ad")
    arguments = f"--use-graph wnn --resolution 0.1,0.3 --subsamples 5 --refine 0.5 --jobs 1 --out {tmp_path}".split()
    result = CliRunner().invoke(app, ["choose", str(tmp_path / "data.h5ad"), *arguments])
    assert result.exit_code == 0
    assert "with 3 clusters. SC3 estimates 3." in result.stdout and "No cluster is weak" in result.stdout
    assert ari(pd.read_csv(tmp_path / "chosen.csv")["cluster"], blobs.obs["type"]) == 1
    assert pd.read_csv(tmp_path / "coclustering.csv", index_col="cluster").shape == (3, 3)
