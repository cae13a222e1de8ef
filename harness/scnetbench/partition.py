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
    codes = np.asarray(labels, np.int64) + 1  # Code 0 is unassigned.
    if codes.min() < 0 or codes.max() > len(codes):
        codes = np.where(codes, np.unique(codes, return_inverse=True)[1] + 1, 0)
    sizes = np.bincount(codes)
    first = np.full(len(sizes), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    used = np.flatnonzero(sizes[1:]) + 1
    numbers = np.full(len(sizes), UNASSIGNED, np.min_scalar_type(-len(used) - 1))
    numbers[used[np.lexsort((first[used], -sizes[used]))]] = np.arange(len(used))
    return numbers[codes]


def count_clusters(partition: Partition) -> int:
    """The number of clusters; unassigned cells form none."""
    return int(partition.max()) + 1


def with_singletons(partition: Partition) -> NDArray[np.int32]:
    """Give each unassigned cell a cluster of its own."""
    labels = partition.astype(np.int32)
    alone = np.flatnonzero(labels == UNASSIGNED)
    labels[alone] = count_clusters(partition) + np.arange(len(alone))
    return labels


def is_degenerate(n_clusters: int, n_assigned: int) -> bool:
    """Whether silhouettes are undefined: there is one cluster at most, or every assigned cell is alone."""
    return not 1 < n_clusters < n_assigned
