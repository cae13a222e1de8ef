import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_samples

import scnetbench as snb
from scnetbench.partition import canonical
from scnetbench.robustness.interval import median_interval
from scnetbench.robustness.reduce import robustness_of
from scnetbench.robustness.silhouette import silhouettes
from scnetbench.robustness.subsamples import Scheme


def frequencies(subsample_labels):
    drawn = (subsample_labels >= 0).astype(float)
    together = sum((column[:, None] == column) & (column >= 0) for column in subsample_labels.T)
    return together / np.maximum(drawn @ drawn.T, 1)


def test_silhouettes_and_intervals_match_r(golden):
    subsamples, expected = golden("chooser_subsample_labels"), golden("chooser_silhouettes")
    for row in golden("chooser_intervals").itertuples():
        cells = expected[expected.resolution == row.resolution]
        found = snb.coclustering_silhouette(
            cells.cluster, subsamples[subsamples.resolution == row.resolution].iloc[:, 1:]
        )
        np.testing.assert_allclose(found, cells.silhouette, atol=1e-6)
        interval = median_interval(cells.assign(found=found).groupby("cluster").found.mean().to_numpy())
        assert interval.median == pytest.approx(row.median, abs=1e-9)
        assert interval.low == pytest.approx(row.low, abs=1e-3)


@given(st.integers(0, 10**6), st.integers(20, 700), st.integers(1, 140), st.sampled_from([2, 5, 18]), st.floats(0, 0.3))
def test_silhouettes_equal_those_of_the_full_matrix(seed, n_cells, n_subsamples, n_clusters, noise):
    random = np.random.default_rng(seed)
    labels = canonical(random.permutation(n_cells) % n_clusters)
    shape = (n_cells, n_subsamples)
    table = np.where(random.random(shape) < noise**2, random.integers(40, size=shape), labels[:, None])
    table[random.random(shape) < 0.6] = -1
    together = frequencies(table)
    np.fill_diagonal(together, 1)

    found = silhouettes(labels, table.T)

    np.testing.assert_allclose(found.cells, silhouette_samples(1 - together, labels, metric="precomputed"), atol=1e-12)
    np.fill_diagonal(together, np.nan)
    for a, b, mean in found.coclustering[:20]:
        assert mean == pytest.approx(np.nanmean(together[np.ix_(labels == a, labels == b)]))


def test_degenerate_partitions_and_unassigned_cells_have_no_silhouette():
    table = np.array([[0], [0], [1], [1], [1]])
    assert np.isnan(snb.coclustering_silhouette([0] * 5, table)).all()
    assert np.isnan(snb.coclustering_silhouette(range(5), table)).all()
    np.testing.assert_array_equal(snb.coclustering_silhouette([0, 0, 1, 1, -1], table), [1, 1, 1, 1, np.nan])
    np.testing.assert_array_equal(snb.coclustering_silhouette([0, 0, 1, 1, 1], table * 0 - 1), [0] * 5)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.12, 0.35, 0.41, 0.58, 0.66, 0.79, 0.93], (0.12, 0.66, "bca")),
        ([0.21, 0.34, 0.48, 0.52, 0.61, 0.67, 0.73, 0.80, 0.88, 0.97], (0.41, 0.80, "bca")),
        ([0.2, 1, 1, 1, 1], (0.2, 1, "bca")),
        ([0.4, 0.8], (0.4, 0.6, "bca")),
        ([0.3, 0.3, 0.9], (0.3, 0.9, "percentile")),
        ([1, 1, 1], (1, 1, "point")),
    ],
)
def test_intervals_match_r_and_name_their_kind(values, expected):
    assert median_interval(np.array(values, float))[1:] == pytest.approx(expected)


@given(st.integers(0, 10**6), st.integers(2, 3000))
def test_an_interval_lies_among_the_values_and_around_their_median(seed, count):
    values = np.random.default_rng(seed).beta(5, 1, count)
    median, low, high, _ = median_interval(values)
    assert median == np.median(values)
    assert values.min() <= low <= median <= high <= values.max()


def test_each_subsample_offers_its_level_nearest_in_cluster_count():
    coarse, fine = np.repeat([0, 1], 6), np.repeat([0, 1, 2, 3], 3)
    draws, hierarchies = np.ones((2, 12), bool), [[coarse, fine]] * 2
    assert robustness_of(coarse, draws, hierarchies).median == robustness_of(fine, draws, hierarchies).median == 1
    assert robustness_of(fine, draws, [[coarse]] * 2).median == 0


@given(st.integers(10, 300), st.floats(0.1, 1), st.integers(0, 99))
def test_subsamples_have_one_size_keep_batch_shares_and_ignore_their_number(n_cells, fraction, seed):
    batch = np.arange(n_cells) % 5 // 2
    draws = Scheme(6, fraction, seed).draws(n_cells, batch)
    size = int(n_cells * fraction + 1e-9)
    assert (draws.sum(axis=1) == size).all()
    assert (np.abs(draws @ np.eye(3)[batch] - np.bincount(batch) * size / n_cells) <= 1).all()
    np.testing.assert_array_equal(Scheme(2, fraction, seed).draws(n_cells, batch), draws[:2])
