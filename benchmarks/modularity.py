"""Native Leiden and Louvain beside igraph's, on one core. The gap is our mean modularity minus igraph's."""

from collections.abc import Iterator

import numpy as np

from .common import Row, name_of
from .engines import networks_of, side_by_side, warm_up

RESOLUTIONS = [0.05, 0.5, 2, 20]
SEEDS = 5
ITERATIONS = {"leiden": 2, "louvain": 1}
"""igraph's own: its Louvain is a single pass."""


def measure(sources: list[str]) -> Iterator[Row]:
    for source in [*sources, "simulated-5000"]:
        graphs = list(networks_of(source))
        for method, iterations in ITERATIONS.items():
            ours, theirs, gaps = [], [], []
            for graph in graphs:
                warm_up(method, "igraph", graph)
                for resolution in RESOLUTIONS:
                    native, library = side_by_side(
                        method, "igraph", graph, SEEDS, resolution=resolution, iterations=iterations
                    )
                    ours.append(np.mean([each.seconds for each in native]))
                    theirs.append(np.mean([each.seconds for each in library]))
                    gaps.append(np.mean([a.objective - b.objective for a, b in zip(native, library, strict=True)]))
            yield {
                "data": name_of(source),
                "method": method,
                "native ms": 1000 * np.mean(ours),
                "igraph ms": 1000 * np.mean(theirs),
                "ratio": sum(theirs) / sum(ours),
                "lowest ratio": min(np.divide(theirs, ours)),
                "mean gap": np.mean(gaps),
                "worst gap": min(gaps),
            }
