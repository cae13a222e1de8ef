"""Exact nearest neighbours.

For a block of query cells, fast float32 products give a lower bound on the separation from every other cell. Only
the few cells whose bound could beat the current k-th neighbour are measured in float64, and ties go to the lower
index. So neither the depth of a search nor the grouping of its queries can change a result.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, vector_kernel
from .space import Space, Terms

BLOCK = 128
"""Queries searched together."""

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]


class ExactSearch:
    """Finds neighbours in one space. Several threads may use it at once."""

    def __init__(self, space: Space) -> None:
        self.space = space

    def search(self, queries: Indices, k: int, allowed: NDArray[np.bool_] | None = None) -> tuple[Indices, Floats]:
        """Each query's k nearest cells among the allowed ones, and their distances. The query itself comes first."""
        space, terms = self.space, self.space.terms
        queries = queries.astype(np.int64)
        indices, separations = self._empty_lists(queries, k)
        floor = np.where(True if allowed is None else allowed, terms.norm - terms.slack, np.inf).astype(np.float32)
        search_block = self._search_sparse if space.is_sparse else self._search_dense
        if k > 1:
            search_block(queries, floor, indices, separations)
        return indices, space.distances(separations)

    def measure(self, proposed: Indices, k: int) -> tuple[Indices, Floats]:
        """The k nearest of the cells proposed for each cell of a dense space. Lists that fall short are searched."""
        cells = np.arange(self.space.n_cells)
        usable = (proposed >= 0) & (proposed != cells[:, None])
        ends, found = np.append(0, usable.sum(axis=1).cumsum()), proposed[usable].astype(np.int32)
        indices, separations = self._empty_lists(cells, k)
        dots = _dense_dots(self.space.values, cells, ends, found)
        _keep_nearest(cells, ends, found, dots, self.space.terms, indices, separations)
        distances, short = self.space.distances(separations), np.flatnonzero(np.diff(ends) < k - 1)
        indices[short], distances[short] = self.search(short, k)
        return indices, distances

    def _empty_lists(self, queries: Indices, k: int) -> tuple[Indices, Floats]:
        indices = np.full((len(queries), k), self.space.n_cells, np.int32)
        separations = np.full((len(queries), k), np.inf)
        indices[:, 0], separations[:, 0] = queries, 0
        return indices, separations

    def _search_dense(self, queries: Indices, floor: Floats, indices: Indices, separations: Floats) -> None:
        points, terms = self.space.values, self.space.terms
        strip = np.empty((min(len(points), 4096), BLOCK), np.float32)
        block = np.zeros((points.shape[1], BLOCK), np.float32)
        for first in range(0, len(queries), BLOCK):
            rows = slice(first, first + BLOCK)
            block[:, : len(queries[rows])] = -2 * points[queries[rows]].T
            for start in range(0, len(points), len(strip)):
                targets = self._rounded[start : start + len(strip)]
                products = np.matmul(targets, block, out=strip[: len(targets)])
                ends, found = _candidates(products, start, floor, queries[rows], terms, separations[rows])
                dots = _dense_dots(points, queries[rows], ends, found)
                _keep_nearest(queries[rows], ends, found, dots, terms, indices[rows], separations[rows])

    def _search_sparse(self, queries: Indices, floor: Floats, indices: Indices, separations: Floats) -> None:
        points, terms = self.space.values, self.space.terms
        n_cells, n_features = points.shape
        rows_of = points.indptr.astype(np.int64), points.indices.astype(np.int32, copy=False).view(np.uint32)
        strip = np.empty((min(n_cells, 32768), BLOCK), np.float32)
        block = np.zeros((n_features, BLOCK), np.float32)
        for first in range(0, len(queries), BLOCK):
            rows = slice(first, first + BLOCK)
            for start in range(0, n_cells, len(strip)):
                products = strip[: n_cells - start]
                _sparse_products(*rows_of, self._rounded, terms, queries[rows], start, block, products)
                ends, found = _candidates(products, start, floor, queries[rows], terms, separations[rows])
                dots = _sparse_dots(*rows_of, points.data, n_features, queries[rows], ends, found)
                _keep_nearest(queries[rows], ends, found, dots, terms, indices[rows], separations[rows])

    @cached_property
    def _rounded(self) -> Floats:
        return (self.space.values.data if self.space.is_sparse else self.space.values).astype(np.float32)


@vector_kernel
def _sparse_products(
    indptr: Indices,
    genes: Indices,
    data: Floats,
    terms: Terms,
    queries: Indices,
    start: int,
    block: Floats,
    out: Floats,
) -> None:
    """Write -2 z[target].z[query] for the targets from ``start`` on. ``block`` is all zero before and after."""
    scale, shift, mean = np.zeros(BLOCK, np.float32), np.zeros(BLOCK, np.float32), np.zeros(BLOCK, np.float32)
    for lane, query in enumerate(queries):
        scale[lane], shift[lane], mean[lane] = -2 * terms.scale[query], terms.shift[query], terms.mean[query]
        for entry in range(indptr[query], indptr[query + 1]):
            block[genes[entry], lane] = data[entry]

    dots = np.empty(BLOCK, np.float32)
    for row in range(len(out)):
        target = start + row
        own_shift, own_mean = np.float32(terms.shift[target]), np.float32(terms.mean[target])
        for lane in range(BLOCK):
            dots[lane] = -own_shift - shift[lane] - own_mean * mean[lane]
        entry, end = indptr[target], indptr[target + 1]
        while entry + 4 <= end:  # Four genes at a time, to load and store the sums less often.
            a, b, c, d = genes[entry], genes[entry + 1], genes[entry + 2], genes[entry + 3]
            xa, xb, xc, xd = data[entry], data[entry + 1], data[entry + 2], data[entry + 3]
            for lane in range(BLOCK):
                dots[lane] += xa * block[a, lane] + xb * block[b, lane] + xc * block[c, lane] + xd * block[d, lane]
            entry += 4
        for rest in range(entry, end):
            a, xa = genes[rest], data[rest]
            for lane in range(BLOCK):
                dots[lane] += xa * block[a, lane]
        own_scale = np.float32(terms.scale[target])
        for lane in range(BLOCK):
            out[row, lane] = dots[lane] * scale[lane] * own_scale

    for lane, query in enumerate(queries):
        for entry in range(indptr[query], indptr[query + 1]):
            block[genes[entry], lane] = 0


