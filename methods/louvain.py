"""Louvain, restarted and iterated as in Seurat."""

from functools import partial
from typing import Literal

import numpy as np

from scnetbench import Clustering, Count, Labels, Network, Positive, method

from ._shared import RESOLUTIONS, rehearse, seeded_igraph


@method(
    grid={"resolution": RESOLUTIONS},
    restarts=10,
    requires=["igraph"],
    reference={"engine": "igraph"},
    setup=partial(rehearse, "louvain"),
    seconds=lambda n_cells, options: n_cells * {"native": 3e-6, "igraph": 2e-5}[options["engine"]],
)
def louvain(
    network: Network,
    *,
    resolution: Positive = 0.8,
    iterations: Count = 10,
    engine: Literal["native", "igraph"] = "native",
    seed: int,
) -> Clustering:
    """Maximise modularity by moving and merging (Blondel et al. 2008), with Seurat's restarts and iterations."""
    from scnetbench import native

    if engine == "native":
        return native.louvain(network, resolution, iterations, seed)
    labels = _on_igraph(network, resolution, iterations, seed)
    return Clustering([labels], native.modularity(network, labels, resolution))


def _on_igraph(network: Network, resolution: float, iterations: int, seed: int) -> Labels:
    """igraph takes no starting partition, so later passes move single cells here and hand it the clusters."""
    from scnetbench import native

    graph = seeded_igraph(network, seed)
    labels = np.array(graph.community_multilevel("weight", resolution=resolution).membership)
    for iteration in range(1, iterations):
        moved = native.move_cells(network, labels, resolution, seed + iteration)
        if np.array_equal(moved, labels):
            break
        clusters = np.unique(moved, return_inverse=True)[1]
        contracted = graph.copy()
        contracted.contract_vertices(clusters.tolist())
        contracted.simplify(loops=False, combine_edges="sum")
        labels = np.array(contracted.community_multilevel("weight", resolution=resolution).membership)[clusters]
    return labels
