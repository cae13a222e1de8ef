"""Leiden."""

from functools import partial
from typing import Literal

from scnetbench import Clustering, Count, Network, Positive, method

from ._shared import RESOLUTIONS, rehearse, seeded_igraph


@method(
    grid={"resolution": RESOLUTIONS},
    requires=["igraph", "leidenalg"],
    reference={"engine": "leidenalg"},
    setup=partial(rehearse, "leiden"),
    seconds=lambda n_cells, options: n_cells * {"native": 4e-6, "igraph": 2.5e-5, "leidenalg": 3e-4}[options["engine"]],
)
def leiden(
    network: Network,
    *,
    resolution: Positive = 1.0,
    iterations: Count | Literal[-1] = 2,
    engine: Literal["native", "igraph", "leidenalg"] = "native",
    seed: int,
) -> Clustering:
    """Maximise modularity, keeping every cluster connected (Traag, Waltman and van Eck 2019).

    With ``iterations = -1`` it runs until a pass changes nothing.
    """
    if engine == "native":
        from scnetbench import native

        return native.leiden(network, resolution, iterations, seed)

    graph = seeded_igraph(network, seed)
    weights = "weight" if network.weighted else None
    if engine == "igraph":
        found = graph.community_leiden("modularity", weights, resolution, n_iterations=iterations)
    else:
        from leidenalg import RBConfigurationVertexPartition, find_partition

        found = find_partition(
            graph,
            RBConfigurationVertexPartition,
            weights=weights,
            n_iterations=iterations,
            seed=seed,
            resolution_parameter=resolution,
        )
    return Clustering([found.membership], graph.modularity(found.membership, weights, resolution))
