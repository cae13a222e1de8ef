"""WGCNA with cells as the nodes and their principal components as the observations."""

import weakref
from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval
from numpy.typing import NDArray

from scnetbench import InputError, Labels, Positive, method

from ._overlap import BLOCK_ROWS, Adjacency, Floats, choose_power, overlap_distances, similarities, standardize
from ._tree_cut import Dendrogram, cut_tree

_last_tree: dict[tuple[object, ...], Dendrogram] = {}


def _peak_bytes(n_cells: int) -> float:
    """One square and one triangular matrix of doubles, and a few blocks of rows."""
    return 12.0 * n_cells**2 + 6 * 8 * BLOCK_ROWS * n_cells


@method(
    grid={"deep_split": [0, 1, 2, 3, 4]},
    takes="embedding",
    uses_weights=False,
    requires=["scipy"],
    engine="native",
    memory=_peak_bytes,
    shares_work=True,
    seconds=lambda n_cells, _: 3e-8 * n_cells**2 + 5e-12 * n_cells**3,  # With a fifth of the shared tree.
)
def wgcna(
    embedding: NDArray[np.floating],
    *,
    deep_split: Annotated[int, Interval(ge=0, le=4)] = 1,
    power: Positive | None = None,
    min_size: Annotated[int, Ge(2)] = 20,
    merge_height: Annotated[float, Interval(ge=0, le=2)] = 0.2,
    adjacency: Adjacency = "unsigned",
) -> Labels:
    """Cut a tree of the cells' topological overlap (Langfelder and Horvath 2008).

    Parameters
    ----------
    deep_split
        How readily branches are split.
    power
        The soft threshold. By default, the lowest whose scale-free fit exceeds 0.85, or 6 if none does.
    min_size
        The fewest cells in a cluster.
    merge_height
        Clusters whose eigengenes are within this 1 - correlation are merged; 0 merges none.
    adjacency
        Whether anticorrelated cells are as close as correlated ones (unsigned), distant, or unlinked (signed hybrid).
    """
    if embedding.shape[1] < 3:
        raise InputError(f"WGCNA correlates cells over at least 3 components, but there are {embedding.shape[1]}.")
    labels = np.full(len(embedding), -1)
    varies = np.ptp(embedding, axis=1) > 0  # A constant cell has no correlations.
    if varies.sum() > min_size:
        cells = standardize(embedding[varies].astype(np.float64))
        clusters = cut_tree(_shared_tree(cells, power, adjacency, owner=embedding), deep_split, min_size)
        labels[varies] = _merge_close(clusters, cells, merge_height) if merge_height else clusters
    return labels


def _shared_tree(cells: Floats, power: float | None, adjacency: Adjacency, owner: object) -> Dendrogram:
    """The tree, kept for the next cut until another is needed or ``owner`` is freed."""
    key = (cells.shape, cells.tobytes(), power, adjacency)
    tree = _last_tree.get(key)
    if tree is None:
        _last_tree.clear()
        tree = _last_tree[key] = _build_tree(cells, power, adjacency)
        weakref.finalize(owner, _last_tree.pop, key, None)
    return tree


def _build_tree(cells: Floats, power: float | None, adjacency: Adjacency) -> Dendrogram:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    matrix = similarities(cells, adjacency)
    matrix **= power or choose_power(matrix)
    distances = overlap_distances(matrix)
    del matrix
    return Dendrogram(linkage(distances, "average"), squareform(distances))


def _merge_close(labels: NDArray[np.intp], cells: Floats, height: float) -> NDArray[np.intp]:
    """Merge clusters with similar eigengenes, again and again until none are left."""
    from scipy.cluster.hierarchy import fcluster, linkage

    while (n_clusters := labels.max() + 1) > 1:
        eigengenes = [_eigengene(cells[labels == number]) for number in range(n_clusters)]
        merged = fcluster(linkage(eigengenes, "average", "correlation"), height, "distance") - 1
        if merged.max() + 1 == n_clusters:
            break
        labels = np.where(labels < 0, -1, merged[labels])
    return labels


def _eigengene(cells: Floats) -> Floats:
    """The leading singular vector of standardised cells, pointing the way of their mean."""
    vector = np.linalg.eigh(cells.T @ cells).eigenvectors[:, -1]
    return vector if vector @ cells.mean(axis=0) >= 0 else -vector
