"""The report at the end of a job. It loads no plotting library unless there is something new to draw."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pandas.util import hash_pandas_object

from ..digests import array_digest, digest

if TYPE_CHECKING:
    from ..api.results import Results
    from ..api.run import Say

REPORT_FILE = "report.html"


def stamp_of(results: Results) -> str:
    """A hash of what a report shows. The report carries it near its start."""
    columns = ["run", "status", "message", "partition", "robustness", "ari", "omega", "chosen"]
    runs = array_digest(hash_pandas_object(results.linked_runs[columns]).to_numpy())
    return digest(results.manifest, runs, str(results.folder.resolve()))


def refresh_report(results: Results, say: Say) -> None:
    """Write the report unless it is up to date. Whatever goes wrong, the results stand."""
    path = results.folder / REPORT_FILE
    try:
        if stamp_of(results).encode() not in _start_of(path):
            say("Drawing the report.")
            from .page import write_report

            write_report(results, path)
    except Exception as error:
        print(f"The results are complete, but {path} could not be written: {error!r}", file=sys.stderr)


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(1000)
