from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import scnetbench as snb
from scnetbench.scoring.agreement import ari, batch_mixing

MARKERS = [
    "CD3D",
    "CD3E",
    "CD8A",
    "CD79A",
    "MS4A1",
    "NKG7",
    "GNLY",
    "LYZ",
    "S100A8",
    "FCGR3A",
    "FCER1A",
    "CST3",
    "IL7R",
]
seeds = st.integers(0, 10**6)


def omega_pair_by_pair(labels, membership):
    counts = np.array(
        [
            (labels[i] == labels[j] != -1, (membership[i] & membership[j]).sum())
            for i, j in combinations(range(len(labels)), 2)
        ]
    )
    observed = np.mean(counts[:, 0] == counts[:, 1])
    expected = sum(np.mean(counts[:, 0] == shared) * np.mean(counts[:, 1] == shared) for shared in (0, 1))
    return 1.0 if expected == 1 else (observed - expected) / (1 - expected)


def test_omega_matches_the_reference_package(golden):
    membership = snb.read_source("pbmc700")[:, MARKERS].X.toarray() > 0
    for column, expected in zip(golden("seurat_louvain").to_numpy().T, golden("omega")["omega"], strict=True):
        assert snb.omega(column, membership) == pytest.approx(expected, abs=1e-9)


@given(seeds, st.integers(2, 150), st.integers(0, 70), st.floats(0, 0.6))
def test_omega_equals_a_count_of_every_pair(seed, n_cells, n_communities, density):
    random = np.random.default_rng(seed)
    labels, membership = random.integers(-1, 3, n_cells), random.random((n_cells, n_communities)) < density
    assert snb.omega(labels, membership) == pytest.approx(omega_pair_by_pair(labels, membership), abs=1e-12)


@given(seeds, st.integers(1, 200), st.integers(1, 200))
def test_ari_equals_scikit_learn(seed, n_cells, n_clusters):
    random = np.random.default_rng(seed)
    clusters, labels = random.integers(n_clusters, size=n_cells), random.integers(12, size=n_cells).astype(np.int8)
    assert ari(clusters, labels) == pytest.approx(adjusted_rand_score(labels, clusters), abs=1e-12)


def test_scores_do_not_overflow_at_a_million_cells():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=1_000_000)
    clusters = np.where(random.random(len(labels)) < 0.2, 0, labels)
    assert ari(clusters, labels) == pytest.approx(adjusted_rand_score(labels, clusters), abs=1e-12)
    assert snb.omega(clusters, np.eye(3, dtype=bool)[labels]) == ari(clusters, labels)


@given(seeds)
def test_batch_mixing_is_the_complement_of_homogeneity(seed):
    clusters, batch = np.random.default_rng(seed).integers(4, size=(2, 40))
    assert batch_mixing(clusters, batch) == pytest.approx(1 - homogeneity_score(batch, clusters))


def test_omega_takes_text_labels_and_refuses_a_wrong_shape():
    membership = np.array([[1, 0], [1, 0], [0, 1], [0, 1]], bool)
    assert snb.omega(["T", "T", "B", "B"], membership) == 1
    with pytest.raises(snb.InputError, match="row for each"):
        snb.omega([0, 1], membership)
