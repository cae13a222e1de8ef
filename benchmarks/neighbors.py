"""20 neighbours on all cores, beside pynndescent (already compiled) and, on components, scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pynndescent import NNDescent
from scipy.sparse import csr_matrix
from sklearn.neighbors import NearestNeighbors

import scnetbench as snb

from .common import Row, features, name_of, timed

K = 20
INPUTS: dict[str, dict[str, Any]] = {
    "2,000 genes": {"reduce": "none"},
    "all genes": {"reduce": "none", "select": "none"},
    "50 components": {},
}


def measure(sources: list[str]) -> Iterator[Row]:
    cases = [(source, name) for source in [*sources, "simulated-20000"] for name in INPUTS]
    for source, name in [*cases, ("simulated-68000", "50 components")]:
        values = features(source, **INPUTS[name]).values
        dense = isinstance(values, np.ndarray)
        values, metric = (values.astype(np.float32), "euclidean") if dense else (csr_matrix(values), "correlation")
        # pynndescent is faster on a few thousand genes if they are dense.
        theirs = values if dense or values.shape[1] > 2000 else values.toarray()
        snb.neighbors(values[:300], K, metric=metric)
        _descent(theirs[:300], metric)
        ours, (exact, _) = timed(snb.neighbors, values, K, metric=metric)
        descent, found = timed(_descent, theirs, metric)
        brute = timed(NearestNeighbors(n_neighbors=K, n_jobs=-1).fit(values).kneighbors, values)[0] if dense else np.nan
        yield {
            "data": name_of(source),
            "input": name,
            "ours s": ours,
            "pynndescent s": descent,
            "its recall": (found[:, :, None] == exact[:, None]).any(axis=2).mean(),
            "scikit-learn s": brute,
            "ratio": np.nanmin([descent, brute]) / ours,
        }


def _descent(values: Any, metric: str) -> Any:
    return NNDescent(values, metric=metric, n_neighbors=K, random_state=0, n_jobs=-1).neighbor_graph[0]
