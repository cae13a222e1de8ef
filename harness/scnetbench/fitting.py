"""One fit: a backend's restarts, of which the best objective wins, and its levels in canonical form."""

from typing import Any

import numpy as np

from .digests import derived_seed
from .partition import Clustering, Labels, Partition, canonical, count_clusters
from .plugins.methods import Method


def fit(
    method: Method, data: Any, options: dict[str, Any], restarts: int, seed: int, subsample: int | None = None
) -> tuple[list[Partition], float | None]:
    """The distinct levels, coarsest first, and the objective.

    A restart's seed does not depend on the network or the setting, so pipelines differ by more than their luck.
    """
    best: Clustering | None = None
    sign = -1 if method.minimize else 1
    for restart in range(restarts if method.seeded else 1):
        found = method.call(data, options, derived_seed(seed, subsample, restart))
        found = found if isinstance(found, Clustering) else Clustering([found])
        if restarts > 1 and found.objective is None:
            raise ValueError(f"{method.name} returns no objective, so nothing can pick among its restarts")
        if best is None or sign * (found.objective or 0) > sign * (best.objective or 0):
            best = found
    assert best is not None
    n_cells = data.n_cells if method.takes == "network" else data.shape[0]
    levels = {level.tobytes(): level for level in (_checked(labels, n_cells) for labels in best.levels)}
    if not levels:
        raise ValueError("the backend returned no labels")
    objective = None if best.objective is None else float(best.objective)
    return sorted(levels.values(), key=count_clusters), objective


def _checked(labels: Labels, n_cells: int) -> Partition:
    array = np.asarray(labels)
    if array.shape != (n_cells,):
        raise ValueError(f"the backend returned labels of shape {array.shape} for {n_cells} cells")
    if array.dtype.kind not in "iub" and not (array.dtype.kind == "f" and (array % 1 == 0).all()):
        raise ValueError(f"the backend returned labels that are not integers ({array.dtype})")
    return canonical(array)
