"""A finished or running job, read from its folder."""

from __future__ import annotations

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, known
from ..rank.board import Board, boards_of
from ..rank.caveats import caveats
from ..rank.effects import COLUMNS as EFFECT_COLUMNS
from ..rank.files import write_csv
from ..rank.overall import overall_table
from ..rank.overlap import dice_table, type_table
from ..rank.ranking import BOARD
from ..rank.runs import HIDDEN, grid_keys, runs_table
from ..store.reader import Store


def load(folder: str | Path, job: int | None = None) -> Results:
    """Open a results folder: its latest job, or an earlier one by number."""
    return Results(Store(Path(folder).expanduser()), job)


class Results:
    """The tables and partitions of one job. Wherever a run is asked for, ``"top"`` is the leading pipeline's."""

    def __init__(self, store: Store, job: int | None = None) -> None:
        self.store = store
        self.manifest = store.manifest(job)
        """The plan: the grid, the seed, library versions, data sets and pipelines."""
        self._boards_by: dict[str | None, list[Board]] = {}

    @property
    def folder(self) -> Path:
        return self.store.folder

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for every planned run and label column, highest ARI first."""
        return self.linked_runs.drop(columns=HIDDEN)

    @cached_property
    def linked_runs(self) -> pd.DataFrame:
        """``runs``, with the keys under which each run's arrays are stored."""
        return runs_table(self.store, self.manifest)

    def ranking(self, by: str | None = None) -> pd.DataFrame:
        """A row for each pipeline, data set and label column. ``ranked_by`` names the column that orders them.

        ``score_low`` and ``score_high`` are that column's 95% interval. ``gap`` is the leader's score minus the
        pipeline's, and ``corrected`` is on the leader's row alone.
        """
        return pd.concat([board.ranking for board in self.boards(by)], ignore_index=True)

    def effects(self, by: str | None = None) -> pd.DataFrame:
        """How much each choice changes the ranking score, or ``by``, between pipelines that differ in it alone."""
        rows = [row for board in self.boards(by) for row in board.effects(grid_keys(self.manifest))]
        return pd.DataFrame(rows, columns=EFFECT_COLUMNS)

    def overall(self, by: str | None = None) -> pd.DataFrame:
        """Each pipeline's mean score and mean rank over the data sets, and those that it ``missed``."""
        boards = self.boards(by)
        foremost = min(
            boards, key=lambda board: (board.candidates.empty, not board.labels, not board.dataset["markers"])
        )
        return overall_table(pd.concat([board.order for board in boards]), foremost.by)

    def caveats(self, by: str | None = None) -> list[str]:
        """Sentences on what the ranking does not show."""
        return caveats(self.boards(by))

    def annotation_omega(self) -> pd.DataFrame:
        """The ``omega`` of each ``dataset``'s ``labels`` themselves against the markers: a yardstick for the runs'."""
        rows = [(board.dataset["name"], board.labels, board.annotation_omega) for board in self.boards()]
        return pd.DataFrame(rows, columns=[*BOARD, "omega"]).dropna(ignore_index=True)

    def type_scores(self, run: str = "top", labels: str | None = None) -> pd.DataFrame:
        """By type: its ``size``, the ``cluster`` that matches it best, and their precision, recall and ``f1``."""
        types = self.annotation(labels, self.row(run)["dataset"])
        return type_table(self._groups(run)[types.notna().to_numpy()], types.dropna())

    def dice(self, run: str = "top", other: str | None = None) -> pd.DataFrame:
        """Dice coefficients of a run's clusters (rows) with another run's, or with a label column's types.

        By default that is the first label column. Cells with no label are left out.
        """
        dataset = self.dataset(self.row(run)["dataset"])
        if other is not None and other not in dataset["labels"] and re.fullmatch("top|[0-9a-f]+", other):
            if self.row(other)["dataset"] != dataset["name"]:
                raise InputError(f"Runs {run} and {other} are on different data sets, so they share no cells.")
            return dice_table(self._groups(run), self._groups(other))
        types = self.annotation(other, dataset["name"])
        return dice_table(self._groups(run)[types.notna().to_numpy()], types.dropna())

    def labels(self, run: str = "top") -> pd.Series:
        """Each cell's cluster, numbered from 0 by decreasing size; -1 is unassigned."""
        row = self.row(run)
        return pd.Series(
            self._array(row, "partition").astype(np.int64), self.cell_names(row["dataset"]), name=row["run"]
        )

    def silhouettes(self, run: str = "top") -> pd.Series:
        """Each cell's co-clustering silhouette."""
        row = self.row(run)
        return pd.Series(self._array(row, "cells"), self.cell_names(row["dataset"]), name="silhouette")

    def clusters(self, run: str = "top") -> pd.DataFrame:
        """Each cluster's size, and the mean silhouette of its cells if the run was subsampled."""
        row = self.row(run)
        table = pd.DataFrame({"size": np.bincount(self._array(row, "partition").astype(np.int64) + 1)[1:]})
        table["silhouette"] = self._array(row, "clusters") if pd.notna(row["clusters"]) else np.nan
        return table.rename_axis("cluster")

    def coclustering(self, run: str = "top") -> pd.DataFrame:
        """Clusters x clusters: how often their cells share a cluster in the subsamples, on average."""
        row = self.row(run)
        first, second, frequency = self._array(row, "coclustering").T
        table = np.zeros((row["n_clusters"],) * 2)
        table[first.astype(int), second.astype(int)] = table[second.astype(int), first.astype(int)] = frequency
        return pd.DataFrame(table).rename_axis(index="cluster", columns="cluster")

    def annotation(self, labels: str | None = None, dataset: str | None = None) -> pd.Series:
        """A label column that runs were scored against; by default the first."""
        described = self.dataset(dataset)
        if not described["labels"]:
            raise InputError(
                f"{described['name']} has no labels. Run the job again with --labels; nothing is refitted."
            )
        name = known("label column", labels or next(iter(described["labels"])), described["labels"])
        stored = described["labels"][name]
        values = pd.Categorical.from_codes(self.store.array(stored["codes"]), stored["categories"])
        return pd.Series(values, self.cell_names(dataset), name=name)

    def cell_names(self, dataset: str | None = None) -> pd.Index:
        return pd.Index(json.loads(self.store.array(self.dataset(dataset)["names"]).tobytes()), name="cell")

    def dataset(self, name: str | None = None) -> dict[str, Any]:
        """What the manifest says of a data set; by default the first."""
        described = {each["name"]: each for each in self.manifest["datasets"]}
        return described[known("data set", name or next(iter(described)), described)]

    def row(self, run: str = "top") -> pd.Series:
        """A run's row of ``linked_runs``. The start of its id is enough."""
        runs = self.linked_runs
        matches = self._leader() if run == "top" else runs[runs["run"].str.startswith(str(run))]
        if matches["run"].nunique() != 1:
            problem = "No run" if matches.empty else "More than one run"
            raise InputError(f"{problem} has an id that starts with {run!r}. Ids are in the first column of runs.csv.")
        return matches.iloc[0]

    def export(self, path: str | Path, *runs: str, data: str | Path | None = None) -> None:
        """Write runs' clusters, by default the top run's, to a new CSV or h5ad file."""
        from .export import export

        export(self, runs or ["top"], Path(path).expanduser(), data)

    def write_tables(self) -> None:
        """Write ``runs.csv``, ``ranking.csv``, ``effects.csv``, and for several data sets ``overall.csv``."""
        write_csv(self.runs, self.folder / "runs.csv")
        write_csv(self.ranking(), self.folder / "ranking.csv")
        write_csv(self.effects(), self.folder / "effects.csv")
        if len(self.manifest["datasets"]) > 1:
            write_csv(self.overall(), self.folder / "overall.csv")
        else:
            (self.folder / "overall.csv").unlink(missing_ok=True)  # An earlier job's.

    def _repr_html_(self) -> str:
        from ..report.page import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.runs["status"].value_counts().items())
        return f"<Results in {self.folder}: {self.runs['pipeline'].nunique():,} pipelines; rows: {counts}>"

    def boards(self, by: str | None = None) -> list[Board]:
        """The ranking in its parts: one for each data set and label column."""
        if by not in self._boards_by:
            self._boards_by[by] = boards_of(self.store, self.manifest, self.linked_runs, by)
        return self._boards_by[by]

    def _leader(self) -> pd.DataFrame:
        """The first pipeline's chosen run; or its best, if that is what it was ranked by."""
        candidates = self.boards()[0].candidates
        if candidates.empty:
            raise InputError("Nothing ranks these pipelines, so there is no top run. Name a run by its id.")
        return candidates.head(1)[self.linked_runs.columns]

    def _groups(self, run: str) -> pd.Series:
        labels = self.labels(run)
        return pd.Series(pd.Categorical.from_codes(labels, pd.RangeIndex(labels.max() + 1)), name="cluster")

    def _array(self, row: pd.Series, column: str) -> Any:
        if pd.isna(row[column]):
            what = "partition" if column == "partition" else "silhouettes"
            why = (
                "it is degenerate"
                if row["degenerate"]
                else "chooseR was off"
                if row["status"] == "ok"
                else row["status"]
            )
            raise InputError(f"Run {row['run']} has no {what}: {why}. {row['message']}".strip())
        return self.store.array(row[column])
