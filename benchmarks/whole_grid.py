"""``scnetbench run`` beside ``grid_script.py``, a careful script on scanpy, igraph and infomap, on all cores.

Both run ``whole_grid.toml``: the paper's restarts, on two networks without chooseR, and on one with 3 subsamples.
"""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from .common import SCNETBENCH, Row, load, name_of, seconds_of

HERE = Path(__file__).parent
WITH_CHOOSER = {"subsamples = 0": "subsamples = 3", "n_neighbors = [10, 20]": "n_neighbors = [10]"}


def measure(sources: list[str]) -> Iterator[Row]:
    for source in [*sources, "simulated-3000"]:
        text = (HERE / "whole_grid.toml").read_text()
        for changes in ({}, WITH_CHOOSER):
            for old, new in changes.items():
                text = text.replace(old, new)
            with TemporaryDirectory() as name:
                data, grid, out = (Path(name, each) for each in ("data.h5ad", "grid.toml", "results"))
                load(source).write_h5ad(data)
                grid.write_text(text)
                options = ["--labels", "cell_type", "--grid", grid, "--out", out, "--no-report"]
                ours = seconds_of([*SCNETBENCH, "run", data, *options])
                theirs = seconds_of([sys.executable, HERE / "grid_script.py", data, grid, out / "script.csv"])
                yield {
                    "data": name_of(source),
                    "subsamples": tomllib.loads(text)["robustness"]["subsamples"],
                    "ours s": ours,
                    "script s": theirs,
                    "ratio": theirs / ours,
                    "our best ARI": pd.read_csv(out / "runs.csv")["ari"].max(),
                    "its best ARI": pd.read_csv(out / "script.csv")["ari"].max(),
                }
