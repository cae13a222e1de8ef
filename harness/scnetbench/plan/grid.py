"""Grid files: where they are found, and their structure. The keys that plugins define are checked on expansion."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from ..errors import InputError, known, unknown
from ..plugins.files import load_plugin_file
from ..robustness.choice import RULES

GridSource: TypeAlias = "str | Path | Mapping[str, Any] | Grid"
"""A built-in grid's name, a TOML file, or what such a file holds."""


def as_list(value: Any) -> list[Any]:
    """One value stands for a list of one."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Path | Mapping) else [value]


Listed = BeforeValidator(as_list)
Limit = Annotated[float | None, Field(ge=0)]


class Table(BaseModel):
    """A table whose keys may be in any letter case, and whose mistyped keys get the valid ones."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        return {known("key", key, cls.model_fields): value for key, value in table.items()}


class Subsampling(Table):
    subsamples: int = Field(default=100, ge=0, le=10_000, strict=True)
    fraction: float = Field(default=0.8, gt=0, le=1, strict=True)
    rule: Annotated[str, BeforeValidator(lambda name: known("rule", name, RULES))] = "chooser"


class Filter(Table):
    min_counts: Limit = None
    max_counts: Limit = None
    min_genes: Limit = None
    max_genes: Limit = None
    max_mito: Limit = None
    min_cells: Limit = None


class Grid(Table):
    description: str = ""
    plugins: Annotated[list[Path], Listed] = []
    networks: Annotated[list[dict[str, Any]], Listed] = [{}]
    methods: dict[str, Annotated[list[dict[str, Any]], Listed]]
    robustness: Subsampling = Subsampling()
    filter: Filter = Filter()
    seeds: list[Annotated[int, Field(ge=0)]] = Field([0], min_length=1)
    """Added to the run's seed. A number n stands for 0 to n - 1."""
    scores: Annotated[list[str], Listed] = []
    timeout: float | None = Field(None, gt=0)

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_seeds(cls, seeds: Any) -> Any:
        if isinstance(seeds, int) and seeds > 10_000:
            raise ValueError("A number of seeds can be 10,000 at most")
        return list(range(seeds)) if isinstance(seeds, int) else seeds


def built_in_grids() -> dict[str, str]:
    """Each built-in grid's text."""
    found = sorted(files("scnetbench.pipelines.grids").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in found if file.name.endswith(".toml")}


def load_grid(source: GridSource) -> Grid:
    """Read and check a grid, and load its plugins."""
    if isinstance(source, Grid):
        return source
    folder, name = Path(), "The grid"
    try:
        if not isinstance(source, Mapping):
            folder, name = Path(source).expanduser().parent, f"The grid {source}"
            source = tomllib.loads(_grid_text(str(source)))
        grid = Grid.model_validate(source)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"]) or "its top level"
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{name} has a mistake at {place}: {problem}.") from None
    if not any(grid.methods.values()) or not grid.networks:
        raise InputError(f"{name} needs at least one network and one method, such as [methods.leiden].")
    for plugin in grid.plugins:
        load_plugin_file(folder / plugin.expanduser())
    return grid


def _grid_text(source: str) -> str:
    from ..data.source import reading
    from ..data.tables import read_text

    path, grids = Path(source).expanduser(), built_in_grids()
    if path.is_file():
        with reading(path, "a grid"):
            return read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if source.lower() not in grids:
        raise InputError(f"No file {source} exists. {unknown('grid', source, grids)}")
    return grids[source.lower()]
