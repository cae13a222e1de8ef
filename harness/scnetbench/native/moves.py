"""Local moves: the one loop in which the optimiser spends its time."""

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from .graph import UNIT, Graph, Nodes, cluster_boundaries, fetch_edges, singletons
from .objective import Objective, module_term, plogp

RandomState = NDArray[np.uint64]

TOLERANCE = 1e-13
"""A move must gain this much, which is more than rounding can, so moves never cycle."""


@kernel
def shuffled(n_nodes: int, random: RandomState) -> Nodes:
    """A random order, from a linear congruential generator whose state is ``random[0]``."""
    order = singletons(n_nodes + 1)  # One spare place, so that a queue can be written to without a branch.
    for last in range(n_nodes - 1, 0, -1):
        random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        pick = (random[0] >> np.uint64(32)) * np.uint64(last + 1) >> np.uint64(32)
        order[last], order[pick] = order[pick], order[last]
    return order


@kernel
def move_nodes(graph: Graph, objective: Objective, labels: Nodes, parents: Nodes, random: RandomState) -> int:
    """Move nodes to their best neighbouring cluster, in place, and return the number of moves.

    With no ``parents``, a move queues the node's neighbours again, until none is left to gain. With them this is
    Leiden's refinement: ``labels`` start as singletons, and each node still alone may join a cluster of its parent.
    """
    starts, neighbors, weights, volume, boundary = graph
    is_map_equation, scale, exit_flow = objective
    n_nodes, refining = len(labels), len(parents) > 0

    sizes, volumes = np.zeros(n_nodes, np.int32), np.zeros(n_nodes)
    for node, label in enumerate(labels):
        sizes[label] += 1
        volumes[label] += volume[node]
    unused, n_unused = np.empty(n_nodes + 1, np.uint32), 0
    for label in range(n_nodes):
        unused[n_unused] = label
        n_unused += sizes[label] == 0
    exits, terms, entering = np.zeros(n_nodes), np.zeros(n_nodes), exit_flow
    if is_map_equation:
        leaving = cluster_boundaries(graph, labels) if n_unused else boundary
        for node, label in enumerate(labels):
            exits[label] = scale * leaving[label if n_unused else node]
        for label in range(n_nodes):
            terms[label] = module_term(exits[label], volumes[label])
            entering += exits[label]

    queue, n_queued, queued = shuffled(n_nodes, random), n_nodes, np.ones(n_nodes, np.bool_)
    later, n_later = np.empty(n_nodes + 1, np.uint32), 0
    link, touched = np.zeros(n_nodes, np.int64), np.empty(n_nodes + 1, np.uint32)
    # The clusters that the node in hand could join, side by side, so that pricing them vectorises.
    its_link, its_exit = np.zeros(n_nodes + 8), np.zeros(n_nodes + 8)
    its_volume, its_cost = np.zeros(n_nodes + 8), np.zeros(n_nodes + 8)
    n_moves = 0
    while n_queued:
        for turn in range(n_queued):
            node = queue[turn]
            queued[node] = False
            own = labels[node]
            if refining and sizes[own] > 1:
                continue

            fetch_edges(starts, neighbors, weights, queue[min(turn + 2, n_queued - 1)])
            n_touched = 0
            for edge in range(starts[node], starts[node + 1]):
                other = labels[neighbors[edge]]
                touched[np.uint64(n_touched)] = other
                n_touched += link[other] == 0
                link[other] += weights[edge]

            # Costs are relative to the node standing alone.
            flow, out, own_link = volume[node], scale * boundary[node], UNIT * link[own]
            n_options = np.uint64(0)
            for i in range(n_touched):
                other = touched[i]
                touched[n_options], its_link[n_options], link[other] = other, UNIT * link[other], 0
                its_volume[n_options] = volumes[other]
                n_options += np.uint64((other != own) & (not refining or parents[other] == parents[node]))
            rest_exit, rest_term, apart = exits[own] - out + 2 * scale * own_link, 0.0, entering + 2 * scale * own_link
            if is_map_equation:
                rest_term = module_term(rest_exit, volumes[own] - flow) if sizes[own] > 1 else 0.0
                alone = plogp(apart) + module_term(out, flow)
                stay = plogp(entering) + terms[own] - rest_term - alone
                for i in range(n_options):
                    its_exit[i], its_cost[i] = exits[touched[i]], -terms[touched[i]] - alone
                for i in range(n_options + np.uint64(7) & ~np.uint64(7)):  # Whole vectors only.
                    shared = 2 * scale * its_link[i]
                    its_cost[i] += plogp(apart - shared) + module_term(its_exit[i] + out - shared, its_volume[i] + flow)
            else:
                stay = scale * flow * (volumes[own] - flow) - own_link
                for i in range(n_options):
                    its_cost[i] = scale * flow * its_volume[i] - its_link[i]
            best, best_cost, best_link = own, stay - TOLERANCE, 0.0
            if sizes[own] > 1 and best_cost > 0:
                best, best_cost = unused[n_unused - 1], 0.0
            for i in range(n_options):
                if its_cost[i] < best_cost:
                    best, best_cost, best_link = touched[i], its_cost[i], its_link[i]
            if best == own:
                continue

            n_moves += 1
            labels[node] = best
            n_unused -= sizes[best] == 0
            sizes[own] -= 1
            sizes[best] += 1
            unused[n_unused] = own
            n_unused += sizes[own] == 0
            volumes[own] -= flow
            volumes[best] += flow
            if is_map_equation:
                exits[own], terms[own] = rest_exit, rest_term
                exits[best] += out - 2 * scale * best_link
                terms[best] = module_term(exits[best], volumes[best])
                entering = apart - 2 * scale * best_link
            if not refining:
                for edge in range(starts[node], starts[node + 1]):
                    neighbor = neighbors[edge]
                    wake = (labels[neighbor] != best) & ~queued[neighbor]
                    later[np.uint64(n_later)] = neighbor
                    n_later += wake
                    queued[neighbor] |= wake
        queue, later, n_queued, n_later = later, queue, n_later, 0
    return n_moves
