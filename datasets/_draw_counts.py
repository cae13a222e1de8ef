"""Exact negative binomial counts, at a cost that follows the counts drawn rather than cells x genes.

A cell's genes lie end to end on a line, each as long as its mean count, and points fall on the line at unit rate.
Counting them would give Poisson counts. Instead, a point at distance m into its gene, with y = dispersion * m, is
kept with probability 1 / (1 + y) and adds a geometric burst of mean 1 + y. Integrated over m, the bursts follow the
logarithmic distribution, whose Poisson sum is the negative binomial. Points come in order, so rows come out sorted.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from scnetbench import kernel


def draw_counts(
    profiles: NDArray[np.float64],
    profile_of: NDArray[np.intp],
    depths: NDArray[np.float64],
    dispersion: float,
    rng: np.random.Generator,
) -> sparse.csr_matrix:
    """Cells x genes counts. A cell's means are its row of ``profiles``, scaled to sum to its depth."""
    n_cells, n_genes = len(depths), profiles.shape[1]
    edges = np.pad(profiles.cumsum(axis=1), [(0, 0), (1, 0)])
    edges /= edges[:, -1:].copy()
    guides = np.array([np.searchsorted(row, np.arange(n_genes) / n_genes, side="right") - 1 for row in edges])

    # There are fewer entries than points. Memory that is never written costs nothing, and is given back below.
    points = depths.sum()
    room = int(min(points + 20 * np.sqrt(points), n_cells * n_genes)) + n_genes
    index_type = sparse.get_index_dtype(maxval=room)
    data, indices, indptr = np.empty(room, np.float32), np.empty(room, index_type), np.zeros(n_cells + 1, index_type)
    _fill(edges, guides, profile_of, depths, float(dispersion), rng, data, indices, indptr)
    data.resize(indptr[-1], refcheck=False)
    indices.resize(indptr[-1], refcheck=False)
    return sparse.csr_matrix((data, indices, indptr), shape=(n_cells, n_genes))


@kernel
def _fill(
    edges: NDArray[np.float64],
    guides: NDArray[np.intp],
    profile_of: NDArray[np.intp],
    depths: NDArray[np.float64],
    dispersion: float,
    rng: np.random.Generator,
    data: NDArray[np.float32],
    indices: NDArray[np.integer],
    indptr: NDArray[np.integer],
) -> None:
    """Write the CSR arrays. Lines are scaled to length 1; ``guides`` has the gene at evenly spaced positions."""
    n_genes = guides.shape[1]
    end = 0
    for cell, depth in enumerate(depths):
        assert end + n_genes <= len(data)
        edge, guide = edges[profile_of[cell]], guides[profile_of[cell]]
        last_gene, position = -1, 0.0
        while (position := position + rng.standard_exponential() / depth) < 1:
            gene = guide[int(position * n_genes)]
            while edge[gene + 1] <= position:
                gene += 1
            y = dispersion * depth * (position - edge[gene])
            if rng.random() * (1 + y) >= 1:
                continue
            if gene != last_gene:
                data[end], indices[end], last_gene = 0, gene, gene
                end += 1
            data[end - 1] += 1
            while rng.random() * (1 + y) < y:
                data[end - 1] += 1
        indptr[cell + 1] = end
