"""Reading a results folder, also while a job writes to it."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ..errors import InputError, unknown
from .codec import unpack_array, unpack_json

if TYPE_CHECKING:
    import pandas as pd

STORE_FILE = "store.sqlite"
APPLICATION_ID = 0x73636E62  # "scnb"
FORMAT_VERSION = 1


class Store:
    """The SQLite file of a results folder. ``schema.sql`` describes its tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / STORE_FILE
        if not path.is_file():
            raise InputError(f"{folder} holds no scnetbench results: it has no {STORE_FILE}.")
        try:
            self._sql = sqlite3.connect(path, timeout=600, check_same_thread=False)
            (owner,), (version,) = self.rows("PRAGMA application_id")[0], self.rows("PRAGMA user_version")[0]
        except sqlite3.DatabaseError as error:
            raise InputError(f"Cannot open {path}: {error}.") from None
        if owner != APPLICATION_ID:
            raise InputError(f"{path} was not written by scnetbench. Use another folder.")
        if version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer scnetbench (format {version}). Upgrade to open it.")

    def __del__(self) -> None:
        if hasattr(self, "_sql"):
            self._sql.close()

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return self._sql.execute(query, parameters).fetchall()

    def table(self, name: str) -> pd.DataFrame:
        import pandas as pd

        cursor = self._sql.execute(f"SELECT * FROM {name}")
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def has_array(self, key: str) -> bool:
        return bool(self.rows("SELECT 1 FROM arrays WHERE key = ?", [key]))

    def array(self, key: str) -> NDArray[Any]:
        return unpack_array(self.rows("SELECT data FROM arrays WHERE key = ?", [key])[0][0])

    def jobs(self) -> list[int]:
        """The jobs' numbers, the one that was run last at the end."""
        return [number for (number,) in self.rows("SELECT id FROM jobs ORDER BY turn")]

    def manifest(self, job: int | None = None) -> dict[str, Any]:
        """What a job planned; by default the latest."""
        jobs = self.jobs()
        if not jobs:
            raise InputError(f"No job has started in {self.folder} yet.")
        if job is not None and job not in jobs:
            raise unknown("job", job, sorted(jobs))
        return unpack_json(self.rows("SELECT manifest FROM jobs WHERE id = ?", [job or jobs[-1]])[0][0])
