"""One ranking over several data sets."""

import pandas as pd


def overall_table(ranking: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each pipeline. Data sets count equally, and one on which nothing has this score does not count."""
    scores = ranking.pivot(index="pipeline", columns=["dataset", "labels"], values=by).dropna(axis=1, how="all")
    ranks = scores.rank(ascending=False, na_option="bottom")
    scores, ranks = (each.T.groupby("dataset", sort=False).mean().T for each in (scores, ranks))
    table = pd.DataFrame({"mean_score": scores.mean(axis=1), "mean_rank": ranks.mean(axis=1)})
    table["n_datasets"] = scores.count(axis=1)
    table["missed"] = [", ".join(scores.columns[absent]) for absent in scores.isna().to_numpy(bool)]
    # A mean over fewer data sets may be over the easy ones, so it never outranks a mean over more.
    order = table[["n_datasets", "mean_score"]].fillna(0).mul(-1).groupby(["n_datasets", "mean_score"]).ngroup()
    table = table.assign(ranked_by=by).join(scores.add_prefix("on:")).rename_axis("pipeline").reset_index()
    table.insert(0, "rank", order.rank(method="min").to_numpy(int))
    return table.sort_values(["rank", "mean_rank"], kind="stable", ignore_index=True)
