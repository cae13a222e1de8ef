import pytest
from hypothesis import given
from hypothesis import strategies as st

from scnetbench import InputError
from scnetbench.plan.grid import built_in_grids, load_grid
from scnetbench.plan.pipelines import expand

ONE_SETTING = {"leiden": {"resolution": 1}}


def pipelines(*networks, methods=ONE_SETTING, **rest):
    return expand(load_grid({"networks": list(networks) or [{}], "methods": methods, **rest}), 0)


def identities(found):
    return {fit.identity for pipeline in found for _, fit in pipeline.settings.values()}


def some_of(*values):
    return st.lists(st.sampled_from(values), min_size=1, unique=True)


@given(
    some_of("total", "median", "none"), some_of("vst", "dispersion", "none"), some_of(5, 9, 30), some_of(True, False)
)
def test_lists_multiply_and_names_stay_apart(normalize, select, n_neighbors, weighted):
    found = pipelines({"normalize": normalize, "select": select, "n_neighbors": n_neighbors, "weighted": weighted})
    expected = len(normalize) * len(select) * len(n_neighbors) * len(weighted)
    assert len({each.name for each in found}) == len(identities(found)) == expected


@pytest.mark.parametrize(
    ("block", "methods"),
    [
        ({"select": "none", "n_genes": [100, 200]}, ONE_SETTING),
        ({"reduce": "none", "n_pcs": [10, 20]}, ONE_SETTING),
        ({"normalize": "sctransform", "transform": ["log1p", "none"]}, ONE_SETTING),
        ({"use_rep": "X_pca", "normalize": ["total", "none"]}, ONE_SETTING),
        ({"n_neighbors": [10, 20], "weighted": [True, False]}, {"wgcna": {}}),
    ],
)
def test_a_key_without_effect_does_not_multiply(block, methods):
    assert len(pipelines(block, methods=methods)) == 1


def test_equivalent_networks_are_two_pipelines_and_one_fit():
    block = {"normalize": ["total", "none"], "transform": "none", "reduce": "none"}
    assert (len(pipelines(block)), len(identities(pipelines(block)))) == (2, 1)
    assert len(identities(pipelines(block | {"metric": "euclidean"}))) == 2


def test_scaling_is_on_exactly_when_pca_is():
    assert [each.keys["scale"] for each in pipelines({"reduce": ["pca", "none"]})] == [True, False]


def test_a_block_overrides_its_preset():
    (found,) = pipelines({"preset": "seurat", "n_neighbors": 8})
    assert (found.name, found.keys["graph"]) == ("seurat(n_neighbors=8) leiden", "snn")


def test_granularity_makes_settings_and_other_options_make_pipelines():
    found = pipelines(methods={"infomap": {"markov_time": [1, 2, 3], "two_level": [True, False]}})
    assert [len(each.settings) for each in found] == [3, 3]


def test_only_confines_a_method():
    found = pipelines({"n_neighbors": [5, 10, 20]}, methods={"leiden": {"only": {"n_neighbors": [5, 20]}}})
    assert [each.keys["n_neighbors"] for each in found] == [5, 20]


@pytest.mark.parametrize(
    ("block", "methods", "message"),
    [
        ({"n_neighbours": 5}, ONE_SETTING, "n_neighbors"),
        ({"graph": "ssn"}, ONE_SETTING, "snn"),
        ({"metric": "pearsons"}, ONE_SETTING, "correlation"),
        ({"n_neighbors": []}, ONE_SETTING, "empty list"),
        ({"n_neighbors": 1}, ONE_SETTING, "n_neighbors"),
        ({}, {"liden": {}}, "leiden"),
        ({}, {"leiden": {"resolutoin": 1}}, "resolution"),
        ({}, {"leiden": {"resolution": -1}}, "resolution"),
        ({}, {"leiden": {"engine": "r"}}, "leidenalg"),
        ({}, {"leiden": {"only": {"preset": "seurat"}}}, "leaves no network"),
        ({"n_neighbors": range(2, 2000), "n_pcs": range(1, 2000)}, ONE_SETTING, "limit"),
    ],
)
def test_a_mistake_is_named_with_the_valid_choices(block, methods, message):
    with pytest.raises(InputError, match=message):
        pipelines(block, methods=methods)


@pytest.mark.parametrize("name", sorted(built_in_grids().keys() - {"given"}))
def test_built_in_grids_expand(name):
    found = expand(load_grid(name), 0)
    assert found
    assert not any(each.problem for each in found)


def test_the_paper_grid_has_its_145_networks_and_no_native_engine():
    found = expand(load_grid("paper"), 0)
    assert sum(each.method.name == "leiden" for each in found) == 145 * 2
    assert not any(each.keys.get("engine") == "native" or each.scheme.subsamples for each in found)
