"""Clusters and their description, on the way to an AnnData or a file."""

from __future__ import annotations

from dataclasses import dataclass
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

    from ..api.results import Results
    from ..data.dataset import Dataset


@dataclass
class Outcome:
    results: Results
    dataset: Dataset
    summary: dict[str, Any]
    """What ``describe`` gives, and more. Its arrays hold a value for each cell that was clustered."""

    def add_to(self, adata: AnnData, key: str) -> None:
        """Write ``obs[key]`` and ``uns[key]``."""
        summary = self._spread(self.summary, adata.n_obs)
        labels = summary.pop("labels")
        adata.obs[key] = pd.Categorical.from_codes(labels, pd.RangeIndex(labels.max() + 1).astype(str))
        adata.uns[key] = summary

    def save(self, path: Path, key: str) -> None:
        """Write a table of cells, or the data with what ``add_to`` adds."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix.lower() == ".csv":
                others = {name: part["labels"] for name, part in self.summary.items() if _is_partition(part)}
                write_csv(pd.DataFrame({"cell": self.dataset.names, "cluster": self.summary["labels"], **others}), path)
                return
            adata = read_source(str(self.dataset.source))
            while key in adata.obs or key in adata.uns:  # The user's own column of that name stays.
                key = f"scnetbench_{key}"
            self.add_to(adata, key)
            with replacing(path) as draft:
                adata.write_h5ad(draft)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error}.") from error

    def _spread(self, part: Any, n_rows: int) -> Any:
        """Give each array a value for every row of the source: -1 or NaN for cells that were left out."""
        if isinstance(part, dict):
            return {name: self._spread(each, n_rows) for name, each in part.items()}
        if not isinstance(part, np.ndarray):
            return part
        spread = np.full(n_rows, np.nan if part.dtype.kind == "f" else -1, part.dtype)
        spread[self.dataset.rows] = part
        return spread


def describe(results: Results, row: pd.Series) -> dict[str, Any]:
    """A subsampled run: its clusters, what made them, and how robust they are."""
    run = row["run"]
    params = row[["run", "pipeline", "method", "engine", *grid_keys(results.manifest), "level", "seed"]].dropna()
    return {
        "labels": results.labels(run).to_numpy(),
        "params": params.to_dict(),
        "n_clusters": int(row["n_clusters"]),
        "robustness": row["robustness"],
        "clusters": results.clusters(run).reset_index(),
        "silhouette": results.silhouettes(run).to_numpy(),
        "coclustering": results.coclustering(run).rename(columns=str).rename_axis(index=None, columns=None),
    }


def one_cluster(n_cells: int) -> dict[str, Any]:
    """The description of data that have no clusters."""
    return {
        "labels": np.zeros(n_cells, np.int64),
        "params": {},
        "n_clusters": 1,
        "clusters": pd.DataFrame({"cluster": [0], "size": n_cells, "silhouette": np.nan}),
        "coclustering": pd.DataFrame({"0": [1.0]}),
    }


def _is_partition(part: Any) -> bool:
    return isinstance(part, dict) and "labels" in part
