import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from sklearn.neighbors import kneighbors_graph

import scnetbench as snb
from scnetbench.plugins.methods import METHODS
from scnetbench.plugins.scores import SCORES
from scnetbench.plugins.steps import STEPS

BACKENDS = Path(__file__).with_name("backends.py")


class Bench:
    """Runs the backends of ``backends.py`` on a ready-made graph, from Python or as a command."""

    def __init__(self, adata, folder):
        self.adata, self.folder, self.out, self.started = adata, folder, folder / "out", []
        neighbors = kneighbors_graph(adata.obsm["X_pca"], 8)
        adata.obsp["links"] = neighbors + neighbors.T

    def grid(self, subsamples=0, **methods):
        networks, robustness = [{"use_graph": "links"}], {"subsamples": subsamples}
        return {"plugins": [str(BACKENDS)], "networks": networks, "methods": methods, "robustness": robustness}

    def run(self, grid, **options):
        options = {
            "labels": "type",
            "out": self.out,
            "report": False,
            "verbose": False,
            "jobs": None if "client" in options else 1,
        } | options
        return snb.run({"data": self.adata}, grid=grid, **options)

    def arguments(self, grid):
        def toml(value):
            if isinstance(value, dict):
                return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
            return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)

        data, file = self.folder / "data.h5ad", self.folder / "grid.toml"
        if not data.exists():
            self.adata.write_h5ad(data)
        file.write_text("".join(f"{key} = {toml(value)}\n" for key, value in grid.items()))
        return [str(data), "--labels", "type", "--grid", str(file), "--no-report"]

    def start(self, grid, *more, **options):
        command = [sys.executable, "-m", "scnetbench", "run", *self.arguments(grid), "--out", str(self.out), *more]
        self.started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        )
        return self.started[-1]

    def take_fits(self):
        """The k and the number of cells of each fit that ``dice`` made since the last call."""
        log = self.folder / "fits"
        lines = log.read_text().splitlines() if log.exists() else []
        log.write_text("")
        return sorted(tuple(map(int, line.split())) for line in lines)

    def waiting(self):
        """Once ``gated`` waits: its supervisor, itself and its program."""
        note = self.until(lambda: next(self.folder.glob("waiting-*"), None))
        note.unlink()
        return [psutil.Process(int(pid)) for pid in note.name.split("-")[1:]]

    def assert_ended(self, processes):
        def lives(process):
            with suppress(psutil.NoSuchProcess):
                return process.status() != psutil.STATUS_ZOMBIE

        self.until(lambda: not any(map(lives, processes)))

    @staticmethod
    def until(condition):
        for _ in range(2400):
            if value := condition():
                return value
            time.sleep(0.05)
        pytest.fail("it never happened")

    @staticmethod
    def assert_same(first, second):
        assert (first.runs["status"] == "ok").all(), set(first.runs["message"])
        for tables in ((first.runs, second.runs), (first.ranking(), second.ranking())):
            pd.testing.assert_frame_equal(*(each.filter(regex="^(?!.*seconds)") for each in tables), check_exact=True)


@pytest.fixture
def bench(blobs, tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_NOTES", str(tmp_path))
    for registry in (METHODS, SCORES, *STEPS.values()):
        monkeypatch.setattr(registry, "_plugins", registry.all())
    bench = Bench(blobs, tmp_path)
    yield bench
    for process in bench.started:
        with process:
            process.kill()
