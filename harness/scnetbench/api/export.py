"""Taking clusters out of a results folder: into an AnnData, an h5ad file or a CSV file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..data.source import read_source
from ..errors import InputError
from ..rank.files import replacing, write_csv
from ..rank.runs import grid_keys

if TYPE_CHECKING:
    from anndata import AnnData

    from .results import Results


def write_clusters(adata: AnnData, results: Results, run: str, key: str) -> None:
    """Add a run's clusters to ``obs[key]`` and its description to ``uns[key]``, as scanpy's tools do."""
    row, labels = results.row(run), results.labels(run)
    rows = results.store.array(results.dataset(row["dataset"])["rows"])
    if rows.max() >= adata.n_obs or not np.array_equal(adata.obs_names[rows].astype(str), labels.index):
        raise InputError(
            f"These data no longer hold the cells of run {row['run']} in their order. Export to CSV instead."
        )
    codes = np.full(adata.n_obs, -1)
    codes[rows] = labels
    adata.obs[key] = pd.Categorical.from_codes(codes, pd.Index([str(number) for number in range(row["n_clusters"])]))
    described = row[["run", "pipeline", "method", "engine", *grid_keys(results.manifest), "level", "seed"]].dropna()
    summary: dict[str, Any] = {"params": described.to_dict(), "clusters": results.clusters(run).reset_index()}
    if pd.notna(row["cells"]):
        summary |= {"robustness": row["robustness"], "silhouette": np.full(adata.n_obs, np.nan, np.float32)}
        summary["silhouette"][rows] = results.silhouettes(run)
    adata.uns[key] = summary


def export(results: Results, runs: Sequence[str], path: Path, data: str | Path | None = None) -> None:
    """A column for each run. An h5ad file is the job's data with those columns, or just the cells if it had no file."""
    check_target(path)
    rows = [results.row(run) for run in runs]
    datasets = {row["dataset"] for row in rows}
    if len(datasets) > 1:
        raise InputError(f"The runs are on different data sets ({', '.join(sorted(datasets))}). Export them apart.")
    columns = {"cluster" if len(rows) == 1 else f"cluster_{row['run']}": row["run"] for row in rows}
    dataset = results.dataset(datasets.pop())
    names = results.cell_names(dataset["name"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".csv":
            clusters = {column: _as_scored(results.labels(run).to_numpy()) for column, run in columns.items()}
            write_csv(pd.DataFrame({"cell": names, **clusters}), path)
        else:
            with replacing(path) as draft:
                _annotated(results, columns, data or dataset["source"], names).write_h5ad(draft)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}.") from error


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".h5ad"):
        raise InputError(f"Clusters are exported to a .csv or .h5ad file, not to {path}.")
    if path.exists():
        raise InputError(f"{path} exists, and is never overwritten. Name a new file, or delete it first.")


def _as_scored(labels: Any) -> Any:
    """Unassigned cells become -1, -2 and so on, so that any tool scores each as a cluster of its own."""
    return np.where(labels < 0, -np.cumsum(labels < 0), labels)


def _annotated(results: Results, columns: dict[str, str], source: str | Path | None, names: pd.Index) -> AnnData:
    from anndata import AnnData

    if source is None:
        clusters = {column: results.labels(run).to_numpy() for column, run in columns.items()}
        return AnnData(obs=pd.DataFrame(clusters, names).astype(str).replace("-1", np.nan).astype("category"))
    adata = read_source(source)
    for column, run in columns.items():
        while column in adata.obs or column in adata.uns:  # The user's own column of that name stays.
            column = f"scnetbench_{column}"
        write_clusters(adata, results, run, column)
    return adata
