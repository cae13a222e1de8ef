import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import scnetbench as snb
from scnetbench import Cells, Features
from scnetbench.graph.approximate import approximate_search
from scnetbench.graph.exact import ExactSearch
from scnetbench.graph.sample import Neighborhoods
from scnetbench.graph.space import Space

METRICS = ["correlation", "cosine", "euclidean"]
seeds = st.integers(0, 2**32 - 1)


def assert_nearest(indices, distances, true):
    """``true`` holds all pairwise distances."""
    np.fill_diagonal(true, 0)
    assert (indices[:, 0] == np.arange(len(true))).all()
    assert all(len(set(row)) == len(row) for row in indices)
    np.testing.assert_allclose(distances, np.take_along_axis(true, indices, 1), atol=1e-6)
    np.testing.assert_allclose(distances, np.sort(true)[:, : indices.shape[1]], atol=1e-6)


@given(seeds, st.integers(2, 300), st.integers(3, 40), st.sampled_from(METRICS), st.booleans())
def test_search_equals_brute_force(seed, n_cells, n_genes, metric, is_sparse):
    random = np.random.default_rng(seed)
    values = random.gamma(1, 3, (n_cells, n_genes)) * (random.random((n_cells, n_genes)) < 0.4)
    values[:, 0] += 0.1
    k = random.integers(1, min(n_cells, 30) + 1)
    found = snb.neighbors(sparse.csr_matrix(values) if is_sparse else values, k, metric=metric)
    assert_nearest(*found, cdist(values, values, metric))


@pytest.mark.parametrize("metric", METRICS)
def test_search_of_more_cells_than_one_strip(metric):
    values = np.random.default_rng(0).normal(1000, 1, (4500, 6))
    assert_nearest(*snb.neighbors(values, 12, metric=metric), cdist(values, values, metric))


@pytest.mark.parametrize("metric", METRICS)
def test_an_offset_is_subtracted_from_sparse_rows(metric):
    random = np.random.default_rng(0)
    values, offset = random.poisson(0.6, (200, 30)).astype(float), random.random(30)
    found = ExactSearch(Space(sparse.csr_array(values), metric, offset)).search(np.arange(200), 10)
    assert_nearest(*found, cdist(values - offset, values - offset, metric))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", METRICS)
def test_copies_of_a_cell_tie_by_index_after_the_cell_itself(form, metric):
    values = np.random.default_rng(0).poisson(2, (60, 20)).astype(float)
    values[:30] = values[0]
    indices, distances = snb.neighbors(form(values), 20, metric=metric)
    assert indices[25].tolist() == [25, *range(19)]
    assert not distances[:30].any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_empty_cell_is_uncorrelated_with_all(form):
    values = np.random.default_rng(0).poisson(2, (20, 10)).astype(float)
    values[4] = 0
    indices, distances = snb.neighbors(form(values), 4)
    assert indices[4].tolist() == [4, 0, 1, 2]
    assert distances[4].tolist() == [0, 1, 1, 1]


@given(seeds, st.sampled_from(METRICS), st.integers(5, 40))
def test_a_subsample_gets_the_neighbours_of_a_fresh_search_at_any_depth(seed, metric, depth):
    random = np.random.default_rng(seed)
    values = random.normal(size=(120, 5))
    drawn = np.sort(random.permutation(120)[:50])
    table = snb.neighbors(values, depth, metric=metric)
    found = Neighborhoods(Features(Cells(120), values), metric, table).among(drawn, 5)
    assert_nearest(*found, cdist(values[drawn], values[drawn], metric))


def test_a_failed_approximate_list_is_searched_again():
    values = np.random.default_rng(0).normal(size=(50, 4))
    proposed, _ = snb.neighbors(values, 8, metric="euclidean")
    proposed[7, 2:] = -1
    assert_nearest(*ExactSearch(Space(values, "euclidean")).measure(proposed, 6), cdist(values, values))


def test_approximate_search_widens_until_the_recall_is_met(monkeypatch):
    import sys
    from types import SimpleNamespace

    values, widths = np.random.default_rng(0).normal(size=(400, 8)), []
    order = np.argsort(cdist(values, values))

    def descent(points, n_neighbors, **_):
        """Stands in for pynndescent, which compiles for a minute. Narrow searches miss every other neighbour."""
        widths.append(n_neighbors)
        return SimpleNamespace(neighbor_graph=(order[:, :: 2 if n_neighbors < 40 else 1][:, :n_neighbors], None))

    monkeypatch.setitem(sys.modules, "pynndescent", SimpleNamespace(NNDescent=descent))
    assert_nearest(*approximate_search(ExactSearch(Space(values, "euclidean")), 10), cdist(values, values))
    assert widths == [30, 45]


@pytest.mark.parametrize(
    ("matrix", "k", "message"),
    [(np.ones(5), 2, "cells in rows"), (np.full((5, 2), np.nan), 2, "NaN"), (np.ones((5, 2)), 6, "number of cells")],
)
def test_bad_input_is_refused(matrix, k, message):
    with pytest.raises(snb.InputError, match=message):
        snb.neighbors(matrix, k)
