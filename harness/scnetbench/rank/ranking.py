"""The order of the pipelines on one data set, against one label column."""

import pandas as pd

from ..errors import known

BOARD = ["dataset", "labels"]
"""Pipelines are ranked against those with the same data set and label column."""
LABEL_FREE = ["agreement", "robustness"]
"""The columns of a chosen run that can rank pipelines with no labels or markers, in order of preference."""


def ranking_table(runs: pd.DataFrame, keys: list[str], scores: list[str], by: str | None = None) -> pd.DataFrame:
    """From runs in order of contest. Scores are means over the seeds, and the run shown is that of the first."""
    table = runs.drop_duplicates("pipeline").set_index("pipeline")[[*BOARD, *keys, "method", "engine", "granularity"]]
    chosen = runs[runs["chosen"]]
    first = chosen.drop_duplicates("pipeline").set_index("pipeline")
    for column in table["granularity"].dropna().unique():
        table[column] = table[column].mask(table["granularity"] == column, first[column].reindex(table.index))
    table = table.join(first[["run", "setting", "level", "n_clusters"]])
    means = chosen.groupby("pipeline")[[*LABEL_FREE, *scores]].mean()
    table = table.join(means.rename(columns={score: f"{score}_chosen" for score in scores}))
    contests = runs.groupby(["pipeline", "contest"])
    table = table.join(contests[scores].max().groupby("pipeline").mean().add_suffix("_best"))
    table["tries"] = contests["level"].count().groupby("pipeline").max().astype(int)
    table["regret"] = table["ari_best"] - table["ari_chosen"]

    valid = [*(f"{score}_{which}" for score in scores for which in ("chosen", "best")), *LABEL_FREE]
    return _ranked(table.reset_index()[[*BOARD, "pipeline", *table.columns.drop(BOARD)]], _criterion(table, by, valid))


def score_of(criterion: str) -> str:
    """The column of the runs that a criterion is made from: ``ari`` for ``ari_best``."""
    return criterion if criterion in LABEL_FREE else criterion.rpartition("_")[0]


def _criterion(board: pd.DataFrame, by: str | None, valid: list[str]) -> str:
    """The column asked for; else the first that the data allow. With chooseR off, that is a best score."""
    has_choices = board[LABEL_FREE].notna().any(axis=None)
    if by is not None:
        spelled = {name.lower(): name for name in valid}
        short = f"{by.lower()}_{'chosen' if has_choices else 'best'}"
        return spelled.get(short) or known("ranking criterion", by, valid)
    order = ["ari_chosen", "omega_chosen", *LABEL_FREE] if has_choices else ["ari_best", "omega_best"]
    return next((column for column in order if board[column].notna().any()), "robustness")


def _ranked(board: pd.DataFrame, by: str) -> pd.DataFrame:
    """Labels never break the ties of a criterion that is free of them."""
    order = [by] if by in LABEL_FREE else list(dict.fromkeys([by, "ari_best", "omega_best"]))
    board = board.sort_values(order, ascending=False, kind="stable")
    board.insert(0, "rank", board[by].rank(method="min", ascending=False, na_option="bottom").astype(int))
    return board.assign(ranked_by=by)