@kernel
def _candidates(
    products: Floats, start: int, floor: Floats, queries: Indices, terms: Terms, separations: Floats
) -> tuple[Indices, Indices]:
    """The targets that might enter each query's list: query i's are ``found[ends[i]:ends[i + 1]]``."""
    n_targets, k = len(products), separations.shape[1]
    n_groups = min(n_targets, max(4 * k, n_targets // 16))
    lowest = np.full((n_groups, BLOCK), np.inf, np.float32)
    widest = np.zeros(n_groups)
    group = 0
    for row in range(n_targets):
        base = floor[start + row]
        for lane in range(BLOCK):
            bound = products[row, lane] + base
            lowest[group, lane] = bound if bound < lowest[group, lane] else lowest[group, lane]
        widest[group] = max(widest[group], terms.slack[start + row])
        group = group + 1 if group + 1 < n_groups else 0

    ends = np.zeros(len(queries) + 1, np.int64)
    found = np.empty(len(queries) * n_targets, np.int32)
    ceilings = np.empty(n_groups)
    count = 0
    for lane, query in enumerate(queries):
        limit = separations[lane, k - 1] - terms.norm[query] + terms.slack[query]
        if limit == np.inf and n_groups >= k:  # The best cells of any k groups put a limit on the k-th neighbour.
            for group in range(n_groups):
                ceilings[group] = lowest[group, lane] + 2 * widest[group]
            limit = _kth_smallest(ceilings, k) + 2 * terms.slack[query]
        limit = min(limit, 1e300)  # Forbidden cells have an infinite bound.
        for group in range(n_groups):
            if lowest[group, lane] <= limit:
                for row in range(group, n_targets, n_groups):
                    found[count] = start + row
                    count += (products[row, lane] + floor[start + row] <= limit) & (start + row != query)
        ends[lane + 1] = count
    return ends, found


@kernel
def _kth_smallest(values: Floats, k: int) -> float:
    """Quickselect without unpredictable branches. It overwrites ``values``."""
    size = len(values)
    while True:
        pivot = values[size // 2]
        below = above = 0
        for i in range(size):
            below += values[i] < pivot
            above += values[i] > pivot
        if below < k <= size - above:
            return pivot
        sign = 1.0 if k <= below else -1.0
        k -= 0 if k <= below else size - above
        kept = 0
        for i in range(size):
            values[kept] = value = values[i]
            kept += sign * value < sign * pivot
        size = kept


@vector_kernel
def _dense_dots(points: Floats, queries: Indices, ends: Indices, found: Indices) -> Floats:
    dots = np.empty(ends[-1])
    for lane, query in enumerate(queries):
        for pair in range(ends[lane], ends[lane + 1]):
            target, dot = found[pair], 0.0
            for feature in range(points.shape[1]):
                dot += points[query, feature] * points[target, feature]
            dots[pair] = dot
    return dots


@vector_kernel
def _sparse_dots(
    indptr: Indices, genes: Indices, data: Floats, n_genes: int, queries: Indices, ends: Indices, found: Indices
) -> Floats:
    dots, row = np.empty(ends[-1]), np.zeros(n_genes)
    for lane, query in enumerate(queries):
        for entry in range(indptr[query], indptr[query + 1]):
            row[genes[entry]] = data[entry]
        for pair in range(ends[lane], ends[lane + 1]):
            first, end, dot = indptr[found[pair]], indptr[found[pair] + 1], 0.0
            its_genes, its_data = genes[first:end], data[first:end]
            for entry in range(end - first):
                dot += row[its_genes[entry]] * its_data[entry]
            dots[pair] = dot
        for entry in range(indptr[query], indptr[query + 1]):
            row[genes[entry]] = 0
    return dots


@kernel
def _keep_nearest(
    queries: Indices, ends: Indices, found: Indices, dots: Floats, terms: Terms, indices: Indices, separations: Floats
) -> None:
    """Insert the measured candidates into each query's sorted list."""
    norm, scale, shift, mean, _ = terms
    for lane, i in enumerate(queries):
        coarse = 1024 * norm[i]
        for pair in range(ends[lane], ends[lane + 1]):
            j = found[pair]
            product = scale[i] * scale[j] * (dots[pair] - shift[i] - shift[j] - mean[i] * mean[j])
            # Adding and subtracting a large number drops the last ten bits, which would otherwise decide ties.
            separation = max((norm[i] + norm[j] - 2 * product + coarse) - coarse, 0.0)
            place = last = indices.shape[1]
            while place > 1 and (separation, j) < (separations[lane, place - 1], indices[lane, place - 1]):
                place -= 1
                if place + 1 < last:
                    separations[lane, place + 1] = separations[lane, place]
                    indices[lane, place + 1] = indices[lane, place]
            if place < last:
                separations[lane, place], indices[lane, place] = separation, j
