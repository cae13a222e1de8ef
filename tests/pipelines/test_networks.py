"""Preprocessing and networks, against Seurat's and scanpy's own results."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import scnetbench as snb
from scnetbench import Cells, Features, Sample
from scnetbench.datasets.pbmc700 import pbmc700
from scnetbench.graph.sample import Neighborhoods
from scnetbench.pipelines import graphs, normalize, pca, select
from scnetbench.plan.networks import variants_of


def features_of(counts, batch=None):
    counts = sparse.csr_array(counts, dtype=np.float32)
    return Features(Cells(counts.shape[0], counts, batch=batch), counts)


def sample_of(values, metric="euclidean"):
    return Sample(Neighborhoods(Features(Cells(len(values)), values), metric), np.arange(len(values)))


def embed(counts, **block):
    """The planner's recipe for a block, carried out up to the graph."""
    _, recipe, _ = variants_of([block])[0].resolve("network", 0)
    features = features_of(counts)
    for call in recipe.steps:
        features = call(features)
    return features.values, recipe


@pytest.fixture(scope="module")
def counts():
    return pbmc700().X


def test_the_embedded_counts_are_the_reference_counts(counts):
    assert counts.shape == (700, 765)
    assert counts.sum() == 486_651


def test_vst_matches_seurat(counts, golden):
    expected, features = golden("seurat_vst"), features_of(counts)
    np.testing.assert_allclose(select.vst_scores(features.counts), expected["score"], atol=1e-6)
    assert select.vst(features, n_genes=300).columns.tolist() == np.flatnonzero(expected["selected"]).tolist()


def test_the_seurat_preset_matches_seurats_components(counts, golden):
    found, expected = embed(counts, preset="seurat", n_genes=300)[0], golden("seurat_pca").to_numpy()
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=1e-4)


def test_the_seurat_preset_matches_seurats_network(counts, golden):
    embedding, recipe = embed(counts, preset="seurat", n_genes=300, n_pcs=10)
    pairs, weights = recipe.builder(sample_of(embedding, recipe.metric)).edges()
    expected = golden("seurat_snn").sort_values(["i", "j"])
    np.testing.assert_array_equal(pairs, expected[["i", "j"]])
    np.testing.assert_allclose(weights, expected["weight"], atol=1e-8)


@pytest.mark.parametrize("engine", ["native", "igraph"])
def test_louvain_reaches_seurats_modularity(golden, engine):
    edges = golden("seurat_snn")
    upper = sparse.csr_array((edges["weight"], (edges["i"], edges["j"])), (700, 700))
    graph = snb.Network.from_matrix(upper + upper.T).to_igraph()
    for name, theirs in golden("seurat_louvain").items():
        ours = snb.cluster(upper + upper.T, "louvain", resolution=float(name), engine=engine)
        assert graph.modularity(ours, "weight", float(name)) > graph.modularity(theirs, "weight", float(name)) - 0.002


def test_louvain_reaches_seurats_modularity_on_similar_types(public_data):
    from anndata import read_h5ad

    counts = read_h5ad(public_data / "labelled" / "zheng_challenging_3T.h5ad").X
    embedding, recipe = embed(counts, preset="seurat")
    network = recipe.builder(sample_of(embedding))
    assert network.n_edges == 220_756
    for resolution, seurats in [(0.8, 0.5836), (2, 0.2225)]:
        labels = snb.cluster(network, "louvain", resolution=resolution)
        assert network.to_igraph().modularity(labels, "weight", resolution) > seurats - 0.002


def test_the_scanpy_preset_matches_scanpys_graph(counts):
    import scanpy as sc

    adata = sc.AnnData(counts.astype(np.float64))
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=300)
    sc.pp.pca(adata, 50, svd_solver="arpack", dtype="float64")
    sc.pp.neighbors(adata)
    embedding, recipe = embed(counts, preset="scanpy", n_genes=300)
    ours, theirs = recipe.builder(sample_of(embedding, recipe.metric)).adjacency, adata.obsp["connectivities"]
    assert ours.nnz == theirs.nnz
    assert abs(ours - theirs).max() < 1e-4


