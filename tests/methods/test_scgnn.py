import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from scnetbench import Unavailable
from scnetbench.methods.scgnn import log_expression, scgnn

torch = pytest.importorskip("torch")

BRIEF = {"epochs": 30, "rounds": 2, "round_epochs": 3, "graph_epochs": 60}


def three_types(n_cells=240):
    rng = np.random.default_rng(0)
    kind = np.arange(n_cells) % 3
    return sparse.csr_array(rng.poisson(rng.lognormal(0, 1, (3, 80))[kind]), dtype=np.float32), kind


@pytest.mark.parametrize("graph_epochs", [0, 60])
def test_finds_the_types_in_silence(graph_epochs, capfd):
    counts, kind = three_types()
    labels = scgnn(counts, **BRIEF | {"graph_epochs": graph_epochs}, resolution=0.03, seed=1)
    assert adjusted_rand_score(kind, labels) > 0.95
    assert capfd.readouterr() == ("", "")


def test_resolution_and_share_set_the_number_of_clusters():
    counts, _ = three_types()
    options = BRIEF | {"rounds": 1, "resolution": 3, "seed": 1}
    whole, half, least = (len(set(scgnn(counts, **options, cluster_share=share))) for share in (1, 0.5, 0.01))
    assert whole > 6
    assert (half, least) == (whole // 2, 2)


@pytest.mark.skipif(torch.cuda.is_available(), reason="sums on a GPU have no fixed order")
def test_the_seed_decides_the_result_and_leaves_torch_alone():
    counts, _ = three_types(120)
    state = torch.get_rng_state()
    first, again, other = (scgnn(counts, **BRIEF, resolution=3, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert adjusted_rand_score(first, other) < 1
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_fewer_cells_than_neighbours():
    assert len(scgnn(three_types(6)[0], **BRIEF, seed=1)) == 6


def test_training_reconstructs_the_expression():
    from scnetbench.methods._scgnn_features import FeatureAutoencoder

    expression = torch.as_tensor(log_expression(three_types(1000)[0], 80))
    torch.manual_seed(0)
    _, reconstruction = FeatureAutoencoder(expression).fit(expression, 25)
    assert ((reconstruction - expression) ** 2).mean() < 0.7 * expression.var(dim=0).mean()


def test_the_graph_autoencoder_learns_communities_from_the_links_alone():
    from scnetbench.methods._scgnn_graph import cell_graph, embed_graph

    kind = np.arange(240) % 3
    graph = cell_graph(20 * np.eye(3, 10)[kind] + np.random.default_rng(0).normal(size=(240, 10)))
    torch.manual_seed(0)
    noise = torch.randn(240, 128)
    untrained, trained = (silhouette_score(embed_graph(graph, noise, epochs), kind) for epochs in (0, 100))
    assert untrained < 0.2 < 0.3 < trained


def test_pruned_graph_equals_brute_force():
    from scnetbench.methods._scgnn_graph import cell_graph

    points = np.random.default_rng(0).normal(size=(60, 4))
    distances = cdist(points, points) + np.diag(np.full(60, np.inf))
    nearest = np.sort(distances)[:, :10]
    kept = distances <= np.minimum(nearest[:, -1], nearest.mean(axis=1) + nearest.std(axis=1))[:, None]
    assert kept.sum() < 600
    assert np.array_equal(cell_graph(points).toarray(), kept | kept.T)


def test_input_is_the_log_of_the_most_variable_common_genes():
    counts = np.zeros((200, 5))
    counts[0, 0], counts[:, 1], counts[:2, 2], counts[:50, 3], counts[:90, 4] = 900, 7, 30, 1, 5
    np.testing.assert_allclose(log_expression(sparse.csr_array(counts), 2), np.log1p(counts[:, [2, 4]]), rtol=1e-6)
    with pytest.raises(Unavailable, match="genes that vary"):
        log_expression(sparse.csr_array(counts[:, :2]), 2)
