"""How deep a neighbour search goes, and when it is approximate."""

import math

from scipy.sparse import issparse

from ..data.cells import Matrix

LARGEST_EXACT_EMBEDDING = 300_000
"""Roughly where NN-descent overtakes two cores' exact search. Gene values are always searched exactly."""


def search_depth(n_neighbors: int, fraction: float, n_cells: int) -> int:
    """A list length that nearly always holds ``n_neighbors`` cells of a subsample of this fraction."""
    spread = math.sqrt(n_neighbors * (1 - fraction))
    return min(n_cells, math.ceil((n_neighbors + 5.5 * spread) / fraction))


def is_searched_exactly(values: Matrix) -> bool:
    return issparse(values) or values.shape[0] <= LARGEST_EXACT_EMBEDDING
