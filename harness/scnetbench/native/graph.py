"""The optimiser's graphs, and the coarser and smaller graphs made from them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import inlined, kernel, prefetch
from ..graph.network import Network

Nodes = NDArray[np.uint32]
Amounts = NDArray[np.float64]

UNIT = 2.0**-60
"""The flow that a weight of 1 stands for. Integers add up exactly, and faster than floats in a chain of sums."""


class Graph(NamedTuple):
    """CSR arrays without self-loops. Over the whole network, both ways, the flows on edges sum to 1.

    Indices are unsigned throughout the optimiser, because numba checks every signed one for being negative.
    """

    starts: NDArray[np.uint64]
    neighbors: Nodes
    weights: NDArray[np.int64]
    volume: Amounts
    """The flow through each node."""
    boundary: Amounts
    """The flow that leaves each node, to nodes outside this graph too."""


def graph_of(network: Network) -> Graph:
    adjacency = network.adjacency
    starts, neighbors = adjacency.indptr.astype(np.uint64), adjacency.indices.astype(np.uint32)
    return _with_flows(starts, neighbors, adjacency.data, 1 / UNIT / (adjacency.data.sum() or 1))


@kernel
def _with_flows(starts: NDArray[np.uint64], neighbors: Nodes, data: Amounts, factor: float) -> Graph:
    weights, strength = np.empty(len(data), np.int64), np.empty(len(starts) - 1)
    for node in range(len(strength)):
        total = 0
        for edge in range(starts[node], starts[node + 1]):
            weights[edge] = weight = max(1, int(data[edge] * factor))  # A zero would read as "cluster not seen yet".
            total += weight
        strength[node] = total * UNIT
    return Graph(starts, neighbors, weights, strength, strength)


@inlined
def fetch_edges(starts: NDArray[np.uint64], neighbors: Nodes, weights: NDArray[np.int64], node: int) -> None:
    """Nodes are visited out of order, so the processor must be told whose edges come next."""
    for edge in range(np.int64(starts[node]), np.int64(starts[node + 1]), 16):
        prefetch(neighbors, edge)
        prefetch(weights, edge)
        prefetch(weights, edge + 8)


@kernel
def singletons(n_nodes: int) -> Nodes:
    labels = np.empty(n_nodes, np.uint32)
    for node in range(n_nodes):
        labels[node] = node
    return labels


@kernel
def renumber(labels: Nodes) -> int:
    """Number clusters from 0 in order of appearance, in place, and return how many there are."""
    numbers, count = np.zeros(len(labels), np.uint32), 0
    for node, label in enumerate(labels):
        if numbers[label] == 0:
            count += 1
            numbers[label] = count
        labels[node] = numbers[label] - 1
    return count


@kernel
def members_of(labels: Nodes, n_clusters: int) -> tuple[NDArray[np.int64], Nodes]:
    """The nodes sorted by cluster: cluster c's are ``members[firsts[c]:firsts[c + 1]]``."""
    firsts = np.zeros(n_clusters + 2, np.int64)
    for label in labels:
        firsts[label + 2] += 1
    for cluster in range(n_clusters):
        firsts[cluster + 2] += firsts[cluster + 1]
    members = np.empty(len(labels), np.uint32)
    for node, label in enumerate(labels):
        members[firsts[label + 1]] = node
        firsts[label + 1] += 1
    return firsts, members


@kernel
def aggregate(graph: Graph, labels: Nodes, n_clusters: int) -> Graph:
    """One node for each cluster."""
    starts, neighbors, weights, volume, boundary = graph
    firsts, members = members_of(labels, n_clusters)
    room = min(len(neighbors), n_clusters * n_clusters) + 1
    new_starts = np.zeros(n_clusters + 1, np.uint64)
    new_neighbors, new_weights = np.empty(room, np.uint32), np.empty(room, np.int64)
    new_volume, new_boundary = np.zeros(n_clusters), np.zeros(n_clusters)
    link, touched = np.zeros(n_clusters, np.int64), np.empty(n_clusters + 1, np.uint32)
    size = 0
    for cluster in range(n_clusters):
        n_touched = 0
        for place in range(firsts[cluster], firsts[cluster + 1]):
            node = members[place]
            fetch_edges(starts, neighbors, weights, members[min(place + 2, len(members) - 1)])
            new_volume[cluster] += volume[node]
            new_boundary[cluster] += boundary[node]
            for edge in range(starts[node], starts[node + 1]):
                other = labels[neighbors[edge]]
                touched[np.uint64(n_touched)] = other
                n_touched += link[other] == 0
                link[other] += weights[edge]
        new_boundary[cluster] -= link[cluster] * UNIT
        for i in range(n_touched):
            other = touched[i]
            new_neighbors[np.uint64(size)], new_weights[np.uint64(size)] = other, link[other]
            size += other != cluster
            link[other] = 0
        new_starts[cluster + 1] = size
    return Graph(new_starts, new_neighbors[:size], new_weights[:size], new_volume, new_boundary)


@kernel
def induced(graph: Graph, members: Nodes, position: NDArray[np.int32]) -> Graph:
    """The graph of some nodes alone. ``position`` is scratch space, -1 for every node before and after."""
    starts, neighbors, weights, volume, boundary = graph
    room: Any = 1
    for place, node in enumerate(members):
        position[node] = place
        room += np.int64(starts[node + 1] - starts[node])
    new_starts = np.zeros(len(members) + 1, np.uint64)
    new_neighbors, new_weights = np.empty(room, np.uint32), np.empty(room, np.int64)
    new_volume, new_boundary = np.empty(len(members)), np.empty(len(members))
    size = 0
    for place, node in enumerate(members):
        for edge in range(starts[node], starts[node + 1]):
            other = position[neighbors[edge]]
            new_neighbors[np.uint64(size)], new_weights[np.uint64(size)] = other, weights[edge]
            size += other >= 0
        new_starts[place + 1], new_volume[place], new_boundary[place] = size, volume[node], boundary[node]
    for node in members:
        position[node] = -1
    return Graph(new_starts, new_neighbors[:size], new_weights[:size], new_volume, new_boundary)


@kernel
def cluster_boundaries(graph: Graph, labels: Nodes) -> Amounts:
    """The flow that leaves each cluster."""
    starts, neighbors, weights, _, boundary = graph
    leaving = np.zeros(len(labels))
    for node, label in enumerate(labels):
        inside = 0
        for edge in range(starts[node], starts[node + 1]):
            inside += weights[edge] * (labels[neighbors[edge]] == label)
        leaving[label] += boundary[node] - inside * UNIT
    return leaving
