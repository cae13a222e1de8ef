"""Choosing one run of each pipeline from its stored silhouettes. Labels play no part."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def chooser(runs: pd.DataFrame) -> pd.Index:
    """The run with the most clusters among those whose median reaches the highest lower bound; then the finer."""
    threshold = runs.groupby("contest")["robustness_low"].transform("max")
    qualified = runs[runs["robustness"] >= threshold]
    return qualified.sort_values(["n_clusters", "fineness", "level"]).drop_duplicates("contest", keep="last").index


RULES: dict[str, Callable[[pd.DataFrame], pd.Index]] = {"chooser": chooser}
"""A rule gets the runs that have a robustness, and returns the index of one at most from each ``contest``."""
