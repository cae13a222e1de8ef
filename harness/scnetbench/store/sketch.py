"""A small embedding of a bounded sample of cells, from which figures lay the cells out. No pipeline uses it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..data.cells import Cells
from ..digests import array_digest, digest
from .writer import Writer

MOST_CELLS = 3000
N_GENES = 1000
N_COMPONENTS = 30
WALK_STEPS = 8


def file_sketch(cells: Cells, identity: str, store: Writer) -> dict[str, str]:
    """Store the sample's rows and coordinates, and say what they were made from."""
    rows = np.sort(np.random.default_rng(0).permutation(cells.n_cells)[:MOST_CELLS])
    if cells.counts is not None:
        source, key = "principal components of the log-normalised counts", digest(identity, "sketch")
        if not store.has_array(key):
            store.add_array(_components(cells.counts[rows]), key)
    elif cells.embeddings:
        source, embedding = next(iter(cells.embeddings.items()))
        key = store.add_array(embedding[rows].astype(np.float32))
    else:
        source, graph = next(iter(cells.graphs.items()))
        key = digest(array_digest(graph.data, graph.indices, graph.indptr), "sketch")
        if not store.has_array(key):
            store.add_array(_diffused(graph)[rows], key)
    return {"rows": store.add_array(rows), "values": key, "source": source}


def _components(counts: sparse.csr_array) -> NDArray[Any]:
    logged = (sparse.diags_array(1e4 / np.maximum(counts.sum(axis=1), 1e-9)) @ counts).log1p()
    variance = logged.power(2).mean(axis=0) - logged.mean(axis=0) ** 2
    values = logged[:, np.argsort(-variance, kind="stable")[:N_GENES]].astype(np.float32).toarray()
    values -= values.mean(axis=0)
    return values @ np.linalg.eigh(values.T @ values)[1][:, : -N_COMPONENTS - 1 : -1]


def _diffused(graph: sparse.csr_array) -> NDArray[Any]:
    """Noise, averaged along the edges until linked cells have like values."""
    values = np.random.default_rng(0).normal(size=(graph.shape[0], N_COMPONENTS)).astype(np.float32)
    for _ in range(WALK_STEPS):
        values += graph @ values / np.maximum(graph.sum(axis=1), 1e-9)[:, None]
    return values
