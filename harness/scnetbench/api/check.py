"""The backend contract, for a method or for each one in a file."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from ..errors import InputError, known
from ..execute.pool import LocalPool
from ..plan.fingerprints import Fingerprints, missing_library
from ..plugins.contract import Contract, Verdict
from ..plugins.files import load_plugin_file
from ..plugins.methods import METHODS, Method


def check(method: str | Path, **options: Any) -> pd.DataFrame:
    """Try a backend against the contract: a row for each engine and clause, with its ``outcome`` and ``detail``.

    Parameters
    ----------
    method
        A backend's name, or a Python file that defines some.
    options
        Values to use in place of the backend's defaults and its own grid.
    """
    rows = []
    for backend in _backends(str(method)):
        if problem := missing_library(backend):
            raise InputError(problem)
        Fingerprints()[backend]  # It refuses a backend that cannot be sent to workers.
        named = {known(f"option of {backend.name}", name, backend.options): value for name, value in options.items()}
        given = {name: backend.options[name].check(value) for name, value in named.items()}
        engines = get_args(backend.options["engine"].annotation) if "engine" in backend.options.keys() - given else ()
        with closing(LocalPool(1)) as pool:
            for variant in [given | {"engine": each} for each in engines if isinstance(each, str)] or [given]:
                verdicts = Contract(backend, variant, pool).verdicts()
                rows += [(backend.name, variant.get("engine", backend.engine), *each) for each in verdicts]
    return pd.DataFrame(rows, columns=["method", "engine", *Verdict._fields])


def _backends(name: str) -> list[Method]:
    if not name.endswith(".py"):
        return [METHODS[name]]
    before = set(METHODS.all().values())
    load_plugin_file(Path(name).expanduser())
    found = [each for each in METHODS.all().values() if each not in before]
    if not found:
        raise InputError(f"{name} defines no backend. Decorate a function with @method().")
    return found
