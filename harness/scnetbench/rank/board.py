"""A board: the pipelines that compete on one data set, against one label column."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..scoring._influence import ari_influence, omega_influence
from ..scoring.omega import omega
from ..store.reader import Store
from . import uncertainty
from .effects import effect_rows
from .ranking import LABEL_FREE, ranking_table, score_of
from .runs import grid_keys, score_names
from .settings import over_settings

RESAMPLED = ("ari", "omega")
"""The scores that have intervals."""
INFLUENCES_KEPT = 2**25
"""How many cells' influences stay in memory, for runs that share a partition."""


@dataclass(frozen=True)
class Board:
    """Its rows of the ranking and of the runs, and what the store adds to them."""

    order: pd.DataFrame
    runs: pd.DataFrame
    dataset: dict[str, Any]
    labels: str | None
    store: Store

    @property
    def by(self) -> str:
        return self.order["ranked_by"].iloc[0]

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The runs that each pipeline's ``score`` is picked from, in the ranking's order, each seed's highest first."""
        runs = self.runs if self.by.endswith("_best") else self.runs[self.runs["chosen"]]
        places = pd.Index(self.order["pipeline"]).get_indexer(runs["pipeline"])
        runs = runs.assign(score=runs[score_of(self.by)], place=places).dropna(subset="score")
        return runs.sort_values(["place", "contest", "score"], ascending=[True, True, False])

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """``described``, with the yardstick for Omega, which takes compiled code that is slow to load."""
        return self.described.assign(annotation_omega=self.annotation_omega)

    @cached_property
    def described(self) -> pd.DataFrame:
        """``order``, with intervals, ties, and how each pipeline depends on its setting."""
        score = score_of(self.by) if self.by not in LABEL_FREE else "ari" if self.labels else "omega"
        n_types = len(self.dataset["labels"][self.labels]["categories"]) if self.labels else None
        table = self.order.join(self._uncertainty(), "pipeline")
        table = table.join(over_settings(self.runs, score, n_types), "pipeline")
        return table.astype({"tied": "boolean"})

    def effects(self, keys: list[str]) -> list[dict[str, Any]]:
        rows = effect_rows(self.runs, self.candidates.drop_duplicates("contest"), keys)
        return [row | {"dataset": self.dataset["name"], "labels": self.labels, "score": self.by} for row in rows]

    @cached_property
    def annotation_omega(self) -> float:
        """The labels' own Omega against the markers, on the cells that have a label."""
        if not (self.labels and self.dataset["markers"]):
            return np.nan
        codes = self._codes()
        return omega(codes[codes >= 0], self._membership()[codes >= 0])

    def _uncertainty(self) -> pd.DataFrame:
        score = score_of(self.by)
        if score not in RESAMPLED or self.candidates.empty:
            return pd.DataFrame(np.nan, pd.Index([], object), uncertainty.COLUMNS)
        influence = ari_influence(self._codes()) if score == "ari" else omega_influence(self._membership())
        kept = lru_cache(INFLUENCES_KEPT // self.dataset["n_cells"])
        return uncertainty.uncertainty(self.candidates, kept(lambda key: influence(self.store.array(key))))

    def _codes(self) -> Any:
        return self.store.array(self.dataset["labels"][self.labels]["codes"])

    def _membership(self) -> Any:
        return self.store.array(self.dataset["markers"]["membership"])


def boards_of(store: Store, manifest: dict[str, Any], runs: pd.DataFrame, by: str | None) -> list[Board]:
    """A job's boards, in the order in which its data sets and label columns were given."""
    runs, boards = runs.sort_values(["contest", "fineness", "level"]), []
    for dataset in manifest["datasets"]:
        for labels in dataset["labels"] or [None]:
            own = runs[(runs["dataset"] == dataset["name"]) & (runs["labels"].isna() | (runs["labels"] == labels))]
            order = ranking_table(own, grid_keys(manifest), score_names(manifest), by)
            boards.append(Board(order, own, dataset, labels, store))
    if by and all(board.candidates.empty for board in boards):
        raise InputError(
            f"No pipeline has a value for {by}. Labels give ari, markers omega, and subsamples a chosen setting."
        )
    return boards
