"""Row and column arithmetic on CSR matrices, summed in float64 a slice at a time, so that nothing is copied whole."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

SLICE = 1 << 20

Vector = NDArray[np.float64]


def with_data(matrix: csr_array, data: NDArray[np.floating]) -> csr_array:
    """New values in the same places."""
    return csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def cell_totals(matrix: csr_array) -> Vector:
    """Each row's sum."""
    rows = max(1, SLICE * matrix.shape[0] // max(1, matrix.nnz))
    ones = np.ones(matrix.shape[1])
    return np.concatenate([matrix[first : first + rows] @ ones for first in range(0, matrix.shape[0], rows)])


def scale_cells(matrix: csr_array, factors: Vector) -> csr_array:
    data = np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    data *= matrix.data
    return with_data(matrix, data)


def gene_sums(matrix: csr_array, term: Callable[[Vector, NDArray[Any]], Vector], at_zero: Vector | float) -> Vector:
    """For each gene, the sum over cells of ``term(value, gene)``, which is ``at_zero`` where the value is 0."""
    n_cells, n_genes = matrix.shape
    sums, stored = np.zeros(n_genes), np.zeros(n_genes)
    for first in range(0, matrix.nnz, SLICE):
        genes = matrix.indices[first : first + SLICE].astype(np.intp)
        sums += np.bincount(genes, term(matrix.data[first : first + SLICE].astype(np.float64), genes), n_genes)
        stored += np.bincount(genes, minlength=n_genes)
    return sums + (n_cells - stored) * at_zero


def gene_moments(matrix: csr_array) -> tuple[Vector, Vector]:
    """Each gene's mean, and its variance with divisor n - 1, which is exactly 0 for a constant gene."""
    n_cells = matrix.shape[0]
    mean = gene_sums(matrix, lambda values, genes: values, 0) / n_cells
    variance = gene_sums(matrix, lambda values, genes: (values - mean[genes]) ** 2, mean**2) / (n_cells - 1)
    return mean, np.where(variance > 1e-13 * mean**2, variance, 0)
