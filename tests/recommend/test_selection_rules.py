import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import scnetbench as snb
from scnetbench.partition import canonical
from scnetbench.selection.agreement import Jury, agreement
from scnetbench.selection.pick import pick
from scnetbench.selection.sc3 import sc3_estimate


@given(st.integers(2, 60), st.integers(1, 9), st.integers(0, 99))
def test_small_data_get_the_exact_ari(n_cells, n_clusters, seed):
    first, *jurors = map(canonical, np.random.default_rng(seed).integers(0, n_clusters, (4, n_cells)))
    assert Jury(jurors).ari(first) == pytest.approx([adjusted_rand_score(first, each) for each in jurors])


def test_sampled_pairs_come_close_to_the_ari():
    random = np.random.default_rng(0)
    truth = np.sort(random.integers(0, 12, 20_000))
    jurors = [np.where(random.random(20_000) < noise, random.integers(0, 12, 20_000), truth) for noise in (0.1, 0.5)]
    assert Jury(jurors).ari(truth) == pytest.approx([adjusted_rand_score(truth, each) for each in jurors], abs=0.01)


def picked(partitions):
    """Each partition is a pipeline's only run."""
    stored = {f"p{number}": canonical(each) for number, each in enumerate(partitions)}
    runs = pd.DataFrame({column: list(stored) for column in ("run", "pipeline", "partition")})
    runs = runs.assign(dataset="d", method="m", n_clusters=[each.max() + 1 for each in stored.values()])
    runs["degenerate"] = runs["n_clusters"] == 1
    picks = pick(runs.assign(agreement=agreement(runs, runs, stored.get)), stored.get)
    return {name: row["n_clusters"] for name, row in picks.items()}


def test_a_small_cluster_is_kept_only_if_enough_pipelines_find_it():
    halves, with_rare = np.repeat([0, 1], 200), np.repeat([0, 1, 2], [200, 196, 4])
    assert picked([halves] * 6 + [with_rare] * 3) == {"recommended": 3}
    assert picked([halves] * 8 + [with_rare]) == {"recommended": 2}


def test_the_alternatives_lie_on_either_side():
    coarse, usual, fine = (np.arange(400) // size for size in (200, 100, 50))
    assert picked([coarse, fine, *[usual] * 5]) == {"recommended": 4, "coarser": 2, "finer": 8}


def test_unrelated_splits_are_no_clusters():
    assert picked(np.random.default_rng(0).integers(0, 3, (6, 300))) == {}
    assert picked(np.zeros((3, 50), int)) == {}


@pytest.mark.parametrize("rule", ["chooser", "agreement"])
def test_a_run_without_labels_ranks_by_agreement(blobs, small_grid, rule):
    small_grid["networks"][0]["n_neighbors"] = [4, 30]
    small_grid["robustness"] = {"rule": rule, "subsamples": 3 * (rule == "chooser")}
    results = snb.run(blobs, grid=small_grid, jobs=1, verbose=False)
    runs = results.runs[~results.runs["degenerate"]]
    partitions = {run: results.labels(run) for run in runs["run"]}
    expected = {a: np.mean([adjusted_rand_score(partitions[a], b) for b in partitions.values()]) for a in partitions}
    ranking = results.ranking()
    assert set(ranking["ranked_by"]) == {"agreement"}
    assert ranking["agreement"].tolist() == pytest.approx(sorted(ranking["run"].map(expected), reverse=True))
    if rule == "agreement":
        assert ranking["agreement"].max() == pytest.approx(max(expected.values()))


@given(st.integers(5, 150), st.integers(3, 300), st.integers(1, 40), st.integers(0, 99))
def test_sc3_matches_its_definition(n_cells, n_genes, n_types, seed):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(0.3, 10, (n_types, n_genes))[random.integers(0, n_types, n_cells)])
    counts[:, 0] += 1
    zeros = 100 * (counts == 0).sum(axis=0) / n_cells
    logged = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))[:, (zeros > 10) & (zeros < 90)]
    expected = None
    if logged.shape[1] > 1:
        spread = logged.std(axis=1, ddof=1, keepdims=True)
        z = (logged - logged.mean(axis=1, keepdims=True)) / np.where(spread > 1e-6, spread, np.inf)
        a, b = np.sqrt(logged.shape[1] - 1), np.sqrt(n_cells)
        expected = (np.linalg.eigvalsh(z @ z.T) > (a + b) ** 2 + 3.273 * (a + b) * (1 / a + 1 / b) ** (1 / 3)).sum()
    assert sc3_estimate(csr_array(counts, dtype=np.float32)) == expected


def test_sc3_counts_more_types_than_its_first_search_finds():
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(0.3, 10, (25, 400)).repeat(20, axis=0))
    assert sc3_estimate(csr_array(counts, dtype=np.float32)) == 25
