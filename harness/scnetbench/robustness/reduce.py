"""From a fit's subsample labels to the robustness of each of its levels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..partition import Partition, count_clusters, with_singletons


class Robustness(NamedTuple):
    """One run's silhouettes, and their median over clusters with its interval."""

    median: float
    low: float
    high: float
    interval: str
    clusters: NDArray[np.float64]
    cells: NDArray[np.float32]
    coclustering: NDArray[np.float64]


def robustness_of(partition: Partition, draws: NDArray[np.bool_], hierarchies: Sequence[Partition]) -> Robustness:
    """Each subsample offers its level nearest in cluster count; of two equally near, the finer. Levels are rows."""
    from .interval import median_interval
    from .silhouette import silhouettes

    wanted = count_clusters(partition)
    labels = np.full(draws.shape, -1, np.int32)
    for row, drawn, levels in zip(labels, draws, hierarchies, strict=True):
        row[drawn] = with_singletons(min(reversed(levels), key=lambda level: abs(count_clusters(level) - wanted)))
    cells, clusters, coclustering = silhouettes(partition, labels)
    return Robustness(*median_interval(clusters), clusters, cells.astype(np.float32), coclustering)
