from importlib.util import find_spec

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score

from scnetbench import Cells, Features
from scnetbench.pipelines.scvi import scvi

pytestmark = pytest.mark.skipif(not find_spec("scvi"), reason="needs the deep extra")


def simulated(n_cells, *, batch_effect=0.0, batch_known=False):
    rng = np.random.default_rng(0)
    kind, batch = np.arange(n_cells) % 3, np.arange(n_cells, dtype=np.int32) % 2
    means = rng.lognormal(0.5, 1, (3, 60))[kind] * rng.lognormal(0, batch_effect, (2, 60))[batch]
    counts = sparse.csr_array(rng.poisson(means), dtype=np.float32)
    return Features(Cells(n_cells, counts, batch=batch if batch_known else None), counts), kind, batch


def test_training_separates_types_in_silence(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features, kind, _ = simulated(384)
    latent = scvi(features, n_latent=4, epochs=25, seed=1).values
    assert latent.shape == (384, 4)
    assert silhouette_score(latent, kind) > 0.7
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_known_batch_is_kept_out_of_the_embedding():
    separation = {}
    for known in False, True:
        features, kind, batch = simulated(384, batch_effect=0.4, batch_known=known)
        latent = scvi(features, n_latent=4, epochs=150, seed=1).values
        separation[known] = silhouette_score(latent[kind == 0], batch[kind == 0])
    assert separation[True] < separation[False] - 0.1


def test_the_seed_decides_the_result():
    features, _, _ = simulated(100)
    first, again, other = (scvi(features, epochs=2, seed=seed).values for seed in (1, 1, 2))
    np.testing.assert_allclose(first, again, atol=1e-5)
    assert abs(first - other).max() > 0.01


def test_a_last_batch_of_one_cell_and_a_cell_without_the_selected_genes():
    features = simulated(129)[0]
    features = features.keep_genes(np.flatnonzero(features.values[[0]].toarray()[0] == 0))
    latent = scvi(features, epochs=2, seed=1).values
    assert latent.shape == (129, 10)
    assert np.isfinite(latent).all()
