import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from scnetbench import Cells, Features, Sample, Unavailable
from scnetbench.graph.sample import Neighborhoods
from scnetbench.pipelines import correlation_graphs
from scnetbench.pipelines.correlation_graphs import disparity, threshold


def sample_of(values, metric="correlation", offset=None, drawn=None):
    n_cells = values.shape[0]
    features = Features(Cells(n_cells), values, offset)
    return Sample(Neighborhoods(features, metric), np.arange(n_cells) if drawn is None else drawn)


@st.composite
def cases(draw):
    """A sample, and all of its similarities by brute force."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    metric = draw(st.sampled_from(["correlation", "cosine", "euclidean"]))
    values = rng.random((40, 9)) * (rng.random((40, 9)) < 0.6) + np.eye(1, 9) * rng.random((40, 1))
    offset = values.mean(axis=0) if draw(st.booleans()) else None
    drawn = np.sort(rng.choice(40, draw(st.integers(25, 40)), replace=False))
    distances = pdist((values if offset is None else values - offset)[drawn], metric)
    weights = squareform(1 / (1 + distances) if metric == "euclidean" else 1 - distances).clip(0)
    return sample_of(sparse.csr_array(values) if draw(st.booleans()) else values, metric, offset, drawn), weights


blocks = st.sampled_from([1, 300, 10_000])


@given(cases(), blocks, st.floats(0.1, 0.5))
def test_threshold_equals_brute_force(case, block, cutoff):
    sample, weights = case
    with patch.object(correlation_graphs, "BLOCK_ENTRIES", block):
        network = threshold(sample, min_similarity=cutoff)
    np.testing.assert_allclose(network.adjacency.toarray(), weights * (weights > cutoff), atol=1e-9)
    assert network.n_edges == (weights > cutoff).sum() // 2


@given(cases(), blocks, st.floats(0.33, 0.6))
def test_disparity_equals_brute_force(case, block, significance):
    sample, weights = case
    p = (1 - weights / weights.sum(axis=1, keepdims=True)) ** ((weights > 0).sum(axis=1, keepdims=True) - 1)
    with patch.object(correlation_graphs, "BLOCK_ENTRIES", block):
        network = disparity(sample, significance=significance)
    np.testing.assert_allclose(network.adjacency.toarray(), weights * (np.minimum(p, p.T) < significance), atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("build", [threshold, lambda sample: disparity(sample, significance=0.4)])
def test_constant_cells_are_isolated(build):
    values = np.random.default_rng(0).normal(size=(30, 7))
    values[:3] = [[0], [0.1], [0.1]]
    assert list(np.flatnonzero(build(sample_of(values)).isolated)) == [0, 1, 2]


def test_too_many_edges_or_none_are_refused():
    sample = sample_of(np.random.default_rng(0).normal(size=(50, 20)))
    n_edges = threshold(sample, min_similarity=0.2).n_edges
    assert threshold(sample, min_similarity=0.2, max_edges=n_edges).n_edges == n_edges
    with pytest.raises(Unavailable, match=rf"min_similarity = 0\.2 keeps more than {n_edges - 1} edges"):
        threshold(sample, min_similarity=0.2, max_edges=n_edges - 1)
    with pytest.raises(Unavailable, match="keeps no edge"):
        disparity(sample, significance=1e-9)


def test_all_pairs_are_never_held_at_once(monkeypatch):
    monkeypatch.setattr(correlation_graphs, "BLOCK_ENTRIES", 50_000)
    sample = sample_of(np.random.default_rng(0).normal(size=(3000, 30)))
    tracemalloc.start()
    disparity(sample, significance=0.02)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000**2
