import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import squareform

from scnetbench import InputError
from scnetbench.methods import _overlap
from scnetbench.methods import wgcna as module
from scnetbench.methods.wgcna import wgcna
from scnetbench.partition import canonical
from scnetbench.plugins.methods import METHODS


@pytest.fixture(scope="module")
def components(golden):
    values = golden("seurat_pca").to_numpy()
    values.flags.writeable = False
    return values


def similarity(values, kind):
    return _overlap.similarities(_overlap.standardize(values), kind)


@pytest.mark.parametrize("kind", ["unsigned", "signed"])
def test_power_fits_match_r(golden, components, kind):
    expected = golden("wgcna_power_fit").query("type == @kind").set_index("power").r2.to_dict()
    assert _overlap.power_fits(similarity(components, kind)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("merged", ["", "_merged"])
@pytest.mark.parametrize("deep_split", range(5))
@pytest.mark.parametrize("kind", ["unsigned", "signed"])
def test_partitions_match_r(golden, components, kind, deep_split, merged):
    expected = golden("wgcna_labels")[f"{kind}_split{deep_split}{merged}"].to_numpy() - 1
    found = wgcna(components, deep_split=deep_split, power=6, adjacency=kind, merge_height=0.2 if merged else 0)
    np.testing.assert_array_equal(canonical(found), canonical(expected))


def test_the_power_is_6_when_none_fits(golden, components):
    expected = golden("wgcna_labels").unsigned_split1_merged - 1
    np.testing.assert_array_equal(canonical(wgcna(components)), canonical(expected))


def test_the_lowest_power_that_fits_is_used(components, monkeypatch):
    monkeypatch.setattr(_overlap, "GOOD_FIT", 0.6)  # R's fits first pass this at 7, and again at 8.
    assert _overlap.choose_power(similarity(components, "unsigned")) == 7
    cells = components[:, ::-1].copy()
    np.testing.assert_array_equal(wgcna(cells, deep_split=4), wgcna(cells, deep_split=4, power=7))


def test_signed_hybrid_overlap_follows_its_definition(components):
    a = np.corrcoef(components).clip(0) ** 3 * (1 - np.eye(700))
    overlap = (a @ a + a) / (np.minimum.outer(a.sum(0), a.sum(0)) + 1 - a)
    found = _overlap.overlap_distances(similarity(components, "signed hybrid") ** 3)
    np.testing.assert_allclose(found, squareform(1 - overlap, checks=False))


def test_one_tree_serves_every_split_and_is_never_stale(components, monkeypatch):
    built, build = [], module._build_tree
    monkeypatch.setattr(module, "_build_tree", lambda *given: built.append(1) or build(*given))
    cells = components[:300].copy()
    for deep_split in range(5):
        wgcna(cells, deep_split=deep_split)
    assert len(built) == 1
    cells[:] = components[300:600]
    wgcna(cells)
    wgcna(cells, power=3)
    assert len(built) == 3 and len(module._last_tree) == 1
    del cells
    assert not module._last_tree


def test_declared_memory_bounds_the_peak(components):
    wgcna(components)
    cells = np.random.default_rng(0).normal(size=(2500, 20))
    tracemalloc.start()
    wgcna(cells)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.7 < peak / METHODS["wgcna"].memory(len(cells)) <= 1


def test_constant_cells_are_unassigned_and_change_nothing(components):
    found = wgcna(np.vstack([np.zeros(50), components]))
    np.testing.assert_array_equal(found, [-1, *wgcna(components)])


@pytest.mark.filterwarnings("error")
@given(
    arrays(float, st.tuples(st.integers(1, 40), st.integers(3, 6)), elements=st.integers(-3, 3)),
    st.integers(0, 4),
    st.integers(2, 8),
    st.sampled_from(["unsigned", "signed", "signed hybrid"]),
)
def test_clusters_reach_the_minimum_size_even_among_duplicates(cells, deep_split, min_size, kind):
    labels = wgcna(cells, deep_split=deep_split, min_size=min_size, adjacency=kind)
    assert len(labels) == len(cells)
    assert (np.bincount(labels[labels >= 0]) >= min_size).all()


def test_bad_input_is_refused(components):
    with pytest.raises(InputError, match="3 components"):
        wgcna(components[:, :2])
    with pytest.raises(InputError, match="deep_split"):
        METHODS["wgcna"].options["deep_split"].check(5)
