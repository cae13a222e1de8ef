"""The columns that describe a pipeline, the overall ranking, and the overlaps of partitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas import Categorical, Series
from sklearn.metrics import adjusted_rand_score, f1_score

from scnetbench.errors import InputError
from scnetbench.rank.overlap import dice_table, type_table

TYPES = np.arange(400) % 4
MERGED, SPLIT = TYPES // 2, np.arange(400) % 8


def spoiled(n_cells):
    """The types, with some cells in the wrong one."""
    return np.where(np.arange(400) < n_cells, (TYPES + 1) % 4, TYPES)


def test_how_a_pipeline_depends_on_its_setting(stored):
    tried = {
        "peaked": [spoiled(4), MERGED, spoiled(6), spoiled(2), spoiled(5), SPLIT],
        "rising": [0 * TYPES, MERGED, SPLIT],
        "flat": [spoiled(9)] * 3,
        "single": [spoiled(20)],
    }
    results = stored(TYPES, [{"name": name, "partitions": each} for name, each in tried.items()])
    table = results.ranking().set_index("pipeline").loc[list(tried)]
    stretches = table[["plateau", "plateau_from", "plateau_to"]].to_numpy().tolist()
    assert stretches == [[3, 3, 5], [1, 3, 3], [3, 1, 3], [1, 1, 1]]
    assert table["best_at_edge"].tolist() == [False, True, False, False]
    assert table["seconds"].tolist() == [3, 1.5, 1.5, 0.5]
    at_four = np.mean([adjusted_rand_score(TYPES, spoiled(n_cells)) for n_cells in (4, 6, 2, 5)])
    assert table.loc["peaked", ["ari_at_true_k", "nearest_k"]].tolist() == pytest.approx([at_four, 4])
    assert np.isnan(table.loc["rising", "ari_at_true_k"])
    for run, best in zip(table["best_run"], table["ari_best"], strict=True):
        assert adjusted_rand_score(TYPES, results.labels(run)) == pytest.approx(best)


def test_a_pipeline_that_missed_a_data_set_is_shown_as_such(stored):
    errors = {("a", "easy"): 10, ("b", "easy"): 20, ("c", "easy"): 0, ("a", "hard"): 90, ("b", "hard"): 50}
    pipelines = [{"name": name, "dataset": data, "partitions": [spoiled(n)]} for (name, data), n in errors.items()]
    results = stored(TYPES, pipelines)
    table = results.overall()
    expected = [[1, "b", 2, 2, ""], [2, "a", 2, 2, ""], [3, "c", 2, 1, "hard"]]
    assert table[["rank", "pipeline", "mean_rank", "n_datasets", "missed"]].to_numpy().tolist() == expected
    assert table["mean_score"][0] == pytest.approx(np.mean([adjusted_rand_score(TYPES, spoiled(n)) for n in (20, 50)]))
    results.write_tables()
    assert (results.folder / "overall.csv").read_text().splitlines()[0].endswith("on:easy,on:hard")
    with pytest.raises(InputError, match="different data sets"):
        results.dice(*results.ranking().drop_duplicates("dataset")["best_run"])


def test_caveats_follow_the_job(stored):
    def caveats(seeds, partitions):
        pipelines = [{"name": "a", "seed": seed, "partitions": partitions} for seed in range(seeds)]
        return " ".join(stored(TYPES, pipelines).caveats())

    one, many = caveats(1, [MERGED, TYPES]), caveats(5, [MERGED, TYPES, SPLIT])
    for phrase in ("conditional on the partition", "edge of the grid"):
        assert phrase in one
        assert phrase not in many


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 2)), min_size=1, max_size=30))
def test_dice_and_f1_agree_with_scikit_learn(cells):
    clusters, types = np.array(cells).T
    first, second = Series(Categorical.from_codes(clusters, range(4))), Series(types, dtype="category")
    kinds = np.unique(types)
    expected = np.array([[f1_score(types == kind, clusters == each) for kind in kinds] for each in range(4)])
    assert dice_table(first, second).to_numpy() == pytest.approx(expected)
    table = type_table(first, second)
    assert table["f1"].to_numpy() == pytest.approx(expected.max(axis=0))
    assert ((table["cluster"] == -1) == (table["f1"] == 0)).all()


def test_cells_without_a_label_count_against_no_cluster(stored):
    results = stored(np.where(np.arange(400) < 100, -1, TYPES), [{"partitions": [TYPES, MERGED]}])
    assert results.type_scores()[["size", "f1"]].to_numpy().tolist() == [[75, 1]] * 4
    assert results.dice("top", "type").to_numpy() == pytest.approx(np.eye(4))
    merged = results.runs["run"].iloc[-1]
    assert results.dice(merged, "top").to_numpy() == pytest.approx(np.repeat(np.eye(2), 2, axis=1) * 2 / 3)
    with pytest.raises(InputError, match="Did you mean 'type'"):
        results.dice("top", "typ")


def test_a_job_that_has_no_result_yet_has_tables(stored):
    results = stored(TYPES, [{"dataset": name, "partitions": [TYPES]} for name in "ab"])
    results.store.rows("DELETE FROM levels")
    results.write_tables()
    assert results.overall()["mean_score"].isna().all()
    assert results.caveats()[0].startswith("Nothing ranks")
