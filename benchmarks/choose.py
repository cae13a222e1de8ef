"""``snb.choose`` beside ``scstability.stability_sweep``: 3 resolutions, 100 subsamples, 15 neighbours, umap graph.

Both are already compiled; our time includes starting the workers.
"""

from collections.abc import Iterator

import numpy as np
from anndata import AnnData
from scstability import stability_sweep

import scnetbench as snb

from .common import Row, features, name_of, timed

RESOLUTIONS = [0.4, 0.8, 1.6]
SUBSAMPLES = 100


def measure(sources: list[str]) -> Iterator[Row]:
    for source in [*sources, "simulated-5000"]:
        adata = AnnData(obsm={"X_pca": features(source).values.astype(np.float32)})
        _ours(adata, 1)
        stability_sweep(adata, [1.0], n_boot=2, progress=False)
        ours = timed(_ours, adata, SUBSAMPLES)[0]
        theirs = timed(stability_sweep, adata, RESOLUTIONS, n_boot=SUBSAMPLES, progress=False)[0]
        yield {"data": name_of(source), "ours s": ours, "scstability s": theirs, "ratio": theirs / ours}


def _ours(adata: AnnData, subsamples: int) -> None:
    snb.choose(adata, resolution=RESOLUTIONS, graph="umap", n_neighbors=15, subsamples=subsamples, verbose=False)
