"""``scnetbench list`` and ``scnetbench grid``."""

import tomllib
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import known
from .display import print_table

if TYPE_CHECKING:
    from ..plugins.registry import Plugin

KINDS = ("methods", "steps", "scores", "datasets", "grids")


def list_plugins(kind: Annotated[str, typer.Argument(metavar="|".join(KINDS))]) -> None:
    """List what is installed."""
    import pandas as pd

    from ..plan.grid import built_in_grids
    from ..plugins.datasets import DATASETS
    from ..plugins.methods import METHODS
    from ..plugins.scores import SCORES
    from ..plugins.steps import STEPS

    match known("list", kind, KINDS):
        case "methods":
            rows = [{"method": name, **_described(each)} for name, each in METHODS.all().items()]
        case "steps":
            steps = [step for stage in STEPS.values() for step in stage.all().values()]
            rows = [{"key": step.stage, "value": step.name, **_described(step)} for step in steps]
        case "scores":
            rows = [
                {"score": name, "against": each.against, "summary": each.summary} for name, each in SCORES.all().items()
            ]
        case "datasets":
            rows = [{"data set": name, "summary": each.summary} for name, each in DATASETS.all().items()]
        case _:
            rows = [
                {"grid": name, "summary": tomllib.loads(text)["description"]} for name, text in built_in_grids().items()
            ]
    print_table(pd.DataFrame(rows))


def grid(name: str) -> None:
    """Print a built-in grid, to copy and edit."""
    from ..plan.grid import built_in_grids

    grids = built_in_grids()
    print(grids[known("grid", name, grids)], end="")


def _described(plugin: "Plugin") -> dict[str, str]:
    from ..plugins.options import REQUIRED

    options = [name if each.default is REQUIRED else f"{name}={each.default}" for name, each in plugin.options.items()]
    return {"summary": plugin.summary, "options": " ".join(options)}
