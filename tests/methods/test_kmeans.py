import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from scnetbench import Unavailable
from scnetbench.methods.kmeans import kmeans


def test_finds_blobs_and_reports_their_inertia():
    truth = np.arange(90) % 3
    points = 20 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(90, 3))
    found = kmeans(points, k=3, seed=1)
    assert adjusted_rand_score(truth, found.levels[0]) == 1
    assert found.objective == pytest.approx(sum(30 * points[truth == each].var(axis=0).sum() for each in range(3)))


def test_the_seed_decides_the_start():
    points = np.random.default_rng(0).random((200, 5))
    first, again, other = (kmeans(points, k=9, seed=seed).levels[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert adjusted_rand_score(first, other) < 1


def test_more_clusters_than_cells_are_refused():
    with pytest.raises(Unavailable, match="more than the 3 cells"):
        kmeans(np.eye(3), k=4, seed=1)
