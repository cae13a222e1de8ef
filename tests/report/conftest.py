import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import scnetbench as snb

AWKWARD_TYPES = ["<b>", "$x$", "</script>", r"$\frac$", "_first"]


@pytest.fixture(scope="session")
def cells():
    """200 cells of five types whose names look like markup."""
    random = np.random.default_rng(0)
    types = np.repeat(range(5), [70, 50, 40, 25, 15])
    obs = pd.DataFrame({"type": np.array(AWKWARD_TYPES)[types]}, [f"cell{number}" for number in range(200)])
    obs["</script><i>"] = np.where(types < 2, "a", "b")
    adata = AnnData(random.poisson(random.gamma(2, 0.7, size=(5, 40))[types]).astype(np.float32), obs=obs)
    adata.var_names = [f"gene{number}" for number in range(40)]
    return adata


@pytest.fixture(scope="session")
def labelled(cells, tmp_path_factory):
    """Eight pipelines that ran, one that was skipped and one given partition, with labels, markers and a report."""
    grid = {
        "networks": [{"transform": ["log1p", "none"], "weighted": [True, False], "n_pcs": 5, "n_neighbors": 8}],
        "methods": {
            "leiden": {"resolution": [0.1, 1, 3]},
            "infomap": {"markov_time": [0.7, 2]},
            "wgcna": {"max_cells": 10, "only": {"transform": "log1p"}},
        },
        "robustness": {"subsamples": 4},
    }
    markers = {"<b>": ["gene0", "gene1"], r"$\frac$": ["gene2"]}
    out = tmp_path_factory.mktemp("report") / "it's here"
    options = {"labels": "type", "markers": markers, "partitions": "</script><i>"}
    return snb.run({"<i>$x$": cells}, grid=grid, out=out, jobs=1, verbose=False, **options)


@pytest.fixture(scope="session")
def two_sets(cells, tmp_path_factory):
    """Two data sets with chooseR off, so that pipelines rank by their best setting."""
    grid = {
        "networks": [{"n_pcs": 5, "n_neighbors": 8}],
        "methods": {"leiden": {"resolution": [0.1, 3]}},
        "robustness": {"subsamples": 0},
    }
    data, out = {"all": cells, "half": cells[::2].copy()}, tmp_path_factory.mktemp("two")
    return snb.run(data, labels="type", grid=grid, out=out, jobs=1, verbose=False)
