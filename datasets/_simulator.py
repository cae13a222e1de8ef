"""Simulated counts: negative binomial around a profile for each cell type and batch."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scnetbench import InputError

if TYPE_CHECKING:
    from anndata import AnnData


class CellType(NamedTuple):
    name: str
    lineage: str
    share: float
    distance: float
    """From the lineage's own profile: the standard deviation of the type's log fold changes."""


CELL_TYPES = [
    CellType("A1", "A", 0.20, 0.45),
    CellType("A2", "A", 0.14, 0.45),
    CellType("A3", "A", 0.10, 0.65),
    CellType("B1", "B", 0.15, 0.55),
    CellType("B2", "B", 0.08, 0.55),
    CellType("C1", "C", 0.12, 0.9),
    CellType("C2", "C", 0.06, 0.9),
    CellType("D1", "D", 0.10, 1.0),
    CellType("D2", "D", 0.04, 1.0),
    CellType("rare", "rare", 0.01, 1.0),
]
MARKERS_PER_TYPE = 4
MARKERS = {kind.name: [f"{kind.name}-marker{i + 1}" for i in range(MARKERS_PER_TYPE)] for kind in CELL_TYPES}
MARKER_GENES = [gene for genes in MARKERS.values() for gene in genes]

ABUNDANCE_SPREAD = 1.8  # Spreads are standard deviations of natural logarithms.
DEPTH_SPREAD = 0.35
LINEAGE_DISTANCE = 1.2
CHANGED_GENES = 0.1  # The share of genes in which a lineage or a type differs.
MARKER_ABUNDANCE = 1.5e-3  # A marker's share of the counts in its own type.
MARKER_LOG_FOLD = 4.0


def simulate(
    n_cells: int,
    *,
    n_genes: int = 5000,
    seed: int = 0,
    n_batches: int = 1,
    batch_effect: float = 0.7,
    clusters: bool = True,
    depth: float = 450,
    dispersion: float = 0.3,
) -> AnnData:
    """Sparse raw counts, with ``lineage``, ``cell_type`` and ``batch`` in ``obs`` and ``markers`` in ``uns``.

    Parameters
    ----------
    n_cells, n_genes
        The shape. Time and memory follow the number of counts, not cells x genes.
    seed
        Fixes everything. One seed gives the same types at any number of cells.
    n_batches
        How many batches of equal size there are. Types are spread over them at random.
    batch_effect
        The standard deviation of every gene's log fold change in a batch, if there are several.
    clusters
        If false, all cells of a batch share one profile, and their lineage and type are ``"none"``.
    depth
        The median of the cells' expected total counts.
    dispersion
        A count of mean m has variance m + dispersion * m**2.
    """
    import pandas as pd
    from anndata import AnnData

    from ._draw_counts import draw_counts

    for name, value, least in [
        ("n_cells", n_cells, 1),
        ("n_genes", n_genes, 2 * len(MARKER_GENES)),
        ("seed", seed, 0),
        ("n_batches", n_batches, 1),
        ("batch_effect", batch_effect, 0),
        ("depth", depth, 1),
        ("dispersion", dispersion, 0),
    ]:
        if not least <= value < np.inf:
            raise InputError(f"{name} must be a finite number of at least {least}, but it is {value}.")

    gene_rng, batch_rng, cell_rng, count_rng = np.random.default_rng(seed).spawn(4)
    kinds = CELL_TYPES if clusters else [CellType("none", "none", 1.0, 0.0)]
    shifts = batch_rng.normal(0, batch_effect if n_batches > 1 else 0, (n_batches, 1, n_genes))
    profiles = (_type_profiles(kinds, n_genes, gene_rng) * np.exp(shifts)).reshape(-1, n_genes)

    types = _deal([kind.share for kind in kinds], n_cells, cell_rng)
    batches = _deal([1 / n_batches] * n_batches, n_cells, cell_rng)
    depths = cell_rng.lognormal(np.log(depth), DEPTH_SPREAD, n_cells)
    counts = draw_counts(profiles, batches * len(kinds) + types, depths, dispersion, count_rng)

    obs = pd.DataFrame(
        {
            "lineage": pd.Categorical([kind.lineage for kind in kinds])[types],
            "cell_type": pd.Categorical([kind.name for kind in kinds])[types],
            "batch": pd.Categorical([f"batch{i + 1}" for i in range(n_batches)])[batches],
        },
        index=[f"cell{i}" for i in range(n_cells)],
    )
    var = pd.DataFrame(index=[*MARKER_GENES, *(f"gene{i}" for i in range(len(MARKER_GENES), n_genes))])
    markers = {name: list(genes) for name, genes in MARKERS.items() if clusters}
    return AnnData(counts, obs, var, uns={"markers": markers})


def _type_profiles(kinds: list[CellType], n_genes: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Types x genes: each gene's share of a cell's counts, markers first."""
    from scipy.special import ndtri, softmax

    n_others = n_genes - len(MARKER_GENES)

    def changes(distance: float) -> NDArray[np.float64]:
        return rng.normal(0, distance, n_others) * (rng.random(n_others) < CHANGED_GENES)

    # Quantiles rather than draws, so that no seed gives one gene most of the counts.
    base = ABUNDANCE_SPREAD * rng.permutation(ndtri((np.arange(n_others) + 0.5) / n_others))
    lineages = {name: base + changes(LINEAGE_DISTANCE) for name in dict.fromkeys(kind.lineage for kind in kinds)}
    others = softmax([lineages[kind.lineage] + changes(kind.distance) for kind in kinds], axis=1)

    def marker_deficit(kind: CellType, owner: CellType) -> float:
        """How far a marker falls below its level in its own type. Close relatives express it too."""
        if kind == owner:
            return 0.0
        return MARKER_LOG_FOLD * (owner.distance**2 if kind.lineage == owner.lineage else 1)

    deficits = np.array([[marker_deficit(kind, owner) for owner in CELL_TYPES] for kind in kinds])
    return np.hstack([MARKER_ABUNDANCE * np.exp(-deficits).repeat(MARKERS_PER_TYPE, axis=1), others])


def _deal(shares: list[float], n_cells: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """A group for each cell, in random order, with sizes as near to the shares as whole cells allow."""
    return rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(n_cells) + 0.5) / n_cells))
