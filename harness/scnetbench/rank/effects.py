"""The effect of each choice, from matched pairs of pipelines that differ in that choice alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from .runs import FIRST_KEYS
from .uncertainty import ALPHA

COLUMNS = [
    *("dataset", "labels", "key", "value", "baseline", "given", "effect", "low", "high", "n_pairs", "n_networks"),
    *("seed_noise", "score", "includes"),
]
NOT_CHOICES = ("preset", "subsamples")
OFF = ("none", "false")
SMALLEST_DIFFERENCE = 0.01
"""Effects under another choice's values are shown apart only if they differ by this much."""


def effect_rows(runs: pd.DataFrame, counted: pd.DataFrame, keys: list[str]) -> list[dict[str, Any]]:
    """Rows for one board, from its runs and those whose ``score`` counts, one for each pipeline and seed."""
    choices = _choices(runs, [key for key in (*keys, "method") if key not in NOT_CHOICES])
    measures = counted.groupby("pipeline")["score"].agg(score="mean", variance="var")
    hashes = pd.util.hash_pandas_object(runs[["partition", "seed", "fineness"]], index=False) // 2**20
    pipelines = choices.join(measures, how="inner").assign(partitions=hashes.groupby(runs["pipeline"]).sum())
    rows = []
    for key in choices:
        for contrast, pairs in _contrasts(pipelines, list(choices), key):
            rows += [contrast | {"given": given} | _summary(part) for given, part in [("", pairs), *_splits(pairs)]]
    return rows


def _choices(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each pipeline's keys as a grid spells them; missing where one has no effect, or is the granularity."""
    first = runs[runs["method"] != "given"].sort_values("contest").drop_duplicates("pipeline").set_index("pipeline")
    keys = sorted(keys, key=lambda key: key == "scale")  # Where it goes with reduce, conditions name that instead.
    table = first[keys].astype(object).mask(np.equal.outer(first["granularity"].to_numpy(), np.array(keys, object)))
    return table.map(lambda value: str(value).lower() if isinstance(value, bool) else str(value), na_action="ignore")


def _contrasts(pipelines: pd.DataFrame, keys: list[str], key: str) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Each value against the first that it has pairs with: the step switched off, else the most used value."""
    sides = dict(list(pipelines.groupby(key, sort=False)))
    values = sorted(sides, key=lambda value: (value not in OFF, -len(sides[value])))
    for place, value in enumerate(values):
        for baseline in values[:place]:
            contrast = {"key": key, "value": value, "baseline": baseline, "includes": ""}
            pairs = _pairs(sides[value], sides[baseline], keys, key)
            if pairs.empty and key == "reduce" and "scale" in keys:
                contrast["includes"] = "scale"
                pairs = _pairs(_without_implied_scale(sides[value]), _without_implied_scale(sides[baseline]), keys, key)
            # A step that left every partition as it was changed nothing, and equivalent networks count once.
            changed = pairs[pairs["partitions"] != pairs["partitions_0"]]
            if len(changed):
                yield contrast, changed.drop_duplicates(["partitions", "partitions_0"])
            if len(pairs):
                break


def _pairs(first: pd.DataFrame, second: pd.DataFrame, keys: list[str], key: str) -> pd.DataFrame:
    """Pipelines match on the keys that both sides have, so ``n_pcs`` does not keep PCA from being compared."""
    shared = [each for each in keys if each != key and first[each].notna().any() and second[each].notna().any()]
    if key == "method":  # Methods bring their own defaults, for restarts, say.
        shared = [each for each in shared if each in FIRST_KEYS or first[each].dropna().isin(second[each]).any()]
    first, second = (side[[*shared, "score", "variance", "partitions"]].assign(network=0) for side in (first, second))
    pairs = first.merge(second, on=["network", *shared], suffixes=("", "_0"))
    network = [each for each in shared if each in FIRST_KEYS and each != "weighted"]
    pairs["network"] = pairs.groupby(["network", *network], dropna=False).ngroup()
    pairs.attrs["conditions"] = shared
    return pairs.assign(difference=pairs["score"] - pairs["score_0"])


def _without_implied_scale(side: pd.DataFrame) -> pd.DataFrame:
    """Unless a grid says otherwise, genes are scaled exactly when they are reduced, as a part of that choice."""
    return side[side["scale"].isna() | ((side["scale"] == "false") == (side["reduce"] == "none"))].assign(scale=None)


def _summary(pairs: pd.DataFrame) -> dict[str, Any]:
    """Pairs on one network are not independent, so the interval is the jackknife's over networks."""
    means = pairs.groupby("network")["difference"].mean()
    effect, margin = means.mean(), means.sem() * stdtrit(len(means) - 1, 1 - ALPHA / 2)
    counts = {"n_pairs": len(pairs), "n_networks": len(means)}
    noise = pd.concat([pairs["variance"], pairs["variance_0"]]).mean() ** 0.5
    return {"effect": effect, "low": effect - margin, "high": effect + margin, **counts, "seed_noise": noise}


def _splits(pairs: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The pairs under each value of every other choice on which the effect depends."""
    groupings: dict[bytes, str] = {}
    for key in pairs.attrs["conditions"]:
        if pairs[key].nunique() > 1:
            groupings.setdefault(pd.factorize(pairs[key])[0].tobytes(), key)
    for key in groupings.values():
        if _chance_of_no_difference(pairs, key) < ALPHA / len(groupings):
            yield from ((f"{key}={value}", part) for value, part in pairs.groupby(key, sort=False))


def _chance_of_no_difference(pairs: pd.DataFrame, key: str) -> float:
    """The p-value of a one-way analysis of variance of the networks' mean differences."""
    means = pairs.groupby([key, "network"])["difference"].mean()
    fitted, n_values = means.groupby(key).transform("mean"), pairs[key].nunique()
    if len(means) <= n_values or np.ptp(fitted) < SMALLEST_DIFFERENCE:
        return 1
    between, within = ((fitted - means.mean()) ** 2).sum(), ((means - fitted) ** 2).sum()
    freedom = n_values - 1, len(means) - n_values
    return float(fdtrc(*freedom, between / freedom[0] / (within / freedom[1]))) if within else 0
