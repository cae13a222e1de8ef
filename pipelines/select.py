"""Selection of variable genes. Genes are scored on the raw counts, whatever steps came before."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array

from scnetbench import Count, Features, step

from ._sparse import Vector, cell_totals, gene_moments, gene_sums, scale_cells

LOESS_SPAN = 0.3
DISPERSION_BINS = 20
FEWEST_CELLS_IN_BATCH = 10
"""A smaller batch has no say in which genes vary."""


@step("select", requires=["skmisc"])
def vst(features: Features, *, n_genes: Count = 2000) -> Features:
    """Keep the genes that vary most beyond the trend of variance against mean (Seurat's vst)."""
    if features.cells.batch is not None:
        return _within_batches(features, vst_scores, n_genes)
    return features.keep_genes(np.argsort(-vst_scores(features.counts), kind="stable")[:n_genes])


@step("select")
def dispersion(features: Features, *, n_genes: Count = 2000) -> Features:
    """Keep the genes most dispersed among those of similar mean (scanpy's default)."""
    if features.cells.batch is not None:
        return _within_batches(features, dispersion_scores, n_genes)
    scores = dispersion_scores(features.counts)
    ranked = np.sort(scores[~np.isnan(scores)])[::-1]
    return features.keep_genes(np.flatnonzero(scores >= ranked[:n_genes].min(initial=np.inf)))


def _within_batches(features: Features, score: Callable[[csr_array], Vector], n_genes: int) -> Features:
    """Keep the genes that the most batches select; among those, the ones with the best median rank (Seurat's rule)."""
    counts, batch = features.counts, np.asarray(features.cells.batch)
    batches = [np.flatnonzero(batch == each) for each in np.flatnonzero(np.bincount(batch) >= FEWEST_CELLS_IN_BATCH)]
    batches = batches or [np.arange(len(batch))]
    ranks = [np.argsort(np.argsort(-score(counts[cells]), kind="stable")) for cells in batches]
    selected = np.ma.masked_greater_equal(ranks, n_genes)
    order = np.lexsort((np.ma.median(selected, axis=0).filled(n_genes), -selected.count(axis=0)))
    return features.keep_genes(order[:n_genes])


def vst_scores(counts: csr_array) -> Vector:
    """Each gene's variance after standardising by the trend and capping at the square root of the cell count."""
    n_cells = counts.shape[0]
    mean, variance = gene_moments(counts)
    varies = variance > 0
    expected_sd = np.full(len(mean), np.inf)
    expected_sd[varies] = np.sqrt(10 ** loess(np.log10(mean[varies]), np.log10(variance[varies])))
    squares = gene_sums(
        counts,
        lambda values, genes: np.minimum((values - mean[genes]) / expected_sd[genes], np.sqrt(n_cells)) ** 2,
        (mean / expected_sd) ** 2,
    )
    return squares / (n_cells - 1)


def dispersion_scores(counts: csr_array) -> Vector:
    """ln(variance / mean) of depth-normalised counts, standardised within bins of the mean. NaN if constant."""
    import pandas as pd

    totals = cell_totals(counts)
    mean, variance = gene_moments(scale_cells(counts, np.median(totals) / totals))
    spread = pd.Series(np.log(np.divide(variance, mean, out=np.full(len(mean), np.nan), where=variance > 0)))
    bins = spread.groupby(pd.cut(np.log1p(mean), DISPERSION_BINS, labels=False))
    scores = (spread - bins.transform("mean")) / bins.transform("std")
    return scores.mask((bins.transform("count") == 1) & spread.notna(), 1).to_numpy()


def loess(x: Vector, y: Vector) -> Vector:
    """R's local quadratic regression of y on x, at every x."""
    from skmisc.loess import loess as interpolated

    # Where many genes share one mean, a neighbourhood has no width. R only warns then, but this library gives up.
    if len(x) * LOESS_SPAN >= 4 and np.unique(x, return_counts=True)[1].max() < len(x) * LOESS_SPAN:
        model = interpolated(x, y, span=LOESS_SPAN, degree=2)
        with suppress(ValueError):
            model.fit()
            return np.array(model.outputs.fitted_values)
    points, inverse = np.unique(x, return_inverse=True)
    return np.array([_fit_at(x - point, y) for point in points])[inverse]


def _fit_at(offsets: Vector, y: Vector) -> float:
    """One tricube-weighted quadratic fit, evaluated at offset 0."""
    nearest = max(0, int(len(y) * LOESS_SPAN) - 1)
    radius = np.partition(np.abs(offsets), nearest)[nearest]
    if radius == 0:
        return float(y[offsets == 0].mean())
    inside = np.abs(offsets) < radius
    scaled = offsets[inside] / radius
    root_weights = (1 - np.abs(scaled) ** 3) ** 1.5
    design = np.vander(scaled, 3, increasing=True) * root_weights[:, None]
    return float(np.linalg.lstsq(design, y[inside] * root_weights)[0][0])
