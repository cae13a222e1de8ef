"""The compiled loops of the preprocessing steps and network builders."""

import numpy as np
from numpy.typing import NDArray

from scnetbench import kernel

Indices = NDArray[np.integer]
Floats = NDArray[np.floating]


@kernel
def add_gene_products(indptr: Indices, genes: Indices, data: Floats, products: Floats) -> None:
    """Add the upper triangle of X'X to ``products``, for a CSR matrix X with sorted rows."""
    cursor = indptr[:-1].copy()
    for band_end in range(32, len(products) + 32, 32):  # A band of rows at a time stays in the cache.
        for cell in range(len(cursor)):
            entry, end = cursor[cell], indptr[cell + 1]
            while entry < end and genes[entry] < band_end:
                gene, value = genes[entry], data[entry]
                for other in range(np.uint64(entry), np.uint64(end)):
                    products[gene, genes[other]] += value * data[other]
                entry += 1
            cursor[cell] = entry


@kernel
def shared_neighbors(indices: Indices) -> tuple[Indices, Indices, Indices]:
    """The lower triangle of neighbourhood overlaps whose Jaccard index is at least 1/15, as CSR arrays."""
    n_cells, k = indices.shape
    fewest = (2 * k + 15) // 16  # s / (2k - s) >= 1/15

    # listed_by[starts[c]:ends[c]] are the cells seen so far that have c as a neighbour.
    starts = np.zeros(n_cells + 1, np.uint64)
    for neighbor in indices.ravel():
        starts[neighbor + 1] += 1
    for cell in range(n_cells):
        starts[cell + 1] += starts[cell]
    ends, listed_by = starts.copy(), np.empty(n_cells * k, np.uint32)

    indptr = np.zeros(n_cells + 1, np.int32)
    others, overlaps = np.empty(2 * n_cells * k, np.int32), np.empty(2 * n_cells * k, np.int32)
    shared, touched = np.zeros(n_cells, np.int32), np.empty(n_cells + 1, np.uint32)
    size = 0
    for cell in range(n_cells):
        n_touched = 0
        for place in range(k):
            neighbor = indices[cell, place]
            for entry in range(starts[neighbor], ends[neighbor]):
                other = listed_by[entry]
                touched[np.uint64(n_touched)] = other
                n_touched += shared[other] == 0
                shared[other] += 1
            listed_by[ends[neighbor]] = cell
            ends[neighbor] += 1
        if size + n_touched > len(others):
            others, overlaps = np.concatenate((others, others)), np.concatenate((overlaps, overlaps))
        for i in range(n_touched):
            other = touched[i]
            others[size], overlaps[size] = other, shared[other]
            size += shared[other] >= fewest
            shared[other] = 0
        indptr[cell + 1] = size
    return overlaps[:size], others[:size], indptr


@kernel
def membership_strengths(distances: Floats, overall_mean: float) -> Floats:
    """UMAP's weights exp(-(d - nearest) / width), with each cell's width set so that they sum to log2(k)."""
    n_cells, k = distances.shape
    weights = np.ones((n_cells, k))
    for cell in range(n_cells):
        nearest = total = 0.0
        for distance in distances[cell]:
            nearest = nearest if nearest > 0 else distance
            total += distance
        highest_rate = 1000 / (total / k if nearest > 0 else overall_mean)
        # The sum is convex in the rate 1 / width, so Newton's steps from 0 rise to the root and never pass it.
        rate = 0.0
        for _ in range(64):
            excess, slope = -np.log2(k), 0.0
            for place in range(1, k):
                beyond = max(distances[cell, place] - nearest, 0.0)
                weights[cell, place] = weight = np.exp(-rate * beyond)
                excess += weight
                slope += beyond * weight
            if excess < 1e-7 or slope == 0 or rate == highest_rate:
                break
            rate = min(rate + excess / slope, highest_rate)
    return weights
