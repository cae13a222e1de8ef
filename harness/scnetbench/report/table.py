"""The ranking as data for the page's table."""

import json
from typing import Any

import pandas as pd

from ..api.results import Results
from ..pl.views import BoardView, score_title, setting_phrase, value_text

COLUMNS = {
    "rank": ("Rank", "Pipelines with the same score share a rank."),
    "pipeline": ("Pipeline", "The preprocessing, the network and the method."),
    "setting": ("Setting", "The setting that earned the rank."),
    "n_clusters": ("Clusters", "The number of clusters at that setting."),
    "score": ("", "What the pipelines are ranked by."),
    "interval": ("95% interval", "From resampling cells."),
    "tied": ("Tied", "Whether the data cannot tell it from the leader."),
    "ari_best": ("ARI, best", "The highest ARI over all settings, which takes the labels to find."),
    "ari_at_true_k": ("ARI, true k", "ARI where there are about as many clusters as types."),
    "omega_chosen": ("Omega, chosen", "Agreement with the marker genes at the chosen setting."),
    "omega_best": ("Omega, best", "The highest agreement with the marker genes over all settings."),
    "agreement": ("Agreement", "The mean ARI with all runs on the data set. It needs no labels."),
    "robustness": ("Robustness", "The median of the clusters' co-clustering silhouettes."),
    "edge": ("At edge", "Which settings lie at an end of the range tried. A wider range might do better."),
    "tries": ("Tries", "How many runs the best was picked from."),
    "seconds": ("Seconds", "The time to cluster all cells at every setting, without preprocessing or subsamples."),
}


def ranking_rows(board: BoardView, most: int) -> pd.DataFrame:
    """The first pipelines with the ``COLUMNS`` that say something, indexed by the run that earned each its rank."""
    ranking = board.ranking.head(most)
    runs = board.runs.drop_duplicates("run").set_index("run")[["granularity", "setting", "level", "n_clusters"]]
    shown = runs.reindex(ranking[board.shown_run]).set_axis(ranking.index)
    ends = zip(ranking["score_low"], ranking["score_high"], strict=True)
    edges = ranking[["chosen_at_edge", "best_at_edge"]].astype("boolean").fillna(False).itertuples(index=False)
    table = ranking.assign(
        rank=ranking["rank"].where(ranking[board.by].notna()).astype("Int64"),
        setting=[setting_phrase(row) for row in shown.to_dict("records")],
        n_clusters=shown["n_clusters"],
        score=ranking[board.by],
        interval=[f"{low:.2f} to {high:.2f}" if pd.notna(low) else "" for low, high in ends],
        tied=ranking["tied"].map({True: "yes"}),
        edge=["both" if chosen and best else "chosen" if chosen else "best" if best else "" for chosen, best in edges],
    ).set_index(board.shown_run)
    unwanted = (board.by, "omega_best" if table["omega_chosen"].notna().any() else None)
    table = table[[name for name in COLUMNS if name not in unwanted]].replace("", None)
    return table.dropna(axis="columns", how="all")


def headings(board: BoardView, table: pd.DataFrame) -> list[dict[str, Any]]:
    score = score_title(board.by).replace(" at the", ",").removesuffix(" setting")
    own_omega = board.ranking["annotation_omega"].iloc[0]
    yardstick = f" The labels themselves reach {own_omega:.3f}." if pd.notna(own_omega) else ""
    return [
        {
            "name": name,
            "title": COLUMNS[name][0] or score,
            "help": COLUMNS[name][1] + yardstick * name.startswith("omega"),
            "decimal": table[name].dtype == float,
        }
        for name in table.columns
    ]


def overall_rows(results: Results, most: int) -> pd.DataFrame:
    """The first pipelines over all data sets, under headings for a reader."""
    table = results.overall().head(most).replace("", None).dropna(axis="columns", how="all")
    names = {"mean_score": f"Mean {score_title(table['ranked_by'].iloc[0])}", "mean_rank": "Mean rank"}
    names |= {"rank": "Rank", "pipeline": "Pipeline", "missed": "Missed"}
    table = table.drop(columns=["ranked_by", "n_datasets"])
    return table.rename(columns=lambda name: names.get(name) or name.removeprefix("on:"))


def table_data(board: BoardView, most: int) -> dict[str, Any]:
    """Each row holds its cells, then its run, then its value for each filter."""
    table, ranking = ranking_rows(board, most), board.ranking.head(most)
    keys = [key for key in board.varied_keys if ranking[key].nunique() > 1]
    cells = json.loads(table.to_json(orient="values", double_precision=5))
    choices = ranking[[board.shown_run, *keys]].astype(object).map(value_text).to_numpy().tolist()
    return {
        "columns": headings(board, table),
        "filters": [[key, [value_text(each) for each in ranking[key].dropna().sort_values().unique()]] for key in keys],
        "rows": [own + more for own, more in zip(cells, choices, strict=True)],
    }
