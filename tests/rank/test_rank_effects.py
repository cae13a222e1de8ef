"""Effects of choices, on grids whose true effects are known."""

from itertools import product

import numpy as np
import pytest

from scnetbench.scoring.agreement import ari

TYPES = np.arange(3000) % 4
SWITCHES = {"transform": ["log1p", "none"], "reduce": ["pca", "none"], "n_neighbors": [10, 20, 30]}


@pytest.fixture
def effects(stored, noisy):
    """The effects in a grid in which a function gives each pipeline's expected ARI."""
    random = np.random.default_rng(0)

    def table(pipelines, expected, seeds=1):
        filed = [
            keys | {"seed": seed, "partitions": [noisy(random, TYPES, 1 - expected(keys) ** 0.5)]}
            for keys in pipelines
            for seed in range(seeds)
        ]
        return stored(TYPES, filed).effects().set_index(["key", "value", "baseline", "given"]).sort_index()

    return table


def grid(**lists):
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def test_no_step_shows_an_effect_among_identical_pipelines(effects):
    tables = [effects(grid(**SWITCHES, method=["leiden", "infomap"]), lambda keys: 0.5) for _ in range(10)]
    overall = [table.xs("", level="given") for table in tables]
    assert max(table["effect"].abs().max() for table in overall) < 0.02
    assert np.mean([(table["low"] > 0) | (table["high"] < 0) for table in overall]) <= 0.1
    assert sum(len(table) > 5 for table in tables) <= 3


def test_an_effect_is_shown_under_the_choice_that_it_depends_on(effects, noisy):
    def expected(keys):
        logged_only = keys["transform"] == "log1p" and keys["reduce"] == "none"
        return 0.4 + 0.2 * logged_only + 0.1 * (keys["method"] == "infomap")

    table = effects(grid(**SWITCHES, method=["leiden", "infomap"]), expected, seeds=3)
    log = table.loc["transform", "log1p", "none"]
    assert log["effect"].to_dict() == pytest.approx({"": 0.1, "reduce=none": 0.2, "reduce=pca": 0}, abs=0.015)
    assert log["n_pairs"].tolist() == [12, 6, 6]
    assert log["n_networks"].tolist() == [6, 3, 3]
    method = table.loc["method", "infomap", "leiden", ""]
    assert 0.08 < method["low"] < 0.1 < method["high"] < 0.12
    reruns = [ari(noisy(np.random.default_rng(seed), TYPES, 0.3), TYPES) for seed in range(200)]
    assert method["seed_noise"] == pytest.approx(np.std(reruns), rel=0.25)


def test_keys_that_come_with_a_choice_do_not_hide_it(effects):
    pipelines = grid(reduce=["pca"], scale=[True], n_pcs=[10, 50], n_neighbors=[10, 20], restarts=[1])
    pipelines += grid(reduce=["none"], scale=[False], n_neighbors=[10, 20], restarts=[1])
    pipelines += grid(reduce=["pca"], scale=[True], n_pcs=[10], method=["wgcna"], restarts=[10], deep_split=[1])
    table = effects(pipelines, lambda keys: 0.2 if "method" in keys else 0.4 + 0.2 * keys["scale"])
    expected = {"reduce": 0.2, "n_pcs": 0, "n_neighbors": 0, "method": -0.4}
    assert table["effect"].droplevel([1, 2, 3]).to_dict() == pytest.approx(expected, abs=0.04)
    assert table.loc["reduce", "includes"].item() == "scale"
    assert table.loc["method", ["low", "high", "seed_noise"]].isna().all(axis=None)


def test_scaling_has_its_own_effect_where_the_grid_varies_it(effects):
    table = effects(grid(reduce=["pca", "none"], scale=[True, False]), lambda keys: 0.4 + 0.2 * keys["scale"])
    assert table["effect"].droplevel([1, 2, 3]).to_dict() == pytest.approx({"reduce": 0, "scale": 0.2}, abs=0.04)


def test_pipelines_that_differ_in_two_choices_are_no_pair(effects):
    pipelines = [{"metric": "cosine", "graph": "knn"}, {"metric": "euclidean", "graph": "snn"}]
    assert effects(pipelines, lambda keys: 0.5).empty


def test_a_step_that_changed_nothing_is_left_out(stored, noisy):
    random = np.random.default_rng(0)
    partitions = {name: [noisy(random, TYPES, 0.3)] for name in ("log1p", "none")}
    pipelines = grid(normalize=["total", "none"], transform=["log1p", "none"])
    table = stored(TYPES, [keys | {"partitions": partitions[keys["transform"]]} for keys in pipelines]).effects()
    assert table[["key", "n_pairs"]].to_numpy().tolist() == [["transform", 1]]
