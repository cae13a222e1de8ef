"""What a network builder works from: the features, the drawn cells, and their neighbours among each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..data.cells import Features
from .exact import ExactSearch, Floats, Indices
from .space import Metric, Space


@dataclass(eq=False)
class Neighborhoods:
    """One search of all cells, deep enough to serve every ``n_neighbors`` and nearly every subsample."""

    features: Features
    metric: Metric
    table: tuple[Indices, Floats] | None = None

    @cached_property
    def exact(self) -> ExactSearch:
        return ExactSearch(Space(self.features.values, self.metric, self.features.offset))

    def among(self, drawn: Indices, k: int) -> tuple[Indices, Floats]:
        """The k nearest drawn cells of each drawn cell, as positions in ``drawn``."""
        position = np.full(self.features.cells.n_cells, -1, np.int32)
        position[drawn] = np.arange(len(drawn))
        indices, distances = np.empty((len(drawn), k), np.int32), np.empty((len(drawn), k))
        short = np.arange(len(drawn))
        if self.table is not None:
            short = np.flatnonzero(_first_drawn(*self.table, drawn, position, indices, distances))
        if len(short):
            found, distances[short] = self.exact.search(drawn[short], k, allowed=position >= 0)
            indices[short] = position[found]
        return indices, distances


@dataclass(frozen=True, eq=False)
class Sample:
    """The cells to connect: all of them, or one of chooseR's subsamples. Row i of the network is ``drawn[i]``."""

    neighborhoods: Neighborhoods
    drawn: Indices

    @property
    def features(self) -> Features:
        """The features of all cells, drawn or not."""
        return self.neighborhoods.features

    def neighbors(self, k: int) -> tuple[Indices, Floats]:
        """Each drawn cell's k nearest drawn cells, itself first, and the distances to them."""
        return self.neighborhoods.among(self.drawn, k)

    def similarity(self, distances: Floats) -> Floats:
        """The correlation or cosine itself, or 1 / (1 + distance) for Euclidean distances."""
        return 1 / (1 + distances) if self.neighborhoods.metric == "euclidean" else 1 - distances


@kernel
def _first_drawn(
    table: Indices, table_distances: Floats, drawn: Indices, position: Indices, indices: Indices, distances: Floats
) -> NDArray[np.bool_]:
    """Copy the first drawn cells of each drawn cell's list, and say which lists ran short."""
    short = np.empty(len(drawn), np.bool_)
    for row, cell in enumerate(drawn):
        filled = place = 0
        while filled < indices.shape[1] and place < table.shape[1]:
            indices[row, filled] = neighbor = position[table[cell, place]]
            distances[row, filled] = table_distances[cell, place]
            filled += neighbor >= 0
            place += 1
        short[row] = filled < indices.shape[1]
    return short
