"""A backend written in R. Name this file in a grid's ``plugins``; it needs Rscript on PATH, with igraph."""

from pathlib import Path

from scnetbench import Clustering, Count, Network, Program, method

program = Program(["Rscript"], Path(__file__).with_suffix(".R"))


@method(grid={"clusters": [4, 8, 16]}, engine="R igraph", version=program.version)
def fast_greedy(network: Network, *, clusters: Count = 8) -> Clustering:
    """Merge clusters greedily by modularity (Clauset, Newman and Moore 2004)."""
    return program.cluster(network, clusters=clusters)
