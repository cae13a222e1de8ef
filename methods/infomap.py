"""Infomap."""

from typing import Any, Literal

import numpy as np

from scnetbench import Clustering, Labels, Network, Positive, method

from ._shared import rehearse


@method(
    grid={"markov_time": [0.5, 1.0, 2.0, 3.0, 5.0, 10.0]},
    finer="lower",
    minimize=True,
    requires=["infomap"],
    reference={"engine": "infomap"},
    setup=lambda options: rehearse("infomap", options | {"markov_time": 1.0}),  # Low times skip the tree's kernels.
    seconds=lambda n_cells, options: n_cells * {"native": 1e-5, "infomap": 1.5e-4}[options["engine"]],
)
def infomap(
    network: Network,
    *,
    markov_time: Positive = 1.0,
    two_level: bool = False,
    engine: Literal["native", "infomap"] = "native",
    seed: int,
) -> Clustering:
    """Find the modules that describe a random walk in the fewest bits (Rosvall and Bergstrom 2008, 2011)."""
    if not network.n_edges:
        return Clustering([np.arange(network.n_cells)], 0.0)
    if engine == "native":
        from scnetbench import native

        levels = native.infomap(network, markov_time, two_level, seed)
        length = native.code_length(network, levels, markov_time)
        return Clustering([_isolated_apart(network, level) for level in levels], length)

    import infomap as library

    result = library.run(network.derive(_to_infomap), seed=seed, two_level=two_level, markov_time=markov_time)
    by_depth = [result.modules(level=depth) for depth in range(1, max(2, result.num_levels))]
    found = [[modules.get(cell, 0) for cell in range(network.n_cells)] for modules in by_depth]
    return Clustering([_isolated_apart(network, level) for level in found], result.codelength)


def _to_infomap(network: Network) -> Any:
    import infomap as library

    links = library.Network()
    links.add_links(np.column_stack(network.edges()))
    return links


def _isolated_apart(network: Network, modules: Labels) -> Labels:
    """No walk visits a cell without edges, so the map equation cannot place it. It is a cluster of its own."""
    return np.where(network.isolated, np.max(modules) + network.isolated.cumsum(), modules)
