"""Silhouettes on the co-clustering distance, without a cells x cells matrix.

A cell's labels in 64 subsamples are held as one word for each bit of the label, so two cells are compared in a few
instructions. Cells are sorted by cluster and cut into tiles, and two tiles whose cells never share a cluster in any
subsample are skipped: all their distances are 1.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..compiled import kernel, popcount, vector_kernel
from ..partition import UNASSIGNED, Partition, count_clusters, is_degenerate

TILE = 256

Indices = NDArray[np.integer]
Words = NDArray[np.uint64]
Floats = NDArray[np.float64]


class Silhouettes(NamedTuple):
    cells: Floats
    """NaN for unassigned cells."""
    clusters: Floats
    """The mean over each cluster's cells."""
    coclustering: Floats
    """Rows of (cluster, cluster, mean co-clustering frequency of their pairs of cells), where that is above 0."""


def silhouettes(partition: Partition, subsample_labels: Indices) -> Silhouettes:
    """``subsample_labels`` is subsamples x cells, with labels from 0, and -1 where a cell was not drawn."""
    n_clusters, cells = count_clusters(partition), np.full(len(partition), np.nan)
    order = np.argsort(partition, kind="stable")[np.count_nonzero(partition == UNASSIGNED) :]
    if is_degenerate(n_clusters, len(order)):
        return Silhouettes(cells, np.full(n_clusters, np.nan), np.empty((0, 3)))
    clusters = partition[order].astype(np.int64)
    sizes = np.bincount(clusters)
    starts = np.append(0, sizes.cumsum())
    tiles = np.append(np.flatnonzero((np.arange(len(order)) - starts[clusters]) % TILE == 0), len(order))

    labels = subsample_labels[:, order].astype(np.int32, order="C")
    n_labels = int(labels.max()) + 1
    planes = _bit_planes(labels, -(-max(1, (n_labels - 1).bit_length()) // 4) * 4)
    first, second = _meeting_tiles(labels, n_labels, tiles, clusters)
    own, nearest, table = _sum_frequencies(planes, tiles, first, second, clusters, starts)

    inside, outside = 1 - own / np.maximum(sizes[clusters] - 1, 1), 1 - nearest
    widest = np.maximum(inside, outside)
    cells[order] = np.where((sizes[clusters] > 1) & (widest > 0), (outside - inside) / np.where(widest, widest, 1), 0)
    return Silhouettes(cells, np.bincount(clusters, cells[order]) / sizes, table[table[:, 2] > 0])


def _meeting_tiles(labels: Indices, n_labels: int, tiles: Indices, clusters: Indices) -> tuple[Indices, Indices]:
    """The pairs of tiles that share a cluster in some subsample, ordered by their own two clusters."""
    starts, columns = _labels_in_tiles(labels, n_labels, tiles)
    seen = sparse.csr_array(
        (np.ones(len(columns), np.bool_), columns, starts), (len(tiles) - 1, n_labels * len(labels))
    )
    first, second = (index.astype(np.int64) for index in sparse.triu(seen @ seen.T).coords)
    order = np.lexsort((second, first, clusters[tiles[second]], clusters[tiles[first]]))
    return first[order], second[order]


@kernel
def _labels_in_tiles(labels: Indices, n_labels: int, tiles: Indices) -> tuple[Indices, Indices]:
    starts, columns = np.zeros(len(tiles), np.int64), np.empty(labels.size + 1, np.int64)
    last_tile, size = np.full(n_labels * len(labels), -1, np.int32), 0
    for tile in range(len(tiles) - 1):
        for subsample in range(len(labels)):
            for label in labels[subsample, tiles[tile] : tiles[tile + 1]]:
                column = subsample * n_labels + max(label, 0)
                if (label >= 0) & (last_tile[column] != tile):
                    last_tile[column], columns[size] = tile, column
                    size += 1
        starts[tile + 1] = size
    return starts, columns[:size]


@kernel
def _bit_planes(labels: Indices, n_bits: int) -> Words:
    """Words x planes x cells. The last plane says where a cell was drawn."""
    planes = np.zeros(((len(labels) + 63) // 64, n_bits + 1, labels.shape[1]), np.uint64)
    for subsample in range(len(labels)):
        word, place = subsample // 64, np.uint64(subsample % 64)
        for cell in range(labels.shape[1]):
            planes[word, n_bits, cell] |= np.uint64(labels[subsample, cell] >= 0) << place
        for bit in range(n_bits):
            for cell in range(labels.shape[1]):
                planes[word, bit, cell] |= np.uint64(labels[subsample, cell] >> bit & 1) << place
    return planes


@kernel
def _sum_frequencies(
    planes: Words, tiles: Indices, first: Indices, second: Indices, clusters: Indices, starts: Indices
) -> tuple[Floats, Floats, Floats]:
    """Each cell's summed frequency with its own cluster, its highest mean with another, and the clusters' table."""
    sums, own, nearest = np.zeros(len(clusters)), np.zeros(len(clusters)), np.zeros(len(clusters))
    table, n_rows = np.empty((len(first), 3)), 0
    differing, counts = np.zeros(TILE, np.uint64), np.zeros(TILE, np.int64)
    for pair in range(len(first)):
        rows, columns = first[pair], second[pair]
        _add_tile(planes, tiles[rows], tiles[rows + 1], tiles[columns], tiles[columns + 1], sums, differing, counts)
        a, b = clusters[tiles[rows]], clusters[tiles[columns]]
        if pair + 1 < len(first) and clusters[tiles[first[pair + 1]]] == a and clusters[tiles[second[pair + 1]]] == b:
            continue
        total = 0.0
        for cluster, other in ((a, b), (b, a)):
            for cell in range(starts[cluster], starts[cluster + 1]):
                if a == b:
                    own[cell] += sums[cell]
                else:
                    nearest[cell] = max(nearest[cell], sums[cell] / (starts[other + 1] - starts[other]))
                total += sums[cell]
                sums[cell] = 0
        size_a, size_b = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        table[n_rows, 0], table[n_rows, 1] = a, b
        table[n_rows, 2] = total / max(1, size_a * (size_a - 1) if a == b else 2 * size_a * size_b)
        n_rows += 1
    return own, nearest, table[:n_rows]


@vector_kernel
def _add_tile(
    planes: Words, row: int, row_end: int, column: int, column_end: int, sums: Floats, differing: Words, counts: Indices
) -> None:
    """Add the co-clustering frequency of each pair in the tile to both cells' sums. The scratch arrays stay zero."""
    drawn = planes.shape[1] - 1
    for cell in range(row, row_end):
        start = np.uint64(max(column, cell + 1))
        width = np.uint64(column_end) - start
        for word in range(len(planes)):
            for bit in range(0, drawn, 4):
                a, b = planes[word, bit, cell], planes[word, bit + 1, cell]
                c, d = planes[word, bit + 2, cell], planes[word, bit + 3, cell]
                for i in range(width):
                    low = (planes[word, bit, start + i] ^ a) | (planes[word, bit + 1, start + i] ^ b)
                    high = (planes[word, bit + 2, start + i] ^ c) | (planes[word, bit + 3, start + i] ^ d)
                    differing[i] |= low | high
            a = planes[word, drawn, cell]
            for i in range(width):
                both = planes[word, drawn, start + i] & a
                counts[i] += popcount(both) << 32 | popcount(both & ~differing[i])
                differing[i] = 0
        total = 0.0
        for i in range(width):
            frequency = (counts[i] & 0xFFFFFFFF) / max(counts[i] >> 32, 1)
            sums[start + i] += frequency
            total += frequency
            counts[i] = 0
        sums[cell] += total
