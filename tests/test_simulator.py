import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from scnetbench import InputError
from scnetbench.data.dataset import Request
from scnetbench.data.load import load_dataset
from scnetbench.datasets._draw_counts import draw_counts
from scnetbench.datasets.simulated import simulate


def scores(adata):
    logged = adata.X.multiply(1e3 / adata.X.sum(axis=1)).tocsr().log1p()
    return PCA(20, random_state=0).fit_transform(logged)


@pytest.fixture(scope="module")
def cells():
    return simulate(3000)


@pytest.mark.parametrize("dispersion", [0, 0.3, 2])
def test_counts_are_negative_binomial(dispersion):
    means, n = np.array([0.05, 1, 0.4, 12, 3]), 40_000
    rng = np.random.default_rng(0)
    counts = draw_counts(means[None], np.zeros(n, int), np.full(n, means.sum()), dispersion, rng).toarray()
    for column, mean in zip(counts.T, means, strict=True):
        law = stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)) if dispersion else stats.poisson(mean)
        values = np.arange(60)
        assert np.abs((column[:, None] <= values).mean(axis=0) - law.cdf(values)).max() < 0.01
    assert np.abs(np.corrcoef(counts.T) - np.eye(5)).max() < 0.02


@given(st.integers(1, 60), st.integers(80, 300), st.integers(0, 99), st.integers(1, 3), st.sampled_from([1, 500, 9000]))
def test_any_shape_gives_canonical_repeatable_counts(n_cells, n_genes, seed, n_batches, depth):
    first, second = (simulate(n_cells, n_genes=n_genes, seed=seed, n_batches=n_batches, depth=depth) for _ in "12")
    first.X.check_format(full_check=True)
    assert first.shape == (n_cells, n_genes)
    assert first.X.dtype == np.float32 and first.X.has_canonical_format and (first.X.data >= 1).all()
    assert (first.X != second.X).nnz == 0 and first.obs.equals(second.obs)


def test_seeds_differ():
    assert (simulate(20, seed=1).X != simulate(20, seed=2).X).nnz


def test_counts_are_sparse_and_vary_in_depth(cells):
    assert 270 < cells.X.nnz / cells.n_obs < 330
    assert 0.3 < np.log(cells.X.sum(axis=1)).std() < 0.45


def test_types_nest_and_range_from_distinct_to_hard(cells):
    assert (cells.obs.groupby("cell_type", observed=True).lineage.nunique() == 1).all()
    assert (cells.obs.cell_type == "rare").sum() == 30
    nearest = NearestNeighbors(n_neighbors=1).fit(scores(cells)).kneighbors(return_distance=False)[:, 0]
    lineage, kind = cells.obs.lineage.to_numpy(), cells.obs.cell_type.to_numpy()
    assert (lineage[nearest] == lineage).mean() > 0.98
    assert (kind[nearest] == kind)[kind == "rare"].mean() > 0.9
    assert 0.5 < (kind[nearest] == kind)[kind == "A2"].mean() < 0.9


def test_markers_peak_in_their_own_type(cells):
    for name, genes in cells.uns["markers"].items():
        expressed = (cells[:, genes].to_df() > 0).mean(axis=1)
        assert expressed.groupby(cells.obs.cell_type, observed=True).mean().idxmax() == name
    assert sum(map(len, cells.uns["markers"].values())) == 40


@pytest.mark.parametrize(("effect", "low", "high"), [({}, 0.95, 1), ({"batch_effect": 0}, -0.02, 0.02)])
def test_uncorrected_clusters_follow_the_batch(effect, low, high):
    adata = simulate(900, n_batches=3, **effect)
    found = KMeans(3, n_init=5, random_state=0).fit_predict(scores(adata))
    assert low <= adjusted_rand_score(adata.obs.batch, found) <= high


def test_no_clusters_means_no_leading_components(cells):
    flat = simulate(1500, clusters=False)
    assert list(flat.obs.cell_type.unique()) == ["none"]
    assert scores(flat)[:, 1].var() / scores(flat)[:, 19].var() < 1.5
    assert scores(cells)[:, 1].var() / scores(cells)[:, 19].var() > 3


@pytest.mark.parametrize("bad", [{"n_cells": 0}, {"n_genes": 10}, {"n_batches": 0}, {"depth": np.nan}, {"seed": -1}])
def test_bad_options_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        simulate(**{"n_cells": 10, **bad})


def test_a_named_set_brings_labels_markers_and_batches():
    loaded = load_dataset("simulated-batches", Request(batch="batch"))
    assert loaded.cells.n_cells == 10_000 and loaded.cells.batch.max() == 2
    assert loaded.labels and loaded.markers is not None
