import importlib
import sys

import pytest

import scnetbench as snb
from scnetbench.plan.code import described
from scnetbench.plan.fingerprints import Fingerprints
from scnetbench.plugins import registry
from scnetbench.plugins.files import load_plugin_file
from scnetbench.plugins.methods import METHODS

BACKEND = "from scnetbench import method\n@method()\ndef mine(network):\n    {}\n"
CELL = """
import functools, re
import numpy as np
import pandas as pd

NAMES, TABLE, PATTERN = {"a", "b", "c"}, np.arange(5), re.compile("x+")
FRAME = pd.DataFrame({"size": [10, 20]})
UNUSED = 7

class Rule:
    factor = 2
    def apply(self, value):
        return value * self.factor

@functools.cache
def helper(depth, floor=1):
    return helper(depth - 1) if depth else floor

def backend(network, rule=Rule()):
    return [rule.apply(helper(each)) for each in TABLE if PATTERN and NAMES and len(FRAME)]
"""


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(METHODS, "_plugins", METHODS.all())


def typed(text, cell="<cell 1>"):
    notebook = {"__name__": "__main__"}
    exec(compile(text, cell, "exec"), notebook)
    return described(notebook["backend"])


def test_a_notebook_function_keeps_its_fingerprint_when_typed_again():
    assert typed(CELL) == typed("\n# A comment\n" + CELL.replace("UNUSED = 7", "UNUSED = 8"), "<cell 9>")


@pytest.mark.parametrize(
    "edit",
    [
        *(('"c"', '"d"'), ("arange(5)", "arange(6)"), ("x+", "x*"), ("20", "21"), ("factor = 2", "factor = 3")),
        *(
            ("value * self", "value + self"),
            ("floor=1", "floor=2"),
            ("depth - 1", "depth - 2"),
            (" and len", " or len"),
        ),
    ],
)
def test_an_edit_to_anything_that_it_uses_changes_the_fingerprint(edit):
    assert typed(CELL.replace(*edit)) != typed(CELL)


def install(folder, name, version, text, entry_point=False):
    (folder / f"{name}.py").write_text(text)
    (folder / f"{name}.dist-info").mkdir(exist_ok=True)
    (folder / f"{name}.dist-info" / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    if entry_point:
        (folder / f"{name}.dist-info" / "entry_points.txt").write_text(f"[scnetbench.plugins]\n{name} = {name}\n")
    importlib.invalidate_caches()


def test_a_new_version_of_an_imported_library_changes_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "mine.py").write_text(BACKEND.format("import some_library"))
    found = []
    for version in ("1.0", "1.0", "1.1"):
        install(tmp_path, "some_library", version, "")
        load_plugin_file(tmp_path / "plugins" / "mine.py")
        found.append(Fingerprints()[METHODS["mine"]])
    assert found[0] == found[1] != found[2]


def test_an_installed_package_adds_its_backend_by_an_entry_point(tmp_path, monkeypatch, blobs, small_grid):
    install(tmp_path, "their_backend", "1.0", BACKEND.format("return [cell % 5 for cell in range(150)]"), True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_import_entry_points", registry._import_entry_points.__wrapped__)
    runs = snb.run(blobs, grid=small_grid | {"methods": {"mine": {"subsamples": 0}}}, jobs=2, verbose=False).runs
    del sys.modules["their_backend"]
    assert runs["n_clusters"].tolist() == [5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def mine(:", "failed to load: SyntaxError"),
        ("import sys; sys.exit()", "failed to load: SystemExit"),
        ("", "defines no backend"),
        (BACKEND.format("pass").replace("mine", "leiden"), "is a built-in method"),
        ("import threading\nLOCK = threading.Lock()\n" + BACKEND.format("LOCK"), "cannot be sent to workers"),
        (BACKEND.format("pass").replace("network", "network, k"), "option k needs a default"),
        (BACKEND.format("pass").replace("()", "(requires=['absent_module'])"), "pip install absent_module"),
    ],
)
def test_a_plugin_that_cannot_be_used_gets_one_message(tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(snb.InputError, match=message):
        snb.check(tmp_path / "mine.py")
