"""Any matrix, in memory or on disk, to one sparse form without a dense copy."""

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from .cells import Matrix

BLOCK_VALUES = 2**23


def to_sparse(matrix: Matrix, dtype: DTypeLike = np.float32) -> sparse.csr_array:
    """A dense matrix, which may be an HDF5 data set, as CSR. It is read in blocks of rows."""
    n_rows, n_columns = matrix.shape
    tile = (getattr(matrix, "chunks", None) or (1,))[0]  # Whole HDF5 tiles, so that each is unpacked once.
    step = max(1, BLOCK_VALUES // max(1, n_columns))
    step = step // tile * tile or step
    blocks = [_sparse_block(np.asarray(matrix[start : start + step]), dtype) for start in range(0, n_rows, step)]
    return sparse.vstack(blocks, format="csr") if blocks else sparse.csr_array(matrix.shape, dtype=dtype)


def canonical(matrix: Matrix) -> sparse.csr_array:
    """Float32 CSR with sorted, narrow indices and no stored zeros, so that equal values give equal bytes.

    The input is never changed, and its arrays are shared wherever they are already right.
    """
    if hasattr(matrix, "to_memory"):
        matrix = matrix.to_memory()
    rows = matrix.tocsr() if sparse.issparse(matrix) else to_sparse(matrix)
    index = np.int32 if max(rows.nnz, *rows.shape) <= np.iinfo(np.int32).max else np.int64
    values = np.asarray(rows.data, np.float32)
    result = sparse.csr_array((values, np.asarray(rows.indices, index), np.asarray(rows.indptr, index)), rows.shape)
    if not (result.has_canonical_format and result.data.all()):
        result = result.copy() if rows is matrix else result
        result.sum_duplicates()
        result.eliminate_zeros()
    return result


def row_totals(counts: sparse.csr_array) -> NDArray[np.float32]:
    """Each row's sum, with no wider copy of the values."""
    return counts @ np.ones(counts.shape[1], np.float32)


def _sparse_block(block: NDArray, dtype: DTypeLike) -> sparse.csr_array:
    n_rows, n_columns = block.shape
    filled = np.flatnonzero(block != 0)
    starts = np.searchsorted(filled, np.arange(n_rows + 1) * n_columns).astype(np.int32)
    values = block.ravel()[filled].astype(dtype, copy=False)
    return sparse.csr_array((values, (filled % max(1, n_columns)).astype(np.int32), starts), block.shape)
