"""How much each cell moves ARI or Omega: the jackknife, in closed form.

Both scores are functions of a few counts of pairs, and leaving a cell out takes its own pairs off those counts. The
sum of squares of the influences is the score's variance over samples of cells; that of the differences between two
partitions' influences is the variance of their gap. No cell is ever paired with a copy of itself.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..partition import Partition, with_singletons
from .agreement import Codes, pairs

Influence: TypeAlias = Callable[[Partition], NDArray[np.float64]]

MOST_CELLS_FOR_OMEGA = 5000


def ari_influence(labels: Codes) -> Influence:
    """Cells with the same cluster and label have the same influence, so it is worked out on the contingency table."""
    scored = slice(None) if labels.min() >= 0 else np.flatnonzero(labels >= 0)
    types = labels[scored].astype(np.int64)
    sizes, others = np.bincount(types), len(types) - 1

    def influence(partition: Partition) -> NDArray[np.float64]:
        joint = with_singletons(partition)[scored] * np.int64(len(sizes)) + types
        table = np.bincount(joint)
        filled = np.flatnonzero(table)
        cluster, kind, cells = filled // len(sizes), filled % len(sizes), table[filled]
        inside, alike = np.bincount(cluster, cells)[cluster] - 1, sizes[kind] - 1
        values = np.empty(len(table))
        values[filled] = _jackknife(cells, inside, others - alike, alike, inside - (cells - 1), cells - 1)
        return values[joint]

    return influence


def omega_influence(membership: NDArray[np.bool_]) -> Influence:
    """In a large data set, that of a fixed sample of the cells, scaled to the variance that all of them give."""
    from ._pair_counts import partners_sharing

    drawn = np.random.default_rng(0).permutation(len(membership))[:MOST_CELLS_FOR_OMEGA]
    sample, scale = membership[drawn], np.sqrt(len(drawn) / len(membership))
    overall = partners_sharing(np.zeros(len(drawn), np.int32), sample)

    def influence(partition: Partition) -> NDArray[np.float64]:
        clusters = with_singletons(partition)[drawn]
        inside = np.bincount(clusters)[clusters] - 1
        return scale * _jackknife(np.ones(len(drawn)), inside, *overall, *partners_sharing(clusters, sample))

    return influence


def _jackknife(cells: Any, *partners: Any) -> NDArray[np.float64]:
    """The influence of each kind of cell, from how many there are, and their partners in each count of pairs."""
    n_cells = int(cells.sum())
    total = float(pairs([n_cells - 1]))
    inside, none, one, none_inside, one_inside = ((cells * each).sum() / 2 - each for each in partners)
    expected = inside * one + (total - inside) * none
    excess, room = (one_inside + none - none_inside) * total - expected, total**2 - expected
    without = np.divide(excess, room, out=np.ones(len(cells)), where=room > 0)
    return ((cells * without).sum() / n_cells - without) * np.sqrt((n_cells - 1) / n_cells)
