"""Writing to a results folder. One process at a time may."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple

import numpy as np
import xxhash
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from ..digests import array_digest
from ..errors import Failure, InputError
from ..partition import Partition, count_clusters
from ..robustness.reduce import Robustness
from .codec import from_npy, pack_array, pack_json, to_npy
from .reader import APPLICATION_ID, FORMAT_VERSION, STORE_FILE, Store

OUTPUT_FILES = ("runs.csv", "ranking.csv", "effects.csv", "overall.csv", "report.html")


class Level(NamedTuple):
    partition: str
    n_clusters: int
    n_assigned: int


def existing_store(folder: Path) -> Store | None:
    """The store of a folder that a job is to use, if it has one yet. A place of someone else's is refused."""
    if (folder / STORE_FILE).exists():
        return Store(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Results go in a folder.")
    for name in filter(lambda name: (folder / name).exists(), OUTPUT_FILES):
        raise InputError(f"{folder} holds a {name} that scnetbench did not write. Choose another folder.")
    return None


@contextmanager
def writing(folder: Path) -> Iterator[Writer]:
    """Lock a folder, making it if need be. A file of someone else's is never replaced."""
    existing_store(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{STORE_FILE}.lock", blocking=False):
            if not (folder / STORE_FILE).exists():
                _create(folder)
            with closing(Writer(folder)) as writer:
                yield writer
    except Timeout:
        raise InputError(f"Another job is writing to {folder}. Wait for it, or choose another folder.") from None
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Writing to {folder} or to {gettempdir()} failed: {error}. Stored results are safe; once there is room "
            "and permission, the same command resumes."
        ) from error


class Writer(Store):
    """Each method leaves the store consistent, so a commit may come between any two calls."""

    _error: sqlite3.Error | None = None
    """After a write fails, a result may be half stored, so nothing more is committed."""

    def commit(self) -> None:
        if self._error:
            raise self._error
        self._sql.commit()

    def close(self) -> None:
        with closing(self._sql):
            self.commit()

    def begin_job(self, manifest: dict[str, Any]) -> int:
        """Make this the latest job, and return its number. The same plan has the same number."""
        packed = pack_json(manifest)
        key = xxhash.xxh3_128_hexdigest(packed)
        self.rows("INSERT OR IGNORE INTO jobs VALUES (NULL, ?, 0, ?)", [key, packed])
        self.rows("UPDATE jobs SET turn = (SELECT max(turn) + 1 FROM jobs) WHERE digest = ?", [key])
        [(number,)] = self.rows("SELECT id FROM jobs WHERE digest = ?", [key])
        self.commit()
        return int(number)

    def add_array(self, array: NDArray[Any], key: str | None = None) -> str:
        key = key or array_digest(array)
        if not self.has_array(key):
            self._insert("arrays", [(key, pack_array(array))])
        return key

    def add_fit(
        self, fit: str, hierarchy: Iterable[Partition], objective: float | None, seconds: float | None
    ) -> list[Level]:
        narrowed = [each.astype(np.min_scalar_type(-count_clusters(each) - 1)) for each in hierarchy]
        levels = [Level(self.add_array(each), count_clusters(each), int((each >= 0).sum())) for each in narrowed]
        self._insert("levels", [(fit, depth, *level, objective, seconds) for depth, level in enumerate(levels, 1)])
        return levels

    def add_scores(self, scorer: str, values: Iterable[tuple[str, float]]) -> None:
        self._insert("scores", [(scorer, *row) for row in values])

    def add_subsample(self, scheme: str, fit: str, subsample: int, hierarchy: NDArray[np.integer]) -> None:
        self._insert("subsamples", [(scheme, fit, subsample, to_npy(hierarchy))])

    def subsamples(self, scheme: str, fit: str) -> dict[int, NDArray[np.integer]]:
        found = self.rows("SELECT subsample, levels FROM subsamples WHERE scheme = ? AND fit = ?", [scheme, fit])
        return {subsample: from_npy(levels) for subsample, levels in found}

    def add_robustness(self, scheme: str, fit: str, by_level: dict[int, Robustness]) -> None:
        for level, each in by_level.items():
            arrays = self.add_array(each.clusters), self.add_array(each.cells), self.add_array(each.coclustering)
            self._insert("robustness", [(scheme, fit, level, each.median, each.low, each.high, each.interval, *arrays)])
        self.rows("DELETE FROM subsamples WHERE scheme = ? AND fit = ?", [scheme, fit])

    def add_failure(self, subject: str, scope: str, failure: Failure) -> None:
        self._insert("failures", [(subject, scope, failure.status, failure.message)])

    def forget_failures(self, subjects: Iterable[str]) -> None:
        self._sql.executemany("DELETE FROM failures WHERE subject = ?", zip(subjects))

    def _insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        try:
            if rows:
                self._sql.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
        except sqlite3.Error as error:
            self._error = error
            raise


def _create(folder: Path) -> None:
    """The store appears whole or not at all."""
    draft = folder / f".{STORE_FILE}.new"
    draft.unlink(missing_ok=True)
    schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
    with closing(sqlite3.connect(draft)) as sql:
        sql.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = FULL; BEGIN; PRAGMA application_id = {APPLICATION_ID}; "
            f"PRAGMA user_version = {FORMAT_VERSION}; {schema} COMMIT;"
        )
    draft.replace(folder / STORE_FILE)
