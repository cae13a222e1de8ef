"""WGCNA's network: soft-thresholded correlations between cells, and their topological overlap."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Adjacency: TypeAlias = Literal["unsigned", "signed", "signed hybrid"]
Floats: TypeAlias = NDArray[np.float64]

POWERS = (*range(1, 11), *range(12, 21, 2))
DEFAULT_POWER = 6
GOOD_FIT = 0.85
BINS = 10
BLOCK_ROWS = 256


def standardize(rows: Floats) -> Floats:
    """Centre rows and scale them to length 1, so that their dot products are correlations."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def similarities(cells: Floats, adjacency: Adjacency) -> Floats:
    """The adjacency at power 1 between standardised cells, with a zero diagonal."""
    matrix = cells @ cells.T
    if adjacency == "unsigned":
        np.abs(matrix, out=matrix)
    elif adjacency == "signed":
        matrix += 1
        matrix /= 2
    np.clip(matrix, 0, 1, out=matrix)
    np.fill_diagonal(matrix, 0)
    return matrix


def power_fits(similarity: Floats) -> dict[int, float]:
    """For each candidate power, how well the network's connectivities follow a power law."""
    connectivity = np.empty((max(POWERS), len(similarity)))
    for cell, row in enumerate(similarity):
        raised = row.copy()
        for exponent in range(max(POWERS)):
            connectivity[exponent, cell] = raised.sum()
            raised *= row
    return {power: _scale_free_fit(connectivity[power - 1]) for power in POWERS}


def choose_power(similarity: Floats) -> int:
    """The lowest power that gives a scale-free network, or WGCNA's usual one if none does."""
    return next((power for power, fit in power_fits(similarity).items() if fit > GOOD_FIT), DEFAULT_POWER)


def overlap_distances(adjacency: Floats) -> Floats:
    """1 - topological overlap for each pair of cells, in SciPy's condensed order."""
    n = len(adjacency)
    connectivity = adjacency.sum(axis=1)
    condensed, filled = np.empty(n * (n - 1) // 2), 0
    for start in range(0, n, BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        direct = adjacency[rows, start:]
        overlap = adjacency[rows] @ adjacency[start:].T + direct
        overlap /= np.minimum.outer(connectivity[rows], connectivity[start:]) + 1 - direct
        pairs = overlap[~np.tri(*overlap.shape, dtype=np.bool_)]
        condensed[filled : filled + len(pairs)] = 1 - pairs
        filled += len(pairs)
    return np.maximum(condensed, 0, out=condensed)  # Rounding can take identical cells below 0.


def _scale_free_fit(connectivity: Floats) -> float:
    """R squared of log frequency against log connectivity, over equal bins."""
    if np.allclose(connectivity, connectivity[0], rtol=1e-9, atol=0):
        return 0.0
    edges = np.linspace(connectivity.min(), connectivity.max(), BINS + 1)
    bins = np.searchsorted(edges[1:-1], connectivity)
    sizes, sums = np.bincount(bins, minlength=BINS), np.bincount(bins, connectivity, minlength=BINS)
    centres = np.divide(sums, sizes, out=(edges[:-1] + edges[1:]) / 2, where=sums > 0)
    if np.ptp(sizes) == 0:
        return 0.0
    return float(np.corrcoef(np.log10(centres), np.log10(sizes / len(connectivity) + 1e-9))[0, 1] ** 2)
