"""The table of runs, from a job's manifest and the store."""

from typing import Any

import numpy as np
import pandas as pd
import xxhash

from ..robustness.choice import with_choices
from ..store.reader import Store

FIRST_KEYS = (
    *("preset", "normalize", "transform", "select", "n_genes", "scale", "reduce", "n_pcs", "use_rep"),
    *("metric", "graph", "n_neighbors", "use_graph", "weighted"),
)
HIDDEN = ["contest", "fit", "scheme", "partition", "fineness", "clusters", "cells", "coclustering", "n_assigned"]
"""Columns that lead into the store, and that users' tables leave out."""


def grid_keys(manifest: dict[str, Any]) -> list[str]:
    """The job's grid keys: the networks', then the methods'."""
    present = dict.fromkeys(key for each in manifest["pipelines"] for key in (*each["keys"], each["granularity"]))
    last = ["restarts", "subsamples"]
    own = [key for key in present if key not in (*FIRST_KEYS, *last, "engine", None)]
    return [*(key for key in FIRST_KEYS if key in present), *own, *last]


def score_names(manifest: dict[str, Any]) -> list[str]:
    scores = [scorer["score"] for dataset in manifest["datasets"] for scorer in dataset["scorers"]]
    return list(dict.fromkeys(["ari", "omega", *scores]))


def runs_table(store: Store, manifest: dict[str, Any]) -> pd.DataFrame:
    """A row for every planned run and label column, highest score first, with the ``HIDDEN`` columns."""
    # In this order, what a job adds meanwhile is at worst unscored, and never refers to something not yet read.
    failures, robustness, scores, levels = map(store.table, ["failures", "robustness", "scores", "levels"])
    planned = _planned(manifest)
    runs = planned.merge(levels.astype({"fit": object}), "left", "fit")
    runs.loc[runs["skipped"].notna(), levels.columns.drop("fit")] = np.nan
    runs = runs[runs["skipped"].isna() | ~runs.duplicated(["contest", "stem"])]
    runs = runs.astype(
        {"level": "Int64", "n_clusters": "Int64", "n_assigned": float, "objective": float, "seconds": float}
    )
    names = {"median": "robustness", "low": "robustness_low", "high": "robustness_high"}
    robustness = robustness.astype({"level": "Int64"} | dict.fromkeys(names, float)).rename(columns=names)
    runs = runs.merge(robustness, "left", ["scheme", "fit", "level"])
    runs["run"] = [_run_id(*each) for each in zip(runs["stem"], runs["level"].fillna(1).tolist(), strict=True)]
    n_cells = runs["dataset"].map({each["name"]: each["n_cells"] for each in manifest["datasets"]})
    runs["unassigned"] = (n_cells - runs["n_assigned"]) / n_cells
    runs["degenerate"] = (
        ((runs["n_clusters"] <= 1) | (runs["n_clusters"] >= runs["n_assigned"])).fillna(False).astype(bool)
    )
    _set_status(runs, failures)
    runs = with_choices(runs, manifest, store.array)

    runs = pd.concat([part for each in manifest["datasets"] for part in _scored(runs, each, scores, failures)])
    columns = [
        *("run", "dataset", "labels", "pipeline", *grid_keys(manifest), "method", "engine", "level", "seed"),
        *("status", "message", "n_clusters", "n_scored", "objective", *score_names(manifest), "robustness", "chosen"),
        *("seconds", "granularity", "setting", "robustness_low", "robustness_high", "interval", "unassigned"),
        *("degenerate", "agreement", *HIDDEN),
    ]
    runs = runs.reindex(columns=columns).astype(dict.fromkeys(score_names(manifest), float))
    return runs.sort_values(["ari", "omega", "robustness"], ascending=False, kind="stable", ignore_index=True)


