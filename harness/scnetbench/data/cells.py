"""What preprocessing and clustering may see of a data set. Labels and markers are not here."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

Matrix: TypeAlias = Any
"""Cells in rows: a NumPy array or a SciPy CSR array."""


def is_mitochondrial(genes: NDArray[np.str_]) -> NDArray[np.bool_]:
    """Which names start with MT-, in any letter case."""
    return np.char.startswith(np.char.upper(genes.astype(str)), "MT-")


@dataclass(frozen=True, eq=False)
class Cells:
    """The measurements of a data set."""

    n_cells: int
    counts: csr_array | None = None
    """Raw counts: float32, with sorted indices and no stored zeros. None if only embeddings or graphs are used."""
    genes: NDArray[np.str_] = field(default_factory=lambda: np.array([], dtype=str))
    batch: NDArray[np.int32] | None = None
    """Each cell's batch, numbered from 0."""
    embeddings: dict[str, NDArray[np.floating]] = field(default_factory=dict)
    graphs: dict[str, csr_array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Features:
    """A cells x features matrix on its way through the preprocessing steps."""

    cells: Cells
    values: Matrix
    offset: NDArray[np.float64] | None = None
    """To be subtracted from every row of ``values``. It lets centred data stay sparse."""
    columns: NDArray[np.integer] | None = None
    """The genes kept so far, as columns of ``cells.counts``; None means all."""

    @property
    def counts(self) -> csr_array:
        """The raw counts of the genes kept so far."""
        assert self.cells.counts is not None
        return self.cells.counts if self.columns is None else self.cells.counts[:, self.columns]

    def with_values(self, values: Matrix, offset: NDArray[np.float64] | None = None) -> Features:
        """The same cells with new values."""
        return replace(self, values=values, offset=offset)

    def keep_genes(self, genes: NDArray[np.integer]) -> Features:
        """Only the given columns, in their original order."""
        genes = np.sort(genes)
        offset = None if self.offset is None else self.offset[genes]
        columns = genes if self.columns is None else self.columns[genes]
        return replace(self, values=self.values[:, genes], offset=offset, columns=columns)

    def sparse(self) -> csr_array:
        """The values as a sparse matrix, with the offset subtracted. Values that are one already are not copied."""
        return csr_array(self.values if self.offset is None else self.dense())

    def dense(self, rows: NDArray[np.integer] | slice = slice(None)) -> NDArray[np.float64]:
        """A dense copy of some rows, or all, with the offset subtracted."""
        values = self.values[rows]
        values = np.array(values.toarray() if issparse(values) else values, dtype=np.float64)
        return values if self.offset is None else values - self.offset
