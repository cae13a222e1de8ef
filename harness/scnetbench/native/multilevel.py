"""The multilevel scheme: move nodes, refine the clusters, aggregate them, and go on with the smaller graph."""

import numpy as np

from ..compiled import kernel
from .graph import Graph, Nodes, aggregate, renumber, singletons
from .moves import RandomState, move_nodes
from .objective import Objective, cost


def random_state(seed: int) -> RandomState:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@kernel
def improve(graph: Graph, objective: Objective, labels: Nodes, refine: bool, random: RandomState) -> tuple[int, float]:
    """One pass from the given labels, which it overwrites. It returns the number of moves, and the cost.

    Without ``refine`` this is a pass of Louvain. With it, of Leiden: the nodes of the next level are connected parts
    of clusters, so a cluster can still lose a part, and every final cluster is connected.
    """
    no_parents = np.empty(0, np.uint32)
    clusters, node_of = labels.copy(), singletons(len(labels))
    n_moves = 0
    while True:
        n_nodes = len(clusters)
        n_moves += move_nodes(graph, objective, clusters, no_parents, random)
        parts, n_parts = clusters, renumber(clusters)
        if refine and n_parts < n_nodes:
            parts = singletons(n_nodes)
            move_nodes(graph, objective, parts, clusters, random)
            n_parts = renumber(parts)
        if n_parts == n_nodes:
            break
        graph, coarse = aggregate(graph, parts, n_parts), np.empty(n_parts, np.uint32)
        for node, part in enumerate(parts):
            coarse[part] = clusters[node]
        for cell, node in enumerate(node_of):
            node_of[cell] = parts[node]
        clusters = coarse
    for cell, node in enumerate(node_of):
        labels[cell] = node
    return n_moves, cost(graph, objective, singletons(n_nodes))
