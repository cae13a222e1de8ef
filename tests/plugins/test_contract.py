import random
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import scnetbench as snb
from scnetbench.execute.pool import LocalPool
from scnetbench.plugins.contract import Contract
from scnetbench.plugins.methods import METHODS

BUILT_IN = [name for name, each in METHODS.all().items() if each.built_in]
SHORTER = {"scgnn": {"epochs": 20, "rounds": 2, "graph_epochs": 20}}


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_backend_keeps_the_contract(name):
    try:
        verdicts = snb.check(name, **SHORTER.get(name, {}))
    except snb.InputError as error:
        if "pip install" in str(error) or "cannot run here" in str(error):
            pytest.skip(str(error))
        raise
    assert verdicts.query("outcome == 'failed'").to_dict("records") == []
    assert (verdicts["outcome"] == "passed").sum() >= 4 * verdicts["engine"].nunique()


@pytest.fixture(scope="module")
def pool():
    with closing(LocalPool(1)) as pool:
        yield pool


@pytest.mark.parametrize(
    "broken",
    [
        *(None, "a label per cell", "repeatable by seed", "input unchanged", "weights used"),
        *("planted clusters found", "isolated cells kept", "finer as declared"),
    ],
)
def test_each_clause_catches_its_own_fault(broken, pool, monkeypatch):
    monkeypatch.setattr(METHODS, "_plugins", METHODS.all())

    @snb.method(grid={"resolution": [1, 5]}, finer="lower" if broken == "finer as declared" else "higher")
    def suspect(network, *, resolution=1.0, seed):
        import igraph

        igraph.set_random_number_generator(random.Random(None if broken == "repeatable by seed" else seed))
        weights = None if broken == "weights used" else "weight"
        labels = np.array(network.to_igraph().community_multilevel(weights, resolution=resolution).membership)
        if broken == "input unchanged":
            network.adjacency.data[0] *= 2
        if broken == "isolated cells kept":
            labels[network.isolated] = labels[1]
        if broken == "planted clusters found" and network.adjacency.data.min() > 0.1:
            labels[~network.isolated] = -1
        return labels[1:] if broken == "a label per cell" else labels

    failed = [each.clause for each in Contract(METHODS["suspect"], {}, pool).verdicts() if each.outcome == "failed"]
    assert failed == ([broken] if broken else [])


def test_the_command_checks_a_file_and_names_the_line_that_fails(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from scnetbench import method\n@method()\ndef mine(network):\n    return 1 / 0\n"
    )
    command = [sys.executable, "-m", "scnetbench", "check", "mine.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "failed: ZeroDivisionError: division by zero (mine.py, line 4)" in done.stdout
