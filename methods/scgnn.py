"""scGNN (Wang et al. 2021): autoencoders and a cell graph that refine each other."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval
from numpy.typing import NDArray
from scipy.sparse import csr_array

import scnetbench
from scnetbench import Count, Labels, Positive, Unavailable, method

CONVERGED_ARI = 0.99


@method(grid={"resolution": [0.03, 0.1, 0.3, 1.0]}, takes="counts", requires=["torch"])
def scgnn(
    counts: csr_array,
    *,
    resolution: Positive = 0.3,
    cluster_share: Annotated[float, Interval(gt=0, le=1)] = 1.0,
    epochs: Count = 50,
    rounds: Count = 10,
    round_epochs: Count = 10,
    graph_epochs: Annotated[int, Ge(0)] = 200,
    max_genes: Count = 2000,
    seed: int,
) -> Labels:
    """Cluster a graph autoencoder's embedding, and retrain on the clusters until they settle (Wang et al. 2021)."""
    import torch
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score

    from ._scgnn_features import FeatureAutoencoder
    from ._scgnn_graph import cell_graph, embed_graph

    def partition(embedding: torch.Tensor) -> NDArray[np.integer]:
        graph = cell_graph(embedding.cpu().numpy())
        communities = scnetbench.cluster(graph, "louvain", resolution=resolution, restarts=1, seed=seed)
        points = embed_graph(graph, embedding, graph_epochs) if graph_epochs else embedding
        k = max(2, int(cluster_share * len(np.unique(communities))))
        return KMeans(k, n_init=10, random_state=seed).fit_predict(points.cpu().numpy())

    expression = torch.as_tensor(
        log_expression(counts, max_genes), device="cuda" if torch.cuda.is_available() else "cpu"
    )
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        autoencoder = FeatureAutoencoder(expression)
        embedding, expression = autoencoder.fit(expression, epochs)
        labels = partition(embedding)
        for _ in range(rounds - 1):
            for cluster in np.unique(labels):
                members = torch.as_tensor(labels == cluster)
                _, expression[members] = autoencoder.fit(expression[members], round_epochs)
            embedding, expression = autoencoder.fit(expression, round_epochs)
            previous, labels = labels, partition(embedding)
            if adjusted_rand_score(previous, labels) > CONVERGED_ARI:
                break
    return labels


def log_expression(counts: csr_array, max_genes: int) -> NDArray[np.float32]:
    """ln(1 + count) of the genes whose counts vary most, among those detected in 1% of the cells."""
    from sklearn.utils.sparsefuncs import mean_variance_axis

    _, variance = mean_variance_axis(counts.astype(np.float64), axis=0)
    usable = np.flatnonzero((variance > 0) & (counts.count_nonzero(axis=0) >= counts.shape[0] / 100))
    if not len(usable):
        raise Unavailable("scGNN needs genes that vary and are detected in 1% of the cells, and there are none.")
    genes = np.sort(usable[np.argsort(-variance[usable], kind="stable")[:max_genes]])
    return np.log1p(counts[:, genes].astype(np.float32).toarray())
