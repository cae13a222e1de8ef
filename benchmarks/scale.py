"""Large jobs from the command line, on the simulator and all cores. Memory is summed over processes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .common import SCNETBENCH, Row, measured

GRID = "[[networks]]\npreset = 'seurat'\n[methods.leiden]\nresolution = {}\n[robustness]\nsubsamples = {}\n"
JOBS = {
    "simulated-68k": ([0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 2, 3, 4], 100),
    "simulated-1m": ([0.5], 0),
}


def measure(sources: list[str]) -> Iterator[Row]:
    for data, (resolutions, subsamples) in JOBS.items():
        with TemporaryDirectory() as folder:
            grid = Path(folder, "grid.toml")
            grid.write_text(GRID.format(resolutions, subsamples))
            seconds, memory = measured([*SCNETBENCH, "run", data, "--grid", grid, "--out", Path(folder, "results")])
        yield {"data": data, "resolutions": len(resolutions), "subsamples": subsamples, "s": seconds, "GB": memory}
