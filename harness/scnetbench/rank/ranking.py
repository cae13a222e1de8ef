"""The ranking: a row for each pipeline, data set and label column."""

import pandas as pd

from ..errors import InputError, known

BOARD = ["dataset", "labels"]
"""Pipelines are ranked against those with the same data set and label column."""
PIPELINE = [*BOARD, "pipeline"]


def ranking_table(runs: pd.DataFrame, keys: list[str], scores: list[str], by: str | None = None) -> pd.DataFrame:
    """With several seeds, scores are means over the seeds, and the run shown is that of the first."""
    runs = runs.assign(labels=runs["labels"].fillna("")).sort_values("contest", kind="stable")
    table = runs.drop_duplicates(PIPELINE).set_index(PIPELINE)[[*keys, "method", "engine", "granularity"]]
    chosen = runs[runs["chosen"]]
    first = chosen.drop_duplicates(PIPELINE).set_index(PIPELINE)
    for column in table["granularity"].dropna().unique():
        table[column] = table[column].mask(table["granularity"] == column, first[column].reindex(table.index))
    table = table.join(first[["run", "setting", "level", "n_clusters"]])
    means = chosen.groupby(PIPELINE)[["robustness", *scores]].mean()
    table = table.join(means.rename(columns={score: f"{score}_chosen" for score in scores}))
    best = runs.groupby([*PIPELINE, "contest"])[scores].max().groupby(PIPELINE).mean()
    table = table.join(best.add_suffix("_best"))
    tries = runs.assign(tries=runs["level"].notna()).groupby([*PIPELINE, "contest"])["tries"].sum()
    table["tries"] = tries.groupby(PIPELINE).max()

    valid = [*(f"{score}_{which}" for score in scores for which in ("chosen", "best")), "robustness"]
    boards = table.reset_index().groupby(BOARD, sort=False)
    table = pd.concat([_ranked(board, _criterion(board, by, valid)) for _, board in boards], ignore_index=True)
    if by and table[table["ranked_by"].iloc[0]].isna().all():
        raise InputError(
            f"No pipeline has a value for {by}. Labels give ari, markers omega, and subsamples robustness."
        )
    return table.assign(labels=table["labels"].where(table["labels"] != ""))


def _criterion(board: pd.DataFrame, by: str | None, valid: list[str]) -> str:
    """The column asked for; else the first that the data allow. With chooseR off, that is a best score."""
    has_choices = board["robustness"].notna().any()
    if by is not None:
        short = f"{by.lower()}_{'chosen' if has_choices else 'best'}"
        return short if short in valid else known("ranking criterion", by, valid)
    order = ["ari_chosen", "omega_chosen", "robustness"] if has_choices else ["ari_best", "omega_best"]
    return next((column for column in order if board[column].notna().any()), "robustness")


def _ranked(board: pd.DataFrame, by: str) -> pd.DataFrame:
    board = board.sort_values(list(dict.fromkeys([by, "ari_best", "omega_best"])), ascending=False, kind="stable")
    board.insert(0, "rank", board[by].rank(method="min", ascending=False, na_option="bottom").astype(int))
    return board.assign(ranked_by=by)
