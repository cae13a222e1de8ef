"""The stochastic block model, fitted by graph-tool in a child interpreter."""

from pathlib import Path
from typing import Any

import numpy as np

from scnetbench import Clustering, Network, Program, method

from ._graph_tool import graph_tool_command, graph_tool_version

SCRIPT = Path(__file__).with_name("_sbm_child.py")


def _version() -> str:
    return f"graph-tool {graph_tool_version()}, script {Program([], SCRIPT).version()}"


def _seconds(n_cells: int, _: dict[str, Any]) -> float:
    return 6 * (n_cells / 700) ** 1.55


def _start(options: dict[str, Any]) -> None:
    """Fit a triangle, which installs graph-tool if need be and leaves a child waiting with it imported."""
    sbm(Network.from_matrix(np.ones((3, 3))), seed=1)


@method(uses_weights="weights", minimize=True, engine="graph-tool", setup=_start, version=_version, seconds=_seconds)
def sbm(
    network: Network, *, nested: bool = True, degree_corrected: bool = True, weights: bool = False, seed: int
) -> Clustering:
    """Find the block model that describes the network most briefly (Peixoto 2014).

    Parameters
    ----------
    nested
        Whether blocks are themselves grouped into a hierarchy, whose distinct levels are all returned.
    degree_corrected
        Whether cells of one block may differ in their number of edges.
    weights
        Whether to model the edges' weights too, as exponential.
    """
    linked = np.flatnonzero(~network.isolated)
    if not len(linked):
        return Clustering([np.arange(network.n_cells)], 0.0)
    fit = Program(graph_tool_command(), SCRIPT).cluster(
        Network(network.adjacency[linked][:, linked]),
        nested=nested,
        degree_corrected=degree_corrected,
        weights=weights,
        seed=(seed - 1) % (2**31 - 1) + 1,  # To graph-tool, 0 means unseeded.
    )
    levels = {}  # Levels nest, so those with equally many blocks are equal.
    for blocks in fit.levels:
        found, numbers = np.unique(blocks, return_inverse=True)
        labels = len(found) + np.cumsum(network.isolated) - 1
        labels[linked] = numbers
        levels[len(found)] = labels
    return Clustering(list(levels.values()), fit.objective)
