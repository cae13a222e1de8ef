"""The two objectives. Modularity is negated, so that both are minimised."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import inlined, kernel
from .graph import Graph, Nodes, cluster_boundaries

ROOT_HALF_BITS = np.float64(0.5**0.5).view(np.int64)


class Objective(NamedTuple):
    is_map_equation: bool
    scale: float
    """The resolution of modularity, or the Markov time of the map equation."""
    exit: float = 0.0
    """For the map equation inside a module: the flow that leaves that module, times the Markov time."""


@inlined
def log2(value: float) -> float:
    """The logarithm of a positive number to 1e-12, in plain arithmetic, so that loops over it vectorise."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # From sqrt(1/2) to sqrt(2).
    z = (mantissa - 1) / (mantissa + 1)
    s = z * z
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s * (1 / 13))))))
    return exponent + 2 / math.log(2) * z * series


@inlined
def plogp(flow: float) -> float:
    return flow * log2(flow) if flow > 0 else 0.0


@inlined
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
