"""What the backends with a native engine have in common."""

import random
from typing import Any

import numpy as np

from scnetbench import Network

RESOLUTIONS = [0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 2.0, 4.0]


def seeded_igraph(network: Network, seed: int) -> Any:
    """The network's shared igraph graph, with igraph's global generator seeded."""
    import igraph

    igraph.set_random_number_generator(random.Random(seed))
    return network.derive(Network.to_igraph)


def rehearse(backend: str, options: dict[str, Any]) -> None:
    """Cluster two triangles, so that imports and compilation count towards no fit's time."""
    from scnetbench import cluster

    cluster(np.kron(np.eye(2), np.ones((3, 3))), backend, restarts=1, **options)
