"""How well a partition agrees with the others that a grid found: the criterion that needs no labels.

If every run is a fair guess at the truth, the run with the highest mean ARI to all of them has the highest ARI that
can be expected. Real groups recur across networks, methods and settings, while arbitrary cuts differ each time.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..partition import Partition, with_singletons

MOST_PAIRS = 2**17
"""Up to 512 cells every pair counts. Beyond, a fixed random sample of pairs gives an ARI to about 0.005."""
MOST_JURORS = 400
"""A larger grid is represented by a fixed random sample of its runs."""

PartitionOf = Callable[[str], Partition]
"""Looks up the key in a run's ``partition`` column."""


class Jury:
    """Partitions to compare with, each held as one bit for each pair of cells: whether they share a cluster."""

    def __init__(self, partitions: Sequence[Partition]) -> None:
        self._first, self._second = _pairs(len(partitions[0]))
        self._votes = np.stack([self._together(each) for each in partitions])
        self._joined = np.bitwise_count(self._votes).sum(axis=1, dtype=np.int64)

    def ari(self, partition: Partition) -> NDArray[np.float64]:
        """The adjusted Rand index with each juror."""
        together, total = self._together(partition), len(self._first)
        joined = int(np.bitwise_count(together).sum())
        both = np.bitwise_count(self._votes & together).sum(axis=1, dtype=np.int64)
        spread = total * (joined + self._joined) - 2 * joined * self._joined
        return np.divide(2 * (total * both - joined * self._joined), spread, out=np.ones(len(both)), where=spread > 0)

    def _together(self, partition: Partition) -> NDArray[np.uint64]:
        labels = with_singletons(partition)
        bits = np.packbits(labels[self._first] == labels[self._second])
        return np.pad(bits, (0, -len(bits) % 8)).view(np.uint64)


def _pairs(n_cells: int) -> tuple[NDArray[np.intp], ...]:
    if n_cells * (n_cells - 1) // 2 <= MOST_PAIRS:
        return np.triu_indices(n_cells, 1)
    first = np.arange(MOST_PAIRS) * n_cells // MOST_PAIRS
    return first, (first + np.random.default_rng(0).integers(1, n_cells, MOST_PAIRS)) % n_cells


def agreement(runs: pd.DataFrame, among: pd.DataFrame, partition_of: PartitionOf) -> pd.Series:
    """Each run's mean ARI with those that were fitted on its data set. Degenerate runs take no part on either side."""
    result, fitted = pd.Series(np.nan, among.index), splitting(among[among["method"] != "given"])
    for dataset, keys in splitting(runs).groupby("dataset")["partition"]:
        if len(jurors := fitted.loc[fitted["dataset"] == dataset, "partition"]):
            jury = Jury([*map(partition_of, jurors.sample(min(len(jurors), MOST_JURORS), random_state=0))])
            result[keys.index] = keys.map({key: jury.ari(partition_of(key)).mean() for key in set(keys)})
    return result


def splitting(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs that have more than one cluster, and fewer than they have cells."""
    return runs[runs["partition"].notna() & ~runs["degenerate"]]
