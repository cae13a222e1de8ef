"""A negative binomial model of each gene's counts given the cell's depth, and its Pearson residuals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ._sparse import Vector, cell_totals


class CountsByGene:
    """Counts read one gene at a time. Cells of equal depth share an expected count, so zeros cost little."""

    def __init__(self, counts: csr_array) -> None:
        self.n_cells, self.n_genes = counts.shape
        self.log_depths, self.depth_of, self.cells_at = np.unique(
            np.log(cell_totals(counts)), return_inverse=True, return_counts=True
        )
        self._columns = counts.tocsc()

    def nonzero(self, gene: int) -> tuple[NDArray[np.integer], Vector]:
        """The cells in which a gene is detected, and its counts there."""
        entries = slice(*self._columns.indptr[gene : gene + 2])
        return self._columns.indices[entries], self._columns.data[entries].astype(np.float64)


@dataclass(frozen=True)
class GeneModel:
    """Counts with mean m = exp(intercept + slope ln(depth)) and variance m + m^2 / theta."""

    gene: int
    intercept: float
    slope: float
    theta: float

    def residuals(self, counts: CountsByGene, limit: float) -> Vector:
        """Every cell's residual, clipped to the limit on both sides."""
        cells, at_zero, detected = self._residual_parts(counts, limit)
        residuals = at_zero[counts.depth_of]
        residuals[cells] = detected
        return residuals

    def residual_variance(self, counts: CountsByGene) -> float:
        """The variance of the residuals, clipped at the square root of the cell count."""
        cells, at_zero, detected = self._residual_parts(counts, np.sqrt(counts.n_cells))
        zeros = counts.cells_at - np.bincount(counts.depth_of[cells], minlength=len(at_zero))
        mean = (zeros @ at_zero + detected.sum()) / counts.n_cells
        return (zeros @ (at_zero - mean) ** 2 + ((detected - mean) ** 2).sum()) / (counts.n_cells - 1)

    def _residual_parts(self, counts: CountsByGene, limit: float) -> tuple[NDArray[np.integer], Vector, Vector]:
        """The cells with a count, the residual of a zero at each depth, and the residuals of those cells."""
        cells, values = counts.nonzero(self.gene)
        expected = np.exp(self.intercept + self.slope * counts.log_depths)
        sd = np.sqrt(expected + expected**2 / self.theta)
        depths = counts.depth_of[cells]
        detected = (values - expected[depths]) / sd[depths]
        return cells, np.maximum(-expected / sd, -limit), detected.clip(-limit, limit)
