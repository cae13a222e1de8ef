"""Depth normalisation, the logarithm, and z-scores. All keep sparse data sparse."""

import numpy as np
from numpy.typing import NDArray

from scnetbench import Features, step

from ._sparse import cell_totals, gene_moments, scale_cells, with_data

Z_SCORE_CAP = 10


@step("normalize", rescales_cells=True)
def total(features: Features) -> Features:
    """Scale each cell to 10,000 counts."""
    return features.with_values(scale_cells(features.values, 1e4 / cell_totals(features.values)))


@step("normalize", rescales_cells=True)
def median(features: Features) -> Features:
    """Scale each cell to the median of the cells' totals."""
    totals = cell_totals(features.values)
    return features.with_values(scale_cells(features.values, np.median(totals) / totals))


@step("transform")
def log1p(features: Features) -> Features:
    """Replace each value x by ln(1 + x)."""
    values = features.sparse()
    return features.with_values(with_data(values, np.log1p(values.data)))


@step("scale")
def zscore(features: Features) -> Features:
    """Give each gene mean 0 and variance 1, capped at +10 as in Seurat. Constant genes become 0."""
    values = features.sparse()
    mean, variance = gene_moments(values)
    factor: NDArray[np.float64] = np.divide(1, np.sqrt(variance), out=np.zeros_like(mean), where=variance > 0)
    offset = mean * factor
    data = factor.astype(np.float32)[values.indices]
    data *= values.data
    np.minimum(data, (offset + Z_SCORE_CAP).astype(np.float32)[values.indices], out=data)
    return features.with_values(with_data(values, data), offset)
