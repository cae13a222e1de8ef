"""Embeddings: exact principal components, or the user's own."""

import numpy as np
from scipy import sparse

from scnetbench import Count, Features, step

from ._sparse import Vector

MOST_GENES_FOR_COVARIANCE = 3000
ROWS_AT_ONCE = 4096


@step("reduce")
def pca(features: Features, *, n_pcs: Count = 50) -> Features:
    """Project on the leading principal components, each signed so that its largest loading is positive."""
    values = features.values
    n_cells, n_genes = values.shape
    n_pcs = max(1, min(n_pcs, n_cells - 1, n_genes))
    starts = range(0, n_cells, ROWS_AT_ONCE)
    mean = sum(values[first : first + ROWS_AT_ONCE].astype(np.float64).sum(axis=0) for first in starts) / n_cells
    small = n_genes <= max(MOST_GENES_FOR_COVARIANCE, n_pcs)
    loadings = (_from_covariance if small else _from_lanczos)(features, mean, n_pcs)
    loadings = loadings * np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(n_pcs)])
    scores = np.concatenate([values[first : first + ROWS_AT_ONCE] @ loadings for first in starts])
    return features.with_values(scores - mean @ loadings)


@step("reduce", takes=[])
def given(features: Features, *, use_rep: str, n_pcs: Count | None = None) -> Features:
    """Use an embedding from ``obsm``, or its first ``n_pcs`` columns."""
    return features.with_values(np.ascontiguousarray(features.cells.embeddings[use_rep][:, :n_pcs]))


def _from_covariance(features: Features, mean: Vector, n_pcs: int) -> Vector:
    from scipy.linalg import eigh

    from ._kernels import add_gene_products

    n_cells, n_genes = features.values.shape
    products = np.outer(-n_cells * mean, mean)
    for first in range(0, n_cells, ROWS_AT_ONCE):
        rows = features.values[first : first + ROWS_AT_ONCE].astype(np.float64)
        if sparse.issparse(rows) and rows.nnz < 0.2 * rows.shape[0] * n_genes:
            rows.sort_indices()
            add_gene_products(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data, products)
        else:
            rows = rows.toarray() if sparse.issparse(rows) else rows
            products += rows.T @ rows
    return eigh(products, lower=False, subset_by_index=(n_genes - n_pcs, n_genes - 1))[1][:, ::-1]


def _from_lanczos(features: Features, mean: Vector, n_pcs: int) -> Vector:
    from scipy.sparse.linalg import LinearOperator, eigsh

    values = features.values.astype(np.float64)
    n_cells, n_genes = values.shape
    covariance = LinearOperator(
        (n_genes, n_genes), lambda v: values.T @ (values @ v) - n_cells * mean * (mean @ v), dtype=np.float64
    )
    return eigsh(covariance, n_pcs, v0=np.random.default_rng(0).normal(size=n_genes), tol=1e-10)[1][:, ::-1]
