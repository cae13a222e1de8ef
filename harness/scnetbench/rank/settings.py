"""How each pipeline's score depends on its setting."""

import numpy as np
import pandas as pd

COLUMNS = [
    *("ari_at_true_k", "nearest_k", "plateau", "plateau_from", "plateau_to", "best_at_edge", "chosen_at_edge"),
    *("seconds", "best_run"),
]
NEAR_BEST = 0.05
"""A setting is on the plateau if it loses no more than this share of the best score."""
NEAR_TRUE_K = 0.2
"""A number of clusters stands for the number of types if it is off by no more than this share."""


def over_settings(runs: pd.DataFrame, score: str, n_types: int | None) -> pd.DataFrame:
    """The ``COLUMNS`` by pipeline, from one board's runs in order of contest. ``score`` says which run is best."""
    by_pipeline, scored = runs.groupby("pipeline", sort=False), runs[runs[score].notna()]
    ends = by_pipeline["fineness"].transform("max")
    ordered = (ends > 0) & pd.to_numeric(runs["setting"], errors="coerce").notna()
    runs = runs.assign(at_edge=ordered & ((runs["fineness"] == 0) | (runs["fineness"] == ends)))

    table = pd.DataFrame(index=by_pipeline.size().index).join([_at_true_k(runs, n_types), _plateau(runs, score)])
    table["chosen_at_edge"] = _first(runs[runs["chosen"]])["at_edge"]
    for flag in ("best_at_edge", "chosen_at_edge"):
        table[flag] = table[flag].eq(True)
    fits = runs.drop_duplicates(["contest", "fineness"]).groupby(["pipeline", "contest"])
    table["seconds"] = fits["seconds"].sum(min_count=1).groupby("pipeline").mean()
    table["best_run"] = _first(scored.sort_values(["contest", score], ascending=[True, False], kind="stable"))["run"]
    return table.astype({"nearest_k": "Int64", "plateau": "Int64"})[COLUMNS]


def _first(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.drop_duplicates("pipeline").set_index("pipeline")


def _at_true_k(runs: pd.DataFrame, n_types: int | None) -> pd.DataFrame:
    """The mean over the runs with the nearest number of clusters, since picking among them would take the labels."""
    runs = runs.assign(off=(runs["n_clusters"].astype(float) - (n_types or np.nan)).abs())
    near = runs[runs["off"] <= NEAR_TRUE_K * (n_types or 0)]
    nearest = _first(near.sort_values(["off", "n_clusters"]))["n_clusters"]
    scores = near[near["n_clusters"] == near["pipeline"].map(nearest)].groupby("pipeline")["ari"].mean()
    return pd.DataFrame({"ari_at_true_k": scores, "nearest_k": nearest})


def _plateau(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    """The unbroken stretch of settings around the best, by each setting's best level and its mean over the seeds."""
    place = ["pipeline", "fineness"]
    means = runs.groupby([*place, "contest"])[score].max().groupby(place).mean()
    curve = runs.drop_duplicates(place)[[*place, "setting", "at_edge"]].join(means, place).sort_values(place)
    best = curve.groupby("pipeline")[score].transform("max")
    near = curve[score] >= best - NEAR_BEST * best.abs()
    stretch = (~near | ~curve["pipeline"].duplicated()).cumsum()
    peaks = curve[curve[score] == best].sort_values("at_edge", kind="stable").drop_duplicates("pipeline")
    settings = curve[near & stretch.isin(stretch[peaks.index])].groupby("pipeline")["setting"]
    table = settings.agg(plateau="size", plateau_from="first", plateau_to="last")
    return table.assign(best_at_edge=peaks.set_index("pipeline")["at_edge"])
