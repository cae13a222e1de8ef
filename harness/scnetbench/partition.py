"""Partitions: what backends return, and the one numbering in which they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Labels: TypeAlias = NDArray[np.integer] | Sequence[int]
"""One integer per cell; -1 leaves a cell unassigned."""

Partition: TypeAlias = NDArray[np.signedinteger]
"""Labels numbered from 0 by decreasing size, then by first cell, in the narrowest type that holds them."""

UNASSIGNED = -1


@dataclass(frozen=True)
class Clustering:
    """What a backend returns when it has more to say than one set of labels."""

    levels: Sequence[Labels]
    """One set of labels for each level of a hierarchy, in any order. A flat method gives one."""
    objective: float | None = None
    """The value that the method optimised. It picks among restarts."""


def canonical(labels: Labels) -> Partition:
    """Renumber integer labels so that equal partitions are equal arrays."""
    values, first, inverse, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    assigned = values != UNASSIGNED
    numbers = np.empty(len(values), np.min_scalar_type(-len(values) - 1))
    numbers[np.lexsort((first, -sizes, ~assigned))] = np.arange(len(values))
    numbers[~assigned] = UNASSIGNED
    return numbers[inverse]


def count_clusters(partition: Partition) -> int:
    """The number of clusters; unassigned cells form none."""
    return int(partition.max()) + 1


def with_singletons(partition: Partition) -> NDArray[np.int32]:
    """Give each unassigned cell a cluster of its own."""
    labels = partition.astype(np.int32)
    alone = np.flatnonzero(labels == UNASSIGNED)
    labels[alone] = count_clusters(partition) + np.arange(len(alone))
    return labels
