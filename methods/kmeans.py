"""k-means on an embedding."""

import numpy as np
from numpy.typing import NDArray

from scnetbench import Clustering, Count, Unavailable, method


@method(
    grid={"k": [2, 3, 4, 6, 8, 10, 12, 16, 20]},
    takes="embedding",
    restarts=10,
    minimize=True,
    requires=["sklearn"],
    seconds=lambda n_cells, options: 4e-7 * n_cells * options["k"],
)
def kmeans(embedding: NDArray[np.floating], *, k: Count = 8, seed: int) -> Clustering:
    """Split the cells into k groups with the least squared distance to their centres (Lloyd, from k-means++)."""
    from sklearn.cluster import KMeans

    if k > len(embedding):
        raise Unavailable(f"k = {k} is more than the {len(embedding)} cells.")
    fit = KMeans(k, n_init=1, random_state=seed).fit(embedding)
    return Clustering([fit.labels_], float(fit.inertia_))
