"""Choosing one run of each pipeline from what is stored. Labels play no part."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from ..selection.agreement import PartitionOf


def chooser(runs: pd.DataFrame) -> pd.Index:
    """The run with the most clusters among those whose median reaches the highest lower bound; then the finer."""
    threshold = runs.groupby("contest")["robustness_low"].transform("max")
    return _last(runs[runs["robustness"] >= threshold], "n_clusters")


def most_agreed(runs: pd.DataFrame) -> pd.Index:
    """The run that agrees best with all runs on its data set; then the finer. It needs no subsamples."""
    return _last(runs[runs["agreement"].notna()], "agreement")


def _last(runs: pd.DataFrame, by: str) -> pd.Index:
    return runs.sort_values([by, "fineness", "level"]).drop_duplicates("contest", keep="last").index


RULES: dict[str, Callable[[pd.DataFrame], pd.Index]] = {"chooser": chooser, "agreement": most_agreed}
"""A rule returns the index of one run at most from each ``contest``."""


def with_choices(runs: pd.DataFrame, manifest: dict[str, Any], partition_of: PartitionOf) -> pd.DataFrame:
    """Add ``chosen``, and ``agreement`` where the rule needs it, or a ranking with no labels or markers does."""
    from ..selection.agreement import agreement

    rule, given = RULES[manifest["rule"]], runs["method"] == "given"
    if rule is most_agreed:
        runs = runs.assign(agreement=agreement(runs, runs, partition_of))
    runs = runs.assign(chosen=runs.index.isin(rule(runs)) | given)
    if rule is not most_agreed:
        unscored = [each["name"] for each in manifest["datasets"] if not (each["labels"] or each["markers"])]
        runs["agreement"] = agreement(runs[runs["chosen"] & runs["dataset"].isin(unscored)], runs, partition_of)
    return runs
