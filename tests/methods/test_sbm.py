import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from archspec.cpu import TARGETS
from sklearn.metrics import adjusted_rand_score

from scnetbench import Network, Unavailable
from scnetbench.methods import _graph_tool
from scnetbench.methods import sbm as module
from scnetbench.methods.sbm import sbm
from scnetbench.plugins.methods import METHODS

GROUPS = np.repeat(np.arange(3), 25)
SAME = GROUPS[:, None] == GROUPS


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def planted(inside=0.6, outside=0.02):
    return symmetric(np.random.default_rng(0).random(SAME.shape) < np.where(SAME, inside, outside)).astype(float)


def best(network, **options):
    """Single fits often stop in a local optimum."""
    return min((sbm(network, **options, seed=seed) for seed in range(1, 9)), key=lambda fit: fit.objective)


@pytest.fixture(scope="module")
def graph_tool():
    try:
        METHODS["sbm"].setup({})
    except Unavailable as error:
        pytest.skip(str(error))


@pytest.fixture
def bare(monkeypatch, tmp_path):
    """A machine with no graph-tool and an empty cache."""
    monkeypatch.delenv(_graph_tool.VARIABLE, raising=False)
    monkeypatch.setattr(_graph_tool, "find_spec", lambda name: None)
    monkeypatch.setenv("SCNETBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("degree_corrected", [True, False])
@pytest.mark.parametrize(("nested", "sizes"), [(True, [3, 1]), (False, [3])])
def test_planted_blocks_are_found_and_each_level_comes_once(graph_tool, nested, sizes, degree_corrected):
    found = best(Network.from_matrix(planted()), nested=nested, degree_corrected=degree_corrected)
    assert [len(set(level)) for level in found.levels] == sizes
    assert adjusted_rand_score(GROUPS, found.levels[0]) == 1


def test_the_objective_is_the_description_length_of_the_chosen_model(graph_tool):
    network = Network.from_matrix(planted())
    corrected, plain = (best(network, nested=False, degree_corrected=each).objective for each in (True, False))
    assert 0 < plain < corrected  # Degrees are uniform here, so describing them is wasted.


def test_weights_below_one_count_only_when_asked(graph_tool):
    weights = np.random.default_rng(1).exponential(np.where(SAME, 0.1, 0.002))
    network = Network.from_matrix(planted(0.4, 0.4) * symmetric(weights))
    assert adjusted_rand_score(GROUPS, best(network, nested=False, weights=True).levels[0]) > 0.9
    assert len(set(best(network, nested=False).levels[0])) == 1


def test_isolated_cells_are_alone_at_every_level(graph_tool):
    found = best(Network.from_matrix(np.pad(planted(), 1)))
    assert adjusted_rand_score([8, *GROUPS, 9], found.levels[0]) == 1
    assert adjusted_rand_score([8, *GROUPS * 0, 9], found.levels[-1]) == 1
    assert list(sbm(Network.from_matrix(np.zeros((3, 3))), seed=1).levels[0]) == [0, 1, 2]


def test_a_seed_repeats_whatever_ran_in_between(graph_tool):
    ring = Network.from_matrix(sum(np.roll(np.eye(90), step, axis=0) for step in range(-4, 5)))
    first, other, again = (sbm(ring, seed=seed) for seed in (0, 2**40, 0))
    np.testing.assert_array_equal(first.levels, again.levels)
    assert first.objective == again.objective
    assert adjusted_rand_score(first.levels[0], other.levels[0]) < 1


def test_a_named_interpreter_is_used(graph_tool, monkeypatch):
    python = _graph_tool.graph_tool_command()[0]
    version = METHODS["sbm"].version()
    monkeypatch.setenv(_graph_tool.VARIABLE, python)
    assert _graph_tool.graph_tool_command() == [python]
    assert METHODS["sbm"].version() == version


def test_a_wrong_interpreter_is_reported_and_not_replaced(bare, monkeypatch):
    monkeypatch.setenv(_graph_tool.VARIABLE, str(bare / "python"))
    assert "missing" in METHODS["sbm"].version()
    with pytest.raises(Unavailable, match="cannot import graph_tool"):
        METHODS["sbm"].setup({})
    assert not bare.exists()


def test_the_version_covers_the_script_and_builds_nothing(bare, monkeypatch):
    before = METHODS["sbm"].version()
    monkeypatch.setattr(module, "SCRIPT", Path(__file__))
    assert _graph_tool.PINNED_VERSION in before and before != METHODS["sbm"].version()
    assert not bare.exists()


def test_the_installer_is_told_the_instruction_set_and_not_the_model(bare, monkeypatch):
    monkeypatch.setattr("archspec.cpu.host", lambda: TARGETS["zen3"])
    monkeypatch.setattr(_graph_tool, "_INSTALL", "import sys; exit(sys.argv[2])")
    with pytest.raises(Unavailable, match=r"\(x86_64_v3\)"):
        _graph_tool.graph_tool_command()


def test_a_failed_install_is_retried_and_a_good_one_happens_once(bare, monkeypatch, capsys):
    monkeypatch.setattr(_graph_tool, "_INSTALL", "import os, sys; os.makedirs(sys.argv[1] + '/bin'); exit('offline')")
    with pytest.raises(Unavailable, match=f"offline.*{_graph_tool.VARIABLE}"):
        _graph_tool.graph_tool_command()
    capsys.readouterr()

    link = f"import os, sys; os.makedirs(b := sys.argv[1] + '/bin'); os.symlink({sys.executable!r}, b + '/python')"
    monkeypatch.setattr(_graph_tool, "_INSTALL", link)
    monkeypatch.setattr(_graph_tool, "_PRINT_VERSION", "")
    with ThreadPoolExecutor(3) as pool:
        pythons = set(pool.map(lambda _: _graph_tool.graph_tool_command()[0], range(3)))
    assert len(pythons) == 1 and Path(pythons.pop()).is_relative_to(bare)
    assert len(capsys.readouterr().err.splitlines()) == 1
