"""Networks from the similarities of all pairs of cells, sparsified a block of cells at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Interval
from scipy.sparse import csr_array, vstack

from scnetbench import Count, Network, Unavailable, step

from ._sparse import Vector

if TYPE_CHECKING:
    from scnetbench import Sample

Fraction = Annotated[float, Interval(gt=0, lt=1)]

BLOCK_ENTRIES = 1 << 22
MAX_EDGES = 20_000_000


@step("graph")
def threshold(sample: Sample, *, min_similarity: Fraction = 0.5, max_edges: Count = MAX_EDGES) -> Network:
    """Link every pair of cells whose similarity exceeds a fixed value."""
    cutoffs = np.full(len(sample.drawn), min_similarity)
    return _link_above(sample, cutoffs, max_edges, f"min_similarity = {min_similarity:g}")


@step("graph")
def disparity(sample: Sample, *, significance: Fraction = 0.2, max_edges: Count = MAX_EDGES) -> Network:
    """Link pairs that hold an unexpected share of either cell's total similarity (Serrano et al. 2009)."""
    strength, degree = np.empty((2, len(sample.drawn)))
    for rows, block in _similarities(sample):
        strength[rows], degree[rows] = block.sum(axis=1), np.count_nonzero(block, axis=1)
    # The test (1 - weight / strength) ** (degree - 1) < significance, solved for the weight.
    share = 1 - significance ** (1 / np.maximum(degree - 1, 1))
    cutoffs = np.where(degree > 1, strength * share, np.inf)
    return _link_above(sample, cutoffs, max_edges, f"significance = {significance:g}")


def _link_above(sample: Sample, cutoffs: Vector, max_edges: int, setting: str) -> Network:
    """Keep the pairs whose similarity exceeds the cutoff of either cell."""
    strips, n_edges = [], 0
    for rows, block in _similarities(sample):
        block *= (block > cutoffs) | (block > cutoffs[rows, None])
        strips.append(csr_array(np.triu(block, rows.start)))
        n_edges += strips[-1].nnz
        if n_edges > max_edges:
            raise Unavailable(
                f"{setting} keeps more than {max_edges:,} edges among {len(cutoffs):,} cells. "
                'Choose a stricter value, raise max_edges, or use graph = "knn".'
            )
    if not n_edges:
        raise Unavailable(f"{setting} keeps no edge among {len(cutoffs):,} cells. Choose a looser value.")
    upper = vstack(strips, format="csr")
    return Network(upper + upper.T)


def _similarities(sample: Sample) -> Iterator[tuple[slice, Vector]]:
    """Successive rows of the drawn cells' similarity matrix, with 0 for negative values and on the diagonal."""
    features, drawn, metric = sample.features, sample.drawn, sample.neighborhoods.metric
    values = features.values[drawn].astype(np.float64)
    height = max(1, BLOCK_ENTRIES // max(values.shape))
    blocks = [slice(first, first + height) for first in range(0, len(drawn), height)]

    def points(rows: slice) -> Vector:
        dense = features.dense(drawn[rows])
        if metric == "correlation":
            dense -= dense[:, :1].copy()  # So that a constant cell centres to exactly 0.
            dense -= dense.mean(axis=1, keepdims=True)
        return dense

    squares = np.concatenate([(points(rows) ** 2).sum(axis=1) for rows in blocks])
    unit = np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0)
    for rows in blocks:
        queries = points(rows)
        dots = queries @ values.T  # Centring one side of a product centres both, so the other can stay sparse.
        if features.offset is not None:
            dots -= (queries @ features.offset)[:, None]
        if metric == "euclidean":
            block = sample.similarity(np.sqrt(np.maximum(squares[rows, None] + squares - 2 * dots, 0)))
        else:
            block = np.maximum(dots * unit[rows, None] * unit, 0)
        np.fill_diagonal(block[:, rows], 0)
        yield rows, block.astype(np.float64, copy=False)
