"""The Omega index between a partition and overlapping communities.

A pair of cells shares 0 or 1 clusters, so all that matters of the communities is how many pairs share none of them
and how many share exactly one: over all cells, and inside clusters.
"""

import numpy as np
from numpy.typing import NDArray

from ..digests import array_digest
from ..partition import with_singletons
from ..plugins.scores import score
from .agreement import Codes, pairs

_overall: dict[str, tuple[int, int]] = {}
"""The pair counts over all cells for the latest communities, against which many partitions are scored in a row."""


@score("markers")
def omega(clusters: Codes, membership: NDArray[np.bool_]) -> float:
    """The Omega index (Collins and Dent 1988) against the markers' communities, exactly."""
    from ._pair_counts import pairs_sharing

    clusters = with_singletons(clusters)
    key = array_digest(membership)
    if (overall := _overall.get(key)) is None:
        _overall.clear()
        overall = _overall[key] = pairs_sharing(np.zeros_like(clusters), membership)
    none, one = overall
    none_inside, one_inside = pairs_sharing(clusters, membership)

    total, inside = pairs([len(clusters)]), pairs(np.bincount(clusters))
    observed = (one_inside + none - none_inside) * total
    expected = inside * one + (total - inside) * none
    return (observed - expected) / (total**2 - expected) if expected < total**2 else 1.0
