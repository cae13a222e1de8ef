"""Expanding a grid into pipelines: every network with every method, at every setting. No data is involved."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Annotated, Any

from annotated_types import Ge, Le

from ..digests import digest
from ..errors import InputError, known
from ..plugins.methods import METHODS, Method
from ..plugins.options import RESTARTS, Count, Option, Positive
from ..robustness.subsamples import Scheme
from .grid import Grid, as_list
from .names import RESERVED_COLUMNS, pipeline_name
from .networks import Keys, Variant, checked_lists, combinations, listed, network_keys, refuse_if_too_many, variants_of
from .recipes import Recipe

CONTROLS = {
    option.name: option
    for option in (
        Option("subsamples", Annotated[int, Ge(0), Le(10_000)]),
        Option("timeout", Positive),
        Option("max_cells", Count),
        Option("granularity", str),
        Option("only", dict[str, Any]),
    )
}
"""The keys of a method's table that take one value and are not the method's own."""


@dataclass(frozen=True, eq=False)
class Fit:
    """One backend, with all its options set, on one input. It yields a run for each level of its hierarchy."""

    recipe: Recipe
    weighted: bool
    method: Method
    options: dict[str, Any]
    restarts: int
    seed: int
    timeout: float | None

    @cached_property
    def identity(self) -> str:
        seed = self.seed if self.method.seeded else None
        return digest(self.recipe.identity, self.weighted, self.method.name, self.options, self.restarts, seed)


@dataclass(eq=False)
class Pipeline:
    """A network and a method, with every option fixed but the granularity."""

    name: str
    keys: Keys
    method: Method
    granularity: str | None
    """The column that tells its settings apart."""
    finer: str
    scheme: Scheme
    max_cells: int | None
    problem: str | None
    """Why it cannot run on any data."""
    settings: dict[str, tuple[Any, Fit]] = field(default_factory=dict)
    """Each value of the granularity, and its fit."""

    def on_reference_library(self) -> Pipeline | None:
        """The same pipeline on the authors' own library, unless it runs on that already."""
        reference = self.method.reference
        if all(self.keys.get(key) == value for key, value in reference.items()):
            return None
        settings = {
            text: (value, replace(fit, options=fit.options | dict(reference)))
            for text, (value, fit) in self.settings.items()
        }
        name = pipeline_name(next(iter(settings.values()))[1], self.keys | dict(reference), self.granularity)
        return replace(self, name=name, keys=self.keys | dict(reference), settings=settings)


def expand(grid: Grid, seed: int) -> list[Pipeline]:
    """A pipeline for each distinct combination and seed. Tables that describe the same one pool their settings."""
    variants, n_runs = variants_of(grid.networks), 0
    pipelines: dict[tuple[str, int], Pipeline] = {}
    for name, tables in grid.methods.items():
        for table in tables:
            method, lists, controls = _read_table(METHODS[name], table, grid)
            chosen = _only(variants, controls.get("only", {}), method)
            n_runs += len(chosen) * prod(map(len, lists.values())) * len(grid.seeds)
            refuse_if_too_many(n_runs)
            for offset in dict.fromkeys(grid.seeds):
                scheme = Scheme(controls["subsamples"], grid.robustness.fraction, seed + offset)
                for pipeline in _pipelines(method, lists, controls, chosen, scheme):
                    first = pipelines.setdefault((pipeline.name, offset), pipeline)
                    first.settings |= pipeline.settings
                    first.scheme = max(first.scheme, scheme, key=lambda each: each.subsamples)
    return list(pipelines.values())


def _read_table(method: Method, table: dict[str, Any], grid: Grid) -> tuple[Method, dict[str, list[Any]], Keys]:
    block = listed(table, f"key of {method.name}", [*method.options, "restarts", *CONTROLS])
    controls = {"subsamples": grid.robustness.subsamples, "timeout": grid.timeout, "granularity": method.granularity}
    for key in (CONTROLS.keys() - method.options.keys()) & block.keys():
        if len(block[key]) > 1:
            raise InputError(f"{method.name}'s {key} takes one value, not a list.")
        controls[key] = CONTROLS[key].check(block[key][0])
    if controls["granularity"] != method.granularity:
        controls["granularity"] = known("granularity", controls["granularity"], [*method.options, *network_keys()])
    suggested = {
        key: values
        for key, values in method.grid.items()
        if key == controls["granularity"] or key != method.granularity
    }
    options = [
        *method.options.values(),
        *([] if "restarts" in method.options else [replace(RESTARTS, default=method.restarts)]),
    ]
    return method, checked_lists(options, suggested | block), controls


def _only(variants: list[Variant], only: dict[str, Any], method: Method) -> list[Variant]:
    def spelled(value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    wanted = {
        key: [*map(spelled, as_list(values))] for key, values in listed(only, "network key", network_keys()).items()
    }
    for key, values in wanted.items():
        found = [(each.resolve("network", 0)[0] | {"weighted": each.values["weighted"]}).get(key) for each in variants]
        variants = [variant for variant, value in zip(variants, found, strict=True) if spelled(value) in values]
        if not variants:
            present = ", ".join(dict.fromkeys(repr(value) for value in found if value is not None)) or "none"
            raise InputError(
                f"{method.name}'s `only` leaves no network: none has {key} in {values}. Values: {present}."
            )
    return variants


def _pipelines(
    method: Method, lists: dict[str, list[Any]], controls: Keys, variants: list[Variant], scheme: Scheme
) -> Iterator[Pipeline]:
    """The pipelines of one table. A granularity that is a network's key leaves them in pieces, for pooling."""
    taken = {*RESERVED_COLUMNS, *network_keys()} - {"engine", "restarts"}
    columns = {key: f"{method.name}.{key}" if key in taken else key for key in lists}
    varied = controls["granularity"]
    column = columns.get(varied, varied)
    finer = method.finer if varied == method.granularity else "higher"
    fixed = list(combinations({key: values for key, values in lists.items() if key != varied}))
    resolved = [(variant, *variant.resolve(method.takes, scheme.seed)) for variant in variants]
    for (variant, network, recipe, problem), chosen in product(resolved, fixed):
        uses_weights = (
            chosen.get(method.uses_weights, True) if isinstance(method.uses_weights, str) else method.uses_weights
        )
        keys = network | ({"weighted": variant.values["weighted"]} if uses_weights and recipe.builder else {})
        keys |= {columns[key]: value for key, value in chosen.items()}
        values = lists[varied] if varied in lists else [keys.get(varied)]
        options = {key: value for key, value in chosen.items() if key in method.options}
        restarts = 1 if "restarts" in method.options else chosen["restarts"]
        fit = Fit(recipe, keys.get("weighted", True), method, options, restarts, scheme.seed, controls["timeout"])
        settings = {
            repr(value): (value, replace(fit, options=options | {varied: value}) if varied in lists else fit)
            for value in values
        }
        keys = {key: value for key, value in keys.items() if key != column}
        name = pipeline_name(fit, keys, column)
        yield Pipeline(name, keys, method, column, finer, scheme, controls.get("max_cells"), problem, settings)
