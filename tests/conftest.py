from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import settings
from scipy.sparse import csr_matrix

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def golden():
    """Read a table of reference outputs by name."""
    return lambda name: pd.read_csv(next((Path(__file__).parent / "golden").glob(f"{name}.csv*")))


@pytest.fixture(scope="session")
def public_data():
    """The folder of real data sets and format samples beside the checkout. Tests that use it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no folder of public data beside the checkout")
    return folder


@pytest.fixture
def blobs():
    return make_blobs()


@pytest.fixture(scope="session")
def new_blobs():
    """For fixtures that outlive one test."""
    return make_blobs


def make_blobs():
    """150 cells of three clear types, with counts, an embedding and two label columns."""
    random = np.random.default_rng(0)
    types = np.repeat([0, 1, 2], [70, 50, 30])
    rates = random.gamma(0.7, 2, size=(3, 60))
    obs = pd.DataFrame({"type": np.array(["B", "T", "NK"])[types]}, [f"cell{number}" for number in range(150)])
    obs["lineage"] = np.where(types == 0, "B", "T or NK")
    adata = AnnData(csr_matrix(random.poisson(rates[types]).astype(np.float32)), obs=obs)
    adata.var_names = [f"gene{number}" for number in range(60)]
    adata.obsm["X_pca"] = 6 * np.eye(5)[types] + random.normal(size=(150, 5))
    return adata


@pytest.fixture
def small_grid():
    """Leiden at three resolutions on one network, with five subsamples."""
    return {
        "networks": [{"n_genes": 40, "n_pcs": 5, "n_neighbors": 10}],
        "methods": {"leiden": {"resolution": [0.1, 1, 3]}},
        "robustness": {"subsamples": 5},
    }
