import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from scnetbench import Cells, Features
from scnetbench.pipelines.harmony import harmony
from scnetbench.pipelines.pca import pca


def batched(n_cells):
    rng = np.random.default_rng(0)
    kind, batch = np.arange(n_cells) % 3, np.arange(n_cells, dtype=np.int32) % 2
    values = 3 * rng.normal(size=(3, 30))[kind] + 1.5 * rng.normal(size=(2, 30))[batch] + rng.normal(size=(n_cells, 30))
    return Features(Cells(n_cells, batch=batch), values), kind, batch


def test_batches_mix_and_types_stay_apart(capfd):
    features, kind, batch = batched(600)
    before, after = pca(features, n_pcs=10).values, harmony(features, n_pcs=10, seed=1).values
    assert silhouette_score(before[kind == 0], batch[kind == 0]) > 0.5
    assert silhouette_score(after[kind == 0], batch[kind == 0]) < 0.1
    assert silhouette_score(after, kind) > 0.7
    assert capfd.readouterr() == ("", "")


def test_the_seed_decides_the_result():
    features, _, _ = batched(300)
    first, again, other = (harmony(features, seed=seed).values for seed in (1, 1, 2**31 - 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("n_cells", [4, 12, 31])
def test_tiny_data(n_cells):
    values = harmony(batched(n_cells)[0], seed=1).values
    assert values.shape == (n_cells, n_cells - 1)
    assert np.isfinite(values).all()
