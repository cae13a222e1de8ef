"""Single stages on plain arrays, in the calling process."""

from concurrent.futures import ThreadPoolExecutor
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..errors import InputError, known
from ..fitting import fit
from ..graph.depth import is_searched_exactly
from ..graph.network import Network
from ..graph.space import Metric, Space
from ..partition import Labels
from ..plugins.methods import METHODS
from ..plugins.options import METRIC, RESTARTS
from ..resources import granted_cores


def cluster(
    adjacency: Any, method: str, *, restarts: int | None = None, seed: int = 0, level: int = 1, **options: Any
) -> NDArray[np.int64]:
    """Cluster a symmetric matrix of weights. Clusters are numbered from 0 by decreasing size; -1 is unassigned.

    Parameters
    ----------
    adjacency
        Dense or sparse. Its diagonal is ignored.
    method
        A backend that takes a network.
    restarts
        How many seeds to try; the best objective wins. By default the backend's own number.
    level
        Which level of a hierarchy to return: 1 is the top and -1 the finest.
    options
        The backend's options, such as ``resolution``.
    """
    backend = METHODS[method]
    if backend.takes != "network":
        raise InputError(f"{method} does not cluster a network. Use it through `run` or `choose`.")
    options = {known(f"option of {method}", name, backend.options): value for name, value in options.items()}
    options = {name: backend.options[name].check(value) for name, value in options.items()}
    restarts = backend.restarts if restarts is None else RESTARTS.check(restarts)
    network = adjacency if isinstance(adjacency, Network) else Network.from_matrix(adjacency)
    levels, _ = fit(backend, network, options, restarts, index(seed))
    if not 1 <= abs(level) <= len(levels):
        raise InputError(f"There is no level {level}: the hierarchy has levels 1 to {len(levels)}.")
    return levels[level - (level > 0)].astype(np.int64)


def neighbors(
    matrix: Any, n_neighbors: int, *, metric: Metric = "correlation", jobs: int | None = None
) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
    """Each row's nearest rows and the distances to them. The row itself comes first, and ties go to the lower index.

    The search is exact, except on a dense matrix so tall that NN-descent is faster.
    """
    from threadpoolctl import threadpool_limits

    from ..graph.approximate import approximate_search
    from ..graph.exact import BLOCK, ExactSearch

    values: Any = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
    if values.ndim != 2 or not values.shape[1] or values.dtype.kind not in "fiub":
        raise InputError("The matrix must hold numbers, with cells in rows and features in columns.")
    if not np.isfinite(values.data if sparse.issparse(values) else values).all():
        raise InputError("The matrix holds NaN or infinite values.")
    if not 1 <= index(n_neighbors) <= values.shape[0]:
        raise InputError(f"n_neighbors is {n_neighbors}, but must be from 1 to the number of cells, {values.shape[0]}.")
    if sparse.issparse(values) and not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    exact, jobs = ExactSearch(Space(values, METRIC.check(metric))), jobs or granted_cores()
    if not is_searched_exactly(values):
        return approximate_search(exact, n_neighbors)
    blocks = np.array_split(np.arange(values.shape[0]), min(jobs, -(-values.shape[0] // BLOCK)))
    with threadpool_limits(1), ThreadPoolExecutor(jobs) as threads:
        indices, distances = zip(*threads.map(lambda rows: exact.search(rows, n_neighbors), blocks), strict=True)
    return np.concatenate(indices), np.concatenate(distances)


def omega(labels: Labels, membership: Any) -> float:
    """The Omega index between a partition and overlapping communities, given as a cells x communities matrix.

    Labels may be text. A cell labelled -1, or not at all, is a cluster of its own.
    """
    from ..scoring.omega import omega as score

    codes = _codes(labels)
    membership = membership.toarray() if sparse.issparse(membership) else np.asarray(membership)
    if membership.ndim != 2 or len(membership) != len(codes):
        raise InputError(f"membership must have a row for each of {len(codes)} cells, not shape {membership.shape}.")
    return score(codes, membership.astype(np.bool_))


def coclustering_silhouette(labels: Labels, subsample_labels: Any) -> NDArray[np.float64]:
    """Each cell's silhouette on the distance 1 - (times clustered together) / (times drawn together).

    ``subsample_labels`` is cells x subsamples, with -1 where a cell was not drawn. Cells labelled -1 in ``labels``
    take no part and get NaN, as do all cells if there is one cluster or every cell is alone.
    """
    from ..robustness.silhouette import silhouettes

    codes, table = _codes(labels), np.asarray(subsample_labels)
    if table.ndim != 2 or len(table) != len(codes) or not table.shape[1]:
        raise InputError(f"subsample_labels must have a row for each of {len(codes)} cells, not shape {table.shape}.")
    return silhouettes(codes, np.stack([_codes(column) for column in table.T])).cells


def _codes(labels: Any) -> NDArray[np.signedinteger]:
    import pandas as pd

    from ..partition import canonical

    values = np.asarray(labels)
    if values.ndim != 1 or not len(values):
        raise InputError(f"Labels must be one value for each cell, not shape {values.shape}.")
    return canonical(values if values.dtype.kind in "iu" else np.where(values == -1, -1, pd.factorize(values)[0]))
