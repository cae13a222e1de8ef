"""The grid whose runs ``recommend`` picks among."""

import tomllib
from typing import Any

from ..plan.grid import built_in_grids

ON_EMBEDDINGS = {"reduce": "given", "metric": ["cosine", "euclidean"], "n_neighbors": [10, 30]}


def candidate_grid(embeddings: bool, graphs: bool, batches: bool, **harmony: float) -> dict[str, Any]:
    """The built-in grid, on the user's own embeddings and graphs if there are any, else with batches corrected."""
    grid = tomllib.loads(built_in_grids()["recommend"])
    if embeddings or graphs:
        grid["networks"] = [ON_EMBEDDINGS] * embeddings + [{"graph": "given"}] * graphs
    elif batches:
        grid["networks"] = [block | {"reduce": "harmony", **harmony} for block in grid["networks"]]
    return grid
