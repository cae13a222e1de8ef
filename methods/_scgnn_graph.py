"""scGNN's cell graph, and the variational graph autoencoder that embeds it."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import softplus

import scnetbench

OTHER_NEIGHBORS = 10
CONTRAST_CELLS = 64
"""Each epoch sets every cell against this many random ones, in place of all cells x cells pairs."""


def cell_graph(embedding: NDArray[np.floating]) -> sparse.csr_array:
    """Link cells to their nearest others, pruning links over a standard deviation longer than the cell's mean."""
    n_cells = len(embedding)
    indices, distances = scnetbench.neighbors(embedding, min(OTHER_NEIGHBORS + 1, n_cells), metric="euclidean")
    lengths = distances[:, 1:]
    cells, places = np.nonzero(lengths <= (lengths.mean(axis=1) + lengths.std(axis=1))[:, None])
    directed = sparse.csr_array((np.ones(len(cells)), (cells, indices[cells, places + 1])), shape=(n_cells, n_cells))
    return directed.maximum(directed.T)


def embed_graph(graph: sparse.csr_array, embedding: Tensor, epochs: int) -> Tensor:
    """Train a new graph autoencoder to tell linked cells from random pairs, and return its 16 means for each cell."""
    n_cells, device = len(embedding), embedding.device
    links = (graph + sparse.eye_array(n_cells)).tocoo()
    ends = torch.as_tensor(np.array(links.coords), dtype=torch.int64, device=device)
    weights = torch.bincount(ends[0]).rsqrt()[ends].prod(dim=0)
    propagate = torch.sparse_coo_tensor(ends, weights, (n_cells, n_cells), check_invariants=True).coalesce()
    inputs = propagate @ (embedding > embedding.mean(dim=0)).float()

    hidden, heads = nn.Linear(inputs.shape[1], 32, bias=False), nn.Linear(32, 2 * 16, bias=False)
    layers = nn.Sequential(hidden, nn.ReLU(), heads).to(device)
    for layer in hidden, heads:
        nn.init.xavier_uniform_(layer.weight)
    optimizer = torch.optim.Adam(layers.parameters(), lr=0.01)

    def encode() -> tuple[Tensor, ...]:
        return (propagate @ layers(inputs)).chunk(2, dim=1)

    for _ in range(epochs):
        mean, log_sd = encode()
        codes = mean + torch.randn_like(mean) * log_sd.exp()
        linked = (codes.index_select(0, ends[0]) * codes.index_select(0, ends[1])).sum(dim=1)
        random = codes @ codes.index_select(0, torch.randint(n_cells, (CONTRAST_CELLS,), device=device)).T
        divergence = (mean**2 + (2 * log_sd).exp() - 1 - 2 * log_sd).sum(dim=1).mean() / 2
        optimizer.zero_grad()
        ((softplus(-linked).mean() + softplus(random).mean()) / 2 + divergence / n_cells).backward()
        optimizer.step()
    return encode()[0].detach()
