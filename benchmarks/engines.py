"""Fits of one backend on two engines, in turn, on networks that are already built."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scnetbench import Network
from scnetbench.fitting import fit
from scnetbench.partition import Partition
from scnetbench.plugins.methods import METHODS

from .common import features, network, timed

NETWORKS = {
    "knn": {},
    "knn, unweighted": {"weighted": False},
    "snn": {"preset": "seurat"},
    "snn, unweighted": {"preset": "seurat", "weighted": False},
}


class Fitted(NamedTuple):
    seconds: float
    levels: list[Partition]
    objective: float


def networks_of(source: str) -> Iterator[Network]:
    embedding = features(source)
    return (network(embedding, **block) for block in NETWORKS.values())


def side_by_side(
    method: str, library: str, graph: Network, n_seeds: int, **options: Any
) -> tuple[list[Fitted], list[Fitted]]:
    """The native engine's fits and the library's. Their times include computing the objective."""

    def once(engine: str, seed: int) -> Fitted:
        seconds, found = timed(fit, METHODS[method], graph, options | {"engine": engine}, 1, seed)
        return Fitted(seconds, *found)

    ours, theirs = zip(*((once("native", seed), once(library, seed)) for seed in range(n_seeds)), strict=True)
    return list(ours), list(theirs)


def warm_up(method: str, library: str, graph: Network) -> None:
    """Compile, and let each engine convert the network to its own form."""
    side_by_side(method, library, graph, 1, **({"two_level": True} if method == "infomap" else {}))
