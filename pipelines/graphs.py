"""Network builders. ``n_neighbors`` counts the cell itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Ge
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scnetbench import Network, step

if TYPE_CHECKING:
    from scnetbench import Sample

NeighborCount = Annotated[int, Ge(2)]


@step("graph")
def knn(sample: Sample, *, n_neighbors: NeighborCount = 20) -> Network:
    """Link each cell to its neighbours by their similarity, if positive. Mutual neighbours count twice."""
    indices, distances = sample.neighbors(n_neighbors)
    directed = _directed(indices, np.maximum(sample.similarity(distances), 0))
    return Network(directed + directed.T)


@step("graph")
def snn(sample: Sample, *, n_neighbors: NeighborCount = 20) -> Network:
    """Link cells by the Jaccard overlap of their neighbourhoods, where it is at least 1/15 (Seurat's network)."""
    from ._kernels import shared_neighbors

    indices, _ = sample.neighbors(n_neighbors)
    upper = csr_array(shared_neighbors(indices), shape=(len(indices), len(indices))).T.tocsr()
    overlap = upper + upper.T
    overlap.data = overlap.data / (2.0 * n_neighbors - overlap.data)
    return Network(overlap)


@step("graph")
def umap(sample: Sample, *, n_neighbors: NeighborCount = 15) -> Network:
    """Link neighbours by UMAP's fuzzy union of membership strengths (scanpy's network)."""
    from ._kernels import membership_strengths

    indices, distances = sample.neighbors(n_neighbors)
    directed = _directed(indices, membership_strengths(distances, distances.mean()))
    reverse = directed.T.tocsr()
    return Network(directed + reverse - directed * reverse)


@step("graph", takes=[])
def given(sample: Sample, *, use_graph: str = "connectivities") -> Network:
    """Use a graph from ``obsp`` or a Matrix Market file. Subsamples are its induced subgraphs."""
    return Network(sample.features.cells.graphs[use_graph][sample.drawn][:, sample.drawn])


def _directed(indices: NDArray[np.integer], weights: NDArray[np.floating]) -> csr_array:
    """Each cell's weights to its neighbours, without the first, which is itself."""
    n_cells, k = indices.shape
    starts = np.arange(n_cells + 1, dtype=np.int32) * (k - 1)
    matrix = csr_array((weights[:, 1:].ravel(), indices[:, 1:].ravel(), starts), shape=(n_cells, n_cells))
    return matrix.T.tocsr().T.tocsr()  # Transposing twice sorts the rows in linear time.
