import tracemalloc

import numpy as np
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, stats

from scnetbench import Cells, Features, Unavailable
from scnetbench.data.dataset import Request
from scnetbench.data.load import load_dataset
from scnetbench.pipelines import _sctransform
from scnetbench.pipelines._count_model import CountsByGene, GeneModel
from scnetbench.pipelines.pca import pca
from scnetbench.pipelines.residuals import pearson, sctransform


def features_of(counts, genes=None):
    counts = sparse.csr_array(counts, dtype=np.float32)
    genes = genes or [f"G{each}" for each in range(counts.shape[1])]
    return Features(Cells(counts.shape[0], counts, np.array(genes)), counts)


def simulated(n_cells=200, n_genes=60, seed=0):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(0, 0.4, (n_cells, 1)) * rng.lognormal(0, 1, n_genes)
    return rng.negative_binomial(3, 3 / (3 + means))


@pytest.fixture(scope="module")
def pbmc():
    cells = load_dataset("pbmc700", Request()).cells
    return Features(cells, cells.counts)


def test_residual_variances_match_seurat(pbmc, golden):
    expected = golden("sctransform_variance")
    counts = CountsByGene(pbmc.counts)
    models = _sctransform.regularised_models(counts, seed=1)
    assert list(pbmc.cells.genes[[model.gene for model in models]]) == list(expected.gene)
    np.testing.assert_allclose([model.residual_variance(counts) for model in models], expected.residual_variance, 0.01)


def test_components_match_seurat(pbmc, golden):
    residuals = sctransform(pbmc, n_genes=300, regress_mito=False, seed=1)
    genes = golden("sctransform_variance").nlargest(300, "residual_variance").gene
    assert genes.isin(pbmc.cells.genes[residuals.columns]).sum() >= 298
    found, expected = pca(residuals, n_pcs=5).values, golden("sctransform_pca").to_numpy()[:, :5]
    assert (abs(stats.pearsonr(found, expected).statistic) > 0.999).all()
    np.testing.assert_allclose(found.std(axis=0), expected.std(axis=0), rtol=0.01)


def test_a_seeded_draw_of_training_genes_gives_nearly_the_same_residuals(pbmc, monkeypatch):
    from_all = sctransform(pbmc, seed=1).values
    monkeypatch.setattr(_sctransform, "TRAINING_GENES", 300)
    first, again, other = (sctransform(pbmc, seed=seed).values for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.corrcoef(first.ravel(), from_all.ravel())[0, 1] > 0.99


def test_one_gene_gets_its_maximum_likelihood_fit():
    counts = simulated()
    x, depth = counts[:, 6], np.log(counts.sum(axis=1))
    line = optimize.minimize(
        lambda b: -stats.poisson.logpmf(x, np.exp(b[0] + b[1] * depth)).sum(), [-3, 1], method="Nelder-Mead", tol=1e-9
    ).x
    mean = np.exp(line[0] + line[1] * depth)
    theta = optimize.minimize_scalar(lambda t: -stats.nbinom.logpmf(x, t, t / (t + mean)).sum(), bounds=(0.1, 50)).x
    fit = _sctransform.fit_gene(CountsByGene(features_of(counts).counts), 6)
    assert fit == pytest.approx([*line, np.log10(theta)], abs=1e-3)


def test_bandwidth_of_normal_data_is_near_the_optimum():
    points = stats.norm.ppf((np.arange(2000) + 0.5) / 2000, scale=3)
    assert _sctransform.sheather_jones(points) == pytest.approx(1.059 * 3 * 2000**-0.2, rel=0.06)


def test_the_mitochondrial_share_is_regressed_out():
    counts = simulated()
    features = features_of(counts, ["MT-CO1", "mt-Nd1", "MTOR", *[f"G{each}" for each in range(57)]])
    design = np.column_stack([np.ones(200), counts[:, :2].sum(axis=1) / counts.sum(axis=1)])
    plain = sctransform(features, regress_mito=False, seed=1).values
    expected = plain - design @ np.linalg.lstsq(design, plain)[0]
    assert abs(plain - expected).max() > 0.5
    np.testing.assert_allclose(sctransform(features, seed=1).values, expected, atol=1e-5)


def test_without_mitochondrial_genes_nothing_is_regressed_out():
    features = features_of(simulated())
    plain = sctransform(features, regress_mito=False, seed=1).values
    np.testing.assert_allclose(sctransform(features, seed=1).values, plain, atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_cells_of_equal_depth_and_a_constant_gene():
    rng = np.random.default_rng(0)
    counts = np.column_stack([rng.multinomial(300, rng.dirichlet(np.ones(50)), 300), np.ones(300)])
    values = sctransform(features_of(counts), seed=1).values
    assert 0.8 < np.median(values.var(axis=0)) < 1.2


def test_data_without_usable_genes_are_refused():
    with pytest.raises(Unavailable, match="detected in 5 cells"):
        sctransform(features_of(np.eye(20)), seed=1)


@pytest.mark.parametrize("theta", [100, 5])
def test_pearson_matches_scanpy(pbmc, theta):
    from scanpy.experimental import pp

    adata = AnnData(pbmc.counts.toarray().astype(float))
    expected = pp.normalize_pearson_residuals(adata, theta=theta, inplace=False)["X"]
    found = pearson(pbmc, n_genes=200, pearson_theta=theta)
    assert list(found.columns) == sorted(np.argsort(-expected.var(axis=0))[:200])
    np.testing.assert_allclose(found.values, expected[:, found.columns], atol=1e-5)


@given(seed=st.integers(0, 1000), slope=st.floats(0, 2), theta=st.floats(0.01, 1000))
def test_sparse_variance_equals_the_dense_formula(seed, slope, theta):
    counts = simulated(30, 20, seed) + np.eye(1, 20, 1)
    mean = np.exp(-2) * counts.sum(axis=1) ** slope
    expected = ((counts[:, 0] - mean) / np.sqrt(mean + mean**2 / theta)).clip(-np.sqrt(30), np.sqrt(30))
    found = GeneModel(0, -2, slope, theta).residual_variance(CountsByGene(features_of(counts).counts))
    assert found == pytest.approx(expected.var(ddof=1), abs=1e-9)


def test_only_the_kept_genes_become_dense():
    features = features_of(sparse.random_array((5000, 2000), density=0.01, rng=0).ceil())
    tracemalloc.start()
    pearson(features, n_genes=20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 2000
