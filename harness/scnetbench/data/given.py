"""Embeddings and graphs that the user already has."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..errors import InputError, unknown
from .cells import Matrix
from .matrices import canonical
from .source import locate, reading
from .value_kinds import Kind, defect
from .wording import counted, some

if TYPE_CHECKING:
    from anndata import AnnData


def embedding(adata: AnnData, key: str, rows: NDArray[np.intp]) -> NDArray[np.floating]:
    """The kept cells' coordinates in ``obsm[key]``."""
    if key not in adata.obsm:
        raise unknown("embedding", key, adata.obsm)
    stored = adata.obsm[key]
    values = np.asarray(stored.toarray() if sparse.issparse(stored) else stored)
    if values.ndim != 2 or not values.shape[1] or values.dtype.kind not in "fiub":
        raise InputError(f"The embedding {key!r} is not a cells x components table of numbers. Name another.")
    values = values if len(rows) == len(values) else values[rows]
    values = np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)
    if len(broken := adata.obs_names[rows[~np.isfinite(values).all(axis=1)]]):
        raise InputError(
            f"The embedding {key!r} has NaN or infinite values for {counted(len(broken), 'cell')}: {some(broken)}. "
            "Compute it for all cells, or leave those out with --subset."
        )
    return values


def graph(adata: AnnData, key: str, rows: NDArray[np.intp], notes: list[str]) -> sparse.csr_array:
    """The symmetric graph, with no self-loops, that ``obsp[key]`` or a Matrix Market file induces on the kept cells."""
    edges = canonical(adata.obsp[key] if key in adata.obsp else _graph_file(adata, key))
    if edges.shape != (adata.n_obs, adata.n_obs):
        raise InputError(
            f"The graph {key} is {edges.shape[0]:,} x {edges.shape[1]:,}, but there are {adata.n_obs:,} cells. "
            "Give it a row and a column for every cell, in the data's order."
        )
    edges = edges if len(rows) == adata.n_obs else canonical(edges[rows][:, rows])
    if edges.diagonal().any():
        edges = canonical(sparse.triu(edges, 1) + sparse.tril(edges, -1))
    if found := defect(edges.data):
        problem = {Kind.EMPTY: "no edges", Kind.NEGATIVE: "negative weights"}.get(found, found)
        raise InputError(f"The graph {key} has {problem}. Give one whose weights are positive similarities.")
    if (edges != edges.T).nnz:
        edges = canonical(edges.maximum(edges.T))
        notes.append(f"The graph {key} is directed; each pair of cells keeps the larger of its two weights.")
    if key.endswith("distances"):
        notes.append(f"The weights of {key} are read as similarities; you may have meant its connectivities.")
    return edges


def _graph_file(adata: AnnData, key: str) -> Matrix:
    from scipy.io import mmread

    located = locate(key)
    if located is None:
        raise InputError(f"{unknown('graph', key, adata.obsp)} No file has that name either.")
    with reading(located[0], "a Matrix Market file"):
        return mmread(located[0], spmatrix=False)
