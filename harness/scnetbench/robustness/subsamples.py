"""Which cells each subsample draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..digests import derived_seed


@dataclass(frozen=True)
class Scheme:
    """How a pipeline is subsampled. Subsample i does not depend on how many there are."""

    subsamples: int
    fraction: float
    seed: int

    def size(self, n_cells: int) -> int:
        return int(self.fraction * n_cells + 1e-9)

    def draws(self, n_cells: int, batch: NDArray[np.integer] | None = None) -> NDArray[np.bool_]:
        """A subsamples x cells mask. With batches, each gives its share of the cells, to within one."""
        drawn, size = np.zeros((self.subsamples, n_cells), np.bool_), self.size(n_cells)
        for subsample, mask in enumerate(drawn):
            random = np.random.default_rng(derived_seed("subsample", self.seed, subsample))
            order = random.permutation(n_cells)
            if batch is not None:
                order = order[np.argsort(batch[order], kind="stable")]
            mask[order[(np.arange(size) * n_cells + random.integers(n_cells)) // size]] = True
        return drawn
