"""The native engine, against igraph and infomap."""

from unittest.mock import Mock

import infomap
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import scnetbench as snb
from scnetbench import Network, native
from scnetbench.fitting import fit
from scnetbench.plugins.methods import METHODS

seeds = st.integers(0, 2**31 - 1)


def random_network(seed, n_cells=60, density=0.06):
    random = np.random.default_rng(seed)
    blocks = random.integers(4, size=n_cells)
    linked = random.random((n_cells, n_cells)) < density * np.where(blocks[:, None] == blocks, 4, 0.5)
    upper = np.triu(linked * random.uniform(0.1, 2, linked.shape), 1)
    return Network.from_matrix(upper + upper.T)


def nested_network():
    """Four groups of six cliques of eight cells."""
    clique, group = np.arange(192) // 8, np.arange(192) // 48
    weights = np.where(clique[:, None] == clique, 1, np.where(group[:, None] == group, 0.03, 1e-5))
    return Network.from_matrix(weights), group, clique


@pytest.fixture(scope="module")
def pbmc(golden):
    edges = golden("seurat_snn")
    upper = sparse.csr_array((edges["weight"], (edges["i"], edges["j"])), (700, 700))
    return Network.from_matrix(upper + upper.T)


def links_of(network):
    links = infomap.Network()
    links.add_links(np.column_stack(network.edges()))
    return links


def objectives(method, network, n_seeds, **options):
    return np.array([fit(METHODS[method], network, options, 1, seed)[1] for seed in range(n_seeds)])


@given(seeds, st.sampled_from(["leiden", "louvain"]), st.floats(0.05, 20))
def test_the_reported_modularity_is_igraphs(seed, method, resolution):
    network = random_network(seed)
    (labels,), objective = fit(METHODS[method], network, {"resolution": resolution}, 1, seed)
    assert objective == pytest.approx(network.to_igraph().modularity(labels, "weight", resolution), abs=1e-12)


@given(seeds, st.floats(0.5, 10))
def test_the_reported_code_length_is_infomaps(seed, time):
    network = random_network(seed)
    (labels,), objective = fit(METHODS["infomap"], network, {"markov_time": time, "two_level": True}, 1, seed)
    start = {cell: int(labels[cell]) + 1 for cell in np.flatnonzero(~network.isolated).tolist()}
    theirs = infomap.run(links_of(network), markov_time=time, two_level=True, no_infomap=True, initial_partition=start)
    assert objective == pytest.approx(theirs.codelength, abs=1e-9)


@pytest.mark.parametrize("time", [0.5, 1, 2])
def test_the_hierarchical_code_length_is_infomaps(pbmc, time):
    levels, theirs = fit(METHODS["infomap"], pbmc, {"markov_time": time, "engine": "infomap"}, 1, 0)
    assert native.code_length(pbmc, levels, time) == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("method", ["leiden", "louvain"])
@pytest.mark.parametrize("resolution", [0.05, 1, 20])
def test_modularity_is_as_high_as_igraphs(pbmc, method, resolution):
    ours, theirs = (objectives(method, pbmc, 12, resolution=resolution, engine=each) for each in ("native", "igraph"))
    assert ours.mean() > theirs.mean() - 0.001


@pytest.mark.parametrize("two_level", [True, False])
@pytest.mark.parametrize("time", [0.5, 1, 5])
def test_codes_are_as_short_as_infomaps(pbmc, time, two_level):
    options = {"markov_time": time, "two_level": two_level}
    ours, theirs = (objectives("infomap", pbmc, 8, engine=each, **options) for each in ("native", "infomap"))
    assert ours.mean() < theirs.mean() * 1.001


@pytest.mark.parametrize("time", [0.3, 0.5])
def test_the_hierarchy_is_infomaps_where_single_cells_are_modules(pbmc, time):
    ours, theirs = (
        fit(METHODS["infomap"], pbmc, {"markov_time": time, "engine": each}, 5, 0)[0] for each in ("native", "infomap")
    )
    assert len(ours) == len(theirs)
    assert np.mean(list(map(adjusted_rand_score, ours, theirs))) > 0.8


@given(seeds, st.floats(0.05, 20), st.sampled_from([1, 2, -1]))
def test_leidens_clusters_are_connected(seed, resolution, iterations):
    network = random_network(seed, 150, 0.012)
    labels = snb.cluster(network, "leiden", resolution=resolution, iterations=iterations, seed=seed)
    inside = network.adjacency.toarray() * (labels[:, None] == labels)
    assert connected_components(inside)[0] == labels.max() + 1


@pytest.mark.parametrize("method", ["leiden", "louvain", "infomap"])
def test_the_seed_alone_decides_the_partition(method):
    def found(seed):
        return tuple(snb.cluster(random_network(0, 300, 0.01), method, seed=seed, restarts=1, level=-1))

    assert found(1) == found(1)
    assert len({found(seed) for seed in range(4)}) > 1


@pytest.mark.parametrize("engine", ["native", "infomap"])
def test_infomap_finds_nested_modules(engine):
    network, group, clique = nested_network()
    assert adjusted_rand_score(group, snb.cluster(network, "infomap", engine=engine)) == 1
    assert adjusted_rand_score(clique, snb.cluster(network, "infomap", engine=engine, level=-1)) == 1
    assert adjusted_rand_score(clique, snb.cluster(network, "infomap", engine=engine, two_level=True)) == 1


@pytest.mark.parametrize("method", ["leiden", "louvain", "infomap"])
def test_a_network_without_edges_leaves_every_cell_alone(method):
    assert snb.cluster(np.zeros((4, 4)), method).tolist() == [0, 1, 2, 3]


def test_the_rehearsal_compiles_the_tree_at_any_markov_time(monkeypatch):
    grow = Mock(wraps=native.map_equation._grow_tree)
    monkeypatch.setattr(native.map_equation, "_grow_tree", grow)
    METHODS["infomap"].setup({"markov_time": 0.1})
    grow.assert_called_once()


def test_restarts_keep_the_best_objective():
    network = random_network(0, 300, 0.01)
    for method, sign in [("leiden", 1), ("infomap", -1)]:
        found = sign * np.array([fit(METHODS[method], network, {}, restarts, 1)[1] for restarts in (1, 3, 20)])
        assert found[0] <= found[1] <= found[2]
        assert found[0] < found[2]
