"""The result tables, cut down to what fits a screen or a page."""

from typing import Any

import pandas as pd

from ..rank.ranking import score_of

OPTIONAL = ("batch_mixing_chosen", "run", "ari_best", "tries", "robustness", "omega_chosen", "regret")
"""The ranking's further columns, the most useful first."""


def leaders(ranking: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """One board's ranking. The run shown is the one that it is ranked by."""
    by = ranking["ranked_by"].iloc[0]
    which = "best" if by.endswith("_best") else "chosen"
    ids = ranking["best_run" if which == "best" else "run"]
    shown = runs.drop_duplicates("run").set_index("run").reindex(ids).set_axis(ranking.index)
    table = ranking.assign(
        tied=ranking["tied"].map({True: "yes"}),
        setting=list(map(_setting, shown["setting"], shown["level"])),
        at_edge=ranking[f"{which}_at_edge"].map({True: "yes"}),
        k=shown["n_clusters"],
        run=ids,
        **{"95% interval": list(map(_interval, ranking["score_low"], ranking["score_high"]))},
    )
    columns = ["rank", "tied", "pipeline", "setting", "at_edge", "k", by, "95% interval", _beside(by), *OPTIONAL]
    return _filled(table.filter(dict.fromkeys(columns)))


def optional_columns(by: str) -> list[str]:
    return [column for column in OPTIONAL if column not in (by, _beside(by))]


def marked(table: pd.DataFrame) -> pd.DataFrame:
    """The table of ``leaders``, with marks in place of its columns of flags."""
    for flag, column, mark in (("tied", "rank", "*"), ("at_edge", "setting", "!")):
        if flag in table:
            texts = table[column].astype(str)
            table = table.assign(**{column: texts.where(table[flag].isna(), texts + mark)}).drop(columns=flag)
    return table


def overall(table: pd.DataFrame) -> pd.DataFrame:
    return _filled(table[["rank", "pipeline", "mean_score", "mean_rank", "missed"]])


def effects(table: pd.DataFrame) -> pd.DataFrame:
    """One board's effects. The rows under another choice follow the overall one."""
    contrast = table["key"] + ": " + table["value"] + " vs " + table["baseline"]
    contrast += table["includes"].map(lambda key: key and f" (with {key})")
    columns = {
        "choice": contrast.where(table["given"] == "", "  if " + table["given"]),
        "effect": table["effect"],
        "95% interval": list(map(_interval, table["low"], table["high"])),
        "pairs": table["n_pairs"],
        "seed_noise": table["seed_noise"],
    }
    return _filled(pd.DataFrame(columns))


def _beside(by: str) -> str:
    """A chosen score is read beside the best one, and a best score beside its number of tries."""
    return "tries" if by.endswith("_best") else f"{score_of(by)}_best"


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table.astype(str) != "")).any()]


def _interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{low:z.3f}, {high:z.3f}"


def _setting(value: Any, level: Any) -> str:
    parts = [] if pd.isna(value) else [f"{value:g}" if isinstance(value, float) else str(value)]
    return " ".join(parts + ([f"level {level}"] if pd.notna(level) and level > 1 else []))
