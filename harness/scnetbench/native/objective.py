"""The two objectives. Modularity is negated, so that both are minimised."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from .graph import Graph, Nodes, cluster_boundaries


class Objective(NamedTuple):
    is_map_equation: bool
    scale: float
    """The resolution of modularity, or the Markov time of the map equation."""
    exit: float = 0.0
    """For the map equation inside a module: the flow that leaves that module, times the Markov time."""


@kernel
def plogp(flow: float) -> float:
    return flow * np.log2(flow) if flow > 0 else 0.0


@kernel
def module_term(exit_flow: float, volume: float) -> float:
    """The part of the map equation that depends on one module alone."""
    return plogp(exit_flow + volume) - 2 * plogp(exit_flow)


@kernel
def cost(graph: Graph, objective: Objective, labels: Nodes) -> float:
    """Minus the modularity, or the two-level code length in bits plus the constant sum of plogp(volume)."""
    leaving, volumes = cluster_boundaries(graph, labels), np.zeros(len(labels))
    for node, label in enumerate(labels):
        volumes[label] += graph.volume[node]
    total = entering = 0.0
    for cluster, volume in enumerate(volumes):
        if objective.is_map_equation:
            entering += objective.scale * leaving[cluster]
            total += module_term(objective.scale * leaving[cluster], volume)
        else:
            total += objective.scale * volume * volume - (volume - leaving[cluster])
    return total + plogp(entering + objective.exit) - plogp(objective.exit)
