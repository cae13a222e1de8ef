"""Infomap: the two-level map equation, and the hierarchy that comes from applying it to modules and inside them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ..compiled import kernel
from ..graph.network import Network
from ..partition import Labels
from .graph import (
    Amounts,
    Graph,
    Nodes,
    aggregate,
    cluster_boundaries,
    exact_graph,
    induced,
    members_of,
    renumber,
    singletons,
    working_graph,
)
from .moves import RandomState
from .multilevel import improve, random_state
from .objective import Objective, cost, plogp

SMALLEST_GAIN = 1e-4
"""Passes stop when one shortens the code by less than this share."""


def infomap(network: Network, markov_time: float, two_level: bool, seed: int) -> list[Nodes]:
    """Each cell's module at every depth, top first. A branch that ends early keeps its module at the depths below."""
    graph, random, time = network.derive(working_graph), random_state(seed), float(markov_time)
    whole = np.zeros(network.n_cells, np.uint32)
    modules, divided = _divide(graph, time, whole, np.ones(network.n_cells, np.bool_), random)
    if two_level or not divided.any():
        return [modules]
    levels = [_top_modules(graph, time, modules, random)]
    while True:
        modules, divided = _divide(graph, time, levels[-1], divided, random)
        if not divided.any():
            return levels
        levels.append(modules)


def code_length(network: Network, levels: Sequence[Labels], markov_time: float) -> float:
    """The hierarchical map equation, in bits, for nested modules given top first. Labels are below the cell count."""
    graph = network.derive(exact_graph)
    parents, parent_exits, total = np.zeros(network.n_cells, np.uint32), np.zeros(network.n_cells), 0.0
    for level in levels:
        modules = np.array(level, np.uint32)
        exits = markov_time * np.maximum(cluster_boundaries(graph, modules), 0)
        used, first = np.unique(modules, return_index=True)
        parent_of = parents[first]
        has_siblings = np.bincount(parent_of)[parent_of] > 1  # An only child is its parent again, not a codeword.
        total += _codebooks(parent_exits, parent_of[has_siblings], exits[used[has_siblings]])
        parents, parent_exits = modules, exits
    return total + _codebooks(parent_exits, parents, graph.volume)


def _codebooks(exits: Amounts, books: Nodes, rates: Amounts) -> float:
    """The bits spent in codebooks that have one word at each of these rates, and one for leaving."""
    use = exits + np.bincount(books, rates, len(exits))
    return float((xlogy(use, use) - xlogy(exits, exits)).sum() - xlogy(rates, rates).sum()) / np.log(2)


def _top_modules(graph: Graph, time: float, modules: Nodes, random: RandomState) -> Nodes:
    """Group modules into larger ones, again and again, while that shortens the index codebook."""
    groups = modules
    while True:
        graph = aggregate(graph, groups, int(groups.max()) + 1)
        graph = graph._replace(volume=time * graph.boundary)  # A module's codeword is used whenever it is entered.
        n_nodes = len(graph.volume)
        groups, divided = _divide(graph, time, np.zeros(n_nodes, np.uint32), np.ones(n_nodes, np.bool_), random)
        if not divided.any():
            return modules
        modules = groups[modules]


@kernel
def _divide(
    graph: Graph, time: float, modules: Nodes, is_open: NDArray[np.bool_], random: RandomState
) -> tuple[Nodes, NDArray[np.bool_]]:
    """Split each module of open nodes where that shortens the code: the new modules, and which nodes' were split."""
    n_modules = int(modules.max()) + 1
    firsts, members = members_of(modules, n_modules)
    exits = time * cluster_boundaries(graph, modules) if n_modules > 1 else np.zeros(1)
    position = np.full(len(modules), -1, np.int32)
    parts, divided, n_parts = np.empty_like(modules), np.zeros_like(is_open), 0
    for module in range(n_modules):
        nodes = members[firsts[module] : firsts[module + 1]]
        labels, count = singletons(len(nodes)), 1
        if len(nodes) > 2 and is_open[nodes[0]]:
            inside = induced(graph, nodes, position) if n_modules > 1 else graph
            count = _two_level(inside, Objective(True, time, max(exits[module], 0.0)), labels, random)
        for place, node in enumerate(nodes):
            parts[node], divided[node] = n_parts + (labels[place] if count > 1 else 0), count > 1
        n_parts += count
    return parts, divided


@kernel
def _two_level(graph: Graph, objective: Objective, labels: Nodes, random: RandomState) -> int:
    """Optimise the labels in place and return the number of modules, or 1 if no split beats a single codebook."""
    visits = entropy = 0.0
    for volume in graph.volume:
        visits += volume
        entropy -= plogp(volume)
    undivided, length = plogp(objective.exit + visits) - plogp(objective.exit) + entropy, np.inf
    while True:
        improve(graph, objective, labels, True, random)
        before, length = length, cost(graph, objective, labels) + entropy
        if before - length <= SMALLEST_GAIN * abs(length):
            break
    return renumber(labels) if length < undivided - 1e-10 else 1