@given(st.integers(0, 2**32 - 1), st.integers(2, 20))
def test_knn_and_snn_equal_their_definitions(seed, k):
    values = np.random.default_rng(seed).normal(size=(40, 4))
    distances, off_diagonal = cdist(values, values, "correlation"), 1 - np.eye(40)
    near = (distances <= np.sort(distances)[:, [k - 1]]).astype(float)
    directed, shared = near * np.maximum(1 - distances, 0) * off_diagonal, near @ near.T
    jaccard = shared / (2 * k - shared) * (16 * shared >= 2 * k) * off_diagonal
    sample = sample_of(values, "correlation")
    np.testing.assert_allclose(graphs.knn(sample, n_neighbors=k).adjacency.toarray(), directed + directed.T, atol=1e-9)
    np.testing.assert_allclose(graphs.snn(sample, n_neighbors=k).adjacency.toarray(), jaccard)


@pytest.mark.parametrize("builder", [graphs.knn, graphs.snn, graphs.umap])
def test_copies_of_a_cell_stay_linked(builder):
    values = np.random.default_rng(0).normal(size=(80, 4))
    values[:30] = values[0]
    network = builder(sample_of(values), n_neighbors=20)
    assert np.isfinite(network.adjacency.data).all()
    assert not network.isolated[:30].any()


@pytest.mark.parametrize("most_genes", [3000, 10])
@pytest.mark.parametrize("rate", [0.1, 3])
def test_every_route_to_the_components_equals_the_svd(monkeypatch, most_genes, rate):
    monkeypatch.setattr(pca, "MOST_GENES_FOR_COVARIANCE", most_genes)
    values = np.random.default_rng(0).poisson(rate, (200, 50))
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(
        abs(pca.pca(features_of(values), n_pcs=5).values), abs(left * singular)[:, :5], atol=1e-6
    )


def test_zscores_are_capped_above_and_constant_genes_are_zero():
    values = np.random.default_rng(0).poisson(1, (400, 4)).astype(float)
    values[:, 0], values[:, 1], values[7, 2] = 0, 3, 1000
    varying = values[:, 2:]
    expected = np.minimum((varying - varying.mean(axis=0)) / varying.std(axis=0, ddof=1), 10)
    found = normalize.zscore(features_of(values)).dense()
    np.testing.assert_allclose(found, np.hstack([np.zeros((400, 2)), expected]), atol=1e-5)


def test_the_direct_fit_keeps_nearly_seurats_genes(counts, golden, monkeypatch):
    def gives_up(self):
        raise ValueError

    monkeypatch.setattr("skmisc.loess.loess", lambda *_, **__: type("Model", (), {"fit": gives_up})())
    kept = select.vst(features_of(counts), n_genes=300).columns
    assert golden("seurat_vst")["selected"][kept].sum() >= 297


def test_vst_works_when_most_genes_share_one_mean():
    random = np.random.default_rng(0)
    values = np.hstack([np.eye(100)[:, random.integers(100, size=300)], random.poisson(2, (100, 100))])
    values[:, -1] = np.arange(100) % 2 * 4
    assert 399 in select.vst(features_of(values), n_genes=5).columns


@pytest.mark.parametrize("step", [select.vst, select.dispersion])
def test_genes_that_differ_only_between_batches_are_not_selected_within_them(step):
    random, batch = np.random.default_rng(0), np.arange(400) % 2
    rates = np.tile(random.uniform(1, 6, 400), (400, 1))
    rates[:, :5] = np.where(batch, 6, 0.2)[:, None] * np.linspace(0.6, 1.4, 5)
    rates[:, 5:10] = np.where(np.arange(400) < 200, 5, 1)[:, None] * np.linspace(0.6, 1.4, 5)
    values = random.poisson(rates)
    assert set(range(5)) <= set(step(features_of(values), n_genes=10).columns)
    assert step(features_of(values, batch), n_genes=5).columns.tolist() == [5, 6, 7, 8, 9]
