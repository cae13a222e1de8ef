"""Many small Leiden runs on the 700 embedded cells, from the command line, on all cores.

The harness's share is the part of the cores' time that is not spent in fits: start-up, preprocessing, networks,
planning, scoring, storing, intervals, tables and waiting.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from scnetbench.resources import granted_cores

from .common import SCNETBENCH, Row, seconds_of

GRID = f"""
[[networks]]
n_genes = 300
n_pcs = {{n_pcs}}
n_neighbors = {list(range(5, 55))}
weighted = [true, false]

[methods.leiden]
resolution = {np.geomspace(0.05, 20, 100).round(4).tolist()}
restarts = {{restarts}}

[robustness]
subsamples = 0
"""
JOBS = [([50], 20), ([50], 1), (list(range(5, 55, 5)), 1)]


def measure(sources: list[str]) -> Iterator[Row]:
    for n_pcs, restarts in JOBS:
        with TemporaryDirectory() as folder:
            grid, out = Path(folder, "grid.toml"), Path(folder, "results")
            grid.write_text(GRID.format(n_pcs=n_pcs, restarts=restarts))
            run = [*SCNETBENCH, "run", "--grid", grid, "--out", out, "--no-report"]
            seconds, fits = seconds_of(run), pd.read_csv(out / "runs.csv", usecols=["seconds"])["seconds"]
            yield {
                "runs": len(fits),
                "restarts": restarts,
                "ms a fit": 1000 * fits.mean(),
                "run s": seconds,
                "harness %": 100 * (1 - fits.sum() / granted_cores() / seconds),
                "again s": seconds_of(run),
                "rank s": seconds_of([*SCNETBENCH, "rank", out]),
                "report s": seconds_of([*SCNETBENCH, "report", out]),
                "report MB": (out / "report.html").stat().st_size / 1e6,
            }
