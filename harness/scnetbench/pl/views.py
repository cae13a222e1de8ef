"""What a figure is about: the pipelines of one data set and label column, or one run among them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..errors import known
from ..rank.board import Board
from ..rank.ranking import score_of
from ..rank.runs import FIRST_KEYS, grid_keys
from .style import NothingToDraw

if TYPE_CHECKING:
    from ..api.results import Results

SCORE_NAMES = {"ari": "ARI", "omega": "Omega"}


class BoardView:
    """The pipelines that are ranked against each other."""

    def __init__(self, results: Results, board: Board) -> None:
        self.results, self._board = results, board
        self.dataset: str = board.dataset["name"]
        self.labels, self.runs, self.by = board.labels, board.runs, board.by
        self.score = score_of(board.by)
        self.title = f"{self.dataset}, against {self.labels}" if self.labels else self.dataset

    @classmethod
    def of(cls, results: Results, dataset: str | None = None, labels: str | None = None) -> BoardView:
        """By default, the first data set and its first label column."""
        described = results.dataset(dataset)
        labels = labels and known("label column", labels, described["labels"])
        own = (each for each in board_views(results) if each.dataset == described["name"])
        return next(each for each in own if not labels or each.labels == labels)

    @property
    def ranking(self) -> pd.DataFrame:
        return self._board.ranking

    def effects(self) -> pd.DataFrame:
        return pd.DataFrame(self._board.effects(grid_keys(self.results.manifest)))

    @property
    def shown_run(self) -> str:
        """The column of the ranking with each pipeline's run that earned its rank."""
        return "best_run" if self.by.endswith("_best") else "run"

    @property
    def ranked(self) -> pd.DataFrame:
        """The pipelines that have a score, best first. There is at least one."""
        ranked = self.ranking.dropna(subset=self.by)
        if ranked.empty:
            raise NothingToDraw(f"No pipeline on {self.dataset} has a score yet.")
        return ranked

    @property
    def varied_keys(self) -> list[str]:
        """The choices in which pipelines differ."""
        settings = set(self.ranking["granularity"].dropna())
        keys = [key for key in grid_keys(self.results.manifest) if key not in {*settings, "subsamples"}]
        # A method's own option is no choice where it only tells one method's default from another's.
        counts, within_method = self.ranking[keys].nunique(), self.ranking.groupby("method")[keys].nunique().max()
        return ["method", *(key for key in keys if (counts if key in FIRST_KEYS else within_method)[key] > 1)]


def board_views(results: Results) -> list[BoardView]:
    return [BoardView(results, board) for board in results.boards()]


@dataclass(frozen=True)
class RunView:
    """A run, and the other settings of its pipeline."""

    board: BoardView
    row: pd.Series

    @classmethod
    def of(cls, results: Results, run: str, labels: str | None = None) -> RunView:
        row = results.row(run)
        if pd.isna(row["partition"]):
            raise NothingToDraw(f"Run {row['run']} has no partition: its status is {row['status']}.")
        return cls(BoardView.of(results, row["dataset"], labels), row)

    @property
    def id(self) -> str:
        return str(self.row["run"])

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.row["pipeline"], setting_phrase(self.row)]))

    @cached_property
    def settings(self) -> pd.DataFrame:
        """The pipeline's fitted runs with this seed, from coarse to fine, each with a short ``name``."""
        runs = self.board.runs
        runs = runs[(runs["contest"] == self.row["contest"]) & runs["level"].notna()].sort_values(["fineness", "level"])
        nested = (runs["level"] > 1).any() or runs["setting"].isna().all()
        runs = runs.sort_values("n_clusters", kind="stable") if nested else runs
        levels = runs["level"].map(lambda level: f"L{level}" if nested else "")
        return runs.assign(name=(runs["setting"].map(value_text) + " " + levels).str.strip())

    def need_subsamples(self) -> None:
        if pd.isna(self.row["robustness"]):
            raise NothingToDraw(f"Run {self.id} has no silhouettes, as it was not subsampled.")


def value_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return (
        str(value).lower() if pd.api.types.is_bool(value) else f"{value:g}" if isinstance(value, float) else str(value)
    )


def setting_phrase(row: Any) -> str:
    """Such as 'resolution 0.8' or 'markov_time 2, level 3'."""
    parts = [f"{row['granularity']} {value_text(row['setting'])}"] if pd.notna(row["setting"]) else []
    return ", ".join(parts + ([f"level {row['level']}"] if pd.notna(row["level"]) and row["level"] > 1 else []))


def score_title(column: str) -> str:
    """``ari_chosen`` is 'ARI at the chosen setting'."""
    score, _, which = column.rpartition("_")
    if which in ("chosen", "best"):
        return f"{score_title(score)} at the {which} setting"
    return SCORE_NAMES.get(column, column.replace("_", " ").capitalize())
