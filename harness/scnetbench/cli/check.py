"""``scnetbench check``."""

from typing import Annotated

import typer


def check(method: Annotated[str, typer.Argument(metavar="METHOD|FILE.py")]) -> None:
    """Try a backend, or each one in a file, against the contract."""
    from ..api.check import check as try_contract

    verdicts = try_contract(method)
    for (name, engine), rows in verdicts.groupby(["method", "engine"], sort=False):
        print(f"{name} ({engine})")
        for row in rows.itertuples():
            print(f"  {row.clause:24}{row.outcome}{row.detail and ': '}{row.detail}")
    raise typer.Exit(int((verdicts["outcome"] == "failed").any()))