def _planned(manifest: dict[str, Any]) -> pd.DataFrame:
    """A row for each setting. A ``contest`` is one pipeline with one seed on one data set."""
    pipelines = manifest["pipelines"]
    fields = ["dataset", "pipeline", "method", "engine", "seed", "granularity", "subsamples", "scheme", "skipped"]
    contest = np.repeat(np.arange(len(pipelines)), [len(each["fits"]) for each in pipelines])
    table = pd.DataFrame([each["keys"] | {field: each[field] for field in fields} for each in pipelines], dtype=object)
    table = table.iloc[contest].reset_index(drop=True).assign(contest=contest)
    table["fit"] = [fit for each in pipelines for fit in each["fits"]]
    table["setting"] = pd.Series([value for each in pipelines for value in each["settings"]], dtype=object)
    table["stem"] = [f"{each['identity']} {value!r}" for each in pipelines for value in each["settings"]]
    table["fineness"] = [rank for each in pipelines for rank in _fineness(each["settings"], each["finer"])]
    for column in table["granularity"].dropna().unique():
        table[column] = table["setting"].where(table["granularity"] == column, table.get(column))
    table = table.reindex(columns=table.columns.union(grid_keys(manifest)))
    for column in (*grid_keys(manifest), "seed"):
        table[column] = _typed(table[column])
    return table


def _typed(values: pd.Series) -> pd.Series:
    """Integers stay integers where some rows have none."""
    kind = pd.api.types.infer_dtype(values, skipna=True)
    dtypes: dict[str, Any] = {"integer": "Int64", "floating": float, "mixed-integer-float": float, "boolean": "boolean"}
    return values.astype(dtypes[kind]) if kind in dtypes else values.map(str, na_action="ignore")


def _fineness(settings: list[Any], finer: str | None) -> list[int]:
    """Each setting's place from coarse to fine. Settings that are not numbers keep the grid's order."""
    ordered = sorted(settings) if all(isinstance(value, int | float) for value in settings) else settings
    return [ordered.index(value) if finer != "lower" else len(ordered) - 1 - ordered.index(value) for value in settings]


def _run_id(stem: str, level: int) -> str:
    return xxhash.xxh3_64_hexdigest(f"{stem} {level}".encode())[:12]


def _set_status(runs: pd.DataFrame, failures: pd.DataFrame) -> None:
    unfitted = runs["level"].isna()
    unreduced = runs["scheme"].notna() & runs["robustness"].isna() & ~runs["degenerate"]
    runs["status"], runs["message"] = np.where(unfitted | unreduced, "pending", "ok"), ""
    scope = runs["scheme"].where(~unfitted, "")
    _mark_failures(runs, (unfitted | unreduced), runs["fit"], scope, failures)
    skipped = runs["skipped"].notna()
    runs.loc[skipped, "status"], runs.loc[skipped, "message"] = "skipped", runs["skipped"]
    if "graph" in runs:
        induced = (runs["graph"] == "given") & runs["robustness"].notna()
        runs.loc[induced, "message"] = "Subsamples are induced subgraphs of the given graph."


def _mark_failures(
    runs: pd.DataFrame, missing: pd.Series, subject: pd.Series, scope: Any, failures: pd.DataFrame
) -> None:
    wanted = pd.DataFrame({"subject": subject, "scope": scope}, dtype=object)[missing]
    found = wanted.join(failures.set_index(["subject", "scope"]), ["subject", "scope"], "inner")
    runs.loc[found.index, ["status", "message"]] = found[["status", "message"]]


def _scored(
    runs: pd.DataFrame, dataset: dict[str, Any], scores: pd.DataFrame, failures: pd.DataFrame
) -> list[pd.DataFrame]:
    """One data set's runs, once for each label column."""
    parts = []
    for labels in dataset["labels"] or [None]:
        part = runs[runs["dataset"] == dataset["name"]].assign(labels=labels)
        part["n_scored"] = dataset["labels"][labels]["n_scored"] if labels else 0
        for scorer in (each for each in dataset["scorers"] if each["labels"] in (labels, None)):
            values = scores[scores["scorer"] == scorer["key"]].set_index("partition")["value"].astype(float)
            part[scorer["score"]] = part["partition"].map(values)
            unscored = (part["status"] == "ok") & ~part["partition"].isin(values.index)
            part.loc[unscored, "status"] = "pending"
            _mark_failures(part, unscored, part["partition"], scorer["key"], failures)
        parts.append(part)
    return parts
