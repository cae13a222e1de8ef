"""The cell-cell graph that backends cluster."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..errors import InputError

if TYPE_CHECKING:
    import igraph

Derived = TypeVar("Derived")


class Network:
    """An undirected graph on cells, with positive weights and no self-loops.

    Many fits share one network, so its arrays are read-only. The constructor trusts its input; ``from_matrix``
    checks it.
    """

    def __init__(self, adjacency: sparse.csr_array, *, weighted: bool = True) -> None:
        adjacency.sort_indices()
        self._arrays = (adjacency.data.astype(np.float64, copy=False), adjacency.indices, adjacency.indptr)
        for array in self._arrays:
            array.flags.writeable = False
        self._derived: dict[Callable[[Network], Any], Any] = {}
        self.weighted = weighted
        self.n_cells: int = adjacency.shape[0]
        self.n_edges: int = adjacency.nnz // 2

    @classmethod
    def from_matrix(cls, matrix: Any) -> Network:
        """A network from a symmetric dense or sparse matrix, whose diagonal is ignored."""
        adjacency = sparse.csr_array(matrix, dtype=np.float64, copy=True)
        if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1] or not adjacency.shape[0]:
            raise InputError(f"An adjacency matrix must be square and not empty, but its shape is {adjacency.shape}.")
        if not np.isfinite(adjacency.data).all() or (adjacency.data < 0).any():
            raise InputError("Edge weights must be finite and not negative.")
        transposed = adjacency.T.tocsr()
        if abs(adjacency - transposed).max() > 1e-6 * adjacency.max():
            raise InputError("The adjacency matrix is not symmetric. For a directed graph A, pass A + A.T.")
        adjacency = (adjacency + transposed) / 2
        return cls(adjacency - sparse.diags_array(adjacency.diagonal(), format="csr"))

    @property
    def adjacency(self) -> sparse.csr_array:
        """The symmetric matrix of weights, which are all 1 in an unweighted network."""
        return sparse.csr_array(self._arrays, shape=(self.n_cells, self.n_cells))

    @property
    def isolated(self) -> NDArray[np.bool_]:
        """Which cells have no edge."""
        return np.diff(self._arrays[2]) == 0

    def edges(self) -> tuple[NDArray[np.integer], NDArray[np.float64]]:
        """Each edge once: an edges x 2 array of cells, and the weights."""
        upper = sparse.triu(self.adjacency, format="coo")
        return np.column_stack(upper.coords), upper.data

    def to_igraph(self) -> igraph.Graph:
        """A new igraph graph, with the edge attribute ``weight``."""
        return self.derive(_build_igraph).copy()

    def unweighted(self) -> Network:
        """The same edges, each of weight 1."""
        return self.derive(_drop_weights)

    def derive(self, build: Callable[[Network], Derived]) -> Derived:
        """``build(network)``, computed once and shared by every fit on this network."""
        if build not in self._derived:
            self._derived[build] = build(self)
        return self._derived[build]


def _build_igraph(network: Network) -> igraph.Graph:
    import igraph

    pairs, weights = network.edges()
    return igraph.Graph(network.n_cells, zip(*pairs.T.tolist(), strict=True), edge_attrs={"weight": weights.tolist()})


def _drop_weights(network: Network) -> Network:
    adjacency = network.adjacency
    adjacency.data = np.ones(adjacency.nnz)
    return Network(adjacency, weighted=False)
