import os
import shutil
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import psutil
import pytest
from scipy.linalg import block_diag

from scnetbench import Network, Program, ProgramError, Unavailable
from scnetbench.partition import canonical
from scnetbench.plugins.files import load_plugin_file
from scnetbench.plugins.methods import METHODS

PATH = Network.from_matrix([[0, 1 / 3, 0], [1 / 3, 0, 2], [0, 2, 0]])
PRELUDE = "import csv, os, sys\nfrom pathlib import Path\n"
ONCE = "os.chdir(input())\n"
SERVER = """
for line in sys.stdin:
    folder = Path(line.strip())
    if "True" in (folder / "options.csv").read_text():
        sys.exit("asked to fail")
    (folder / "labels.txt").write_text(f"{os.getpid()} {os.getpgrp()} 0")
    print("chatter " * 20000, end="")
    print("done", folder, flush=True)
"""


@pytest.fixture
def program(tmp_path):
    def write(code):
        (tmp_path / "child.py").write_text(PRELUDE + code)
        return Program([sys.executable], tmp_path / "child.py")

    return write


def test_the_request_arrives_exactly_and_every_level_returns(program):
    code = """
assert list(csv.DictReader(open("options.csv"))) == [{"n_cells": "3", "name": "a, b", "on": "True"}]
edges = list(csv.DictReader(open("edges.csv")))
assert [(edge["source"], edge["target"]) for edge in edges] == [("0", "1"), ("1", "2")]
Path("labels.txt").write_text("0 1e+05 -1 \\n7 7 7\\n")
Path("objective.txt").write_text(edges[0]["weight"])
"""
    found = program(ONCE + code).cluster(PATH, name="a, b", on=True)
    np.testing.assert_array_equal(found.levels, [[0, 100_000, -1], [7, 7, 7]])
    assert found.objective == 1 / 3


def test_a_child_serves_many_fits_in_our_process_group_and_is_replaced_after_a_crash(program):
    server = program(SERVER)
    pid, group, _ = server.cluster(PATH).levels[0]
    assert group == os.getpgrp()
    assert server.cluster(PATH).levels[0][0] == pid
    with pytest.raises(ProgramError, match="asked to fail"):
        server.cluster(PATH, fail=True)
    again = server.cluster(PATH)
    assert again.levels[0][0] != pid and again.objective is None


def test_a_program_travels_without_its_file_and_leaves_no_process(program, tmp_path):
    pickled = cloudpickle.dumps((program(SERVER), PATH))
    (tmp_path / "child.py").unlink()
    code = "import pickle, sys; p, n = pickle.load(sys.stdin.buffer); print(p.cluster(n).levels[0][0])"
    done = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True, check=True)
    assert not psutil.pid_exists(int(done.stdout))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('early\\n' * 99, file=sys.stderr); 1 / 0", r"(?s)status 1\..{,700}ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", "signal 9"),
        (ONCE + "print('gave up')", r"(?s)labels\.txt.*gave up"),
        (ONCE + "Path('labels.txt').write_text('0 1')", "3 integers"),
        (ONCE + "Path('labels.txt').write_text('0 1 0.5')", "3 integers"),
        (ONCE + "Path('labels.txt').write_text('0 1 NA')", "NA"),
    ],
)
def test_failures_say_why(program, code, message):
    with pytest.raises(ProgramError, match=message):
        program(code).cluster(PATH)


def test_a_missing_program_is_unavailable(tmp_path):
    with pytest.raises(Unavailable, match="absent"):
        Program([tmp_path / "absent"]).cluster(PATH)


def test_the_version_follows_the_script(program):
    assert program("1").version() == program("1").version() != program("2").version()


def test_the_r_example(monkeypatch):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(igraph)"]).returncode:
        pytest.skip("no Rscript with igraph")
    monkeypatch.setattr(METHODS, "_plugins", METHODS.all())
    load_plugin_file(Path(__file__).parents[2] / "docs" / "examples" / "fast_greedy.py")
    cliques = block_diag(np.ones((5, 5)), np.ones((4, 4)), 0)
    cliques[0, 5] = cliques[5, 0] = 0.5
    network = Network.from_matrix(cliques)
    for clusters, expected in [(3, [0] * 5 + [1] * 4 + [2]), (2, [0] * 9 + [1])]:
        found = METHODS["fast_greedy"].call(network, {"clusters": clusters}, seed=1)
        np.testing.assert_array_equal(canonical(found.levels[0]), expected)
        assert found.objective == pytest.approx(network.to_igraph().modularity(expected, "weight"), abs=1e-6)
