"""Leiden and Louvain."""

import numpy as np

from ..graph.network import Network
from ..partition import Clustering, Labels
from .graph import Nodes, graph_of, singletons
from .moves import move_nodes
from .multilevel import improve, random_state
from .objective import Objective, cost


def leiden(network: Network, resolution: float, iterations: int, seed: int) -> Clustering:
    """Passes of Leiden, each from the last one's result. With -1 iterations, until a pass gains nothing."""
    return _iterate(network, resolution, iterations, seed, refine=True)


def louvain(network: Network, resolution: float, iterations: int, seed: int) -> Clustering:
    """Passes of Louvain, each from the last one's result, until nothing moves or ``iterations`` are done."""
    return _iterate(network, resolution, iterations, seed, refine=False)


def move_cells(network: Network, labels: Labels, resolution: float, seed: int) -> Nodes:
    """The labels after single cells have moved for as long as modularity rises. Labels are below the cell count."""
    moved = np.array(labels, np.uint32)
    objective = Objective(False, float(resolution))
    move_nodes(network.derive(graph_of), objective, moved, np.empty(0, np.uint32), random_state(seed))
    return moved


def modularity(network: Network, labels: Labels, resolution: float) -> float:
    """Newman's modularity with a resolution, as igraph and Seurat define it. Labels are below the cell count."""
    return -cost(network.derive(graph_of), Objective(False, float(resolution)), np.array(labels, np.uint32))


def _iterate(network: Network, resolution: float, iterations: int, seed: int, *, refine: bool) -> Clustering:
    graph, objective = network.derive(graph_of), Objective(False, float(resolution))
    labels, random = singletons(network.n_cells), random_state(seed)
    while iterations != 0:
        iterations -= 1
        n_moves, found = improve(graph, objective, labels, refine, random)
        if not n_moves and (iterations < 0 or not refine):  # Another refinement may still find a move.
            break
    return Clustering([labels], -found)
