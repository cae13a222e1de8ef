"""Normalisation by Pearson residuals. Each step also selects its genes, so only those are ever dense."""

import numpy as np

from scnetbench import Count, Features, Positive, is_mitochondrial, step

from ._count_model import CountsByGene, GeneModel
from ._sparse import Vector, cell_totals, gene_sums


@step("normalize", gives="residuals")
def sctransform(features: Features, *, n_genes: Count = 3000, regress_mito: bool = True, seed: int) -> Features:
    """Residuals of a regularised negative binomial regression on depth (SCTransform v1)."""
    from scipy.linalg import orth

    from ._sctransform import regularised_models

    counts = CountsByGene(features.counts)
    models = _most_variable(regularised_models(counts, seed), counts, n_genes)
    covariates = [np.ones(counts.n_cells), *([_mitochondrial_share(features)] if regress_mito else [])]
    return _residuals(features, counts, models, np.sqrt(counts.n_cells / 30), orth(np.column_stack(covariates)))


@step("normalize", gives="residuals")
def pearson(features: Features, *, n_genes: Count = 3000, pearson_theta: Positive = 100) -> Features:
    """Analytic Pearson residuals, with counts proportional to depth (Lause, Berens and Kobak 2021)."""
    counts = CountsByGene(features.counts)
    totals = gene_sums(features.counts, lambda values, genes: values, 0)
    shares = totals / totals.sum()
    models = [GeneModel(gene, np.log(share), 1, pearson_theta) for gene, share in enumerate(shares) if share]
    models = _most_variable(models, counts, n_genes)
    return _residuals(features, counts, models, np.sqrt(counts.n_cells), np.empty((counts.n_cells, 0)))


def _most_variable(models: list[GeneModel], counts: CountsByGene, n_genes: int) -> list[GeneModel]:
    """The models whose residuals vary most, in the order of their genes."""
    variances = np.array([model.residual_variance(counts) for model in models])
    return [models[each] for each in np.sort(np.argsort(-variances, kind="stable")[:n_genes])]


def _residuals(
    features: Features, counts: CountsByGene, models: list[GeneModel], limit: float, unwanted: Vector
) -> Features:
    """The models' genes and their clipped residuals, less any part along the orthonormal columns of ``unwanted``."""
    values = np.empty((counts.n_cells, len(models)), np.float32)
    for column, model in enumerate(models):
        residuals = model.residuals(counts, limit)
        values[:, column] = residuals - unwanted @ (residuals @ unwanted)
    return features.keep_genes(np.array([model.gene for model in models])).with_values(values)


def _mitochondrial_share(features: Features) -> Vector:
    return features.counts @ is_mitochondrial(features.cells.genes).astype(np.float64) / cell_totals(features.counts)
