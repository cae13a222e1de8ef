"""Approximate neighbours, for embeddings so large that exact search loses."""

import numpy as np
from numpy.typing import NDArray

from .exact import ExactSearch

REQUIRED_RECALL = 0.95
CELLS_CHECKED = 1024


def approximate_search(exact: ExactSearch, k: int) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
    """Every cell's neighbours by NN-descent, searched wider until a sample shows the required recall.

    It runs on one thread, because its result depends on their number.
    """
    from pynndescent import NNDescent

    space = exact.space
    checked = np.random.default_rng(0).permutation(space.n_cells)[:CELLS_CHECKED]
    _, true_distances = exact.search(checked, k)
    width = max(k, 30)
    while True:
        # Cosine and correlation rank cells as Euclidean distance does between the space's unit vectors.
        found = NNDescent(space.values.astype(np.float32), n_neighbors=width, random_state=0, n_jobs=1)
        indices, distances = exact.measure(found.neighbor_graph[0], k)
        del found
        if np.mean(distances[checked, 1:] <= true_distances[:, -1:]) >= REQUIRED_RECALL:
            return indices, distances
        width = width * 3 // 2
