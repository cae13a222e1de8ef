"""Kill a run at random moments, and check that the same command ends with the tables of an uninterrupted one.

python benchmarks/kills.py [--kills 20] [--seed 0] [-- ARGUMENTS OF scnetbench run]
"""

import argparse
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

GRID = """
networks = [{ n_genes = 300, transform = ["log1p", "none"], graph = ["knn", "snn"] }]
methods.leiden = { resolution = [0.2, 0.8, 3.2] }
methods.infomap = { markov_time = [1, 3] }
methods.wgcna = { subsamples = 10 }
robustness = { subsamples = 100 }
"""
RESULTS = ("levels", "scores", "robustness")


class Runner:
    """Starts the command with a temporary folder of its own, by which its processes can be told from all others."""

    def __init__(self, arguments: list[str], folder: Path) -> None:
        self.arguments, self.scratch = arguments, folder / "scratch"
        self.scratch.mkdir()

    def start(self, out: Path) -> psutil.Popen:
        command = [sys.executable, "-m", "scnetbench", "run", *self.arguments, "--out", str(out)]
        environment = os.environ | {"TMPDIR": str(self.scratch)}
        return psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def finish(self, out: Path) -> float:
        """Run to the end, and return how long it took."""
        began = time.monotonic()
        assert self.start(out).wait() == 0, "the run failed"
        return time.monotonic() - began

    def leftovers(self) -> list[object]:
        found: list[object] = [*self.scratch.glob("scnetbench-*")]
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get("TMPDIR", "").startswith(str(self.scratch)):
                found.append(process)
        return found


def stored(out: Path) -> int:
    """How many results the folder holds. Its store must be sound."""
    if not (out / "store.sqlite").exists():
        return 0
    with closing(sqlite3.connect(out / "store.sqlite")) as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return sum(sql.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in RESULTS)


def assert_same_tables(out: Path, reference: Path) -> None:
    for name in (file.name for file in reference.glob("*.csv")):
        found, expected = (
            pd.read_csv(each / name, dtype=str).filter(regex="^(?!.*seconds)") for each in (out, reference)
        )
        pd.testing.assert_frame_equal(found, expected, obj=name)


def survive(arguments: list[str], kills: int, seed: int, folder: Path) -> None:
    runner, reference, chance = Runner(arguments, folder), folder / "reference", random.Random(seed)
    whole, start_up = runner.finish(reference), runner.finish(reference)
    out, landed, before = folder / "killed", 0, 0
    while landed < kills:
        process, moment = runner.start(out), chance.uniform(0, start_up + (whole - start_up) * 0.6)
        try:
            assert process.wait(moment) == 0, "the run failed"
        except psutil.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()
        else:
            assert_same_tables(out, reference)
            print("It finished, with the same tables. Starting afresh.")
            out, before = out.with_name(f"{out.name}+"), 0
            continue
        deadline = time.monotonic() + 30
        while left := runner.leftovers():
            assert time.monotonic() < deadline, f"left behind: {left}"
            time.sleep(0.1)
        landed, now = landed + 1, stored(out)
        assert now >= before, "stored results were lost"
        print(f"Kill {landed} after {moment:.1f} s: {now} of {stored(reference)} results stored, nothing left behind.")
        before = now
    runner.finish(out)
    assert_same_tables(out, reference)
    print(f"After {kills} kills, the tables are those of the uninterrupted run.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("arguments", nargs="*")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        grid = Path(temporary, "grid.toml")
        grid.write_text(GRID)
        survive(options.arguments or ["--grid", str(grid), "--no-report"], options.kills, options.seed, Path(temporary))
