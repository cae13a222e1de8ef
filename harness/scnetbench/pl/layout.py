"""Where cells are drawn: t-SNE of the store's sketch, computed once and kept in the results folder."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rank.files import replacing
from .style import NothingToDraw

if TYPE_CHECKING:
    from ..api.results import Results


class Layout(NamedTuple):
    rows: NDArray[np.integer]
    """The cells that are drawn."""
    points: NDArray[np.floating]
    note: str


def layout_of(results: Results, dataset: str) -> Layout:
    described = results.dataset(dataset)
    sketch, n_cells = described["sketch"], described["n_cells"]
    path = results.folder / f".layout-{sketch['values']}.npy"
    if path.is_file():
        points = np.load(path)
    else:
        points = _tsne(results.store.array(sketch["values"]))
        with suppress(OSError), replacing(path) as draft:  # A folder that is read-only keeps nothing.
            np.save(draft, points)
    shown = f"{len(points):,} random cells of {n_cells:,}" if len(points) < n_cells else f"{n_cells:,} cells"
    return Layout(results.store.array(sketch["rows"]), points, f"t-SNE of {shown}, from {sketch['source']}")


def _tsne(values: NDArray[Any]) -> NDArray[np.floating]:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    if len(values) < 5 or not np.ptp(values, axis=0).any():
        raise NothingToDraw("The cells are too few, or too alike, to lay out.")
    start = "pca" if values.shape[1] > 1 else "random"
    with threadpool_limits(1):  # The layout must not depend on the number of cores.
        tsne = TSNE(perplexity=min(25, len(values) / 4), init=start, max_iter=450, angle=0.8, random_state=0)
        return tsne.fit_transform(values)
