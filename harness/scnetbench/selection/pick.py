"""From a grid's runs to one recommendation and its alternatives. Labels play no part."""

from functools import cache

import numpy as np
import pandas as pd

from ..partition import Partition, with_singletons
from ..scoring.agreement import pairs
from .agreement import Jury, PartitionOf, splitting

REPRODUCED = 2 / 3
"""The ARI to which other pipelines must reproduce some split, on average, for the data to have clusters."""
TIED = 0.02
"""Losing a type of 1% of the cells costs up to this much ARI, so a smaller lead in agreement does not decide."""
SAME_CLUSTER = 0.8
"""The Dice coefficient from which two clusters are the same."""
CONFIRMING = 0.25
"""The share of pipelines that must find a cluster. One normalisation in three is enough; one network is not."""
DIFFERENT = 0.9
"""An alternative's ARI with the recommendation is below this."""


def pick(runs: pd.DataFrame, partition_of: PartitionOf) -> dict[str, pd.Series]:
    """The rows ``recommended``, and if there are any, ``coarser`` and ``finer``; nothing if there are no clusters."""
    runs = runs.sort_values(["agreement", "run"], ascending=False, ignore_index=True)
    partition_of = cache(partition_of)
    if not _has_clusters(runs, partition_of):
        return {}
    candidates = splitting(runs).drop_duplicates("partition")
    tied = candidates[candidates["agreement"] >= candidates["agreement"].max() - TIED]
    confirmed = [support(partition_of(key), runs, partition_of) >= CONFIRMING for key in tied["partition"]]
    best = tied.iloc[int(np.argmax([each.sum() - (~each).sum() for each in confirmed]))]

    partitions, own = [*map(partition_of, candidates["partition"])], partition_of(best["partition"])
    differs = Jury(partitions).ari(own) < DIFFERENT
    joined = np.array([_joined(each) for each in partitions]) - _joined(own)
    more = candidates["n_clusters"].to_numpy(int) - best["n_clusters"]
    sides = {"coarser": (more < 0) & (joined > 0), "finer": (more > 0) & (joined < 0)}
    others = {name: candidates[differs & side] for name, side in sides.items()}
    return {"recommended": best} | {name: rows.iloc[0] for name, rows in others.items() if len(rows)}


def _has_clusters(runs: pd.DataFrame, partition_of: PartitionOf) -> bool:
    """Whether the other pipelines reproduce any split, each at its closest setting.

    Logged counts split reproducibly by sequencing depth alone, so Pearson residuals decide where there are any.
    """
    if "normalize" in runs and (runs["normalize"] == "pearson").any():
        runs = runs[runs["normalize"] == "pearson"]
    jury = Jury([*map(partition_of, runs["partition"])])
    for pipeline, key in splitting(runs)[["pipeline", "partition"]].itertuples(index=False):
        closest = pd.Series(jury.ari(partition_of(key))).groupby(runs["pipeline"].to_numpy()).max()
        if closest.drop(pipeline).mean() >= REPRODUCED:
            return True
    return False


def support(partition: Partition, runs: pd.DataFrame, partition_of: PartitionOf) -> np.ndarray:
    """For each cluster, the share of the pipelines that find it at any of their settings."""
    labels = with_singletons(partition)
    found = {key: _best_dice(labels, partition_of(key)) >= SAME_CLUSTER for key in set(runs["partition"])}
    by_run = pd.DataFrame(np.stack([found[key] for key in runs["partition"]]), runs["pipeline"])
    return by_run.groupby("pipeline").any().mean().to_numpy()


def _best_dice(labels: Partition, partition: Partition) -> np.ndarray:
    other = with_singletons(partition)
    n_rows, n_columns = int(labels.max()) + 1, int(other.max()) + 1
    shared = np.bincount(labels.astype(np.int64) * n_columns + other, minlength=n_rows * n_columns).reshape(n_rows, -1)
    return (2 * shared / (shared.sum(axis=1, keepdims=True) + shared.sum(axis=0))).max(axis=1)


def _joined(partition: Partition) -> int:
    return pairs(np.bincount(with_singletons(partition)))
