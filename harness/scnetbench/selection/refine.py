"""chooseR's follow-up: weak clusters are merged, and their cells clustered again in isolation."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..data.dataset import Dataset
from ..data.matrices import canonical


def isolated(dataset: Dataset, kept: NDArray[np.bool_]) -> Dataset:
    """Some cells as a data set of their own, so that genes and components are fitted to them alone."""
    cells = dataset.cells
    part = replace(
        cells,
        n_cells=int(kept.sum()),
        counts=None if cells.counts is None else canonical(cells.counts[kept]),
        batch=None if cells.batch is None else np.unique(cells.batch[kept], return_inverse=True)[1].astype(np.int32),
        embeddings={key: values[kept] for key, values in cells.embeddings.items()},
        graphs={key: graph[kept][:, kept] for key, graph in cells.graphs.items()},
    )
    rows = None if dataset.rows is None else dataset.rows[kept]
    return Dataset("The merged weak clusters", dataset.names[kept], part, source=dataset.source, rows=rows)
