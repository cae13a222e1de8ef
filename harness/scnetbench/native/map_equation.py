"""Infomap: the two-level map equation, and the hierarchy that comes from applying it to modules and inside them."""

from collections.abc import Sequence

import numpy as np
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
    graph_of,
    induced,
    members_of,
    renumber,
    singletons,
)
from .moves import RandomState
from .multilevel import improve, random_state
from .objective import Objective, plogp

SMALLEST_GAIN = 1e-4
"""Passes stop when one shortens the code by less than this share."""
NOTHING = 1e-10
"""A gain of fewer bits is rounding."""


def infomap(network: Network, markov_time: float, two_level: bool, seed: int) -> list[Nodes]:
    """Each cell's module at every depth, top first. A branch that ends early keeps its module at the depths below."""
    graph, time, random = network.derive(graph_of), float(markov_time), random_state(seed)
    bottom_up = _stack_levels(graph, Objective(True, time), two_level, random)
    if two_level or bottom_up[0].max() + 1 in (1, network.n_cells):
        return bottom_up
    top_down = _levels_of(*_grow_tree(graph, time, bottom_up[0], random))
    return min(top_down, bottom_up, key=lambda levels: code_length(network, levels, time))


def _levels_of(parents: Nodes, exits: Amounts, modules: Nodes) -> list[Nodes]:
    """The levels of a tree, top first, once its useless modules are dissolved."""
    depths = _dissolve_useless(parents, exits)
    levels: list[Nodes] = []
    for depth in range(max(1, depths[modules].max()), 0, -1):
        levels.insert(0, np.unique(modules, return_inverse=True)[1].astype(np.uint32))
        modules = np.where(depths[modules] == depth, parents[modules], modules)
    return levels


def code_length(network: Network, levels: Sequence[Labels], markov_time: float) -> float:
    """The hierarchical map equation, in bits, for nested modules given top first. Labels are below the cell count."""
    graph = network.derive(graph_of)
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


@kernel
def _grow_tree(graph: Graph, time: float, top: Nodes, random: RandomState) -> tuple[Nodes, Amounts, Nodes]:
    """Split the top modules while that pays: each module's parent and exit flow, and each cell's last module.

    Module 0 is the whole network, and a module's number is higher than its parent's.
    """
    n_cells = len(graph.volume)
    parents, exits = np.zeros(2 * n_cells, np.uint32), np.zeros(2 * n_cells)
    spans, cells = np.zeros((2 * n_cells, 2), np.int64), singletons(n_cells)  # A module's cells are a span of these.
    position, modules = np.full(n_cells, -1, np.int32), np.zeros(n_cells, np.uint32)
    spans[0, 1], module, n_modules = n_cells, -1, 1
    while module + 1 < n_modules:
        module += 1
        start, end = spans[module, 0], spans[module, 1]
        if end - start < 3:
            continue
        own = cells[start:end].copy()
        inside = induced(graph, own, position) if module else graph
        labels = _stack_levels(inside, Objective(True, time, exits[module]), False, random)[0] if module else top
        count = np.int64(labels.max()) + 1
        if count in (1, end - start):
            continue
        (firsts, members), leaving = members_of(labels, count), cluster_boundaries(inside, labels)
        for part in range(count):
            parents[n_modules], exits[n_modules] = module, time * max(leaving[part], 0.0)
            spans[n_modules, 0], spans[n_modules, 1] = start + firsts[part], start + firsts[part + 1]
            for place in range(firsts[part], firsts[part + 1]):
                cells[start + place], modules[own[members[place]]] = own[members[place]], n_modules
            n_modules += 1
    return parents[:n_modules], exits[:n_modules], modules


@kernel
def _dissolve_useless(parents: Nodes, exits: Amounts) -> Nodes:
    """Hand a module's submodules to its parent while that shortens the code, largest gain first. It returns depths."""
    use, is_group = exits.copy(), np.zeros(len(parents), np.bool_)  # Use is the rate at which a codebook is read.
    for module in range(1, len(parents)):
        use[parents[module]] += exits[module]
        is_group[parents[module]] = parents[module] > 0
    groups = np.flatnonzero(is_group)
    while True:
        best, best_gain, best_use = 0, NOTHING, 0.0
        for group in groups:
            apart, own = use[parents[group]], use[group]
            merged = apart + own - 2 * exits[group]
            gain = plogp(apart) + plogp(own) - 2 * plogp(exits[group]) - plogp(merged)
            if is_group[group] and gain > best_gain:
                best, best_gain, best_use = int(group), gain, merged
        if not best:
            break
        is_group[best], use[parents[best]] = False, best_use
        for module in range(best, len(parents)):
            parents[module] = parents[best] if parents[module] == best else parents[module]
    depths = np.zeros(len(parents), np.uint32)
    for module in range(1, len(parents)):
        depths[module] = depths[parents[module]] + 1
    return depths


@kernel
def _stack_levels(graph: Graph, objective: Objective, two_level: bool, random: RandomState) -> list[Nodes]:
    """Find modules, then group them again and again while that shortens the index codebook. The top level is first."""
    groups = singletons(len(graph.volume))
    count = _two_level(graph, objective, groups, random)
    levels = [groups]
    while 2 < count < len(groups) and not two_level:
        starts, neighbors, weights, _, boundary = aggregate(graph, groups, count)
        # A module's codeword is used whenever it is entered.
        graph, groups = Graph(starts, neighbors, weights, objective.scale * boundary, boundary), singletons(count)
        count = _two_level(graph, objective, groups, random)
        if 1 < count < len(groups):
            labels = levels[0].copy()
            for node, label in enumerate(labels):
                labels[node] = groups[label]
            levels.insert(0, labels)
    return levels


@kernel
def _two_level(graph: Graph, objective: Objective, labels: Nodes, random: RandomState) -> int:
    """Optimise the labels in place and return the number of modules, or 1 if no split beats a single codebook."""
    visits = entropy = 0.0
    for volume in graph.volume:
        visits += volume
        entropy -= plogp(volume)
    undivided, length = plogp(objective.exit + visits) - plogp(objective.exit) + entropy, np.inf
    while True:
        before, length = length, improve(graph, objective, labels, True, random)[1] + entropy
        if before - length <= SMALLEST_GAIN * abs(length):
            break
    if length >= undivided - NOTHING:
        labels[:] = 0
    return renumber(labels)
