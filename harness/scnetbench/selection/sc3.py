"""SC3's estimate of the number of clusters (Kiselev et al. 2017), from sparse products alone."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh

FIRST_EIGENVALUES = 16


def sc3_estimate(counts: csr_array) -> int | None:
    """How many eigenvalues of the cells' correlations exceed the Tracy-Widom bound for noise.

    As in SC3, only genes that are zero in more than 10% and less than 90% of the cells count. With fewer than two
    such genes there is no estimate.
    """
    n_cells = counts.shape[0]
    detected = 10 * np.bincount(counts.indices, minlength=counts.shape[1])
    values = counts[:, (detected > n_cells) & (detected < 9 * n_cells)].astype(np.float64)
    n_genes = values.shape[1]
    if n_genes < 2:
        return None
    values.data = np.log1p(values.data * np.repeat(1e4 / counts.sum(axis=1), np.diff(values.indptr)))
    mean = values.mean(axis=1)
    variance = (values.power(2).sum(axis=1) - n_genes * mean**2) / (n_genes - 1)
    precision = np.divide(1, variance, out=np.zeros(n_cells), where=variance > 1e-12)

    def product(vector: np.ndarray) -> np.ndarray:
        by_cell = precision * (values @ vector - mean * vector.sum())
        return values.T @ by_cell - mean @ by_cell

    a, b = np.sqrt(n_genes - 1), np.sqrt(n_cells)
    bound = (a + b) ** 2 + 3.273 * (a + b) * (1 / a + 1 / b) ** (1 / 3)
    operator = LinearOperator((n_genes, n_genes), product, dtype=np.float64)
    start, wanted = np.random.default_rng(0).normal(size=n_genes), FIRST_EIGENVALUES
    while True:
        leading = eigsh(operator, min(wanted, n_genes - 1), v0=start, tol=1e-4, return_eigenvectors=False)
        if (above := int((leading > bound).sum())) < wanted:
            return above
        wanted *= 2
