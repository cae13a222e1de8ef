"""Intervals, ties and the correction, on cases whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from scnetbench.partition import canonical, with_singletons
from scnetbench.rank.uncertainty import uncertainty
from scnetbench.scoring import _influence
from scnetbench.scoring._influence import ari_influence, omega_influence
from scnetbench.scoring.agreement import ari
from scnetbench.scoring.omega import omega


def judged(types, pipelines):
    """The uncertainty of pipelines, each given as a list for each seed of the partitions that it tried."""
    rows = [
        (pipeline, (pipeline, seed), ari(partition, types), f"{pipeline} {seed} {place}", partition)
        for pipeline, seeds in enumerate(pipelines)
        for seed, tried in enumerate(seeds)
        for place, partition in enumerate(tried)
    ]
    runs = pd.DataFrame(rows, columns=["pipeline", "contest", "score", "partition", "labels"])
    scores = runs.groupby(["pipeline", "contest"])["score"].max().groupby("pipeline").mean()
    partitions, influence = dict(zip(runs["partition"], runs["labels"], strict=True)), ari_influence(types)
    runs = runs.iloc[np.argsort(-scores[runs["pipeline"]].to_numpy(), kind="stable")]
    return uncertainty(runs, lambda key: influence(partitions[key])).assign(score=scores)


def jackknife(score, clusters, reference):
    without = np.array([score(np.delete(clusters, at), np.delete(reference, at, 0)) for at in range(len(clusters))])
    return (without.mean() - without) * np.sqrt(1 - 1 / len(without))


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 3)), max_size=25))
def test_ari_influence_is_that_of_leaving_each_cell_out(cells):
    clusters, types = np.array([(0, 0), *cells, (1, 1), (0, 1)]).T
    clusters = canonical(clusters)
    expected = jackknife(adjusted_rand_score, with_singletons(clusters)[types >= 0], types[types >= 0])
    assert ari_influence(types)(clusters) == pytest.approx(expected, abs=1e-9)


@given(st.integers(3, 150), st.integers(1, 5), st.integers(0, 1000))
def test_omega_influence_is_that_of_leaving_each_cell_out(n_cells, n_communities, seed):
    random = np.random.default_rng(seed)
    clusters, membership = canonical(random.integers(-1, 3, n_cells)), random.random((n_cells, n_communities)) < 0.4
    expected = jackknife(omega, with_singletons(clusters), membership)
    assert np.sort(omega_influence(membership)(clusters)) == pytest.approx(np.sort(expected), abs=1e-9)


def test_a_sample_of_cells_gives_omega_the_error_of_all(monkeypatch, noisy):
    random, types = np.random.default_rng(0), np.arange(4000) % 4
    clusters, membership = noisy(random, types, 0.3), random.random((4000, 4)) < 0.1 + 0.7 * np.eye(4)[types]
    exact = np.linalg.norm(omega_influence(membership)(clusters))
    monkeypatch.setattr(_influence, "MOST_CELLS_FOR_OMEGA", 1000)
    assert np.linalg.norm(omega_influence(membership)(clusters)) == pytest.approx(exact, rel=0.1)


def test_intervals_match_a_bootstrap_without_pairs_of_copies(noisy):
    random, types = np.random.default_rng(0), np.arange(600) % 3
    first = noisy(random, types, 0.2)
    second = noisy(random, first, 0.1)

    def resampled(clusters, copies):
        def pairs(groups):
            return ((np.bincount(groups, copies) ** 2).sum() - (copies**2).sum()) / 2

        chance = pairs(clusters) * pairs(types) / pairs(0 * types)
        return (pairs(3 * clusters + types) - chance) / ((pairs(clusters) + pairs(types)) / 2 - chance)

    samples = random.multinomial(600, np.full(600, 1 / 600), 3000)
    draws = np.array([[resampled(each, copies) for each in (first, second)] for copies in samples])
    table = judged(types, [[[first]], [[second]]])
    for row, columns, values in (
        (0, ["score_low", "score_high"], draws[:, 0]),
        (1, ["gap_low", "gap_high"], draws[:, 0] - draws[:, 1]),
    ):
        assert table.loc[row, columns].tolist() == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.005)


@pytest.mark.parametrize(("n_seeds", "spread"), [(1, 0), (3, 0), (3, 0.05), (8, 0.05)])
def test_intervals_hold_the_true_score(noisy, n_seeds, spread):
    random, covered = np.random.default_rng(1), []
    for _ in range(200):
        types = random.integers(0, 4, 500)
        seeds = [[noisy(random, types, random.normal(0.3, spread))] for _ in range(n_seeds)]
        row = judged(types, [seeds]).iloc[0]
        covered.append(row["score_low"] <= 0.7**2 + spread**2 <= row["score_high"])
    assert 0.91 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(("n_seeds", "n_tries", "spread"), [(1, 1, 0), (1, 5, 0), (4, 1, 0), (4, 1, 0.05)])
def test_among_identical_pipelines_the_leader_loses_its_advantage(noisy, n_seeds, n_tries, spread):
    random, rows = np.random.default_rng(2), []
    for _ in range(12):
        types = random.integers(0, 4, 500)
        rates = random.normal(0.3, spread, (50, n_seeds, n_tries))
        table = judged(types, [[[noisy(random, types, rate) for rate in seed] for seed in each] for each in rates])
        rows.append([*(table.iloc[0][["score", "corrected"]] - 0.7**2 - spread**2), table["tied"].mean()])
    advantage, remaining, tied = np.mean(rows, axis=0)
    assert advantage > 0.025
    assert -0.35 < remaining / advantage < 0.15  # With few seeds, it errs on the low side.
    assert tied > 0.95


def test_a_clear_leader_keeps_its_score_and_stands_alone(noisy):
    random, types = np.random.default_rng(3), np.arange(2000) % 4
    table = judged(types, [[[noisy(random, types, rate)]] for rate in [0.1] + [0.3] * 30])
    assert table["tied"].tolist() == [True] + [False] * 30
    assert table["corrected"].iloc[0] == pytest.approx(table["score"].iloc[0])
    assert table["corrected"].iloc[1:].isna().all()


def test_pairing_tells_apart_pipelines_whose_intervals_overlap(noisy):
    random, types = np.random.default_rng(4), np.arange(2000) % 4
    better = noisy(random, types, 0.3)
    table = judged(types, [[[better]], [[noisy(random, better, 0.02)]]])
    assert table.loc[1, "score_high"] > table.loc[0, "score_low"]
    assert table.loc[1, "gap_low"] > 0
    assert not table.loc[1, "tied"]


def test_copies_of_a_pipeline_change_nothing(stored, noisy):
    random, types = np.random.default_rng(5), np.arange(300) % 3
    pipelines = [
        {"name": name, "seed": seed, "partitions": [noisy(random, types, 0.2 + 0.1 * seed)]}
        for name in "abc"
        for seed in range(3)
    ]
    copies = [each | {"name": each["name"].upper()} for each in pipelines]
    columns = ["ari_best", "score_low", "gap_low", "gap_high", "tied", "corrected"]
    alone, doubled = (stored(types, each).ranking().set_index("pipeline") for each in (pipelines, pipelines + copies))
    for names in (alone.index, alone.index.str.upper()):
        pd.testing.assert_frame_equal(doubled.loc[names, columns].set_axis(alone.index), alone[columns])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_perfect_and_degenerate_partitions_have_exact_intervals(stored):
    types = np.arange(60) % 3
    partitions = {"perfect": types, "one": 0 * types, "alone": np.arange(60), "unassigned": 0 * types - 1}
    table = stored(types, [{"name": name, "partitions": [each]} for name, each in partitions.items()]).ranking()
    assert table[["score_low", "score_high"]].to_numpy().tolist() == [[1, 1], [0, 0], [0, 0], [0, 0]]
    assert table["tied"].tolist() == [True, False, False, False]
